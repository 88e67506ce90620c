"""Checks any estimator's answer, and puts it in one form."""

import math
import re

import numpy as np

from regiv.core.data import all_finite
from regiv.core.grids import Array
from regiv.core.validation import InputError, check_choice
from regiv.inference.estimate import Band, Estimate, Interval, Request

# The names of what regiv itself measures, and of the columns that stand beside the measures.
BUILT_IN_NAMES = frozenset(
    ["curve", "alpha", "l2", "linf", "l2_identified", "linf_identified", "n", "replication", "cell", "error"]
)


def checked(answer: Estimate | Array, request: Request) -> Estimate:
    """A malformed answer is an InputError; a number that is not finite, a FloatingPointError."""
    curve = _on_grid("curve", answer.curve if isinstance(answer, Estimate) else answer, request)
    if not all_finite(curve):
        raise FloatingPointError("the estimate has NaN or infinite values")
    functionals = {name: float(integral @ curve) for name, integral in request.integrals.items()}
    if not isinstance(answer, Estimate):
        return Estimate(curve, functionals=functionals)
    for name, value in answer.functionals.items():
        if not math.isfinite(value):
            raise FloatingPointError(f"the estimate of {name} is {value}")
        functionals[name] = float(value)
    _check_names(answer, functionals)
    return Estimate(
        curve,
        float(answer.alpha),
        {name: _band(name, Band(*band), request) for name, band in answer.bands.items()},
        functionals,
        {name: _interval(name, Interval(*map(float, ends))) for name, ends in answer.intervals.items()},
        {name: float(value) for name, value in answer.statistics.items()},
        answer.derivatives,
        answer.fitted,
    )


def _check_names(estimate: Estimate, functionals: dict[str, float]) -> None:
    for name in functionals:
        if name in BUILT_IN_NAMES:
            raise InputError(
                f"the estimator's functional {name} has the name of a built-in column; rename it"
            )
    for name in estimate.statistics:
        band, _, measure = name.rpartition("_")
        of_a_band = band in estimate.bands and measure in ("coverage", "width")
        if name in BUILT_IN_NAMES or name in functionals or of_a_band:
            raise InputError(f"the estimator's statistic {name} has the name of a built-in column; rename it")


def _on_grid(name: str, values: object, request: Request) -> Array:
    try:
        # A copy, since an estimator may refill the array that it returned.
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"the estimator's {name} is {type(values).__name__}; expected numbers") from None
    if array.shape != request.grid.shape[:1]:
        raise InputError(f"the estimator's {name} has shape {array.shape}; expected ({len(request.grid)},)")
    return array


def _interval(name: str, interval: Interval) -> Interval:
    if not interval.lower <= interval.upper:
        raise FloatingPointError(f"the interval for {name} has NaN ends, or ends in the wrong order")
    return interval


def _band(name: str, band: Band, request: Request) -> Band:
    lower, upper = (_on_grid(f"{name} band", end, request) for end in (band.lower, band.upper))
    if not np.all(lower <= upper):
        raise FloatingPointError(f"the {name} band has NaN ends, or ends in the wrong order")
    kind = band.kind or ("pointwise" if "pointwise" in name.lower() else "uniform")
    named = re.search("derivative2?", name.lower())
    of = band.of or (named[0] if named else "curve")
    check_choice(f"the {name} band's kind", kind, ["uniform", "pointwise"])
    check_choice(f"the {name} band's of", of, ["curve", "derivative", "derivative2"])
    return Band(lower, upper, kind, of)
