"""Writing files so that a reader sees a whole one or none."""

import os
import tempfile
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from regiv.core.validation import InputError

if TYPE_CHECKING:
    import pandas as pd


def check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"out={folder}: cannot write there ({error.strerror}); choose another folder"
        ) from None


def write_atomically(path: Path, content: bytes | str) -> None:
    # Not mkstemp: its files are private, and colleagues share result folders.
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _inert(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula; an apostrophe keeps it text."""
    if not (isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))):
        return value
    try:
        float(value)
    except ValueError:
        return f"'{value}"
    return value


def as_csv(frame: "pd.DataFrame") -> str:
    safe = frame.rename(columns=_inert)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "fiub":
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(_inert).to_numpy())
    return safe.to_csv(index=False, lineterminator="\n", float_format=lambda x: str(x).removesuffix(".0"))
