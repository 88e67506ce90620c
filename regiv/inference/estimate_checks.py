"""Checks any estimator's answer, and puts it in one form."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from regiv.core.grids import Array, no_curve
from regiv.core.sample import all_finite, as_columns, has_masked
from regiv.core.stacking import PerSample
from regiv.core.validation import InputError, check_choice
from regiv.inference.estimands import derivative_name
from regiv.inference.estimate import Band, Estimate, Interval, Request

# The names of what regiv itself measures, and of the columns that stand beside the measures.
BUILT_IN_NAMES = frozenset(
    ["curve", "alpha", "l2", "linf", "l2_identified", "linf_identified", "median_l2", "median_linf"]
) | {"n", "replication", "cell", "error"}


def checked(answer: Estimate | Array, request: Request, samples: tuple[int, ...] = ()) -> Estimate:
    """A malformed answer is an InputError; a number that is masked or not finite, a FloatingPointError.

    For a stack, `samples` is the shape that comes before each value's own.
    """

    def number(value: Any) -> PerSample:
        return np.broadcast_to(value, samples).astype(float) if samples else float(value)

    curve = _curve(answer, request, samples)
    functionals: dict[str, Array | float] = {}
    for name, integral in request.integrals.items() if len(curve) else ():
        functionals[name] = number(curve @ integral)
    if not isinstance(answer, Estimate):
        return Estimate(curve, functionals=functionals)
    for name, value in answer.functionals.items():
        functionals[name] = _numbers(f"the estimate of {name}", value, request.lengths.get(name), samples)
        _check_finite(name, functionals[name])
    estimate = Estimate(
        curve, number(answer.alpha), {}, functionals, {}, {}, answer.derivatives, answer.fitted, {}
    )
    # Most estimates of a large study have none of these, and even an empty comprehension takes time.
    # A pandas Series has a length, but no truth value.
    if len(answer.statistics):
        estimate.statistics = {name: number(value) for name, value in answer.statistics.items()}
    if answer.bands:
        estimate.bands = {
            name: _band(name, Band(*own), request, samples) for name, own in answer.bands.items()
        }
    if answer.intervals:
        estimate.intervals = {
            name: _interval(name, own, request, samples) for name, own in answer.intervals.items()
        }
    if len(answer.p_values):
        estimate.p_values = {name: _p_value(name, number(value)) for name, value in answer.p_values.items()}
    if not len(curve):
        _check_it_estimates_something(estimate, request)
    _check_names(estimate)
    return estimate


def _numbers(what: str, value: Any, length: int | None, samples: tuple[int, ...]) -> Array | float:
    """A float, or for a vector estimand of this length an array of its own."""
    if isinstance(value, float) and length is None:
        return float(value)
    if has_masked(value):
        raise FloatingPointError(f"{what} is masked")
    array = np.array(value, dtype=np.float64)
    if samples:
        return array.reshape(*samples, length) if length else array.reshape(samples)
    if array.size != (length or 1) or array.size != max(array.shape, default=1):
        expected = f"({length},), as in the truth" if length else "a number, as the truth has no such vector"
        raise InputError(f"{what} has shape {array.shape}; expected {expected}")
    return array.ravel() if length else float(array.item())


def _check_finite(name: str, value: Array | float) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise FloatingPointError(f"the estimate of {name} is {value}")
    if isinstance(value, np.ndarray) and not all_finite(value):
        raise FloatingPointError(f"the estimate of {name} has NaN or infinite entries")


def _curve(answer: Estimate | Array, request: Request, samples: tuple[int, ...]) -> Array:
    if isinstance(answer, Estimate) and not np.size(answer.curve):
        return no_curve()
    if not len(request.grid):
        raise InputError(
            "the design has no curve, so the estimator must return regiv.Estimate(functionals=, intervals=, "
            "p_values=) with none"
        )
    curve = _on_grid("curve", answer.curve if isinstance(answer, Estimate) else answer, request, samples)
    if not all_finite(curve):
        raise FloatingPointError("the estimate has NaN or infinite values")
    return curve


def _check_it_estimates_something(estimate: Estimate, request: Request) -> None:
    """An estimate may leave everything out. One under other names than the design's is a mistake."""
    names = list(map(str, [*estimate.functionals, *estimate.intervals]))
    known = (name in request.estimands or name.partition("[")[0] in request.lengths for name in names)
    if names and not estimate.p_values and not any(known):
        raise InputError(
            f"the estimator gives {', '.join(dict.fromkeys(names))} and no curve, but the design has "
            f"{', '.join(request.estimands) or 'no functionals'}; use the same names"
        )


def _p_value(name: str, value: PerSample) -> PerSample:
    if not np.all((value >= 0) & (value <= 1)):
        raise FloatingPointError(f"the p-value of {name} is {value}, not between 0 and 1")
    return value


def _check_names(estimate: Estimate) -> None:
    for kind, names in [("functional", estimate.functionals), ("test", estimate.p_values)]:
        for name in names:
            if name in BUILT_IN_NAMES:
                raise InputError(
                    f"the estimator's {kind} {name} has the name of a built-in column; rename it"
                )
    for name in estimate.statistics:
        band, _, measure = name.rpartition("_")
        of_a_band = band in estimate.bands and measure in ("coverage", "width")
        if name in BUILT_IN_NAMES or name in estimate.functionals or of_a_band:
            raise InputError(f"the estimator's statistic {name} has the name of a built-in column; rename it")


def _on_grid(name: str, values: object, request: Request, samples: tuple[int, ...]) -> Array:
    if type(values) is not np.ndarray and has_masked(values):
        raise FloatingPointError(f"the estimator's {name} has masked entries")
    try:
        # A copy, since an estimator may refill the array that it returned.
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"the estimator's {name} is {type(values).__name__}; expected numbers") from None
    if array.shape != (*samples, len(request.grid)):
        raise InputError(f"the estimator's {name} has shape {array.shape}; expected ({len(request.grid)},)")
    return array


def _interval(name: str, given: Sequence[Any], request: Request, samples: tuple[int, ...]) -> Interval:
    length, (lower, upper, se) = request.lengths.get(name), Interval(*given)
    se = np.full(length, se) if length and not np.ndim(se) else se
    interval = Interval(
        *(_numbers(f"the interval for {name}", own, length, samples) for own in (lower, upper, se))
    )
    if not (
        np.all(interval.lower <= interval.upper) if length or samples else interval.lower <= interval.upper
    ):
        raise FloatingPointError(f"the interval for {name} has NaN ends, or ends in the wrong order")
    return interval


def _band(name: str, band: Band, request: Request, samples: tuple[int, ...]) -> Band:
    lower, upper = (_on_grid(f"{name} band", end, request, samples) for end in (band.lower, band.upper))
    if not np.all(lower <= upper):
        raise FloatingPointError(f"the {name} band has NaN ends, or ends in the wrong order")
    kind = band.kind or ("pointwise" if "pointwise" in name.lower() else "uniform")
    named = re.search(r"derivative(?:[2-9]\d*|1\d+)?", name.lower())
    of = band.of or (named[0] if named else "curve")
    regressors = max(as_columns(request.grid).shape[1], 2)
    check_choice(f"the {name} band's kind", kind, ["uniform", "pointwise"])
    check_choice(f"the {name} band's of", of, ["curve", *map(derivative_name, range(regressors))])
    return Band(lower, upper, kind, of)
