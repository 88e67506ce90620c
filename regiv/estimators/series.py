"""Sieve two-stage least squares, with a dimension chosen by Lepski's method.

The rule follows Chen, Christensen and Kankanala's for the uniform norm. See docs/methods/spectral.md.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError, check_choice, check_whole
from regiv.estimators.batch import Batch
from regiv.estimators.operators.sieve import SieveFeatures
from regiv.estimators.pilot import standard_pilot
from regiv.estimators.staged import StagedEstimator
from regiv.inference.bands.honest import Honest
from regiv.inference.estimate import Methods, Request
from regiv.inference.fitted import Fitted
from regiv.inference.problem import Problem

_MOST_SEGMENTS = 32
_DRAWS, _POINTS = 500, 50
# A canonical correlation below this is rounding error.
_LEAST_CORRELATION = 1e-7


class SeriesFit(Fitted):
    def __init__(self, features: SieveFeatures, segments: int) -> None:
        problem = Problem(features)
        kept = problem.s > _LEAST_CORRELATION
        super().__init__(problem, kept / np.where(kept, problem.eigenvalues, 1))
        self.segments, self.dimension = segments, features.dimension
        self.least_correlation = float((problem.s * kept)[features.dimension - 1])

    @property
    def statistics(self) -> dict[str, float]:
        return {"segments": self.segments}


def _influences(fits: Sequence[SeriesFit]) -> Iterator[Array]:
    """Each row's on the coefficients of all the fits, side by side."""
    sample = fits[0].features.sample
    responses = [fit.problem.U @ fit.loadings(LinearMap(np.eye(fit.dimension))).T / sample.n for fit in fits]
    for part in sample.parts(sum(fit.features.width for fit in fits)):
        pieces = []
        for fit, response in zip(fits, responses, strict=True):
            y, a, b, *_ = fit.features.rows(part)
            pieces.append((y - a @ fit.coefficients)[:, None] * (b @ response))
        yield np.hstack(pieces)


def _contrasts(fits: Sequence[SeriesFit], points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The largest |t| of each fit less each larger one; and draws of the largest of all, were none biased."""
    maps = [fit.features.at(points) for fit in fits]
    covariance = fits[0].errors.covariance(_influences(fits))
    variances, axes = np.linalg.eigh(covariance)
    roots = np.split(axes * np.sqrt(np.maximum(variances, 0)), np.cumsum([len(f.coefficients) for f in fits]))
    loadings = [linear_map.penalised @ root for linear_map, root in zip(maps, roots, strict=False)]
    # These are standard normal too, but drawn at the points: eigenvectors' signs differ between processors.
    left, _, right = np.linalg.svd(np.vstack(loadings), full_matrices=False)
    shocks = right.T @ (left.T @ rng.standard_normal((len(left), _DRAWS)))
    largest, draws = np.zeros((len(fits), len(fits))), np.zeros(_DRAWS)
    for small, large in itertools.combinations(range(len(fits)), 2):
        gap = loadings[small] - loadings[large]
        sd = np.maximum(np.linalg.norm(gap, axis=1), 1e-300)
        largest[small, large] = np.max(
            np.abs(fits[small].value(maps[small]) - fits[large].value(maps[large])) / sd
        )
        draws = np.maximum(draws, np.abs(gap @ shocks / sd[:, None]).max(axis=0))
    return largest, draws


@dataclass(frozen=True)
class Series(StagedEstimator):
    """Two-stage least squares on B-splines in one regressor and in each instrument.

    segments: of the regressor's splines; by default the data choose among 1, 2, 4, ...
    w_segments: of each instrument's; by default four times as many.
    degree, w_degree: of those splines. knots: "uniform" over the range, or at the "quantiles".
    """

    segments: int | None = None
    w_segments: int | None = None
    degree: int = 3
    w_degree: int = 4
    knots: str = "uniform"

    obeys: ClassVar[tuple[str, ...]] = ("roughness",)

    def __post_init__(self) -> None:
        for name, most in [("segments", 200), ("w_segments", 800), ("degree", 9), ("w_degree", 9)]:
            if getattr(self, name) is not None:
                check_whole(f"estimator.{name}", getattr(self, name), 1, most)
        check_choice("estimator.knots", self.knots, ["uniform", "quantiles"])
        if self.w_segments and not self.segments:
            raise InputError("estimator.w_segments needs estimator.segments; left out, the data choose both")

    @property
    def methods(self) -> Methods:
        return Methods(interval=Honest())

    def _with(self, sample: Sample, segments: int, degree: int) -> SeriesFit:
        of_w = int(self.w_degree), int(self.w_segments or 4 * segments)
        return SeriesFit(SieveFeatures(sample, (degree, segments), of_w, self.knots), segments)

    def _smallest(self, sample: Sample) -> SeriesFit:
        """One polynomial, of a lower degree if the instruments take too few values for this one."""
        for degree in range(int(self.degree), 0, -1):
            if (fit := self._with(sample, 1, degree)).least_correlation:
                return fit
        raise InputError("the instruments do not move z at all")

    def _candidates(self, sample: Sample) -> Iterator[SeriesFit]:
        """While J sqrt(log J) / s_J <= 10 sqrt(n), for the least canonical correlation s_J."""
        yield self._smallest(sample)
        segments = 2
        while segments <= _MOST_SEGMENTS and 4 * segments + self.w_degree < len(sample.y) / 2:
            fit, size = self._with(sample, segments, int(self.degree)), segments + self.degree
            if size * math.sqrt(math.log(size)) > 10 * math.sqrt(len(sample.y)) * fit.least_correlation:
                return
            yield fit
            segments *= 2

    def _chosen(self, sample: Sample, rng: np.random.Generator) -> SeriesFit:
        if self.segments:
            fit = self._with(sample, int(self.segments), int(self.degree))
            if not fit.least_correlation:
                raise InputError(
                    f"the instruments cannot move all {fit.dimension} terms; lower estimator.segments or "
                    "degree"
                )
            return fit
        fits = list(self._candidates(sample))
        if len(fits) <= 2:
            return fits[0]
        # At the very ends a segment may fit its few rows exactly, and so show no noise.
        low, high = np.quantile(sample.z, [0.01, 0.99])
        largest, draws = _contrasts(fits, np.linspace(low, high, _POINTS), rng)
        size = fits[-1].segments + self.degree
        threshold = 1.1 * np.quantile(draws, 1 - min(0.5, math.sqrt(math.log(size) / size)))
        # The largest has nothing to be tested against, so it is never chosen.
        return next(
            (fit for fit, own in zip(fits[:-1], largest, strict=False) if own.max() <= threshold), fits[-2]
        )

    def solve(self, batch: Batch, request: Request) -> Fitted:
        if request.model_of(batch.sample).has_coefficients:
            raise InputError(
                "estimator=series is for model=nonparametric, and takes one scalar regressor; use tikhonov"
            )
        fit = self._chosen(batch.sample, request.rng)
        fit.make_pilot = functools.partial(standard_pilot, batch, request.grid, False)
        return fit
