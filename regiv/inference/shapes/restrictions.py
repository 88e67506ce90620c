"""Restrictions on the shape of phi: what each says, and what it does to a band.

Each says that sign * phi has a derivative of some order that is never negative.
"""

from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.inference.estimate import Band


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
