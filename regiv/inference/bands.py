"""Confidence bands from one sample, with an allowance for the bias of regularisation.

A band around the tuned fit hardly ever covers, because its bias is as large as its noise. These are built
around a much rougher fit, and widened by the bias that a rough phi would still leave. See docs/inference.md.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.inference.critical import biased_reach, pointwise_critical_value, uniform_critical_value
from regiv.inference.estimate import Band, Bands, Intervals, Request
from regiv.inference.fitted import Fitted
from regiv.inference.plug_in import half_length

# The roughness allowed for: a departure from linearity with this share of the noise's variance, which
# data could hide, plus this multiple of the roughness that the pilot fit shows.
_HIDDEN_ROUGHNESS = 0.65
_SEEN_ROUGHNESS = 12.0
# The share of that roughness whose leftover bias widens the band.
_BIAS_SHARE = 0.25


class _Centre(NamedTuple):
    """The fit that a band is built around, and the covariance of the bias of its coordinates."""

    fitted: Fitted
    bias: Array


def _prior(pilot: Fitted) -> Array:
    """The covariance of the coordinates of a phi that is as rough as the band allows."""
    problem, rank = pilot.problem, pilot.problem.rank
    regressors = problem.moments.regressors
    # Without a measure of roughness, phi is taken to be as smooth as the regressor.
    shape = problem.V.T @ problem.V if problem.features.offers.roughness else regressors
    seen = np.sum(pilot.coordinates[:rank] ** 2 / shape.diagonal()[:rank])
    noise = (
        sum(np.sum(problem.corrected_residuals(rows, pilot.gain) ** 2) for rows in problem.rows()) / problem.n
    )
    departure = np.sum(shape * regressors)
    hidden = noise / departure if departure > 0 else 0
    prior: Array = shape * (_HIDDEN_ROUGHNESS * hidden + _SEEN_ROUGHNESS * seen)
    return prior


def _centre(pilot: Fitted) -> _Centre:
    """The best gain for coordinates of variance t_k and moments of variance v_k is t / (t s^2 + v)."""
    problem, prior = pilot.problem, _prior(pilot)
    total = prior.diagonal() * problem.eigenvalues + problem.moment_variances(pilot.gain)
    gain = prior.diagonal() / np.where(total > 0, total, 1)
    left_out = 1 - gain * problem.eigenvalues
    fitted = Fitted(problem, gain, functools.partial(problem.corrected_residuals, gain=pilot.gain))
    return _Centre(fitted, _BIAS_SHARE * prior * np.outer(left_out, left_out))


@dataclass(frozen=True)
class Allowance:
    """Allows for the bias that a phi much rougher than the estimate would leave."""

    def bands(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Bands:
        """Both are stretched where needed to hold the estimate that they are shown with."""
        estimate = fitted.value(linear_map)
        if fitted.identification.irrelevant:
            everything = Band(estimate - np.inf, estimate + np.inf)
            return Bands(everything, everything)
        rough, bias = fitted.once(self, lambda: _centre(fitted.pilot))
        on_coordinates = linear_map.penalised @ fitted.problem.V
        weighted = on_coordinates @ bias
        squared_bias = np.maximum(np.vecdot(weighted, on_coordinates), 0)
        centre, variances, student = (
            rough.value(linear_map),
            rough.variances(linear_map),
            rough.student(linear_map),
        )

        def band(critical: float) -> Band:
            reach = np.hypot(
                half_length(np.sqrt(variances), student, critical), critical * np.sqrt(squared_bias)
            )
            return Band(np.minimum(centre - reach, estimate), np.maximum(centre + reach, estimate))

        neighbours = rough.neighbour_covariances(linear_map) + np.vecdot(weighted[1:], on_coordinates[:-1])
        uniform = uniform_critical_value(variances + squared_bias, neighbours, request.level)
        return Bands(band(uniform), band(pointwise_critical_value(request.level)))

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Intervals:
        """Centred on the fit's own estimate, whose distance from the rough fit counts as a bias."""
        estimate = fitted.value(linear_map)
        if fitted.identification.irrelevant:
            return Intervals(estimate, estimate - np.inf, estimate + np.inf, np.full_like(estimate, np.inf))
        rough, bias = fitted.once(self, lambda: _centre(fitted.pilot))
        on_coordinates = linear_map.penalised @ fitted.problem.V
        squared_bias = np.maximum(np.vecdot(on_coordinates @ bias, on_coordinates), 0)
        distance, variances = estimate - rough.value(linear_map), rough.variances(linear_map)
        critical = pointwise_critical_value(request.level)
        sd = half_length(np.sqrt(variances), rough.student(linear_map), critical) / critical
        reach = biased_reach(distance, np.sqrt(sd**2 + squared_bias), request.level)
        return Intervals(
            estimate, estimate - reach, estimate + reach, np.sqrt(variances + squared_bias + distance**2)
        )
