"""The envelope of the posterior bands under all the plausible priors, of plausible_priors.py."""

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.stacking import groups_of, padded
from regiv.inference.bands.limits import Limits
from regiv.inference.bands.plausible_priors import PlausiblePriors
from regiv.inference.critical_values import pointwise_critical_value, uniform_critical_value
from regiv.inference.fitted import Pilot
from regiv.inference.weak_instruments import SamplingError


def _plausible_priors(pilot: Pilot) -> list[PlausiblePriors]:
    """A stack has one for each count of clear directions."""

    def make() -> list[PlausiblePriors]:
        groups = groups_of(pilot.fitted.identification.identified_shapes)
        return [PlausiblePriors(pilot, clear, some) for clear, some in groups if clear]

    return pilot.fitted.cache.get(PlausiblePriors, make)


def envelope(pilot: Pilot, linear_map: LinearMap, level: float, is_band: bool) -> list[Limits]:
    """The limits for each value by itself; for a band, first those for all at once.

    They are infinite where the instrument clearly moves no direction besides the slopes.
    """
    groups = [(priors.some, priors.posteriors(linear_map, level)) for priors in _plausible_priors(pilot)]
    shape, rank = linear_map.penalised.shape[:-1], pilot.fitted.problem.rank
    responses, lowest, highest = np.zeros((*shape, rank)), np.zeros(shape), np.zeros(shape)
    for some, found in groups:
        responses[some] = padded(found.noisiest, rank)
        lowest[some], highest[some] = found.means.min(axis=-2), found.means.max(axis=-2)
    # One prior's sampling error tells what few clusters or a weak slope add, and what a map adds that is
    # itself a sample mean.
    noise = SamplingError(pilot.fitted, linear_map, responses, 1.0)
    pointwise = pointwise_critical_value(level)
    noises = [
        np.maximum(found.further_noise + noise.variances[some][..., None, :], 0) for some, found in groups
    ]

    def beyond(ends: Array, half_widths: Array, side: int) -> Array:
        """How far the bands reach past the ends, on the lower side for -1 and on the upper for 1."""
        is_bounded, reach = np.isfinite(half_widths), np.full(ends.shape, np.inf)
        multiples = np.where(is_bounded, half_widths, 0) / np.maximum(noise.sd, 1e-150)
        for (some, found), of_noise in zip(groups, noises, strict=True):
            margins = np.sqrt(pointwise**2 * found.of_bias + of_noise * multiples[some][..., None, :] ** 2)
            reach[some] = (side * found.means + margins).max(axis=-2)
        return np.where(is_bounded, reach - side * ends, np.inf)

    def at(critical: Array | float) -> Limits:
        below, above = noise.band_half_widths(critical) if is_band else noise.half_widths(critical)
        return Limits(lowest, highest, beyond(lowest, below, -1), beyond(highest, above, 1))

    if not is_band:
        return [at(pointwise)]
    return [at(uniform_critical_value(noise.variances, noise.neighbour_covariances(), level)), at(pointwise)]
