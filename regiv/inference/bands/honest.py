"""Bands and intervals that cover every phi whose roughness is within a bound.

The moments less K phi are exactly a mean of b_i U_i. A linear estimate L r of a value l'phi therefore has

    error = L mean(b U) + (L K - l') phi

It is exact on lines. So if the root mean square of phi'' is at most M, the second term is at most M times
a norm of L K - l', however weak the instrument. A band is the estimate plus or minus that bias and a
multiple of the first term's standard error, for the ridge estimate that makes it narrowest.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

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
from regiv.inference.fitted import Fitted
from regiv.inference.weak_instruments import Noise

# An interval that a weak instrument makes longer than this many usual ones sets the standard error.
_MOST_DISAGREEMENT = 1.1
# Of a uniform critical value to the pointwise one. It serves only to choose among the ridge estimates.
_USUAL_UNIFORM_RATIO = 1.4


class _Error(NamedTuple):
    """The values of a linear estimate, the most that their bias can be, and their noise."""

    centre: Array
    bias: Array
    noise: Noise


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
        estimate, pointwise = fitted.value(linear_map), pointwise_critical_value(request.level)
        # The derivative has features too sharp for the data to show, so an inferred bound does not serve.
        too_sharp = (
            linear_map.is_derivative and request.roughness is None and bool(self.bound(fitted, request))
        )
        error = (
            None if too_sharp else self._error(fitted, linear_map, request, _USUAL_UNIFORM_RATIO * pointwise)
        )
        everything = Band(estimate - np.inf, estimate + np.inf)
        if error is None:
            return Bands(everything, everything)
        centre, bias, noise = error

        def band(critical: float) -> Band:
            if noise.leaves_a_slope_open(critical):
                return everything
            allowance, (below, above) = _allowance(bias, noise.sd, critical), noise.reach(critical)
            return Band(
                np.minimum(centre - allowance, estimate) - below,
                np.maximum(centre + allowance, estimate) + above,
            )

        uniform = uniform_critical_value(noise.variances, noise.neighbour_covariances(), request.level)
        return Bands(band(uniform), band(pointwise))

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Intervals:
        """Around the fit's own estimate, whose distance from the ridge estimate adds to the bias.

        The standard error allows for the bias too, so that it tells the same story as the interval.
        """
        estimate, critical = fitted.value(linear_map), pointwise_critical_value(request.level)
        error = self._error(fitted, linear_map, request, critical)
        if error is None:
            return Intervals(estimate, estimate - np.inf, estimate + np.inf, np.full_like(estimate, np.inf))
        centre, bias, noise = error
        allowance = _allowance(bias + np.abs(estimate - centre), noise.sd, critical)
        below, above = noise.reach(critical)
        lower, upper = estimate - allowance - below, estimate + allowance + above
        se = np.maximum(
            noise.sd + allowance / critical, (upper - lower) / (2 * critical * _MOST_DISAGREEMENT)
        )
        return Intervals(estimate, lower, upper, se)

    def _error(
        self, fitted: Fitted, linear_map: LinearMap, request: Request, critical: float
    ) -> _Error | None:
        """None where nothing bounds it. `critical` is about the multiple of the noise that will be added."""
        if math.isinf(bound := self.bound(fitted, request)) or (pilot := fitted.pilot) is None:
            return None
        if pilot.fitted.features is not fitted.features and linear_map.in_terms_of:
            linear_map = linear_map.in_terms_of(pilot.fitted)
        ridge = fitted.once((Ridge, bound), lambda: Ridge(pilot, bound))
        shrunken, bias = ridge.narrowest(linear_map, critical)
        problem = pilot.fitted.problem
        unfiltered = Fitted(problem, np.ones(len(problem.s)), pilot.fitted.residuals)
        return _Error(
            unfiltered.value(shrunken), bias, Noise(pilot.fitted, unfiltered, shrunken, ridge.inflation)
        )


def _allowance(bias: Array, sd: Array, critical: float) -> Array:
    """What a bias adds to the reach, for the same chance of a miss. That is less than the bias itself,
    which cannot lie on both sides at once.
    """
    finite = np.isfinite(bias)
    reach = bias_aware_half_width(np.where(finite, bias, 0), sd, critical)
    return np.where(finite, np.maximum(reach - critical * sd, 0), np.inf)
