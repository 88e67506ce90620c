"""Writes the data that one replication of a study sees.

examples:
  regiv sample dgp=newey_powell n=500 replication=17 out=sample.csv

settings: dgp=sine  n=500  seed=1  replication=0  out=results/sample.csv (or .parquet, or a folder)

The columns are y, z and w; or z_1, z_2, ... where there are several. Any controls, weights,
cluster and absorb follow."""

from collections.abc import Sequence
from pathlib import Path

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
        "sample", items, __doc__, keys=(*sweep_points.CELL_KEYS, "experiment", "case", "replication")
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
    frames = []
    for role in ("y", "z", "w", "controls", "weights", "cluster", "absorb"):
        if (values := getattr(data, role)) is not None:
            count = as_columns(values).shape[1]
            names = (
                [role] if count == 1 else [f"{role}_{index + 1:0{len(str(count))}}" for index in range(count)]
            )
            frames.append(pd.DataFrame(as_columns(values), columns=names))
    frame = pd.concat(frames, axis="columns")
    write_keeping(out, as_csv(frame).encode() if out.suffix == ".csv" else frame.to_parquet())
    print(f"Replication {replication} of dgp={cell.names['dgp']}, {len(frame):,} rows, is in {out}")
    return 0
