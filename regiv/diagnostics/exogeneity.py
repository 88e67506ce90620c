"""The test that the regressors are exogenous."""

from collections.abc import Iterator

import numpy as np

from regiv.core.grids import Array
from regiv.diagnostics.score_test import Test, net_rows, score_test
from regiv.estimators.guided.prior import nonlinear_basis
from regiv.estimators.operators.two_stage.features import TwoStageFeatures

_ROWS_A_SPLINE = 25


def exogeneity(features: TwoStageFeatures, endogenous: list[int]) -> Test:
    """The residuals of a regression of y on z, and on any splines, against the instruments' fit of z.

    With splines, a curved phi is not taken for endogeneity, as it is by Durbin, Wu and Hausman's test.
    """
    columns, sample = features.columns, features.sample
    dimension = columns.regressors.dimension
    regressors = np.eye(columns.size)[:, 1:]
    if columns.size > 1 + dimension:
        splines = nonlinear_basis(columns)[:, : dimension * 2 + sample.n // _ROWS_A_SPLINE]
        regressors = np.hstack([regressors[:, :dimension], regressors[:, dimension:] @ splines])
    first_stage = columns.cross[:, 1 + np.array(endogenous)]
    # The coefficients of y and of the fit, on regressors of unit variance.
    regressors /= np.sqrt(np.maximum(np.vecdot(regressors.T @ columns.covariance, regressors.T), 1e-300))
    moments = regressors.T @ np.column_stack([columns.covariance[:, 0], columns.cross.T @ first_stage])
    explained = (
        regressors @ np.linalg.lstsq(regressors.T @ columns.covariance @ regressors, moments, rcond=1e-12)[0]
    )

    def scores() -> Iterator[Array]:
        for x, b in net_rows(columns):
            net = np.column_stack([x[:, 0], b @ first_stage]) - x @ explained
            yield net[:, :1] * net[:, 1:]

    return score_test(sample, scores(), regressors.shape[1] + columns.controls.count)
