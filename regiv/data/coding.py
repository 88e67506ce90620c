"""Which of a user's columns hold categories, and how those become numbers."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.data import columns
from regiv.data.dates import as_dates, as_days
from regiv.estimators.operators.two_stage.instruments import MAX_CATEGORIES

_AMOUNT = re.compile(r"-?[$€£] ?-?[\d.,]+|-?[\d.,]+ ?[%€]")


class Conventions(NamedTuple):
    """What a column's type leaves open. `categorical` names the columns whose numbers are only labels."""

    value_labels: Mapping[str, Mapping[Any, str]]
    categorical: Sequence[str]
    dayfirst: bool | None

    def labels_in_words(self, column: pd.Series) -> Mapping[Any, str]:
        labels = self.value_labels.get(str(column.name), {})
        return {} if all(map(columns.NUMERAL.fullmatch, labels.values())) else labels

    def categories(self, column: pd.Series) -> pd.Series:
        """Whatever it holds. Dates get one spelling, if their order of day and month is known."""
        with contextlib.suppress(InputError):
            if (dates := as_dates(column, self.dayfirst)) is not None:
                return columns.categories(dates, {})
        return columns.categories(column, self.labels_in_words(column))

    def numbers_or_categories(self, column: pd.Series) -> pd.Series:
        """As an instrument, a control or a factor of a product. Dates are a trend in days."""
        name, labels = column.name, self.labels_in_words(column)
        is_labelled = bool(labels) and column.dropna().isin(list(labels)).all()
        if name in self.categorical or is_labelled or columns.is_categorical(column):
            return self.categories(column)
        if (dates := as_dates(column, self.dayfirst)) is not None:
            return as_days(dates)
        if columns.is_numeric(column.dtype):
            return column
        # A slip in a column of numbers must not turn them into categories.
        distinct = pd.Series(column.dropna().unique())
        words = columns.parse(distinct)[1].sum()
        has_numbers = any(isinstance(own, float) for own in distinct) or all(
            map(_AMOUNT.fullmatch, map(str, distinct))
        )
        if words and (2 * words <= len(distinct) or has_numbers):
            raise columns.text_error(column, f", or add categorical=[{name}] if it holds categories")
        coded = self.categories(column)
        columns.check_spelling(name, list(coded.cat.categories), f"or add categorical=[{name}]")
        return coded

    def recoded(self, column: pd.Series, theirs: Mapping[Any, str]) -> pd.Series:
        """New rows whose file gives the labels other codes, as Stata's encode does, in the fit's codes."""
        ours = self.value_labels[str(column.name)]
        codes = {label: code for code, label in ours.items()}
        moved = {
            code: label for code, label in theirs.items() if ours.get(code) != label and code in column.array
        }
        for label in moved.values():
            if list(ours.values()).count(label) != 1:
                raise InputError(f"column {column.name!r} has the new category {label!r}")
        return column.replace({code: codes[label] for code, label in moved.items()})

    def remarks(self, frame: pd.DataFrame) -> list[str]:
        """A labelled number may be a code, such as 99 for no answer. With two values, any codes will do."""
        found = []
        for name in frame.columns.intersection(list(self.value_labels)):
            labels, column = self.value_labels[name], frame[name]
            values = set(column.unique()) if columns.is_numeric(column.dtype) else set()
            if len(values) > 2 and (codes := sorted(values & labels.keys())):
                example = f"{codes[-1]:g} ({labels[codes[-1]]})"
                found.append(
                    f"column {name!r} has labelled values, such as {example}, which enter as numbers"
                )
        return found


def levels_of(column: pd.Series) -> list[str]:
    """Those that occur, in an order that is the same from any format: numbers by size, then text."""
    used = list(column.dropna().unique())
    if len(used) > MAX_CATEGORIES:
        raise InputError(
            f"column {column.name!r} has {len(used):,} categories, such as {used[0]!r}, and the limit is "
            f"{MAX_CATEGORIES:,}; absorb= takes more fixed effects, and I(name) reads digits as numbers"
        )
    return sorted(used, key=lambda own: (float(own) if columns.NUMERAL.fullmatch(own) else np.inf, own))


def positions_among(levels: Sequence[str], column: pd.Series) -> NDArray[np.intp]:
    """A missing value has -1."""
    found = np.append(pd.Index(levels).get_indexer(column.cat.categories), -1)[column.cat.codes]
    if (unknown := (found < 0) & column.notna()).any():
        raise InputError(f"column {column.name!r} has the new category {column[unknown].iloc[0]!r}")
    return np.asarray(found)


def indicators(levels: Sequence[str], column: pd.Series, first: int = 1) -> Array:
    """For the levels from the `first` on. They are missing where the column is."""
    codes = positions_among(levels, column)[:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(first, len(levels)))


class Coding:
    """Turns columns, some of which hold categories, into numbers; and new data in the same way."""

    def __init__(self, frame: pd.DataFrame, as_indicators: bool) -> None:
        coded = np.flatnonzero(frame.dtypes == "category").tolist()
        self.levels = {position: levels_of(frame.iloc[:, position]) for position in coded}
        self._numeric = np.delete(np.arange(frame.shape[1]), coded)
        self._as_indicators = as_indicators
        self.names = list(frame.columns[self._numeric])
        self.categorical = tuple(range(len(self.names), frame.shape[1]))
        for position, levels in self.levels.items():
            name = frame.columns[position]
            self.names += [f"{name}={level}" for level in levels[1:]] if as_indicators else [name]

    def __call__(self, frame: pd.DataFrame) -> Array:
        if not self.levels:
            return columns.numbers(frame)
        blocks = [columns.numbers(frame.iloc[:, self._numeric])]
        for position, levels in self.levels.items():
            column = frame.iloc[:, position]
            if self._as_indicators:
                blocks.append(indicators(levels, column))
            else:
                blocks.append(np.where(column.isna(), np.nan, positions_among(levels, column))[:, None])
        return np.hstack(blocks)
