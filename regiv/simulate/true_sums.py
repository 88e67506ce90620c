"""The true value of a contrast or an integral, from a design that gives phi only on a grid."""

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.core.sample import as_columns
from regiv.core.truth import Truth
from regiv.core.validation import InputError
from regiv.inference.weighted_sums import INTEGRAL, WeightedSum
from regiv.pipeline.stages import Pipeline

# Of the range of phi. Where two ways of interpolating differ by more, the grid does not tell the value.
_TOLERANCE = 1e-3
_FEWEST_POINTS = 5


def true_sums(truth: Truth, pipeline: Pipeline) -> dict[str, float]:
    """Of those that the pipeline estimates, by name."""
    if pipeline.model.has_coefficients:
        return {name: float(asked.on(truth.grid) @ truth.phi) for name, asked in pipeline.sums.items()}
    return {name: _true_sum(truth, name, asked) for name, asked in pipeline.sums.items()}


def _true_sum(truth: Truth, name: str, asked: WeightedSum) -> float:
    if name == INTEGRAL and truth.grid.ndim > 1:
        raise InputError("integral: a study knows the true one only for one regressor; a fit takes several")
    grid, points = as_columns(truth.grid), as_columns(asked.points)
    distances, nearest = map(np.asarray, scipy.spatial.KDTree(grid).query(points, p=np.inf))
    if not len(off := np.flatnonzero(distances > 1e-9 * np.abs(grid).max())):
        return float(asked.weights @ truth.phi[nearest])
    if truth.grid.ndim > 1:
        worst, reason = off[0], "is not a point of the design's grid"
    elif len(outside := [k for k in off if not truth.grid[0] < asked.points[k] < truth.grid[-1]]):
        worst, reason = outside[0], "lies outside the design's grid"
    else:
        values, doubts = _interpolated(truth, asked.points)
        sizes = np.abs(asked.weights)
        # A contrast is as uncertain as each of its values, and an integral as they are on average.
        doubt = doubts.max() if len(points) == 2 else sizes @ doubts / sizes.sum()
        if doubt <= _TOLERANCE * np.ptp(truth.phi) + 1e-12 * np.abs(values).max():
            return float(asked.weights @ values)
        worst, reason = (
            off[doubts[off].argmax()],
            "lies where the design's grid is too coarse to tell the true phi",
        )
    point, remedy = (", ".join(f"{x:.10g}" for x in own) for own in (points[worst], grid[nearest[worst]]))
    raise InputError(f"{name}: {point} {reason}; the nearest point of the grid is {remedy}")


def _interpolated(truth: Truth, points: Array) -> tuple[Array, Array]:
    """By a cubic spline, and its distance from Akima's local one; they differ next to a kink or a jump."""
    if len(truth.grid) < _FEWEST_POINTS:
        return np.zeros(len(points)), np.full(len(points), np.inf)
    cubic = scipy.interpolate.CubicSpline(truth.grid, truth.phi)(points)
    return cubic, np.abs(cubic - scipy.interpolate.Akima1DInterpolator(truth.grid, truth.phi)(points))
