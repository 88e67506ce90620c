"""What a cell of a file means: a number, a missing value, or text."""

import functools
import math
import re
from collections.abc import Callable, Iterable
from numbers import Real

from regiv.core.validation import InputError

# R's, Stata's (with its extended .a to .z), Excel's and SQL's.
_MISSING = re.compile(r"|\.[a-z]?|na|n/a|#n/a|nan|null|<na>", re.IGNORECASE)
# 1,234 may be a decimal or a thousand; 0,123 and 1,23 may not.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def _number_pattern(decimal: str) -> re.Pattern[str]:
    group = re.escape("." if decimal == "," else ",")
    whole = rf"[1-9]\d{{0,2}}(?:[{group}'\s]\d{{3}})+|\d*"
    return re.compile(rf"[+-]?(?=\D?\d)(?:{whole})(?:{re.escape(decimal)}\d*)?(?:[eE][+-]?\d+)?")


def _tidy(text: str) -> str:
    return text.strip().replace("−", "-")


def decimal_mark(cells: Iterable[object], point_is_safe: bool) -> str:
    """The mark that these cells show beyond doubt. `point_is_safe`: 1.234 alone raises no question."""
    texts = [_tidy(cell) for cell in cells if isinstance(cell, str)]
    doubtful = [text for text in texts if _AMBIGUOUS.fullmatch(text)]
    shown = {}
    for mark in ".,":
        number = _number_pattern(mark)
        for text in texts:
            if mark in text and number.fullmatch(text) and not _AMBIGUOUS.fullmatch(text):
                shown[mark] = text
                break
    if len(shown) == 2:
        raise InputError(f"it has both {shown['.']} and {shown[',']}; use one decimal mark throughout")
    doubtful = [text for text in doubtful if "," in text or not point_is_safe]
    if doubtful and not shown:
        raise InputError(
            f"{doubtful[0]} could be a decimal or a thousand; say which with decimal=. or decimal=,"
        )
    return next(iter(shown), ".")


@functools.cache
def cell_reader(decimal: str) -> Callable[[object], float | str]:
    number = _number_pattern(decimal)
    not_digits = re.compile(rf"[{re.escape('.' if decimal == ',' else ',')}'\s]")

    def read(cell: object) -> float | str:
        if not isinstance(cell, str):
            return float(cell) if isinstance(cell, Real) else str(cell)
        if decimal == "." and "_" not in cell:
            try:
                return float(cell)
            except ValueError:
                pass
        text = _tidy(cell)
        if _MISSING.fullmatch(text):
            return math.nan
        if number.fullmatch(text):
            return float(not_digits.sub("", text).replace(",", "."))
        return {"true": 1.0, "false": 0.0}.get(text.lower(), text)

    return read
