"""Regressor features whose squared coefficients sum to the curve's roughness, the integral of phi''^2."""

import itertools

import numpy as np

from regiv.core.blocks import product
from regiv.core.grids import Array


def _knots(values: Array, count: int, evenness: float) -> Array:
    """Quantiles of a mixture: of the distinct values, and with weight `evenness` of their range."""
    distinct = np.unique(values)
    if len(distinct) <= count:
        return distinct
    mixture = (1 - evenness) * np.linspace(0, 1, len(distinct)) + evenness * (
        distinct - distinct[0]
    ) / np.ptp(distinct)
    return np.interp(np.linspace(0, 1, count), mixture, distinct)


class Splines:
    """Natural cubic splines for one regressor, thin-plate splines for two.

    Lines have no roughness, so they are not among the features. Inputs are (points, regressors).
    """

    def __init__(self, x: Array, knots: int, evenness: float) -> None:
        dimension = x.shape[1]
        count = knots if dimension == 1 else round(1.6 * knots**0.5)
        axes = [_knots(column, count, evenness) for column in x.T]
        self.knots = np.array(list(itertools.product(*(axis.tolist() for axis in axes))))
        lines = np.column_stack([np.ones(len(self.knots)), self.knots])
        beyond_lines = np.linalg.svd(lines)[0][:, dimension + 1 :]
        self._gram = self._radial(self.knots)
        roughness, shapes = np.linalg.eigh(beyond_lines.T @ self._gram @ beyond_lines)
        kept = roughness > 1e-12 * roughness.max(initial=0)
        self._combination = beyond_lines @ shapes[:, kept] / np.sqrt(roughness[kept])
        self.count = int(kept.sum())
        self._to_weights, self._ranges = np.linalg.solve(lines.T @ lines, lines.T), np.ptp(self.knots, axis=0)

    def _offsets(self, x: Array, axis: int) -> Array:
        """(points, knots), stored by columns."""
        offsets: Array = (x[:, axis] - self.knots[:, axis, None]).T
        return offsets

    def _squared_distances(self, x: Array) -> Array:
        return np.asarray(np.square(self._offsets(x, 0)) + np.square(self._offsets(x, 1)))

    def _radial(self, x: Array) -> Array:
        if x.shape[1] == 1:
            offsets = self._offsets(x, 0)
            return np.asarray(np.abs(offsets) * offsets * offsets)
        squares = self._squared_distances(x)
        return np.asarray(squares * np.log(squares + 1e-300))

    def __call__(self, x: Array) -> Array:
        return product(self._radial(x), self._combination)

    def derivative(self, x: Array, axis: int) -> Array:
        offsets = self._offsets(x, axis)
        if x.shape[1] == 1:
            return product(np.abs(offsets) * offsets, 3 * self._combination)
        return product((np.log(self._squared_distances(x) + 1e-300) + 1) * offsets, 2 * self._combination)

    def through(self, values: Array) -> Array:
        """The coefficients of the splines that take these values at the knots, but for a line."""
        coefficients: Array = self._combination.T @ values
        return coefficients

    def unit_ball(self) -> Array:
        """Takes the unit ball to the coefficients whose phi'' has a root mean square of at most 1.

        For a surface, phi''^2 is the sum of the squares of its four second derivatives.
        """
        if len(self._ranges) == 1:
            # The integral of phi''^2 is 12 times the sum of the squared coefficients.
            return np.diag(np.full(self.count, np.sqrt(self._ranges[0] / 12)))
        # A thin-plate spline's coefficients measure the whole plane, so the data's box is summed by itself.
        middles, step = (np.arange(30) + 0.5) / 30, 1e-4
        x = self.knots[0] + self._ranges * np.array(list(itertools.product(middles, middles)))
        seconds = np.vstack(
            [
                (self.derivative(x + shift, axis) - self.derivative(x - shift, axis)) / (2 * step)
                for axis, shift in itertools.product(range(2), step * np.eye(2))
            ]
        )
        variances, axes = np.linalg.eigh(seconds.T @ seconds / len(x))
        ball: Array = axes / np.sqrt(np.maximum(variances, 1e-3 * variances.max(initial=0)))
        return ball

    def squared_gap(self, x: Array, of_derivative: bool) -> Array:
        """The square of the most that such a phi can differ at x from the spline through it at the knots.

        That is the variance of kriging with the radial function as the covariance.
        """
        dimension = x.shape[1]
        if of_derivative and dimension == 2:
            # A surface of finite roughness can be arbitrarily steep at a point.
            return np.full(len(x), np.inf)
        if of_derivative:
            offsets = x - self.knots[:, 0]
            radial, lines = 3 * np.abs(offsets) * offsets, np.tile([0.0, 1.0], (len(x), 1))
        else:
            radial, lines = self._radial(x), np.column_stack([np.ones(len(x)), x])
        # Any weights on the knots that are exact on lines, less what the splines then explain.
        weights, gram = lines @ self._to_weights, self._gram
        remainder = radial - weights @ gram
        variances = -np.vecdot(weights, radial + remainder) - ((remainder @ self._combination) ** 2).sum(
            axis=1
        )
        per_unit = self._ranges.prod() / (12 if dimension == 1 else 16 * np.pi)
        gap: Array = np.maximum(variances, 0) * per_unit
        return gap
