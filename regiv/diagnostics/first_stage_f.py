"""The first-stage F statistic."""

import numpy as np
import scipy
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.diagnostics.score_test import Test, net_rows, score_statistic, score_test
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.inference.covariance import errors_of


def is_instrument(columns: Columns) -> NDArray[np.bool_]:
    """Marks the regressors that are among the instruments."""
    z = slice(1, 1 + columns.regressors.dimension)
    explained = (columns.cross[:, z] ** 2 / columns.variances[:, None]).sum(axis=0)
    return np.asarray(explained > (1 - 1e-9) * columns.covariance.diagonal()[z])


def excluded_instruments(columns: Columns) -> Array:
    """Takes the whitened instruments to those that are uncorrelated with such regressors."""
    included = columns.cross[:, 1:][:, is_instrument(columns)]
    return np.asarray(scipy.linalg.null_space(included.T)) if included.size else np.eye(len(included))


def first_stage_f(linear: TwoStageFeatures) -> dict[int, Test]:
    """By endogenous regressor: Wald's statistic for the excluded instruments, over their number."""
    columns, errors = linear.columns, errors_of(linear.sample)
    n, cross, excluded = linear.sample.n, columns.cross[:, 1:], excluded_instruments(columns)
    count, fitted = excluded.shape[1], len(cross) + columns.controls.count

    def test(k: int) -> Test:
        scores = ((x[:, 1 + k] - b @ cross[:, k])[:, None] * (b @ excluded) for x, b in net_rows(columns))
        covariance, moments = errors.covariance(scores) / n**2, cross[:, k] @ excluded
        wald = score_statistic(moments, covariance)
        # Wald's own law is too short in small samples, so the p-value is from the residuals of the null.
        null = cross[:, k] - excluded @ moments
        score = score_test(
            linear.sample,
            ((x[:, 1 + k] - b @ null)[:, None] * (b @ excluded) for x, b in net_rows(columns)),
            fitted - count,
        )
        return Test(wald / count, score.p_value, count)

    return {k: test(k) for k in np.flatnonzero(~is_instrument(columns)).tolist()}
