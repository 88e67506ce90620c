"""Gives each role in a fit its columns: as they are given, or by name from a frame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regiv.core.sample import as_columns
from regiv.core.validation import InputError
from regiv.data import columns
from regiv.data.coding import Conventions
from regiv.data.expressions import Expression
from regiv.data.header import Header

_OF_GROUPS = ("cluster", "absorb")


def as_pandas(values: Any) -> Any:
    """A polars frame or series, or an Arrow table, with its types; anything else as it is."""
    if hasattr(values, "to_arrow"):
        try:
            frame = columns.from_arrow(
                (values if hasattr(values, "columns") else values.to_frame()).to_arrow()
            )
        except ValueError as error:
            raise InputError(
                f"a column has a type that Arrow lacks, such as Int128; cast it ({error})"
            ) from None
        return frame if hasattr(values, "columns") else frame.iloc[:, 0]
    return columns.from_arrow(values) if hasattr(values, "column_names") else values


def as_frame(role: str, values: Any) -> pd.DataFrame:
    if isinstance(values, pd.DataFrame):
        return values.rename(columns=str)
    if isinstance(values, pd.Series):
        return values.to_frame(role if values.name is None else str(values.name))
    if (
        isinstance(values, list)
        and len({isinstance(own, str) for own in values[:99] if hasattr(own, "__len__")}) > 1
    ):
        raise InputError(f"{role} mixes names and data; put the data in the frame, and name them too")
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
    index: the user's labels of those rows. labels: the variables' labels, by name.
    """

    def __init__(
        self,
        given: Mapping[str, Any],
        data: Any,
        where: str | None,
        categorical: Sequence[str],
        dayfirst: bool | None,
    ) -> None:
        given, data = {role: as_pandas(own) for role, own in given.items()}, as_pandas(data)
        if not isinstance(data, pd.DataFrame | None):
            raise InputError(f"data is a {type(data).__name__}; expected a DataFrame of pandas or polars")
        if where is not None and not (isinstance(where, str) and data is not None):
            raise InputError("where= takes a condition as text, on the columns of data=")
        attrs = [own.attrs for own in (*given.values(), data) if isinstance(own, pd.Series | pd.DataFrame)]
        self.labels, value_labels = (
            {name: label for own in attrs for name, label in own.get(kind, {}).items()}
            for kind in (columns.VARIABLE_LABELS, columns.VALUE_LABELS)
        )
        declared = [categorical] if isinstance(categorical, str) else list(categorical)
        names = {role: _as_names(values) for role, values in given.items()} if data is not None else {}
        given = {role: in_the_order_of(data, own) for role, own in given.items()}
        frames = {role: as_frame(role, values) for role, values in given.items() if names.get(role) is None}
        self._data = pd.DataFrame() if data is None else _flat(data)
        labelled = (own for own in (data, *given.values()) if isinstance(own, pd.Series | pd.DataFrame))
        self.index = next(labelled, frames.get("y", self._data)).index
        header = Header(list(self._data.columns))
        if data is None:
            _check_rows_agree(given, frames)
        else:
            _check_rows_agree({**given, "data": None}, {**frames, "data": self._data})
            declared = [header.names[position] for position in header.positions(declared)]
        self.conventions, self.excluded, self.where = Conventions(value_labels, declared, dayfirst), 0, where
        self._terms = {role: self._resolved(role, own, header) for role, own in names.items() if own}
        if where is not None:
            header.positions([where])
            if not (syntax := header.expression(where) or header.expression(f"`{where}` != 0")):
                raise InputError(f"where={where}: expected a condition, such as 'inlf == 1'")
            if not (kept := Expression(where, syntax, self.conventions).holds(self._data)).any():
                raise InputError(f"where={where} holds for none of the {len(kept):,} rows")
            self.excluded, self._data = int(np.count_nonzero(~kept)), self._data[kept]
            self.index = self.index[kept]
            frames = {role: frame[kept] for role, frame in frames.items()}
        frames |= {role: self._made(role, self._data) for role in self._terms}
        self.frames = {role: self._typed(role, frames[role]) for role in given if role in frames}

    def _resolved(self, role: str, wanted: Sequence[str], header: Header) -> list[str | Expression]:
        terms: dict[str, str | Expression] = {}
        for text in wanted:
            if syntax := header.expression(text):
                terms[text] = expression = Expression(text, syntax, self.conventions, role in _OF_GROUPS)
                if role not in ("y", "weights", "time"):
                    expression.check_it_is_no_list()
            else:
                terms |= {header.names[p]: header.names[p] for p in header.positions([text])}
        return list(terms.values())

    def terms(self, role: str) -> dict[str, Sequence[str]]:
        """Each name or expression of a role, with the columns that it is made from."""
        terms = self._terms.get(role, ())
        return dict((own, [own]) if isinstance(own, str) else (own.text, own.variables) for own in terms)

    def sources(self, role: str) -> list[str]:
        """The columns that a role's are made from; none, where it was not given by name."""
        return list(dict.fromkeys(name for own in self.terms(role).values() for name in own))

    def _made(self, role: str, data: pd.DataFrame) -> pd.DataFrame:
        terms = self._terms[role]
        if all(isinstance(term, str) for term in terms):
            return data[self.sources(role)]
        evaluate = Expression.groups if role in _OF_GROUPS else Expression.term
        return pd.concat(
            [data[[own]] if isinstance(own, str) else evaluate(own, data) for own in terms], axis=1
        )

    def _typed(self, role: str, frame: pd.DataFrame, is_new: bool = False) -> pd.DataFrame:
        frame, conventions = frame.copy(deep=False), self.conventions
        # pandas copies them whole at every step.
        frame.attrs = {}
        named = {*conventions.categorical, *conventions.value_labels}
        for position, (name, dtype) in enumerate(frame.dtypes.items()):
            if not (isinstance(dtype, np.dtype) and columns.is_numeric(dtype)) or name in named:
                column = columns.typed(frame.iloc[:, position])
                if is_new and columns.is_categorical(self.frames[role].iloc[:, position]):
                    column = conventions.categories(column)
                elif role in ("w", "controls") and not (is_new and columns.is_numeric(column.dtype)):
                    column = conventions.numbers_or_categories(column)
                frame.isetitem(position, column.array)
        return frame

    def of_the_rows_used(self, rows: NDArray[np.intp]) -> dict[str, pd.DataFrame]:
        """The frames at these positions. A product's categories are found again among those rows alone."""
        frames = {role: frame.iloc[rows] for role, frame in self.frames.items()}
        for role, terms in self._terms.items():
            if products := [term for term in terms if isinstance(term, Expression) and term.levels]:
                for term in products:
                    term.levels.clear()
                frames[role] = self._typed(role, self._made(role, self._data[self.sources(role)].iloc[rows]))
                self.frames[role] = frames[role]
        return frames

    def again(self, role: str, values: Any) -> pd.DataFrame:
        """New rows for a role. Columns go by name; by position only where none has a name of the fit's."""
        names, frame = list(self.frames[role].columns), as_frame(role, values)
        for name, theirs in getattr(values, "attrs", {}).get(columns.VALUE_LABELS, {}).items():
            if name in frame and theirs != self.conventions.value_labels.get(name, theirs):
                frame = frame.assign(**{name: self.conventions.recoded(frame[name], theirs)})
        header, sources = Header(list(frame.columns)), self.sources(role)

        def under(wanted: list[str]) -> pd.DataFrame:
            return frame.iloc[:, header.positions(wanted)].set_axis(wanted, axis=1)

        if all(map(header.named, names)):
            frame = under(names)
        elif sources and all(map(header.named, sources)):
            frame = self._made(role, _flat(under(sources)))
        elif hasattr(values, "iloc") and any(map(header.named, [*sources, *names])):
            raise InputError(
                f"{role} lacks the column {next(n for n in sources or names if not header.named(n))!r}"
            )
        elif frame.shape[1] != len(names):
            raise InputError(f"{role} has {frame.shape[1]} columns, but the fit had {len(names)}")
        return self._typed(role, frame.set_axis(names, axis=1), is_new=True)


def in_the_order_of(reference: Any, values: Any) -> Any:
    """Of two pandas objects, `values` goes by its labels if it has all the other's, and as many rows."""
    if not all(isinstance(own, pd.Series | pd.DataFrame) for own in (reference, values)):
        return values
    index = reference.index
    if values.index.equals(index) or len(values) != len(index) or not index.isin(values.index).all():
        return values
    if not values.index.is_unique:
        raise InputError("two variables have different indexes; align them, or pass arrays")
    return values.loc[index]


def _flat(data: pd.DataFrame) -> pd.DataFrame:
    """A panel's index gives columns too."""
    flat = data.rename(columns=lambda name: str(name).strip())
    flat.attrs = {}
    if data.index.nlevels == 1 and data.index.name in (None, "line", "row"):
        return flat
    names = [(k, name) for k, name in enumerate(data.index.names) if name and name not in flat]
    return flat.assign(**{str(name): data.index.get_level_values(k) for k, name in names}).reset_index(
        drop=True
    )
