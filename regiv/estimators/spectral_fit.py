"""The solution V g(s^2) s c of one problem, for a filter g and the alpha that a tuning rule chose."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from regiv.core.grids import Array
from regiv.core.stacking import in_a_column, per_sample
from regiv.estimators.filters import Filter, alpha_per_eigenvalue
from regiv.estimators.tuning.candidates import Choice, Tuning
from regiv.inference.fitted import Fitted, Pilot
from regiv.inference.identification import estimated_rank
from regiv.inference.problem import Problem


def chosen_alpha(problem: Problem, spectral_filter: Filter, tuning: Tuning) -> Choice:
    """Without a rank nothing is left to regularise, as with one binary instrument."""
    return tuning.choose(problem, spectral_filter) if problem.rank else Choice(math.inf)


class SpectralFit(Fitted):
    def __init__(
        self,
        problem: Problem,
        spectral_filter: Filter,
        choice: Choice,
        make_pilot: Callable[[], Pilot | None] | None = None,
    ) -> None:
        self._filter, self._choice, self.alpha = spectral_filter, choice, choice.alpha
        self.make_pilot = make_pilot
        super().__init__(problem, self.gain_at(problem.eigenvalues))

    @property
    def statistics(self) -> dict[str, float]:
        return {"at_edge": 1.0 * self._choice.at_edge}

    def gain_at(self, eigenvalues: Array) -> Array:
        if np.ndim(self.alpha):
            return self._filter.gain(eigenvalues, in_a_column(self.alpha))
        if self.alpha == math.inf:
            return np.zeros_like(eigenvalues)
        return self._filter.gain(eigenvalues, self.alpha)

    @property
    def undersmoothed(self) -> Fitted:
        """An alpha that the user prescribed stays; one tuned for the curve leaves too much bias."""
        return self if self._choice.prescribed or not self.problem.rank else self._with_small_bias

    @cached_property
    def _with_small_bias(self) -> Fitted:
        """alpha = 2 s_r^2 / sqrt(n) leaves a bias of order n^-1/2 in each of the r clear directions."""
        problem = self.problem
        last_clear = np.maximum(estimated_rank(problem) - 1, 0)[..., None]
        smallest_clear = np.take_along_axis(problem.eigenvalues, last_clear, axis=-1)[..., 0]
        unit = alpha_per_eigenvalue(self._filter, problem.eigenvalues)
        alpha = per_sample(np.minimum(self.alpha, 2 * smallest_clear / math.sqrt(problem.n) * unit))
        return SpectralFit(problem, self._filter, Choice(alpha, prescribed=True), self.make_pilot)
