"""Performance measures and their Monte Carlo standard errors. None assumes that estimates are normal.

An estimate may be any finite number. A measure is infinite only where it is itself beyond the largest float.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regiv.core.grids import Array, gauss_legendre
from regiv.core.limit_laws import LimitLaw


class Measure(NamedTuple):
    value: float
    mcse: float = math.nan


def overflowing() -> np.errstate:
    """Within it, a number beyond the largest float is inf, and inf - inf is NaN. Tables show both."""
    return np.errstate(over="ignore", invalid="ignore")


def _unit(values: Array) -> float:
    """What to divide them by, so that their sums and squares cannot overflow; 1 for any usual numbers."""
    largest = float(np.abs(values).max(initial=0, where=np.isfinite(values)))
    return largest if largest > 1e50 else 1.0


def _times(measure: Measure, factor: float) -> Measure:
    return Measure(measure.value * factor, measure.mcse * factor)


def _mcse(influence: Array) -> float:
    if len(influence) < 2 or not np.isfinite(influence).all():
        return math.nan
    unit = _unit(influence)
    return float((influence / unit).std(ddof=1) / math.sqrt(len(influence))) * unit


def mean(values: Array) -> Measure:
    unit = _unit(values)
    return Measure(float((values / unit).mean()) * unit, _mcse(values)) if len(values) else Measure(math.nan)


def proportion(hits: NDArray[Any]) -> Measure:
    share = float(hits.mean())
    return Measure(share, math.sqrt(share * (1 - share) / len(hits)))


def quantile(values: Array, share: float) -> Measure:
    """Its error is the bootstrap's, with no resampling (Maritz and Jarrett).

    A resample's quantile is the k-th smallest value with the chance that a Beta(p (R + 1), (1 - p) (R + 1))
    variable lies between (k - 1) / R and k / R.
    """
    ordered, count = np.sort(values), len(values)
    if not count:
        return Measure(math.nan)
    position = share * (count - 1)
    below, above = float(ordered[math.floor(position)]), float(ordered[math.ceil(position)])
    value = above if math.isinf(above) else below + (above - below) * (position % 1)
    first, chances = _order_chances(count, share)
    near = ordered[first : first + len(chances)]
    finite = np.isfinite(near)
    if count < 2 or chances[~finite].sum() > 1e-3:
        return Measure(value)
    chances, near = chances[finite] / chances[finite].sum(), near[finite] - value
    unit = _unit(near)
    near /= unit
    return Measure(value, math.sqrt(chances @ (near - chances @ near) ** 2) * unit)


@functools.lru_cache(maxsize=16)
def _order_chances(count: int, share: float) -> tuple[int, Array]:
    """From the first order statistic that has a chance worth counting, with its position."""
    half_width = 3 * math.sqrt(count) + 3
    first, last = max(int(share * count - half_width), 0), min(int(share * count + half_width), count)
    # The Beta density by quadrature on each step, which spares a quick study the import of scipy.special.
    nodes, weights = gauss_legendre(8)
    x = (np.arange(first, last)[:, None] + nodes) / count
    log_density = (share * (count + 1) - 1) * np.log(x) + ((1 - share) * (count + 1) - 1) * np.log1p(-x)
    chances = np.exp(log_density - log_density.max()) @ weights
    return first, chances / chances.sum()


def quantile_gap(first: Array, first_share: float, second: Array, second_share: float) -> Measure:
    """A quantile of `first` less one of `second`, over the same replications.

    Two quantiles are as correlated as the indicators of lying below them.
    """
    one, other = quantile(first, first_share), quantile(second, second_share)
    below = np.array([first <= one.value, second <= other.value], dtype=float)
    correlation = np.corrcoef(below)[0, 1] if np.ptp(below, axis=1).all() else 0.0
    unit = _unit(np.array([one.mcse, other.mcse]))
    error, other_error = one.mcse / unit, other.mcse / unit
    variance = error**2 + other_error**2 - 2 * correlation * error * other_error
    return Measure(one.value - other.value, math.sqrt(max(variance, 0)) * unit)


def tail_index(values: Array) -> Measure:
    """Hill's estimate of the order up to which moments exist, from the sqrt(R) largest deviations."""
    count = round(math.sqrt(len(values)))
    threshold, *largest = np.sort(np.abs(values - np.median(values)))[-count - 1 :]
    excess = float(np.mean(np.log(np.array(largest) / threshold))) if threshold else 0.0
    return Measure(1 / excess, 1 / excess / math.sqrt(count)) if excess else Measure(math.inf)


def size_adjusted_power(p_values: Array, under_the_null: Array, size: float, paired: bool) -> Measure:
    """The power with the critical value that gives the null's p-values this `size`.

    That value is itself simulated. Its error enters through the slope of power against size.
    """
    ordered = np.sort(under_the_null)

    def critical(at_size: float) -> float:
        return float(ordered[min(math.floor(at_size * len(ordered) + 1e-9), len(ordered) - 1)])

    step = min(2 * math.sqrt(size * (1 - size) / len(ordered)), size)
    slope = np.mean((critical(size - step) <= p_values) & (p_values < critical(size + step))) / (2 * step)
    rejects, null_rejects = p_values < critical(size), under_the_null < critical(size)
    if paired:
        return Measure(float(rejects.mean()), _mcse(rejects - slope * null_rejects))
    return Measure(float(rejects.mean()), math.hypot(_mcse(1.0 * rejects), _mcse(slope * null_rejects)))


def root(measure: Measure) -> Measure:
    value = math.sqrt(measure.value)
    return Measure(value, measure.mcse / (2 * value) if value else 0.0)


def _root_mean_square(values: Array) -> Measure:
    unit = _unit(values)
    return _times(root(mean((values / unit) ** 2)), unit)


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


def ratio_of(first: Measure, second: Measure, correlation: float) -> Measure:
    """By the delta method, for two measures whose Monte Carlo errors have this correlation."""
    if not (second.value and math.isfinite(second.value)):
        return Measure(math.nan)
    ratio = first.value / second.value
    own, other = first.mcse / second.value, ratio * second.mcse / second.value
    variance = (own - other) * (own - other) + 2 * (1 - correlation) * own * other
    return Measure(ratio, math.sqrt(variance) if variance >= 0 else math.nan)


def _percent_above_one(ratio: Measure) -> Measure:
    return Measure(100 * (ratio.value - 1), 100 * ratio.mcse)


def of_errors(errors: Array) -> dict[str, Measure]:
    unit = _unit(errors)
    return {
        "bias": mean(errors),
        "mse": _times(_times(mean((errors / unit) ** 2), unit), unit),
        "rmse": _root_mean_square(errors),
        "median_bias": quantile(errors, 0.5),
        "median_absolute_error": quantile(np.abs(errors), 0.5),
    }


def empirical_se(estimates: Array) -> Measure:
    unit = _unit(estimates)
    return _times(root(mean(_squared_deviations(estimates / unit))), unit)


def model_se(estimates: Array, standard_errors: Array) -> dict[str, Measure]:
    """The reported standard error, and how many percent it is above the empirical one."""
    above, below = _unit(standard_errors), _unit(estimates)
    ratio = root(_ratio((standard_errors / above) ** 2, _squared_deviations(estimates / below)))
    return {
        "model_se": _root_mean_square(standard_errors),
        "model_se_error": _percent_above_one(_times(ratio, above / below)),
    }


def relative_precision(estimates: Array, baseline: Array) -> Measure:
    """The percent gain in precision over the baseline, from paired replications."""
    above, below = _unit(baseline), _unit(estimates)
    ratio = _ratio(_squared_deviations(baseline / above), _squared_deviations(estimates / below))
    return _percent_above_one(_times(_times(ratio, above / below), above / below))


def rejection_rate(lower: Array, upper: Array) -> Measure:
    """How often the interval leaves out zero."""
    return proportion((lower > 0) | (upper < 0))


def ks_distance(values: Array, law: LimitLaw) -> Measure:
    """The Kolmogorov-Smirnov distance, with the standard error of the empirical cdf where it is attained."""
    count = len(values)
    gaps = np.abs((np.arange(count) + 0.5) / count - law.cdf(np.sort(values))) + 0.5 / count
    level = (int(gaps.argmax()) + 0.5) / count
    return Measure(float(gaps.max()), math.sqrt(level * (1 - level) / count))
