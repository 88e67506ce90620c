"""Normal intervals and bands from the sandwich variance, with no allowance for bias."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.inference.critical_values import pointwise_critical_value, uniform_critical_value
from regiv.inference.estimate import Band, Bands, Intervals, Request
from regiv.inference.fitted import Fitted
from regiv.inference.student import Student


def half_width(se: Array, student: Student, critical: Array | float) -> Array:
    stretch = student.stretch(critical)
    # Not a product alone: a standard error of zero that cannot be trusted bounds nothing.
    is_bounded = np.isfinite(stretch)
    return np.where(is_bounded, critical * np.where(is_bounded, stretch, 0) * se, np.inf)


@dataclass(frozen=True)
class PlugIn:
    """The estimate plus or minus a multiple of its standard error, as in the Gaussian limit.

    It is exact for `linear_iv`. For a regularised fit it ignores the bias, and the noise in K.
    """

    takes_stacks: ClassVar[bool] = True

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Intervals:
        fitted = fitted.undersmoothed
        estimate, se = fitted.value(linear_map), np.sqrt(fitted.variances(linear_map))
        margin = half_width(se, fitted.student(linear_map), pointwise_critical_value(request.level))
        return Intervals(estimate, estimate - margin, estimate + margin, se)

    def bands(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Bands:
        estimate, variances = fitted.value(linear_map), fitted.variances(linear_map)
        student = fitted.student(linear_map)

        def band(critical: Array | float) -> Band:
            margin = half_width(np.sqrt(variances), student, critical)
            return Band(estimate - margin, estimate + margin)

        uniform = uniform_critical_value(variances, fitted.neighbour_covariances(linear_map), request.level)
        return Bands(band(uniform), band(pointwise_critical_value(request.level)))
