"""The Wald test of a slope, by inverting its interval."""

import dataclasses

import numpy as np
import scipy

from regiv.inference.critical_values import pointwise_critical_value
from regiv.inference.estimate import Estimate


def slope_names(estimate: Estimate) -> list[str]:
    return [name for name in estimate.functionals if name.startswith(("average_derivative", "coefficient_"))]


def with_wald_test(estimate: Estimate, tested: float, level: float) -> Estimate:
    """The p-value for a first slope of `tested`: 2 Phi(-k distance / half-width).

    The half-width is the interval's on that side, and k the normal critical value. The test therefore rejects
    just where the interval leaves the value out, also with few clusters or a weak instrument.
    """
    name = next(iter(slope_names(estimate)), "")
    if name not in estimate.intervals:
        return estimate
    slope, (lower, upper, _) = estimate.functionals[name], estimate.intervals[name]
    half_width = np.maximum(np.where(tested < slope, slope - lower, upper - slope), 1e-300)
    with np.errstate(over="ignore"):
        t = pointwise_critical_value(level) * np.abs(slope - tested) / half_width
    return dataclasses.replace(estimate, p_values={"wald": 2 * scipy.special.ndtr(-t)})
