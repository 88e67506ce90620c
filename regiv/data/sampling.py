"""How a user's rows were sampled: their weights, their clusters and other groups, and their order in time."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.data.columns import categories, check_spelling, is_categorical, label_of, numbers, parse, place
from regiv.data.dates import as_dates


def weights(frame: pd.DataFrame) -> Array:
    values = numbers(frame)[:, 0]
    if (negative := values < 0).any():
        raise InputError(
            f"weights: column {frame.columns[0]!r} is negative ({values[negative][0]:g}) at "
            f"{place(frame, int(negative.argmax()))}; a sampling weight is zero or more"
        )
    return values


def group_numbers(column: pd.Series) -> NDArray[np.intp]:
    """In the order in which they first occur."""
    if column.dtype.kind == "O" or (column.dtype.kind == "f" and column.abs().max() >= 2**53):
        coded = categories(column, {})
        if not is_categorical(column):
            check_spelling(column.name, list(coded.cat.categories), "or number the groups")
        column = coded
    return pd.factorize(column)[0]


def singletons(frame: pd.DataFrame) -> NDArray[np.bool_]:
    """Marks the rows that are alone in some group, or would be once other such rows are gone."""
    factors = [group_numbers(column) for _, column in frame.items()]
    if all(np.bincount(factor).min() > 1 for factor in factors):
        return np.zeros(len(frame), dtype=bool)
    starts = np.cumsum([0, *(factor.max() + 1 for factor in factors)])
    groups = np.column_stack(factors) + starts[:-1]
    rows = np.repeat(np.arange(len(groups)), len(factors))
    # While a group has one row left, the sum of its rows' positions is that row's.
    sizes, sums = np.bincount(groups.ravel()), np.bincount(groups.ravel(), rows).astype(np.intp)
    alone, lonely = np.zeros(len(groups), dtype=bool), np.flatnonzero(sizes == 1)
    while len(lonely):
        gone = np.unique(sums[lonely])
        alone[gone] = True
        touched = groups[gone].ravel()
        np.subtract.at(sizes, touched, 1)
        np.subtract.at(sums, touched, np.repeat(gone, len(factors)))
        lonely = touched[sizes[touched] == 1]
    return alone


def clusters(column: pd.Series) -> NDArray[np.intp]:
    codes = group_numbers(column)
    if not codes.any():
        raise InputError(
            f"cluster: column {column.name!r} has a single value in the rows used; "
            "clustered errors need at least two clusters"
        )
    return codes


def _times(column: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Values that sort in time order."""
    if column.dtype.kind in "fiu" or (is_categorical(column) and column.cat.ordered):
        return column
    if (
        dates := as_dates(column.astype(object) if is_categorical(column) else column, dayfirst, True)
    ) is not None:
        return dates
    if column.astype(str).str.fullmatch(r"\d{4}[-/]\d\d").all():
        return column.astype(str)
    parsed, is_text = parse(column)
    if is_text.any():
        first = int(is_text.argmax())
        raise InputError(
            f"time: column {column.name!r} has {column.iloc[first]!r} at {place(column, first)}; "
            "write times as numbers, as 2024-01-31, or as 2024Q1 or 2024m1"
        )
    return parsed


def time_order(column: pd.Series, dayfirst: bool | None) -> NDArray[np.intp]:
    times = _times(column, dayfirst).reset_index(drop=True)
    if (repeated := times.duplicated()).any():
        second = int(repeated.to_numpy().argmax())
        first = int((times == times[second]).to_numpy().argmax())
        raise InputError(
            f"time: column {column.name!r} repeats {label_of(column.iloc[second])} at "
            f"{place(column, first)} and {place(column, second)}; a time series has one row for each time, "
            "and a panel takes cluster= by unit"
        )
    return times.sort_values().index.to_numpy()
