"""Intervals for the controls' coefficients and for sums of phi, where z is a curve or a long vector.

Each depends on a functional of phi, whose bias regularisation leaves unknown.
"""

import functools
from dataclasses import dataclass

import numpy as np

from regiv.core.features import LinearMap
from regiv.inference.bands.honest import Honest
from regiv.inference.bands.plug_in import half_width
from regiv.inference.critical_values import pointwise_critical_value
from regiv.inference.estimate import Intervals, Request
from regiv.inference.fitted import Fitted

# Of the rows. With more directions than this, least squares leaves too little to measure its noise by.
_MOST_DIRECTIONS = 0.75


@dataclass(frozen=True)
class LeastSquaresIntervals:
    """Least squares on every direction has no bias, so where it exists the interval holds its interval.

    Otherwise only a bound on roughness bounds the values. `needs_every_column` is for values that the
    directions in which z does not vary bear on.
    """

    needs_every_column: bool = False

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Intervals:
        problem = fitted.problem
        used = problem.rank + linear_map.penalised.shape[-2]
        is_open = self.needs_every_column and problem.rank < fitted.features.sample.regressor_count
        if is_open or not fitted.features.exogenous or used > _MOST_DIRECTIONS * problem.n:
            return Honest().intervals(fitted, linear_map, request)
        gain = problem.unfiltered_gain(problem.rank)
        unbiased = Fitted(problem, gain, functools.partial(problem.corrected_residuals, gain=gain))
        estimate, critical = fitted.value(linear_map), pointwise_critical_value(request.level)
        se, gap = np.sqrt(unbiased.variances(linear_map)), np.abs(estimate - unbiased.value(linear_map))
        margin = half_width(se, unbiased.student(linear_map), critical) + gap
        return Intervals(estimate, estimate - margin, estimate + margin, se + gap / critical)
