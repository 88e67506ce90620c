"""Many small samples at once, since for them numpy's cost per call exceeds the arithmetic.

A batch gives the numbers of `Spectral.fit`, to the last bit. It stands in for regiv's own classes alone,
as a subclass may override what it skips.
"""

from collections.abc import Sequence

import numpy as np

from regiv.core.features import Features
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.estimators.filters import Tikhonov
from regiv.estimators.spectral import Spectral, SpectralFit
from regiv.estimators.tuning.candidates import (
    Residual,
    best_candidate,
    descending_candidates,
    residual_criterion,
)
from regiv.inference.estimate import Estimate, Request
from regiv.inference.problem import Problem, Spectrum


def batch_size(estimator: object, n: int) -> int:
    """How many samples are worth fitting together; their features should stay in the cache."""
    if type(estimator) is Spectral and "spectra" in vars(type(estimator.operator)):
        return min(max(2**16 // n, 1), 128)
    return 1


def fit_together(
    estimator: Spectral, samples: Sequence[Sample], requests: Sequence[Request]
) -> list[Estimate]:
    """For samples of one size, and requests that differ only in their random streams."""
    if any(not (s.weights is None and s.cluster is None and s.absorb is None) for s in samples):
        return list(map(estimator.fit, samples, requests))
    grid, candidates = requests[0].grid, _shared_candidates(estimator, requests[0])
    estimates: dict[int, Estimate] = {}
    for indexes, features, spectra in estimator.operator.spectra(samples, grid):  # type: ignore[attr-defined]
        if candidates is not None:
            estimates.update(zip(indexes, _curves(features, spectra, candidates, grid), strict=True))
            continue
        for index, own, *spectrum in zip(indexes, features, *spectra, strict=True):
            problem = Problem(own, Spectrum(*spectrum))
            fitted = SpectralFit.tuned(problem, grid, estimator.filter, estimator.tuning)
            estimates[index] = estimator.estimate(fitted, requests[index])
    return [estimates[index] for index in range(len(samples))]


def _shared_candidates(estimator: Spectral, request: Request) -> Array | None:
    """Those of the paper's estimator, where all samples have the same and only curves are asked for."""
    rule = estimator.tuning
    if any(request.methods or estimator.methods) or request.integrals or request.lipschitz:
        return None
    if type(estimator.filter) is Tikhonov and type(rule) is Residual and rule.alpha_max and rule.alpha_min:
        return descending_candidates(rule.alpha_max, rule.alpha_min, rule.points)
    return None


def _curves(
    features: Sequence[Features], spectra: Spectrum, candidates: Array, grid: Array
) -> list[Estimate]:
    """V g(s^2) s c, with a row for each sample."""
    s, c, _, V = spectra
    eigenvalues = s * s
    criteria = residual_criterion(eigenvalues[:, None], c[:, None], Tikhonov(), candidates)
    choices = [best_candidate(candidates, criterion) for criterion in criteria]
    gain = Tikhonov().gain(eigenvalues, np.array([[choice.alpha] for choice in choices]))
    coefficients = (V @ (gain * s * c)[:, :, None])[:, :, 0]
    return [
        Estimate(own.at(grid)(row), choice.alpha, statistics=choice.statistics)
        for own, row, choice in zip(features, coefficients, choices, strict=True)
    ]
