"""The guided estimator. control_function.py and mixture.py hold its two steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.estimators.batch import Batch
from regiv.estimators.filters import Tikhonov
from regiv.estimators.guided.posterior import GuidedFit
from regiv.estimators.guided.products import GuidedProductFit
from regiv.estimators.linear_iv import LinearFit
from regiv.estimators.operators.conditional import EVENNESS, Conditional
from regiv.estimators.operators.products.features import ProductFeatures
from regiv.estimators.spectral_fit import SpectralFit, choose_alphas
from regiv.estimators.staged import StagedEstimator
from regiv.estimators.tuning.auto import Auto
from regiv.inference.bands.honest import Honest
from regiv.inference.estimate import Methods, Request
from regiv.inference.fitted import Fitted


@dataclass(frozen=True)
class Guided(StagedEstimator):
    """Borrows the shape of phi from a regression, as far as the instrument agrees. See docs/guided.md.

    knots, resolution: as for the conditional operator.
    """

    knots: int = 24
    resolution: float | None = None

    obeys: ClassVar[tuple[str, ...]] = ("roughness", "lipschitz")

    def __post_init__(self) -> None:
        try:
            self.operator()
        except InputError as error:
            raise InputError(str(error).replace("operator.", "estimator.")) from None

    @property
    def methods(self) -> Methods:
        return Methods(Honest(), Honest())

    def operator(self) -> Conditional:
        return Conditional(self.knots, self.resolution, EVENNESS)

    def solve(self, batch: Batch, requests: Sequence[Request]) -> list[Fitted]:
        if requests[0].model_of(batch.samples[0]).has_coefficients:
            raise InputError(
                "estimator=guided is for model=nonparametric, and z is a curve or a vector here; "
                "use tikhonov, or linear_iv for a few"
            )
        return [self.solution(batch.alone(index), request.grid) for index, request in enumerate(requests)]

    def solution(self, alone: Batch, grid: Array) -> Fitted:
        """For a batch of one. It is kept there, since other estimators' bands take it as their pilot."""
        operator = self.operator()

        def make() -> Fitted:
            (features,) = alone.features(operator, grid)
            if isinstance(features, ProductFeatures):
                return GuidedProductFit(features)
            (problem,) = alone.problems(operator, grid)
            if not len(problem.V):
                return LinearFit(problem, has_open_slope=not problem.has_every_slope)
            if not problem.has_every_slope:
                # Without a slope from the instrument there is nothing to guide.
                (choice,) = choose_alphas([problem], Tikhonov(), Auto())
                return SpectralFit(problem, Tikhonov(), choice)
            return GuidedFit(problem)

        return alone.cache.get(("guided", operator, grid.tobytes()), make)
