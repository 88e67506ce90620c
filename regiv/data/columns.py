"""What a user's column holds: numbers, dates, text or categories."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.data.header import folded

# Stata's, SPSS's and SAS's labels go with a frame under these keys of its `attrs`.
VARIABLE_LABELS, VALUE_LABELS = "variable_labels", "value_labels"
NUMERAL = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")
_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")


def place(frame: pd.DataFrame | pd.Series, position: int) -> str:
    return f"{frame.index.name or 'row'} {frame.index[position]}"


def is_numeric(dtype: Any) -> bool:
    return bool(dtype.kind in "fiub")


def is_categorical(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def from_arrow(table: Any) -> pd.DataFrame:
    """Whole numbers stay whole where some are missing, since a float has too few digits for some codes."""
    whole = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return pd.DataFrame(table.to_pandas(ignore_metadata=True, date_as_object=False, types_mapper=whole.get))


def typed(column: pd.Series) -> pd.Series:
    """The many kinds of column as numbers, datetimes, categories or text. A duration is a number of days."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pd.Series(
            from_arrow(pa.table({"": pa.array(column)}))[""].array, column.index, name=column.name
        )
    if is_numeric(column.dtype) or column.dtype.kind == "M":
        return column
    if is_categorical(column):
        return column.cat.remove_categories([own for own in column.cat.categories if not str(own).strip()])
    kind = pd.api.types.infer_dtype(column)
    if kind in _NUMBERS:
        if kind in ("integer", "decimal") and all(
            abs(cell) < 2**63 and cell % 1 == 0 for cell in column.dropna()
        ):
            whole = pd.array([None if pd.isna(cell) else int(cell) for cell in column], "Int64")
            return pd.Series(whole, column.index, name=column.name)
        return column.where(column.notna(), np.nan).astype(float)
    if kind in ("date", "datetime", "period"):
        return pd.Series(
            column.dt.start_time if kind == "period" else pd.to_datetime(column), name=column.name
        )
    if kind in ("timedelta", "timedelta64", "time"):
        durations = column.map(str, na_action="ignore") if kind == "time" else column
        return pd.to_timedelta(durations) / pd.Timedelta(1, "D").as_unit("s")
    # Stata and SPSS have no other way to leave text out.
    return column.mask(column.astype("string").str.strip().eq("").fillna(False))


def parse(column: pd.Series) -> tuple[pd.Series, NDArray[np.bool_]]:
    """The column's numbers, and where it has something else."""
    cells = column.astype(object)
    parsed = pd.to_numeric(cells.where(cells.map(lambda c: isinstance(c, Real | str))), errors="coerce")
    return parsed, (parsed.isna() & column.notna()).to_numpy()


def text_error(column: pd.Series, remedy: str = "") -> InputError:
    first = int(parse(column)[1].argmax())
    return InputError(
        f"column {column.name!r} should be numeric, but {place(column, first)} has the text "
        f"{str(column.iloc[first])!r}; correct it or leave it empty{remedy}"
    )


def numbers(frame: pd.DataFrame) -> Array:
    """Where nothing else can be meant, so that digits in text count too. Missing values are NaN."""
    if all(isinstance(dtype, np.dtype) and is_numeric(dtype) for dtype in set(frame.dtypes)):
        values = frame.to_numpy(float)
    else:
        values = np.empty(frame.shape)
        for position, (_, column) in enumerate(frame.items()):
            parsed, text = (column, np.zeros(1, bool)) if is_numeric(column.dtype) else parse(column)
            if text.any():
                raise text_error(column)
            values[:, position] = parsed.to_numpy(dtype=float, na_value=np.nan)
    for row, position in np.argwhere(np.isinf(values))[:1]:
        name = frame.columns[position]
        raise InputError(f"column {name!r} is infinite at {place(frame, row)}; correct or drop it")
    return values


def label_of(cell: Any) -> str:
    if isinstance(cell, int | float | np.number | np.bool_):
        return str(int(cell)) if float(cell).is_integer() else str(cell)
    return unicodedata.normalize("NFKC", str(cell)).strip().removesuffix(" 00:00:00")


def categories(column: pd.Series, value_labels: Mapping[Any, str]) -> pd.Series:
    """One for each value, named by text. Labelled values and ordered categories keep their order."""
    if column.dtype.kind == "f" and column.abs().max() >= 2**53:
        raise InputError(
            f"column {column.name!r} has numbers of 16 digits or more, whose last digits are lost; "
            "put a letter before each, or number the groups afresh"
        )
    coded = pd.Categorical(column)
    used = list(value_labels.values())
    unique = {code: f"{own} ({code:g})" if used.count(own) > 1 else own for code, own in value_labels.items()}
    # Text that differs only in its spaces is one category.
    values = coded.categories.to_numpy(None if column.dtype.kind == "f" else object)
    labels = [label_of(unique.get(value, value)) for value in values]
    codes, names = pd.factorize(np.array(labels, object))
    merged = pd.Categorical.from_codes(np.append(codes, -1)[coded.codes], pd.Index(names), coded.ordered)
    return pd.Series(merged, column.index, name=column.name)


def check_spelling(name: object, levels: Sequence[str], remedy: str) -> None:
    seen: dict[str, str] = {}
    for level in levels:
        if (other := seen.setdefault(folded(level).rstrip("."), level)) != level:
            raise InputError(
                f"column {name!r} has both {other!r} and {level!r}; spell them alike, "
                f"{remedy} if they are different"
            )
