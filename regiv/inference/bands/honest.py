"""Bands and intervals that cover every phi whose roughness is within a bound.

The moments less K phi are exactly a mean of b_i U_i. A linear estimate L r of a value l'phi therefore has

    error = L mean(b U) + (L K - l') phi

It is exact on lines. So if the root mean square of phi'' is at most M, the second term is at most M times
a norm of L K - l', however weak the instrument. A band is the estimate plus or minus that bias and a
multiple of the first term's standard error, for the ridge estimate that makes it narrowest.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.inference.bands.worst_case_bias import Ridge
from regiv.inference.critical_values import (
    bias_aware_half_width,
    pointwise_critical_value,
    uniform_critical_value,
)
from regiv.inference.estimate import Band, Bands, Intervals, Request
from regiv.inference.fitted import Fitted, Pilot
from regiv.inference.weak_instruments import SamplingError

# An interval that a weak instrument makes longer than this many usual ones sets the standard error.
_MOST_DISAGREEMENT = 1.1
# Of a uniform critical value to the pointwise one. It serves only to choose among the ridge estimates.
_USUAL_UNIFORM_RATIO = 1.4


Shared = TypeVar("Shared")


class RidgeError(NamedTuple):
    """The values of the narrowest ridge estimate, the most that their bias can be, and their noise."""

    centre: Array
    bias: Array
    noise: SamplingError


class _Limits(NamedTuple):
    """The ridge estimate less and plus its allowance for bias, and the noise that lies beyond each."""

    lowest: Array
    highest: Array
    below: Array
    above: Array


@dataclass(frozen=True)
class Honest:
    """Covers any phi within the bound `roughness=`, which by default is inferred where the data show it."""

    uses_roughness: ClassVar[bool] = True

    def bound(self, fitted: Fitted, request: Request) -> float:
        """Infinite where none is given and none can be inferred."""
        if request.roughness is not None:
            return request.roughness
        pilot = fitted.pilot if fitted.features.offers.roughness else None
        return pilot.roughness if pilot and pilot.fitted.features.shows_roughness else math.inf

    def statistics(self, fitted: Fitted, request: Request) -> dict[str, float]:
        return {"roughness": self.bound(fitted, request)}

    def bands(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Bands:
        """The allowance for bias reaches at least to the fit's own estimate, and the noise lies beyond it."""
        estimate, bound = fitted.value(linear_map), self.bound(fitted, request)
        everything = Band(estimate - np.inf, estimate + np.inf)
        # The derivative has features too sharp for the data to show, so an inferred bound does not serve.
        too_sharp = linear_map.is_derivative and request.roughness is None and bound > 0
        if too_sharp or math.isinf(bound) or (pilot := fitted.pilot) is None:
            return Bands(everything, everything)

        def band(limits: _Limits | None) -> Band:
            if limits is None:
                return everything
            lowest, highest, below, above = limits
            return Band(np.minimum(lowest, estimate) - below, np.maximum(highest, estimate) + above)

        return Bands(*map(band, _from_the_pilot(_band_limits, pilot, linear_map, bound, request.level)))

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Intervals:
        """Around the fit's own estimate, whose distance from the ridge estimate adds to the bias.

        The standard error allows for the bias too, so that it agrees with the interval.
        """
        estimate, critical = fitted.value(linear_map), pointwise_critical_value(request.level)
        if math.isinf(bound := self.bound(fitted, request)) or (pilot := fitted.pilot) is None:
            return Intervals(estimate, estimate - np.inf, estimate + np.inf, np.full_like(estimate, np.inf))
        centre, bias, noise = _from_the_pilot(ridge_error, pilot, linear_map, bound, critical)
        allowance = _allowance(bias + np.abs(estimate - centre), noise.sd, critical)
        below, above = noise.half_widths(critical)
        lower, upper = estimate - allowance - below, estimate + allowance + above
        se = np.maximum(
            noise.sd + allowance / critical, (upper - lower) / (2 * critical * _MOST_DISAGREEMENT)
        )
        return Intervals(estimate, lower, upper, se)


def _from_the_pilot(
    function: Callable[..., Shared], pilot: Pilot, linear_map: LinearMap, *settings: Hashable
) -> Shared:
    """`function(pilot, the same values' map in the pilot, *settings)`, once for all that have this pilot."""
    if (estimand := linear_map.in_terms_of) is None:
        return function(pilot, linear_map, *settings)
    return pilot.fitted.cache.get(
        (function, estimand, settings), lambda: function(pilot, estimand(pilot.fitted), *settings)
    )


def ridge_error(pilot: Pilot, linear_map: LinearMap, bound: float, critical: float) -> RidgeError:
    """`critical` is about the multiple of the noise that will be added."""
    ridge = pilot.fitted.cache.get((Ridge, bound), lambda: Ridge(pilot, bound))
    shrunken, bias = ridge.narrowest(linear_map, critical)
    problem = pilot.fitted.problem
    unfiltered = Fitted(problem, np.ones(len(problem.s)), pilot.fitted.residuals)
    noise = SamplingError(pilot.fitted, unfiltered, shrunken, ridge.inflation)
    return RidgeError(unfiltered.value(shrunken), bias, noise)


def _band_limits(pilot: Pilot, linear_map: LinearMap, bound: float, level: float) -> list[_Limits | None]:
    """Of the uniform and the pointwise band; None for one that is unbounded."""
    pointwise = pointwise_critical_value(level)
    centre, bias, noise = ridge_error(pilot, linear_map, bound, _USUAL_UNIFORM_RATIO * pointwise)

    def limits(critical: float) -> _Limits | None:
        if noise.leaves_a_slope_open(critical):
            return None
        allowance = _allowance(bias, noise.sd, critical)
        return _Limits(centre - allowance, centre + allowance, *noise.half_widths(critical))

    uniform = uniform_critical_value(noise.variances, noise.neighbour_covariances(), level)
    return [limits(uniform), limits(pointwise)]


def _allowance(bias: Array, sd: Array, critical: float) -> Array:
    """What a bias adds to the half-width, for the same chance of a miss. That is less than the bias itself,
    which cannot lie on both sides at once.
    """
    finite = np.isfinite(bias)
    half_width = bias_aware_half_width(np.where(finite, bias, 0), sd, critical)
    return np.where(finite, np.maximum(half_width - critical * sd, 0), np.inf)
