"""The columns that are wanted of a file: where its header is, and which of its lines are observations."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd
import pyarrow.compute as pc

from regiv.core.validation import InputError
from regiv.data.header import Header

MAX_VALUES = 10**8
# The header must be among the first so many lines.
TITLE_LINES = 50
_TOTAL = r"(?i)^\s*(grand |sub)?(totals?|sum|mean|average):?\s*$"

Line = tuple[int, list[Any]]
"""Its number in the file, and its cells."""


def check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"the columns asked for hold more than {MAX_VALUES:,} values, which is the limit")


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(str(cell).strip() for cell in cells)


def check_no_totals(first_cells: Any, lines: pd.Index) -> None:
    """`first_cells` are Arrow's text."""
    least, greatest = pc.min_max(first_cells).as_py().values()
    if least is None or "!" <= least <= greatest < "A":
        # All start as numbers do.
        return
    for label in first_cells.filter(pc.match_substring_regex(first_cells, _TOTAL)).unique():
        if position := pc.index(first_cells, label).as_py():
            raise InputError(
                f"line {lines[position]} is labelled {label.as_py()!r}, like a summary; remove or relabel it"
            )


class Wanted(NamedTuple):
    columns: Sequence[str]
    optional: Sequence[str]
    decimal: str | None

    def positions(self, header: Header) -> list[int]:
        return header.positions([*self.columns, *filter(header.find, self.optional)])

    def most_like_a_header(self, lines: Iterable[Sequence[Any]]) -> tuple[int, int]:
        """The place of the first line that has every wanted name, or else the nearest; and its count."""
        best = (0, 0, 0)
        for place, cells in enumerate(itertools.islice(lines, TITLE_LINES)):
            header = Header(cells)
            found = sum(bool(header.find(name)) for name in self.columns)
            if found == len(self.columns):
                return place, found
            best = max(best, (found, sum(map(bool, header.names)), -place))
        return -best[2], best[0]

    def header_and_body(self, lines: Iterable[Line]) -> tuple[Line, Iterator[Line]]:
        """Blank lines are left out."""
        filled = (line for line in lines if not is_blank(line[1]))
        if not (top := list(itertools.islice(filled, TITLE_LINES + 1))):
            raise InputError("it is empty")
        start, _ = self.most_like_a_header(cells for _, cells in top)
        self.positions(Header(top[start][1]))
        if len(top) == start + 1:
            raise InputError("it has a header but no rows")
        return top[start], itertools.chain(top[start + 1 :], filled)
