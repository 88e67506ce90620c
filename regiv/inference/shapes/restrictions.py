"""Restrictions on the shape of phi: the nearest curve that obeys one, and what it does to a band.

Each says that sign * phi has a derivative of some order that is never negative. The curves that obey it
form a convex set that holds the truth, so projecting an estimate on that set can only bring it nearer.
"""

from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.blocks import blocks
from regiv.core.grids import Array
from regiv.inference.estimate import Band

_SEGMENTS, _POINTS = 40, 600
# The share of the knots and points that are evenly spaced, and not at quantiles.
_EVENNESS = 0.3
# The correction's curvature counts as over this share of the points, which rounds its corners. A convex
# curve has none, and gets half as much.
_ROUNDING = 0.04


class Shape(NamedTuple):
    sign: int
    order: int

    def holds(self, z: Array, values: Array) -> bool:
        steps = np.diff(values) if self.order == 1 else np.diff(np.diff(values) / np.diff(z)) * np.ptp(z)
        return bool(np.all(self.sign * steps >= -1e-9 * np.ptp(values)))

    def tightened(self, z: Array, band: Band) -> Band:
        """Holds every curve of this shape that the band holds. Its ends cross if there is none."""
        if not np.isfinite([band.lower, band.upper]).all():
            return band
        lower, upper = np.sort(self.sign * np.array([band.lower, band.upper]), axis=0)
        if self.order == 1:
            lower, upper = np.maximum.accumulate(lower), np.minimum.accumulate(upper[::-1])[::-1]
        else:
            upper = _convex_minorant(z, upper)
            from_the_right = _extended_chords(-z[::-1], lower[::-1], upper[::-1])[::-1]
            lower = np.maximum(_extended_chords(z, lower, upper), from_the_right)
        return (
            band._replace(lower=lower, upper=upper)
            if self.sign > 0
            else band._replace(lower=-upper, upper=-lower)
        )

    def cut(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """Bounds on a slope or on a rise, less what has the wrong sign."""
        if self.order == 2:
            return lower, upper
        return (np.maximum(lower, 0), upper) if self.sign > 0 else (lower, np.minimum(upper, 0))


SHAPES = {
    "increasing": Shape(1, 1),
    "decreasing": Shape(-1, 1),
    "convex": Shape(1, 2),
    "concave": Shape(-1, 2),
}


def _convex_minorant(z: Array, values: Array) -> Array:
    """Its slopes are the isotonic regression of the values' slopes."""
    steps = np.diff(z)
    slopes = scipy.optimize.isotonic_regression(np.diff(values) / steps, weights=steps).x
    minorant: Array = np.minimum(values[0] + np.append(0, np.cumsum(slopes * steps)), values)
    return minorant


def _extended_chords(z: Array, lower: Array, upper: Array) -> Array:
    """Beyond b, a convex curve stays above the line through (a, upper_a) and (b, lower_b), for any a < b."""
    bound = lower.copy()
    for b in range(1, len(z)):
        slope = np.max((lower[b] - upper[:b]) / (z[b] - z[:b]))
        bound[b:] = np.maximum(bound[b:], lower[b] + slope * (z[b:] - z[b]))
    return bound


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
        bends = (_ROUNDING / shape.order * len(points)) ** 2 * _bends(points, design)
        design = np.vstack([design, bends]) * np.sqrt(np.append(weights, weights[1:-1]))[:, None]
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


def _bends(points: Array, columns: Array) -> Array:
    """Second differences that vanish on lines, however the points are spaced."""
    steps = np.diff(points)[:, None]
    bends: Array = np.diff(np.diff(columns, axis=0) / steps, axis=0) * np.sqrt(steps[1:] * steps[:-1])
    return bends
