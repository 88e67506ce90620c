"""The residual rule of Fève and Florens (2010)."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regiv.core.grids import Array
from regiv.core.stacking import in_stacks
from regiv.estimators.filters import Filter, stacked_gains
from regiv.estimators.tuning.candidates import Choice, Search, best_candidate
from regiv.inference.problem import Problem


@dataclass(frozen=True)
class Residual(Search):
    """The least squared residual of the twice-applied fit, over alpha (Fève and Florens 2010).

    The candidates are `points` values from `alpha_min` to `alpha_max`, by default scaled to the sample.
    """

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        (choice,) = self.choose_together([problem], spectral_filter)
        return choice

    def choose_together(self, problems: Sequence[Problem], spectral_filter: Filter) -> list[Choice]:
        eigenvalues, moments = [own.eigenvalues for own in problems], [own.c for own in problems]
        candidates = [
            self.candidates(problem, spectral_filter, own.item(0), 1e-4 * own.item(0))
            for problem, own in zip(problems, eigenvalues, strict=True)
        ]
        criteria = in_stacks(functools.partial(_criteria, spectral_filter), eigenvalues, moments, candidates)
        return list(map(best_candidate, candidates, criteria))


def _criteria(spectral_filter: Filter, eigenvalues: Array, c: Array, candidates: Array) -> Array:
    """|q^2 c|^2 / alpha, with q = 1 - g l. Each array has a row for each sample."""
    remainder = 1 - stacked_gains(spectral_filter, eigenvalues, candidates) * eigenvalues[:, None]
    criteria: Array = np.vecdot(np.square(np.square(remainder)), np.square(c[:, None])) / candidates
    return criteria
