"""Writes the data that one replication of a study sees.

examples:
  regiv sample dgp=newey_powell n=500 replication=17 out=sample.csv

settings: dgp=sine  n=500  seed=1  replication=0  out=results/sample.csv (or .parquet, or a folder)

The columns are y, z and w; or z_1, z_2, ... where there are several. Any controls, weights,
cluster and absorb follow, and so does extra data with a row for each observation. Other extra data
get a file each, such as sample-NAME.csv."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from regiv.cli import arguments
from regiv.core.sample import as_columns
from regiv.core.validation import InputError, describe_error
from regiv.experiments import sweep_points
from regiv.options import composing
from regiv.reporting.outputs import write_keeping
from regiv.results.store.files import as_csv, check_writable
from regiv.simulate.replay import sample


def main(items: Sequence[str]) -> int:
    given = arguments.parse(
        "sample", items, keys=(*sweep_points.CELL_KEYS, "experiment", "case", "replication")
    )
    own, overrides = sweep_points.split(given.overrides, "replication=")
    with composing.session() as composer:
        replication = composer.single_values(own).get("replication", 0)
        cell = sweep_points.single_cell(composer, overrides)
    out = Path(given.text.get("out", "results")).expanduser()
    out = out / "sample.csv" if out.is_dir() or not out.suffix else out
    if out.suffix not in (".csv", ".parquet"):
        raise InputError(f"out={out}: expected a name that ends in .csv or .parquet")
    check_writable(out.parent)
    try:
        data = sample(cell, replication)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"sample() raised {describe_error(error)}; `regiv run ... replay={replication}` shows where"
        ) from None
    if data.represents:
        raise InputError("dgp.draw=moments gives no observations to write; use dgp.draw=observations")
    roles = {
        role: getattr(data, role) for role in ("y", "z", "w", "controls", "weights", "cluster", "absorb")
    }
    frame = pd.concat([_columns(role, own) for role, own in roles.items() if own is not None], axis="columns")
    for name, values in data.extra.items():
        try:
            extra = _columns(str(name), values)
        except (TypeError, ValueError):
            print(f"The extra {name} is not a table, and is left out")
            continue
        if len(extra) == len(frame) and frame.columns.intersection(extra.columns).empty:
            frame = frame.join(extra)
        else:
            path = out.with_stem(f"{out.stem}-{re.sub(r'[^0-9A-Za-z_]', '-', str(name))}")
            _write(extra, path)
            print(f"The extra {name}, {len(extra):,} rows, is in {path}")
    _write(frame, out)
    print(f"Replication {replication} of dgp={cell.names['dgp']}, {len(frame):,} rows, is in {out}")
    return 0


def _columns(name: str, values: object) -> pd.DataFrame:
    if isinstance(values, pd.DataFrame):
        return values.add_prefix(f"{name}_").reset_index(drop=True)
    array = np.atleast_1d(np.asarray(values))
    if array.ndim > 2 or (array.dtype == object and not all(isinstance(own, str) for own in array.flat)):
        raise TypeError
    count = as_columns(array).shape[1]
    names = [name] if count == 1 else [f"{name}_{index + 1:0{len(str(count))}}" for index in range(count)]
    return pd.DataFrame(as_columns(array), columns=names)


def _write(frame: pd.DataFrame, path: Path) -> None:
    write_keeping(path, as_csv(frame).encode() if path.suffix == ".csv" else frame.to_parquet())
