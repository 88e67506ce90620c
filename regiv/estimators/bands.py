"""Confidence bands from one sample, with an allowance for the bias of regularisation.

A band around the tuned fit hardly ever covers, because its bias is as large as its noise. These are built
around a much rougher fit, and widened by the bias that a rough phi would still leave. See docs/methods.md.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.estimate import Band, Interval
from regiv.core.grids import Array
from regiv.estimators.identification import Identification
from regiv.estimators.operators.conditional import ConditionalFeatures
from regiv.estimators.problem import LinearMap, Problem

# The roughness allowed for: a departure from linearity with this share of the noise's variance, which
# data could hide, plus this multiple of the roughness that the pilot fit shows.
_HIDDEN_ROUGHNESS = 0.65
_SEEN_ROUGHNESS = 12.0
# The share of that roughness whose leftover bias widens the band.
_BIAS_SHARE = 0.25


class Bands(NamedTuple):
    uniform: Band
    pointwise: Band


class Uncertainty:
    """The joint law of the errors in any linear maps of the estimate."""

    def __init__(self, problem: Problem, pilot_gain: Array, identified: Identification, level: float) -> None:
        """`pilot_gain` is the filter of a tuned estimate."""
        self._problem, self._level, self._unbounded = problem, level, identified.irrelevant
        free, squares, covariance = self._score_covariance(pilot_gain)
        pilot = pilot_gain * problem.s * problem.c
        # Splines already measure roughness. Elsewhere phi is taken to be as smooth as the regressor.
        is_spline = isinstance(problem.features, ConditionalFeatures)
        shape = problem.V.T @ problem.V if is_spline else problem.regressor_covariance
        seen = np.sum(pilot[: problem.rank] ** 2 / shape.diagonal()[: problem.rank])
        departure = np.sum(shape * problem.regressor_covariance)
        prior = shape * (
            _HIDDEN_ROUGHNESS * (squares / departure if departure > 0 else 0) + _SEEN_ROUGHNESS * seen
        )
        total = prior.diagonal() * problem.eigenvalues + covariance.diagonal()[free:]
        response = prior.diagonal() * problem.s / np.where(total > 0, total, 1)
        self._centre = response * problem.c
        scale, left_out = np.append(np.ones(free), response), 1 - response * problem.s
        self._covariance = covariance * np.outer(scale, scale)
        self._covariance[free:, free:] += _BIAS_SHARE * prior * np.outer(left_out, left_out)

    def _score_covariance(self, pilot_gain: Array) -> tuple[int, float, Array]:
        """The count of free coefficients, the residual variance, and the sandwich of (free ones, c)."""
        n, free, squares, products = self._problem.n, 0, 0.0, np.zeros(())
        for residuals, rows in self._problem.residuals(pilot_gain):
            scores = residuals[:, None] * (rows.b if rows.free is None else np.hstack([rows.free, rows.b]))
            free = scores.shape[1] - len(pilot_gain)
            squares += float(residuals @ residuals)
            products = products + scores.T @ scores
        return free, squares / n, products / n**2

    def _loadings(self, linear_map: LinearMap) -> tuple[Array, Array]:
        penalised = linear_map.penalised @ self._problem.V
        loadings = penalised if linear_map.free is None else np.hstack([linear_map.free, penalised])
        return linear_map.offset + penalised @ self._centre, loadings

    def bands(self, linear_map: LinearMap, estimate: Array) -> Bands:
        """Both bands, stretched where needed to hold the estimate that they are shown with."""
        if self._unbounded:
            everything = Band(np.full(len(estimate), -np.inf), np.full(len(estimate), np.inf))
            return Bands(everything, everything)
        centre, loadings = self._loadings(linear_map)
        weighted = loadings @ self._covariance
        sd = np.sqrt(np.maximum(np.einsum("ij,ij->i", weighted, loadings), 1e-300))
        neighbours = np.einsum("ij,ij->i", weighted[1:], loadings[:-1]) / sd[1:] / sd[:-1]
        critical = [
            uniform_critical_value(neighbours, self._level),
            scipy.special.ndtri(0.5 + self._level / 2),
        ]
        return Bands(
            *(
                Band(np.minimum(centre - k * sd, estimate), np.maximum(centre + k * sd, estimate))
                for k in critical
            )
        )

    def interval(self, linear_map: LinearMap, estimate: float, extra_variance: float = 0.0) -> Interval:
        """For a map with one row; `extra_variance` is that of the map itself, where it is estimated."""
        if self._unbounded:
            return Interval(-math.inf, math.inf, math.inf)
        (centre,), (loadings,) = self._loadings(linear_map)
        se = math.sqrt(max(loadings @ self._covariance @ loadings, 0) + extra_variance)
        reach = scipy.special.ndtri(0.5 + self._level / 2) * se
        return Interval(min(centre - reach, estimate), max(centre + reach, estimate), se)


def uniform_critical_value(neighbour_correlations: Array, level: float) -> float:
    """A bound on the quantile of the largest |t| along a path, from the expected number of crossings.

    It needs no random draws, so a band depends on neither a seed nor the order of the rows.
    """
    slope = np.tan(np.arccos(np.minimum(np.abs(neighbour_correlations), 1)) / 2)

    def excess(k: float) -> float:
        crossings = 4 * scipy.special.owens_t(k, slope).sum()
        return float(2 * scipy.special.ndtr(-k) + crossings - (1 - level))

    return float(scipy.optimize.brentq(excess, 0, 12, xtol=1e-10))
