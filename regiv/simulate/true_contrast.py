"""The true phi(b) - phi(a), from a design that gives phi only on a grid."""

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.core.sample import as_columns
from regiv.core.truth import Truth
from regiv.core.validation import InputError

# Of the range of phi. Where two ways of interpolating differ by more, the grid does not tell the value.
_TOLERANCE = 1e-3
_FEWEST_POINTS = 5


def true_contrast(truth: Truth, points: Array) -> float:
    first, second = (_phi_at(truth, point) for point in points)
    return second - first


def _phi_at(truth: Truth, point: Array) -> float:
    grid = as_columns(truth.grid)
    distances = np.abs(grid - point).max(axis=1)
    nearest = int(distances.argmin())
    if distances[nearest] <= 1e-9 * np.abs(grid).max():
        return float(truth.phi[nearest])
    if truth.grid.ndim > 1:
        reason = "is not a point of the design's grid"
    elif not truth.grid[0] < point < truth.grid[-1]:
        reason = "lies outside the design's grid"
    elif (value := _interpolated(truth, float(point))) is not None:
        return value
    else:
        reason = "lies where the design's grid is too coarse to tell the true phi"
    asked, remedy = (", ".join(f"{x:.10g}" for x in np.ravel(own)) for own in (point, grid[nearest]))
    raise InputError(f"contrast: {asked} {reason}; the nearest point of the grid is {remedy}")


def _interpolated(truth: Truth, point: float) -> float | None:
    """By a cubic spline, which Akima's local one must confirm; they differ next to a kink or a jump."""
    if len(truth.grid) < _FEWEST_POINTS:
        return None
    cubic = float(scipy.interpolate.CubicSpline(truth.grid, truth.phi)(point))
    local = float(scipy.interpolate.Akima1DInterpolator(truth.grid, truth.phi)(point))
    return cubic if abs(cubic - local) <= _TOLERANCE * np.ptp(truth.phi) + 1e-12 * abs(cubic) else None
