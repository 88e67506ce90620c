"""An estimate as tables, with what the summary and the figure say about it."""

import math
from typing import Any

import pandas as pd

from regiv.applied.points import Points
from regiv.applied.variables import Variables
from regiv.core.data import as_columns
from regiv.core.features import Operator
from regiv.estimators.assembly import Recipe
from regiv.inference.answer import control_name, derivative_name
from regiv.inference.estimate import Estimate, Interval
from regiv.inference.identification import identification
from regiv.inference.problem import Problem


class Findings:
    """Everything here is read from the `Estimate`, as a study's store reads it."""

    def __init__(
        self,
        variables: Variables,
        recipe: Recipe,
        operator: Operator,
        points: Points,
        estimate: Estimate,
        is_functional: bool,
    ) -> None:
        self.variables, self.recipe, self.operator, self.estimate = variables, recipe, operator, estimate
        self.n, self.dropped, self.alpha = variables.sample.n, variables.dropped, estimate.alpha
        self.is_functional, self.diameter_bound = is_functional, estimate.statistics.get("diameter_bound")
        # What the instrument identifies is a fact about the data, so it is told for any estimator.
        fitted = estimate.fitted
        self.problem = fitted.problem if fitted else Problem(operator.features(variables.sample, points.all))
        self.identification = identification(self.problem)

        table = self._tabulate(points)
        self.whole_curve = table.iloc[points.drawn].reset_index(drop=True)
        self.curve = (
            self.whole_curve if points.asked is None else table.iloc[points.asked].reset_index(drop=True)
        )
        self.effects = self._effects()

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

    def _effects(self) -> pd.DataFrame:
        names, estimate = self.variables.names, self.estimate
        in_words = {
            f"average_{derivative_name(k)}": f"average derivative in {z}" for k, z in enumerate(names["z"])
        }
        in_words |= {control_name(k): f"coefficient of {x}" for k, x in enumerate(names.get("controls", []))}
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
