"""The spectral estimator: an operator, a filter and a tuning rule put together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regiv.core.data import Sample
from regiv.core.estimate import Band, Estimate, Interval, Request
from regiv.core.grids import Array, quadrature_weights
from regiv.core.validation import check_number, check_positive
from regiv.estimators.auto import Auto
from regiv.estimators.bands import Bands, Uncertainty
from regiv.estimators.filters import Filter, Tikhonov
from regiv.estimators.identification import Identification, identification
from regiv.estimators.identified_set import IdentifiedSet
from regiv.estimators.intervals import Functional, IntervalMethod, undersmoothed_alpha
from regiv.estimators.operators.conditional import Conditional, ConditionalFeatures
from regiv.estimators.operators.covariance import Covariance
from regiv.estimators.operators.density import Density
from regiv.estimators.problem import LinearMap, Operator, Problem, blocks
from regiv.estimators.tuning import Choice, Fixed, Rate, Tuning


def operator_for(sample: Sample) -> Operator:
    return Covariance() if sample.is_functional else Conditional()


@dataclass(frozen=True)
class Spectral:
    """`interval` is for weight functionals; the conditional operator takes theirs from its bands instead."""

    operator: Operator
    filter: Filter = field(default_factory=Tikhonov)
    tuning: Tuning = field(default_factory=Auto)
    interval: IntervalMethod | None = None
    bands: bool = False
    level: float = 0.95
    lipschitz: float | None = None

    def __post_init__(self) -> None:
        check_number("level", self.level, 0, 1)
        check_positive("lipschitz", self.lipschitz)

    def solve(self, sample: Sample, grid: Array) -> "Solution":
        return Solution(self, Problem(self.operator.features(sample, grid)))

    def batch_size(self, n: int) -> int:
        """How many samples are worth fitting together; their features should stay in the cache."""
        return min(max(2**13 // n, 1), 32) if isinstance(self.operator, Density) else 1

    def fit(self, sample: Sample, request: Request) -> Estimate:
        return self._estimate(self.solve(sample, request.grid), request)

    def fit_together(self, samples: Sequence[Sample], requests: Sequence[Request]) -> list[Estimate]:
        """The same numbers as `fit`, to the last bit, for samples of one size and requests on one grid."""
        if not isinstance(self.operator, Density):
            return list(map(self.fit, samples, requests))
        solutions = [Solution(self, problem) for problem in self.operator.problems(samples, requests[0].grid)]
        return list(map(self._estimate, solutions, requests))

    def _estimate(self, solution: "Solution", request: Request) -> Estimate:
        features, grid = solution.problem.features, request.grid
        curve_map = features.at(grid)
        curve = curve_map(solution.coefficients)
        bands: dict[str, Band] = {}
        functionals: dict[str, float] = {}
        intervals: dict[str, Interval] = {}
        statistics = {"at_edge": float(solution.choice.at_edge)}
        if self.bands:
            bands |= solution.bands(curve_map)._asdict()
            statistics["directions"] = solution.identification.directions
        if isinstance(features, ConditionalFeatures):
            if self.bands:
                derivative = solution.bands(features.derivative(grid))
                bands |= {f"derivative_{name}": band for name, band in derivative._asdict().items()}
            averaged, variance = solution.average_derivative(features)
            functionals["average_derivative"] = averaged(solution.coefficients)[0]
            if self.bands:
                intervals["average_derivative"] = solution.interval(averaged, variance)
                for name, integral in request.integrals.items():
                    intervals[name] = solution.interval(curve_map.combine(integral))
        elif self.interval:
            for name, integral in request.integrals.items():
                functional = solution.functional(curve_map, integral, grid)
                intervals[name] = self.interval.interval(functional, request.rng)
        if self.lipschitz:
            identified_set = IdentifiedSet.estimate(features.sample, grid, self.lipschitz, self.level)
            statistics["diameter_bound"] = bound = identified_set.diameter_bound
            bands["set"] = Band(curve - bound, curve + bound)
        return Estimate(curve, solution.choice.alpha, bands, functionals, intervals, statistics)


def _tuned(problem: Problem, spectral_filter: Filter, tuning: Tuning) -> tuple[Choice, Array]:
    """The choice of alpha, and the filter's gain there."""
    if not problem.rank:
        # Nothing is left to regularise, as with one binary instrument.
        return Choice(math.inf), np.zeros(len(problem.s))
    choice = tuning.choose(problem, spectral_filter)
    return choice, spectral_filter.gain(problem.eigenvalues, choice.alpha)


class Solution:
    """One sample's estimate, and the inference that can be drawn from it on demand."""

    def __init__(self, estimator: Spectral, problem: Problem) -> None:
        self.estimator, self.problem = estimator, problem
        self.choice, self._gain = _tuned(problem, estimator.filter, estimator.tuning)
        self.coefficients = problem.V @ (self._gain * problem.s * problem.c)

    @cached_property
    def identification(self) -> Identification:
        return identification(self.problem)

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        # The pilot is always the default fit, so that a poorly chosen alpha cannot spoil a band.
        is_default = (self.estimator.filter, self.estimator.tuning) == (Tikhonov(), Auto())
        pilot = self._gain if is_default else _tuned(self.problem, Tikhonov(), Auto())[1]
        return Uncertainty(self.problem, pilot, self.identification, self.estimator.level)

    def bands(self, linear_map: LinearMap, estimate: Array | None = None) -> Bands:
        return self._uncertainty.bands(
            linear_map, linear_map(self.coefficients) if estimate is None else estimate
        )

    def interval(self, linear_map: LinearMap, extra_variance: float = 0.0) -> Interval:
        return self._uncertainty.interval(linear_map, linear_map(self.coefficients)[0], extra_variance)

    def average_derivative(self, features: ConditionalFeatures, axis: int = 0) -> tuple[LinearMap, float]:
        """The mean of phi' over the sample, and the variance that comes from taking that mean."""
        z, n = features.sample.z, self.problem.n
        sums, slopes = [], []
        for part in blocks(n, features.width):
            derivative = features.derivative(z[part], axis)
            slopes.append(derivative(self.coefficients))
            sums.append(derivative.combine(np.full(len(slopes[-1]), 1 / n)))
        mean = LinearMap(*(np.sum(pieces, axis=0) for pieces in zip(*sums, strict=True)))
        return mean, float(np.concatenate(slopes).var() / n)

    def functional(self, curve_map: LinearMap, integral: Array, grid: Array) -> Functional:
        mu = integral @ curve_map.penalised @ self.problem.V
        outside = max(float(integral**2 @ (1 / quadrature_weights(grid)) - mu @ mu), 0.0)
        estimator, alpha = self.estimator, self.choice.alpha
        if not isinstance(estimator.tuning, Fixed | Rate):
            alpha = min(alpha, undersmoothed_alpha(self.problem, estimator.filter))
        return Functional(self.problem, estimator.filter, alpha, mu, outside, estimator.level)
