"""The estimator that `regiv.fit` uses when none is named."""

from typing import Any

import numpy as np

from regiv.core.sample import Sample, as_columns
from regiv.estimators.guided.estimator import Guided
from regiv.estimators.linear_iv import LinearIV
from regiv.estimators.operators.covariance import Covariance
from regiv.estimators.operators.two_stage.vector_regressors import MAX_COEFFICIENTS

_ROWS_A_COEFFICIENT = 10
# This many columns are separate regressors in any case; more may be a curve.
SURELY_FEW = 7
_NEIGHBOURS_ON_A_CURVE = 0.7


def default_parts(sample: Sample, is_curve: bool) -> dict[str, Any]:
    """Judged by correlations and counts alone, so that the units of the columns do not matter."""
    if not sample.is_functional:
        return {"estimator": Guided()}
    n, count = sample.z.shape
    is_few = count <= SURELY_FEW or count <= min(MAX_COEFFICIENTS, n / _ROWS_A_COEFFICIENT)
    if is_curve or not is_few or not np.ptp(sample.z, axis=0).all():
        return {}
    correlations = np.atleast_2d(np.corrcoef(sample.z.T))
    if count > SURELY_FEW and np.median(np.abs(correlations.diagonal(1))) > _NEIGHBOURS_ON_A_CURVE:
        return {}
    if as_columns(sample.instruments).shape[1] < count or np.linalg.eigvalsh(correlations)[0] < 1e-10:
        # The coefficients are not identified, and the least norm should not depend on units.
        return {"operator": Covariance(standardise=True)}
    return {"estimator": LinearIV(robust=True)}
