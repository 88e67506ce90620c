"""What a tuning rule is, and the search over candidates that most of them share."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from regiv.core.grids import Array
from regiv.core.stacking import PerSample, in_a_column
from regiv.core.validation import InputError, check_positive, check_whole
from regiv.estimators.filters import Filter, alpha_per_eigenvalue
from regiv.inference.problem import Problem


class Choice(NamedTuple):
    """A tuning rule's answer.

    alpha: its choice. at_edge: whether that was its largest or smallest candidate.
    prescribed: True where the user set alpha or its rate. Intervals then keep it, and do not undersmooth.
    """

    alpha: PerSample
    at_edge: PerSample = False
    prescribed: bool = False


class Tuning(Protocol):
    """What `tuning=` names. It chooses alpha for one sample's `problem` and the `spectral_filter`."""

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice: ...


def first_least(criterion: Array) -> PerSample:
    """Candidates run from large to small, so a tie, or one but for rounding, goes to the smoother fit."""
    best, places = in_a_column(criterion.argmin(axis=-1)), np.arange(criterion.shape[-1])
    least = criterion.min(axis=-1, keepdims=True)
    is_worse = ~(criterion <= least + 1e-10 * np.abs(least))
    return ((places + 1) * (is_worse & (places < best))).max(axis=-1)


def choice_at(candidates: Array, position: PerSample) -> Choice:
    alpha = candidates[position] if candidates.ndim == 1 else candidates[np.arange(len(position)), position]
    return Choice(alpha, (alpha == candidates[..., 0]) | (alpha == candidates[..., -1]))


def best_candidate(candidates: Array, criterion: Array) -> Choice:
    return choice_at(candidates, first_least(criterion))


def descending_candidates(top: PerSample, bottom: PerSample, points: int | None = None) -> Array:
    """Log-spaced, by default five to a power of ten. In a stack, a sample with fewer repeats its last."""
    top, bottom = in_a_column(top), in_a_column(bottom)
    steps = points - 1 if points else np.maximum(np.round(5 * np.log10(top / bottom)), 1)
    candidates: Array = top * (bottom / top) ** np.minimum(np.arange(np.max(steps) + 1) / steps, 1)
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

    def candidates(
        self, problem: Problem, spectral_filter: Filter, top: PerSample, bottom: PerSample
    ) -> Array:
        """`top` and `bottom` are the default ends, as eigenvalues."""
        if self.alpha_max and self.alpha_min:
            return descending_candidates(self.alpha_max, self.alpha_min, self.points)
        unit = alpha_per_eigenvalue(spectral_filter, problem.eigenvalues)
        largest = self.alpha_max or np.maximum(top * unit, 10 * (self.alpha_min or 0))
        smallest = self.alpha_min or np.minimum(bottom * unit, largest / 10)
        return descending_candidates(largest, smallest, self.points)
