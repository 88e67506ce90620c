"""A split-sample interval for a functional that allows for the worst bias over a ball."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from regiv.core.features import Rows
from regiv.core.grids import Array
from regiv.core.validation import check_number
from regiv.inference.bands.plug_in import half_width
from regiv.inference.critical_values import pointwise_critical_value
from regiv.inference.estimate import Request
from regiv.inference.fitted import Fitted
from regiv.inference.functionals.expansion import (
    Functional,
    FunctionalInterval,
    FunctionalIntervals,
)


@dataclass(frozen=True)
class BiasAware(FunctionalIntervals):
    """Valid however weak the instrument, provided that the norm of phi is at most `bound`.

    Half of the rows choose a scalar instrument x. On the other half mean(y x) estimates the functional,
    with a bias of at most bound * |mean(a x) - mu|.
    """

    bound: float

    has_own_estimate: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_number("interval.bound", self.bound, 0)

    def _interval(self, fitted: Fitted, functional: Functional, request: Request) -> FunctionalInterval:
        problem, errors, mu = fitted.problem, fitted.errors, functional.mu
        second = errors.second_half()
        count = int(second.sum())

        def halves() -> Iterator[tuple[Rows, Array]]:
            """Each block, with a column that is one in the rows of the second half."""
            return (
                (rows, 1.0 * second[part, None])
                for part, rows in zip(problem.parts, problem.rows(), strict=True)
            )

        operator = np.sum([(rows.b * (1 - kept)).T @ rows.a for rows, kept in halves()], axis=0)
        left, s, right = np.linalg.svd(operator / (problem.n - count))
        to_x = left @ (fitted.gain_at(s**2) * s * (right @ mu))

        def terms(centre: Array | float) -> Iterator[Array]:
            """(y x, a x) less `centre` on the second half, and zero on the first."""
            for rows, kept in halves():
                yield kept * (np.column_stack([rows.y, rows.a]) * (rows.b @ to_x)[:, None] - centre)

        mean = np.sum([block.sum(axis=0) for block in terms(0)], axis=0) / count
        covariance = errors.covariance(terms(mean)) / count**2
        # sd(U x) <= sd(y x) + sd(<a, phi> x), whatever phi is within the bound.
        largest = max(np.linalg.eigvalsh(covariance[1:, 1:])[-1], 0)
        se = math.sqrt(covariance[0, 0]) + self.bound * math.sqrt(largest)
        bias = self.bound * math.sqrt(np.sum((mean[1:] - mu) ** 2) + functional.unspanned)
        student = errors.student(kept * (rows.b @ to_x)[:, None] for rows, kept in halves())
        (margin,) = bias + half_width(np.array([se]), student, pointwise_critical_value(request.level))
        return FunctionalInterval(mean[0], mean[0] - margin, mean[0] + margin, se)
