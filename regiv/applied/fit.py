"""`regiv.fit`: one estimate, with bands and an account of what the instrument identifies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regiv.applied.result import Fit
from regiv.applied.variables import prepare
from regiv.core.data import Sample, as_columns, finite_array
from regiv.core.estimate import Estimator
from regiv.core.grids import GRID_POINTS, Array
from regiv.core.validation import InputError
from regiv.estimators.auto import Auto
from regiv.estimators.filters import Filter, Tikhonov
from regiv.estimators.operators.covariance import Covariance
from regiv.estimators.problem import Operator
from regiv.estimators.spectral import Spectral, operator_for
from regiv.estimators.tuning import Tuning

_SURFACE_POINTS = 21


def fit(
    y: Any,
    z: Any,
    w: Any = None,
    *,
    controls: Any = None,
    at: ArrayLike | None = None,
    grid: ArrayLike | None = None,
    estimator: Filter | Estimator | None = None,
    tuning: Tuning | None = None,
    operator: Operator | None = None,
    level: float = 0.95,
    lipschitz: float | None = None,
    categorical: Sequence[str] = (),
) -> Fit:
    """Estimate phi in Y = phi(Z) + controls'gamma + U with E[U | W] = 0, from arrays or pandas objects.

    z: one or two regressors; or three or more columns, for Y = <Z, phi> + U.
    w: instruments, which may be text; left out, z is exogenous.
    at: the points at which to report phi. grid: where z's columns are observed, if they form a curve.
    lipschitz: the C of the set estimate. categorical: columns of w or controls whose numbers are labels.
    Rows with a missing value are dropped and counted.
    """
    variables = prepare(y, z, w, controls, categorical)
    sample = variables.sample
    operator = operator or operator_for(sample)
    if isinstance(operator, Covariance):
        if at is not None:
            raise InputError(
                "at= is for scalar regressors; with curves, phi is reported at every column of z"
            )
        points = _column_positions(grid, as_columns(sample.z).shape[1])
    elif grid is not None:
        raise InputError("grid= is for curves; to choose where phi is reported, use at=")
    else:
        points = _default_points(sample)
    estimator = estimator or Tikhonov()
    own = None if isinstance(estimator, Filter) else estimator
    spectral_filter = estimator if isinstance(estimator, Filter) else Tikhonov()
    spectral = Spectral(operator, spectral_filter, tuning or Auto(), level=level, lipschitz=lipschitz)
    return Fit(variables, spectral.solve(sample, points), points, at, own)


def _column_positions(grid: ArrayLike | None, columns: int) -> Array:
    points = np.arange(1.0, columns + 1) if grid is None else finite_array("grid", grid)
    if points.shape != (columns,) or np.any(np.diff(points) <= 0):
        raise InputError(f"grid must be {columns} increasing numbers, one for each column of z")
    return points


def _default_points(sample: Sample) -> Array:
    """Between the 1% and 99% quantiles; or the values themselves, for a regressor that has few."""
    axes = []
    for column in as_columns(sample.z).T[:2]:
        values, (low, high) = np.unique(column), np.quantile(column, [0.01, 0.99])
        low, high = (low, high) if low < high else values[[0, -1]]
        count = GRID_POINTS if sample.z.ndim == 1 else _SURFACE_POINTS
        axes.append(values if len(values) <= _SURFACE_POINTS else np.linspace(low, high, count))
    return axes[0] if len(axes) == 1 else np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
