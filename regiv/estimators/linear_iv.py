"""Two-stage least squares, the baseline."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from regiv.core.data import Sample
from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.estimators.operators.columns import Columns, Regressors
from regiv.estimators.operators.instruments import PlainInstruments
from regiv.estimators.operators.two_stage import TwoStageFeatures
from regiv.inference.answer import answer
from regiv.inference.estimate import Estimate, Methods, Request
from regiv.inference.fitted import Fitted
from regiv.inference.plug_in import PlugIn
from regiv.inference.problem import Problem


@dataclass(frozen=True)
class LinearIV:
    """Two-stage least squares: a line in z, with the columns of w as they are for instruments."""

    methods: ClassVar[Methods] = Methods(interval=PlugIn())

    def solve(self, sample: Sample, grid: Array) -> Fitted:
        if sample.is_functional:
            raise InputError("estimator=linear_iv takes one or two regressors")
        columns = Columns(Regressors(sample, grid, knots=None), PlainInstruments(sample))
        problem = Problem(TwoStageFeatures(columns, test_relevance=False))
        return Fitted(problem, np.zeros(len(problem.s)))

    def fit(self, sample: Sample, request: Request) -> Estimate:
        return answer(self.solve(sample, request.grid), request, self.methods)
