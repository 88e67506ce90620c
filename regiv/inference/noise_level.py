"""How large sampling noise alone would make the singular values of K."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from regiv.core.blocks import blocks, pairwise_products
from regiv.core.features import Rows
from regiv.core.grids import Array
from regiv.core.stacking import diagonal_matrix, padded
from regiv.inference.covariance import Errors

# Dependence is measured on this many directions. The second half of them stand for all later ones.
_MEASURED_DIRECTIONS = 16


class Moments(NamedTuple):
    """mean(a a') and mean(b b'), in the singular bases."""

    regressors: Array
    instruments: Array


def second_moments(all_rows: Iterable[Rows], n: int) -> Moments:
    regressors = instruments = np.zeros(())
    for _, a, b, *_ in all_rows:
        regressors, instruments = regressors + a.mT @ a, instruments + b.mT @ b
    return Moments(regressors / n, instruments / n)


def _corner_sums(matrix: Array) -> Array:
    """For each k, the sum of the entries from row k and column k on."""
    from_the_end = matrix[..., ::-1, ::-1].cumsum(axis=-1).cumsum(axis=-2)
    sums: Array = from_the_end.diagonal(axis1=-2, axis2=-1)[..., ::-1]
    return sums


def _effective_dimensions(covariance: Array, rank: int) -> Array:
    """trace(C)^2 / trace(C^2), for each corner C."""
    traces = np.linalg.diagonal(covariance)[..., ::-1].cumsum(axis=-1)[..., ::-1]
    dimensions: Array = traces[..., :rank] ** 2 / _corner_sums(covariance**2)[..., :rank]
    return dimensions


def _design_effects(all_rows: Iterable[Rows], squares: Array, s: Array, errors: Errors, n: int) -> Array:
    """For each corner of K, its entries' variance under these errors over that for independent rows."""
    size = min(squares.shape[-1], _MEASURED_DIRECTIONS)
    diagonal = padded(s[..., :size], size)
    operator = diagonal_matrix(diagonal)

    def deviations() -> Iterator[Array]:
        for _, a, b, *_ in all_rows:
            for part in blocks(a.shape[-2], size**2):
                products = pairwise_products(a[..., part, :size], b[..., part, :size])
                products[..., :: size + 1] -= diagonal[..., None, :]
                yield products

    dependent = _corner_sums(errors.variances(deviations()).reshape(operator.shape) / n)
    independent = _corner_sums(squares[..., :size, :size] - operator**2)
    corners = np.minimum(np.arange(s.shape[-1]), _MEASURED_DIRECTIONS // 2)
    # In a corner that is only rounding error, the difference need not be positive.
    effects: Array = np.divide(dependent, independent, out=np.ones_like(dependent), where=independent > 0)
    return effects[..., corners]


def noise_level(
    rows: Callable[[], Iterable[Rows]], squares: Array, s: Array, errors: Errors, n: int
) -> Array:
    """For each direction, the mean of s_k^2 if K had no rank from k on.

    s_k^2 is at most the squared norm of K less its first k - 1 directions, a sum of noisy squares. With no
    signal there, entry (j, l) has variance mean(a_j^2 b_l^2) / n for independent rows. Those means are the
    `squares`.
    """
    mean = _corner_sums(squares)[..., : s.shape[-1]] / n
    if errors.dependent and s.size:
        return mean * _design_effects(rows(), squares, s, errors, n)
    return mean * errors.inflation


def noise_degrees(moments: Moments, rank: int) -> Array:
    """The degrees of freedom of each such s_k^2."""
    return _effective_dimensions(moments.regressors, rank) * _effective_dimensions(moments.instruments, rank)
