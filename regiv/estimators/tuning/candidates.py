"""Rules that choose alpha. `auto` and `loo` have files of their own."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from regiv.core.grids import Array
from regiv.core.validation import InputError, check_number, check_positive, check_whole
from regiv.estimators.filters import Filter, alpha_per_eigenvalue
from regiv.inference.problem import Problem


class Choice(NamedTuple):
    """A tuning rule's answer.

    alpha: its choice. at_edge: whether that was its largest or smallest candidate.
    prescribed: True where the user set alpha or its rate. Intervals then keep it, and do not undersmooth.
    """

    alpha: float
    at_edge: bool = False
    prescribed: bool = False

    @property
    def statistics(self) -> dict[str, float]:
        return {"at_edge": float(self.at_edge)}


class Tuning(Protocol):
    """What `tuning=` names. It chooses alpha for one sample's `problem` and the `spectral_filter`."""

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice: ...


def first_least(criterion: Array) -> int:
    """Candidates run from large to small, so a tie, or one but for rounding, goes to the smoother fit."""
    best = int(criterion.argmin())
    least = criterion.item(best)
    while best and criterion.item(best - 1) <= least + 1e-10 * abs(least):
        best -= 1
    return best


def best_candidate(candidates: Array, criterion: Array) -> Choice:
    best = first_least(criterion)
    return Choice(float(candidates[best]), best in (0, len(candidates) - 1))


@functools.lru_cache(maxsize=8)
def descending_candidates(top: float, bottom: float, points: int | None = None) -> Array:
    """Log-spaced, by default five to a power of ten."""
    count = int(points or 1 + max(round(5 * math.log10(top / bottom)), 1))
    candidates: Array = top * (bottom / top) ** (np.arange(count) / (count - 1))
    return candidates


@dataclass(frozen=True)
class Fixed:
    """The same `alpha` in every sample."""

    alpha: float

    def __post_init__(self) -> None:
        check_number("tuning.alpha", self.alpha, 0)

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        return Choice(self.alpha, prescribed=True)


@dataclass(frozen=True)
class Rate:
    """alpha = scale * n^-exponent. The default scale is the sample's s_1^2."""

    scale: float | None = None
    exponent: float = 0.5

    def __post_init__(self) -> None:
        check_positive("tuning.scale", self.scale)
        check_number("tuning.exponent", self.exponent, 0, 10, closed=True)

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        eigenvalues = problem.eigenvalues
        scale = self.scale or eigenvalues[0] * alpha_per_eigenvalue(spectral_filter, eigenvalues)
        return Choice(scale * problem.n**-self.exponent, prescribed=True)


def alpha_known_in_advance(tuning: Tuning, n: int) -> float | None:
    if isinstance(tuning, Rate) and tuning.scale:
        return float(tuning.scale * n**-tuning.exponent)
    return tuning.alpha if isinstance(tuning, Fixed) else None


@dataclass(frozen=True)
class Search:
    """A range of candidates. An end that is left out scales with the sample's singular values."""

    alpha_min: float | None = None
    alpha_max: float | None = None
    points: int | None = None

    def __post_init__(self) -> None:
        check_positive("tuning.alpha_min", self.alpha_min)
        check_positive("tuning.alpha_max", self.alpha_max)
        if self.points is not None:
            check_whole("tuning.points", self.points, 2, 1000)
        if self.alpha_min and self.alpha_max and self.alpha_min >= self.alpha_max:
            raise InputError(
                f"tuning.alpha_min={self.alpha_min} must be below tuning.alpha_max={self.alpha_max}"
            )

    def candidates(self, problem: Problem, spectral_filter: Filter, top: float, bottom: float) -> Array:
        """`top` and `bottom` are the default ends, as eigenvalues."""
        unit = alpha_per_eigenvalue(spectral_filter, problem.eigenvalues)
        largest = self.alpha_max or max(top * unit, 10 * (self.alpha_min or 0))
        return descending_candidates(largest, self.alpha_min or min(bottom * unit, largest / 10), self.points)


@dataclass(frozen=True)
class Residual(Search):
    """The least squared residual of the twice-applied fit, over alpha (Fève and Florens 2010).

    The candidates are `points` values from `alpha_min` to `alpha_max`, by default scaled to the sample.
    """

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        eigenvalues = problem.eigenvalues
        candidates = self.candidates(problem, spectral_filter, eigenvalues[0], 1e-4 * eigenvalues[0])
        return best_candidate(
            candidates, residual_criterion(eigenvalues, problem.c, spectral_filter, candidates)
        )


def residual_criterion(eigenvalues: Array, c: Array, spectral_filter: Filter, candidates: Array) -> Array:
    """|q^2 c|^2 / alpha, with q = 1 - g l. The spectrum broadcasts against a column of candidates."""
    remainder = 1 - spectral_filter.gain(eigenvalues, candidates[:, None]) * eigenvalues
    criterion: Array = np.vecdot(np.square(np.square(remainder)), np.square(c)) / candidates
    return criterion
