"""The numbers that a fit reports beside its curve: slopes, coefficients, contrasts and integrals."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regiv.core.sample import as_columns
from regiv.inference.estimands import coefficient_name, control_name, derivative_name
from regiv.inference.estimate import Estimate, Interval
from regiv.inference.weighted_sums import CONTRAST

NO_INTERVAL = Interval(math.nan, math.nan)


class Kind(Enum):
    AVERAGE_DERIVATIVE = "average derivative"
    COEFFICIENT = "coefficient of a regressor"
    CONTROL = "coefficient of a control"
    LINEAR_SLOPE = "slope by OLS or 2SLS"
    CONTRAST = "contrast"
    INTEGRAL = "integral"
    OTHER = "one that a user's estimator names"


class Effect(NamedTuple):
    """`subject` is the column that it is for, or else its whole name. `method` is that of a linear slope."""

    kind: Kind
    subject: str
    estimate: float
    interval: Interval
    method: str = ""

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.interval.upper - self.interval.lower)

    def name(self, label: Callable[[str], str] = str) -> str:
        """`label` gives the words for a column."""
        match self.kind:
            case Kind.AVERAGE_DERIVATIVE:
                return f"average derivative in {label(self.subject)}"
            case Kind.COEFFICIENT | Kind.CONTROL:
                return f"coefficient of {label(self.subject)}"
            case Kind.LINEAR_SLOPE:
                return f"{self.method} slope in {label(self.subject)}"
        return self.subject


def sum_name(setting: str, ends: Any) -> str:
    first, second = (", ".join(f"{value:g}" for value in point) for point in as_columns(np.array(ends)))
    if setting == CONTRAST:
        return f"phi({second}) - phi({first})"
    return f"integral from ({first}) to ({second})" if "," in first else f"integral from {first} to {second}"


def effects_of(
    estimate: Estimate, names: Mapping[str, Sequence[str]], sums: Mapping[str, str] | None = None
) -> list[Effect]:
    """`names` are those of the columns, by role; and `sums` those of any contrast and integral."""
    known = {control_name(k): (Kind.CONTROL, name) for k, name in enumerate(names.get("controls", ()))}
    for k, name in enumerate(names["z"]):
        known[f"average_{derivative_name(k)}"] = Kind.AVERAGE_DERIVATIVE, name
        known[coefficient_name(k)] = Kind.COEFFICIENT, name
    known |= {setting: (Kind(setting), name) for setting, name in (sums or {}).items()}
    return [
        Effect(
            *known.get(name, (Kind.OTHER, name)),
            estimate.functionals.get(name, math.nan),
            estimate.intervals.get(name, NO_INTERVAL),
        )
        for name in {**estimate.functionals, **estimate.intervals}
    ]


def as_frame(effects: Iterable[Effect]) -> pd.DataFrame:
    rows = [(effect.name(), effect.estimate, *effect.interval) for effect in effects]
    return pd.DataFrame(rows, columns=["name", "estimate", "lower", "upper", "se"])
