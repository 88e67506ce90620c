"""CSV files, plain or compressed. The first lines give the separator and the header."""

import bz2
import contextlib
import csv
import functools
import gzip
import io
import itertools
import lzma
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regiv.core.validation import InputError
from regiv.data.header import Header
from regiv.data.readers.selection import TITLE_LINES, Line, Wanted, check_no_totals, check_size, is_blank
from regiv.data.readers.values import interpreted

_BLOCK_BYTES = 2**22
_CELLS_A_BATCH = 10**6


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

    def records(self) -> Iterator[Line]:
        """Each with the line that it ends on."""
        with self._lines() as file:
            reader = csv.reader(file, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            try:
                yield from ((reader.line_num, cells) for cells in reader)
            except csv.Error as error:
                raise InputError(f"line {reader.line_num} has a stray quotation mark ({error})") from None

    def _line_count(self) -> int:
        """Up to the last that is not empty."""
        count, last = 1, b""
        with self._bytes() as file:
            for last in iter(lambda: file.read(_BLOCK_BYTES), b""):
                count += int(np.count_nonzero(np.frombuffer(last, np.uint8) == ord("\n")))
        return count - last.count(b"\n", len(last.rstrip(b"\r\n")))

    def regular_body(self, skipped: int, width: int, positions: list[int]) -> tuple[Any, list[Any]] | None:
        """The lines' numbers and the columns, by Arrow; None unless each line is a record of this width."""
        count, names = self._line_count() - skipped, list(map(str, range(width)))
        check_size(count * (len(positions) - 1))
        reading = pyarrow.csv.ReadOptions(
            block_size=_BLOCK_BYTES,
            skip_rows=skipped,
            column_names=names,
            encoding=self._encoding.replace("utf-8-sig", "utf8"),
        )
        converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=list(map(str, dict.fromkeys(positions))),
            null_values=["", ".", "NA", "nan", "NaN"],
            strings_can_be_null=True,
        )
        with self._bytes() as file, contextlib.suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                file, reading, pyarrow.csv.ParseOptions(delimiter=self.delimiter), converting
            )
            # Only its other cells can tell whether such a line is blank.
            if (
                table.num_rows == count
                and not pc.any(functools.reduce(pc.and_, map(_is_empty, table.columns))).as_py()
            ):
                return skipped + 1 + np.arange(count), [table[str(position)] for position in positions]
        return None


def _is_empty(column: Any) -> Any:
    return pc.ascii_is_space(column).fill_null(True)


def _checked_body(body: Iterator[Line], header: Header, positions: list[int]) -> tuple[Any, list[Any]]:
    """The same for any file, a record at a time. One of another length has its values misplaced."""
    width = max(position + 1 for position, name in enumerate(header.names) if name)
    numbers: list[int] = []
    batches = []
    while batch := list(itertools.islice(body, _CELLS_A_BATCH // len(header.names) + 1)):
        for number, cells in batch:
            if len(cells) < width or not is_blank(cells[len(header.names) :]):
                raise InputError(
                    f"line {number} has {len(cells)} fields but the header has {width}; remove notes below "
                    "the data, and quote any value that holds the separator"
                )
            numbers.append(number)
        check_size(len(numbers) * (len(positions) - 1))
        batches.append([pa.array([cells[position] for _, cells in batch]) for position in positions])
    return numbers, list(map(pa.chunked_array, zip(*batches, strict=True)))


def read(path: Path, wanted: Wanted, encoding: str) -> pd.DataFrame:
    text = _Text(path, encoding, wanted)
    (skipped, names), body = wanted.header_and_body(text.records())
    header = Header(names)
    positions = [0, *wanted.positions(header)]
    lines, (first, *chosen) = text.regular_body(skipped, len(names), positions) or _checked_body(
        body, header, positions
    )
    index = pd.Index(lines, name="line")
    check_no_totals(first, index)
    frame = interpreted(
        [own.combine_chunks() for own in chosen], wanted.decimal, point_is_safe=text.delimiter != ";"
    )
    return frame.set_axis(index).set_axis([header.names[position] for position in positions[1:]], axis=1)
