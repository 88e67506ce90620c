"""The points at which a fit reports phi."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from regiv.core.grids import GRID_POINTS, Array
from regiv.core.sample import Sample, as_columns, finite_array
from regiv.core.validation import InputError
from regiv.data.columns import numbers
from regiv.data.roles import as_pandas
from regiv.data.variables import Variables

_SURFACE_POINTS, _SLICE_POINTS = 21, 41
_MOST_SLICES, _SLICE_QUANTILES = 4, (0.15, 0.5, 0.85)


class Points(NamedTuple):
    """`all` is what the estimator is asked for. The others are positions in it."""

    all: Array
    drawn: NDArray[np.intp]
    asked: NDArray[np.intp] | None


def column_positions(grid: ArrayLike | None, columns: int) -> Array:
    points = np.arange(1.0, columns + 1) if grid is None else finite_array("grid", grid)
    if points.shape != (columns,) or np.any(np.diff(points) <= 0):
        raise InputError(f"grid must be {columns} increasing numbers, one for each column of z")
    return points


def _axis(column: Array, count: int) -> Array:
    """Between the 1% and 99% quantiles. A regressor that has few values keeps to those."""
    values, (low, high) = np.unique(column), np.quantile(column, [0.01, 0.99])
    low, high = (low, high) if low < high else values[[0, -1]]
    if len(values) > _SURFACE_POINTS:
        return np.linspace(low, high, count)
    return values[np.searchsorted(values, low, "right") - 1 : np.searchsorted(values, high) + 1]


def a_few_values(column: Array) -> Array:
    """Of a regressor that is held fixed in a slice: all that it has, or else some at quantiles."""
    values = np.unique(column)
    if len(values) <= _MOST_SLICES:
        return values
    at_quantiles: Array = np.unique(np.quantile(column, _SLICE_QUANTILES, method="nearest"))
    return at_quantiles


def default_points(sample: Sample) -> Array:
    """A lattice for two regressors. For more, slices, with all but the first two at their medians."""
    if sample.z.ndim == 1:
        return _axis(sample.z, GRID_POINTS)
    first, second, *others = sample.z.T
    axes = [_axis(first, _SURFACE_POINTS), _axis(second, _SURFACE_POINTS)]
    if others:
        medians = [np.quantile(column, [0.5], method="nearest") for column in others]
        axes = [_axis(first, _SLICE_POINTS), a_few_values(second), *medians]
        axes[1] = _axis(second, _SLICE_POINTS) if len(axes[0]) <= 2 else axes[1]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def with_asked(usual: Array, at: ArrayLike | None, variables: Variables) -> Points:
    """A band stays uniform over the whole range, however few points are asked for."""
    if at is None:
        return Points(usual, np.arange(len(usual)), None)
    asked = inside_the_data(finite_array("at", as_rows(at, variables)), variables)
    merged, position = np.unique(np.concatenate([usual, asked]), axis=0, return_inverse=True)
    of_usual, of_asked = np.split(position.ravel(), [len(usual)])
    return Points(merged, np.arange(len(merged)) if usual.ndim == 1 else of_usual, of_asked)


def two_points(setting: str, given: Any, variables: Variables) -> Array:
    if not hasattr(given, "__len__") or len(given) != 2:
        raise InputError(f"{setting}={given}: expected two points, as in [12,16]")
    rows = finite_array(setting, np.vstack([as_rows(point, variables) for point in given]))
    if len(rows) != 2:
        raise InputError(f"{setting} takes two single points")
    return inside_the_data(rows, variables)


def as_rows(given: Any, variables: Variables) -> Array:
    """Values of z, in the shape (points, columns of z). A frame's columns go by their names."""
    if isinstance(given := as_pandas(given), pd.DataFrame | pd.Series):
        is_one_point = isinstance(given, pd.Series) and set(variables.names["z"]) <= set(given.index)
        return numbers(variables.roles.again("z", pd.DataFrame([given]) if is_one_point else given))
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError("values of z must be numbers, and as many in every row") from None
    columns = len(variables.names["z"])
    rows = values.reshape(1, -1) if values.ndim < 2 and columns > 1 else as_columns(np.atleast_1d(values))
    if rows.shape[1] != columns or not len(rows):
        raise InputError(
            f"each point needs {columns} value(s), one for each column of z; got shape {values.shape}"
        )
    return rows


def outside_the_data(rows: Array, variables: Variables) -> NDArray[np.bool_]:
    """For each value of scalar regressors."""
    data = as_columns(variables.sample.z)
    return np.asarray((rows < data.min(axis=0)) | (rows > data.max(axis=0)))


def as_grid(rows: Array) -> Array:
    return rows[:, 0] if rows.shape[1] == 1 else rows


def inside_the_data(rows: Array, variables: Variables, remedy: str = "") -> Array:
    """These values of scalar regressors, in the shape of a grid."""
    for row, position in np.argwhere(outside_the_data(rows, variables))[:1]:
        observed = as_columns(variables.sample.z)[:, position]
        raise InputError(
            f"{variables.names['z'][position]}={rows[row, position]:g} is outside the data's range, "
            f"{observed.min():g} to {observed.max():g}, where nothing is known about phi; "
            f"choose points inside it{remedy}"
        )
    return as_grid(rows)
