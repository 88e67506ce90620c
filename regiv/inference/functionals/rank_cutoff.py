"""The delta method for a functional, with K truncated at its estimated rank."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from regiv.inference.bands.plug_in import half_width
from regiv.inference.critical_values import pointwise_critical_value
from regiv.inference.estimate import Request
from regiv.inference.fitted import Fitted
from regiv.inference.functionals.expansion import (
    Functional,
    FunctionalInterval,
    FunctionalIntervals,
    at_the_estimated_rank,
    expansion_scores,
    first_order_weights,
)


@dataclass(frozen=True)
class RankCutoff(FunctionalIntervals):
    """The delta method for the unregularised estimate at the estimated rank. It does not use alpha."""

    has_own_estimate: ClassVar[bool] = True

    def _interval(self, fitted: Fitted, functional: Functional, request: Request) -> FunctionalInterval:
        truncated = at_the_estimated_rank(fitted.problem)
        (estimate,) = truncated.value(functional.map)
        if not truncated.gain.any():
            return FunctionalInterval(estimate, -math.inf, math.inf, math.inf)
        on_v, on_a = first_order_weights(truncated, functional.mu)
        influence = (
            (v * (b @ on_v) + a * (b @ on_a))[:, None]
            for v, a, b in expansion_scores(truncated, functional.mu)
        )
        se = np.sqrt(fitted.errors.variances(influence)) / fitted.problem.n
        (margin,) = half_width(se, truncated.student(functional.map), pointwise_critical_value(request.level))
        return FunctionalInterval(estimate, estimate - margin, estimate + margin, se[0])
