"""From a user's arrays or data frames to a Sample."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regiv.applied import outliers, sampling
from regiv.applied.coding import Coding, numbers
from regiv.applied.reading import MAX_VALUES
from regiv.core.data import Sample, as_columns
from regiv.core.validation import InputError
from regiv.estimators.operators.conditional import MIN_ROWS

MAX_ROWS = 10**7
MAX_CONTROLS = 1000
_MODEL = ("y", "z", "w", "controls")


def as_frame(role: str, values: Any) -> pd.DataFrame:
    if isinstance(values, pd.DataFrame):
        return values.rename(columns=str)
    if isinstance(values, pd.Series):
        return values.to_frame(role if values.name is None else str(values.name))
    array = np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else np.asarray(values)
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(
            f"{role} has shape {array.shape}; expected the data, with a row for each observation"
        )
    array = as_columns(array)
    names = [role] if array.shape[1] == 1 else [f"{role}{i + 1}" for i in range(array.shape[1])]
    return pd.DataFrame(array, columns=names, copy=False)


class Variables(NamedTuple):
    sample: Sample
    names: dict[str, list[str]]
    dropped: int
    controls: Coding | None
    outliers: list[str]


def _check_rows_agree(given: dict[str, Any], frames: dict[str, pd.DataFrame]) -> None:
    if len({len(frame) for frame in frames.values()}) > 1:
        counts = ", ".join(f"{role} has {len(frame):,}" for role, frame in frames.items())
        raise InputError(f"the variables must have the same number of rows, but {counts}")
    indexed = [role for role, values in given.items() if isinstance(values, pd.Series | pd.DataFrame)]
    for role in indexed[1:]:
        if not frames[role].index.equals(frames[indexed[0]].index):
            raise InputError(f"{indexed[0]} and {role} have different indexes; align them, or pass arrays")
    if len(frames["y"]) > MAX_ROWS:
        raise InputError(f"there are {len(frames['y']):,} rows; the limit is {MAX_ROWS:,}")


def _frames(given: dict[str, Any], categorical: Sequence[str]) -> dict[str, pd.DataFrame]:
    frames = {role: as_frame(role, values) for role, values in given.items()}
    _check_rows_agree(given, frames)
    for role in ("y", "weights", "cluster", "time"):
        if role in frames and frames[role].shape[1] != 1:
            raise InputError(f"{role} must be one column, but it has {frames[role].shape[1]}")
    for name in categorical:
        if not any(name in frames[role] for role in ("w", "controls") if role in frames):
            raise InputError(f"categorical={name}: that is not among the instruments or the controls")
    return frames


def _rows_used(frames: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Those with a value in every column and some weight, in time order."""
    complete = ~np.logical_or.reduce([frame.isna().to_numpy().any(axis=1) for frame in frames.values()])
    if "weights" in frames:
        complete &= sampling.weights(frames["weights"]) > 0
    if complete.sum() < MIN_ROWS:
        for frame in frames.values():
            if len(frame) and (empty := frame.isna().all()).any():
                raise InputError(f"column {empty.idxmax()!r} has no values")
        raise InputError(
            f"too few rows: {complete.sum()} of {len(complete)} have a value in every column used"
            f"{' and a positive weight' * ('weights' in frames)}, and a fit needs at least {MIN_ROWS}"
        )
    if not complete.all():
        frames = {role: frame[complete] for role, frame in frames.items()}
    if "time" in frames:
        order = sampling.time_order(frames["time"].iloc[:, 0])
        frames = {role: frame.iloc[order] for role, frame in frames.items()}
    return frames


def _check_size(role: str, rows: int, coding: Coding) -> None:
    """Before the indicators are made."""
    count = len(coding.names)
    if role == "controls" and count > MAX_CONTROLS:
        raise InputError(
            f"controls make {count:,} columns, with one for each category; the limit is {MAX_CONTROLS:,}"
        )
    if coding.levels and rows * count > MAX_VALUES:
        raise InputError(
            f"{role} make {count:,} columns of {rows:,} rows; the limit is {MAX_VALUES:,} values"
        )


def prepare(
    columns: dict[str, Any], categorical: Sequence[str], lags: int | str | None, quadrature: str | None
) -> Variables:
    """`columns` holds the data, or None, for each of `regiv.fit`'s variables."""
    given = {role: values for role, values in columns.items() if values is not None}
    if "time" in given and "cluster" in given:
        raise InputError(
            "give cluster or time, not both; for a panel, cluster by unit, which allows for any lags"
        )
    every_row = _frames(given, categorical)
    frames = _rows_used(every_row)
    functional = frames["z"].shape[1] > 2
    codings: dict[str, Coding] = {
        role: Coding(frames[role], categorical, indicators=role == "controls" or functional)
        for role in ("w", "controls")
        if role in frames
    }
    for role, coding in codings.items():
        _check_size(role, len(frames[role]), coding)
    values = {role: codings.get(role, numbers)(frame) for role, frame in frames.items() if role in _MODEL}
    names = {role: codings[role].names if role in codings else list(frames[role].columns) for role in frames}
    for role, coded in values.items():
        constant = np.ptp(coded, axis=0) == 0
        # A curve may well be pinned at a point, as a bridge is at its ends.
        if constant.all() or (constant.any() and not (functional and role in ("z", "w"))):
            name = names[role][constant.argmax()] if constant.size else frames[role].columns[0]
            raise InputError(f"{role}: column {name!r} is constant in the rows used; it must vary")
    sample = Sample(
        y=values["y"][:, 0],
        z=values["z"],
        w=values.get("w"),
        controls=values.get("controls"),
        categorical=codings["w"].categorical if "w" in codings and not functional else (),
        weights=sampling.weights(frames["weights"]) if "weights" in frames else None,
        cluster=sampling.clusters(frames["cluster"].iloc[:, 0]) if "cluster" in frames else None,
        lags="auto" if "time" in frames and lags is None else lags,
        quadrature=quadrature,
    )
    return Variables(
        sample,
        names,
        len(every_row["y"]) - sample.n,
        codings.get("controls"),
        outliers.remarks(frames, values),
    )
