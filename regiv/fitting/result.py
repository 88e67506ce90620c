"""A fit to one data set."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from regiv.core.grids import Array
from regiv.core.sample import as_columns
from regiv.core.threads import one_thread
from regiv.core.validation import InputError
from regiv.data.header import Header
from regiv.data.roles import as_pandas, in_the_order_of
from regiv.fitting.estimates import Estimates, estimator_errors
from regiv.fitting.points import as_grid, as_rows, inside_the_data
from regiv.fitting.summary import fit_summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from regiv.reporting.tables.table import Table


def _aligned(controls: Any, z: Any) -> Any:
    """pandas rows go by their labels."""
    controls = in_the_order_of(z, controls)
    are_labelled = all(isinstance(own, pd.Series | pd.DataFrame) for own in (controls, z))
    if are_labelled and not z.index.equals(controls.index):
        raise InputError("z and controls have different indexes; align them, or pass arrays")
    return controls


class Fit(Estimates):
    """What `regiv.fit` returns.

    curve: a frame of z, estimate, lower and upper (the uniform band), then the other bands and phi'.
    effects: a frame of each regressor's average derivative and each control's coefficient, with intervals.
    linear: such frames for "2SLS" and "OLS". diagnostics: a frame of the first-stage F and the tests.
    sensitivity: a frame of the intervals and the band's width under a range of bounds on roughness.
    identification: singular values against their noise levels.
    n, dropped: the rows used and left out. alpha: the regularisation. diameter_bound: given `lipschitz`.
    estimate: the `Estimate` that all this is read from.
    """

    def predict(self, z: Any, controls: Any = None, extrapolate: bool = False) -> Array:
        """phi at `z`, or the fitted outcome for new curves.

        controls: by default those in `z`, if that is a frame that has them, and otherwise their means.
        A row with a missing value gets NaN. Fixed effects are at their mean.
        extrapolate: beyond the data's range, go on along the line that the curve ends in.
        """
        z, controls = as_pandas(z), as_pandas(controls)
        rows, features = as_rows(z, self.variables), self.problem.features
        if controls is None and self.variables.controls and self.estimate.fitted and self._has_controls(z):
            controls = z
        coded = None if controls is None else self._coded(_aligned(controls, z), len(rows))
        if self.model.has_coefficients:
            return features.predict(self.estimate.curve, rows, coded)
        if not extrapolate:
            inside_the_data(rows, self.variables, ", or give extrapolate=True")
        elif self.estimate.fitted and not (features.offers.roughness or features.offers.extrapolates):
            raise InputError(
                "extrapolate needs a fit that ends in a line, such as guided's; this one falls to zero"
            )
        known, values = np.isfinite(rows).all(axis=1), np.full(len(rows), np.nan)
        if known.any():
            values[known] = self._values(as_grid(rows[known]), None if coded is None else coded[known])
        return values

    @cached_property
    def residuals(self) -> pd.Series:
        """y less phi, the controls' effect and any fixed effects; for the rows used, by their index."""
        sample, features = self.variables.sample, self.problem.features
        controls = sample.controls if self.estimate.fitted else None
        if self.model.has_coefficients:
            fitted = features.predict(self.estimate.curve, as_columns(sample.z), sample.controls)
        else:
            fitted = self._values(sample.z, controls)
        left, rows = sample.within((sample.y - fitted).__getitem__)(slice(None)), self.variables.rows
        return pd.Series(left, self.variables.roles.index[rows], name="residual").iloc[np.argsort(rows)]

    def _has_controls(self, z: Any) -> bool:
        """Whether a frame has them all, or any that z is not made of. The others are then missed by name."""
        if not isinstance(z, pd.DataFrame):
            return False
        roles, has = self.variables.roles, Header(list(z.columns)).named
        of_z, names = ({*roles.sources(role), *roles.frames[role].columns} for role in ("z", "controls"))
        return any(map(has, names - of_z)) or all(map(has, roles.sources("controls") or names))

    def _values(self, points: Array, controls: Array | None) -> Array:
        """Beyond the data, one regressor's splines may go on as polynomials, so the tangent is taken."""
        z, curve = self.variables.sample.z, self.fitted_curve
        if z.ndim > 1 or self.estimate.fitted is None or not self.problem.features.offers.derivative:
            with estimator_errors():
                return curve.values(points, controls)
        inside, (left, right) = (
            np.clip(points, z.min(), z.max()),
            curve.derivative(np.array([z.min(), z.max()])),
        )
        beyond: Array = (points - inside) * np.where(points < inside, left, right)
        return curve.values(inside, controls) + beyond

    def _coded(self, controls: Any, count: int) -> Array:
        if self.variables.controls is None or self.estimate.fitted is None:
            raise InputError("controls can be given only to a built-in estimator's fit that has them")
        coded = self.variables.controls(self.variables.roles.again("controls", controls))
        if len(coded) != count:
            raise InputError(f"controls has {len(coded)} rows, but z has {count}")
        return coded

    @one_thread()
    def table(self) -> "Table":
        """The effects beside the linear ones, and the tests, as a paper shows them."""
        from regiv.fitting.table import fit_table

        return fit_table(self)

    @one_thread()
    def summary(self) -> str:
        """The text that `regiv fit` prints."""
        return fit_summary(self)

    @one_thread()
    def plot(self, alone: bool = False, ax: "Axes | None" = None) -> "Figure":
        """The estimate with its bands. Unless `alone`, its derivative, sensitivity and spectrum too.

        ax: matplotlib axes of your own, on which the estimate is drawn alone.
        """
        from regiv.fitting.figure import fit_figure

        return fit_figure(self, alone, ax)

    def __repr__(self) -> str:
        return self.summary()
