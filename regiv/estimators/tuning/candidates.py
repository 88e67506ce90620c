"""What a tuning rule is, and the search over candidates that most of them share."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from regiv.core.grids import Array
from regiv.core.validation import InputError, check_positive, check_whole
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
        if self.alpha_max and self.alpha_min:
            return descending_candidates(self.alpha_max, self.alpha_min, self.points)
        unit = alpha_per_eigenvalue(spectral_filter, problem.eigenvalues)
        largest = self.alpha_max or max(top * unit, 10 * (self.alpha_min or 0))
        return descending_candidates(largest, self.alpha_min or min(bottom * unit, largest / 10), self.points)
