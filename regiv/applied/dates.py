"""Dates, which every format stores in its own way, as one kind of thing."""

import re

import numpy as np
import pandas as pd

from regiv.core.validation import InputError

# As statistical offices and Stata write them: 1990Q1, 1990-q1, 1990m12.
_PERIOD = re.compile(r"(\d{4})[-: ]?([qmwh])(\d{1,2})", re.IGNORECASE)
_FORMATS = {"ISO8601": r"\d{4}[-/]\d{1,2}([-/]\d{1,2}.*)?", "%d%b%Y": r"\d{1,2}[A-Za-z]{3}\d{4}"}
_DAY_OR_MONTH_FIRST = re.compile(r"\d{1,2}([-/.])\d{1,2}\1(\d{2}|\d{4})( .*)?")
_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def period_starts(year: pd.Series | int, periods: pd.Series, unit: str) -> pd.Series:
    """The first days of the weeks, months, quarters or halves so many after the start of a year."""
    years, within = np.divmod(periods.fillna(0).astype(int), _A_YEAR[unit])
    months = 12 * (year + years - 1970) + (0 if unit == "w" else within * 12 // _A_YEAR[unit])
    days = np.asarray(months, "datetime64[M]") + np.asarray(7 * within * (unit == "w"), "timedelta64[D]")
    return pd.Series(days.astype("datetime64[s]"), periods.index).where(periods.notna())


def _from_text(text: pd.Series) -> pd.Series | None:
    if _PERIOD.fullmatch(text.iloc[0]) and text.str.fullmatch(_PERIOD).all():
        year, unit, period = (own for _, own in text.str.extract(_PERIOD).items())
        if unit.str.lower().nunique() == 1:
            return period_starts(year.astype(int), period.astype(int) - 1, unit.iloc[0].lower())
    for date_format, pattern in _FORMATS.items():
        if re.fullmatch(pattern, text.iloc[0]):
            dates = pd.to_datetime(text, format=date_format, errors="coerce", utc=True)
            return pd.Series(dates.dt.tz_localize(None)) if dates.notna().all() else None
    return None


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
    dates = _from_text(text)
    return None if dates is None else pd.Series(dates.reindex(codes).array, column.index, name=column.name)


def as_days(dates: pd.Series) -> pd.Series:
    """Since the start of 1970."""
    return (dates - pd.Timestamp("1970-01-01").as_unit("s")) / pd.Timedelta(1, "D").as_unit("s")
