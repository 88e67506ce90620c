"""Ridge estimates for a phi of bounded roughness, and the worst that their bias can be.

The moments less K phi are exactly a mean of b_i U_i. A linear estimate L r of a value l'phi therefore has

    error = L mean(b U) + (L K - l') phi

It is exact on lines. So if the root mean square of phi'' is at most M, the second term is at most M times
a norm of L K - l', however weak the instrument. A band is the estimate plus or minus that bias and a
multiple of the first term's standard error, for the ridge estimate that makes it narrowest.

With `axes` taking the unit ball to the coefficients that the bound allows, direction k of the problem has
prior variance t_k = |V_k' axes|^2, and a moment of variance v_k. Its ridge gain is t / (t s^2 + v).
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.features import LinearMap
from regiv.core.grids import Array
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

    def __init__(self, pilot: Pilot, bound: float) -> None:
        self._fitted, self._bound, problem = pilot.fitted, bound, pilot.fitted.problem
        self._s, self._directions = problem.s[: problem.rank], problem.V[:, : problem.rank]
        self._axes = bound * problem.features.roughness_axes
        # Of the unpenalised coefficients, and then of the directions that have a singular value.
        self._free = len(joint_covariance(self._fitted)[0]) - len(problem.s)
        used = slice(self._free + problem.rank)
        self._covariance = joint_covariance(self._fitted)[0, used, 0, used]

        unseen = math.sqrt(1 - (pilot.roughness / bound) ** 2) if bound > pilot.roughness else 0.0
        self._signal = 1 - unseen * (1 - self._signal_shares())
        self.inflation = self._inflation(unseen) if unseen and len(problem.V) else 1.0

    def _signal_shares(self) -> Array:
        """Of each s_k^2; nothing, for a direction that does not stand clear of the noise."""
        problem = self._fitted.problem
        if problem.features.exogenous:
            return np.ones(problem.rank)
        clear = np.arange(problem.rank) < self._fitted.identification.identified_shapes
        return np.where(clear, 1 - problem.noise_level / self._s**2, 0)

    def _gains(self, scales: Array, inflation: float) -> Array:
        """A row for each scale. A direction that noise in K made copies the bias of OLS: it gets none."""
        weights = self._fitted.problem.trust * self._signal
        priors = scales[:, None] * ((self._directions.T @ self._axes) ** 2).sum(axis=1) * weights
        variances = inflation * self._covariance.diagonal()[self._free :]
        gains: Array = priors / np.maximum(priors * self._s**2 * self._signal + variances, 1e-300)
        return gains

    def _inflation(self, unseen: float) -> float:
        """1 + the variance of the largest unseen curve that the instrument leaves, over the residuals'."""
        problem, inflation = self._fitted.problem, 1.0
        # More noise hides more curvature from the instrument, and so adds noise in its turn.
        for _ in range(3):
            (pinned,) = self._gains(np.ones(1), inflation) * self._s**2 * self._signal
            left = unseen * problem.V.T @ self._axes
            left[: problem.rank] *= 1 - pinned[:, None]
            largest = np.linalg.eigvalsh(left.T @ problem.moments.regressors @ left)[-1]
            inflation = 1 + float(largest) / max(self._fitted.residual_variance, 1e-300)
        return inflation

    def narrowest(self, linear_map: LinearMap, critical: float) -> tuple[LinearMap, Array]:
        """For each value, the estimate with the least bias + critical * sd; and that worst bias.

        The estimates come as a map that is to be applied to the coordinates s c.
        """
        between_knots = (
            self._bound**2 * linear_map.unspanned if self._bound and linear_map.unspanned is not None else 0
        )

        # These have the axes (ridge estimates, values, ...).
        filtered = (linear_map.penalised @ self._directions) * self._gains(_PRIOR_SCALES, self.inflation)[
            :, None
        ]
        caught = (filtered * self._s**2 * self._signal) @ (self._directions.T @ self._axes)
        missed = linear_map.penalised @ self._axes - caught
        biases = np.sqrt(np.vecdot(missed, missed) + between_knots)
        loadings = np.empty((*biases.shape, len(self._covariance)))
        loadings[..., : self._free], loadings[..., self._free :] = linear_map.free, filtered * self._s
        sd = np.sqrt(self.inflation * np.maximum(np.vecdot(loadings @ self._covariance, loadings), 0))

        # A blend of the narrowest few, so that neighbouring values get similar estimates.
        half_widths = np.where(np.isfinite(biases), biases, 0) + critical * sd + 1e-300
        weights = scipy.special.softmax(-_SHARPNESS * np.log(half_widths), axis=0)[..., None]
        filtered, missed = (weights * filtered).sum(axis=0), (weights * missed).sum(axis=0)
        bias = np.sqrt(np.vecdot(missed, missed) + between_knots)
        return linear_map._replace(penalised=filtered @ self._directions.T), bias


class RidgeError(NamedTuple):
    """The most that the bias of the narrowest ridge estimate can be, and its values with their noise."""

    bias: Array
    noise: SamplingError


def ridge_error(pilot: Pilot, linear_map: LinearMap, bound: float, critical: float) -> RidgeError:
    """`critical` is about the multiple of the noise that will be added."""
    ridge = pilot.fitted.cache.get((Ridge, bound), lambda: Ridge(pilot, bound))
    shrunken, bias = ridge.narrowest(linear_map, critical)
    return RidgeError(bias, SamplingError(pilot.fitted, shrunken, ridge.inflation))


def band_limits(pilot: Pilot, linear_map: LinearMap, bound: float, level: float) -> list[Limits | None]:
    """Of the uniform and the pointwise band; None for one that is unbounded."""
    pointwise = pointwise_critical_value(level)
    bias, noise = ridge_error(pilot, linear_map, bound, _USUAL_UNIFORM_RATIO * pointwise)

    def limits(critical: float) -> Limits | None:
        if noise.leaves_a_slope_open(critical):
            return None
        allowance = allowance_for(bias, noise.sd, critical)
        return Limits(noise.values - allowance, noise.values + allowance, *noise.half_widths(critical))

    uniform = uniform_critical_value(noise.variances, noise.neighbour_covariances(), level)
    return [limits(uniform), limits(pointwise)]


def allowance_for(bias: Array, sd: Array, critical: float) -> Array:
    """What a bias adds to the half-width, for the same chance of a miss. That is less than the bias itself,
    which cannot lie on both sides at once.
    """
    finite = np.isfinite(bias)
    half_width = bias_aware_half_width(np.where(finite, bias, 0), sd, critical)
    return np.where(finite, np.maximum(half_width - critical * sd, 0), np.inf)
