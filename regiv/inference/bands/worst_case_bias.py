"""Ridge estimates for a phi of bounded roughness, and the worst that their bias can be.

The moments less K phi are exactly a mean of b_i U_i. A linear estimate L r of a value l'phi therefore has

    error = L mean(b U) + (L K - l') phi

It is exact on lines. So if the root mean square of phi'' is at most M, the second term is at most M times
a norm of L K - l', however weak the instrument. A band is the estimate plus or minus that bias and a
multiple of the first term's standard error, for the ridge estimate that makes it narrowest.

With `axes` taking the unit ball to the coefficients that the bound allows, direction k of the problem has
prior variance t_k = |V_k' axes|^2, and a moment of variance v_k. Its ridge gain is t / (t s^2 + v).
"""

from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.stacking import PerSample, in_a_column, in_a_matrix, times
from regiv.inference.bands.limits import Limits
from regiv.inference.critical_values import (
    bias_aware_half_width,
    pointwise_critical_value,
    uniform_critical_value,
)
from regiv.inference.fitted import Pilot
from regiv.inference.weak_instruments import SamplingError, joint_covariance

# The estimates among which the narrowest is sought, as multiples of t.
_PRIOR_SCALES = 10 ** np.arange(-2.5, 2, 0.5)
# In the blend of the narrowest, an estimate that is 1% wider gets 1 / e of the weight.
_SHARPNESS = 100
# Of a uniform critical value to the pointwise one. It serves only to choose among the ridge estimates.
_USUAL_UNIFORM_RATIO = 1.4


class Ridge:
    """The ridge estimates that a pilot's moments give, for one bound on roughness.

    Where the bound allows more roughness than the pilot found, phi may have curvature that the regression
    does not show. U then holds its opposite. So it is larger than the residuals, by the factor `inflation` in
    variance; and it cancels that curvature in whatever part of K is noise.
    """

    def __init__(self, pilot: Pilot, bound: PerSample) -> None:
        fitted = pilot.fitted
        self._problem = problem = fitted.problem
        self._bound = in_a_column(bound)
        self._s, self._directions = problem.s[..., : problem.rank], problem.V[..., : problem.rank]
        self._axes = in_a_matrix(bound) * problem.features.roughness_axes
        self._free, self._covariance, *_ = joint_covariance(fitted)

        found = in_a_column(pilot.roughness)
        seen = np.divide(found, self._bound, out=np.ones_like(found * self._bound), where=self._bound > found)
        unseen = np.sqrt(1 - seen**2)
        self._signal = 1 - unseen * (1 - self._signal_shares(fitted.identification.identified_shapes))
        self.inflation = (
            self._inflation(unseen, fitted.residual_variance) if unseen.any() and problem.V.size else 1.0
        )

    def _signal_shares(self, identified: PerSample) -> Array:
        """Of each s_k^2; nothing, for a direction that does not stand clear of the noise."""
        problem = self._problem
        if problem.features.exogenous:
            return np.ones(problem.rank)
        clear = np.arange(problem.rank) < in_a_column(identified)
        return np.where(clear, 1 - problem.noise_level / self._s**2, 0)

    def _gains(self, scale: Array | float, inflation: PerSample) -> Array:
        """For this multiple of t. A direction that noise in K made copies the bias of OLS: it gets none."""
        weights = self._problem.trust * self._signal
        priors = scale * ((self._directions.mT @ self._axes) ** 2).sum(axis=-1) * weights
        variances = in_a_column(inflation) * np.linalg.diagonal(self._covariance)[..., self._free :]
        gains: Array = priors / np.maximum(priors * self._s**2 * self._signal + variances, 1e-300)
        return gains

    def _inflation(self, unseen: Array, residual_variance: PerSample) -> PerSample:
        """1 + the variance of the largest unseen curve that the instrument leaves, over the residuals'."""
        problem, inflation = self._problem, 1.0
        # More noise hides more curvature from the instrument, and so adds noise in its turn.
        for _ in range(3):
            pinned = self._gains(1.0, inflation) * self._s**2 * self._signal
            left = unseen[..., None] * problem.V.mT @ self._axes
            left[..., : problem.rank, :] *= 1 - pinned[..., None]
            largest = np.linalg.eigvalsh(left.mT @ problem.moments.regressors @ left)[..., -1]
            inflation = 1 + largest / np.maximum(residual_variance, 1e-300)
        return inflation

    def narrowest(self, linear_map: LinearMap, critical: float) -> tuple[Array, Array]:
        """For each value, the estimate with the least bias + critical * sd; and that worst bias.

        The estimates come as their responses to c.
        """
        unspanned = 0 if linear_map.unspanned is None else np.where(self._bound > 0, linear_map.unspanned, 0)
        between_knots = self._bound**2 * unspanned

        # These have a first axis for the ridge estimates, even before a stack's.
        gains = self._gains(np.expand_dims(_PRIOR_SCALES, tuple(range(1, 1 + self._s.ndim))), self.inflation)
        filtered: Array = (linear_map.penalised @ self._directions) * gains[..., None, :]
        caught = (filtered * (self._s**2 * self._signal)[..., None, :]) @ (self._directions.mT @ self._axes)
        missed: Array = linear_map.penalised @ self._axes - caught
        biases = np.sqrt(np.vecdot(missed, missed) + between_knots)
        loadings = np.empty((*biases.shape, self._covariance.shape[-1]))
        loadings[..., : self._free] = linear_map.free
        loadings[..., self._free :] = filtered * self._s[..., None, :]
        variances = np.maximum(np.vecdot(loadings @ self._covariance, loadings), 0)
        sd = np.sqrt(in_a_column(self.inflation) * variances)

        # A blend of the narrowest few, so that neighbouring values get similar estimates.
        half_widths = np.where(np.isfinite(biases), biases, 0) + critical * sd + 1e-300
        log_weights = np.ascontiguousarray(np.moveaxis(-_SHARPNESS * np.log(half_widths), 0, -1))
        weights = scipy.special.softmax(log_weights, axis=-1)
        filtered, missed = (times(np.stack(list(own), axis=-1), weights) for own in (filtered, missed))
        bias = np.sqrt(np.vecdot(missed, missed) + between_knots)
        return filtered * self._s[..., None, :], bias


class RidgeError(NamedTuple):
    """The most that the bias of the narrowest ridge estimate can be, and its values with their noise."""

    bias: Array
    noise: SamplingError


def ridge_error(pilot: Pilot, linear_map: LinearMap, bound: float | None, critical: float) -> RidgeError:
    """`critical` is about the multiple of the noise that will be added. No `bound` means the pilot's own."""
    ridge = pilot.fitted.cache.get(
        (Ridge, bound), lambda: Ridge(pilot, pilot.shown_roughness if bound is None else bound)
    )
    responses, bias = ridge.narrowest(linear_map, critical)
    return RidgeError(bias, SamplingError(pilot.fitted, linear_map, responses, ridge.inflation))


def band_limits(pilot: Pilot, linear_map: LinearMap, bound: float, level: float) -> list[Limits]:
    """Of the uniform and the pointwise band."""
    pointwise = pointwise_critical_value(level)
    bias, noise = ridge_error(pilot, linear_map, bound, _USUAL_UNIFORM_RATIO * pointwise)

    def limits(critical: Array | float) -> Limits:
        allowance = allowance_for(bias, noise.sd, critical)
        return Limits(noise.values - allowance, noise.values + allowance, *noise.band_half_widths(critical))

    uniform = uniform_critical_value(noise.variances, noise.neighbour_covariances(), level)
    return [limits(uniform), limits(pointwise)]


def allowance_for(bias: Array, sd: Array, critical: Array | float) -> Array:
    """What a bias adds to the half-width, for the same chance of a miss. That is less than the bias itself,
    which cannot lie on both sides at once.
    """
    finite = np.isfinite(bias)
    half_width = bias_aware_half_width(np.where(finite, bias, 0), sd, critical)
    return np.where(finite, np.maximum(half_width - critical * sd, 0), np.inf)
