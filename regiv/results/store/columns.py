"""The names of stored columns, which docs/format.md lists. A user's own name in one may hold colons.

Workers import this, so it needs neither pandas nor pyarrow.
"""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

Chunk: TypeAlias = dict[str, NDArray[Any]]
"""A row a replication. Curves and bands are two-dimensional; errors and warnings are text or None."""


def functional_column(name: str, part: str) -> str:
    """part: estimate, lower, upper, se or true."""
    return f"functional:{name}:{part}"


def band_column(name: str, of: str, kind: str, end: str) -> str:
    """of: curve, derivative or derivative2. kind: uniform or pointwise. end: lower or upper."""
    return f"band:{name}:{of}:{kind}:{end}"


def test_column(name: str) -> str:
    return f"test:{name}:p_value"


# Or pytest would collect it from any test file that imports it.
test_column.__test__ = False  # type: ignore[attr-defined]


def truth_column(name: str) -> str:
    """name: phi, phi_1 or derivative. A functional's true value is its part `true`."""
    return f"truth:{name}:values"


def pseudovalue_column(estimand: str, metric: str) -> str:
    """It is never stored. Its mean over the replications is the metric, with the right standard error."""
    return f"pseudovalue:{estimand}:{metric}"


def metric_column(name: str) -> str:
    return f"metric:{name}"


class ColumnName(NamedTuple):
    """family: functional, band, test, truth, pseudovalue or metric; empty for a column such as `alpha`."""

    family: str
    name: str
    part: str = ""


@functools.lru_cache(maxsize=2**14)
def parse_column(column: str) -> ColumnName:
    """A band's `name` is all that stands before its end; `band_names` takes that apart."""
    family, colon, rest = column.partition(":")
    if not colon:
        return ColumnName("", column)
    if family == "metric":
        return ColumnName(family, rest)
    name, _, part = rest.rpartition(":")
    return ColumnName(family, name, part)


def names_in(columns: Iterable[str], family: str) -> list[str]:
    """Each once, in the order of the columns."""
    return list(dict.fromkeys(own.name for own in map(parse_column, columns) if own.family == family))


def band_names(columns: Iterable[str]) -> list[tuple[str, str, str]]:
    """Each band's name, what it is of, and its kind."""
    return [(name, of, kind) for name, of, kind in (own.rsplit(":", 2) for own in names_in(columns, "band"))]


def public_name(column: str) -> str:
    """As `Results.replications` has it."""
    return column.split(":", 1)[-1].removesuffix(":estimate").replace(":", ".")


def select(columns: Chunk, rows: slice | NDArray[Any]) -> Chunk:
    return {name: values[rows] for name, values in columns.items()}
