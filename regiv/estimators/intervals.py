"""Intervals for a linear functional <phi, mu>. docs/methods.md says what each covers and when it fails."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import scipy

from regiv.core.estimate import Interval
from regiv.core.grids import Array
from regiv.core.validation import check_number, check_whole
from regiv.estimators.filters import Filter, alpha_per_eigenvalue
from regiv.estimators.problem import Problem


class Functional(NamedTuple):
    """A fitted problem and one functional: `mu` in the singular basis, and its squared norm outside it."""

    problem: Problem
    filter: Filter
    alpha: float
    mu: Array
    outside: float
    level: float

    @property
    def gain(self) -> Array:
        return self.filter.gain(self.problem.eigenvalues, self.alpha)

    def estimate(self, gain: Array) -> float:
        return float((gain * self.problem.s * self.problem.c) @ self.mu)

    def around(self, centre: float, se: float, bias: float = 0.0) -> Interval:
        reach = bias + scipy.special.ndtri(0.5 + self.level / 2) * se
        return Interval(centre - reach, centre + reach, se)


class IntervalMethod(Protocol):
    def interval(self, functional: Functional, rng: np.random.Generator) -> Interval: ...


def _scores(functional: Functional, gain: Array) -> Iterator[tuple[Array, Array, Array]]:
    """V_i, the residual; A_i, the regressor's loading on the part of mu that the filter leaves out; b_i."""
    problem = functional.problem
    phi = problem.V @ (gain * problem.s * problem.c)
    left_out = problem.V @ ((1 - gain * problem.eigenvalues) * functional.mu)
    for rows in problem.raw_rows():
        yield rows.y - rows.a @ phi, rows.a @ left_out, rows.b


def _estimated_rank(problem: Problem) -> int:
    """How many eigenvalues stand log(n) times above their noise."""
    clear = problem.eigenvalues[: problem.rank] > math.log(problem.n) * problem.noise.mean
    return int(np.cumprod(clear).sum())


def undersmoothed_alpha(problem: Problem, spectral_filter: Filter) -> float:
    """An alpha whose bias is of order n^-1/2 in every clear direction. One tuned for the curve is larger."""
    smallest_clear = problem.eigenvalues[max(_estimated_rank(problem) - 1, 0)]
    return float(
        2 * smallest_clear / math.sqrt(problem.n) * alpha_per_eigenvalue(spectral_filter, problem.eigenvalues)
    )


def _rank_gain(problem: Problem) -> Array:
    rank = _estimated_rank(problem)
    return np.pad(1 / problem.eigenvalues[:rank], (0, len(problem.s) - rank))


@dataclass(frozen=True)
class PlugIn:
    """The normal interval of the Gaussian limit."""

    def interval(self, functional: Functional, rng: np.random.Generator) -> Interval:
        problem, gain = functional.problem, functional.gain
        q = problem.U @ (gain * problem.s * functional.mu)
        squares = sum(np.sum((v * (b @ q)) ** 2) for v, _, b in _scores(functional, gain))
        return functional.around(functional.estimate(gain), math.sqrt(squares) / problem.n)


@dataclass(frozen=True)
class Bootstrap:
    """A multiplier bootstrap of the expansion to second order, which has both limits as special cases."""

    draws: int = 999

    def __post_init__(self) -> None:
        check_whole("interval.draws", self.draws, 99, 10**6)

    def _gains(self, functional: Functional) -> tuple[Array, Array]:
        """The filter that the expansion is made around, and the weights of its quadratic term."""
        return functional.gain, functional.gain

    def interval(self, functional: Functional, rng: np.random.Generator) -> Interval:
        problem = functional.problem
        gain, quadratic = self._gains(functional)
        # Curves often span far fewer dimensions than they have points, and only those need draws.
        spread, axes = np.linalg.eigh(
            np.sum([rows.b.T @ rows.b for rows in problem.raw_rows()], 0, dtype=float)
        )
        span = axes[:, spread > 1e-13 * spread[-1]]
        covariance = np.zeros((2 * span.shape[1], 2 * span.shape[1]))
        for v, a, b in _scores(functional, gain):
            coordinates = span.T @ b.T
            scores = np.vstack([v * coordinates, a * coordinates])
            covariance += scores @ scores.T / problem.n**2
        variances, axes = np.linalg.eigh(covariance)
        root = axes * np.sqrt(np.maximum(variances, 0))
        g_v, g_a = np.hsplit(rng.standard_normal((int(self.draws), len(root))) @ root.T, 2)
        to_singular, response = span.T @ problem.U, gain * problem.s
        errors = (
            g_v @ (to_singular @ (response * functional.mu))
            + g_a @ (to_singular @ (response**2 * problem.c))
            + np.vecdot(g_v @ ((to_singular * quadratic) @ to_singular.T), g_a)
        )
        high, low = np.quantile(errors, [0.5 + functional.level / 2, 0.5 - functional.level / 2])
        estimate = functional.estimate(functional.gain)
        return Interval(estimate - high, estimate - low, float(errors.std(ddof=1)))


@dataclass(frozen=True)
class RankBootstrap(Bootstrap):
    """The bootstrap around K truncated at its estimated rank, so that the noise in K is not counted twice."""

    def _gains(self, functional: Functional) -> tuple[Array, Array]:
        gain = _rank_gain(functional.problem)
        truncated = functional.problem.eigenvalues * (gain > 0)
        return gain, functional.filter.gain(truncated, functional.alpha) if gain.any() else functional.gain


@dataclass(frozen=True)
class RankCutoff:
    """The delta method for the unregularised estimate at the estimated rank. It does not use alpha."""

    def interval(self, functional: Functional, rng: np.random.Generator) -> Interval:
        problem = functional.problem
        gain = _rank_gain(problem)
        if not gain.any():
            return Interval(-math.inf, math.inf, math.inf)
        response = gain * problem.s
        q, u = problem.U @ (response * functional.mu), problem.U @ (response**2 * problem.c)
        influence = np.concatenate([v * (b @ q) + a * (b @ u) for v, a, b in _scores(functional, gain)])
        return functional.around(functional.estimate(gain), influence.std(ddof=1) / math.sqrt(problem.n))


@dataclass(frozen=True)
class BiasAware:
    """Valid however weak the instrument, provided that the norm of phi is at most `bound`.

    Even rows choose a scalar instrument x; on odd rows mean(y x) estimates the functional, with a bias
    that the bound limits exactly.
    """

    bound: float

    def __post_init__(self) -> None:
        check_number("interval.bound", self.bound, 0)

    def interval(self, functional: Functional, rng: np.random.Generator) -> Interval:
        problem, mu = functional.problem, functional.mu
        halves = [(rows.b[::2].T @ rows.a[::2], len(rows.y[::2])) for rows in problem.rows()]
        left, s, right = np.linalg.svd(np.sum([k for k, _ in halves], axis=0) / sum(m for _, m in halves))
        q = left @ (functional.filter.gain(s**2, functional.alpha) * s * (right @ mu))
        count, sums, products = 0, np.zeros(1 + len(mu)), np.zeros((1 + len(mu), 1 + len(mu)))
        for rows in problem.rows():
            terms = np.column_stack([rows.y[1::2], rows.a[1::2]]) * (rows.b[1::2] @ q)[:, None]
            count, sums, products = count + len(terms), sums + terms.sum(axis=0), products + terms.T @ terms
        mean = sums / count
        covariance = products / count - np.outer(mean, mean)
        largest = np.linalg.eigvalsh(covariance[1:, 1:])[-1]
        sd = math.sqrt(max(covariance[0, 0], 0)) + self.bound * math.sqrt(max(largest, 0))
        bias = self.bound * math.sqrt(np.sum((mean[1:] - mu) ** 2) + functional.outside)
        return functional.around(float(mean[0]), sd / math.sqrt(count), bias)
