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
from typing import NamedTuple, cast

import numpy as np

from regiv.core.blocks import blocks, pairwise_products, side_by_side
from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.stacking import PerSample, in_a_column, times
from regiv.inference.fitted import Fitted, moment_features
from regiv.inference.student import Student


class JointCovariance(NamedTuple):
    """Of the moments' features times the residual, and times each v in turn; as three blocks.

    The moments are the `free` coefficients, and then those of c that have a singular value.
    """

    free: int
    of_moments: Array
    across: Array
    of_first_stage: Array

    @property
    def slopes(self) -> slice:
        """Their places among the moments. Each has a v."""
        moments, times_v = self.across.shape[-2:]
        return slice(self.free - times_v // moments, self.free)


def joint_covariance(pilot: Fitted) -> JointCovariance:
    problem = pilot.problem

    def make() -> JointCovariance:
        free = cast(Array, next(problem.rows()).free).shape[-1]
        count = free + problem.rank
        both = pilot.errors.covariance(scores(count)) / problem.n**2
        return JointCovariance(
            free, both[..., :count, :count], both[..., :count, count:], both[..., count:, count:]
        )

    def scores(count: int) -> Iterator[Array]:
        for rows in problem.rows():
            factors, features = pilot.residuals(rows)[..., None], moment_features(rows, count)
            factors = factors if rows.unmoved is None else side_by_side(factors, rows.unmoved)
            for part in blocks(features.shape[-2], factors.shape[-1] * features.shape[-1]):
                yield pairwise_products(factors[..., part, :], features[..., part, :])

    return pilot.cache.get(joint_covariance, make)


def _sampling_covariances(pilot: Fitted, sampling: Array) -> tuple[Array, Array]:
    """For values that are sample means: their covariances with the moments, and their variances."""

    def make() -> tuple[Array, Array, Array]:
        problem, count = pilot.problem, sampling.shape[-1]
        moments = joint_covariance(pilot).of_moments.shape[-1]
        scores = (
            side_by_side(
                sampling[part],
                (pilot.residuals(rows) / problem.n)[..., None] * moment_features(rows, moments),
            )
            for part, rows in zip(problem.parts, problem.rows(), strict=True)
        )
        covariance = pilot.errors.covariance(scores)[..., :count, :]
        # The array is kept too, so that its id cannot pass to another.
        return covariance[..., count:], np.linalg.diagonal(covariance), sampling

    return pilot.cache.get((_sampling_covariances, id(sampling)), make)[:2]


def _student_of_slopes(pilot: Fitted) -> Student:
    joint = joint_covariance(pilot)
    if not len(each := np.eye(joint.free)[joint.slopes]):
        return Student()
    loadings = np.broadcast_to(each, pilot.problem.s.shape[:-1] + each.shape)
    return pilot.cache.get(Student, lambda: pilot.student_of(loadings))


class SamplingError:
    """That of estimates of a map's values, which have these `responses` to c, by the residuals of `pilot`.

    `inflation` multiplies the variance that those residuals give.
    """

    def __init__(self, pilot: Fitted, linear_map: LinearMap, responses: Array, inflation: PerSample) -> None:
        joint, problem = joint_covariance(pilot), pilot.problem
        self._loadings = loadings = np.concatenate([cast(Array, linear_map.free), responses], axis=-1)
        self._with_moments, self._inflation = loadings @ joint.of_moments, in_a_column(inflation)
        of_moments = np.maximum(np.vecdot(self._with_moments, loadings), 0)
        self.variances = self._inflation * of_moments
        if linear_map.sampling is not None:
            with_moments, own = _sampling_covariances(pilot, linear_map.sampling)
            self.variances = np.maximum(self.variances + 2 * np.vecdot(loadings, with_moments) + own, 0)
        self.values = linear_map.offset + times(responses, problem.c[..., : problem.rank])
        self.sd = np.sqrt(self.variances)

        kappa = self._with_moments[..., joint.slopes] / np.maximum(of_moments, 1e-300)[..., None]
        on_v, selection = pairwise_products(kappa, loadings), problem.features.slopes.selection_factor
        self._b = np.vecdot(loadings @ joint.across, on_v)
        self._c = in_a_column(selection) * np.vecdot(on_v @ joint.of_first_stage, on_v)
        self._student, self._student_of_slopes = pilot.student_of(loadings), _student_of_slopes(pilot)

    def neighbour_covariances(self) -> Array:
        covariances = np.vecdot(self._with_moments[..., 1:, :], self._loadings[..., :-1, :])
        return np.asarray(self._inflation * covariances)

    def band_half_widths(self, critical: Array | float) -> tuple[Array, Array]:
        """An open slope leaves a curve unbounded everywhere, though it matters little near the mean of z."""
        is_open = np.any(np.square(critical) * self._c >= 1, axis=-1, keepdims=True)
        below, above = self.half_widths(critical)
        return np.where(is_open, np.inf, below), np.where(is_open, np.inf, above)

    def half_widths(self, critical: Array | float) -> tuple[Array, Array]:
        """How far below and how far above the estimate the true value may lie."""
        stretch = self._student.stretch(critical) * np.ones_like(self.sd)
        known = np.isfinite(stretch)
        stretch = np.where(known, stretch, 1)
        # A value that rests on few rows has an uncertain variance, but that does not weaken the slopes.
        least = np.minimum(
            stretch, np.atleast_1d(self._student_of_slopes.stretch(critical)).min(axis=-1, keepdims=True)
        )
        squared, further = (critical * least) ** 2, stretch / least
        b, c = self._b, self._c
        bounded = known & (squared * c < 1)
        curvature = np.where(bounded, 1 - squared * c, 1)
        root = np.sqrt((squared * b) ** 2 + squared * self.variances * curvature)
        below, above = further * (root + squared * b) / curvature, further * (root - squared * b) / curvature
        return np.where(bounded, below, np.inf), np.where(bounded, above, np.inf)
