"""Evaluates expressions in a frame's columns: terms through formulaic, and conditions through pandas."""

import ast
import copy
import functools
import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regiv.core.validation import InputError
from regiv.data.coding import categories, labels, numbers, place
from regiv.data.dates import as_dates, as_days
from regiv.data.sampling import group_numbers
from regiv.data.stata_labels import ValueLabels, as_categories
from regiv.data.syntax import Syntax

_MORE_FUNCTIONS = {"log1p": np.log1p, "sqrt": np.sqrt, "abs": np.abs, "sin": np.sin, "cos": np.cos}


def _is_call(node: ast.expr, function: str) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == function


def _bare(node: ast.expr) -> str | None:
    """The variable that a factor is, alone or inside C()."""
    inner = node.args[0] if isinstance(node, ast.Call) and _is_call(node, "C") and node.args else node
    return inner.id if isinstance(inner, ast.Name) else None


def _holds(condition: ast.expr, columns: pd.DataFrame) -> NDArray[np.bool_]:
    values = np.asarray(columns.eval(ast.unparse(condition), engine="python"), dtype=float)
    return np.asarray(np.nan_to_num(values) != 0)


class _Indicators(ast.NodeTransformer):
    """Puts a new column of zeros and ones in place of each condition, so that it can enter arithmetic."""

    def __init__(self, columns: pd.DataFrame) -> None:
        self.columns = columns.copy()

    def visit(self, node: ast.AST) -> Any:
        is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        if not (isinstance(node, ast.expr) and (is_negation or isinstance(node, ast.Compare | ast.BoolOp))):
            return self.generic_visit(node)
        name = f"v{self.columns.shape[1]}"
        self.columns[name] = 1.0 * _holds(node, self.columns)
        return ast.Name(name)


class Expression:
    """`text` is as the user wrote it. `declared` names the columns whose numbers are only labels."""

    def __init__(self, text: str, syntax: Syntax, value_labels: ValueLabels, declared: Sequence[str]) -> None:
        self.text, self._syntax, self._value_labels = text, syntax, value_labels
        self.variables = {f"v{k}": name for k, name in enumerate(syntax.variables)}
        in_c = [self.variables[v] for node in syntax.factors if _is_call(node, "C") and (v := _bare(node))]
        self._declared = [*declared, *in_c]
        # What formulaic learns from the first data, such as a mean, and uses again for new rows.
        self._learnt: Any = None

    def _column(self, variable: str, column: pd.Series) -> pd.Series:
        is_compared = variable in self._syntax.compared_with_text
        is_factor = len(self._syntax.factors) > 1 and variable in map(_bare, self._syntax.factors)
        if column.name not in self._declared and (dates := as_dates(column)) is not None:
            return dates if is_compared else as_days(dates)
        if is_compared or is_factor:
            named = as_categories(column, self._value_labels)
            if is_compared and named.dtype.kind in "fiub":
                raise InputError(
                    f"{self.text}: column {column.name!r} has numbers, so leave out the quotation marks"
                )
            if is_compared or categories(named.to_frame(), self._declared):
                return labels(named)
        return pd.Series(numbers(column.to_frame())[:, 0], column.index)

    def _columns(self, data: pd.DataFrame) -> pd.DataFrame:
        columns = {
            v: self._column(v, data[name]).reset_index(drop=True) for v, name in self.variables.items()
        }
        return pd.DataFrame(columns)

    def _term(self, columns: pd.DataFrame) -> pd.DataFrame:
        """A product with categories has a column for each but the first, as beside its main effect."""
        import formulaic

        indicators = _Indicators(columns)
        factors, columns = (
            list(map(indicators.visit, copy.deepcopy(self._syntax.factors))),
            indicators.columns,
        )
        of_categories = [v for v in map(_bare, factors) if v and columns[v].dtype.kind == "O"]
        others = [ast.unparse(node) for node in factors if _bare(node) not in of_categories]
        numeric = [f"I(1.0*({')*('.join(others)}))"] if others else []
        formula = "*".join(numeric + of_categories)
        matrix = formulaic.model_matrix(
            self._learnt or formula, columns, context=_MORE_FUNCTIONS, na_action="ignore"
        )
        self._learnt = matrix.model_spec
        term: pd.DataFrame = pd.DataFrame(matrix).iloc[:, list(self._learnt.term_slices.values())[-1]]
        names = [re.findall(r"\[(?:T\.)?(.*?)\](?::|$)", name) for name in term.columns]
        return term.set_axis([self.text + "".join(f"[{level}]" for level in own) for own in names], axis=1)

    def _evaluated(self, evaluate: Any, columns: pd.DataFrame) -> Any:
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.filterwarnings("error", module="formulaic", category=UserWarning)
                return evaluate(columns)
        except MemoryError:
            raise
        except Exception as error:
            raise InputError(
                f"{self.text} cannot be worked out: {str(error.__cause__ or error).splitlines()[0]}"
            ) from None

    def holds(self, data: pd.DataFrame) -> NDArray[np.bool_]:
        """As a condition. A missing value is neither equal to, above nor below anything."""
        return np.asarray(self._evaluated(functools.partial(_holds, self._syntax.tree), self._columns(data)))

    def values(self, data: pd.DataFrame) -> pd.DataFrame:
        """As a term of the model, which is missing where any of its columns is."""
        if _is_call(self._syntax.tree, "C") and (variable := _bare(self._syntax.tree)):
            named = as_categories(data[self.variables[variable]], self._value_labels)
            return named.astype("category").to_frame(self.text)
        columns = self._columns(data)
        if not len(complete := columns.dropna()):
            return pd.DataFrame({self.text: np.nan}, data.index)
        values: pd.DataFrame = self._evaluated(self._term, complete)
        if len(undefined := values.index[~np.isfinite(values.to_numpy(float)).all(axis=1)]):
            row = int(undefined[0])
            there = ", ".join(f"{name} is {data[name].iloc[row]}" for name in self.variables.values())
            raise InputError(
                f"{self.text} has no finite value at {place(data, row)}, where {there}; leave such rows out "
                "with where="
            )
        return values.reindex(columns.index).set_axis(data.index)

    def groups(self, data: pd.DataFrame) -> pd.DataFrame:
        """As labels, of which a product such as state*year is every combination."""
        variables = list(map(_bare, self._syntax.factors))
        if not all(variables):
            return self.values(data)
        columns = data[list(self.variables.values())]
        complete = columns.notna().all(axis=1).to_numpy()
        codes = np.column_stack([group_numbers(column) for _, column in columns[complete].items()])
        combined = np.full(len(data), np.nan)
        combined[complete] = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
        return pd.DataFrame({self.text: combined}, data.index)
