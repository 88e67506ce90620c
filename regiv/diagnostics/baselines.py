"""What stands beside any fit: least squares, two-stage least squares, and the usual tests."""

import contextlib
import dataclasses
from functools import cached_property

import numpy as np

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError
from regiv.diagnostics import score_test as diagnostics
from regiv.diagnostics.score_test import Test
from regiv.estimators.linear_iv import linear_features
from regiv.estimators.operators.conditional import EVENNESS, Conditional
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.estimators.pilot import LinearFit
from regiv.inference.bands.honest import Honest
from regiv.inference.bands.plug_in import PlugIn
from regiv.inference.estimands import answer
from regiv.inference.estimate import Estimate, Methods, Request
from regiv.inference.problem import Problem

OLS, TSLS = "OLS", "2SLS"


class Baselines:
    """`is_curve`: z has too many columns, or too alike, for a linear model to mean anything."""

    def __init__(self, sample: Sample, grid: Array, level: float, is_curve: bool) -> None:
        self._sample, self._request, self._is_curve = sample, Request(grid, level=level), is_curve
        if not sample.is_functional:
            z = sample.z
            self._request = Request(np.array([z.min(axis=0), z.max(axis=0)]), level=level)
        self._has_instruments = not sample.exogenous

    def _linear(self, sample: Sample) -> TwoStageFeatures | None:
        """None where the model is not identified."""
        with contextlib.suppress(InputError):
            return None if self._is_curve else linear_features(sample, self._request.grid, textbook=True)
        return None

    @cached_property
    def _two_stage(self) -> TwoStageFeatures | None:
        return self._linear(self._sample) if self._has_instruments else None

    def _estimate(self, features: TwoStageFeatures) -> Estimate:
        """The textbook's, but for an interval that a weak instrument would spoil."""
        fitted = LinearFit(Problem(features))
        textbook = answer(fitted, self._request, Methods(interval=PlugIn()))
        if not fitted.identification.irrelevant:
            return dataclasses.replace(textbook, fitted=None)
        robust = answer(fitted, self._request, Methods(interval=Honest())).intervals
        intervals = {name: robust[name]._replace(se=own.se) for name, own in textbook.intervals.items()}
        return dataclasses.replace(textbook, intervals=intervals, fitted=None)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        regression = self._linear(dataclasses.replace(self._sample, w=None, categorical=()))
        return {
            name: self._estimate(own) for name, own in [(TSLS, self._two_stage), (OLS, regression)] if own
        }

    @cached_property
    def first_stages(self) -> dict[int, Test]:
        return diagnostics.first_stage_f(self._two_stage) if self._two_stage else {}

    @cached_property
    def tests(self) -> dict[str, Test]:
        sample, linear, flexible = self._sample, self._two_stage, None
        if not (sample.is_functional or self._is_curve):
            with contextlib.suppress(InputError):
                flexible = Conditional(evenness=EVENNESS).features(sample, self._request.grid)
        first, *others = list(self.first_stages.values()) or [Test()]
        endogenous, richest = list(self.first_stages), flexible or linear
        return {
            "first_stage_f": first,
            **{f"first_stage_f{k}": test for k, test in enumerate(others, start=2)},
            "overidentification": diagnostics.overidentification(linear) if linear else Test(),
            "linearity": diagnostics.linearity(flexible) if flexible else Test(),
            "exogeneity": diagnostics.exogeneity(richest, endogenous) if richest and endogenous else Test(),
        }
