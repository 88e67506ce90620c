"""An estimate as tables, with what the summary and the figure say about it."""

import contextlib
import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from regiv.core.model import FEW_REGRESSORS, Model
from regiv.core.sample import as_columns, finite_array
from regiv.core.threads import one_thread
from regiv.core.validation import InputError, suggest
from regiv.data.variables import Variables
from regiv.estimators.batch import Batch
from regiv.estimators.linear_iv import LinearIV
from regiv.fitting.effects import NO_INTERVAL, Effect, Kind, as_frame, effects_of, sum_name
from regiv.fitting.points import Points, as_rows, inside_the_data, two_points
from regiv.fitting.sensitivity import COLUMNS, Sensitivity
from regiv.inference.bands.honest import Assumption, Honest, assumption_of
from regiv.inference.estimands import Estimand, average_derivative, derivative_name, sum_of
from regiv.inference.estimate import Request
from regiv.inference.fitted_curve import FittedCurve
from regiv.inference.identification import identification
from regiv.inference.shapes.restricted_curve import RestrictedCurve
from regiv.inference.weighted_sums import CONTRAST, WeightedSum, contrast
from regiv.pipeline.defaults import default_operator
from regiv.pipeline.resolution import Resolved


@contextlib.contextmanager
def estimator_errors() -> Iterator[None]:
    """An answer that is not finite fails one replication of a study. In a fit it is bad input."""
    try:
        yield
    except FloatingPointError as error:
        raise InputError(f"estimator: {error}") from None


class Estimates:
    """Everything here is read from the `Estimate`, as a study's store reads it."""

    @one_thread()
    def __init__(
        self,
        variables: Variables,
        resolved: Resolved,
        batch: Batch,
        points: Points,
        fitted_curve: FittedCurve,
    ) -> None:
        self.variables, self.specification, self._pipeline = (
            variables,
            resolved.specification,
            resolved.pipeline,
        )
        self.fitted_curve, self.estimate = fitted_curve, fitted_curve.estimate
        self.restricted = fitted_curve if isinstance(fitted_curve, RestrictedCurve) else None
        self.n, self.dropped, self.alpha = variables.sample.n, variables.dropped, self.estimate.alpha
        self.model = Model(self.specification.model or "")
        self.diameter_bound = self.estimate.statistics.get("diameter_bound")
        # What the instrument identifies is a fact about the data, so it is told for any estimator.
        fitted, methods = self.estimate.fitted, self._pipeline.request.methods
        self.problem = fitted.problem if fitted else batch.problem(default_operator(self.model), points.all)
        self.identification = identification(self.problem)
        self.band_method = methods.band if methods else None
        self.is_linear_iv = isinstance(self.specification.estimator, LinearIV)
        self.baselines = self._pipeline.baselines(batch)
        self.assumption = None
        """What its honest bands rest on, if it has such."""
        if fitted and isinstance(self.band_method, Honest):
            self.assumption = assumption_of(fitted, self._pipeline.request.roughness)
        self._drawn = points.drawn

        table = self._tabulate(points)
        if self.restricted:
            table["unrestricted"] = self.restricted.unrestricted.estimate.curve
        self.whole_curve = (
            table if len(points.drawn) == len(table) else table.iloc[points.drawn].reset_index(drop=True)
        )
        self.curve = (
            self.whole_curve if points.asked is None else table.iloc[points.asked].reset_index(drop=True)
        )
        self._sum_names = {
            name: sum_name(name, getattr(self.specification, name)) for name in self._pipeline.sums
        }
        self.own_effects = effects_of(self.estimate, variables.names, self._sum_names)
        self.effects = as_frame(self.own_effects)

    def _weighted_sum(self, asked: WeightedSum, name: str) -> pd.Series:
        with estimator_errors():
            estimate, interval = self.fitted_curve.weighted_sum(asked, self._pipeline.method_for_sums)
        return pd.Series({"estimate": estimate, **(interval or NO_INTERVAL)._asdict()}, name=name)

    def contrast(self, a: Any, b: Any) -> pd.Series:
        """phi(`b`) - phi(`a`): its `estimate`, `lower`, `upper` and `se`."""
        if self.model.has_coefficients:
            raise InputError(
                f"contrast is for a nonparametric model; a {self.model} one has a coefficient for each column"
            )
        ends = two_points(CONTRAST, [a, b], self.variables)
        return self._weighted_sum(contrast(ends), sum_name(CONTRAST, ends))

    def functional(self, points: Any, weights: Any) -> pd.Series:
        """The sum of `weights` times phi at `points`: its `estimate`, `lower`, `upper` and `se`.

        points: values of z. Where phi is a coefficient, places on its grid, or the names of columns of z.
        """
        if not self.model.has_coefficients:
            places = inside_the_data(finite_array("points", as_rows(points, self.variables)), self.variables)
        else:
            named = dict(zip(self.variables.names["z"], self._pipeline.request.grid, strict=True))
            given = list(np.ravel(np.array(points, object)))
            for name in (own for own in given if isinstance(own, str) and own not in named):
                raise InputError(f"points: z has no column {name!r}; {suggest(name, named)}")
            if isinstance(weights, pd.Series) and set(weights.index) == set(given) <= named.keys():
                weights = weights[given]
            places = finite_array("points", [named.get(own, own) for own in given])
        weights = np.atleast_1d(finite_array("weights", weights))
        if weights.shape != (len(places),):
            raise InputError(
                f"weights has shape {weights.shape}; expected one for each of {len(places)} points"
            )
        return self._weighted_sum(WeightedSum(places, weights), "functional")

    @cached_property
    @one_thread()
    def linear_effects(self) -> dict[str, list[Effect]]:
        """Those by "2SLS" and by "OLS", where the data allow them."""
        estimates = self.baselines.estimates
        return {method: effects_of(own, self.variables.names) for method, own in estimates.items()}

    @property
    def linear(self) -> dict[str, pd.DataFrame]:
        return {method: as_frame(effects) for method, effects in self.linear_effects.items()}

    @property
    def linear_slopes(self) -> list[Effect]:
        return [
            effect._replace(kind=Kind.LINEAR_SLOPE, method=method)
            for method, effects in self.linear_effects.items()
            for effect in effects
            if effect.kind is not Kind.CONTROL
        ]

    @property
    @one_thread()
    def diagnostics(self) -> pd.DataFrame:
        rows = [(name, test.value, test.p_value) for name, test in self.baselines.tests.items()]
        return pd.DataFrame(rows, columns=["name", "value", "p_value"])

    @property
    def has_many_regressors(self) -> bool:
        """In a nonparametric model, which then has no band."""
        return not self.model.has_coefficients and self.variables.sample.regressor_count > FEW_REGRESSORS

    @property
    def has_unbounded_band(self) -> bool:
        return "lower" in self.curve and not np.isfinite(self.curve["upper"] - self.curve["lower"]).any()

    @cached_property
    def under_bounds(self) -> Sensitivity | None:
        """None where no bound on roughness could change anything. It takes no account of a shape."""
        fitted, request = self.estimate.fitted, self._pipeline.request
        pilot = fitted.pilot if fitted and self.assumption else None
        if not (fitted and pilot and pilot.roughness):
            return None
        axes = range(len(self.variables.names["z"])) if fitted.features.offers.derivative else ()
        names = [effect.name() for effect in self.own_effects if effect.kind is Kind.AVERAGE_DERIVATIVE]
        effects = {name: Estimand(average_derivative, axis) for name, axis in zip(names, axes, strict=True)}
        for name, asked in self._pipeline.sums.items():
            own = (request.grid, asked.on(request.grid)) if self.model.has_coefficients else asked
            effects[self._sum_names[name]] = sum_of(*own)
        return Sensitivity(
            fitted,
            dataclasses.replace(request, grid=request.grid[self._drawn]),
            pilot.shown_roughness,
            effects,
        )

    @property
    @one_thread()
    def sensitivity(self) -> pd.DataFrame:
        return self.under_bounds.frame if self.under_bounds else pd.DataFrame(columns=COLUMNS)

    def _tabulate(self, points: Points) -> pd.DataFrame:
        grid, estimate = as_columns(points.all), self.estimate
        columns: dict[str, Any] = {"z": grid[:, 0], "estimate": estimate.curve, **self._band_columns("curve")}
        columns |= {f"z{axis + 1}": grid[:, axis] for axis in range(1, grid.shape[1])}
        if self.model.has_coefficients:
            columns["column"] = self.variables.names["z"]
        for axis in range(max(grid.shape[1], 2)):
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
    def linear_iv(self) -> list[Effect] | None:
        """Its effects, with robust intervals, where this fit has only slopes or cannot bound its own."""
        fitted, sample = self.estimate.fitted, self.variables.sample
        if not fitted or self.is_linear_iv or self.model.has_coefficients or sample.exogenous:
            return None
        if self.has_many_regressors:
            return None
        if len(self.problem.V) and self.assumption is not Assumption.NOTHING:
            return None
        request = Request(self._pipeline.request.grid, level=self.specification.level, model=self.model)
        try:
            return effects_of(LinearIV(robust=True).fit(sample, request), self.variables.names)
        except InputError:
            return None
