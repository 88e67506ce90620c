"""Reads the wanted columns of a file, in the format that its extension names."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from regiv.core.validation import InputError, check_choice
from regiv.data.columns import from_arrow
from regiv.data.header import Header
from regiv.data.readers import delimited, excel, stata_spss_sas
from regiv.data.readers.selection import Wanted, check_size

_PARQUET, _WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xls")
_NOT_READ = (
    *(".rds", ".rda", ".rdata", ".mat", ".pkl", ".pickle", ".feather", ".arrow", ".h5", ".hdf5", ".json"),
    *(".ods", ".xlsb", ".numbers", ".npy", ".npz", ".wf1", ".gdt", ".zst", ".7z", ".rar", ".tar", ".tgz"),
)


def _from_parquet(path: Path, wanted: Wanted) -> pd.DataFrame:
    file = pq.ParquetFile(path)
    names = file.schema_arrow.names
    positions = wanted.positions(Header(names))
    check_size(file.metadata.num_rows * len(positions))
    return from_arrow(file.read([names[p] for p in positions]))


def _by_format(path: Path, wanted: Wanted, sheet: str | None, encoding: str | None) -> pd.DataFrame:
    suffix = path.suffix.lower()
    inner = Path(path.stem).suffix.lower() if suffix in delimited.UNPACKERS else suffix
    # The libraries' own words for a missing file differ.
    path.stat()
    if inner in _NOT_READ:
        raise InputError(
            f"the format {inner} is not read; save it as CSV, Parquet, Stata, SPSS, SAS or Excel"
        )
    if inner != suffix and inner in (*_PARQUET, *_WORKBOOKS, *stata_spss_sas.READERS):
        raise InputError("of compressed formats only CSV is read; unpack it first")
    if suffix in _WORKBOOKS:
        return excel.read(path, wanted, sheet)
    if suffix not in (*_PARQUET, *stata_spss_sas.READERS):
        return delimited.read(path, wanted, encoding or "utf-8-sig")
    frame = _from_parquet(path, wanted) if suffix in _PARQUET else stata_spss_sas.read(path, wanted, encoding)
    return frame.rename(columns=str.strip).set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))


def read_columns(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    optional: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """As `read`, but under the file's own names."""
    path = Path(path).expanduser()
    check_choice("decimal", decimal, [None, ".", ","])
    try:
        return _by_format(path, Wanted(columns, optional, decimal), sheet, encoding)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding or 'utf-8'} text; save it as CSV UTF-8, "
            "or name its encoding, as in encoding=cp1252 or encoding=utf-16"
        ) from None
    except MemoryError:
        raise
    except Exception as error:
        # Each format's library has errors of its own for a file that is damaged or is something else.
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    finally:
        # pyarrow would keep the memory of the file's text, which is several times that of its numbers.
        pa.default_memory_pool().release_unused()


def read(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Some columns of the file at `path`, under the names asked for, and indexed by their line in it.

    columns: names or patterns; an expression gives the columns in it. optional: further ones, which may be
    absent. sheet: of a workbook. encoding: of its text. decimal: "." or ",", if the file leaves it open.
    Stata's, SPSS's and SAS's labels go with the frame, in its `attrs`, for `regiv.fit` to use.
    """
    columns = [columns] if isinstance(columns, str) else columns
    frame = read_columns(path, columns, optional, sheet, decimal, encoding)
    header = Header(list(frame.columns))
    asked = {
        header.names[found[0]]: name
        for name in [*optional, *columns]
        if len(found := header.named(name)) == 1
    }
    frame.attrs = {kind: {asked.get(k, k): v for k, v in own.items()} for kind, own in frame.attrs.items()}
    return frame.rename(columns=asked)
