"""Dates, which every format stores in its own way, as one kind of thing."""

import re

import numpy as np
import pandas as pd

from regiv.core.validation import InputError
from regiv.data.coding import place

# As statistical offices and Stata write them: 1990Q1, 1990-q1, 1990m12.
_PERIOD = re.compile(r"(\d{4})[-: ]?([qmwh])(\d{1,2})", re.IGNORECASE)
_ISO = re.compile(r"\d{4}[-/]\d{1,2}([-/]\d{1,2}.*)?")
# 31jan2024, 31 January 2024, Jan 31, 2024 and Jan-2024.
_WITH_A_MONTHS_NAME = re.compile(
    r"(\d{1,2}[- ]?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
    r"[- ]?(\d{1,2},? )?\d{4}( [\d:.]+)?",
    re.IGNORECASE,
)
_DAY_OR_MONTH_FIRST = re.compile(r"\d{1,2}([-/.])\d{1,2}\1(\d{2}|\d{4})( .*)?")
_MOSTLY = 0.75
_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def period_starts(year: pd.Series | int, periods: pd.Series, unit: str) -> pd.Series:
    """The first days of the weeks, months, quarters or halves so many after the start of a year."""
    years, within = np.divmod(periods.fillna(0).astype(int), _A_YEAR[unit])
    months = 12 * (year + years - 1970) + (0 if unit == "w" else within * 12 // _A_YEAR[unit])
    days = np.asarray(months, "datetime64[M]") + np.asarray(7 * within * (unit == "w"), "timedelta64[D]")
    return pd.Series(days.astype("datetime64[s]"), periods.index).where(periods.notna())


def _from_text(text: pd.Series) -> pd.Series | None:
    """Missing where an entry is not of the first one's kind."""
    if first := _PERIOD.fullmatch(text.iloc[0]):
        year, unit, period = (own for _, own in text.str.extract(f"(?i)^{_PERIOD.pattern}$").items())
        periods = period.astype(float).where(unit.str.lower() == first[2].lower()) - 1
        return period_starts(year.astype(float).fillna(0).astype(int), periods, first[2].lower())
    if _ISO.fullmatch(text.iloc[0]):
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    elif _WITH_A_MONTHS_NAME.fullmatch(text.iloc[0]):
        dates = pd.to_datetime(
            text.where(text.str.fullmatch(_WITH_A_MONTHS_NAME)), format="mixed", errors="coerce", utc=True
        )
    else:
        return None
    return pd.Series(dates.dt.tz_localize(None))


def as_dates(column: pd.Series) -> pd.Series | None:
    """None if it holds anything else."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.Series(column.dt.start_time)
    if column.dtype.kind == "M":
        return column.dt.tz_convert(None) if column.dt.tz else column
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype) or column.isna().all():
        return None
    codes, distinct = pd.factorize(column)
    text = pd.Series([str(cell).strip() for cell in distinct], dtype=object)
    if all(map(_DAY_OR_MONTH_FIRST.fullmatch, text)):
        raise InputError(
            f"column {column.name!r} has dates such as {text[0]!r}, in which the day or the month may come "
            "first; write them as 2024-01-31"
        )
    # Seasons such as 2010-11 look like months, but few of them are.
    if (dates := _from_text(text)) is None or dates.notna().mean() < _MOSTLY:
        return None
    if dates.isna().any():
        first = int(dates.isna().argmax())
        raise InputError(
            f"column {column.name!r} holds dates, but has {text[first]!r} at "
            f"{place(column, int(np.argmax(codes == first)))}; correct it or leave it empty"
        )
    return pd.Series(dates.reindex(codes).array, column.index, name=column.name)


def as_days(dates: pd.Series) -> pd.Series:
    """Since the start of 1970."""
    return (dates - pd.Timestamp("1970-01-01").as_unit("s")) / pd.Timedelta(1, "D").as_unit("s")
