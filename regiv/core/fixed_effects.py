"""Fixed effects, taken out of any columns without forming their dummies D.

The effects of columns X solve D'WD a = D'WX. The factor with the most levels has a diagonal block there, so
it is eliminated exactly, and conjugate gradients solve for the others. Only the effects are kept, a row for
each level, and they are subtracted from a block of rows when that is needed.
"""

import functools
import math
import operator
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from regiv.core.blocks import Part, blocks
from regiv.core.grids import Array

ColumnsOf = Callable[[Part], Array]
"""Gives some rows of a vector or a matrix."""

# A column is absorbed if the effects leave less than this share of its variance.
ABSORBED_VARIANCE = 1e-14
_TOLERANCE = 1e-11
# Levels that need more are so thinly connected that a direct solution stays sparse.
_MOST_ITERATIONS = 300
# Makes D'WD invertible, though a constant can move from one factor to another.
_RIDGE = 1e-11
_REFINEMENTS = 4
_COLUMNS_AT_ONCE = 8


def _indicators(codes: NDArray[np.intp], weights: Array, count: int) -> Any:
    """D'W, for one factor."""
    return scipy.sparse.csc_array((weights, codes, np.arange(len(codes) + 1)), (count, len(codes)))


def _difference(first: ColumnsOf, second: ColumnsOf, part: Part) -> Array:
    return first(part) - second(part)


class FixedEffects:
    """`codes` has a column for each factor, whose levels are numbered from 0 without gaps."""

    def __init__(self, codes: NDArray[np.intp], weights: Array | None) -> None:
        self._factors = sorted(codes.T, key=lambda factor: -factor.max())
        self._weights = np.ones(len(codes)) if weights is None else weights
        counts = [int(factor.max()) + 1 for factor in self._factors]
        self._starts, self._first = np.cumsum([0, *counts]), counts[0]
        self._is_thin = False

    @cached_property
    def _normal(self) -> Any:
        """D'WD. A level with no weight gets a one on the diagonal, and so no effect."""
        levels = np.column_stack(self._factors) + self._starts[:-1]
        roots, ends = np.repeat(np.sqrt(self._weights), levels.shape[1]), np.arange(len(levels) + 1)
        dummies = scipy.sparse.csr_array((roots, levels.ravel(), ends * levels.shape[1]))
        normal = dummies.T @ dummies
        return (normal + scipy.sparse.diags_array(1.0 * (normal.diagonal() == 0))).tocsr()

    def _sums(self, columns_of: ColumnsOf, width: int) -> Array:
        """D'WX. A block has as many rows as there are levels, so that adding to the sums costs no more."""
        sums = np.zeros((self._starts[-1], width))
        by_factor = np.split(sums, self._starts[1:-1])
        for part in blocks(len(self._weights), width, fewest=len(sums)):
            block = np.ascontiguousarray(columns_of(part).reshape(-1, width))
            for own, factor in zip(by_factor, self._factors, strict=True):
                own += _indicators(factor[part], self._weights[part], len(own)) @ block
        return sums

    def _by_iteration(self, sums: Array) -> Array | None:
        """All columns as one system, each scaled to unit size. None if that does not converge."""
        first, diagonal = self._first, self._normal.diagonal()[:, None]
        across, others = self._normal[:first, first:], self._normal[first:, first:]
        roots, shape = np.sqrt(diagonal[first:]), sums[first:].shape
        sizes = np.sqrt((sums**2 / diagonal).sum(axis=0)) + 1e-300

        def reduced(flat: Array) -> Array:
            effects = flat.reshape(shape) / roots
            return np.ravel((others @ effects - across.T @ (across @ effects / diagonal[:first])) / roots)

        right = np.ravel((sums[first:] - across.T @ (sums[:first] / diagonal[:first])) / roots / sizes)
        system = scipy.sparse.linalg.LinearOperator((len(right),) * 2, reduced, dtype=float)
        flat, failed = scipy.sparse.linalg.cg(
            system, right, rtol=0, atol=_TOLERANCE, maxiter=_MOST_ITERATIONS
        )
        rest = flat.reshape(shape) / roots * sizes
        return None if failed else np.vstack([(sums[:first] - across @ rest) / diagonal[:first], rest])

    def _directly(self, sums: Array) -> Array:
        ridged = self._normal + scipy.sparse.diags_array(_RIDGE * self._normal.diagonal())
        factorised, effects = (
            scipy.sparse.linalg.splu(ridged.tocsc(), diag_pivot_thresh=0),
            np.zeros_like(sums),
        )
        for _ in range(_REFINEMENTS):
            effects += factorised.solve(sums - self._normal @ effects)
        return effects

    def _solve(self, sums: Array) -> Array:
        if len(self._factors) == 1:
            return np.asarray(sums / self._normal.diagonal()[:, None])
        effects = None if self._is_thin else self._by_iteration(sums)
        self._is_thin = effects is None
        return self._directly(sums) if effects is None else effects

    def of(self, columns_of: ColumnsOf) -> ColumnsOf:
        """Each row's effects on these columns. They have a mean of zero, so a curve keeps its level."""
        shape = columns_of(slice(1)).shape[1:]
        effects = self._sums(columns_of, width := int(np.prod(shape)))
        means = effects[: self._first].sum(axis=0) / self._weights.sum()
        for some in np.array_split(np.arange(width), math.ceil(width / _COLUMNS_AT_ONCE)):
            effects[:, some] = self._solve(effects[:, some])
        effects[: self._first] -= means
        return partial(self._of_the_rows, np.split(effects.reshape(-1, *shape), self._starts[1:-1]))

    def _of_the_rows(self, by_factor: list[Array], part: Part) -> Array:
        each = (own.take(factor[part], axis=0) for own, factor in zip(by_factor, self._factors, strict=True))
        total: Array = functools.reduce(operator.iadd, each)
        return total

    def within(self, columns_of: ColumnsOf) -> ColumnsOf:
        """The columns less their effects."""
        if not columns_of(slice(1)).size:
            return columns_of
        return partial(_difference, columns_of, self.of(columns_of))

    def _connected_groups(self, levels: NDArray[np.intp]) -> int:
        links = self._normal if len(levels) == self._starts[-1] else self._normal[levels][:, levels]
        # The matrix is symmetric, and the search for strong components needs no transpose.
        return int(scipy.sparse.csgraph.connected_components(links, connection="strong")[0])

    def _rank(self, factors: list[int]) -> int:
        """Of their dummies and a constant. It is exact for two factors, and for more it errs upward.

        Each group of levels that rows connect with those of an earlier factor leaves one effect open.
        """
        rank, levels = 1, [np.arange(*self._starts[k : k + 2]) for k in factors]
        for position, own in enumerate(levels):
            pairs = (np.concatenate([other, own]) for other in levels[:position])
            groups = (self._connected_groups(pair) for pair in pairs)
            rank += len(own) - max(groups, default=1)
        return rank

    def count(self, cluster: NDArray[np.intp] | None = None) -> int:
        """How many effects are fitted besides the constant, less those that lie within these clusters."""

        def is_nested(factor: NDArray[np.intp]) -> bool:
            if cluster is None:
                return False
            some_cluster = np.empty(factor.max() + 1, cluster.dtype)
            some_cluster[factor] = cluster
            return bool(np.array_equal(some_cluster[factor], cluster))

        nested = [k for k, factor in enumerate(self._factors) if is_nested(factor)]
        return self._rank(list(range(len(self._factors)))) - self._rank(nested)
