"""Grids and quadrature."""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.floating[Any]]

GRID_POINTS = 101
# Every replication stores a number for each, and nine with bands.
MAX_GRID_POINTS = 50_000
QUADRATURES = (None, "sum", "trapezoid")


def no_curve() -> Array:
    """The grid and the values of a study that has only numbers to estimate."""
    return np.empty(0)


def are_equal(first: Any, second: Any) -> bool:
    """Two numbers, arrays or Nones, to rounding, since one may have been worked out on another machine."""
    if not isinstance(first, np.ndarray):
        return bool(first == second or abs(first - second) <= 1e-12 * abs(first))
    if first.shape != second.shape:
        return False
    if first.tobytes() == second.tobytes():
        return True
    return bool(np.abs(first - second).max() <= 1e-12 * np.abs(first).max())


def is_summed(grid: Array, quadrature: str | None) -> bool:
    """Unless told, consecutive whole numbers label a vector's entries, which are summed.

    So are points in several dimensions.
    """
    if grid.ndim == 2 or quadrature is not None:
        return grid.ndim == 2 or quadrature == "sum"
    return float(grid[0]).is_integer() and bool(np.all(np.diff(grid) == 1))


def quadrature_weights(grid: Array, quadrature: str | None = None) -> Array:
    """Ones for a `sum`, or the weights of the `trapezoid` rule."""
    if is_summed(grid, quadrature):
        return np.ones(len(grid))
    weights, half_steps = np.zeros(len(grid)), (grid[1:] - grid[:-1]) / 2
    weights[:-1] = half_steps
    weights[1:] += half_steps
    return weights


@functools.cache
def gauss_legendre(count: int) -> tuple[Array, Array]:
    """Nodes and weights on [0, 1]."""
    nodes, weights = legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def legendre_basis(points: Array, count: int) -> Array:
    """The first `count` orthonormal polynomials on [0, 1], a column each, in half of legvander's time.

    By Bonnet's recurrence, the monic ones in t = 4 x - 2 follow q_{k+1} = t q_k - b_k q_{k-1}, with
    b_k = 4 k^2 / (4 k^2 - 1). The mean square of q_k is b_1 ... b_k.
    """
    t, b = 4 * points - 2, 1 / (1 - 0.25 / np.arange(1, count) ** 2)
    basis = np.empty((count, *t.shape))
    basis[0], basis[1:2] = 1, t
    for k in range(1, count - 1):
        np.multiply(t, basis[k], out=basis[k + 1])
        basis[k + 1] -= b[k - 1] * basis[k - 1]
    basis = np.moveaxis(basis, 0, -1)
    basis *= np.append(1, b.cumprod() ** -0.5)
    return basis


# Gauss-Legendre nodes crowd at the ends, which waves and bumps have no use for. Spreading them by
# arcsin(_SPREAD t), as Kosloff and Tal-Ezer do, gives the same accuracy with about 30% fewer.
_SPREAD = 0.95


@functools.cache
def spread_nodes(count: int) -> tuple[Array, Array]:
    """Nodes and weights on [0, 1], for functions that vary as fast in the middle as at the ends."""
    nodes, weights = gauss_legendre(count)
    t, half_length = _SPREAD * (2 * nodes - 1), np.arcsin(_SPREAD)
    return (np.arcsin(t) / half_length + 1) / 2, weights * _SPREAD / (half_length * np.sqrt(1 - t**2))


def interpolation_matrix(count: int, points: Array, start: float = 0.0, length: float = 1.0) -> Array:
    """Takes values at an interval's `spread_nodes`, times their weights' roots, to values at `points`."""
    return _interpolation_matrix(count, points.tobytes(), start, length)


@functools.lru_cache(maxsize=32)
def _interpolation_matrix(count: int, points: bytes, start: float, length: float) -> Array:
    nodes, weights = gauss_legendre(count)
    t = np.sin(np.arcsin(_SPREAD) * (2 * (np.frombuffer(points) - start) / length - 1)) / _SPREAD
    to_coefficients = legendre_basis(nodes, count).T * weights / np.sqrt(spread_nodes(count)[1] * length)
    matrix: Array = legendre_basis((t + 1) / 2, count) @ to_coefficients
    return matrix
