"""The numbers in a table: their digits, where their Monte Carlo errors go, and how they line up."""

import functools
import math
import operator
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from regiv.results.measures.performance import Measure

PLACES = ("beside", "below", "none")
_NUMBER = r"(\(?-?(?:\d[\d,]*|inf))((?:\.\d+)?(?:e[-+]\d+)?†?\)?)"
_ENTRY = re.compile(rf"{_NUMBER}(?: (\([-+.\de]+\)))?")
_ZEROS = str.maketrans("123456789", "0" * 9)


class Best(str):
    """An entry whose value is set in bold."""


def with_mcse(measure: Measure, digits: int | None = None, mark: str = "") -> str:
    """The value and its error, to these decimals or else to the two figures of that error."""
    value, mcse = measure
    if math.isnan(value):
        return "n/a"
    has_error = mcse > 1e-12 * abs(value)
    if digits is None and not has_error:
        return f"{value:.4g}{mark}" + " (0)" * (not math.isnan(mcse))
    decimals = max(1 - math.floor(math.log10(mcse)), 0) if digits is None else digits
    if (digits is None and decimals > 6) or 1e6 <= abs(value) < math.inf:
        return f"{value:.3e}{mark}" + f" ({mcse:.1e})" * has_error
    # An error that would round to nothing is rounded up.
    error = max(mcse, 10.0**-decimals) if has_error else 0
    return f"{value:z.{decimals}f}{mark}" + f" ({error:.{decimals}f})" * (not math.isnan(mcse))


def value_of(entry: str) -> str:
    found = _ENTRY.fullmatch(entry)
    return type(entry)(found[1] + found[2]) if found and found[3] else entry


def lines_of(row: Sequence[str], stubs: int, place: str | None) -> list[list[str]]:
    """A row of a table as one line, or as two with its errors below."""
    if place in (None, "beside"):
        return [list(row)]
    values = [*row[:stubs], *map(value_of, row[stubs:])]
    errors = [entry[len(value) :].strip() for entry, value in zip(row, values, strict=True)]
    return [values, errors] if place == "below" and any(errors) else [values]


class Padded(NamedTuple):
    """Shown in this order, with `before`, `between` and `after` as invisible characters."""

    before: str
    value: str
    between: str = ""
    error: str = ""
    after: str = ""


def _paddings(texts: Sequence[str]) -> list[str]:
    """What each lacks of the characters that any has. Digits are all as wide, in every font."""
    shapes = [text.translate(_ZEROS) for text in texts]
    counts = {shape: Counter(shape) for shape in dict.fromkeys(shapes)}
    most = functools.reduce(operator.or_, counts.values(), Counter[str]())
    lacking = {shape: "".join((most - own).elements()) for shape, own in counts.items()}
    return [lacking[shape] for shape in shapes]


def aligned(column: Sequence[str]) -> list[Padded]:
    """Numbers come out equally wide, with their decimal points in one place. Other entries are left alone."""
    found = [_ENTRY.fullmatch(entry) for entry in column]
    wholes, fractions, errors = ([(match[k] or "") if match else "" for match in found] for k in (1, 2, 3))
    errors = [f" {error}" if error else "" for error in errors]
    return [
        Padded(before, value_of(entry), between, error, after) if match else Padded("", entry)
        for entry, match, error, before, between, after in zip(
            column, found, errors, *map(_paddings, (wholes, fractions, errors)), strict=True
        )
    ]


def is_number(entry: str) -> bool:
    return _ENTRY.fullmatch(entry) is not None
