"""Two-stage least squares, the baseline."""

from dataclasses import dataclass

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import check_choice, check_number, when_set
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.estimators.operators.two_stage.scalar_regressors import ScalarFeatures
from regiv.estimators.operators.two_stage.vector_regressors import CoefficientFeatures
from regiv.estimators.pilot import LinearFit
from regiv.inference.bands.honest import Honest
from regiv.inference.bands.plug_in import PlugIn
from regiv.inference.estimands import answer
from regiv.inference.estimate import Estimate, Methods, Request
from regiv.inference.fitted import Fitted
from regiv.inference.problem import Problem
from regiv.inference.wald_test import with_wald_test


def linear_features(sample: Sample, grid: Array, textbook: bool) -> TwoStageFeatures:
    if sample.is_functional:
        return CoefficientFeatures(sample, grid, textbook)
    return ScalarFeatures(sample, grid, textbook=textbook)


@dataclass(frozen=True)
class LinearIV:
    """Two-stage least squares: linear in z, with the columns of w as they are for instruments.

    robust: take out the bias of many instruments where it matters, and give intervals that hold however
    weak they are. Without it, this is the textbook estimator with the textbook interval.
    tested: a value of the first slope, for the test `wald`. A study with no curve tests 0 unless told.
    """

    robust: bool = when_set(False)
    tested: float | None = when_set(None)

    def __post_init__(self) -> None:
        check_choice("estimator.robust", self.robust, [False, True])
        check_number("estimator.tested", self.tested or 0)

    @property
    def methods(self) -> Methods:
        return Methods(interval=Honest() if self.robust else PlugIn())

    def solve(self, sample: Sample, grid: Array) -> Fitted:
        features = linear_features(sample, grid, textbook=not self.robust)
        if self.robust and features.slopes.free < len(features.slopes.strength):
            # The correction has nothing to go on, and the intervals will be unbounded.
            features = linear_features(sample, grid, textbook=True)
        return LinearFit(Problem(features))

    def fit(self, sample: Sample, request: Request) -> Estimate:
        estimate = answer(self.solve(sample, request.grid), request, self.methods)
        return estimate if self.tested is None else with_wald_test(estimate, self.tested, request.level)
