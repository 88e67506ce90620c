"""The multiplier bootstrap of a functional's second-order expansion."""

from dataclasses import dataclass

import numpy as np

from regiv.core.blocks import product, side_by_side
from regiv.core.grids import Array, quantiles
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


@dataclass(frozen=True)
class Bootstrap(FunctionalIntervals):
    """A multiplier bootstrap of the expansion to second order, which has both limits as special cases.

    draws: how many times the expansion is simulated.
    """

    draws: int = 999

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
        scores = (side_by_side(v[:, None] * b, a[:, None] * b) for v, a, b in coordinates)
        variances, axes = np.linalg.eigh(fitted.errors.covariance(scores) / problem.n**2)
        # The symmetric root, which rounding cannot turn as it can single eigenvectors.
        root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T

        # G_V and G_A are standard normal draws times these two halves of the root.
        to_v, to_a = root[:, : span.shape[1]], root[:, span.shape[1] :]
        on_v, on_a = first_order_weights(around, functional.mu)
        linear = to_v @ (on_v @ span) + to_a @ (on_a @ span)
        to_singular = span.T @ problem.U
        second_order = to_v @ (to_singular * quadratic) @ (to_a @ to_singular).T
        draws = request.rng.standard_normal((int(self.draws), len(root)))
        errors = draws @ linear + np.vecdot(draws @ second_order, draws)

        high, middle, low = quantiles(errors, [0.5 + level / 2, 0.5, 0.5 - level / 2])
        stretch = float(np.squeeze(around.student(functional.map).stretch(pointwise_critical_value(level))))
        (estimate,) = fitted.value(functional.map)
        centre = estimate - middle
        lower, upper = centre - stretch * (high - middle), centre + stretch * (middle - low)
        return FunctionalInterval(estimate, lower, upper, float(errors.std(ddof=1)))


def _instrument_span(problem: Problem) -> Array:
    """Curves often span far fewer dimensions than they have points, and only those need draws."""
    spread, axes = np.linalg.eigh(np.sum([rows.b.T @ rows.b for rows in problem.raw_rows()], 0, dtype=float))
    axes = axes[:, spread > 1e-13 * spread[-1]]
    # An eigenvector's sign differs between processors, and the draws would with it. So each is turned
    # toward one fixed vector, which has no symmetry that could make it orthogonal to any.
    basis = getattr(problem.features, "instrument_basis", None)
    as_observed = axes if basis is None else basis @ axes
    span: Array = axes * np.copysign(1, np.sqrt(np.arange(len(as_observed))) @ as_observed)
    return span


@dataclass(frozen=True)
class RankBootstrap(Bootstrap):
    """The bootstrap around K truncated at its estimated rank, so that the noise in K is not counted twice.

    draws: how many times the expansion is simulated.
    """

    def _expansion(self, fitted: Fitted) -> tuple[Fitted, Array]:
        truncated = at_the_estimated_rank(fitted.problem)
        kept = truncated.gain > 0
        return truncated, fitted.gain_at(fitted.problem.eigenvalues * kept) if kept.any() else fitted.gain
