"""Tests that go with any fit, under its own errors. They do not depend on the estimator.

Each is a quadratic form in some moments, over the covariance of their scores. The p-values use the
residuals of the null, which keeps the size with few rows or clusters.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.estimators.guided.prior import nonlinear_basis
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.inference.covariance import errors_of
from regiv.inference.problem import Problem

# Curvature is sought along so many of the directions that the instruments see best.
_DIRECTIONS = 3
_ROWS_A_BEND = 25


class Test(NamedTuple):
    """NaN where the data allow no such test."""

    value: float = math.nan
    p_value: float = math.nan
    degrees: int = 0


def _quadratic_form(moments: Array, covariance: Array) -> float:
    """NaN where some combination of the moments shows no noise, as with fewer clusters than moments."""
    sd = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    variances, axes = np.linalg.eigh(covariance / np.outer(sd, sd))
    return float((axes.T @ (moments / sd)) ** 2 @ (1 / variances)) if variances[0] > 1e-10 else math.nan


def _score_test(sample: Sample, scores: Callable[[], Iterator[Array]], fitted: int = 0) -> Test:
    """`fitted` counts coefficients whose fit has shrunk the residuals enough to matter."""
    totals, errors = np.sum([block.sum(axis=0) for block in scores()], axis=0), errors_of(sample)
    if not len(totals):
        return Test()
    statistic = _quadratic_form(totals, errors.covariance(scores())) * (1 - fitted / sample.n)
    return Test(statistic, errors.p_value(statistic, len(totals)), len(totals))


def _is_instrument(columns: Columns) -> NDArray[np.bool_]:
    """Marks the regressors that are among the instruments."""
    z = slice(1, 1 + columns.regressors.dimension)
    explained = (columns.cross[:, z] ** 2 / columns.variances[:, None]).sum(axis=0)
    return np.asarray(explained > (1 - 1e-9) * columns.covariance.diagonal()[z])


def _rows(columns: Columns) -> Iterator[tuple[Array, Array]]:
    return map(columns.__getitem__, columns.sample.parts(columns.width))


def first_stage_f(linear: TwoStageFeatures) -> dict[int, Test]:
    """By endogenous regressor: Wald's statistic for the excluded instruments, over their number."""
    columns, errors = linear.columns, errors_of(linear.sample)
    n, is_instrument = linear.sample.n, _is_instrument(columns)
    cross = columns.cross[:, 1:]
    excluded = (
        scipy.linalg.null_space(cross[:, is_instrument].T) if is_instrument.any() else np.eye(len(cross))
    )
    count, fitted = excluded.shape[1], len(cross) + columns.controls.basis.shape[1]

    def test(k: int) -> Test:
        scores = ((x[:, 1 + k] - b @ cross[:, k])[:, None] * (b @ excluded) for x, b in _rows(columns))
        covariance, moments = errors.covariance(scores) / n**2, cross[:, k] @ excluded
        wald = _quadratic_form(moments, covariance)
        # Wald's own law is too short in small samples, so the p-value is from the residuals of the null.
        null = cross[:, k] - excluded @ moments
        score = _score_test(
            linear.sample,
            lambda: ((x[:, 1 + k] - b @ null)[:, None] * (b @ excluded) for x, b in _rows(columns)),
            fitted - count,
        )
        return Test(wald / count, score.p_value, count)

    return {k: test(k) for k in np.flatnonzero(~is_instrument).tolist()}


def overidentification(linear: TwoStageFeatures) -> Test:
    """Hansen's J: the residuals of two-stage least squares against the instruments that it leaves over."""
    parts = linear.sample.parts(linear.width)
    return _score_test(linear.sample, lambda: (rows.y[:, None] * rows.b for rows in map(linear.rows, parts)))


def linearity(flexible: TwoStageFeatures) -> Test:
    """The residuals of a line against those functions of the instruments that best predict bends."""
    problem = Problem(flexible)
    if flexible.slopes.free < len(flexible.slopes.strength):
        return Test()
    count = min(problem.rank, _DIRECTIONS)
    return _score_test(
        flexible.sample, lambda: (rows.y[:, None] * rows.b[:, :count] for rows in problem.rows())
    )


def exogeneity(features: TwoStageFeatures, endogenous: list[int]) -> Test:
    """The residuals of a regression of y on z, and on any splines, against the instruments' fit of z.

    With splines, a curved phi is not taken for endogeneity, as it is by Durbin, Wu and Hausman's test.
    """
    columns, sample = features.columns, features.sample
    dimension = columns.regressors.dimension
    regressors = np.eye(columns.size)[:, 1:]
    if columns.size > 1 + dimension:
        bends = nonlinear_basis(columns)[:, : dimension * 2 + sample.n // _ROWS_A_BEND]
        regressors = np.hstack([regressors[:, :dimension], regressors[:, dimension:] @ bends])
    first_stage = columns.cross[:, 1 + np.array(endogenous)]
    # The coefficients of y and of the fit, on regressors of unit variance.
    regressors /= np.sqrt(np.maximum(np.vecdot(regressors.T @ columns.covariance, regressors.T), 1e-300))
    moments = regressors.T @ np.column_stack([columns.covariance[:, 0], columns.cross.T @ first_stage])
    explained = (
        regressors @ np.linalg.lstsq(regressors.T @ columns.covariance @ regressors, moments, rcond=1e-12)[0]
    )

    def scores() -> Iterator[Array]:
        for x, b in _rows(columns):
            net = np.column_stack([x[:, 0], b @ first_stage]) - x @ explained
            yield net[:, :1] * net[:, 1:]

    return _score_test(sample, scores, regressors.shape[1] + columns.controls.basis.shape[1])
