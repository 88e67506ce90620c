"""Intervals for <phi, mu> from the paper's limit theory. See docs/methods/functionals.md.

With a filter g, let V_i be the residual, and A_i the regressor's loading on the part of mu that the filter
leaves out. With G_V = mean(V b) and G_A = mean(A b), the error of the estimate is, to second order,

    <G_V, g s mu> + <G_A, (g s)^2 c> + <G_V, g G_A>
"""

import abc
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.stacking import PerSample, each_column, times
from regiv.core.validation import InputError
from regiv.inference.estimate import Intervals, Request
from regiv.inference.fitted import Fitted
from regiv.inference.identification import estimated_rank
from regiv.inference.problem import Problem

NEEDS_A_NORM = "is for integrals of phi under operator=covariance or density"


class Functional(NamedTuple):
    """One functional: as a map, as `mu` in the singular basis, and its squared norm outside that basis."""

    map: LinearMap
    mu: Array
    unspanned: PerSample


class FunctionalInterval(NamedTuple):
    estimate: PerSample
    lower: PerSample
    upper: PerSample
    se: PerSample


class FunctionalIntervals(abc.ABC):
    """A method that takes one functional at a time, and needs coefficients that measure the norm of phi."""

    @abc.abstractmethod
    def _interval(self, fitted: Fitted, functional: Functional, request: Request) -> FunctionalInterval: ...

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: Request) -> Intervals:
        if not fitted.features.offers.norm or linear_map.unspanned is None:
            raise InputError(f"this interval= {NEEDS_A_NORM}; leave it out")
        answers = []
        for position, unspanned in enumerate(each_column(linear_map.unspanned)):
            own = linear_map.combine(np.eye(linear_map.unspanned.shape[-1])[[position]])
            functional = Functional(own, (own.penalised @ fitted.problem.V)[..., 0, :], unspanned)
            answers.append(self._interval(fitted.undersmoothed, functional, request))
        return Intervals(*(np.stack(own, axis=-1) for own in zip(*answers, strict=True)))


def expansion_scores(fitted: Fitted, mu: Array) -> Iterator[tuple[Array, Array, Array]]:
    """V, A and b for each block of rows."""
    problem = fitted.problem
    left_out = times(problem.V, (1 - fitted.gain * problem.eigenvalues) * mu)
    for rows in problem.raw_rows():
        yield rows.y - times(rows.a, fitted.coefficients), times(rows.a, left_out), rows.b


def first_order_weights(fitted: Fitted, mu: Array) -> tuple[Array, Array]:
    """What G_V and G_A are multiplied by."""
    problem = fitted.problem
    response = fitted.gain * problem.s
    return times(problem.U, response * mu), times(problem.U, response**2 * problem.c)


def at_the_estimated_rank(problem: Problem) -> Fitted:
    return Fitted(problem, problem.unfiltered_gain(estimated_rank(problem)))
