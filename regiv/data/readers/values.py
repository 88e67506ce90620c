"""What the text of a CSV file or a workbook means: numbers, missing values, or text. Arrow does the work."""

import contextlib
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regiv.core.validation import InputError
from regiv.data.columns import from_arrow

# R's, Stata's (with its extended .a to .z), Excel's and SQL's.
_MISSING = r"(?i)^(|\.[a-z]?|na|n/a|#n/a|nan|null|<na>)$"
# 1,234 may be a decimal or a thousand; 0,123 and 1,23 may not.
_AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_GROUP_MARKS = {".": r"[,'\s\pZ]", ",": r"[.'\s\pZ]"}


def _is_number(text: Any, decimal: str) -> Any:
    whole = rf"[1-9]\d{{0,2}}({_GROUP_MARKS[decimal]}\d{{3}})+|\d+"
    digits = rf"({whole})([{decimal}]\d*)?|[{decimal}]\d+"
    return pc.match_substring_regex(text, rf"(?i)^[+-]?(({digits})(e[+-]?\d+)?|inf|infinity)$")


def _tidy(text: Any) -> Any:
    """Arrow keeps the quotation marks of a value that follows a space."""
    text = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, r'^ +"(.*)"\s*$', r"\1"))
    return pc.if_else(pc.match_substring_regex(text, _MISSING), None, pc.replace_substring(text, "−", "-"))


def _plain_numbers(text: Any) -> Any:
    """None unless all are written as a program writes them. Whole numbers keep every digit."""
    for kind in (pa.int64(), pa.float64()):
        # A cast that fails takes as long as one that does not, so the first rows go ahead.
        with contextlib.suppress(pa.ArrowInvalid):
            text[:100].cast(kind)
            return text.cast(kind)
    return None


def _decimal_mark(columns: Sequence[Any], point_is_safe: bool) -> str:
    """The mark that the cells show beyond doubt. `point_is_safe`: 1.234 alone raises no question."""
    cells = pa.chunked_array(columns, pa.string()).combine_chunks()
    cells = _tidy(cells.filter(pc.match_substring_regex(cells, r"[.,]")))
    is_ambiguous = pc.match_substring_regex(cells, _AMBIGUOUS)
    clear, doubtful = cells.filter(pc.invert(is_ambiguous)), cells.filter(is_ambiguous)
    each = {
        mark: clear.filter(pc.and_(pc.match_substring(clear, mark), _is_number(clear, mark))) for mark in ".,"
    }
    shown = {mark: own[0].as_py() for mark, own in each.items() if len(own)}
    if len(shown) == 2:
        raise InputError(f"it has both {shown['.']} and {shown[',']}; use one decimal mark throughout")
    doubtful = doubtful.filter(pc.match_substring(doubtful, "," if point_is_safe else ""))
    if len(doubtful) and not shown:
        raise InputError(
            f"{doubtful[0]} could be a decimal or a thousand; say which with decimal=. or decimal=,"
        )
    return next(iter(shown), ".")


def _values(coded: Any, decimal: str) -> Any:
    """Of dictionary-encoded text: numbers or text; or both as objects, so that a fit can name a slip."""
    text = _tidy(coded.dictionary)
    digits = pc.replace_substring(pc.replace_substring_regex(text, _GROUP_MARKS[decimal], ""), ",", ".")
    truth = pc.index_in(pc.utf8_lower(text), pa.array(["false", "true"])).cast(pa.string())
    numbers = pc.if_else(_is_number(text, decimal), digits, truth)
    if numbers.null_count in (text.null_count, len(text)):
        return (_plain_numbers(numbers) if numbers.null_count == text.null_count else text).take(
            coded.indices
        )
    # A longer code would lose its last digits as a number.
    words, floats = (
        text.take(coded.indices).to_pandas(),
        numbers.cast(pa.float64()).take(coded.indices).to_pandas(),
    )
    return words.astype(object).mask(floats.abs() < 2**53, floats)


def interpreted(columns: Sequence[Any], decimal: str | None, point_is_safe: bool) -> pd.DataFrame:
    """Columns of Arrow's text as a frame, whose columns are numbered."""
    found = [None if decimal == "," else _plain_numbers(text) for text in columns]
    coded = {k: text.dictionary_encode() for k, text in enumerate(columns) if found[k] is None}
    commas = (pc.match_substring_regex(own.dictionary, r"^\PL*\d,\d") for own in coded.values())
    if decimal is None and (not point_is_safe or any(pc.any(own).as_py() for own in commas)):
        return interpreted(columns, _decimal_mark(columns, point_is_safe), point_is_safe)
    found = [_values(coded[k], decimal or ".") if k in coded else own for k, own in enumerate(found)]
    mixed = {str(k): own for k, own in enumerate(found) if isinstance(own, pd.Series)}
    table = pa.table({str(k): columns[k] if str(k) in mixed else own for k, own in enumerate(found)})
    return from_arrow(table).assign(**mixed)
