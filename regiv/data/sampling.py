"""How a user's rows were sampled: their weights, their clusters and other groups, and their order in time."""

from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.data.coding import check_spelling, labels, numbers, parse, place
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
    if column.dtype.kind == "f" and column.abs().max() >= 2**53:
        raise InputError(
            f"column {column.name!r} has numbers of 16 digits or more, whose last digits are lost; "
            "put a letter before each, or number the groups afresh"
        )
    codes, distinct = pd.factorize(column)
    if column.dtype.kind not in "fiubM":
        # Tidying the distinct values alone keeps this quick on a million rows.
        tidy_codes, tidy = pd.factorize(labels(pd.Series(distinct)))
        check_spelling(column.name, list(tidy), "or number the groups")
        codes = tidy_codes[codes]
    return codes


def singletons(frame: pd.DataFrame) -> NDArray[np.bool_]:
    """Marks the rows that are alone in some group, or would be once other such rows are gone."""
    factors = [group_numbers(column) for _, column in frame.items()]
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


def _times(column: pd.Series) -> pd.Series:
    """Values that sort in time order."""
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    if column.dtype.kind in "fium" or is_ordered:
        return column
    if (dates := as_dates(column.astype(object) if column.dtype == "category" else column)) is not None:
        return dates
    parsed, is_text = parse(column)
    if is_text.any():
        first = int(is_text.argmax())
        raise InputError(
            f"time: column {column.name!r} has {column.iloc[first]!r} at {place(column, first)}; "
            "write times as numbers, as 2024-01-31, or as 2024Q1 or 2024m1"
        )
    return parsed


def time_order(column: pd.Series) -> NDArray[np.intp]:
    times = _times(column).reset_index(drop=True)
    if (repeated := times.duplicated()).any():
        second = int(repeated.to_numpy().argmax())
        first = int((times == times[second]).to_numpy().argmax())
        value = column.iloc[second]
        shown = f"{value:.15g}" if isinstance(value, Real) else value
        raise InputError(
            f"time: column {column.name!r} repeats {shown} at "
            f"{place(column, first)} and {place(column, second)}; a time series has one row for each time, "
            "and a panel takes cluster= by unit"
        )
    return times.sort_values().index.to_numpy()
