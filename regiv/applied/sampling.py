"""How a user's rows were sampled: their weights, their clusters and their order in time."""

import re
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regiv.applied.coding import check_spelling, labels, numbers, parse, place
from regiv.core.grids import Array
from regiv.core.validation import InputError

# As statistical offices and Stata write them: 1990Q1, 1990-q1, 1990m12.
_PERIOD = re.compile(r"(\d{4})[-: ]?[qmwh](\d{1,2})", re.IGNORECASE)


def weights(frame: pd.DataFrame) -> Array:
    values = numbers(frame)[:, 0]
    if (negative := values < 0).any():
        raise InputError(
            f"weights: column {frame.columns[0]!r} is negative ({values[negative][0]:g}) at "
            f"{place(frame, int(negative.argmax()))}; a sampling weight is zero or more"
        )
    return values


def clusters(column: pd.Series) -> NDArray[np.intp]:
    if column.dtype.kind == "f" and column.abs().max() >= 2**53:
        raise InputError(
            f"cluster: column {column.name!r} has numbers of 16 digits or more, whose last digits are lost; "
            "put a letter before each, or number the clusters afresh"
        )
    codes, distinct = pd.factorize(column)
    if column.dtype.kind not in "fiubM":
        # Tidying the distinct values alone keeps this quick on a million rows.
        tidy_codes, tidy = pd.factorize(labels(pd.Series(distinct)))
        check_spelling(column.name, list(tidy), "or number the clusters")
        codes = tidy_codes[codes]
    if not codes.any():
        raise InputError(
            f"cluster: column {column.name!r} has a single value in the rows used; "
            "clustered errors need at least two clusters"
        )
    return codes


def _times(column: pd.Series) -> pd.Series:
    """Values that sort in time order."""
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    if column.dtype.kind in "fiuMm" or isinstance(column.dtype, pd.PeriodDtype) or is_ordered:
        return column
    parsed, is_text = parse(column)
    if not is_text.any():
        return parsed
    text = column.astype(object).map(
        lambda cell: f"{cell:g}" if isinstance(cell, Real) else str(cell).strip()
    )
    periods = [_PERIOD.fullmatch(cell) for cell in text]
    if all(periods):
        return pd.Series([100 * int(period[1]) + int(period[2]) for period in periods if period])
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if dates.isna().any():
        first = periods.index(None) if periods[0] else int(dates.isna().to_numpy().argmax())
        raise InputError(
            f"time: column {column.name!r} has {text.iloc[first]!r} at {place(column, first)}; "
            "write times as numbers, as 2024-01-31, or as 2024Q1 or 2024m1"
        )
    return dates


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
