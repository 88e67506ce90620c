"""A table's rows as every form draws them: where the errors go, and how the numbers line up."""

import functools
import operator
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from regiv.reporting.tables.entries import Numeral

Line: TypeAlias = list[Numeral | str]

_ZEROS = str.maketrans("123456789", "0" * 9)


def text_of(entry: Numeral | str) -> str:
    """Unlike `str`, it leaves a `Label` its mathematics."""
    return str(entry) if isinstance(entry, Numeral) else entry


class Body(NamedTuple):
    """A `Table` without its words, and with its numbers written. The stubs are always text."""

    header: list[tuple[str, str]]
    rows: list[Line]
    stubs: int
    mcse: str | None

    def lines_by_row(self) -> list[list[Line]]:
        """Each row as one line, or as two with its errors below."""
        return [self._lines_of(row) for row in self.rows]

    def lines(self) -> list[Line]:
        return [line for lines in self.lines_by_row() for line in lines]

    def _lines_of(self, row: Line) -> list[Line]:
        if self.mcse in (None, "beside"):
            return [row]
        values = [entry._replace(error="") if isinstance(entry, Numeral) else entry for entry in row]
        errors = [entry.error if isinstance(entry, Numeral) else "" for entry in row]
        return [values, errors] if self.mcse == "below" and any(errors) else [values]


class Padded(NamedTuple):
    """Shown in this order, with `before`, `between` and `after` as invisible characters."""

    before: str
    value: str
    between: str = ""
    error: str = ""
    after: str = ""
    best: bool = False


def _paddings(texts: Sequence[str]) -> list[str]:
    """What each lacks of the characters that any has. Digits are all as wide, in every font."""
    shapes = [text.translate(_ZEROS) for text in texts]
    counts = {shape: Counter(shape) for shape in dict.fromkeys(shapes)}
    most = functools.reduce(operator.or_, counts.values(), Counter[str]())
    lacking = {shape: "".join((most - own).elements()) for shape, own in counts.items()}
    return [lacking[shape] for shape in shapes]


def aligned(column: Sequence[Numeral | str]) -> list[Padded]:
    """Numbers come out equally wide, with their decimal points in one place. Other entries are left alone."""
    numerals = [entry if isinstance(entry, Numeral) else Numeral("", "") for entry in column]
    wholes, fractions = [own.whole for own in numerals], [own.fraction for own in numerals]
    errors = [f" {own.error}" if own.error else "" for own in numerals]
    return [
        Padded(before, entry.value, between, error, after, entry.best)
        if isinstance(entry, Numeral)
        else Padded("", entry)
        for entry, error, before, between, after in zip(
            column, errors, *map(_paddings, (wholes, fractions, errors)), strict=True
        )
    ]
