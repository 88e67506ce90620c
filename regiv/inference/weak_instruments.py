"""Anderson-Rubin and Fieller limits for a linear estimate, however weak the instrument is for the slopes.

Residuals are taken at the estimated slopes. If a value is wrong by e, the slopes are wrong by about e times
their regression kappa on it, and the true errors are U = residual + e kappa'v, where v is the part of z that
the instruments do not move. The estimate's variance is then A + 2 B e + C e^2, and the errors that a test
would accept are those with

    e^2 <= k^2 (A + 2 B e + C e^2)

For a slope these are Fieller's, or Anderson and Rubin's, limits. They tend to the usual k sqrt(A) as the
instrument grows strong, and widen without a jump until they are infinite at k^2 C = 1.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regiv.core.blocks import blocks, pairwise_products, side_by_side
from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.stacking import PerSample, in_a_column
from regiv.inference.covariance import Student
from regiv.inference.fitted import Fitted, moment_features


class JointCovariance(NamedTuple):
    """Of the moments' features times the residual, and times each v in turn; as three blocks."""

    of_moments: Array
    across: Array
    of_first_stage: Array


def joint_covariance(pilot: Fitted) -> JointCovariance:
    def make() -> JointCovariance:
        both = pilot.errors.covariance(scores()) / pilot.problem.n**2
        count = moment_features(next(pilot.problem.rows())).shape[-1]
        return JointCovariance(
            both[..., :count, :count], both[..., :count, count:], both[..., count:, count:]
        )

    def scores() -> Iterator[Array]:
        for rows in pilot.problem.rows():
            factors, features = pilot.residuals(rows)[..., None], moment_features(rows)
            factors = factors if rows.unmoved is None else side_by_side(factors, rows.unmoved)
            for part in blocks(features.shape[-2], factors.shape[-1] * features.shape[-1]):
                yield pairwise_products(factors[..., part, :], features[..., part, :])

    return pilot.cache.get(joint_covariance, make)


def _sampling_covariances(pilot: Fitted, sampling: Array) -> tuple[Array, Array]:
    """For values that are sample means: their covariances with the moments, and their variances."""

    def make() -> tuple[Array, Array, Array]:
        problem, count = pilot.problem, sampling.shape[-1]
        scores = (
            side_by_side(
                sampling[part], (pilot.residuals(rows) / problem.n)[..., None] * moment_features(rows)
            )
            for part, rows in zip(problem.parts, problem.rows(), strict=True)
        )
        covariance = pilot.errors.covariance(scores)[..., :count, :]
        # The array is kept too, so that its id cannot pass to another.
        return covariance[..., count:], np.linalg.diagonal(covariance), sampling

    return pilot.cache.get((_sampling_covariances, id(sampling)), make)[:2]


class SamplingError:
    """That of the values of `linear_map` at the unfiltered coordinates s c, by the residuals of `pilot`.

    `inflation` multiplies the variance that those residuals give.
    """

    def __init__(self, pilot: Fitted, linear_map: LinearMap, inflation: PerSample) -> None:
        linear = Fitted(pilot.problem, np.ones_like(pilot.problem.s), pilot.residuals)
        self._pilot, self._linear, self._map = pilot, linear, linear_map
        self._joint = joint_covariance(pilot)
        self._loadings = linear.loadings(linear_map)
        self._with_moments = self._loadings @ self._joint.of_moments
        self._inflation = in_a_column(inflation)
        self._of_moments = np.maximum(np.vecdot(self._with_moments, self._loadings), 0)
        self.variances = self._inflation * self._of_moments
        if linear_map.sampling is not None:
            with_moments, own = _sampling_covariances(pilot, linear_map.sampling)
            self.variances = np.maximum(self.variances + 2 * np.vecdot(self._loadings, with_moments) + own, 0)
        self.values, self.sd = linear.value(linear_map), np.sqrt(self.variances)

    def neighbour_covariances(self) -> Array:
        covariances = np.vecdot(self._with_moments[..., 1:, :], self._loadings[..., :-1, :])
        return np.asarray(self._inflation * covariances)

    @property
    def _slopes(self) -> slice:
        """Their places among the moments. Each has a v."""
        moments, times_v = self._joint.across.shape[-2:]
        end = moments - self._pilot.problem.s.shape[-1]
        return slice(end - times_v // moments, end)

    @cached_property
    def _b_and_c(self) -> tuple[Array, Array]:
        kappa = self._with_moments[..., self._slopes] / np.maximum(self._of_moments, 1e-300)[..., None]
        on_v = pairwise_products(kappa, self._loadings)
        b = np.vecdot(self._loadings @ self._joint.across, on_v)
        c = np.vecdot(on_v @ self._joint.of_first_stage, on_v)
        return b, in_a_column(self._linear.features.slopes.selection_factor) * c

    @cached_property
    def _student(self) -> Student:
        return self._linear.student(self._map)

    def _student_of_slopes(self) -> Student:
        problem, slopes = self._pilot.problem, self._slopes
        if not len(free := np.eye(slopes.stop)[slopes]):
            return Student()
        free = np.broadcast_to(free, problem.s.shape[:-1] + free.shape)
        linear_map = LinearMap(np.zeros((free.shape[-2], problem.V.shape[-2])), free=free)
        return self._pilot.cache.get(Student, lambda: self._linear.student(linear_map))

    def band_half_widths(self, critical: Array | float) -> tuple[Array, Array]:
        """An open slope leaves a curve unbounded everywhere, though it matters little near the mean of z."""
        is_open = np.any(np.square(critical) * self._b_and_c[1] >= 1, axis=-1, keepdims=True)
        below, above = self.half_widths(critical)
        return np.where(is_open, np.inf, below), np.where(is_open, np.inf, above)

    def half_widths(self, critical: Array | float) -> tuple[Array, Array]:
        """How far below and how far above the estimate the true value may lie."""
        stretch = self._student.stretch(critical) * np.ones_like(self.sd)
        known = np.isfinite(stretch)
        stretch = np.where(known, stretch, 1)
        # A value that rests on few rows has an uncertain variance, but that does not weaken the slopes.
        least = np.minimum(
            stretch, np.atleast_1d(self._student_of_slopes().stretch(critical)).min(axis=-1, keepdims=True)
        )
        squared, further = (critical * least) ** 2, stretch / least
        b, c = self._b_and_c
        bounded = known & (squared * c < 1)
        curvature = np.where(bounded, 1 - squared * c, 1)
        root = np.sqrt((squared * b) ** 2 + squared * self.variances * curvature)
        below, above = further * (root + squared * b) / curvature, further * (root - squared * b) / curvature
        return np.where(bounded, below, np.inf), np.where(bounded, above, np.inf)
