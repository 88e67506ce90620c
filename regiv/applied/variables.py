"""From a user's arrays or data frames to a Sample."""

import unicodedata
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regiv.applied.names import folded
from regiv.core.data import Sample, as_columns
from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.estimators.operators.conditional import MIN_ROWS
from regiv.estimators.operators.instruments import MAX_CATEGORIES

MAX_ROWS = 10**7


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


def _place(frame: pd.DataFrame | pd.Series, position: int) -> str:
    return f"{frame.index.name or 'row'} {frame.index[position]}"


def _is_numeric(dtype: Any) -> bool:
    return not isinstance(dtype, pd.CategoricalDtype) and dtype.kind in "fiub"


def _parse(column: pd.Series) -> tuple[pd.Series, NDArray[np.bool_]]:
    """The column's numbers, and where it has text instead."""
    cells = column.astype(object)
    numbers = pd.to_numeric(
        cells.where(cells.map(lambda c: isinstance(c, Real | str | np.bool_))), errors="coerce"
    )
    return numbers, (numbers.isna() & column.notna()).to_numpy()


def _text_error(column: pd.Series, text: NDArray[np.bool_], remedy: str = "") -> InputError:
    first = int(text.argmax())
    return InputError(
        f"column {column.name!r} should be numeric, but {_place(column, first)} has the text "
        f"{str(column.iloc[first])!r}; correct it or leave it empty{remedy}"
    )


def numbers(frame: pd.DataFrame) -> Array:
    """Missing values are NaN."""
    if all(map(_is_numeric, set(frame.dtypes))):
        values = (
            frame.to_numpy(dtype=float, na_value=np.nan)
            if frame.isna().any(axis=None)
            else frame.to_numpy(float)
        )
    else:
        values = np.empty(frame.shape)
        for position, (_, column) in enumerate(frame.items()):
            parsed, text = _parse(column)
            if text.any():
                raise _text_error(column, text)
            values[:, position] = parsed
    if np.isinf(values).any():
        row, position = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"column {frame.columns[position]!r} is infinite at {_place(frame, row)}; correct or drop it"
        )
    return values


def _labels(column: pd.Series) -> pd.Series:
    def label(cell: object) -> str:
        return f"{cell:.15g}" if isinstance(cell, Real) else unicodedata.normalize("NFKC", str(cell)).strip()

    return column.astype(object).map(label, na_action="ignore")


def _check_spelling(name: object, levels: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for level in levels:
        other = seen.setdefault(folded(level).rstrip("."), level)
        if other != level:
            raise InputError(
                f"column {name!r} has both {other!r} and {level!r}; spell them alike, "
                f"or add categorical=[{name}] if they are different categories"
            )


def _categories(frame: pd.DataFrame, declared: Sequence[str]) -> dict[int, list[str]]:
    """The sorted levels of each column that holds categories, by position."""
    levels = {}
    for position, (name, dtype) in enumerate(frame.dtypes.items()):
        if _is_numeric(dtype) and name not in declared:
            continue
        column = frame.iloc[:, position]
        if name not in declared and not isinstance(dtype, pd.CategoricalDtype):
            parsed, text = _parse(column)
            if not text.any():
                continue
            if parsed.notna().any():
                raise _text_error(column, text, f", or add categorical=[{name}] if it holds categories")
        levels[position] = sorted(_labels(column).dropna().unique())
        if name not in declared:
            _check_spelling(name, levels[position])
        if len(levels[position]) > MAX_CATEGORIES:
            raise InputError(
                f"column {name!r} is text with {len(levels[position]):,} different values, such as "
                f"{levels[position][0]!r}; it must be numeric, or have at most {MAX_CATEGORIES} categories"
            )
    return levels


class Coding:
    """Turns columns, some of which hold categories, into numbers; and new data in the same way."""

    def __init__(self, frame: pd.DataFrame, declared: Sequence[str], indicators: bool) -> None:
        self.columns, self.levels, self._indicators = (
            list(frame.columns),
            _categories(frame, declared),
            indicators,
        )
        self.names = [name for position, name in enumerate(self.columns) if position not in self.levels]
        self.categorical = tuple(range(len(self.names), len(self.columns)))
        for position, levels in self.levels.items():
            name = self.columns[position]
            self.names += [f"{name}={level}" for level in levels[1:]] if indicators else [name]

    def __call__(self, frame: pd.DataFrame) -> Array:
        if not self.levels:
            return numbers(frame)
        blocks = [numbers(frame.iloc[:, [p for p in range(len(self.columns)) if p not in self.levels]])]
        for position, levels in self.levels.items():
            labels = _labels(frame.iloc[:, position])
            codes = pd.Index(levels).get_indexer(pd.Index(labels))
            if (unknown := (codes < 0) & labels.notna()).any():
                raise InputError(f"column {labels.name!r} has the new category {labels[unknown].iloc[0]!r}")
            block = codes[:, None] == np.arange(1, len(levels)) if self._indicators else codes[:, None]
            blocks.append(np.where(codes[:, None] < 0, np.nan, block))
        return np.hstack(blocks)


class Variables(NamedTuple):
    sample: Sample
    names: dict[str, list[str]]
    dropped: int
    controls: Coding | None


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


def prepare(y: Any, z: Any, w: Any, controls: Any, categorical: Sequence[str]) -> Variables:
    given = {role: v for role, v in {"y": y, "z": z, "w": w, "controls": controls}.items() if v is not None}
    frames = {role: as_frame(role, values) for role, values in given.items()}
    _check_rows_agree(given, frames)
    if frames["y"].shape[1] != 1:
        raise InputError(f"y must be one column, but it has {frames['y'].shape[1]}")
    for name in categorical:
        if not any(name in frames[role] for role in ("w", "controls") if role in frames):
            raise InputError(f"categorical={name}: that is not among the instruments or the controls")
    complete = ~np.logical_or.reduce([frame.isna().to_numpy().any(axis=1) for frame in frames.values()])
    if complete.sum() < MIN_ROWS:
        for frame in frames.values():
            if len(frame) and (empty := frame.isna().all()).any():
                raise InputError(f"column {empty.idxmax()!r} has no values")
        raise InputError(
            f"too few rows: {complete.sum()} of {len(complete)} have a value in every column used, "
            f"and a fit needs at least {MIN_ROWS}"
        )
    if not complete.all():
        frames = {role: frame[complete] for role, frame in frames.items()}
    functional = frames["z"].shape[1] > 2
    codings: dict[str, Coding] = {
        role: Coding(frames[role], categorical, indicators=role == "controls" or functional)
        for role in ("w", "controls")
        if role in frames
    }
    values = {role: codings.get(role, numbers)(frame) for role, frame in frames.items()}
    names = {role: codings[role].names if role in codings else list(frames[role].columns) for role in frames}
    for role, columns in values.items():
        constant = np.ptp(columns, axis=0) == 0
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
    )
    return Variables(sample, names, int(np.sum(~complete)), codings.get("controls"))
