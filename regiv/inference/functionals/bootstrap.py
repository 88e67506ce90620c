"""Intervals for <phi, mu> from the paper's limit theory. docs/inference.md says what each covers.

With a filter g, let V_i be the residual, and A_i the regressor's loading on the part of mu that the filter
leaves out. With G_V = mean(V b) and G_A = mean(A b), the error of the estimate is, to second order,

    <G_V, g s mu> + <G_A, (g s)^2 c> + <G_V, g G_A>
"""

import abc
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from regiv.core.features import LinearMap, Rows
from regiv.core.grids import Array
from regiv.core.validation import InputError, check_number, check_whole
from regiv.inference.bands.plug_in import half_width
from regiv.inference.critical_values import pointwise_critical_value
from regiv.inference.estimate import Intervals, Request
from regiv.inference.fitted import Fitted
from regiv.inference.identification import estimated_rank
from regiv.inference.problem import Problem


class _Functional(NamedTuple):
    """One functional: as a map, as `mu` in the singular basis, and its squared norm outside that basis."""

    map: LinearMap
    mu: Array
    unspanned: float


class _Answer(NamedTuple):
    estimate: float
    lower: float
    upper: float
    se: float


class _InTheNorm(abc.ABC):
    """A method that takes one functional at a time, and needs coefficients that measure the norm of phi."""

    @abc.abstractmethod
    def _interval(self, fitted: Fitted, functional: _Functional, request: Request) -> _Answer: ...

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Intervals:
        if not fitted.features.offers.norm or linear_map.unspanned is None:
            raise InputError(
                "this interval= is for integrals of phi under operator=covariance or density; "
                "leave it out, and this fit gets intervals of its own"
            )
        answers = []
        for row, unspanned in zip(linear_map.penalised, linear_map.unspanned, strict=True):
            functional = _Functional(LinearMap(row[None]), row @ fitted.problem.V, unspanned)
            answers.append(self._interval(fitted.undersmoothed, functional, request))
        return Intervals(*np.array(answers).T)


def _scores(fitted: Fitted, mu: Array) -> Iterator[tuple[Array, Array, Array]]:
    """V, A and b for each block of rows."""
    problem = fitted.problem
    left_out = problem.V @ ((1 - fitted.gain * problem.eigenvalues) * mu)
    for rows in problem.raw_rows():
        yield rows.y - rows.a @ fitted.coefficients, rows.a @ left_out, rows.b


def _first_order_weights(fitted: Fitted, mu: Array) -> tuple[Array, Array]:
    """What G_V and G_A are multiplied by."""
    problem = fitted.problem
    response = fitted.gain * problem.s
    return problem.U @ (response * mu), problem.U @ (response**2 * problem.c)


def _at_the_estimated_rank(problem: Problem) -> Fitted:
    rank = estimated_rank(problem)
    return Fitted(problem, np.pad(1 / problem.eigenvalues[:rank], (0, len(problem.s) - rank)))


@dataclass(frozen=True)
class Bootstrap(_InTheNorm):
    """A multiplier bootstrap of the expansion to second order, which has both limits as special cases.

    draws: how many times the expansion is simulated.
    """

    draws: int = 999

    def __post_init__(self) -> None:
        check_whole("interval.draws", self.draws, 99, 10**6)

    def _expansion(self, fitted: Fitted) -> tuple[Fitted, Array]:
        """The fit that the expansion is made around, and the weights g of its quadratic term."""
        return fitted, fitted.gain

    def _interval(self, fitted: Fitted, functional: _Functional, request: Request) -> _Answer:
        problem, level = fitted.problem, request.level
        around, quadratic = self._expansion(fitted)
        span = _instrument_span(problem)
        coordinates = ((v, a, b @ span) for v, a, b in _scores(around, functional.mu))
        scores = (np.hstack([v[:, None] * b, a[:, None] * b]) for v, a, b in coordinates)
        variances, axes = np.linalg.eigh(fitted.errors.covariance(scores) / problem.n**2)
        # The symmetric root, which rounding cannot turn as it can single eigenvectors.
        root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
        g_v, g_a = np.hsplit(request.rng.standard_normal((int(self.draws), len(root))) @ root, 2)

        on_v, on_a = _first_order_weights(around, functional.mu)
        to_singular = span.T @ problem.U
        second_order = np.vecdot(g_v @ ((to_singular * quadratic) @ to_singular.T), g_a)
        errors = g_v @ (span.T @ on_v) + g_a @ (span.T @ on_a) + second_order

        high, middle, low = np.quantile(errors, [0.5 + level / 2, 0.5, 0.5 - level / 2])
        stretch = float(np.squeeze(around.student(functional.map).stretch(pointwise_critical_value(level))))
        (estimate,) = fitted.value(functional.map)
        centre = estimate - middle
        lower, upper = centre - stretch * (high - middle), centre + stretch * (middle - low)
        return _Answer(estimate, lower, upper, float(errors.std(ddof=1)))


def _instrument_span(problem: Problem) -> Array:
    """Curves often span far fewer dimensions than they have points, and only those need draws."""
    spread, axes = np.linalg.eigh(np.sum([rows.b.T @ rows.b for rows in problem.raw_rows()], 0, dtype=float))
    axes = axes[:, spread > 1e-13 * spread[-1]]
    # An eigenvector's sign differs between processors, and the draws would with it. So each is turned
    # toward one fixed vector, which has no symmetry that could make it orthogonal to any.
    span: Array = axes * np.copysign(1, np.sqrt(np.arange(len(axes))) @ axes)
    return span


@dataclass(frozen=True)
class RankBootstrap(Bootstrap):
    """The bootstrap around K truncated at its estimated rank, so that the noise in K is not counted twice.

    draws: how many times the expansion is simulated.
    """

    def _expansion(self, fitted: Fitted) -> tuple[Fitted, Array]:
        truncated = _at_the_estimated_rank(fitted.problem)
        kept = truncated.gain > 0
        return truncated, fitted.gain_at(fitted.problem.eigenvalues * kept) if kept.any() else fitted.gain


@dataclass(frozen=True)
class RankCutoff(_InTheNorm):
    """The delta method for the unregularised estimate at the estimated rank. It does not use alpha."""

    has_own_estimate: ClassVar[bool] = True

    def _interval(self, fitted: Fitted, functional: _Functional, request: Request) -> _Answer:
        truncated = _at_the_estimated_rank(fitted.problem)
        (estimate,) = truncated.value(functional.map)
        if not truncated.gain.any():
            return _Answer(estimate, -math.inf, math.inf, math.inf)
        on_v, on_a = _first_order_weights(truncated, functional.mu)
        influence = (
            (v * (b @ on_v) + a * (b @ on_a))[:, None] for v, a, b in _scores(truncated, functional.mu)
        )
        se = np.sqrt(fitted.errors.variances(influence)) / fitted.problem.n
        (reach,) = half_width(se, truncated.student(functional.map), pointwise_critical_value(request.level))
        return _Answer(estimate, estimate - reach, estimate + reach, se[0])


@dataclass(frozen=True)
class BiasAware(_InTheNorm):
    """Valid however weak the instrument, provided that the norm of phi is at most `bound`.

    Half of the rows choose a scalar instrument x. On the other half mean(y x) estimates the functional,
    with a bias of at most bound * |mean(a x) - mu|.
    """

    bound: float

    has_own_estimate: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_number("interval.bound", self.bound, 0)

    def _interval(self, fitted: Fitted, functional: _Functional, request: Request) -> _Answer:
        problem, errors, mu = fitted.problem, fitted.errors, functional.mu
        second = errors.second_half()
        count = int(second.sum())

        def halves() -> Iterator[tuple[Rows, Array]]:
            """Each block, with a column that is one in the rows of the second half."""
            return (
                (rows, 1.0 * second[part, None])
                for part, rows in zip(problem.parts, problem.rows(), strict=True)
            )

        operator = np.sum([(rows.b * (1 - kept)).T @ rows.a for rows, kept in halves()], axis=0)
        left, s, right = np.linalg.svd(operator / (problem.n - count))
        to_x = left @ (fitted.gain_at(s**2) * s * (right @ mu))

        def terms(centre: Array | float) -> Iterator[Array]:
            """(y x, a x) less `centre` on the second half, and zero on the first."""
            for rows, kept in halves():
                yield kept * (np.column_stack([rows.y, rows.a]) * (rows.b @ to_x)[:, None] - centre)

        mean = np.sum([block.sum(axis=0) for block in terms(0)], axis=0) / count
        covariance = errors.covariance(terms(mean)) / count**2
        # sd(U x) <= sd(y x) + sd(<a, phi> x), whatever phi is within the bound.
        largest = max(np.linalg.eigvalsh(covariance[1:, 1:])[-1], 0)
        se = math.sqrt(covariance[0, 0]) + self.bound * math.sqrt(largest)
        bias = self.bound * math.sqrt(np.sum((mean[1:] - mu) ** 2) + functional.unspanned)
        student = errors.student(kept * (rows.b @ to_x)[:, None] for rows, kept in halves())
        (reach,) = bias + half_width(np.array([se]), student, pointwise_critical_value(request.level))
        return _Answer(mean[0], mean[0] - reach, mean[0] + reach, se)
