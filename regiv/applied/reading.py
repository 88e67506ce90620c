"""Reads the wanted columns of a CSV, Excel, Stata or Parquet file."""

import csv
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from regiv.applied.names import Header
from regiv.applied.values import cell_reader, decimal_mark
from regiv.core.validation import InputError, check_choice, suggest

MAX_VALUES = 10**8
# The header must be among the first so many lines.
_TITLE_LINES = 50
_BATCH_VALUES = 100_000
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)

Line = tuple[int, Sequence[Any]]


def read(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> pd.DataFrame:
    """Some columns of the file at `path`, indexed by their line in it.

    columns: names or patterns. optional: further ones, which may be absent.
    sheet: of a workbook. decimal: "." or ",", where the file leaves it open. encoding: of a text file.
    """
    path = Path(path)
    check_choice("decimal", decimal, [None, ".", ","])
    request = _Request(columns, optional, decimal)
    try:
        match path.suffix.lower():
            case ".dta":
                return request.from_frame(
                    pd.read_stata(path, convert_categoricals=False, convert_dates=False)
                )
            case ".parquet" | ".pq":
                return request.from_parquet(path)
            case ".xlsx" | ".xlsm" | ".xls":
                return request.from_workbook(path, sheet)
            case _:
                return request.from_text(path, encoding)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig')} text; save it as CSV UTF-8, "
            "or name its encoding, as in encoding=cp1252 or encoding=utf-16"
        ) from None
    except MemoryError:
        raise
    except Exception as error:
        # Each format's library has errors of its own for a file that is damaged or is something else.
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"the columns asked for hold more than {MAX_VALUES:,} values, which is the limit")


def _is_blank(cells: Sequence[Any]) -> bool:
    return not any(str(cell).strip() for cell in cells)


class _Request:
    def __init__(self, columns: Sequence[str], optional: Sequence[str], decimal: str | None) -> None:
        self.columns, self.optional, self.decimal = columns, optional, decimal

    def _positions(self, header: Header) -> list[int]:
        return header.positions([*self.columns, *filter(header.find, self.optional)])

    def _most_like_a_header(self, lines: Iterable[Sequence[Any]]) -> tuple[int, int]:
        """The place of the first line that has every wanted name, or else the nearest; and its count."""
        best = (0, 0, 0)
        for place, cells in enumerate(lines):
            header = Header(cells)
            found = sum(bool(header.find(name)) for name in self.columns)
            if found == len(self.columns):
                return place, found
            best = max(best, (found, sum(map(bool, header.names)), -place))
        return -best[2], best[0]

    def from_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        header = Header(list(frame.columns))
        positions = self._positions(header)
        _check_size(len(frame) * len(positions))
        chosen = frame.iloc[:, positions].set_axis([header.names[p] for p in positions], axis="columns")
        for name in chosen.select_dtypes(["object", "string"]):
            cells = chosen[name].astype(object).fillna("")
            chosen[name] = cells.map(cell_reader(self.decimal or decimal_mark(cells[:10_000], True)))
        return chosen.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))

    def from_parquet(self, path: Path) -> pd.DataFrame:
        file = pq.ParquetFile(path)
        names = file.schema_arrow.names
        positions = self._positions(Header(names))
        _check_size(file.metadata.num_rows * len(positions))
        return self.from_frame(file.read([names[p] for p in positions]).to_pandas(ignore_metadata=True))

    def from_workbook(self, path: Path, sheet: str | None) -> pd.DataFrame:
        with pd.ExcelFile(path) as book:
            names = list(map(str, book.sheet_names))

            def lines(name: str, count: int | None = None) -> list[list[Any]]:
                cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False, nrows=count)
                return cells.to_numpy().tolist()  # type: ignore[no-any-return]

            if sheet is None:
                found = {name: self._most_like_a_header(lines(name, _TITLE_LINES))[1] for name in names}
                complete = [name for name in names if found[name] == len(self.columns)]
                if len(complete) > 1:
                    raise InputError(
                        f"sheets {', '.join(complete)} all have these columns; pick one with sheet="
                    )
                sheet = max(names, key=found.__getitem__)
            elif sheet not in names:
                raise InputError(f"there is no sheet {sheet!r}; {suggest(sheet, names)}")
            return self._from_lines(enumerate(lines(sheet), 1), point_is_safe=True)

    def _delimiter(self, top: list[str]) -> str:
        """The one under which a line has the wanted names; the commonest are tried first."""
        found = {}
        for delimiter in sorted(",;\t|", key=lambda mark: -sum(line.count(mark) for line in top)):
            lines = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
            found[delimiter] = self._most_like_a_header(lines)[1]
            if found[delimiter] == len(self.columns):
                break
        return max(found, key=found.__getitem__)

    def from_text(self, path: Path, encoding: str) -> pd.DataFrame:
        # Split on the wrong separator, a wide file's line is one very long field.
        csv.field_size_limit(2**31 - 1)
        with path.open(encoding=encoding, newline="") as file:
            top = list(itertools.islice(file, _TITLE_LINES))
            if any("\0" in line for line in top):
                raise UnicodeError
            delimiter = self._delimiter(top)
            reader = csv.reader(
                itertools.chain(top, file), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            try:
                return self._from_lines(((reader.line_num, cells) for cells in reader), delimiter != ";")
            except csv.Error as error:
                raise InputError(f"line {reader.line_num} has a stray quotation mark ({error})") from None

    def _from_lines(self, all_lines: Iterable[Line], point_is_safe: bool) -> pd.DataFrame:
        lines = (line for line in all_lines if not _is_blank(line[1]))
        top = list(itertools.islice(lines, _TITLE_LINES))
        if not top:
            raise InputError("it is empty")
        start, _ = self._most_like_a_header(cells for _, cells in top)
        header = Header(top[start][1])
        positions = self._positions(header)
        body = _checked(itertools.chain(top[start + 1 :], lines), header)
        decimal, numbers, batches = self.decimal, [], []
        while batch := list(itertools.islice(body, max(_BATCH_VALUES // len(header.names), 20))):
            cells = [cells[position] for _, cells in batch for position in positions]
            decimal = decimal or decimal_mark(cells, point_is_safe)
            values = list(map(cell_reader(decimal), cells))
            has_text = any(isinstance(value, str) for value in values)
            batches.append(np.array(values, dtype=object if has_text else float).reshape(len(batch), -1))
            numbers += [number for number, _ in batch]
            _check_size(len(numbers) * len(positions))
        if not batches:
            raise InputError("it has a header but no rows")
        index = pd.Index(numbers, name="line")
        return pd.DataFrame(np.vstack(batches), index, [header.names[p] for p in positions]).infer_objects()


def _checked(lines: Iterable[Line], header: Header) -> Iterator[Line]:
    """A line of another length has its values under the wrong names, and totals are no observation."""
    width = max(position + 1 for position, name in enumerate(header.names) if name)
    first_label = None
    for number, cells in lines:
        if len(cells) < width or not _is_blank(cells[len(header.names) :]):
            raise InputError(
                f"line {number} has {len(cells)} fields but the header has {width}; "
                "remove notes below the data, and quote any value that holds the separator"
            )
        first_label = cells[0] if first_label is None else first_label
        if isinstance(cells[0], str) and _TOTAL.fullmatch(cells[0].strip()) and cells[0] != first_label:
            raise InputError(f"line {number} is labelled {cells[0]!r}, like a summary; remove or relabel it")
        yield number, cells
