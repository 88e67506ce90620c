"""How the instruments move the linear part of the regressors, and whether that is more than noise.

With whitened instruments b and a smoother Omega, the instrument for z is its fit q = b' Omega mean(b z').
That fit holds each row's own z, which draws the slope toward least squares: by about
(d - p - 1) / sqrt(concentration) standard errors, for d instruments in effect and p regressors. Where that
is not negligible, the fit is shrunk by empirical Bayes, and the own-observation terms are taken out.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regiv.core.blocks import product, side_by_side
from regiv.core.features import Slopes
from regiv.core.grids import Array
from regiv.core.stacking import PerSample, common, in_a_column, in_a_matrix, times
from regiv.estimators.operators.two_stage import constants
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.inference.covariance import errors_of


class _Noise(NamedTuple):
    """Of a squared strength that is only noise: its mean, its degrees of freedom and those of that mean.

    along_the_fit: the part of that mean which lies along the fitted combination of the instruments.
    """

    mean: PerSample
    degrees: PerSample = 1.0
    estimated_with: PerSample = np.inf
    along_the_fit: PerSample = 0.0


class FirstStage:
    """The canonical correlations of z with the instruments b' `root`, whose smoother is root root'.

    directions: (x's columns, regressors); the combinations of z, each of unit variance.
    strength: how far the instruments move each, largest first.
    exogenous: how many of the first directions are instruments themselves.
    fit: (instruments, regressors); takes b to the fit of each direction.
    """

    def __init__(self, columns: Columns, root: Array | None = None) -> None:
        self._is_plain, root = root is None, np.eye(columns.cross.shape[-2]) if root is None else root
        self._columns, self._root, self._errors = columns, root, errors_of(columns.sample)
        self._parts = columns.sample.parts(columns.width)
        samples, dimension = columns.cross.shape[:-2], columns.regressors.dimension
        self._dimension = dimension
        linear, unit_z = slice(1, 1 + dimension), columns.regressors.to_unit_z
        self._left, strength, right = np.linalg.svd(root.mT @ columns.cross[..., linear] @ unit_z)
        self.directions = np.zeros((*samples, columns.size, dimension))
        self.directions[..., linear, :] = unit_z @ right.mT
        self.strength = np.zeros((*samples, dimension))
        self.strength[..., : strength.shape[-1]] = strength
        self.fit = root @ (root.mT @ (columns.cross @ self.directions))
        moved_entirely = self.strength > 1 - constants.EXOGENOUS_TOLERANCE
        self.exogenous = dimension if columns.sample.exogenous else common(moved_entirely.sum(axis=-1))

    @cached_property
    def instruments(self) -> PerSample:
        """Their number in effect."""
        return np.vecdot(self._columns.variances, np.vecdot(self._root, self._root))

    def _smoothed(self, b: Array) -> Array:
        return b if self._is_plain else product(b, self._root)

    def residuals(self, x: Array, b: Array) -> Array:
        """Of each direction, from a fit without the row's own term; an instrument may be one row's dummy."""
        smoothed = self._smoothed(b)
        leverage = np.einsum("...j,...j", smoothed, smoothed)[..., None] / self._columns.controls.rows
        residuals: Array = (1 + leverage) * (x @ self.directions) - b @ self.fit
        return residuals

    @cached_property
    def _noise(self) -> list[_Noise]:
        return [self._noise_in(k) for k in range(self._dimension)]

    def _noise_in(self, k: int) -> _Noise:
        """If the instruments from the k-th on did not move direction k, its squared strength would be the
        squared norm of noise with some covariance C: about trace(C) times an F with trace(C)^2 / trace(C^2)
        degrees of freedom.
        """
        if k >= self._left.shape[-1]:
            return _Noise(np.inf)
        if k < self.exogenous:
            return _Noise(0.0)
        columns, errors, to_tested = self._columns, self._errors, self._root @ self._left[..., k:]
        n, controls = columns.controls.rows, columns.controls.count

        fits = []

        def scores() -> Iterator[Array]:
            for part in self._parts:
                x, b = columns[part]
                tested = product(b, to_tested)
                fits.append(columns.sample.weigh(tested[..., :1], part).copy())
                yield self.residuals(x, b)[..., k, None] * tested

        covariance = errors.covariance(scores())
        # An instrument that varies only between clusters uses up a whole cluster of the residuals.
        instruments = (self._smoothed(columns[part][1]) for part in self._parts)
        used = errors.variances(instruments).sum(axis=-1) / n if errors.dependent else 0
        residual_degrees = n - controls - used
        if common(residual_degrees < constants.LEAST_RESIDUAL_DEGREES * n):
            return _Noise(np.inf)
        if common((trace := np.linalg.trace(covariance)) == 0):
            return _Noise(0.0)
        degrees = np.square(trace) / np.sum(covariance**2, axis=(-2, -1))
        of_the_fit = np.atleast_1d(errors.student(fits).degrees)[..., 0]
        estimated_with = np.minimum(
            residual_degrees, degrees * np.maximum(of_the_fit, constants.LEAST_STUDENT_DEGREES)
        )
        divisor = n * residual_degrees
        return _Noise(trace / divisor, degrees, estimated_with, covariance[..., 0, 0] / divisor)

    def _by_direction(self, values: Iterable[PerSample]) -> Array:
        return np.stack([np.broadcast_to(own, self.strength.shape[:-1]) for own in values], axis=-1)

    def _thresholds(self, level: float) -> Array:
        """What each strength would stay below, but for this chance, if it were only noise."""
        quantile = self._errors.mean_square_quantile
        squares = (mean * quantile(degrees, 1 - level, most) for mean, degrees, most, _ in self._noise)
        return np.sqrt(self._by_direction(squares))

    @cached_property
    def critical_strength(self) -> Array:
        """Below this, a slope is reported as weakly identified."""
        return self._thresholds(constants.STRONG_LEVEL)

    @cached_property
    def _relevant_strength(self) -> Array:
        return self._thresholds(constants.RELEVANT_LEVEL)

    @property
    def relevant_count(self) -> int:
        """For how many slopes the first stage is significant."""
        return common(Slopes(self.strength, self._relevant_strength).identified)

    @property
    def fits_each_cluster(self) -> bool:
        """Then no residual is left by which to tell the instruments' effect from the clusters' shocks."""
        if self._columns.sample.cluster is None:
            return False
        return bool(
            common((self.strength[..., -1] > constants.LEAST_STRENGTH) & (self._noise[-1].mean == np.inf))
        )

    def selection_factor(self, own: PerSample) -> PerSample:
        """A factor on the weakest slope's noise, since its fit has picked the best of the instruments.

        It makes the 95% interval infinite just where the first stage stops being significant, and fades
        as the strength grows. `own` is what was taken out of the squared strength.
        """
        threshold, squared_strength = self._relevant_strength[..., -1] ** 2, self.strength[..., -1] ** 2
        if not common((threshold > 0) & (threshold < squared_strength)):
            return 1.0
        noise = self._noise[-1]
        squared_t = np.square(threshold - own) / (threshold + own) / noise.along_the_fit
        single = self._errors.mean_square_quantile(
            1.0, 1 - constants.RELEVANT_LEVEL, noise.estimated_with / noise.degrees
        )
        return 1 + np.maximum(squared_t / single - 1, 0) * (threshold / squared_strength)

    @property
    def _excess(self) -> PerSample:
        return np.maximum(self.instruments - self._dimension - 1, 0)

    @property
    def has_many_instrument_bias(self) -> bool:
        """Whether the own-observation terms of the fit bias the weakest slope noticeably."""
        if not np.any(self._excess):
            return False
        noise = np.maximum(self._noise[-1].mean, constants.TINY)
        concentration = self.strength[..., -1] ** 2 * self.instruments / noise
        return bool(common(self._excess > constants.NEGLIGIBLE_BIAS * np.sqrt(concentration)))

    def own_observation_terms(self) -> Array:
        """(regressors, x's columns): the part of mean(q x') that is each row's, or cluster's, own z and x.

        All of it would overcorrect; p + 1 instruments have no bias to begin with.
        """
        columns = self._columns
        triples = (
            (self._smoothed(b), x @ self.directions, x) for x, b in map(columns.__getitem__, self._parts)
        )
        share = self._excess / self.instruments / (1 - self._share_of_the_controls)
        return np.asarray(self._errors.traces(triples) / columns.controls.rows**2 * in_a_matrix(share))

    @property
    def _share_of_the_controls(self) -> PerSample:
        """What the controls take from a row's, or a cluster's, own terms: their leverage along the fit."""
        columns, controls, fit = self._columns, self._columns.controls.basis[..., 1:], self.fit[..., -1]
        if not controls.size:
            return 0.0
        scores = (controls[part] * times(columns[part][1], fit)[..., None] for part in self._parts)
        taken = (
            self._errors.variances(scores).sum(axis=-1) / self._errors.inflation / columns.controls.rows**2
        )
        share = taken / np.maximum(np.vecdot(columns.variances, fit**2), constants.TINY)
        return np.minimum(share, 1 - constants.LEAST_RESIDUAL_DEGREES)

    def shrunken(self) -> "FirstStage":
        """With the instruments' main effects whole, and their finer features shrunk by empirical Bayes.

        Feature j has prior variance shrinkage * r_j in units of its noise, so that its t statistic has
        variance 1 + shrinkage * r_j.
        """
        columns = self._columns
        main, finer, sizes = columns.main_and_finer()
        noise = self._by_direction(own.mean for own in self._noise) / in_a_column(self.instruments)
        coefficients = finer.mT @ columns.cross @ self.directions
        squared_t = times(coefficients**2, 1 / np.maximum(noise, constants.TINY))
        ratios = constants.SHRINKAGES[:, None] * sizes[..., None, :]
        deviance = (self._dimension * np.log1p(ratios) + squared_t[..., None, :] / (1 + ratios)).sum(axis=-1)
        best = in_a_matrix(constants.SHRINKAGES[deviance.argmin(axis=-1)]) * sizes[..., None, :]
        return FirstStage(columns, side_by_side(main, finer * np.sqrt(best / (1 + best))))
