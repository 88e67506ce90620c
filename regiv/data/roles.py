"""Gives each role in a fit its columns: as they are given, or by name from a frame."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from regiv.core.sample import as_columns
from regiv.core.validation import InputError
from regiv.data import stata_labels
from regiv.data.coding import labels
from regiv.data.dates import as_dates, as_days
from regiv.data.expressions import Expression
from regiv.data.header import Header

_OF_GROUPS = ("cluster", "absorb")
_MAY_BE_CATEGORIES = ("w", "controls")


def as_frame(role: str, values: Any) -> pd.DataFrame:
    if isinstance(values, pd.DataFrame):
        return values.rename(columns=str)
    if isinstance(values, pd.Series):
        return values.to_frame(role if values.name is None else str(values.name))
    try:
        array = (
            np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else np.asarray(values)
        )
    except ValueError:
        raise InputError(f"{role}: its rows differ in length; put every curve on one grid") from None
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(
            f"{role} has shape {array.shape}; expected the data, with a row for each observation, or names "
            "with data="
        )
    array = as_columns(array)
    names = [role] if array.shape[1] == 1 else [f"{role}{i + 1}" for i in range(array.shape[1])]
    return pd.DataFrame(array, columns=names, copy=False)


def _as_names(values: Any) -> list[str] | None:
    if isinstance(values, str):
        return [values]
    is_text = isinstance(values, list | tuple | pd.Index) and all(isinstance(item, str) for item in values)
    return list(values) if is_text else None


def _check_rows_agree(given: Mapping[str, Any], frames: Mapping[str, pd.DataFrame]) -> None:
    if len({len(frame) for frame in frames.values()}) > 1:
        counts = ", ".join(f"{role} has {len(frame):,}" for role, frame in frames.items())
        raise InputError(f"the variables must have the same number of rows, but {counts}")
    indexed = [role for role in frames if isinstance(given[role], pd.Series | pd.DataFrame)]
    for role in indexed[1:]:
        if not frames[role].index.equals(frames[indexed[0]].index):
            raise InputError(f"{indexed[0]} and {role} have different indexes; align them, or pass arrays")


class Roles:
    """Which columns play each role, and how they are made again from new rows.

    frames: by role, for the rows where the condition holds. excluded: how many others there are.
    labels: the variables' labels, by name. categorical: the columns whose numbers are only labels.
    """

    def __init__(
        self, given: Mapping[str, Any], data: Any, where: str | None, categorical: Sequence[str]
    ) -> None:
        if not isinstance(data, pd.DataFrame | None):
            raise InputError(f"data is a {type(data).__name__}; expected a pandas DataFrame")
        if where is not None and not (isinstance(where, str) and data is not None):
            raise InputError("where= takes a condition as text, on the columns of data=")
        attrs = [own.attrs for own in (*given.values(), data) if isinstance(own, pd.Series | pd.DataFrame)]
        self.labels = {k: v for own in attrs for k, v in own.get(stata_labels.OF_VARIABLES, {}).items()}
        self.value_labels = {k: v for own in attrs for k, v in own.get(stata_labels.OF_VALUES, {}).items()}
        self.categorical = [categorical] if isinstance(categorical, str) else list(categorical)
        self._terms: dict[str, list[str | Expression]] = {}
        self.excluded, self.where = 0, where

        names = {role: _as_names(values) for role, values in given.items()} if data is not None else {}
        frames = {role: as_frame(role, values) for role, values in given.items() if names.get(role) is None}
        if data is None:
            _check_rows_agree(given, frames)
        else:
            data = _flat(data)
            _check_rows_agree({**given, "data": None}, {**frames, "data": data})
            header = Header(list(data.columns))
            self.categorical = [header.names[p] for p in header.positions(self.categorical)]
            self._terms = {role: self._resolved(own, header) for role, own in names.items() if own}
            if where is not None:
                kept = self._condition(where, header).holds(data)
                if not kept.any():
                    raise InputError(f"where={where} holds for none of the {len(data):,} rows")
                self.excluded, data = int(np.count_nonzero(~kept)), data[kept]
                frames = {role: frame[kept] for role, frame in frames.items()}
            frames |= {role: self._made(role, data) for role in self._terms}
        self.frames = {role: self.typed(role, frames[role]) for role in given if role in frames}

    def _condition(self, where: str, header: Header) -> Expression:
        header.positions([where])
        syntax = header.expression(where) or header.expression(f"`{where}` != 0")
        if syntax is None:
            raise InputError(f"where={where}: expected a condition, such as 'inlf == 1'")
        return Expression(where, syntax, self.value_labels, ())

    def _resolved(self, wanted: Sequence[str], header: Header) -> list[str | Expression]:
        terms: dict[str, str | Expression] = {}
        for text in wanted:
            if syntax := header.expression(text):
                terms[text] = Expression(text, syntax, self.value_labels, self.categorical)
            else:
                terms |= {header.names[p]: header.names[p] for p in header.positions([text])}
        return list(terms.values())

    def terms(self, role: str) -> dict[str, set[str]]:
        """Each name or expression of a role, with the columns that it is made from."""
        return {
            term if isinstance(term, str) else term.text: set(_sources_of(term))
            for term in self._terms.get(role, ())
        }

    def sources(self, role: str) -> list[str]:
        """The columns that a role's are made from; none, where it was not given by name."""
        return list(dict.fromkeys(name for term in self._terms.get(role, ()) for name in _sources_of(term)))

    def _made(self, role: str, data: pd.DataFrame) -> pd.DataFrame:
        terms = self._terms[role]
        if all(isinstance(term, str) for term in terms):
            return data[self.sources(role)]
        evaluate = Expression.groups if role in _OF_GROUPS else Expression.values
        pieces = [data[[term]] if isinstance(term, str) else evaluate(term, data) for term in terms]
        return pd.concat([piece.reset_index(drop=True) for piece in pieces], axis=1).set_axis(data.index)

    def typed(self, role: str, frame: pd.DataFrame) -> pd.DataFrame:
        """Labelled values become categories, and dates a count of days, whatever format they came in."""
        frame = frame.copy(deep=False)
        # pandas copies them whole at every step.
        frame.attrs = {}
        for position, (name, dtype) in enumerate(frame.dtypes.items()):
            if role not in _MAY_BE_CATEGORIES or (dtype.kind in "fiub" and name not in self.value_labels):
                continue
            column = _as_categories_or_days(
                frame.iloc[:, position], self.value_labels, name in self.categorical
            )
            frame.isetitem(position, column.array)
        return frame

    def again(self, role: str, values: Any) -> pd.DataFrame:
        """New rows for a role. Columns go by name; by position only where none has a name of the fit's."""
        names, frame = list(self.frames[role].columns), as_frame(role, values)
        header = Header(list(frame.columns))

        def under(wanted: list[str]) -> pd.DataFrame:
            return frame.iloc[:, header.positions(wanted)].set_axis(wanted, axis=1)

        if all(map(header.named, names)):
            frame = under(names)
        elif (sources := self.sources(role)) and all(map(header.named, sources)):
            frame = self._made(role, under(sources))
        elif hasattr(values, "iloc") and any(map(header.named, names)):
            raise InputError(f"{role} lacks the column {next(n for n in names if not header.named(n))!r}")
        elif frame.shape[1] != len(names):
            raise InputError(f"{role} has {frame.shape[1]} columns, but the fit had {len(names)}")
        return self.typed(role, frame.set_axis(names, axis=1))


def _sources_of(term: str | Expression) -> list[str]:
    return [term] if isinstance(term, str) else list(term.variables.values())


def _flat(data: pd.DataFrame) -> pd.DataFrame:
    """A panel's index gives columns too."""
    flat = data.rename(columns=lambda name: str(name).strip())
    flat.attrs = {}
    if data.index.nlevels == 1 and data.index.name in (None, "line", "row"):
        return flat
    levels = {
        str(name): data.index.get_level_values(k)
        for k, name in enumerate(data.index.names)
        if name and name not in flat
    }
    return flat.assign(**levels).reset_index(drop=True)


def _as_categories_or_days(
    column: pd.Series, value_labels: stata_labels.ValueLabels, is_declared: bool
) -> pd.Series:
    if not is_declared:
        dates = as_dates(column)
        return stata_labels.as_categories(column, value_labels) if dates is None else as_days(dates)
    with contextlib.suppress(InputError):
        if (dates := as_dates(column)) is not None:
            return labels(dates).str.removesuffix(" 00:00:00")
    return stata_labels.as_categories(column, value_labels)
