"""Dates, which text spells in many ways, as one kind of thing."""

import re
from typing import Any

import numpy as np
import pandas as pd

from regiv.core.validation import InputError
from regiv.data.columns import is_categorical, place

# As statistical offices and Stata write them: 1990Q1, 1990-q1, 1990m12.
_PERIOD = re.compile(r"^(\d{4})[-: ]?([qmwh])(\d{1,2})$", re.IGNORECASE)
_ISO = re.compile(r"\d{4}[-/]\d{1,2}([-/]\d{1,2}.*)?")
# 31jan2024, 31 January 2024, Jan 31, 2024 and Jan-2024.
_WITH_A_MONTHS_NAME = re.compile(
    r"(\d{1,2}[- ]?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
    r"[- ]?(\d{1,2},? )?\d{4}( [\d:.]+)?",
    re.IGNORECASE,
)
_DAY_OR_MONTH_FIRST = re.compile(r"^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{2})( .*|)$")
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[-+]\d\d:?(?:\d\d)?)$"
# Q1 2024, 01/2024, 2024.01.31, SAS's 31jan2024:12:00:00 and Excel's 31-Jan-24.
_RESPELLINGS: dict[str, Any] = {
    r"^([Qq]\d)[- ](\d{4})$": r"\2\1",
    r"^(\d\d?)/(\d{4})$": r"\2-\1",
    r"^(\d{4})\.(\d\d)\.(\d\d)": r"\1-\2-\3",
    r"^(\d\d[A-Za-z]{3}\d{4}):": r"\1 ",
    r"^(\d\d?-[A-Za-z]{3}-)(\d\d)$": lambda found: found[1] + _whole_year(found[2]),
}
_MOSTLY = 0.75
_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def period_starts(year: pd.Series | int, periods: pd.Series, unit: str) -> pd.Series:
    """The first days of the weeks, months, quarters or halves so many after the start of a year."""
    years, within = np.divmod(periods.astype(float).fillna(0).astype(int), _A_YEAR[unit])
    months = 12 * (year + years - 1970) + (0 if unit == "w" else within * 12 // _A_YEAR[unit])
    days = np.asarray(months, "datetime64[M]") + np.asarray(7 * within * (unit == "w"), "timedelta64[D]")
    return pd.Series(days.astype("datetime64[s]"), periods.index).where(periods.notna())


def _whole_year(digits: str) -> str:
    """Two digits are a year from 1969 to 2068, as in R and pandas."""
    return digits if digits[2:] else str(1969 + (int(digits) - 69) % 100)


def _year_first(text: pd.Series, dayfirst: bool | None) -> pd.Series:
    """From 31/01/2024 or 01/31/2024. One number above 12 settles the order for all, if the year is whole."""
    first, second, year, time = (own for _, own in text.str.extract(_DAY_OR_MONTH_FIRST).items())
    if dayfirst is None:
        dayfirst, monthfirst = (bool((own.astype(float) > 12).any()) for own in (first, second))
        if dayfirst == monthfirst or (year.str.len() < 4).any():
            raise InputError(
                f"{text.name} has dates such as {text.iloc[0]!r}, in which the day or the month may come "
                "first; say which with dayfirst=true or dayfirst=false"
            )
    day, month = (first, second) if dayfirst else (second, first)
    year = year.map(_whole_year, na_action="ignore")
    return pd.Series(year + "-" + month + "-" + day + time).where(month.astype(float) <= 12)


def from_text(text: pd.Series, dayfirst: bool | None) -> pd.Series:
    """In UTC, where they name a zone. Missing where an entry is not of the first one's kind."""
    for pattern, replacement in _RESPELLINGS.items():
        if re.match(pattern, text.iloc[0]):
            text = text.str.replace(pattern, replacement, regex=True)
    if first := _PERIOD.match(text.iloc[0]):
        year, unit, period = (own for _, own in text.str.extract(_PERIOD).items())
        periods, own = period.astype(float) - 1, first[2].lower()
        periods = periods.where((unit.str.lower() == own) & periods.between(0, _A_YEAR[own] - 1))
        return period_starts(year.astype(float).fillna(0).astype(int), periods, own)
    spelling = "ISO8601" if _ISO.fullmatch(text.iloc[0]) else "mixed"
    if text.str.match(_DAY_OR_MONTH_FIRST).mean() >= _MOSTLY:
        text = _year_first(text, dayfirst)
    elif spelling == "mixed":
        text = text.where(text.str.fullmatch(_WITH_A_MONTHS_NAME))
    return pd.Series(pd.to_datetime(text, format=spelling, errors="coerce", utc=True).dt.tz_localize(None))


def months_in(text: str) -> int:
    """Of a half year, a quarter or a month; 0 for anything that names a day or a week."""
    if unit := re.search(r"(?i)(?<![a-z])([qmh])\d", text):
        return 12 // _A_YEAR[unit[1].lower()]
    return int(len(re.findall(r"\d+|[^\W\d]+", text)) == 2)


def _is_a_season(text: str) -> bool:
    """Such as the school year 2005-06."""
    return bool(re.fullmatch(r"\d{4}[-/]\d\d", text)) and (int(text[:4]) + 1) % 100 == int(text[5:])


def as_dates(column: pd.Series, dayfirst: bool | None, in_utc: bool = False) -> pd.Series | None:
    """By the clock of their own zone, unless `in_utc`. None if the column holds anything else."""
    if column.dtype.kind == "M":
        return pd.Series(
            column.dt.tz_convert(None) if in_utc and column.dt.tz else column.dt.tz_localize(None)
        )
    if column.dtype.kind != "O" or is_categorical(column) or column.isna().all():
        return None
    codes, distinct = pd.factorize(column)
    text = pd.Series([str(cell).strip() for cell in distinct], dtype=object, name=f"column {column.name!r}")
    if all(map(_is_a_season, text)):
        return None
    dates = from_text(text if in_utc else text.str.replace(_ZONE, r"\1", regex=True), dayfirst)
    if dates.notna().mean() < _MOSTLY and not text.str.match(_DAY_OR_MONTH_FIRST).all():
        return None
    for first in np.flatnonzero(dates.isna())[:1]:
        raise InputError(
            f"column {column.name!r} holds dates, but has {text[first]!r} at "
            f"{place(column, int(np.argmax(codes == first)))}; correct it or leave it empty"
        )
    return pd.Series(dates.reindex(codes).array, column.index, name=column.name)


def as_days(dates: pd.Series) -> pd.Series:
    """Since the start of 1970."""
    return (dates - pd.Timestamp("1970-01-01").as_unit("s")) / pd.Timedelta(1, "D").as_unit("s")
