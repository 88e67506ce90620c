"""Coordinates whose squares sum to a Sobolev norm of a function on a grid.

On a domain rescaled to length one, the squared norm of order 0 is the mean of phi^2. That of order k is the
square of phi's mean, plus that of order k - 1 of phi'. So that of order 2 is

    mean(phi)^2 + mean(phi')^2 + mean(phi''^2)

A function comes from its coordinates by cumulative sums, which stay accurate on any number of points.
"""

import numpy as np

from regiv.core.grids import Array


class Sobolev:
    """`weights` are the quadrature's on the `grid`. Arrays have the grid along their first axis."""

    def __init__(self, order: int, grid: Array, weights: Array) -> None:
        self._weights = (weights / weights.sum())[:, None]
        self._of_the_derivative = None
        if order and len(grid) > 1:
            self._steps = np.diff(grid)[:, None] / np.ptp(grid)
            self._of_the_derivative = Sobolev(order - 1, (grid[1:] + grid[:-1]) / 2, np.diff(grid))

    def functions(self, coordinates: Array) -> Array:
        if self._of_the_derivative is None:
            return np.asarray(coordinates / np.sqrt(self._weights))
        rises = np.cumsum(self._steps * self._of_the_derivative.functions(coordinates[1:]), axis=0)
        rises = np.vstack([np.zeros_like(rises[:1]), rises])
        functions: Array = coordinates[:1] + rises - self._weights.T @ rises
        return functions

    def loadings(self, sums: Array) -> Array:
        """The transpose: takes the weights of a sum of phi's values to those on the coordinates."""
        if self._of_the_derivative is None:
            return np.asarray(sums / np.sqrt(self._weights))
        total = sums.sum(axis=0, keepdims=True)
        from_each_on = np.cumsum((sums - self._weights * total)[:0:-1], axis=0)[::-1]
        return np.vstack([total, self._of_the_derivative.loadings(self._steps * from_each_on)])
