"""Excel workbooks. pandas would take an error such as #DIV/0! for a gap, so the cells are read directly."""

import contextlib
import itertools
from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
import pyarrow as pa

from regiv.core.validation import InputError, suggest
from regiv.data.columns import typed
from regiv.data.header import Header
from regiv.data.readers.selection import Wanted, check_no_totals, check_size, is_blank
from regiv.data.readers.values import interpreted

_NOT_COMPUTED = "(a formula with no stored value)"


class _Book(Protocol):
    is_visible: dict[str, bool]
    """For each sheet."""

    def lines(self, sheet: str) -> Iterator[list[Any]]:
        """An empty cell is empty text."""


class _Xlsx:
    def __init__(self, path: Path, stack: contextlib.ExitStack) -> None:
        import openpyxl

        self._values, self._formulas = (
            stack.enter_context(contextlib.closing(openpyxl.load_workbook(path, True, data_only=only)))
            for only in (True, False)
        )
        self.is_visible = {sheet.title: sheet.sheet_state == "visible" for sheet in self._values.worksheets}

    def lines(self, sheet: str) -> Iterator[list[Any]]:
        def content(cell: Any, formula: Any) -> Any:
            if cell.value is not None:
                return cell.value
            # A formula whose stored value is empty text says so by its type.
            return _NOT_COMPUTED if formula.data_type == "f" and cell.data_type != "str" else ""

        both: list[Any] = [self._values[sheet], self._formulas[sheet]]
        for own in both:
            # Some programs record a wrong size.
            own.reset_dimensions()
        return (list(map(content, *rows)) for rows in zip(*(own.rows for own in both), strict=True))


class _Xls:
    def __init__(self, path: Path) -> None:
        import xlrd

        self._book = xlrd.open_workbook(path)
        self.is_visible = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}

    def lines(self, sheet: str) -> Iterator[list[Any]]:
        import xlrd

        def content(cell: Any) -> Any:
            if cell.ctype == xlrd.XL_CELL_DATE:
                return xlrd.xldate_as_datetime(cell.value, self._book.datemode)
            return xlrd.error_text_from_code[cell.value] if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

        return (list(map(content, row)) for row in self._book.sheet_by_name(sheet).get_rows())


def _only_sheet(book: _Book, wanted: Wanted) -> str:
    """The visible one that has the columns."""
    filled = {name: itertools.filterfalse(is_blank, book.lines(name)) for name in book.is_visible}
    found = {name: wanted.most_like_a_header(lines)[1] for name, lines in filled.items()}
    complete = [name for name, count in found.items() if count == len(wanted.columns)]
    visible = [name for name in complete if book.is_visible[name]]
    if len(visible) > 1:
        raise InputError(f"sheets {', '.join(visible)} all have these columns; pick one with sheet=")
    if complete and not visible:
        raise InputError(f"only the hidden sheet {complete[0]} has these columns; to read it, give sheet=")
    return max(found, key=lambda name: (book.is_visible[name], found[name]))


def read(path: Path, wanted: Wanted, sheet: str | None) -> pd.DataFrame:
    with contextlib.ExitStack() as stack:
        book: _Book = _Xls(path) if path.suffix.lower() == ".xls" else _Xlsx(path, stack)
        if sheet is not None and sheet not in book.is_visible:
            raise InputError(f"there is no sheet {sheet!r}; {suggest(sheet, book.is_visible)}")
        (_, names), body = wanted.header_and_body(
            enumerate(book.lines(sheet or _only_sheet(book, wanted)), 1)
        )
        header = Header(names)
        positions, rows, first_cells = wanted.positions(header), {}, {}
        for number, cells in body:
            cells += [""] * (len(header.names) - len(cells))
            rows[number], first_cells[number] = [cells[position] for position in positions], str(cells[0])
            check_size(len(rows) * len(positions))
            if _NOT_COMPUTED in rows[number]:
                raise InputError(
                    f"line {number} has a formula with no stored value; open it in Excel and save it"
                )
    index = pd.Index(rows, name="line")
    check_no_totals(pa.array(first_cells.values()), index)
    # Excel knows which cells are numbers, and only the others need reading.
    table = pd.DataFrame(rows.values(), dtype=object)
    is_number = table.map(lambda cell: isinstance(cell, Real))
    texts = [
        pa.array(own, pa.string(), from_pandas=True) for _, own in table.map(str).mask(is_number).items()
    ]
    others = interpreted(texts, wanted.decimal, point_is_safe=True).set_axis(table.columns, axis=1)
    frame = pd.DataFrame(table.where(is_number, others.astype(object)).apply(typed))
    return frame.set_axis(index).set_axis([header.names[position] for position in positions], axis=1)
