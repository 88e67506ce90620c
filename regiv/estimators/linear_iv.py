"""Two-stage least squares, the baseline."""

import contextlib
from dataclasses import dataclass

import numpy as np

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import check_choice, check_number, when_set
from regiv.estimators.batch import Batch
from regiv.estimators.operators.two_stage.features import TooManyInstruments, TwoStageFeatures
from regiv.estimators.operators.two_stage.scalar_regressors import ScalarFeatures
from regiv.estimators.operators.two_stage.vector_regressors import CoefficientFeatures
from regiv.estimators.staged import StagedEstimator
from regiv.inference.bands.honest import Honest
from regiv.inference.bands.plug_in import PlugIn
from regiv.inference.estimate import Estimate, Methods, Request
from regiv.inference.fitted import Fitted, Pilot
from regiv.inference.problem import Problem
from regiv.inference.wald_test import with_wald_test


@dataclass(frozen=True)
class LinearOperator:
    """z and w as they are. phi is then the coefficients of z's columns, or else the line that they give."""

    has_coefficients: bool
    textbook: bool

    def features(self, sample: Sample, grid: Array) -> TwoStageFeatures:
        if self.has_coefficients:
            return CoefficientFeatures(sample, grid, self.textbook)
        return ScalarFeatures(sample, grid, textbook=self.textbook)


class LinearFit(Fitted):
    """Of features that have nothing to penalise. With `has_open_slope` no honest interval is bounded."""

    def __init__(self, problem: Problem, has_open_slope: bool = False) -> None:
        super().__init__(problem, np.zeros_like(problem.s))
        self._has_open_slope = has_open_slope

    @property
    def pilot(self) -> Pilot | None:
        return None if self._has_open_slope else Pilot(self)


@dataclass(frozen=True)
class LinearIV(StagedEstimator):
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

    def takes_stacks_of(self, sample: Sample) -> bool:
        return True

    def solve(self, batch: Batch, request: Request) -> Fitted:
        has_coefficients = request.model_of(batch.sample).has_coefficients
        problem = batch.problem(LinearOperator(has_coefficients, not self.robust), request.grid)
        if self.robust and problem.features.slopes.irrelevant:
            return LinearFit(problem, has_open_slope=True)
        if self.robust and not problem.has_every_slope:
            # The correction has nothing to go on. Fieller's limits still hold with no instrument to spare,
            # but with more the first stage has picked its direction from their noise.
            with contextlib.suppress(TooManyInstruments):
                problem = batch.problem(LinearOperator(has_coefficients, textbook=True), request.grid)
            return LinearFit(problem, has_open_slope=problem.U.size > 0)
        return LinearFit(problem)

    def infer(self, fitted: Fitted, request: Request) -> Estimate:
        estimate = super().infer(fitted, request)
        return estimate if self.tested is None else with_wald_test(estimate, self.tested, request.level)
