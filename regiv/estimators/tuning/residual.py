"""The residual rule of Fève and Florens (2010)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from regiv.core.stacking import times
from regiv.estimators.filters import Filter, gains_at
from regiv.estimators.tuning.candidates import Choice, Search, best_candidate
from regiv.inference.problem import Problem


@dataclass(frozen=True)
class Residual(Search):
    """The least squared residual of the twice-applied fit, over alpha (Fève and Florens 2010).

    The candidates are `points` values from `alpha_min` to `alpha_max`, by default scaled to the sample.
    """

    takes_stacks: ClassVar[bool] = True

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        """The criterion is |q^2 c|^2 / alpha, with q = 1 - g l."""
        eigenvalues = problem.eigenvalues
        largest = eigenvalues[..., 0]
        candidates = self.candidates(problem, spectral_filter, largest, 1e-4 * largest)
        remainder = 1 - gains_at(spectral_filter, eigenvalues, candidates) * eigenvalues[..., None, :]
        criterion = times(np.square(np.square(remainder)), np.square(problem.c)) / candidates
        return best_candidate(candidates, criterion)
