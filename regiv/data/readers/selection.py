"""The columns that are wanted of a file: where its header is, and which of its rows are observations."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from regiv.core.validation import InputError
from regiv.data.header import Header
from regiv.data.readers.values import cell_reader, decimal_mark

MAX_VALUES = 10**8
# The header must be among the first so many lines.
TITLE_LINES = 50
RAGGED = "remove notes below the data, and quote any value that holds the separator"
_TOTAL = r"\s*(grand |sub)?(totals?|sum|mean|average):?\s*$"


def check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"the columns asked for hold more than {MAX_VALUES:,} values, which is the limit")


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(str(cell).strip() for cell in cells)


def check_length(number: int, cells: Sequence[Any], header: Header) -> None:
    """A line of another length has its values under the wrong names."""
    width = max(position + 1 for position, name in enumerate(header.names) if name)
    if len(cells) < width or not is_blank(cells[len(header.names) :]):
        raise InputError(f"line {number} has {len(cells)} fields but the header has {width}; {RAGGED}")


def check_no_totals(labels: pd.Series) -> None:
    """`labels` are the first cells of the lines."""
    text = labels.astype("string[pyarrow]").fillna("")
    totals = text[text.str.match(_TOTAL, case=False) & (text != text.iloc[0])]
    if len(totals):
        raise InputError(
            f"line {totals.index[0]} is labelled {totals.iloc[0]!r}, like a summary; remove or relabel it"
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
        for place, cells in enumerate(lines):
            header = Header(cells)
            found = sum(bool(header.find(name)) for name in self.columns)
            if found == len(self.columns):
                return place, found
            best = max(best, (found, sum(map(bool, header.names)), -place))
        return -best[2], best[0]

    def tidied(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For a format with types of its own, whose text may still stand for numbers or for gaps."""
        frame = frame.rename(columns=str.strip)
        for name in frame.select_dtypes(["object", "string"]):
            cells = frame[name].astype(object).fillna("")
            frame[name] = cells.map(cell_reader(self.decimal or decimal_mark(cells[:10_000], True)))
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
