"""The guided estimator. posterior.py and operators/guess.py hold its two steps."""

from dataclasses import dataclass
from typing import ClassVar

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError
from regiv.estimators.filters import Tikhonov
from regiv.estimators.identified_set import with_set_estimate
from regiv.estimators.operators.conditional import EVENNESS, Conditional
from regiv.estimators.pilot import pilot_of
from regiv.estimators.spectral import SpectralFit
from regiv.estimators.tuning.auto import Auto
from regiv.inference.bands.honest import Honest
from regiv.inference.estimands import answer
from regiv.inference.estimate import Estimate, Methods, Request
from regiv.inference.fitted import Fitted
from regiv.inference.problem import Problem


@dataclass(frozen=True)
class Guided:
    """Borrows the shape of phi from a regression, as far as the instrument agrees. See docs/guided.md.

    knots, resolution: as for the conditional operator.
    """

    knots: int = 24
    resolution: float | None = None

    methods: ClassVar[Methods] = Methods(Honest(), Honest())
    obeys: ClassVar[tuple[str, ...]] = ("roughness", "lipschitz")

    def __post_init__(self) -> None:
        try:
            self._operator()
        except InputError as error:
            raise InputError(str(error).replace("operator.", "estimator.")) from None

    def _operator(self) -> Conditional:
        return Conditional(self.knots, self.resolution, EVENNESS)

    def solve(self, sample: Sample, grid: Array) -> Fitted:
        if sample.is_functional:
            raise InputError(
                "estimator=guided takes one or two regressors; use tikhonov, or linear_iv for a few"
            )
        problem = Problem(self._operator().features(sample, grid))
        # Without a slope from the instrument there is nothing to guide.
        pilot = pilot_of(problem)
        return pilot.fitted if pilot else SpectralFit.tuned(problem, grid, Tikhonov(), Auto())

    def fit(self, sample: Sample, request: Request) -> Estimate:
        return with_set_estimate(
            answer(self.solve(sample, request.grid), request, self.methods), sample, request
        )
