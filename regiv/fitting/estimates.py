"""An estimate as tables, with what the summary and the figure say about it."""

import math
import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from regiv.core.features import Operator
from regiv.core.sample import as_columns, finite_array
from regiv.core.validation import InputError
from regiv.data.variables import Variables
from regiv.diagnostics.baselines import Baselines
from regiv.estimators.linear_iv import LinearIV
from regiv.fitting.points import Points, as_rows, inside_the_data
from regiv.inference.estimands import coefficient_name, control_name, derivative_name
from regiv.inference.estimate import Estimate, Interval, Request
from regiv.inference.fitted_curve import Model, RestrictedModel
from regiv.inference.identification import identification
from regiv.inference.problem import Problem
from regiv.inference.shapes.restrictions import SHAPES
from regiv.pipeline.defaults import SURELY_FEW
from regiv.pipeline.resolution import Recipe


class Estimates:
    """Everything here is read from the `Estimate`, as a study's store reads it."""

    def __init__(
        self,
        variables: Variables,
        recipe: Recipe,
        operator: Operator,
        points: Points,
        model: Model,
        is_functional: bool,
        shape: str | None,
        contrast: Any,
    ) -> None:
        self.shape, self.restricted = shape, RestrictedModel(model, SHAPES[shape]) if shape else None
        self.model = self.restricted or model
        request, estimate = model.request, self.model.estimate
        self.variables, self.recipe, self.operator, self.estimate = variables, recipe, operator, estimate
        self.n, self.dropped, self.alpha = variables.sample.n, variables.dropped, estimate.alpha
        self.is_functional, self.diameter_bound = is_functional, estimate.statistics.get("diameter_bound")
        # What the instrument identifies is a fact about the data, so it is told for any estimator.
        fitted = estimate.fitted
        self.problem = fitted.problem if fitted else Problem(operator.features(variables.sample, points.all))
        self.identification = identification(self.problem)
        self.band_method = request.methods.band if request.methods else None
        self.is_linear = isinstance(recipe.estimator, LinearIV)
        self._grid = points.all

        table = self._tabulate(points)
        if self.restricted:
            table["unrestricted"] = model.estimate.curve
        self.whole_curve = (
            table if len(points.drawn) == len(table) else table.iloc[points.drawn].reset_index(drop=True)
        )
        self.curve = (
            self.whole_curve if points.asked is None else table.iloc[points.asked].reset_index(drop=True)
        )
        self.effects = self._effects(estimate)
        if contrast is not None:
            if not hasattr(contrast, "__len__") or len(contrast) != 2:
                raise InputError(f"contrast={contrast}: expected two points, as in [12,16]")
            row = self.contrast(*contrast)
            self.effects = pd.DataFrame([*self.effects.to_dict("records"), {"name": row.name, **row}])

    def contrast(self, a: Any, b: Any) -> pd.Series:
        """phi(`b`) - phi(`a`): its `estimate`, `lower`, `upper` and `se`."""
        if self.is_functional:
            raise InputError(
                "contrast is for one or two regressors; with more, phi has a value for each column"
            )
        rows = finite_array("contrast", np.vstack([as_rows(point, self.variables) for point in (a, b)]))
        if len(rows) != 2:
            raise InputError("contrast takes two single points")
        estimate, interval = self.model.contrast(inside_the_data(rows, self.variables))
        first, second = (", ".join(f"{value:g}" for value in row) for row in rows)
        return pd.Series({"estimate": estimate, **interval._asdict()}, name=f"phi({second}) - phi({first})")

    @cached_property
    def baselines(self) -> Baselines:
        sample = self.variables.sample
        is_curve = self.is_functional and not self.is_linear and as_columns(sample.z).shape[1] > SURELY_FEW
        return Baselines(sample, self._grid, self.recipe.level, is_curve)

    @cached_property
    def linear(self) -> dict[str, pd.DataFrame]:
        """The effects by "2SLS" and by "OLS", where the data allow them."""
        return {method: self._effects(estimate) for method, estimate in self.baselines.estimates.items()}

    @property
    def linear_slopes(self) -> pd.DataFrame:
        """Those of `linear`, in one frame."""
        names = self.variables.names["z"]
        rows = [
            {**row, "name": f"{method} slope in {name}"}
            for method, effects in self.linear.items()
            for name, row in zip(names, effects.to_dict("records"), strict=False)
        ]
        return pd.DataFrame(rows, columns=self.effects.columns)

    @property
    def diagnostics(self) -> pd.DataFrame:
        rows = [(name, test.value, test.p_value) for name, test in self.baselines.tests.items()]
        return pd.DataFrame(rows, columns=["name", "value", "p_value"])

    def in_labels(self, name: str) -> str:
        """A row's name in `effects`, with the file's label for its column."""
        found = re.fullmatch(r"(coefficient of |average derivative in |\w+ slope in )(.*)", name, re.DOTALL)
        return found[1] + self.variables.label(found[2]) if found else name

    def _tabulate(self, points: Points) -> pd.DataFrame:
        grid, estimate = as_columns(points.all), self.estimate
        columns: dict[str, Any] = {"z": grid[:, 0], "estimate": estimate.curve, **self._band_columns("curve")}
        if grid.shape[1] == 2:
            columns["z2"] = grid[:, 1]
        if self.is_functional:
            columns["column"] = self.variables.names["z"]
        for axis in range(2):
            name = derivative_name(axis)
            if axis < len(estimate.derivatives):
                columns[name] = estimate.derivatives[axis]
            columns |= self._band_columns(name)
        if estimate.fitted and (unguided := estimate.fitted.instrument_only):
            columns["instrument_only"] = unguided.value(unguided.features.at(points.all))
        return pd.DataFrame(columns)

    def _band_columns(self, of: str) -> dict[str, Any]:
        """The curve's first uniform band is `lower` and `upper`; any other band goes by its name."""
        columns: dict[str, Any] = {}
        for name, band in self.estimate.bands.items():
            if band.of != of:
                continue
            is_main = of == "curve" and band.kind == "uniform" and "lower" not in columns and name != "set"
            prefix = "" if is_main else f"{name.removesuffix('_uniform')}_"
            columns |= {f"{prefix}lower": band.lower, f"{prefix}upper": band.upper}
        return columns

    @cached_property
    def linear_iv(self) -> pd.DataFrame | None:
        """Its effects, with robust intervals, where this fit has only slopes or cannot bound its own."""
        fitted, sample = self.estimate.fitted, self.variables.sample
        if not fitted or self.is_linear or self.is_functional or sample.exogenous:
            return None
        if len(self.problem.V) and math.isfinite(self.estimate.statistics.get("roughness", 0)):
            return None
        request = Request(self._grid, level=self.recipe.level)
        try:
            estimate = LinearIV(robust=True).fit(sample, request)
        except InputError:
            return None
        return self._effects(estimate)

    def _effects(self, estimate: Estimate) -> pd.DataFrame:
        names = self.variables.names
        in_words = {
            f"average_{derivative_name(k)}": f"average derivative in {z}" for k, z in enumerate(names["z"])
        }
        in_words |= {control_name(k): f"coefficient of {x}" for k, x in enumerate(names.get("controls", []))}
        in_words |= {coefficient_name(k): f"coefficient of {z}" for k, z in enumerate(names["z"])}
        no_interval = Interval(math.nan, math.nan)
        rows = [
            (
                in_words.get(name, name),
                estimate.functionals.get(name, math.nan),
                *estimate.intervals.get(name, no_interval),
            )
            for name in {**estimate.functionals, **estimate.intervals}
        ]
        return pd.DataFrame(rows, columns=["name", "estimate", "lower", "upper", "se"])
