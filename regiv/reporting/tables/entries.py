"""The numbers in a table, and the digits that they are written with."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

DAGGER = "†"
_NUMBER = re.compile(r"(\(?-?(?:\d[\d,]*|inf))((?:\.\d+)?(?:e[-+]\d+)?†?\)?)(?: (\([-+.\de]+\)))?")


class Numeral(NamedTuple):
    """A number as it is written. A column lines up between `whole` and `fraction`."""

    whole: str
    fraction: str
    error: "Numeral | str" = ""
    """With its parentheses."""
    best: bool = False

    @property
    def value(self) -> str:
        return self.whole + self.fraction

    def __str__(self) -> str:
        return f"{self.value} {self.error}" if self.error else self.value


def _written(number: float, spec: str) -> tuple[str, str]:
    """Its whole part, and its decimals and exponent."""
    text = format(number, spec)
    whole = text.partition("e")[0].partition(".")[0]
    return whole, text.removeprefix(whole)


@dataclass(frozen=True, eq=False)
class Entry:
    """A number in a table. It prints as its text, such as "0.031 (0.002)", and compares equal to that.

    error: its standard error; NaN for none. digits: decimals; by default, those of the error's two figures.
    dagger: it refers to the table's note. best: it is set in bold.
    """

    value: float
    error: float = math.nan
    digits: int | None = None
    dagger: bool = False
    best: bool = False

    def _formats(self) -> tuple[str, float, str]:
        """The value's format, the error to show or NaN, and that error's format."""
        # Anything smaller is rounding.
        has_error = self.error > 1e-12 * abs(self.value)
        no_error = math.nan if math.isnan(self.error) else 0.0
        if self.digits is None and not has_error:
            return ".4g", no_error, ".0f"
        exponential = ".3e", self.error if has_error else math.nan, ".1e"
        if 1e6 <= abs(self.value) < math.inf or self.error >= 1e6:
            return exponential
        decimals = max(1 - math.floor(math.log10(self.error)), 0) if self.digits is None else self.digits
        if self.digits is None and decimals > 6:
            return exponential
        # An error that would round to nothing is rounded up.
        error = max(self.error, 10.0**-decimals) if has_error else no_error
        return f"z.{decimals}f", error, f".{decimals}f"

    def written(self) -> Numeral | str:
        mark = DAGGER if self.dagger else ""
        if math.isnan(self.value):
            return f"n/a{mark}"
        value_format, error, error_format = self._formats()
        whole, fraction = _written(self.value, value_format)
        numeral = Numeral(whole, fraction + mark, best=self.best)
        if math.isnan(error):
            return numeral
        whole, fraction = _written(error, error_format)
        return numeral._replace(error=Numeral(f"({whole}", f"{fraction})"))

    def __str__(self) -> str:
        return str(self.written())

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, Entry | str) else NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))

    def __contains__(self, text: str) -> bool:
        return text in str(self)


Row: TypeAlias = Sequence[Entry | str]


def read(text: str) -> Numeral | str:
    """Text that looks like a number lines up as one, and keeps the digits that its author gave it."""
    found = _NUMBER.fullmatch(text)
    return Numeral(found[1], found[2], read(found[3] or "")) if found else text
