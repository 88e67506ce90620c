"""An expression as a condition, as a term of the model, or as groups."""

import ast
import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from regiv.core.validation import InputError
from regiv.data import columns
from regiv.data.coding import Conventions, indicators, levels_of
from regiv.data.evaluation import Evaluation, mean_and_sd
from regiv.data.readers.selection import MAX_VALUES
from regiv.data.sampling import group_numbers
from regiv.data.syntax import Syntax, disputed, factors, has_columns

_HIGHEST_DEGREE = 20


def _products(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    if first.size * second.shape[1] > MAX_VALUES:
        raise InputError(f"its products would hold more than {MAX_VALUES:,} values, which is the limit")
    return pd.DataFrame(
        {f"{a}{b}": first[a].array * second[b].array for a in first for b in second}, first.index
    )


class Expression:
    """`text` is as the user wrote it. What it learns from the first data, such as a mean, serves again."""

    def __init__(self, text: str, syntax: Syntax, conventions: Conventions, of_groups: bool = False) -> None:
        self.text, (self._tree, self.variables), self._conventions = text, syntax, conventions
        self._learnt: dict[str, Any] = {}
        self.levels: dict[str, list[str]] = {}
        parts = factors(self._tree, (ast.Mult, ast.Pow)) if of_groups else [self._tree]
        for remedy in filter(None, map(disputed, parts)):
            raise InputError(f"{text} can be read in more than one way; {remedy}")

    def check_it_is_no_list(self) -> None:
        """A weighted sum, or a sum of conditions, cannot be meant as R's formula."""
        terms = list(filter(has_columns, factors(self._tree, (ast.Add,))))
        parts = (part for term in terms for part in factors(term, (ast.Mult, ast.Div)))
        if terms[1:] and not any(isinstance(part, ast.Compare | ast.Constant) for part in parts):
            raise InputError(
                f"{self.text} would be several terms in R; write [a,b] for a list, or "
                f"I({self.text}) for the sum"
            )

    @contextlib.contextmanager
    def _on(self, data: pd.DataFrame) -> Iterator[Evaluation]:
        try:
            with np.errstate(all="ignore"):
                yield Evaluation(
                    [columns.typed(data[name]) for name in self.variables], self._conventions, self._learnt
                )
        except InputError as error:
            raise InputError(f"{self.text}: {error}") from None

    def _defined(self, values: pd.DataFrame, data: pd.DataFrame) -> pd.DataFrame:
        """A value that is missing though its columns are not, such as log(0), stops the fit."""
        if (lacking := ~np.isfinite(values.to_numpy(float, na_value=np.nan)).all(axis=1)).any():
            sources = data.loc[lacking, list(self.variables)]
            for row in np.flatnonzero(sources.apply(columns.typed).notna().all(axis=1))[:1]:
                there = ", ".join(f"{name} is {own.iloc[row]}" for name, own in sources.items())
                raise InputError(
                    f"{self.text} has no finite value at {columns.place(sources, row)}, where {there}; "
                    "leave such rows out, as where= does"
                )
        return values

    def holds(self, data: pd.DataFrame) -> Any:
        """Marks the rows where it is known to be true."""
        with self._on(data) as evaluation:
            values = evaluation.condition(self._tree).to_frame()
        return self._defined(values, data).to_numpy()[:, 0] == 1

    def _factor(self, node: ast.expr, evaluation: Evaluation, is_alone: bool) -> pd.Series | pd.DataFrame:
        match node:
            case ast.Call(ast.Name("C"), [inner], []) if isinstance(
                value := evaluation.value(inner), pd.Series
            ):
                return self._conventions.categories(value.rename(str(value.name or self.text)))
            case ast.Call(ast.Name("poly"), [inner, ast.Constant(int(degree))], []) if (
                0 < degree <= _HIGHEST_DEGREE
            ):
                return self._polynomials(evaluation.numbers(inner), degree, ast.dump(node))
            case ast.Name() if not is_alone and isinstance(value := evaluation.value(node), pd.Series):
                if columns.is_categorical(coded := self._conventions.numbers_or_categories(value)):
                    return coded
        return evaluation.numbers(node).to_frame("")

    def _polynomials(self, x: pd.Series, degree: int, key: str) -> pd.DataFrame:
        """Orthonormal in the first data, and without the constant, as in R."""
        if key not in self._learnt:
            if x.nunique() <= degree:
                raise InputError(
                    f"a polynomial of degree {degree} needs more than {x.nunique()} distinct values"
                )
            mean, sd = mean_and_sd(x)
            triangle = np.linalg.qr(np.vander((x.dropna() - mean) / sd, degree + 1, True), "r")
            self._learnt[key] = mean, sd, np.linalg.inv(triangle) * np.sign(np.diagonal(triangle))
        mean, sd, combinations = self._learnt[key]
        values = np.vander((x - mean) / sd, degree + 1, True) @ combinations[:, 1:]
        return pd.DataFrame(values, x.index, [f"[{k}]" for k in range(degree)])

    def _indicators(self, column: pd.Series, key: str) -> pd.DataFrame:
        """For each category but the first, as beside their main effect."""
        levels = self.levels.setdefault(key, levels_of(column) or [""])
        first = min(len(levels) - 1, 1)
        values = indicators(levels, column, first)
        return pd.DataFrame(values, column.index, [f"[{level}]" for level in levels[first:]])

    def term(self, data: pd.DataFrame) -> pd.DataFrame:
        """Categories, or a column for each product of its factors' columns."""
        nodes, frames = factors(self._tree), []
        is_alone = sum(map(has_columns, nodes)) == 1
        with self._on(data) as evaluation:
            for node in nodes:
                factor = self._factor(node, evaluation, is_alone)
                if isinstance(factor, pd.Series) and len(nodes) == 1:
                    self._defined(factor.cat.codes.where(factor.notna()).to_frame(), data)
                    return factor.to_frame(self.text)
                frames.append(
                    self._indicators(factor, ast.dump(node)) if isinstance(factor, pd.Series) else factor
                )
            product = functools.reduce(_products, frames)
        return self._defined(product, data).add_prefix(self.text)

    def groups(self, data: pd.DataFrame) -> pd.DataFrame:
        """As labels. Of state*year, or of state^year as fixest writes it, every combination."""
        nodes = factors(self._tree, (ast.Mult, ast.Pow))
        combined = np.zeros(len(data))
        with self._on(data) as evaluation:
            for node in nodes if all(map(has_columns, nodes)) else [self._tree]:
                is_declared = (
                    isinstance(node, ast.Call) and ast.unparse(node.func) == "C" and len(node.args) == 1
                )
                value = pd.Series(evaluation.value(node.args[0] if is_declared else node))  # type: ignore[attr-defined]
                codes = np.where(
                    value.isna(), np.nan, group_numbers(value.rename(str(value.name or self.text)))
                )
                combined = np.where(
                    np.isnan(combined + codes), np.nan, pd.factorize(combined * len(data) + codes)[0]
                )
        return self._defined(pd.DataFrame({self.text: combined}, data.index), data)
