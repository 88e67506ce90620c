"""Performance measures and their Monte Carlo standard errors. None assumes that estimates are normal."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.laws import LimitLaw


class Measure(NamedTuple):
    value: float
    mcse: float = math.nan


def _mcse(influence: Array) -> float:
    if len(influence) < 2 or not np.isfinite(influence).all():
        return math.nan
    return float(influence.std(ddof=1) / math.sqrt(len(influence)))


def mean(values: Array) -> Measure:
    return Measure(float(values.mean()), _mcse(values)) if len(values) else Measure(math.nan)


def proportion(hits: NDArray[Any]) -> Measure:
    share = float(hits.mean())
    return Measure(share, math.sqrt(share * (1 - share) / len(hits)))


def _root(measure: Measure) -> Measure:
    root = math.sqrt(measure.value)
    return Measure(root, measure.mcse / (2 * root) if root else 0.0)


def _squared_deviations(values: Array) -> Array:
    """Their mean is the unbiased variance."""
    deviations: Array = (values - values.mean()) ** 2 * len(values) / (len(values) - 1)
    return deviations


def _ratio(numerator: Array, denominator: Array) -> Measure:
    """The ratio of two means over the same replications, by the delta method."""
    if not denominator.mean() or not np.isfinite(numerator).all():
        return Measure(math.nan)
    ratio = float(numerator.mean() / denominator.mean())
    return Measure(ratio, _mcse((numerator - ratio * denominator) / denominator.mean()))


def _percent_above_one(ratio: Measure) -> Measure:
    return Measure(100 * (ratio.value - 1), 100 * ratio.mcse)


def against_target(estimates: Array, target: float) -> dict[str, Measure]:
    mse = mean((estimates - target) ** 2)
    return {"bias": mean(estimates - target), "mse": mse, "rmse": _root(mse)}


def empirical_se(estimates: Array) -> Measure:
    return _root(mean(_squared_deviations(estimates)))


def model_se(estimates: Array, standard_errors: Array) -> dict[str, Measure]:
    """The reported standard error, and how many percent it is above the empirical one."""
    ratio = _root(_ratio(standard_errors**2, _squared_deviations(estimates)))
    return {"model_se": _root(mean(standard_errors**2)), "model_se_error": _percent_above_one(ratio)}


def relative_precision(estimates: Array, baseline: Array) -> Measure:
    """The percent gain in precision over the baseline, from paired replications."""
    return _percent_above_one(_ratio(_squared_deviations(baseline), _squared_deviations(estimates)))


def coverage(lower: Array, upper: Array, target: float) -> Measure:
    return proportion((lower <= target) & (target <= upper))


def rejection_rate(lower: Array, upper: Array) -> Measure:
    """How often the interval leaves out zero."""
    return proportion((lower > 0) | (upper < 0))


def ks_distance(values: Array, law: LimitLaw) -> Measure:
    """The Kolmogorov-Smirnov distance, with the standard error of the empirical cdf where it is attained."""
    count = len(values)
    gaps = np.abs((np.arange(count) + 0.5) / count - law.cdf(np.sort(values))) + 0.5 / count
    level = (int(gaps.argmax()) + 0.5) / count
    return Measure(float(gaps.max()), math.sqrt(level * (1 - level) / count))
