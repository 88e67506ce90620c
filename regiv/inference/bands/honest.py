"""Bands and intervals that allow for the bias of regularisation, however weak the instrument.

With a bound on the roughness of phi they cover every phi within it; see worst_case_bias.py. Without one they
allow for as much curvature as the instrument cannot rule out; see plausible_priors.py.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, TypeVar, cast

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.inference.bands.doubly_robust import doubly_robust_interval
from regiv.inference.bands.lack_of_fit import lacks_fit
from regiv.inference.bands.limits import Limits
from regiv.inference.bands.plausible_priors import PlausiblePriors, hidden_curvature
from regiv.inference.bands.worst_case_bias import allowance_for, band_limits, ridge_error
from regiv.inference.critical_values import pointwise_critical_value
from regiv.inference.estimate import Band, Bands, Intervals, Request
from regiv.inference.fitted import Fitted, Pilot

# An interval that a weak instrument makes longer than this many usual ones sets the standard error.
_MOST_DISAGREEMENT = 1.1

Shared = TypeVar("Shared")


class Assumption(Enum):
    """What bounds the curvature of phi."""

    GIVEN = "the user's roughness"
    LINE = "phi can have none, as where z takes two values"
    INSTRUMENT = "the directions that the instrument resolves"
    REGRESSION = "the roughness that the regression shows, which serves for slopes alone"
    LACK_OF_FIT = "those directions too, but the residuals show finer features, so it serves for slopes alone"
    NOTHING = "nothing"


def assumption_of(fitted: Fitted, roughness: float | None) -> Assumption:
    if roughness == math.inf or (roughness is None and not fitted.features.offers.roughness):
        return Assumption.NOTHING
    if (pilot := fitted.pilot) is None:
        return Assumption.NOTHING
    if roughness is not None:
        return Assumption.GIVEN
    if not pilot.fitted.features.shows_roughness:
        return Assumption.NOTHING
    if not len(pilot.fitted.problem.V):
        return Assumption.LINE
    if pilot.prior is None or not pilot.fitted.identification.identified_shapes:
        return Assumption.REGRESSION
    is_too_smooth = pilot.fitted.cache.get(lacks_fit, lambda: lacks_fit(pilot.fitted))
    return Assumption.LACK_OF_FIT if is_too_smooth else Assumption.INSTRUMENT


@dataclass(frozen=True)
class Honest:
    """Covers any phi within `roughness=`; by default, any that is no rougher than the instrument allows."""

    uses_roughness: ClassVar[bool] = True

    def statistics(self, fitted: Fitted, request: Request) -> dict[str, float]:
        return {} if request.roughness is None else {"roughness": request.roughness}

    def bands(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Bands:
        """The allowance for bias reaches at least to the fit's own estimate, and the noise lies beyond it."""
        estimate, assumption = fitted.value(linear_map), assumption_of(fitted, request.roughness)
        found: list[Limits | None] = [None, None]
        if assumption in (Assumption.GIVEN, Assumption.LINE):
            found = _from_the_pilot(band_limits, fitted, linear_map, request.roughness or 0.0, request.level)
        # The derivative jumps at a kink, which no instrument rules out.
        elif assumption is Assumption.INSTRUMENT and not linear_map.is_derivative:
            found = _from_the_pilot(_envelope, fitted, linear_map, request.level, True)
        return Bands(*(_around(estimate, limits) for limits in found))

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Intervals:
        """The standard error allows for the bias too, so that it agrees with the interval."""
        estimate, critical = fitted.value(linear_map), pointwise_critical_value(request.level)
        assumption, limits = assumption_of(fitted, request.roughness), None
        if assumption in (Assumption.GIVEN, Assumption.LINE):
            return _within(request.roughness or 0.0, fitted, linear_map, critical)
        if assumption is Assumption.REGRESSION and linear_map.is_slope:
            found = _within(_pilot(fitted).shown_roughness, fitted, linear_map, critical)
            hidden = hidden_curvature(_pilot(fitted))
            return _with_the_doubly_robust(found, fitted, linear_map, critical, hidden)
        if assumption is Assumption.INSTRUMENT or (
            assumption is Assumption.LACK_OF_FIT and linear_map.is_slope
        ):
            (limits,) = _from_the_pilot(_envelope, fitted, linear_map, request.level, False)
        lower, upper, *_ = _around(estimate, limits)
        found = Intervals(estimate, lower, upper, (upper - lower) / (2 * critical))
        return found if limits is None else _with_the_doubly_robust(found, fitted, linear_map, critical)


def _with_the_doubly_robust(
    found: Intervals, fitted: Fitted, linear_map: LinearMap, critical: float, hidden: float = 0.0
) -> Intervals:
    """Widened to hold that interval, for the average derivative of an endogenous regressor."""
    sample, axis = fitted.features.sample, linear_map.averaged_axis
    if axis is None or sample.regressors_among_instruments[axis].any():
        return found
    lower, upper = _from_the_pilot(doubly_robust_interval, fitted, linear_map, critical, hidden)
    lower, upper = np.minimum(found.lower, lower), np.maximum(found.upper, upper)
    se = np.maximum(found.se, (upper - lower) / (2 * critical * _MOST_DISAGREEMENT))
    return Intervals(found.estimate, lower, upper, se)


def _around(estimate: Array, limits: Limits | None) -> Band:
    if limits is None:
        return Band(estimate - np.inf, estimate + np.inf)
    lowest, highest, below, above = limits
    return Band(np.minimum(lowest, estimate) - below, np.maximum(highest, estimate) + above)


def _within(bound: float, fitted: Fitted, linear_map: LinearMap, critical: float) -> Intervals:
    """Around the fit's own estimate, whose distance from the ridge estimate adds to the bias."""
    estimate = fitted.value(linear_map)
    bias, noise = _from_the_pilot(ridge_error, fitted, linear_map, bound, critical)
    allowance = allowance_for(bias + np.abs(estimate - noise.values), noise.sd, critical)
    below, above = noise.half_widths(critical)
    lower, upper = estimate - allowance - below, estimate + allowance + above
    se = np.maximum(noise.sd + allowance / critical, (upper - lower) / (2 * critical * _MOST_DISAGREEMENT))
    return Intervals(estimate, lower, upper, se)


def _envelope(pilot: Pilot, linear_map: LinearMap, level: float, is_band: bool) -> list[Limits | None]:
    priors = pilot.fitted.cache.get(PlausiblePriors, lambda: PlausiblePriors(pilot))
    return priors.limits(linear_map, level, is_band)


def _pilot(fitted: Fitted) -> Pilot:
    """Of a fit whose assumption is something."""
    return cast(Pilot, fitted.pilot)


def _from_the_pilot(
    function: Callable[..., Shared], fitted: Fitted, linear_map: LinearMap, *settings: Hashable
) -> Shared:
    """`function(pilot, the same values' map in the pilot, *settings)`, once for all that have this pilot."""
    pilot = _pilot(fitted)
    if (estimand := linear_map.in_terms_of) is None:
        return function(pilot, linear_map, *settings)
    return pilot.fitted.cache.get(
        (function, estimand, settings), lambda: function(pilot, estimand(pilot.fitted), *settings)
    )
