"""Estimands that are weighted sums of phi's values: contrasts and integrals."""

import itertools
from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.grids import Array, gauss_legendre, is_summed
from regiv.core.sample import as_columns
from regiv.core.validation import InputError

CONTRAST, INTEGRAL = "contrast", "integral"
# Of the quadrature along one regressor, and over all of them.
_MOST_NODES_ALONG, _MOST_NODES = 96, 4096
# Beyond so many dimensions a product rule has too few nodes along each, and Sobol's points do better.
_MOST_GAUSSIAN, _SOBOL_POINTS = 3, 2**14


class WeightedSum(NamedTuple):
    """sum_i weights_i phi(points_i). The `points` have the shape of a grid."""

    points: Array
    weights: Array

    def on(self, grid: Array) -> Array:
        """The weights on a coefficient's `grid`, between whose points phi is taken to be linear."""
        if outside := [point for point in self.points if not grid[0] <= point <= grid[-1]]:
            raise InputError(f"{outside[0]:g} is outside the grid of phi, {grid[0]:g} to {grid[-1]:g}")
        position = np.interp(self.points, grid, np.arange(len(grid)))
        below, share = np.floor(position).astype(int), position % 1
        ends, weights = (
            np.append(below, below + 1),
            np.append(self.weights * (1 - share), self.weights * share),
        )
        return np.bincount(ends, weights, len(grid) + 1)[:-1].astype(float)


def contrast(ends: Array) -> WeightedSum:
    return WeightedSum(ends, np.array([-1.0, 1.0]))


def integral(ends: Array) -> WeightedSum:
    """Over the box with these two corners. A regressor that is the same at both is held there."""
    first, second = as_columns(ends)
    if not (varying := np.count_nonzero(first != second)):
        raise InputError("integral: its two ends are the same")
    if varying > _MOST_GAUSSIAN:
        shares = scipy.stats.qmc.Sobol(len(first), scramble=False).random(_SOBOL_POINTS) + 0.5 / _SOBOL_POINTS
        volume = np.prod((second - first)[first != second])
        return WeightedSum(first + shares * (second - first), np.full(_SOBOL_POINTS, volume / _SOBOL_POINTS))
    nodes, weights = gauss_legendre(min(_MOST_NODES_ALONG, int(_MOST_NODES ** (1 / varying) + 1e-9)))
    rules = [
        list(zip(a + (b - a) * nodes, (b - a) * weights, strict=True)) if a != b else [(a, 1.0)]
        for a, b in zip(first, second, strict=True)
    ]
    both = np.array(list(itertools.product(*rules)))
    return WeightedSum(both[:, :, 0] if ends.ndim > 1 else both[:, 0, 0], both[:, :, 1].prod(axis=1))


def integral_of_coefficients(ends: Array, grid: Array, quadrature: str | None) -> WeightedSum:
    """As the model adds up z * phi: the sum of those from one end to the other, or the trapezoid rule."""
    (low, high), sign = np.sort(ends), 1.0 if ends[0] <= ends[1] else -1.0
    if low < grid[0] or high > grid[-1]:
        raise InputError(f"integral: its ends must lie within the grid of phi, {grid[0]:g} to {grid[-1]:g}")
    inside = grid[(low <= grid) & (grid <= high)]
    if is_summed(grid, quadrature):
        return WeightedSum(inside, np.full(len(inside), sign))
    points = np.concatenate([[low], inside, [high]])
    return WeightedSum(points, sign * np.convolve(np.diff(points), [0.5, 0.5]))
