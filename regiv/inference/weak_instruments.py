"""Anderson-Rubin and Fieller limits for a linear estimate, however weak the instrument is for the slopes.

Residuals are taken at the estimated slopes. If a value is wrong by e, the slopes are wrong by about e times
their regression kappa on it, and the true errors are U = residual + e kappa'v, where v is the part of z that
the instruments do not move. The estimate's variance is then A + 2 B e + C e^2, and the errors that a test
would accept are those with

    e^2 <= k^2 (A + 2 B e + C e^2)

For a slope these are Fieller's, or Anderson and Rubin's, limits. They tend to the usual k sqrt(A) as the
instrument grows strong, and widen without a jump until they are infinite at k^2 C = 1.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from regiv.core.blocks import blocks
from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.inference.covariance import Student
from regiv.inference.fitted import Fitted, moment_features


def joint_covariance(pilot: Fitted) -> Array:
    """Of the moments' features times the residual and times each v; axes (1 + v's, moments) twice."""

    def make() -> Array:
        first = next(pilot.problem.rows())
        shape = 1 + (0 if first.unmoved is None else first.unmoved.shape[1]), moment_features(first).shape[1]
        return (pilot.errors.covariance(scores(math.prod(shape))) / pilot.problem.n**2).reshape(
            *shape, *shape
        )

    def scores(width: int) -> Iterator[Array]:
        for rows in pilot.problem.rows():
            factors = np.column_stack(
                [pilot.residuals(rows), *(() if rows.unmoved is None else rows.unmoved.T)]
            )
            features = moment_features(rows)
            for part in blocks(len(features), width):
                yield (factors[part, :, None] * features[part, None]).reshape(-1, width)

    return pilot.cache.get(joint_covariance, make)


def _sampling_covariances(pilot: Fitted, sampling: Array) -> tuple[Array, Array]:
    """For values that are sample means: their covariances with the moments, and their variances."""

    def make() -> tuple[Array, Array, Array]:
        problem, count = pilot.problem, sampling.shape[1]
        scores = (
            np.hstack([sampling[part], pilot.residuals(rows)[:, None] * moment_features(rows) / problem.n])
            for part, rows in zip(problem.parts, problem.rows(), strict=True)
        )
        covariance = pilot.errors.covariance(scores)[:count]
        # The array is kept too, so that its id cannot pass to another.
        return covariance[:, count:], covariance.diagonal(), sampling

    return pilot.cache.get((_sampling_covariances, id(sampling)), make)[:2]


class SamplingError:
    """That of the values of `linear_map` at the unfiltered coordinates s c, by the residuals of `pilot`.

    `inflation` multiplies the variance that those residuals give.
    """

    def __init__(self, pilot: Fitted, linear_map: LinearMap, inflation: float) -> None:
        linear = Fitted(pilot.problem, np.ones(len(pilot.problem.s)), pilot.residuals)
        self._pilot, self._linear, self._map = pilot, linear, linear_map
        self._joint = joint_covariance(pilot)
        self._loadings = linear.loadings(linear_map)
        self._with_moments = self._loadings @ self._joint[0, :, 0]
        self._inflation = inflation
        self._of_moments = np.maximum(np.vecdot(self._with_moments, self._loadings), 0)
        self.variances = inflation * self._of_moments
        if linear_map.sampling is not None:
            with_moments, own = _sampling_covariances(pilot, linear_map.sampling)
            self.variances = np.maximum(self.variances + 2 * np.vecdot(self._loadings, with_moments) + own, 0)
        self.values, self.sd = linear.value(linear_map), np.sqrt(self.variances)

    def neighbour_covariances(self) -> Array:
        covariances: Array = self._inflation * np.vecdot(self._with_moments[1:], self._loadings[:-1])
        return covariances

    @cached_property
    def _b_and_c(self) -> tuple[Array, Array]:
        slopes, moments = len(self._joint) - 1, self._loadings.shape[1]
        size, end = slopes * moments, moments - len(self._linear.problem.s)
        kappa = self._with_moments[:, end - slopes : end] / np.maximum(self._of_moments, 1e-300)[:, None]
        on_v = (kappa[:, :, None] * self._loadings[:, None]).reshape(len(kappa), size)
        b = np.vecdot(self._loadings @ self._joint[0, :, 1:].reshape(moments, size), on_v)
        c = np.vecdot(on_v @ self._joint[1:, :, 1:].reshape(size, size), on_v)
        return b, self._linear.features.slopes.selection_factor * c

    @cached_property
    def _student(self) -> Student:
        return self._linear.student(self._map)

    def _student_of_slopes(self) -> Student:
        problem, slopes = self._pilot.problem, len(self._joint) - 1
        if not slopes:
            return Student()
        free = np.eye(self._loadings.shape[1] - len(problem.s))[-slopes:]
        linear_map = LinearMap(np.zeros((slopes, len(problem.V))), free=free)
        return self._pilot.cache.get(Student, lambda: self._linear.student(linear_map))

    def leaves_a_slope_open(self, critical: float) -> bool:
        """A curve is then unbounded everywhere, though near the mean of z it hardly depends on the slope."""
        return bool(np.any(critical**2 * self._b_and_c[1] >= 1))

    def half_widths(self, critical: float) -> tuple[Array, Array]:
        """How far below and how far above the estimate the true value may lie."""
        stretch = self._student.stretch(critical) * np.ones_like(self.sd)
        known = np.isfinite(stretch)
        stretch = np.where(known, stretch, 1)
        # A value that rests on few rows has an uncertain variance, but that does not weaken the slopes.
        least = np.minimum(stretch, np.min(self._student_of_slopes().stretch(critical)))
        squared, further = (critical * least) ** 2, stretch / least
        b, c = self._b_and_c
        bounded = known & (squared * c < 1)
        curvature = np.where(bounded, 1 - squared * c, 1)
        root = np.sqrt((squared * b) ** 2 + squared * self.variances * curvature)
        below, above = further * (root + squared * b) / curvature, further * (root - squared * b) / curvature
        return np.where(bounded, below, np.inf), np.where(bounded, above, np.inf)
