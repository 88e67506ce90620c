"""Score tests, under the sample's own kind of errors. None depends on the estimator.

Each is a quadratic form in some moments, over the covariance of their scores. The p-values use the
residuals of the null, which keeps the size with few rows or clusters.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.inference.covariance import errors_of


class Test(NamedTuple):
    """NaN where the data allow no such test."""

    value: float = math.nan
    p_value: float = math.nan
    degrees: int = 0


def score_statistic(moments: Array, covariance: Array) -> float:
    """NaN where some combination of the moments shows no noise, as with fewer clusters than moments."""
    sd = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    variances, axes = np.linalg.eigh(covariance / np.outer(sd, sd))
    return float((axes.T @ (moments / sd)) ** 2 @ (1 / variances)) if variances[0] > 1e-10 else math.nan


def score_test(sample: Sample, scores: Iterable[Array], fitted: int = 0) -> Test:
    """`fitted` counts coefficients whose fit has shrunk the residuals enough to matter."""
    kept, errors = list(scores), errors_of(sample)
    if not len(totals := np.sum([block.sum(axis=0) for block in kept], axis=0)):
        return Test()
    statistic = score_statistic(totals, errors.covariance(kept)) * (1 - fitted / sample.n)
    return Test(statistic, errors.p_value(statistic, len(totals)), len(totals))


def net_rows(columns: Columns) -> Iterator[tuple[Array, Array]]:
    return map(columns.__getitem__, columns.sample.parts(columns.width))
