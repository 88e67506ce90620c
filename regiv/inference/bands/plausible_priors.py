"""The priors on phi's curvature that the instrument allows, and the posterior under each.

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

import functools
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.stacking import (
    PerSample,
    Some,
    diagonal_matrix,
    in_a_column,
    in_a_matrix,
    picked,
    times,
)
from regiv.inference.critical_values import pointwise_critical_value
from regiv.inference.fitted import CurvaturePrior, Pilot
from regiv.inference.weak_instruments import joint_covariance

SIZES = np.append(0, 10 ** np.arange(-4, 6.1, 0.25))
# Of each prior. Those without the regression come first.
_SHARES = np.repeat([0.0, 1.0], len(SIZES))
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


class Posteriors(NamedTuple):
    """Of some values. The first three have an axis for the priors, and then one for the values.

    of_bias: the part of the variance that is the prior's.
    noisiest: the responses to c of the means, under the prior that has the most noise in them.
    further_noise: the rest of the variance, less what the residuals give for those responses.
    """

    means: Array
    of_bias: Array
    further_noise: Array
    noisiest: Array


class _Priors(NamedTuple):
    """Each array has an axis for them.

    variances: of the deviation's coefficients. with_c: the covariance of K theta with theta.
    of_signal: that of K theta. whitening: takes the noise in c to unit variances, and K theta to `signal`.
    """

    variances: Array
    with_c: Array
    of_signal: Array
    signal: Array
    whitening: Array

    def joined(self, others: "_Priors") -> "_Priors":
        axis = self.signal.ndim - 2
        return _Priors(*(np.concatenate(both, axis) for both in zip(self, others, strict=True)))


def hidden_curvature(pilot: Pilot) -> PerSample:
    """The root mean square of the curvature that U may hide."""
    if pilot.prior is None:
        return 0.0
    # The variance of U that the regression's control functions account for.
    confounding = np.maximum(pilot.fitted.residual_variance - pilot.prior.unexplained, 0)
    of_u = np.maximum(pilot.fitted.residual_variance, _LEAST_NOISE * pilot.prior.y_variance)
    return HIDDEN_SHARE * confounding / of_u * np.sqrt(confounding)


def _of_these(priors: NDArray[np.intp], values: Array) -> Array:
    """`values` has an axis for all the priors, and `priors` are each sample's positions on it."""
    return values[priors] if priors.ndim == 1 else values[np.arange(len(priors))[:, None], priors]


class PlausiblePriors:
    """For `some` samples, in which the instrument clearly moves `clear` directions besides the slopes."""

    def __init__(self, pilot: Pilot, clear: int, some: Some) -> None:
        fitted, problem = pilot.fitted, pilot.fitted.problem
        self.some, self._clear, self._dimension = some, clear, fitted.features.sample.regressor_count
        self._prior = prior = CurvaturePrior(*map(self._own, cast(CurvaturePrior, pilot.prior)))
        self._effective_shapes = self._own(fitted.identification.effective_shapes)
        self._free, covariance, *_ = joint_covariance(fitted)
        self._noise = self._own(covariance[..., : self._free + clear, : self._free + clear])
        least_noise = _LEAST_NOISE * in_a_column(prior.y_variance)
        self._variances_of_c = np.linalg.diagonal(self._noise)[..., self._free :] + least_noise / problem.n

        s, c = self._own(problem.s[..., :clear]), self._own(problem.c[..., :clear])
        # s^2 overstates the square of the true singular value by its noise level.
        spurious = 0 if fitted.features.exogenous else self._own(problem.noise_level[..., :clear])
        to_coordinates = self._own(problem.V).mT @ prior.basis
        self._operator = np.sqrt(s**2 - spurious)[..., None] * to_coordinates[..., :clear, :]
        predicted = times(self._operator, prior.mean)
        self._innovations = c[..., None, :] - _SHARES[:, None] * predicted[..., None, :]
        self._sizes = SIZES[:, None] * in_a_matrix(prior.y_variance)
        self._ranks = np.arange(1, prior.mean.shape[-1] + 1) ** (1 / self._dimension)

        with_the_regression, no_inflation = self._with_the_regression(), np.ones(self._innovations.shape[:-1])
        self._priors = self._without_the_regression(ROUGH_POWER).joined(with_the_regression)
        self._condition(no_inflation)
        confirmation = self._confirmation()
        self._left = 1 - confirmation * (1 - LEFT_IF_CONFIRMED)
        if np.any(confirmation):
            self._priors = self._without_the_regression(ROUGH_POWER * (1 - confirmation)).joined(
                with_the_regression
            )
            self._condition(no_inflation)
        self._hidden: Array = np.zeros_like(prior.covariance)
        if not fitted.features.exogenous:
            regressors = self._own(problem.moments.regressors)
            gram = to_coordinates.mT @ regressors @ to_coordinates
            hidden = np.square(self._left * self._own(hidden_curvature(pilot)))
            self._hidden = self._hidden_covariance(hidden, np.linalg.diagonal(gram))
            missed = self._missed_by(self._own(fitted.coordinates), to_coordinates, regressors, gram)
            self._condition(
                1 + missed / np.maximum(in_a_column(self._own(fitted.residual_variance)), least_noise)
            )

    def _own(self, values: PerSample) -> Array:
        return picked(values, self.some)

    def _confirmation(self) -> PerSample:
        """From 0 to 1, over one unit of log likelihood. The first prior of each share has no size."""
        # One moment agrees with the regression too easily by chance.
        if self._clear == 1:
            return 0.0
        line, regression = self._log_likelihoods[..., 0], self._log_likelihoods[..., len(SIZES)]
        rival = np.maximum(line, self._log_likelihoods.max(axis=-1) - CONFIRMING_DROP)
        return np.clip(regression - rival, 0, 1)

    def _principal_axes(self, of_signal: Array) -> tuple[Array, Array]:
        """In units of the noise, whose size differs by many orders between the directions."""
        scale = np.sqrt(self._variances_of_c)[..., None, :, None]
        signal, axes = np.linalg.eigh(of_signal / scale / scale.mT)
        return np.maximum(signal, 0), axes / scale

    def _with_the_regression(self) -> _Priors:
        operator, variances = self._operator[..., None, :, :], self._sizes * np.ones_like(self._ranks)
        with_c = operator @ self._prior.covariance[..., None, :, :] + self._sizes[..., None] * operator
        of_signal = with_c @ operator.mT
        return _Priors(variances, with_c, of_signal, *self._principal_axes(of_signal))

    def _without_the_regression(self, power: PerSample) -> _Priors:
        """They are multiples of one another, so one decomposition serves all."""
        decay = np.exp(in_a_matrix(power) * np.log(np.minimum(self._ranks, ROUGH_UNTIL)))
        operator, sizes = self._operator[..., None, :, :], self._sizes[..., None]
        with_c = decay[..., None, :] * operator
        signal, axes = self._principal_axes(of_signal := with_c @ operator.mT)
        whitening = np.repeat(axes, len(SIZES), axis=-3)
        return _Priors(
            self._sizes * decay, sizes * with_c, sizes * of_signal, self._sizes * signal, whitening
        )

    def _condition(self, inflations: Array) -> None:
        """On c. Its noise is taken as uncorrelated, since few clusters could not show more."""
        whitening, variances = self._priors.whitening, inflations[..., None] + self._priors.signal
        rotated = times(whitening.mT, self._innovations)
        self._log_likelihoods = -(rotated**2 / variances + np.log(variances)).sum(axis=-1) / 2
        self._inflations, self._inverses = inflations, (whitening / variances[..., None, :]) @ whitening.mT

    def _missed_by(self, coordinates: Array, to_coordinates: Array, regressors: Array, gram: Array) -> Array:
        """Under each prior, the mean square of what the fit misses of phi, which U then holds too."""
        prior, responses = self._prior, self._inverses @ self._priors.with_c
        means = _SHARES[:, None] * prior.mean[..., None, :] + times(responses.mT, self._innovations)
        distances = means @ to_coordinates.mT - coordinates[..., None, :]
        shared = in_a_column((gram * prior.covariance).sum(axis=(-2, -1)))
        before = _SHARES * shared + times(self._priors.variances, np.linalg.diagonal(gram))
        learnt = np.vecdot(self._priors.with_c @ gram[..., None, :, :], responses).sum(axis=-1)
        missed: Array = np.vecdot(distances @ regressors, distances) + np.maximum(before - learnt, 0)
        return missed

    def _hidden_covariance(self, hidden: PerSample, mean_squares: Array) -> Array:
        """That of theta given c, under a prior whose curves have the mean square `hidden`."""
        count = min(round(HIDDEN_FUNCTIONS * self._dimension), mean_squares.shape[-1])
        variances = (
            in_a_column(hidden) / count / np.maximum(mean_squares, _LEAST_VARIATION * mean_squares[..., :1])
        )
        variances[..., count:] = 0
        with_c = variances[..., None] * self._operator.mT
        of_c = self._operator @ with_c + diagonal_matrix(self._variances_of_c)
        covariance: Array = diagonal_matrix(variances) - with_c @ np.linalg.solve(of_c, with_c.mT)
        return covariance

    def _variances_from_a_kink(self, rows: Array) -> Array:
        """Its coefficients are off together, and each by itself too, so that no point is spared."""
        resolved = in_a_column(self._prior.degrees) ** (1 / self._dimension)
        finest = KINK_MULTIPLE * self._prior.estimate / (1 + (resolved / 2 / self._ranks) ** 4)
        return np.asarray(times(rows, finest) ** 2 + times(rows**2, finest**2))

    def _plausible(self, level: float, is_slope: bool) -> NDArray[np.intp]:
        """Their positions. The drop grows with the level, as that of a likelihood-ratio test does.

        In a stack, a sample that has fewer than others repeats its first.
        """
        drop = DROP_FOR_SLOPES if is_slope else DROP + FURTHER_DROP / np.maximum(self._effective_shapes, 1)
        drop = drop * self._left * (pointwise_critical_value(level) / pointwise_critical_value(0.95)) ** 2
        is_plausible = self._log_likelihoods >= in_a_column(self._log_likelihoods.max(axis=-1) - drop)
        counts = is_plausible.sum(axis=-1, keepdims=True)
        positions = np.argsort(~is_plausible, stable=True)[..., : counts.max()]
        return np.where(np.arange(counts.max()) < counts, positions, positions[..., :1])

    def posteriors(self, linear_map: LinearMap, level: float) -> Posteriors:
        """An error is the noise in the moments that it uses, plus the prior's spread in what it misses.

        For a value l'theta, a prior covariance S and the response r to c, that spread is
        (l - K'r)' S (l - K'r) = l'Sl - r'(2 KSl - KSK'r).
        """
        prior, priors = self._prior, self._plausible(level, linear_map.is_slope)
        of_these, shares = functools.partial(_of_these, priors), _SHARES[priors, None]
        rows = self._own(linear_map.penalised) @ prior.basis
        # These have the axes (priors, moments, values).
        values = np.ascontiguousarray(rows.mT)[..., None, :, :]
        with_c = of_these(self._priors.with_c) @ values
        responses = of_these(self._inverses) @ with_c
        free = self._own(cast(Array, linear_map.free).mT)[..., None, :, :]
        loadings = np.concatenate([np.broadcast_to(free, priors.shape + free.shape[-2:]), responses], axis=-2)

        shared = np.vecdot(rows @ prior.covariance, rows)[..., None, :]
        before = shares * shared + of_these(self._priors.variances @ (rows**2).mT)
        learnt = (responses * (2 * with_c - of_these(self._priors.of_signal) @ responses)).sum(axis=-2)
        of_the_prior = np.maximum(before - learnt, 0) + self._variances_from_a_kink(rows)[..., None, :]
        of_bias = np.maximum(of_the_prior, np.vecdot(rows @ self._hidden, rows)[..., None, :])
        of_noise = np.maximum((loadings * (self._noise[..., None, :, :] @ loadings)).sum(axis=-2), 0)

        means = self._own(linear_map.offset)[..., None, :] + shares * times(rows, prior.mean)[..., None, :]
        means += times(responses.mT, of_these(self._innovations))
        inflated = of_these(self._inflations)[..., None] * of_noise
        noisiest = inflated.sum(axis=-1).argmax(axis=-1, keepdims=True)
        further_noise = inflated - _of_these(noisiest, of_noise)
        return Posteriors(means, of_bias, further_noise, _of_these(noisiest, responses)[..., 0, :, :].mT)
