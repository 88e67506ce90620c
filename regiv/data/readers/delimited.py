"""CSV files, plain or compressed. The first lines give the separator and header; Arrow parses the rest."""

import bz2
import contextlib
import csv
import gzip
import io
import itertools
import lzma
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from regiv.core.validation import InputError
from regiv.data.header import Header
from regiv.data.readers.selection import (
    RAGGED,
    TITLE_LINES,
    Wanted,
    check_length,
    check_no_totals,
    check_size,
    is_blank,
)
from regiv.data.readers.values import cell_reader, decimal_mark

# A line must fit in one block.
_BLOCK_BYTES = 2**24
_CELLS_FOR_THE_DECIMAL_MARK = 100_000


@contextlib.contextmanager
def _only_member(path: Path, mode: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1 or Path(names[0]).suffix.lower() not in (".csv", ".tsv", ".txt", ".dat", ""):
            raise InputError(f"it holds {', '.join(names[:5])}, and not one CSV file alone; unpack it first")
        with archive.open(names[0]) as member:
            yield member


UNPACKERS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


class _Text:
    def __init__(self, path: Path, encoding: str, wanted: Wanted) -> None:
        self._path, self._encoding = path, encoding
        # Split on the wrong separator, a wide file's line is one very long field.
        csv.field_size_limit(2**31 - 1)
        with self._lines() as file:
            top = list(itertools.islice(filter(str.strip, file), TITLE_LINES))
        if any("\0" in line for line in top):
            raise UnicodeError
        # The separator is the one under which a line has the wanted names; the commonest are tried first.
        found = {}
        for mark in sorted(",;\t|", key=lambda mark: -sum(line.count(mark) for line in top)):
            found[mark] = wanted.most_like_a_header(csv.reader(top, delimiter=mark, skipinitialspace=True))[1]
            if found[mark] == len(wanted.columns):
                break
        self.delimiter = max(found, key=found.__getitem__)

    def _bytes(self) -> Any:
        return UNPACKERS.get(self._path.suffix.lower(), open)(self._path, "rb")

    @contextlib.contextmanager
    def _lines(self) -> Iterator[IO[str]]:
        with self._bytes() as file:
            yield io.TextIOWrapper(file, self._encoding, newline="")

    def fields(self, lines: Any) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each with the line that it ends on."""
        with self._lines() as file:
            reader = self.fields(file)
            try:
                yield from ((reader.line_num, cells) for cells in reader)
            except csv.Error as error:
                raise InputError(f"line {reader.line_num} has a stray quotation mark ({error})") from None

    def line_count(self) -> int:
        with self._lines() as file:
            return sum(1 for _ in file)

    def batches(self, skipped: int, width: int, odd: dict[int, str]) -> Iterator[Any]:
        """Of text, as Arrow's. Records with another number of fields go to `odd`, by their number."""

        def set_aside(row: Any) -> str:
            odd[row.number] = row.text
            return "skip"

        names = list(map(str, range(width)))
        reading = pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=_BLOCK_BYTES,
            skip_rows=skipped,
            column_names=names,
            encoding=self._encoding,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        )
        as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        with self._bytes() as file:
            yield from pyarrow.csv.open_csv(file, reading, parsing, as_text)


def _blank(columns: Sequence[Any], count: int) -> NDArray[np.bool_]:
    """Marks the rows that have nothing in any of these columns."""
    blank = np.ones(count, dtype=bool)
    for column in columns:
        if not blank.any():
            break
        blank &= pc.utf8_length(pc.utf8_trim_whitespace(column)).to_numpy() == 0
    return blank


def _values(column: Any, decimal: str) -> NDArray[Any]:
    if decimal == ".":
        with contextlib.suppress(pa.ArrowInvalid):
            gaps = pc.is_in(column, pa.array(["", ".", "NA"]))
            return np.asarray(pc.if_else(gaps, "nan", column).cast(pa.float64()))
    # Arrow keeps the quotation marks of a value that follows a space.
    coded = pc.replace_substring_regex(column, r'^ +"(.*)"\s*$', r"\1").dictionary_encode()
    distinct = list(map(cell_reader(decimal), coded.dictionary.to_pylist()))
    has_text = any(isinstance(value, str) for value in distinct)
    return np.asarray(np.array(distinct, dtype=object if has_text else float).take(coded.indices))


class _Body:
    """Collects the wanted columns. `add` takes all columns of some records, as Arrow's text."""

    def __init__(self, header: Header, wanted: Wanted, point_is_safe: bool) -> None:
        self._header, self._positions = header, wanted.positions(header)
        self._decimal, self._point_is_safe = wanted.decimal, point_is_safe
        self._batches: list[list[NDArray[Any]]] = []
        self._marks: list[pd.DataFrame] = []
        self.count = 0

    def add(self, columns: Sequence[Any]) -> None:
        count, chosen = len(columns[0]), [columns[position] for position in self._positions]
        self.count += count
        check_size(self.count * len(chosen))
        if self._decimal is None:
            rows = max(_CELLS_FOR_THE_DECIMAL_MARK // len(chosen), 20)
            cells = (cell for column in chosen for cell in column[:rows].to_pylist())
            self._decimal = decimal_mark(cells, self._point_is_safe)
        self._batches.append([_values(column, self._decimal) for column in chosen])
        marks = {
            "first": pd.array(columns[0], "string[pyarrow]"),
            "blank": _blank(columns, count),
            "too_long": ~_blank(columns[len(self._header.names) :], count),
        }
        self._marks.append(pd.DataFrame(marks))

    def frame(self, lines: NDArray[np.intp]) -> pd.DataFrame:
        index, names = pd.Index(lines, name="line"), [self._header.names[p] for p in self._positions]
        marks = pd.concat(self._marks).set_axis(index)
        if marks["too_long"].any():
            raise InputError(f"line {marks['too_long'].idxmax()} has more fields than the header; {RAGGED}")
        check_no_totals(marks["first"][~marks["blank"]].sort_index())
        columns = map(np.concatenate, zip(*self._batches, strict=True))
        frame = pd.DataFrame(dict(zip(names, columns, strict=True)), index)
        return frame[~marks["blank"]].sort_index()


def read(path: Path, wanted: Wanted, encoding: str) -> pd.DataFrame:
    text = _Text(path, encoding, wanted)
    top = list(
        itertools.islice((record for record in text.records() if not is_blank(record[1])), TITLE_LINES + 1)
    )
    if not top:
        raise InputError("it is empty")
    start, _ = wanted.most_like_a_header(cells for _, cells in top)
    skipped, header = top[start][0], Header(top[start][1])
    body, odd = _Body(header, wanted, point_is_safe=text.delimiter != ";"), dict[int, str]()
    if len(top) == start + 1:
        raise InputError("it has a header but no rows")
    check_length(*top[start + 1], header)
    for batch in text.batches(skipped, len(top[start + 1][1]), odd):
        body.add(batch.columns)

    lines = skipped + 1 + np.arange(body.count + len(odd))
    if text.line_count() != lines[-1]:
        # Some value spans lines, and Arrow would not say if that is only a stray quotation mark.
        lines = np.array([number for number, _ in text.records() if number > skipped])
    places = np.array(list(odd), dtype=int) - skipped - 1
    # Such records may differ only by separators at their ends.
    records: dict[int, list[str]] = {
        int(n): next(text.fields([own]), []) for n, own in zip(lines[places], odd.values(), strict=True)
    }
    records = {number: cells for number, cells in records.items() if not is_blank(cells)}
    for number, cells in records.items():
        check_length(number, cells, header)
    if records:
        body.add(list(map(pa.array, itertools.zip_longest(*records.values(), fillvalue=""))))
    return body.frame(np.append(np.delete(lines, places), list(records)).astype(int))
