"""Excel workbooks. pandas would take an error such as #DIV/0! for a gap, so the cells are read directly."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from regiv.core.validation import InputError, suggest
from regiv.data.header import Header
from regiv.data.readers.selection import TITLE_LINES, Wanted, check_no_totals, check_size, is_blank
from regiv.data.readers.values import cell_reader, decimal_mark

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


def _filled(book: _Book, sheet: str) -> Iterator[tuple[int, list[Any]]]:
    return ((number, cells) for number, cells in enumerate(book.lines(sheet), 1) if not is_blank(cells))


def _only_sheet(book: _Book, wanted: Wanted) -> str:
    """The visible one that has the columns."""
    found = {
        name: wanted.most_like_a_header(
            cells for _, cells in itertools.islice(_filled(book, name), TITLE_LINES)
        )[1]
        for name in book.is_visible
    }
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
        lines = _filled(book, sheet or _only_sheet(book, wanted))
        if not (top := list(itertools.islice(lines, TITLE_LINES))):
            raise InputError("it is empty")
        start, _ = wanted.most_like_a_header(cells for _, cells in top)
        header = Header(top[start][1])
        positions, rows, first_cells = wanted.positions(header), {}, {}
        for number, cells in itertools.chain(top[start + 1 :], lines):
            cells += [""] * (len(header.names) - len(cells))
            rows[number], first_cells[number] = [cells[position] for position in positions], str(cells[0])
            check_size(len(rows) * len(positions))
            if _NOT_COMPUTED in rows[number]:
                raise InputError(
                    f"line {number} has a formula with no stored value; open it in Excel and save it"
                )
    if not rows:
        raise InputError("it has a header but no rows")
    check_no_totals(pd.Series(first_cells))
    decimal = wanted.decimal or decimal_mark(itertools.islice(itertools.chain(*rows.values()), 100_000), True)
    names = [header.names[position] for position in positions]
    return pd.DataFrame(rows.values(), pd.Index(rows, name="line"), names, object).map(cell_reader(decimal))
