"""Two-stage least squares, the baseline."""

from dataclasses import dataclass

import numpy as np
import scipy

from regiv.core.data import Sample, as_columns
from regiv.core.estimate import Estimate, Interval, Request
from regiv.core.validation import InputError
from regiv.estimators.operators.controls import Controls


@dataclass(frozen=True)
class LinearIV:
    """A line in z, with the columns of w as they are for instruments. Its interval is robust."""

    def fit(self, sample: Sample, request: Request) -> Estimate:
        if sample.is_functional or sample.categorical:
            raise InputError("estimator=linear_iv takes one or two regressors and numeric instruments")
        n = len(sample.y)
        controls = Controls(sample.controls, n).basis
        y, z, w = (
            as_columns(values) - controls @ (controls.T @ as_columns(values) / n)
            for values in (sample.y, sample.z, sample.instruments)
        )
        fitted = w @ np.linalg.lstsq(w, z)[0]
        if np.linalg.matrix_rank(fitted) < z.shape[1]:
            raise InputError("estimator=linear_iv needs an instrument that varies for each regressor")
        influence = np.linalg.solve(fitted.T @ fitted, fitted.T)
        slopes = influence @ y[:, 0]
        curve = sample.y.mean() + (as_columns(request.grid) - as_columns(sample.z).mean(axis=0)) @ slopes
        se = float(np.linalg.norm(influence[0] * (y[:, 0] - z @ slopes)))
        reach = scipy.special.ndtri(0.5 + request.level / 2) * se
        return Estimate(
            curve,
            functionals={"average_derivative": slopes[0]},
            intervals={"average_derivative": Interval(slopes[0] - reach, slopes[0] + reach, se)},
        )
