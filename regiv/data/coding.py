"""From a user's columns, of numbers or of categories, to numbers."""

import unicodedata
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.data.header import folded
from regiv.estimators.operators.two_stage.instruments import MAX_CATEGORIES


def place(frame: pd.DataFrame | pd.Series, position: int) -> str:
    return f"{frame.index.name or 'row'} {frame.index[position]}"


def _is_numeric(dtype: Any) -> bool:
    return not isinstance(dtype, pd.CategoricalDtype) and dtype.kind in "fiub"


def parse(column: pd.Series) -> tuple[pd.Series, NDArray[np.bool_]]:
    """The column's numbers, and where it has text instead."""
    cells = column.astype(object)
    numbers = pd.to_numeric(
        cells.where(cells.map(lambda c: isinstance(c, Real | str | np.bool_))), errors="coerce"
    )
    return numbers, (numbers.isna() & column.notna()).to_numpy()


def _text_error(column: pd.Series, text: NDArray[np.bool_], remedy: str = "") -> InputError:
    first = int(text.argmax())
    return InputError(
        f"column {column.name!r} should be numeric, but {place(column, first)} has the text "
        f"{str(column.iloc[first])!r}; correct it or leave it empty{remedy}"
    )


def numbers(frame: pd.DataFrame) -> Array:
    """Missing values are NaN."""
    kinds = set(frame.dtypes)
    if all(map(_is_numeric, kinds)):
        # Asking for NaN makes a copy, which only pandas' own missing values need.
        is_plain = all(isinstance(kind, np.dtype) for kind in kinds)
        values = frame.to_numpy(float) if is_plain else frame.to_numpy(dtype=float, na_value=np.nan)
    else:
        values = np.empty(frame.shape)
        for position, (_, column) in enumerate(frame.items()):
            parsed, text = parse(column)
            if text.any():
                raise _text_error(column, text)
            values[:, position] = parsed
    if np.isinf(values).any():
        row, position = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"column {frame.columns[position]!r} is infinite at {place(frame, row)}; correct or drop it"
        )
    return values


def labels(column: pd.Series) -> pd.Series:
    def label(cell: object) -> str:
        return f"{cell:.15g}" if isinstance(cell, Real) else unicodedata.normalize("NFKC", str(cell)).strip()

    return column.astype(object).map(label, na_action="ignore")


def check_spelling(name: object, levels: Sequence[str], remedy: str) -> None:
    seen: dict[str, str] = {}
    for level in levels:
        other = seen.setdefault(folded(level).rstrip("."), level)
        if other != level:
            raise InputError(
                f"column {name!r} has both {other!r} and {level!r}; spell them alike, "
                f"{remedy} if they are different"
            )


def categories(frame: pd.DataFrame, declared: Sequence[str]) -> dict[int, list[str]]:
    """The sorted levels of each column that holds categories, by position."""
    levels = {}
    for position, (name, dtype) in enumerate(frame.dtypes.items()):
        if _is_numeric(dtype) and name not in declared:
            continue
        column = frame.iloc[:, position]
        if name not in declared and not isinstance(dtype, pd.CategoricalDtype):
            parsed, text = parse(column)
            if not text.any():
                continue
            if parsed.notna().any():
                raise _text_error(column, text, f", or add categorical=[{name}] if it holds categories")
        levels[position] = sorted(labels(column).dropna().unique())
        if name not in declared:
            check_spelling(name, levels[position], f"or add categorical=[{name}]")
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
            categories(frame, declared),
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
            cells = labels(frame.iloc[:, position])
            codes = pd.Index(levels).get_indexer(pd.Index(cells))
            if (unknown := (codes < 0) & cells.notna()).any():
                raise InputError(f"column {cells.name!r} has the new category {cells[unknown].iloc[0]!r}")
            block = codes[:, None] == np.arange(1, len(levels)) if self._indicators else codes[:, None]
            blocks.append(np.where(codes[:, None] < 0, np.nan, block))
        return np.hstack(blocks)
