"""A fit to one data set."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from regiv.applied import wording
from regiv.applied.coding import numbers
from regiv.applied.findings import Findings
from regiv.applied.points import as_rows, inside_the_data
from regiv.applied.variables import as_frame
from regiv.core.blocks import blocks
from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.inference.estimate import Estimator, Request
from regiv.inference.validity import checked

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Fit(Findings):
    """What `regiv.fit` returns.

    curve: a frame of z, estimate, lower and upper (the uniform band), then the other bands and phi'.
    effects: a frame of each regressor's average derivative and each control's coefficient, with intervals.
    identification: singular values against their noise levels.
    n, dropped: the rows used and left out. alpha: the regularisation. diameter_bound: given `lipschitz`.
    estimate: the `Estimate` that all this is read from.
    """

    def predict(self, z: Any, controls: Any = None) -> Array:
        """phi at `z`, or the fitted outcome for new curves. `controls` are at their means unless given.

        A row with a missing value gets NaN.
        """
        values = numbers(self._in_order("z", z)) if hasattr(z, "iloc") else np.asarray(z, dtype=float)
        rows = as_rows(values, self.variables)
        coded = None if controls is None else self._coded(controls, len(rows))
        features, fitted = self.problem.features, self.estimate.fitted
        if self.is_functional:
            return features.predict(self.estimate.curve, rows, coded)
        points = inside_the_data(rows, self.variables)
        if fitted is None:
            return self._refit(points)
        maps = (
            features.at(points[part]) if coded is None else features.at(points[part], coded[part])
            for part in blocks(len(points), features.width)
        )
        return np.concatenate(list(map(fitted.value, maps)))

    def _refit(self, points: Array) -> Array:
        """An estimator that returns only a curve is asked again, on a grid as a study would give it."""
        known = np.isfinite(points.reshape(len(points), -1)).all(axis=1)
        grid, position = np.unique(points[known], axis=0, return_inverse=True)
        estimator = cast(Estimator, self.recipe.estimator)
        request, values = Request(grid, level=self.recipe.level), np.full(len(points), np.nan)
        values[known] = checked(estimator.fit(self.variables.sample, request), request).curve[
            position.ravel()
        ]
        return values

    def _coded(self, controls: Any, count: int) -> Array:
        if self.variables.controls is None or self.estimate.fitted is None:
            raise InputError("controls can be given only to a built-in estimator's fit that has them")
        coded = self.variables.controls(self._in_order("controls", controls))
        if len(coded) != count:
            raise InputError(f"controls has {len(coded)} rows, but z has {count}")
        return coded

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
        """The text that `regiv fit` prints."""
        return wording.summary(self)

    def plot(self) -> "Figure":
        """The estimate with its bands, beside the singular values."""
        from regiv.applied.plot import fit_figure

        return fit_figure(self)

    def __repr__(self) -> str:
        return self.summary()
