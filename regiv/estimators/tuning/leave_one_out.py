"""Leave-one-out cross-validation, without refitting from the data."""

from dataclasses import dataclass

import numpy as np

from regiv.core.blocks import blocks
from regiv.core.features import Rows
from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.estimators.filters import Filter, Tikhonov
from regiv.estimators.tuning.candidates import Choice, Search, best_candidate
from regiv.inference.problem import Problem

# n * features^3: about half a minute of small decompositions.
_WORK_LIMIT = 1e10


@dataclass(frozen=True)
class LeaveOneOut(Search):
    """Minimises sum_{i != j} e_i e_j <b_i, b_j>, or sum_i e_i^2 where the regressor is its own instrument.

    e_i is the error in predicting y_i from a fit whose K, r and centring all leave observation i out.
    The candidates are `points` values from `alpha_min` to `alpha_max`, by default scaled to the sample.
    """

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        if problem.errors.dependent or problem.features.sample.fixed_effects:
            raise InputError(
                "tuning=loo needs independent rows and no fixed effects, since the row that is left out "
                "would be predicted from rows that depend on it; use tuning=auto"
            )
        eigenvalues = problem.eigenvalues
        smallest = eigenvalues[problem.rank - 1] / 100
        # With a separate instrument the criterion is only noise far down the spectrum.
        bottom = smallest if problem.features.exogenous else max(smallest, 1e-4 * eigenvalues[0])
        candidates = self.candidates(problem, spectral_filter, 10 * eigenvalues[0], bottom)
        return best_candidate(candidates, criterion(problem, spectral_filter, candidates))


def criterion(problem: Problem, spectral_filter: Filter, candidates: Array) -> Array:
    squares = np.zeros(len(candidates))
    moments = np.zeros((len(candidates), len(problem.s)))
    for rows in problem.rows():
        # Recentring without a row is the same as removing it with this weight. A row that alone
        # determines a control's coefficient has no features left, and so no error.
        weight = np.broadcast_to(1 / np.maximum(1 - rows.leverage, 1e-6), rows.y.shape)
        if isinstance(spectral_filter, Tikhonov):
            errors = weight * _updated_errors(problem, rows, weight, candidates)
        else:
            errors = weight * _downdated_errors(problem, rows, weight, candidates, spectral_filter)
        squares += errors**2 @ (
            np.ones_like(weight) if problem.features.exogenous else (rows.b**2).sum(axis=1)
        )
        moments += errors @ rows.b
    return squares if problem.features.exogenous else (moments**2).sum(axis=1) - squares


def _updated_errors(problem: Problem, rows: Rows, weight: Array, candidates: Array) -> Array:
    """Tikhonov's errors, (candidates, rows). Dropping a row changes its normal equations by rank two."""
    n, s, c = problem.n, problem.s, problem.c
    alpha = candidates[:, None] * ((n - 1) / n) ** 2
    resolvent = 1 / (alpha + s**2)
    share = weight / n
    residual = rows.y - (resolvent * s * c) @ rows.a.T
    unexplained = 1 - share * ((resolvent * s) @ (rows.a * rows.b).T)
    regressor = share * (resolvent @ (rows.a**2).T)
    instrument = share * ((alpha * resolvent) @ (rows.b**2).T)
    moment = (alpha * resolvent * c) @ rows.b.T
    errors: Array = (residual * unexplained + regressor * moment) / (unexplained**2 + regressor * instrument)
    return errors


def _downdated_errors(
    problem: Problem, rows: Rows, weight: Array, candidates: Array, spectral_filter: Filter
) -> Array:
    """Any filter's errors, from a decomposition of each row's downdated K."""
    n, size = problem.n, len(problem.s)
    if n * size**3 > _WORK_LIMIT:
        raise InputError(
            f"tuning=loo with this filter needs {n:,} decompositions of size {size}, beyond the limit "
            f"n * size^3 <= {_WORK_LIMIT:g}; use estimator=tikhonov or tuning=auto"
        )
    errors = []
    for part in blocks(len(rows.y), size * (size + len(candidates))):
        y, a, b = rows.y[part], rows.a[part], weight[part, None] * rows.b[part]
        left, s, right = np.linalg.svd((n * np.diag(problem.s) - b[:, :, None] * a[:, None, :]) / (n - 1))
        c = np.einsum("ijk,ij->ik", left, (n * problem.c - b * y[:, None]) / (n - 1))
        terms = np.einsum("ikj,ij->ik", right, a) * s * c
        errors.append(y - (spectral_filter.gain(s**2, candidates[:, None, None]) * terms).sum(axis=2))
    return np.concatenate(errors, axis=1)
