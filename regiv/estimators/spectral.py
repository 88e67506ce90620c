"""The paper's estimator: an operator, a spectral filter and a tuning rule put together."""

import functools
from dataclasses import dataclass, field
from typing import ClassVar

from regiv.core.features import Operator
from regiv.core.sample import Sample
from regiv.core.stacking import is_built_in, takes_stacks
from regiv.core.validation import check_choice
from regiv.estimators.batch import Batch
from regiv.estimators.filters import Filter, Tikhonov
from regiv.estimators.pilot import standard_pilot
from regiv.estimators.spectral_fit import SpectralFit, chosen_alpha
from regiv.estimators.staged import StagedEstimator
from regiv.estimators.tuning.auto import Auto
from regiv.estimators.tuning.candidates import Tuning
from regiv.inference.bands.honest import Honest
from regiv.inference.estimate import IntervalMethod, Methods, Request
from regiv.inference.fitted import Fitted


@dataclass(frozen=True)
class Spectral(StagedEstimator):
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

    @property
    def methods(self) -> Methods:
        band = Honest() if self.bands else None
        return Methods(band, self.interval or band)

    def takes_stacks_of(self, sample: Sample) -> bool:
        if not (is_built_in(self.operator) and is_built_in(self.filter) and takes_stacks(self.tuning)):
            return False
        return hasattr(self.operator, "takes_stacks_of") and self.operator.takes_stacks_of(sample)

    @property
    def divides_stacks(self) -> bool:
        return getattr(self.operator, "divides_stacks", False)

    def solve(self, batch: Batch, request: Request) -> Fitted:
        problem = batch.problem(self.operator, request.grid)
        pilot = functools.partial(standard_pilot, batch, request.grid, problem.features.offers.curves)
        return SpectralFit(problem, self.filter, chosen_alpha(problem, self.filter, self.tuning), pilot)
