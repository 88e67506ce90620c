"""Partial least squares, for a curve or a long vector.

With m components the estimate solves the normal equations A theta = r within the span of r, A r, ...,
A^(m-1) r, which is m steps of conjugate gradients (Helland 1988). Where z is exogenous, A is its covariance
and r its covariance with y. With instruments they are K'K and K' mean(b y), as in the paper's filters.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError, check_choice, check_whole
from regiv.estimators.batch import Batch
from regiv.estimators.operators.covariance import Covariance
from regiv.estimators.pilot import standard_pilot
from regiv.estimators.staged import StagedEstimator
from regiv.inference.bands.honest import Honest
from regiv.inference.estimate import Methods, Request
from regiv.inference.fitted import Fitted, Pilot
from regiv.inference.problem import Problem

FOLDS, MOST_COMPONENTS = 5, 30
# Of the first residual. A smaller one is rounding error, and the path has reached its end.
_SOLVED = 1e-13


def _path(operator: Array, moments: Array, is_exogenous: bool, count: int) -> Array:
    """The solutions with 1 to `count` components, a row each."""

    def times(vector: Array) -> Array:
        product: Array = operator @ vector if is_exogenous else operator.T @ (operator @ vector)
        return product

    target = moments if is_exogenous else operator.T @ moments
    directions, images, solutions = (np.zeros((count, len(target))) for _ in range(3))
    solution, residual = np.zeros(len(target)), target
    for step in range(count):
        # Against all earlier directions, and twice, since the short recurrence soon loses its accuracy.
        direction = residual - (images @ residual) @ directions
        direction = direction - (images @ direction) @ directions
        image = times(direction)
        if np.linalg.norm(residual) > _SOLVED * np.linalg.norm(target) and (size := direction @ image) > 0:
            directions[step], images[step] = direction / np.sqrt(size), image / np.sqrt(size)
            solution = solution + (directions[step] @ residual) * directions[step]
            residual = target - times(solution)
        solutions[step] = solution
    return solutions


def _folds(sample: Sample) -> NDArray[np.intp]:
    """Whole clusters, or stretches of time. Other rows are dealt out by y, so their order does not matter."""
    if sample.cluster is not None:
        return np.asarray(sample.cluster % FOLDS)
    if sample.lags:
        return np.arange(sample.n) * FOLDS // sample.n
    return np.argsort(np.lexsort([sample.z.reshape(sample.n, -1).sum(axis=1), sample.y])) % FOLDS


def _cross_validated(problem: Problem, most: int) -> int:
    """The count whose fits best predict y in the folds left out."""
    folds, size = _folds(problem.features.sample), len(problem.s)
    grams, moments = np.zeros((FOLDS, size, size)), np.zeros((FOLDS, size))
    for part, (y, a, *_) in zip(problem.parts, problem.rows(), strict=True):
        for fold in range(FOLDS):
            own = folds[part] == fold
            grams[fold] += a[own].T @ a[own]
            moments[fold] += a[own].T @ y[own]
    losses = np.zeros(most)
    for gram, own in zip(grams, moments, strict=True):
        path = _path(grams.sum(axis=0) - gram, moments.sum(axis=0) - own, True, most)
        losses += np.vecdot(path @ gram - 2 * own, path)
    return int(np.argmin(losses)) + 1


def _by_discrepancy(problem: Problem, most: int) -> int:
    """The least count that leaves no more of the moments than their noise: Morozov's principle.

    Cross-validation does not serve here, since the moments hardly tell a wild fit from a good one.
    """
    for count, coordinates in enumerate(_path(np.diag(problem.s), problem.c, False, most), start=1):
        scores = ((y - a @ coordinates)[:, None] * b for y, a, b, *_ in problem.rows())
        noise = problem.errors.variances(scores).sum() / problem.n**2
        if np.sum((problem.c - problem.s * coordinates) ** 2) <= noise:
            return count
    return most


def _chosen_components(problem: Problem) -> int:
    rule = _cross_validated if problem.features.exogenous else _by_discrepancy
    return rule(problem, min(MOST_COMPONENTS, max(problem.rank, 1)))


class _PLSFit(Fitted):
    def __init__(self, problem: Problem, components: int, make_pilot: Callable[[], Pilot | None]) -> None:
        self._components, self.make_pilot = components, make_pilot
        steps = min(components, max(problem.rank, 1))
        coordinates = _path(np.diag(problem.s), problem.c, problem.features.exogenous, steps)[-1]
        unfiltered = problem.s * problem.c
        gain = np.divide(coordinates, unfiltered, out=np.zeros_like(unfiltered), where=unfiltered != 0)
        super().__init__(problem, gain)

    @property
    def statistics(self) -> dict[str, float]:
        return {"components": self._components}


@dataclass(frozen=True)
class PLS(StagedEstimator):
    """Partial least squares. See docs/methods/spectral.md.

    components: how many; by default chosen from the data.
    standardise: whether each column is first divided by its standard deviation.
    """

    components: int | None = None
    standardise: bool = False

    obeys: ClassVar[tuple[str, ...]] = ("roughness",)

    def __post_init__(self) -> None:
        if self.components is not None:
            check_whole("estimator.components", self.components, 1)
        check_choice("estimator.standardise", self.standardise, [False, True])

    @property
    def estimates_phi_1(self) -> bool:
        return True

    @property
    def methods(self) -> Methods:
        return Methods(interval=Honest())

    def solve(self, batch: Batch, request: Request) -> Fitted:
        if not request.model_of(batch.sample).has_coefficients:
            raise InputError("estimator=pls is for a curve or a vector z; give model=functional or linear")
        problem = batch.problem(Covariance(self.standardise), request.grid)
        components = int(self.components or _chosen_components(problem))
        return _PLSFit(problem, components, functools.partial(standard_pilot, batch, request.grid, True))
