"""The one pipeline: features, decomposition, solve and inference; then any shape, sums and tests."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regiv.core.grids import Array
from regiv.core.model import Model
from regiv.core.sample import Sample
from regiv.core.stacking import Unlike, is_built_in, takes_stacks
from regiv.core.validation import InputError
from regiv.diagnostics.baselines import Baselines
from regiv.estimators.batch import Batch, batch_size
from regiv.estimators.spectral import Spectral
from regiv.estimators.staged import StagedEstimator
from regiv.inference.estimate import Estimate, Estimator, IntervalMethod, Methods, Request
from regiv.inference.estimate_checks import checked
from regiv.inference.fitted_curve import FittedCurve
from regiv.inference.shapes.restricted_curve import RestrictedCurve
from regiv.inference.shapes.restrictions import SHAPES
from regiv.inference.weighted_sums import WeightedSum
from regiv.pipeline.slopes import slopes_only, stand_in_grid

Stream = Callable[[], np.random.Generator]


def _joined(own: Mapping[str, float], added: Mapping[str, float], setting: str) -> dict[str, float]:
    """An estimator's own numbers, with those that a `setting` adds."""
    if taken := sorted(own.keys() & added.keys()):
        raise InputError(f"{setting}= adds {taken[0]}, which the estimator also returns; rename its own")
    return {**own, **added}


@dataclass(frozen=True, eq=False, kw_only=True)
class Pipeline:
    """A resolved specification. A study runs it on batches of samples, and a fit on a batch of one."""

    estimator: Estimator
    request: Request
    """Each sample's, but for its random stream."""
    shape: str | None
    sums: Mapping[str, WeightedSum]
    """The contrast and the integral, where they are asked for."""
    method_for_sums: IntervalMethod | None
    tests: bool
    is_curve: bool
    """Whether z has too many columns, or too alike, for least squares and the tests to mean anything."""

    @cached_property
    def _staged(self) -> StagedEstimator | None:
        """Any other estimator is asked for one sample at a time, and gets a copy of it."""
        estimator = self.estimator
        return estimator if isinstance(estimator, StagedEstimator) and is_built_in(estimator) else None

    @cached_property
    def users_parts(self) -> list[str]:
        """Those of the user's own classes that are handed the batch's arrays, and so might change them."""
        if self._staged is None:
            return []
        parts = (self.request.methods or Methods())._asdict()
        if isinstance(self._staged, Spectral):
            parts |= {name: getattr(self._staged, name) for name in ("operator", "filter", "tuning")}
        return [name for name, part in parts.items() if part is not None and not is_built_in(part)]

    @property
    def reads_the_batch(self) -> bool:
        """Whether anything is computed from its samples themselves, and not from an estimator's copy."""
        return self._staged is not None or self.shape is not None or self.tests

    def batch_size(self, sample: Sample) -> int:
        """A stack gives estimates, bands and intervals. All else is done one sample at a time."""
        request, band = self.request, self.request.methods and self.request.methods.band
        methods = [method for method in request.methods or () if method is not None]
        if self.shape or self.sums or self.tests or request.lipschitz or not all(map(takes_stacks, methods)):
            return 1
        if self._staged is None or not self._staged.takes_stacks_of(sample):
            return 1
        return batch_size(sample, len(request.grid) if band else 0, self._staged.divides_stacks)

    def fit(self, batch: Batch, streams: Sequence[Stream]) -> FittedCurve:
        """`streams` make the estimator's random numbers, one for each sample. A stack may prove `Unlike`."""
        request = self._request(batch.samples[0], streams)
        if self._staged is None:
            return self._completed(batch, self.estimator.fit(batch.sample.copy(), request), streams[0])
        return self._completed(batch, self._staged.fit_batch(batch, request), streams[0])

    def run(self, batch: Batch, streams: Sequence[Stream]) -> list[tuple[list[int], Estimate]]:
        """The estimates of as few stacks as the samples allow, each with its samples' positions."""
        try:
            return [(list(range(len(streams))), self.fit(batch, streams).estimate)]
        except Unlike as unlike:
            groups = unlike.groups()
        return [
            ([group[position] for position in positions], estimate)
            for group in groups
            for positions, estimate in self.run(batch.part(group), [streams[own] for own in group])
        ]

    def baselines(self, batch: Batch) -> Baselines:
        """For a batch of one."""
        return Baselines(batch, self._grid(batch.sample), self.model, self.request.level, self.is_curve)

    @property
    def model(self) -> Model:
        return Model(self.request.model or "")

    def _grid(self, sample: Sample) -> Array:
        return self.request.grid if len(self.request.grid) else stand_in_grid(sample, self.model)

    def _request(self, sample: Sample, streams: Sequence[Stream]) -> Request:
        asked = self.request
        grid, integrals, methods = asked.grid, asked.integrals, asked.methods
        if self._staged is None or self.users_parts:
            grid = grid.copy()
            integrals = {name: weights.copy() for name, weights in integrals.items()} if integrals else {}
        if methods and not len(grid):
            grid, methods = self._grid(sample), Methods(interval=methods.interval)
        return asked.of_a_batch(grid, integrals, streams, methods)

    def _completed(self, batch: Batch, answer: Estimate | Array, stream: Stream) -> FittedCurve:
        request, sample = self.request, batch.sample
        if request.methods and not len(request.grid):
            answer = slopes_only(answer, sample, request)
        curve = FittedCurve(
            sample, self.estimator, request, stream, checked(answer, request, sample.y.shape[:-1])
        )
        if self.shape and len(curve.estimate.curve):
            curve = RestrictedCurve(curve, SHAPES[self.shape])
        for name, asked in self.sums.items() if len(curve.estimate.curve) else ():
            value, interval = curve.weighted_sum(asked, self.method_for_sums)
            estimate = curve.estimate
            curve.estimate = dataclasses.replace(
                estimate,
                functionals=_joined(estimate.functionals, {name: value}, name),
                intervals={**estimate.intervals, name: interval} if interval else estimate.intervals,
            )
        if self.tests:
            p_values = _joined(curve.estimate.p_values, self._p_values(batch), "tests")
            curve.estimate = dataclasses.replace(curve.estimate, p_values=p_values)
        return curve

    def _p_values(self, batch: Batch) -> dict[str, float]:
        """Of the tests that the data allow. None depends on the estimator."""
        tests = batch.cache.get(("tests", self.model.has_coefficients), lambda: self.baselines(batch).tests)
        return {name: test.p_value for name, test in tests.items() if not math.isnan(test.p_value)}
