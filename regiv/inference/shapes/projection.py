"""The curve of a given shape that is nearest to an estimate.

Those curves form a convex set that holds the truth, so projecting on it can only bring an estimate nearer.
"""

import numpy as np
import scipy

from regiv.core.blocks import blocks
from regiv.core.grids import Array
from regiv.inference.shapes.restrictions import Shape

_SEGMENTS, _POINTS = 40, 600
# The share of the knots and points that are evenly spaced, and not at quantiles.
_EVENNESS = 0.3
# The correction's curvature counts as over this share of the points, which rounds its corners. A convex
# curve has none, and gets half as much.
_ROUNDING = 0.04


def weighted_points(z: Array) -> tuple[Array, Array]:
    """Over the range of z, and mostly where z is; with weights 4 r (1 - r) for their ranks r.

    An estimate is noisiest in the tails, whose errors would otherwise be spread over the middle.
    """
    distinct, counts = np.unique(z, return_counts=True)
    ranks = np.cumsum(counts) - counts / 2 - counts[0] / 2
    mixture = (1 - _EVENNESS) * ranks / ranks[-1] + _EVENNESS * (distinct - distinct[0]) / np.ptp(distinct)
    # Neighbouring values can be all but equal, and slopes between them would be only rounding error.
    breaks = np.interp(np.linspace(0, 1, _SEGMENTS + 1), mixture, distinct)
    points = np.interp(np.linspace(0, _SEGMENTS, _POINTS + 1), np.arange(_SEGMENTS + 1), breaks)
    shares = np.interp(points, distinct, (np.cumsum(counts) - counts / 2) / len(z))
    return points, 4 * shares * (1 - shares)


class ShapedCurve:
    """The cubic spline of this shape that is nearest to `values` at `points`. Beyond them it is a line.

    Its derivative of the shape's order is a spline whose coefficients all have the shape's sign.
    """

    def __init__(self, shape: Shape, points: Array, weights: Array, values: Array) -> None:
        self._ends, degree = points[[0, -1]], 3 - shape.order
        breaks = points[np.linspace(0, len(points) - 1, _SEGMENTS + 1).round().astype(int)]
        knots, count = np.pad(breaks, degree, "edge"), _SEGMENTS + degree
        self._ramps = scipy.interpolate.BSpline(knots, shape.sign * np.eye(count), degree).antiderivative(
            shape.order
        )
        self._free = shape.order

        design = np.column_stack([self._basis(points, 0), values - values.mean()])
        curvature = (_ROUNDING / shape.order * len(points)) ** 2 * _second_differences(points, design)
        design = np.vstack([design, curvature]) * np.sqrt(np.append(weights, weights[1:-1]))[:, None]
        sizes = np.linalg.norm(design, axis=0) + 1e-300
        least = np.append(np.full(self._free, -np.inf), np.zeros(count))
        scaled = np.linalg.qr(design / sizes).R
        found = scipy.optimize.lsq_linear(scaled[:, :-1], scaled[:, -1], (least, np.inf), "bvls", tol=1e-14)
        self._coefficients = found.x * sizes[-1] / sizes[:-1]
        self._coefficients[0] += values.mean()

    def _basis(self, z: Array, order: int) -> Array:
        line = [np.full(len(z), 1.0 - order), np.ones(len(z)) if order else z - self._ends[0]]
        return np.column_stack([*line[: self._free], self._ramps(z, order)])

    def _by_blocks(self, z: Array, order: int) -> Array:
        inside = np.clip(z, *self._ends)
        return np.concatenate(
            [self._basis(inside[part], order) @ self._coefficients for part in blocks(len(z), _SEGMENTS)]
        )

    def derivative(self, z: Array) -> Array:
        return self._by_blocks(z, 1)

    def __call__(self, z: Array) -> Array:
        return self._by_blocks(z, 0) + (z - np.clip(z, *self._ends)) * self.derivative(z)


def _second_differences(points: Array, columns: Array) -> Array:
    """Second differences that vanish on lines, however the points are spaced."""
    steps = np.diff(points)[:, None]
    curvature: Array = np.diff(np.diff(columns, axis=0) / steps, axis=0) * np.sqrt(steps[1:] * steps[:-1])
    return curvature
