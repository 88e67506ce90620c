"""The guided estimator. control_function.py and mixture.py hold its two steps."""

from dataclasses import dataclass
from typing import ClassVar

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError
from regiv.estimators.batch import Batch
from regiv.estimators.filters import Tikhonov
from regiv.estimators.guided.posterior import GuidedFit
from regiv.estimators.guided.products import GuidedProductFit
from regiv.estimators.linear_iv import LinearFit
from regiv.estimators.operators.conditional import EVENNESS, Conditional
from regiv.estimators.operators.products.features import ProductFeatures
from regiv.estimators.spectral_fit import SpectralFit, chosen_alpha
from regiv.estimators.staged import StagedEstimator
from regiv.estimators.tuning.auto import Auto
from regiv.inference.bands.honest import Honest
from regiv.inference.estimate import Methods, Request
from regiv.inference.fitted import Fitted


@dataclass(frozen=True)
class Guided(StagedEstimator):
    """Borrows the shape of phi from a regression, as far as the instrument agrees.

    docs/methods/guided.md has the method.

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

    def takes_stacks_of(self, sample: Sample) -> bool:
        return self.operator().takes_stacks_of(sample)

    def solve(self, batch: Batch, request: Request) -> Fitted:
        if request.model_of(batch.sample).has_coefficients:
            raise InputError(
                "estimator=guided is for model=nonparametric, and z is a curve or a vector here; "
                "use tikhonov, or linear_iv for a few regressors"
            )
        return self.solution(batch, request.grid)

    def solution(self, batch: Batch, grid: Array) -> Fitted:
        """It is kept in the batch, since other estimators' bands take it as their pilot."""
        operator = self.operator()

        def make() -> Fitted:
            features = batch.features(operator, grid)
            if isinstance(features, ProductFeatures):
                return GuidedProductFit(features)
            problem = batch.problem(operator, grid)
            if not problem.V.size:
                return LinearFit(problem, has_open_slope=not problem.has_every_slope)
            if not problem.has_every_slope:
                # Without a slope from the instrument there is nothing to guide.
                return SpectralFit(problem, Tikhonov(), chosen_alpha(problem, Tikhonov(), Auto()))
            return GuidedFit(problem)

        return batch.cache.get(("guided", operator, grid.tobytes()), make)
