"""The spectral estimator: an operator, a filter and a tuning rule put together."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from regiv.core.features import Operator
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import check_choice
from regiv.estimators.filters import Filter, Tikhonov, alpha_per_eigenvalue
from regiv.estimators.identified_set import with_set_estimate
from regiv.estimators.pilot import standard_pilot
from regiv.estimators.tuning.auto import Auto
from regiv.estimators.tuning.candidates import Choice, Tuning
from regiv.inference.bands.honest import Honest
from regiv.inference.estimands import answer
from regiv.inference.estimate import Estimate, IntervalMethod, Methods, Request
from regiv.inference.fitted import Fitted, Pilot
from regiv.inference.identification import estimated_rank
from regiv.inference.problem import Problem


class SpectralFit(Fitted):
    """A problem under one filter, at one alpha, for an estimate on `grid`."""

    def __init__(self, problem: Problem, grid: Array, spectral_filter: Filter, choice: Choice) -> None:
        self._grid, self._filter, self._choice, self.alpha = grid, spectral_filter, choice, choice.alpha
        super().__init__(problem, self.gain_at(problem.eigenvalues))

    @classmethod
    def tuned(cls, problem: Problem, grid: Array, spectral_filter: Filter, tuning: Tuning) -> "SpectralFit":
        # Without a rank nothing is left to regularise, as with one binary instrument.
        choice = tuning.choose(problem, spectral_filter) if problem.rank else Choice(math.inf)
        return cls(problem, grid, spectral_filter, choice)

    @property
    def statistics(self) -> dict[str, float]:
        return self._choice.statistics

    def gain_at(self, eigenvalues: Array) -> Array:
        if self.alpha == math.inf:
            return np.zeros_like(eigenvalues)
        return self._filter.gain(eigenvalues, self.alpha)

    @cached_property
    def pilot(self) -> Pilot | None:
        """Not this fit, so that neither a poor alpha nor poor features can spoil a band."""
        return standard_pilot(self.features.sample, self._grid, self.features.offers.curves)

    @property
    def undersmoothed(self) -> Fitted:
        """An alpha that the user prescribed stays; one tuned for the curve leaves too much bias."""
        return self if self._choice.prescribed or not self.problem.rank else self._with_small_bias

    @cached_property
    def _with_small_bias(self) -> Fitted:
        """alpha = 2 s_r^2 / sqrt(n) leaves a bias of order n^-1/2 in each of the r clear directions."""
        problem = self.problem
        smallest_clear = problem.eigenvalues[max(estimated_rank(problem) - 1, 0)]
        unit = alpha_per_eigenvalue(self._filter, problem.eigenvalues)
        alpha = min(self.alpha, float(2 * smallest_clear / math.sqrt(problem.n) * unit))
        return SpectralFit(problem, self._grid, self._filter, Choice(alpha, prescribed=True))


@dataclass(frozen=True)
class Spectral:
    """The paper's estimator as one object, with `fit(sample, request)`. A `Cell` builds it from its parts.

    operator, filter, tuning: those parts.
    interval: the method for the functionals' intervals, if they are wanted.
    bands: whether to compute bands. They bring intervals of their own, unless `interval` is given.
    """

    operator: Operator
    filter: Filter = field(default_factory=Tikhonov)
    tuning: Tuning = field(default_factory=Auto)
    interval: IntervalMethod | None = None
    bands: bool = False

    obeys: ClassVar[tuple[str, ...]] = ("roughness", "lipschitz")

    def __post_init__(self) -> None:
        check_choice("bands", self.bands, [False, True])

    @cached_property
    def methods(self) -> Methods:
        band = Honest() if self.bands else None
        return Methods(band, self.interval or band)

    def solve(self, sample: Sample, grid: Array) -> Fitted:
        return SpectralFit.tuned(
            Problem(self.operator.features(sample, grid)), grid, self.filter, self.tuning
        )

    def fit(self, sample: Sample, request: Request) -> Estimate:
        return self.estimate(self.solve(sample, request.grid), request)

    def estimate(self, fitted: Fitted, request: Request) -> Estimate:
        return with_set_estimate(answer(fitted, request, self.methods), fitted.features.sample, request)
