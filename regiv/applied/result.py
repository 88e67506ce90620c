"""A fit to one data set."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regiv.applied import wording
from regiv.applied.variables import Variables, as_frame, numbers
from regiv.core.data import as_columns, finite_array
from regiv.core.estimate import Estimate, Estimator, Request
from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.estimators.bands import Bands
from regiv.estimators.identified_set import IdentifiedSet
from regiv.estimators.operators.conditional import ConditionalFeatures
from regiv.estimators.operators.covariance import CovarianceFeatures
from regiv.estimators.problem import LinearMap, blocks
from regiv.estimators.spectral import Solution

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _band_columns(prefix: str, bands: Bands) -> dict[str, Array]:
    names = ("lower", "upper", "pointwise_lower", "pointwise_upper")
    return {prefix + name: end for name, end in zip(names, [*bands.uniform, *bands.pointwise], strict=True)}


class Fit:
    """
    curve: z, estimate, lower and upper (the uniform band), then the pointwise band and the derivative's.
    effects: the average derivative for each regressor and each control's coefficient, with intervals.
    identification: singular values against their noise levels. diameter_bound: given `lipschitz`.
    """

    def __init__(
        self,
        variables: Variables,
        solution: Solution,
        grid: Array,
        at: ArrayLike | None,
        own: Estimator | None,
    ) -> None:
        """`own` is an estimator that is not spectral; the bands still come from `solution`."""
        self.variables, self.solution, self._own = variables, solution, own
        self.n, self.dropped, self.alpha = variables.sample.n, variables.dropped, solution.choice.alpha
        self.identification = solution.identification
        self._features = solution.problem.features
        self.is_functional = isinstance(self._features, CovarianceFeatures)
        lipschitz, level = solution.estimator.lipschitz, solution.estimator.level
        self.diameter_bound = None
        if lipschitz:
            self.diameter_bound = IdentifiedSet.estimate(
                variables.sample, grid, lipschitz, level
            ).diameter_bound
        if at is None:
            self.curve = self.whole_curve = self._tabulate(grid)
        else:
            # The band stays uniform over the whole range, however few points are asked for.
            asked = self._points(finite_array("at", at))
            self._check_range(asked)
            points, position = np.unique(np.concatenate([grid, asked]), axis=0, return_inverse=True)
            table = self._tabulate(points)
            self.curve = table.iloc[position.ravel()[len(grid) :]].reset_index(drop=True)
            self.whole_curve = table if grid.ndim == 1 else self._tabulate(grid)
        self.effects = pd.DataFrame(self._effects(grid), columns=["name", "estimate", "lower", "upper", "se"])

    def _own_estimate(self, estimator: Estimator, points: Array) -> Estimate:
        answer = estimator.fit(self.variables.sample, Request(points, level=self.solution.estimator.level))
        return answer if isinstance(answer, Estimate) else Estimate(finite_array("the estimate", answer))

    def _tabulate(self, points: Array) -> pd.DataFrame:
        solution, curve_map = self.solution, self._features.at(points)
        estimate = (
            self._own_estimate(self._own, points).curve if self._own else curve_map(solution.coefficients)
        )
        columns: dict[str, Any] = {"z": as_columns(points)[:, 0], "estimate": estimate}
        columns |= _band_columns("", solution.bands(curve_map, estimate))
        if points.ndim == 2:
            columns["z2"] = points[:, 1]
        if self.is_functional:
            columns["column"] = self.variables.names["z"]
        if isinstance(self._features, ConditionalFeatures) and not self._own:
            for axis, name in enumerate(["derivative", "derivative2"][: points.ndim]):
                derivative = self._features.derivative(points, axis)
                columns[name] = derivative(solution.coefficients)
                columns |= _band_columns(f"{name}_", solution.bands(derivative))
        if self.diameter_bound is not None:
            columns |= {
                "set_lower": estimate - self.diameter_bound,
                "set_upper": estimate + self.diameter_bound,
            }
        return pd.DataFrame(columns)

    def _effects(self, grid: Array) -> list[tuple[Any, ...]]:
        features, solution, names = self._features, self.solution, self.variables.names
        if self._own:
            own = self._own_estimate(self._own, grid)
            return [(name, own.functionals[name], *own.intervals[name]) for name in own.intervals]
        if not isinstance(features, ConditionalFeatures):
            return []
        maps: dict[str, tuple[LinearMap, float]] = {
            f"average derivative in {name}": solution.average_derivative(features, axis)
            for axis, name in enumerate(names["z"])
        }
        controls, effects = names.get("controls", []), features.control_effects()
        for name, unit in zip(controls, np.eye(len(controls)), strict=True):
            maps[f"coefficient of {name}"] = effects.combine(unit), 0.0
        return [
            (name, linear_map(solution.coefficients)[0], *solution.interval(linear_map, variance))
            for name, (linear_map, variance) in maps.items()
        ]

    def _points(self, values: Array) -> Array:
        columns = len(self.variables.names["z"])
        points = (
            values.reshape(1, -1) if values.ndim < 2 and columns > 1 else as_columns(np.atleast_1d(values))
        )
        if points.shape[1] != columns or not len(points):
            raise InputError(
                f"each point needs {columns} value(s), one for each column of z; got shape {values.shape}"
            )
        return points[:, 0] if columns == 1 and not self.is_functional else points

    def _check_range(self, points: Array) -> None:
        data = as_columns(self.variables.sample.z).T
        for name, observed, asked in zip(self.variables.names["z"], data, as_columns(points).T, strict=True):
            low, high = observed.min(), observed.max()
            if (outside := (asked < low) | (asked > high)).any():
                raise InputError(
                    f"{name}={asked[outside][0]:g} is outside the data's range, {low:g} to {high:g}, "
                    "where nothing is known about phi; choose points inside it"
                )

    def predict(self, z: Any, controls: Any = None) -> Array:
        """phi(z), or the fitted outcome for new curves; controls are at their means unless given.

        A row with a missing value gets NaN.
        """
        points = self._points(
            numbers(self._in_order("z", z)) if hasattr(z, "iloc") else np.asarray(z, dtype=float)
        )
        coded = None
        if controls is not None:
            if self.variables.controls is None or self._own:
                raise InputError("controls can be given only to a spectral fit that has them")
            coded = self.variables.controls(self._in_order("controls", controls))
            if len(coded) != len(points):
                raise InputError(f"controls has {len(coded)} rows, but z has {len(points)}")
        features = self._features
        if isinstance(features, CovarianceFeatures):
            return features.predict(self.curve["estimate"].to_numpy(), points, coded)
        self._check_range(points)
        if self._own:
            return self._own_estimate(self._own, points).curve
        values = []
        for part in blocks(len(points), features.width):
            if isinstance(features, ConditionalFeatures) and coded is not None:
                curve_map = features.at(points[part], coded[part])
            else:
                curve_map = features.at(points[part])
            values.append(curve_map(self.solution.coefficients))
        return np.concatenate(values)

    def _in_order(self, role: str, values: Any) -> pd.DataFrame:
        """Columns go by name where the names are those of the fit, and otherwise by position."""
        coding = self.variables.controls
        names = coding.columns if role == "controls" and coding else self.variables.names[role]
        frame = as_frame(role, values)
        if set(names) <= set(frame.columns):
            return frame[names]
        if frame.shape[1] != len(names):
            raise InputError(f"{role} has {frame.shape[1]} columns, but the fit had {len(names)}")
        return frame

    def summary(self) -> str:
        return wording.summary(self, self._own)

    def plot(self) -> "Figure":
        """The estimate with its bands, beside the singular values."""
        from regiv.applied.plot import fit_figure

        return fit_figure(self)

    def __repr__(self) -> str:
        return self.summary()
