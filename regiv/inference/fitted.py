"""What a built-in estimator returns: any linear map of phi, with each row's influence on it."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regiv.core.blocks import side_by_side
from regiv.core.cache import Cache
from regiv.core.features import LinearMap, Rows
from regiv.core.grids import Array
from regiv.core.stacking import PerSample, Some, by_groups, count_leading, per_sample, picked, times
from regiv.inference.covariance import MANY_ROWS, Errors
from regiv.inference.identification import Identification, identification
from regiv.inference.problem import Problem
from regiv.inference.student import Student, combinations


def moment_features(rows: Rows, count: int | None = None) -> Array:
    """Of the first so many moments, which are the unpenalised coefficients and then c."""
    if rows.free is None:
        return rows.b[..., :count]
    free = rows.free[..., :count]
    return side_by_side(free, rows.b[..., : count and count - free.shape[-1]])


class Fitted:
    """One sample's estimate, as band and interval methods see it.

    problem: the moments and their decomposition.
    gain: the filter g(s^2); the estimate's coordinates are g s c.
    residuals: gives the residuals that variances are formed from, for a block of rows; by default the fit's.
    coefficients: the estimate, where it is not the filter's alone.

    The estimate is linear in the moments m = (the unpenalised coefficients, c). The error of a map's value
    is therefore its `loadings` times the error of m, which is a sum over the rows.
    """

    alpha: PerSample = math.nan
    make_pilot: "Callable[[], Pilot | None] | None" = None
    """For a fit that is not its own pilot, so that neither a poor alpha nor poor features can spoil a band.
    It is called only if a band or an interval needs the pilot."""

    def __init__(
        self,
        problem: Problem,
        gain: Array,
        residuals: Callable[[Rows], Array] | None = None,
        coefficients: Array | None = None,
    ) -> None:
        self.problem, self.features, self.gain = problem, problem.features, gain
        if coefficients is None:
            self.coordinates: Array = gain * problem.s * problem.c
        else:
            self.coordinates = times(problem.V.mT, coefficients)
        self.coefficients = problem.coefficients(self.coordinates)
        self._residuals = residuals

    @property
    def errors(self) -> Errors:
        return self.problem.errors

    @property
    def identification(self) -> Identification:
        return self.problem.cache.get("identification", lambda: identification(self.problem))

    @property
    def pilot(self) -> "Pilot | None":
        """None where the instruments leave a slope open."""
        return self.make_pilot() if self.make_pilot else None

    @property
    def instrument_only(self) -> "Fitted | None":
        """For a fit that also draws on a regression, the one that does not."""
        return None

    @property
    def statistics(self) -> dict[str, PerSample]:
        return {}

    @property
    def undersmoothed(self) -> "Fitted":
        """A fit to the same data whose bias is small enough for an interval that ignores it."""
        return self

    def gain_at(self, eigenvalues: Array) -> Array:
        """What this fit's filter would do to another spectrum."""
        return np.zeros_like(eigenvalues)

    @cached_property
    def cache(self) -> Cache:
        """For what a method works out from this fit, and would otherwise redo for each map."""
        return Cache()

    def value(self, linear_map: LinearMap) -> Array:
        return linear_map(self.coefficients)

    def residuals(self, rows: Rows) -> Array:
        return self._residuals(rows) if self._residuals else rows.y - times(rows.a, self.coordinates)

    @cached_property
    def residual_variance(self) -> PerSample:
        squares = (np.sum(self.residuals(rows) ** 2, axis=-1) for rows in self.problem.rows())
        return per_sample(sum(squares) / self.problem.n)

    def loadings(self, linear_map: LinearMap) -> Array:
        """(values, moments): how the map's values respond to the moments."""
        penalised = (linear_map.penalised @ self.problem.V) * (self.gain * self.problem.s)[..., None, :]
        return penalised if linear_map.free is None else np.concatenate([linear_map.free, penalised], axis=-1)

    @cached_property
    def moment_covariance(self) -> Array:
        scores = (self.residuals(rows)[..., None] * moment_features(rows) for rows in self.problem.rows())
        return self.errors.covariance(scores) / self.problem.n**2

    def influence(self, linear_map: LinearMap) -> Iterator[Array]:
        """Blocks of shape (rows, values), whose rows sum to the values' errors. `errors` takes them."""
        loadings = self.loadings(linear_map).mT / self.problem.n
        for part, rows in zip(self.problem.parts, self.problem.rows(), strict=True):
            influence = self.residuals(rows)[..., None] * (moment_features(rows) @ loadings)
            yield influence if linear_map.sampling is None else influence + linear_map.sampling[part]

    def variances(self, linear_map: LinearMap) -> Array:
        if linear_map.sampling is not None:
            return self.errors.variances(self.influence(linear_map))
        loadings = self.loadings(linear_map)
        variances: Array = np.maximum(np.vecdot(loadings @ self.moment_covariance, loadings), 0)
        return variances

    def neighbour_covariances(self, linear_map: LinearMap) -> Array:
        """Of each value with the next, which is what a uniform band needs."""
        loadings = self.loadings(linear_map)
        covariances: Array = np.vecdot(loadings[..., 1:, :] @ self.moment_covariance, loadings[..., :-1, :])
        return covariances

    def student(self, linear_map: LinearMap) -> Student:
        """The correction to normal critical values for these values, where there are few clusters."""
        return self.student_of(self.loadings(linear_map))

    def student_of(self, loadings: Array) -> Student:
        """The same for values with these loadings, which may leave out the last moments."""
        if len(self.problem.parts) > 1 and not self.errors.dependent and self._has_no_heavy_row():
            return Student()

        def of_the_first(count: int, some: Some) -> Student:
            features = (picked(block.mT, some).mT for block in self._weighed_features(count))
            used = picked(loadings[..., :count], some)
            student = self.errors.student(features, used.mT, some)
            return Student(*(np.broadcast_to(own, used.shape[:-1]) for own in student))

        # A band rests on only the first few moments, and the others need not be gone over.
        unused = count_leading((loadings[..., :0:-1] == 0).all(axis=-2))
        return Student(*by_groups(loadings.shape[-1] - unused, of_the_first))

    def _has_no_heavy_row(self) -> bool:
        """Any value rests on at least 1 / (the largest leverage) rows, which spares a pass for each."""

        def make() -> bool:
            gram = np.asarray(sum(block.T @ block for block in self._weighed_features()))
            scale = 1 / np.sqrt(np.maximum(gram.diagonal(), 1e-300))
            variances, axes = np.linalg.eigh(gram * scale * scale[:, None])
            whitening = scale[:, None] * axes / np.sqrt(np.maximum(variances, 1e-12))
            whitened = combinations(self._weighed_features(), whitening)
            return all(np.einsum("ij,ij->i", block, block).max() * MANY_ROWS < 1 for block in whitened)

        return self.problem.cache.get("has no heavy row", make)

    def _weighed_features(self, count: int | None = None) -> Iterator[Array]:
        """The rows' weights in the moments, a column each."""
        for part, rows in zip(self.problem.parts, self.problem.rows(), strict=True):
            yield self.features.sample.weigh(moment_features(rows, count), part)


class CurvaturePrior(NamedTuple):
    """basis: the coefficients of some functions, the smoothest first, that are a priori equally likely.

    mean, covariance: what a regression says of their weights. y_variance: the unit of a prior's variance.
    unexplained: the part of the variance of U that is no confounding, as far as that regression can tell.
    estimate, degrees: the fit's own weights, and their effective degrees of freedom.
    """

    basis: Array
    mean: Array
    covariance: Array
    y_variance: PerSample
    unexplained: PerSample
    estimate: Array
    degrees: PerSample


class Roughness(NamedTuple):
    """What a pilot shows: with nonlinear control functions, and without, since they can take up curvature."""

    controlled: PerSample = 0.0
    uncontrolled: PerSample = 0.0


class Pilot(NamedTuple):
    """A good fit to the same data, on features that offer roughness.

    `prior` is None where the instrument could not say how far to believe it.
    """

    fitted: Fitted
    measure_roughness: Callable[[], Roughness] = Roughness
    prior: CurvaturePrior | None = None

    @property
    def roughness(self) -> PerSample:
        return self.measure_roughness().controlled

    @property
    def shown_roughness(self) -> PerSample:
        return per_sample(np.maximum(*self.measure_roughness()))
