"""What stands beside any estimate: least squares, two-stage least squares, and the specification tests."""

import contextlib
import dataclasses
from functools import cached_property
from typing import cast

from regiv.core.features import Operator
from regiv.core.grids import Array
from regiv.core.model import FEW_REGRESSORS, Model
from regiv.core.validation import InputError
from regiv.diagnostics.anderson_rubin import anderson_rubin
from regiv.diagnostics.exogeneity import exogeneity
from regiv.diagnostics.first_stage_f import first_stage_f
from regiv.diagnostics.linearity import linearity
from regiv.diagnostics.overidentification import overidentification
from regiv.diagnostics.score_test import Test
from regiv.estimators.batch import Batch
from regiv.estimators.guided.estimator import Guided
from regiv.estimators.linear_iv import LinearFit, LinearIV, LinearOperator
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.inference.bands.honest import Honest
from regiv.inference.bands.plug_in import PlugIn
from regiv.inference.estimands import coefficient_name, derivative_name
from regiv.inference.estimate import Estimate, Interval, Methods, Request
from regiv.inference.infer import infer
from regiv.inference.problem import Problem

OLS, TSLS = "OLS", "2SLS"
# With several instruments the textbook interval needs a first-stage F of this much (Lee, McCrary, Moreira and
# Porter 2022), and of so much for each instrument, which keeps the bias below a quarter of a standard error.
_STRONG_F, _STRONG_F_AN_INSTRUMENT = 104.7, 16.0


def _features(problem: Problem) -> TwoStageFeatures:
    return cast(TwoStageFeatures, problem.features)


class Baselines:
    """For a batch of one. With `is_curve` there are none, as a linear model would mean nothing."""

    def __init__(self, batch: Batch, grid: Array, model: Model, level: float, is_curve: bool) -> None:
        self._batch, self._sample, self._grid = batch, batch.sample, grid
        self._model, self._level, self._is_curve = model, level, is_curve
        self._linear = LinearOperator(model.has_coefficients, textbook=True)

    def _problem(self, batch: Batch, operator: Operator) -> Problem | None:
        """None where the data do not allow that model."""
        with contextlib.suppress(InputError):
            return None if self._is_curve else batch.problem(operator, self._grid)
        return None

    @cached_property
    def _two_stage(self) -> Problem | None:
        return None if self._sample.exogenous else self._problem(self._batch, self._linear)

    @cached_property
    def has_several_weak_instruments(self) -> bool:
        tests = self.first_stages.values()
        return any(
            test.degrees > len(tests)
            and not test.value >= max(_STRONG_F, _STRONG_F_AN_INSTRUMENT * test.degrees)
            for test in tests
        )

    @cached_property
    def anderson_rubin(self) -> dict[str, tuple[float, float]]:
        """By the name of its slope; empty unless one regressor has several weak instruments that agree."""
        if not (self._two_stage and self.has_several_weak_instruments and len(self.first_stages) == 1):
            return {}
        (regressor,) = self.first_stages
        name = (
            coefficient_name(regressor)
            if self._model.has_coefficients
            else f"average_{derivative_name(regressor)}"
        )
        ends = anderson_rubin(_features(self._two_stage), regressor, self._level)
        return {name: ends} if ends else {}

    def _estimate(self, problem: Problem) -> Estimate:
        """The textbook's, but for an interval that weak instruments would spoil."""
        fitted, request = LinearFit(problem), Request(self._grid, level=self._level, model=self._model)
        textbook = infer(fitted, request, Methods(interval=PlugIn()))
        intervals = dict(textbook.intervals)
        if problem is self._two_stage and self.has_several_weak_instruments:
            robust = LinearIV(robust=True).fit_batch(self._batch, request)
            intervals |= robust.intervals
            intervals |= {name: Interval(*ends) for name, ends in self.anderson_rubin.items()}
        elif fitted.identification.irrelevant:
            intervals |= infer(fitted, request, Methods(interval=Honest())).intervals
        intervals = {name: intervals[name]._replace(se=own.se) for name, own in textbook.intervals.items()}
        return dataclasses.replace(textbook, intervals=intervals, fitted=None)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        without_instruments = Batch([dataclasses.replace(self._sample, w=None, categorical=())])
        problems = {TSLS: self._two_stage, OLS: self._problem(without_instruments, self._linear)}
        return {name: self._estimate(problem) for name, problem in problems.items() if problem}

    @cached_property
    def first_stages(self) -> dict[int, Test]:
        return first_stage_f(_features(self._two_stage)) if self._two_stage else {}

    @cached_property
    def tests(self) -> dict[str, Test]:
        linear = self._two_stage
        has_splines = not self._model.has_coefficients and self._sample.regressor_count <= FEW_REGRESSORS
        flexible = self._problem(self._batch, Guided().operator()) if has_splines else None
        first, *others = list(self.first_stages.values()) or [Test()]
        endogenous, richest = list(self.first_stages), flexible or linear
        return {
            "first_stage_f": first,
            **{f"first_stage_f{k}": test for k, test in enumerate(others, start=2)},
            "overidentification": overidentification(_features(linear)) if linear else Test(),
            "linearity": linearity(flexible) if flexible else Test(),
            "exogeneity": exogeneity(_features(richest), endogenous) if richest and endogenous else Test(),
        }
