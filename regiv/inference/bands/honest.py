"""Bands and intervals that allow for the bias of regularisation, however weak the instrument.

With a bound on the roughness of phi they cover every phi within it; see worst_case_bias.py. Without one they
allow for as much curvature as the instrument cannot rule out; see envelope.py.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.stacking import in_a_column
from regiv.inference.bands.doubly_robust import doubly_robust_interval
from regiv.inference.bands.envelope import envelope
from regiv.inference.bands.lack_of_fit import lacks_fit
from regiv.inference.bands.plausible_priors import hidden_curvature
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


def _resolves_a_shape(pilot: Pilot) -> NDArray[np.bool_]:
    """In a column."""
    return in_a_column(pilot.prior is not None and pilot.fitted.identification.identified_shapes) > 0


def assumption_of(fitted: Fitted, roughness: float | None) -> Assumption:
    """For a stack it is REGRESSION only if it is so for every sample."""
    if roughness == math.inf or (roughness is None and not fitted.features.offers.roughness):
        return Assumption.NOTHING
    if (pilot := fitted.pilot) is None:
        return Assumption.NOTHING
    if roughness is not None:
        return Assumption.GIVEN
    if not pilot.fitted.features.shows_roughness:
        return Assumption.NOTHING
    if not pilot.fitted.problem.V.size:
        return Assumption.LINE
    if not _resolves_a_shape(pilot).any():
        return Assumption.REGRESSION
    is_too_smooth = pilot.fitted.cache.get(lacks_fit, lambda: lacks_fit(pilot.fitted))
    return Assumption.LACK_OF_FIT if is_too_smooth else Assumption.INSTRUMENT


@dataclass(frozen=True)
class Honest:
    """Covers any phi within `roughness=`; by default, any that is no rougher than the instrument allows."""

    uses_roughness: ClassVar[bool] = True
    takes_stacks: ClassVar[bool] = True

    def statistics(self, fitted: Fitted, request: Request) -> dict[str, float]:
        return {} if request.roughness is None else {"roughness": request.roughness}

    def bands(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Bands:
        """The allowance for bias reaches at least to the fit's own estimate, and the noise lies beyond it."""
        estimate, assumption = fitted.value(linear_map), assumption_of(fitted, request.roughness)
        if assumption in (Assumption.GIVEN, Assumption.LINE):
            found = _from_the_pilot(band_limits, fitted, linear_map, request.roughness or 0.0, request.level)
        # The derivative jumps at a kink, which no instrument rules out.
        elif assumption is Assumption.INSTRUMENT and not linear_map.is_derivative:
            found = _from_the_pilot(envelope, fitted, linear_map, request.level, True)
        else:
            return Bands(*(Band(estimate - np.inf, estimate + np.inf) for _ in Bands._fields))
        return Bands(*(Band(*limits.around(estimate)) for limits in found))

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Intervals:
        """The standard error allows for the bias too, so that it agrees with the interval."""
        estimate, critical = fitted.value(linear_map), pointwise_critical_value(request.level)
        assumption = assumption_of(fitted, request.roughness)
        if assumption in (Assumption.GIVEN, Assumption.LINE):
            return _within(request.roughness or 0.0, fitted, linear_map, critical)
        found = Intervals(estimate, estimate - np.inf, estimate + np.inf, estimate + np.inf)
        if assumption is Assumption.NOTHING or not (
            assumption is Assumption.INSTRUMENT or linear_map.is_slope
        ):
            return found
        if (resolves := _resolves_a_shape(_pilot(fitted))).any():
            (limits,) = _from_the_pilot(envelope, fitted, linear_map, request.level, False)
            lower, upper = limits.around(estimate)
            found = Intervals(estimate, lower, upper, (upper - lower) / (2 * critical))
        if linear_map.is_slope and not resolves.all():
            found = Intervals(*np.where(resolves, found, _within(None, fitted, linear_map, critical)))
        return _with_the_doubly_robust(found, fitted, linear_map, critical)


def _doubly_robust(pilot: Pilot, linear_map: LinearMap, critical: float) -> tuple[Array, Array]:
    """The envelope, where there is one, has already allowed for hidden curvature."""
    hidden = np.where(_resolves_a_shape(pilot)[..., 0], 0, hidden_curvature(pilot))
    return doubly_robust_interval(pilot, linear_map, critical, hidden)


def _with_the_doubly_robust(
    found: Intervals, fitted: Fitted, linear_map: LinearMap, critical: float
) -> Intervals:
    """Widened to hold that interval, for the average derivative of an endogenous regressor."""
    sample, axis = fitted.features.sample, linear_map.averaged_axis
    if axis is None or sample.regressors_among_instruments[axis].any():
        return found
    lower, upper = _from_the_pilot(_doubly_robust, fitted, linear_map, critical)
    lower, upper = np.minimum(found.lower, lower), np.maximum(found.upper, upper)
    se = np.maximum(found.se, (upper - lower) / (2 * critical * _MOST_DISAGREEMENT))
    return Intervals(found.estimate, lower, upper, se)


def _within(bound: float | None, fitted: Fitted, linear_map: LinearMap, critical: float) -> Intervals:
    """Around the fit's own estimate, whose distance from the ridge estimate adds to the bias."""
    estimate = fitted.value(linear_map)
    bias, noise = _from_the_pilot(ridge_error, fitted, linear_map, bound, critical)
    allowance = allowance_for(bias + np.abs(estimate - noise.values), noise.sd, critical)
    below, above = noise.half_widths(critical)
    lower, upper = estimate - allowance - below, estimate + allowance + above
    se = np.maximum(noise.sd + allowance / critical, (upper - lower) / (2 * critical * _MOST_DISAGREEMENT))
    return Intervals(estimate, lower, upper, se)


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
