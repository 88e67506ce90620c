"""Regressor features whose squared coefficients sum to the curve's roughness, the integral of phi''^2."""

import itertools

import numpy as np

from regiv.core.blocks import product, side_by_side
from regiv.core.grids import Array
from regiv.core.ranking import Ranking
from regiv.core.stacking import common, each_column


def _knots(values: Array, count: int, evenness: float) -> Array:
    """Quantiles of a mixture: of the distinct values, and with weight `evenness` of their range."""
    distinct = Ranking(values).distinct
    *samples, size = distinct.shape
    if size <= count:
        return distinct
    along = distinct - distinct[..., :1]
    mixture = (1 - evenness) * np.linspace(0, 1, size) + evenness * along / along[..., -1:]
    shares, each = np.linspace(0, 1, count), zip(*np.atleast_2d(mixture, distinct), strict=True)
    return np.reshape([np.interp(shares, *own) for own in each], (*samples, count))


def _with_a_constant(x: Array) -> Array:
    return side_by_side(np.ones((x.shape[-2], 1)), x)


class Splines:
    """Natural cubic splines for one regressor, thin-plate splines for two.

    Lines have no roughness, so they are not among the features. Inputs are (points, regressors).
    """

    def __init__(self, x: Array, knots: int, evenness: float) -> None:
        self._dimension = dimension = x.shape[-1]
        count = knots if dimension == 1 else round(1.6 * knots**0.5)
        axes = [_knots(column, count, evenness) for column in each_column(x)]
        self.knots = axes[0][..., None] if dimension == 1 else np.array(list(itertools.product(*axes)))
        self._ranges, self._gram = np.ptp(self.knots, axis=-2), self._radial(self.knots)
        beyond_lines = np.linalg.svd(_with_a_constant(self.knots))[0][..., dimension + 1 :]
        roughness, shapes = np.linalg.eigh(beyond_lines.mT @ self._gram @ beyond_lines)
        kept = slice(common((roughness <= 1e-12 * roughness[..., -1:]).sum(axis=-1)), None)
        self._combination = beyond_lines @ shapes[..., kept] / np.sqrt(roughness[..., None, kept])
        self.count = self._combination.shape[-1]

    def _offsets(self, x: Array, axis: int) -> Array:
        """(points, knots), stored by columns."""
        offsets: Array = (x[..., None, :, axis] - self.knots[..., axis, None]).mT
        return offsets

    def _squared_distances(self, x: Array) -> Array:
        return np.asarray(np.square(self._offsets(x, 0)) + np.square(self._offsets(x, 1)))

    def _radial(self, x: Array) -> Array:
        if self._dimension == 1:
            distances = np.abs(offsets := self._offsets(x, 0))
            distances *= offsets
            distances *= offsets
            return np.asarray(distances)
        squares = self._squared_distances(x)
        return np.asarray(squares * np.log(squares + 1e-300))

    def __call__(self, x: Array) -> Array:
        return product(self._radial(x), self._combination)

    def derivative(self, x: Array, axis: int) -> Array:
        offsets = self._offsets(x, axis)
        if self._dimension == 1:
            offsets *= np.abs(offsets)
            return product(offsets, 3 * self._combination)
        return product((np.log(self._squared_distances(x) + 1e-300) + 1) * offsets, 2 * self._combination)

    def through(self, values: Array) -> Array:
        """The coefficients of the splines that take these values at the knots, but for a line."""
        coefficients: Array = self._combination.mT @ values
        return coefficients

    def unit_ball(self) -> Array:
        """Takes the unit ball to the coefficients whose phi'' has a root mean square of at most 1.

        For a surface, phi''^2 is the sum of the squares of its four second derivatives.
        """
        if self._dimension == 1:
            # The integral of phi''^2 is 12 times the sum of the squared coefficients.
            return np.asarray(np.sqrt(self._ranges[..., None] / 12) * np.eye(self.count))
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
        if of_derivative and self._dimension == 2:
            # A surface of finite roughness can be arbitrarily steep at a point.
            return np.full(len(x), np.inf)
        if of_derivative:
            offsets = self._offsets(x, 0)
            radial, lines = 3 * np.abs(offsets) * offsets, np.tile([0.0, 1.0], (x.shape[-2], 1))
        else:
            radial, lines = self._radial(x), _with_a_constant(x)
        # Any weights on the knots that are exact on lines, less what the splines then explain.
        at_the_knots = _with_a_constant(self.knots)
        weights = lines @ np.linalg.solve(at_the_knots.mT @ at_the_knots, at_the_knots.mT)
        remainder = radial - weights @ self._gram
        explained = remainder @ self._combination
        variances = -np.vecdot(weights, radial + remainder) - np.vecdot(explained, explained)
        per_unit = self._ranges.prod(axis=-1, keepdims=True) / (12 if self._dimension == 1 else 16 * np.pi)
        gap: Array = np.maximum(variances, 0) * per_unit
        return gap
