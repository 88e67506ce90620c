"""The multiplier bootstrap of a functional's second-order expansion."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from regiv.core.blocks import product, side_by_side
from regiv.core.grids import Array
from regiv.core.stacking import common, times
from regiv.core.validation import check_whole
from regiv.inference.critical_values import pointwise_critical_value
from regiv.inference.estimate import Request
from regiv.inference.fitted import Fitted
from regiv.inference.functionals.expansion import (
    Functional,
    FunctionalInterval,
    FunctionalIntervals,
    at_the_estimated_rank,
    expansion_scores,
    first_order_weights,
)
from regiv.inference.problem import Problem

_LEAST_RELATIVE_SIZE = 1e-4


@dataclass(frozen=True)
class Bootstrap(FunctionalIntervals):
    """A multiplier bootstrap of the expansion to second order, which has both limits as special cases.

    draws: how many times the expansion is simulated.
    """

    draws: int = 999

    takes_stacks: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_whole("interval.draws", self.draws, 99, 10**6)

    def _expansion(self, fitted: Fitted) -> tuple[Fitted, Array]:
        """The fit that the expansion is made around, and the weights g of its quadratic term."""
        return fitted, fitted.gain

    def _interval(self, fitted: Fitted, functional: Functional, request: Request) -> FunctionalInterval:
        problem, level = fitted.problem, request.level
        around, quadratic = self._expansion(fitted)
        span = _instrument_span(problem)
        coordinates = ((v, a, product(b, span)) for v, a, b in expansion_scores(around, functional.mu))
        scores = (side_by_side(v[..., None] * b, a[..., None] * b) for v, a, b in coordinates)
        to_v, to_a = _halves_of_the_root(fitted.errors.covariance(scores) / problem.n**2)
        on_v, on_a = first_order_weights(around, functional.mu)
        linear = times(to_v, times(span.mT, on_v)) + times(to_a, times(span.mT, on_a))
        to_singular = span.mT @ problem.U
        second_order = to_v @ (to_singular * quadratic[..., None, :]) @ (to_a @ to_singular).mT
        each = map(self._simulated, request.rngs, np.atleast_2d(linear), np.array(second_order, ndmin=3))
        errors = np.reshape(list(each), (*linear.shape[:-1], -1))

        high, middle, low = np.quantile(errors, [0.5 + level / 2, 0.5, 0.5 - level / 2], axis=-1)
        student = around.student(functional.map)
        stretch = np.atleast_1d(student.stretch(pointwise_critical_value(level)))[..., 0]
        estimate = fitted.value(functional.map)[..., 0]
        centre = estimate - middle
        lower, upper = centre - stretch * (high - middle), centre + stretch * (middle - low)
        return FunctionalInterval(estimate, lower, upper, errors.std(axis=-1, ddof=1))

    def _simulated(self, rng: np.random.Generator, linear: Array, second_order: Array) -> Array:
        draws = rng.standard_normal((int(self.draws), len(linear)))
        return np.asarray(draws @ linear + np.vecdot(draws @ second_order, draws))


def _halves_of_the_root(covariance: Array) -> tuple[Array, Array]:
    """G_V and G_A are standard normal draws times these.

    It is the symmetric root, which rounding cannot turn as it can single eigenvectors. The two have units of
    their own, so the smaller is raised meanwhile if the other's rounding errors would drown it.
    """
    *samples, size, _ = covariance.shape
    sizes = np.sqrt(np.linalg.diagonal(covariance).reshape(*samples, 2, -1).sum(axis=-1))
    least = _LEAST_RELATIVE_SIZE * sizes.max(axis=-1, keepdims=True)
    factors = np.divide(least, sizes, out=np.ones_like(sizes), where=(sizes > 0) & (sizes < least))
    factors = np.repeat(factors, size // 2, axis=-1)[..., None, :]
    variances, axes = np.linalg.eigh(covariance * factors * factors.mT)
    root = (axes * np.sqrt(np.maximum(variances, 0))[..., None, :]) @ axes.mT / factors
    return root[..., : size // 2], root[..., size // 2 :]


def _instrument_span(problem: Problem) -> Array:
    """Curves often span far fewer dimensions than they have points, and only those need draws."""
    spread, axes = np.linalg.eigh(np.sum([rows.b.mT @ rows.b for rows in problem.raw_rows()], 0, dtype=float))
    axes = axes[..., common((spread <= 1e-13 * spread[..., -1:]).sum(axis=-1)) :]
    # An eigenvector's sign differs between processors, and the draws would with it. So each is turned
    # toward one fixed vector, which has no symmetry that could make it orthogonal to any.
    basis = getattr(problem.features, "instrument_basis", None)
    as_observed = axes if basis is None else basis @ axes
    span: Array = axes * np.copysign(1, np.sqrt(np.arange(as_observed.shape[-2]))[None] @ as_observed)
    return span


@dataclass(frozen=True)
class RankBootstrap(Bootstrap):
    """The bootstrap around K truncated at its estimated rank, so that the noise in K is not counted twice.

    draws: how many times the expansion is simulated.
    """

    def _expansion(self, fitted: Fitted) -> tuple[Fitted, Array]:
        truncated = at_the_estimated_rank(fitted.problem)
        kept = truncated.gain > 0
        kept |= ~kept.any(axis=-1, keepdims=True)
        return truncated, fitted.gain_at(fitted.problem.eigenvalues * kept)
