"""The one evaluator of arithmetic, comparisons and logic on a frame's columns.

Whatever needs a missing value is missing. A condition is 1, 0 or missing, and as in R, `a or b` is true if
either is and `a and b` is false if either is, whatever the other may be.
"""

import ast
import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regiv.core.rounding import rounding_error
from regiv.core.validation import InputError
from regiv.data import columns
from regiv.data.coding import Conventions, positions_among
from regiv.data.dates import as_dates, as_days, from_text, months_in

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.FloorDiv: np.floor_divide, ast.Mod: np.mod,
}  # fmt: skip
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt,
    ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}
_ELEMENTWISE = ("log", "log10", "log2", "log1p", "exp", "sqrt", "abs", "sin", "cos", "floor", "ceil", "round")
_FUNCTIONS = (*_ELEMENTWISE, "center", "scale", "missing", "I")

Value = pd.Series | str


def _finite(values: pd.Series, *operands: pd.Series) -> pd.Series:
    """Missing where it is undefined, and where an operand is missing, which 1 ** NaN would hide."""
    return values.where(
        np.isfinite(values) & np.logical_and.reduce([own.notna() for own in operands])
    ).rename(None)


def _all(conditions: list[pd.Series]) -> pd.Series:
    each = pd.concat(conditions, axis=1)
    return each.min(axis=1, skipna=False).mask((each == 0).any(axis=1), 0.0)


def _any(conditions: list[pd.Series]) -> pd.Series:
    return 1 - _all([1 - own for own in conditions])


def mean_and_sd(values: pd.Series) -> tuple[float, float]:
    """Of a variable that is to be centred, after which its rounding errors would pass for data."""
    lowest, highest = values.min(), values.max()
    if 0 < highest - lowest <= rounding_error(lowest, highest) < np.inf:
        raise InputError("its variable is constant but for rounding; it must vary")
    return values.mean(), values.std()


class Evaluation:
    """`data` has the columns v0, v1, ... `learnt` holds what center and scale took from the first data."""

    def __init__(self, data: list[pd.Series], conventions: Conventions, learnt: dict[str, Any]) -> None:
        self._columns = {f"v{k}": column for k, column in enumerate(data)}
        self._index, self._conventions, self._learnt = data[0].index, conventions, learnt

    def value(self, node: ast.expr) -> Value:
        """A column as it is, text in quotation marks, or numbers."""
        match node:
            case ast.Name(name):
                return self._columns[name]
            case ast.Constant(str(text)):
                return text
            case ast.Constant(int(number) | float(number)):
                return pd.Series(number if abs(number) < 2**63 else float(number), self._index)
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return 1 - self.condition(operand)
            case ast.UnaryOp(sign, operand):
                return (self.numbers(operand) * (-1 if isinstance(sign, ast.USub) else 1)).rename(None)
            case ast.BoolOp(link, operands):
                return (_all if isinstance(link, ast.And) else _any)(list(map(self.condition, operands)))
            case ast.Compare(first, links, others):
                pairs = zip(links, itertools.pairwise([first, *others]), strict=True)
                return _all([self._relation(link, self.value(left), right) for link, (left, right) in pairs])
            case ast.BinOp(left, link, right) if type(link) in _ARITHMETIC:
                return self._arithmetic(type(link), self.value(left), self.value(right))
            case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
                return self._function(name, argument)
        raise InputError(
            "an expression takes + - * / ** // %, comparisons such as ==, in [...], and, or, not, and the "
            f"functions {', '.join(_FUNCTIONS)} of one argument; C(x) and poly(x,3) may "
            "be factors of a product"
        )

    def numbers(self, node: ast.expr) -> pd.Series:
        return self._as_numbers(self.value(node))

    def condition(self, node: ast.expr) -> pd.Series:
        values = self.numbers(node)
        return values.mask(values.abs() > 0, 1.0).rename(None)

    def _as_numbers(self, value: Value) -> pd.Series:
        if isinstance(value, str):
            raise InputError(f"{value!r} is text or a date, which can only be compared with a column")
        if (dates := as_dates(value, self._conventions.dayfirst)) is not None:
            return as_days(dates)
        if value.dtype.kind == "f" and value.dtype.itemsize == 4:  # type: ignore[union-attr]
            # Single precision stands for its shortest decimal, as in a text file, so that 0.2 equals 0.2.
            decimals = pa.array(value, from_pandas=True).cast(pa.string()).cast(pa.float64())
            value = pd.Series(decimals.to_numpy(zero_copy_only=False), self._index, name=value.name)
        values = pd.Series(columns.numbers(value.to_frame())[:, 0], self._index)
        if value.dtype.kind == "O" and not columns.is_categorical(value):
            raise InputError(f"column {value.name!r} is text; I({value.name}) gives its digits as numbers")
        return values

    def _arithmetic(self, link: type, left: Value, right: Value) -> pd.Series:
        first, second = self._as_numbers(left), self._as_numbers(right)
        result = _finite(_ARITHMETIC[link](first, second), first, second)
        if link in (ast.FloorDiv, ast.Mod) and (whole := _whole(left, right)):
            return pd.Series(_ARITHMETIC[link](*whole), self._index, "Int64").where(result.notna())
        return result

    def _function(self, name: str, argument: ast.expr) -> pd.Series:
        value = self.value(argument)
        if name == "missing" and isinstance(value, pd.Series):
            return value.isna().astype(float).rename(None)
        if (
            name == "I"
            and isinstance(value, pd.Series)
            and value.dtype.kind == "O"
            and not columns.parse(value)[1].any()
        ):
            value = columns.parse(value)[0]
        values = self._as_numbers(value)
        if name in ("center", "scale"):
            if (key := ast.dump(argument)) not in self._learnt:
                self._learnt[key] = mean_and_sd(values)
            mean, sd = self._learnt[key]
            return _finite((values - mean) / (sd if name == "scale" else 1), values)
        return _finite(getattr(np, name)(values) if name in _ELEMENTWISE else values, values)

    def _relation(self, link: ast.cmpop, left: Value, node: ast.expr) -> pd.Series:
        if isinstance(link, ast.In | ast.NotIn) and isinstance(node, ast.List | ast.Tuple) and node.elts:
            is_among = _any([self._relation(ast.Eq(), left, own) for own in node.elts])
            return is_among if isinstance(link, ast.In) else 1 - is_among
        if type(link) not in _COMPARISONS:
            raise InputError("in takes a list of values, as in region in ['east', 'south']")
        right = self.value(node)
        if isinstance(left, pd.Series):
            first, second = self._comparable(left, right, type(link))
        elif isinstance(right, pd.Series):
            second, first = self._comparable(right, left, _MIRRORED.get(type(link), type(link)))
        else:
            raise InputError("text can only be compared with a column")
        is_known = pd.notna(first) & pd.notna(second)
        return (
            pd.Series(_COMPARISONS[type(link)](first, second), self._index)
            .fillna(False)
            .astype(float)
            .where(is_known)
        )

    def _comparable(self, column: pd.Series, other: Value, link: type) -> tuple[Any, Any]:
        """Both as dates, as labels, as places in an order, or as numbers."""
        dayfirst, labels = self._conventions.dayfirst, self._conventions.labels_in_words(column)
        dates = as_dates(column, dayfirst)
        others = None if isinstance(other, str) else as_dates(other, dayfirst)
        if dates is not None and isinstance(other, str):
            others = from_text(pd.Series([other.strip()], name="it"), dayfirst).dropna().get(0)
        if (dates is None) != (others is None):
            raise InputError("a date can only be compared with a date, such as '2020-12-31' or '2020q4'")
        if dates is not None:
            if isinstance(other, str) and link not in (ast.Lt, ast.GtE):
                _check_no_date_lies_within(dates, others, other)
            return dates, others
        by_order = link not in (ast.Eq, ast.NotEq)
        if isinstance(other, pd.Series) and not (_is_text(column) and _is_text(other)):
            if text := next((own for own in (column, other) if _is_text(own)), pd.Series()).name:
                raise InputError(f"column {text!r} is text, so put the value in quotation marks")
            if whole := _whole(column, other):
                return pd.Series(whole[0], self._index, "Int64").mask(column.isna() | other.isna()), whole[1]
            return self._as_numbers(column), self._as_numbers(other)
        if not (labels or _is_text(column)):
            raise InputError(
                "numbers cannot be compared with text or a date; for a number, leave out the quotation marks"
            )
        if labels and isinstance(other, str):
            return _against_a_label(self._as_numbers(column), labels, other, by_order)
        coded = columns.categories(column, {})
        levels = list(coded.cat.categories)
        order = self._learnt.setdefault(f"order of {column.name}", levels if coded.cat.ordered else None)
        if by_order and order and isinstance(other, str):
            places = pd.Series(positions_among(order, coded), self._index).where(coded.notna())
            return _against_a_label(places, dict(enumerate(order)), other, by_order)
        if isinstance(other, str) and other not in levels:
            for level in (own for own in levels if own.lower() == other.lower()):
                raise InputError(f"column {column.name!r} has no {other!r}; did you mean {level!r}?")
        if by_order:
            raise InputError(
                f"column {column.name!r} has no order; list the categories, as in x in ['a', 'b']"
            )
        theirs = (
            columns.label_of(other)
            if isinstance(other, str)
            else columns.categories(other, {}).astype(object)
        )
        return coded.astype(object), theirs


def _check_no_date_lies_within(dates: pd.Series, start: Any, period: str) -> None:
    """A month or a quarter stands for its first day, which its user would not mean for such dates."""
    end = start + pd.DateOffset(months=months_in(period))
    if dates.between(start, end, inclusive="neither").any():
        raise InputError(
            f"{period} could mean its first day or all of it; compare with a day, as in date < {end:%Y-%m-%d}"
        )


def _kind(column: pd.Series) -> str:
    return str((column.cat.categories if columns.is_categorical(column) else column).dtype.kind)


def _is_text(column: pd.Series) -> bool:
    """Not a column of numbers with a slip in it, which is to be named as that."""
    return _kind(column) == "O" and not any(isinstance(own, float) for own in column.dropna()[:99])


def _whole(*values: Value) -> list[Any]:
    """As integers if all are, since a float has too few digits for some codes. A missing one is 1."""
    whole = [own for own in values if isinstance(own, pd.Series) and _kind(own) in "iu"]
    return (
        [own.astype("Int64").to_numpy(np.int64, na_value=1) for own in whole]
        if len(whole) == len(values)
        else []
    )


def _against_a_label(codes: pd.Series, labels: Any, label: str, by_order: bool) -> tuple[pd.Series, float]:
    matching = [code for code, own in labels.items() if columns.label_of(own) == columns.label_of(label)]
    if not matching or (by_order and matching[1:]):
        listed = ", ".join(map(repr, itertools.islice(labels.values(), 12)))
        raise InputError(f"{label!r} is not the label of one value; the labels are {listed}")
    return codes.mask(codes.isin(matching), matching[0]), matching[0]
