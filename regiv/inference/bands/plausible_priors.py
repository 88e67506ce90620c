"""The envelope of the posterior bands of all the priors on phi's curvature that the instrument allows.

The nonlinear part of phi has coefficients theta, and the clear directions have moments c = K theta + noise.
Each prior is

    theta ~ share * N(the regression's mean, its covariance) + N(0, size * var(y) * D)

for a share of 0 or 1 and any size. A prior is plausible unless the likelihood of c under it falls far below
the best. So the regression narrows a band only as far as the instrument confirms it, and the size is an upper
confidence limit, not an estimate.

A Gaussian prior spreads its roughness evenly, so a kink has an allowance of its own. And fine features can be
large where the coarse ones happen to be small. For the regression to miss them, U must cancel them, so the
allowance for bias is never less than a share of the confounding that the data show.

docs/methods/bands.md has the method, and docs/methods/constants.md the study behind the constants.
"""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.stacking import times
from regiv.inference.bands.limits import Limits
from regiv.inference.critical_values import pointwise_critical_value, uniform_critical_value
from regiv.inference.fitted import CurvaturePrior, Pilot
from regiv.inference.weak_instruments import SamplingError, joint_covariance

SIZES = np.append(0, 10 ** np.arange(-4, 6.1, 0.25))
# With a share of 1, D is the identity. Otherwise it grows as this power of the rank, up to this rank, which
# leaves the variances there falling about as 1 / rank.
ROUGH_POWER, ROUGH_UNTIL = 4.0, 5.0
# The instrument confirms the regression if that predicts c better than a line does, and within this much log
# likelihood of the best prior. The power is then 0, and so much of the drop and of HIDDEN_SHARE is left.
CONFIRMING_DROP, LEFT_IF_CONFIRMED = 3.0, 1 / 3
# At the level of 95%, a plausible prior's log likelihood is within DROP + FURTHER_DROP / m of the best, for m
# directions. Few directions can all be small by chance, as the even ones are for an odd phi.
DROP, FURTHER_DROP = 0.25, 2.25
# A slope averages over the curvature, so its drop is small however few the directions.
DROP_FOR_SLOPES = 0.5
# The root mean square of the curvature that U may hide, over that of the confounding that the data show, were
# U all confounding. It falls with the confounding's share in the variance of U. It is spread evenly over this
# many of the smoothest functions for each regressor.
HIDDEN_SHARE, HIDDEN_FUNCTIONS = 1.4, 8
# No function counts as varying less than this in the data, relative to the smoothest.
_LEAST_VARIATION = 1e-6
# At a kink the coefficients fall as 1 / rank^2, so what a fit smooths away there is about as large as what it
# has from the upper half of the ranks that it resolves. That part, times this, adds to the bias.
KINK_MULTIPLE = 1.5
# For data without noise, over the variance of y.
_LEAST_NOISE = 1e-14

_Positions = NDArray[np.intp]


class _Posteriors(NamedTuple):
    """Of some values. The first axis is for the priors, and the second for the values.

    of_bias, of_noise: the two parts of the variance.
    loadings: on the errors of the unpenalised coefficients and of c.
    """

    means: Array
    of_bias: Array
    of_noise: Array
    loadings: Array


def hidden_curvature(pilot: Pilot) -> float:
    """The root mean square of the curvature that U may hide."""
    if pilot.prior is None:
        return 0.0
    # The variance of U that the regression's control functions account for.
    confounding = max(pilot.fitted.residual_variance - pilot.prior.unexplained, 0)
    of_u = max(pilot.fitted.residual_variance, _LEAST_NOISE * pilot.prior.y_variance)
    return float(HIDDEN_SHARE * confounding / of_u * np.sqrt(confounding))


class PlausiblePriors:
    """For a fit in which the instrument clearly moves at least one direction besides the slopes."""

    def __init__(self, pilot: Pilot) -> None:
        fitted, prior = pilot.fitted, cast(CurvaturePrior, pilot.prior)
        problem, self._clear = fitted.problem, fitted.identification.identified_shapes
        self._fitted, self._prior, clear = fitted, prior, slice(self._clear)
        joint = joint_covariance(fitted)[0, :, 0]
        self._free = len(joint) - len(problem.s)
        self._noise = joint[: self._free + self._clear, : self._free + self._clear]

        # s^2 overstates the square of the true singular value by its noise level.
        spurious = 0 if fitted.features.exogenous else problem.noise_level[clear]
        to_coordinates = problem.V.T @ prior.basis
        self._operator = np.sqrt(problem.s[clear] ** 2 - spurious)[:, None] * to_coordinates[clear]
        self._shares, self._sizes = (own.ravel() for own in np.meshgrid([0.0, 1.0], SIZES * prior.y_variance))
        dimension = fitted.features.sample.regressor_count
        ranks = np.arange(1, len(prior.mean) + 1) ** (1 / dimension)
        self._decays = np.minimum(ranks, ROUGH_UNTIL) ** (ROUGH_POWER * (1 - self._shares[:, None]))
        resolved = prior.degrees ** (1 / dimension)
        finest = KINK_MULTIPLE * prior.estimate / (1 + (resolved / 2 / ranks) ** 4)
        # Its coefficients are off together, as at a kink, and each by itself, so that no point is spared.
        self._of_a_kink = np.outer(finest, finest) + np.diag(finest**2)
        self._variances_of_c = (
            self._noise.diagonal()[self._free :] + _LEAST_NOISE * prior.y_variance / problem.n
        )

        self._residual_variance = max(fitted.residual_variance, _LEAST_NOISE * prior.y_variance)
        self._inflations: Array = np.ones(len(self._sizes))
        self._condition()
        confirmation = self._confirmation()
        self._left = 1 - confirmation * (1 - LEFT_IF_CONFIRMED)
        if confirmation:
            self._decays **= 1 - confirmation
            self._condition()
        self._hidden: Array = np.zeros_like(prior.covariance)
        if not fitted.features.exogenous:
            gram = to_coordinates.T @ problem.moments.regressors @ to_coordinates
            self._hidden = self._hidden_covariance(
                (self._left * hidden_curvature(pilot)) ** 2, gram.diagonal()
            )
            self._inflations = self._inflated(to_coordinates, gram)
            self._condition()

    def _confirmation(self) -> float:
        """From 0 to 1, over one unit of log likelihood. The first two priors have no size."""
        # One moment agrees with the regression too easily by chance.
        if self._clear == 1:
            return 0.0
        line, regression = self._log_likelihoods[:2]
        rival = max(line, self._log_likelihoods.max() - CONFIRMING_DROP)
        return float(np.clip(regression - rival, 0, 1))

    def _condition(self) -> None:
        """On c. Its noise is taken as uncorrelated, since few clusters could not show more."""
        problem, operator = self._fitted.problem, self._operator
        shares, sizes = self._shares[:, None, None], self._sizes[:, None, None]
        self._with_c = shares * (operator @ self._prior.covariance) + sizes * self._decays[:, None] * operator
        # In units of the noise, whose size differs by many orders between the directions.
        scale = np.sqrt(self._inflations[:, None] * self._variances_of_c)
        signal, axes = np.linalg.eigh(self._with_c @ operator.T / scale[:, :, None] / scale[:, None])
        variances, whitening = 1 + np.maximum(signal, 0), axes / scale[:, :, None]
        innovations = problem.c[: self._clear] - self._shares[:, None] * (operator @ self._prior.mean)
        rotated = np.einsum("hi,hij->hj", innovations, whitening)
        self._log_likelihoods = -(rotated**2 / variances + np.log(variances * scale**2)).sum(axis=1) / 2
        self._inverses, self._innovations = (whitening / variances[:, None]) @ whitening.mT, innovations

    def _updated(self, priors: slice | _Positions) -> tuple[Array, Array]:
        """Under these priors, the posterior means of theta, and their responses to c."""
        responses = self._with_c[priors].mT @ self._inverses[priors]
        means = self._shares[priors, None] * self._prior.mean + times(responses, self._innovations[priors])
        return means, responses

    def _inflated(self, to_coordinates: Array, gram: Array) -> Array:
        """U holds whatever of phi the fit misses, and that mean square adds to the residuals'."""
        fitted, prior = self._fitted, self._prior
        regressors = fitted.problem.moments.regressors
        means, responses = self._updated(slice(None))
        distances = means @ to_coordinates.T - fitted.coordinates
        before = self._shares * np.sum(gram * prior.covariance) + self._sizes * (
            self._decays @ gram.diagonal()
        )
        learnt = np.einsum("hij,hji->h", self._with_c @ gram, responses)
        missed = np.vecdot(distances @ regressors, distances) + np.maximum(before - learnt, 0)
        inflations: Array = 1 + missed / self._residual_variance
        return inflations

    def _hidden_covariance(self, hidden: float, mean_squares: Array) -> Array:
        """That of theta given c, under a prior whose curves have the mean square `hidden`."""
        count = min(round(HIDDEN_FUNCTIONS * self._fitted.features.sample.regressor_count), len(mean_squares))
        variances = hidden / count / np.maximum(mean_squares, _LEAST_VARIATION * mean_squares[0])
        variances[count:] = 0
        with_c = variances[:, None] * self._operator.T
        of_c = self._operator @ with_c + np.diag(self._variances_of_c)
        covariance: Array = np.diag(variances) - with_c @ np.linalg.solve(of_c, with_c.T)
        return covariance

    def _plausible(self, level: float, is_slope: bool) -> _Positions:
        """Their positions. The drop grows with the level, as that of a likelihood-ratio test does."""
        directions = max(self._fitted.identification.effective_shapes, 1)
        drop = DROP_FOR_SLOPES if is_slope else DROP + FURTHER_DROP / directions
        drop *= self._left
        drop *= (pointwise_critical_value(level) / pointwise_critical_value(0.95)) ** 2
        return np.flatnonzero(self._log_likelihoods >= self._log_likelihoods.max() - drop)

    def _posteriors(self, linear_map: LinearMap, priors: _Positions) -> _Posteriors:
        """An error is the noise in the moments that it uses, plus the prior's spread in what it misses."""
        rows = linear_map.penalised @ self._prior.basis
        means, of_theta = self._updated(priors)
        responses = rows @ of_theta
        missed = rows - responses @ self._operator
        loadings = np.empty((len(priors), len(rows), len(self._noise)))
        loadings[..., : self._free], loadings[..., self._free :] = linear_map.free, responses
        of_the_prior = times(missed * missed, self._sizes[priors, None] * self._decays[priors])
        shared = missed[is_shared := self._shares[priors] > 0]
        of_the_prior[is_shared] += np.vecdot(shared @ self._prior.covariance, shared)
        of_a_kink = np.vecdot(rows @ self._of_a_kink, rows)
        return _Posteriors(
            linear_map.offset + means @ rows.T,
            np.maximum(of_the_prior + of_a_kink, np.vecdot(rows @ self._hidden, rows)),
            self._inflations[priors, None] * np.maximum(np.vecdot(loadings @ self._noise, loadings), 0),
            loadings,
        )

    def _sampling_error(self, linear_map: LinearMap, loadings: Array) -> SamplingError:
        """That of one prior's posterior means, which tells what few clusters or a weak slope add."""
        problem, clear = self._fitted.problem, slice(self._clear)
        penalised = loadings[:, self._free :] / problem.s[clear] @ problem.V[:, clear].T
        return SamplingError(self._fitted, linear_map._replace(penalised=penalised), 1.0)

    def limits(self, linear_map: LinearMap, level: float, is_band: bool) -> list[Limits | None]:
        """Those for each value by itself; for a band, first those for all at once. None if unbounded."""
        priors, pointwise = self._plausible(level, linear_map.is_slope), pointwise_critical_value(level)
        found = self._posteriors(linear_map, priors)
        noisiest = int(found.of_noise.sum(axis=1).argmax())
        noise = self._sampling_error(linear_map, found.loadings[noisiest])
        # A map that is itself a sample mean adds an error of its own.
        of_the_mean = noise.variances - found.of_noise[noisiest] / self._inflations[priors[noisiest]]
        of_noise = np.maximum(found.of_noise + of_the_mean, 0)
        lowest, highest = found.means.min(axis=0), found.means.max(axis=0)

        def at(critical: float) -> Limits | None:
            if is_band and noise.leaves_a_slope_open(critical):
                return None
            below, above = (
                np.sqrt(pointwise**2 * found.of_bias + _stretched(of_noise, own, noise.sd))
                for own in noise.half_widths(critical)
            )
            lower, upper = (found.means - below).min(axis=0), (found.means + above).max(axis=0)
            return Limits(lowest, highest, lowest - lower, upper - highest)

        if not is_band:
            return [at(pointwise)]
        return [
            at(uniform_critical_value(noise.variances, noise.neighbour_covariances(), level)),
            at(pointwise),
        ]


def _stretched(variances: Array, half_width: Array, sd: Array) -> Array:
    """The squared half-widths for these variances, given that for one standard deviation."""
    multiple = np.where(np.isfinite(half_width), half_width, 0) / np.maximum(sd, 1e-150)
    return np.where(np.isfinite(half_width), variances * multiple**2, np.inf)
