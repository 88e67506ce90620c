"""`regiv.fit`: one estimate, with bands and an account of what the instrument identifies."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from regiv.core.features import Features, Offers, Operator
from regiv.core.grids import Array
from regiv.core.sample import Sample, as_columns
from regiv.core.validation import InputError, check_choice
from regiv.data.roles import Roles
from regiv.data.variables import prepare
from regiv.estimators.filters import Filter
from regiv.estimators.operators.controls import Collinear
from regiv.estimators.tuning.candidates import Tuning
from regiv.fitting.points import column_positions, default_points, with_asked
from regiv.fitting.result import Fit
from regiv.inference.estimate import BandMethod, Estimator
from regiv.inference.fitted_curve import Model
from regiv.inference.shapes.restrictions import SHAPES
from regiv.options.naming import option
from regiv.pipeline.defaults import default_parts
from regiv.pipeline.resolution import Recipe, operator_for, refuse_unused


class _Ready(NamedTuple):
    """An operator whose features are already made, since making them is a good part of a large fit."""

    made: Features

    def features(self, sample: Sample, grid: Array) -> Features:
        return self.made


def _model(recipe: Recipe, operator: Operator, sample: Sample, grid: Array) -> Model:
    if isinstance(recipe.estimator, Filter):
        features = operator.features(sample, grid)
        assembled = recipe.assemble(_Ready(features), features.offers, has_integrals=False)
    else:
        assembled = recipe.assemble(operator, Offers(), has_integrals=False)
    refuse_unused([name for name in recipe.changed() if name != "bands"], [assembled.unused])
    return Model(sample, assembled.estimator, assembled.request(grid, {}, recipe.level))


def fit(
    y: Any,
    z: Any,
    w: Any = None,
    *,
    data: Any = None,
    where: str | None = None,
    controls: Any = None,
    absorb: Any = None,
    weights: Any = None,
    cluster: Any = None,
    lags: int | str | None = None,
    time: Any = None,
    at: ArrayLike | None = None,
    contrast: ArrayLike | None = None,
    shape: str | None = None,
    grid: ArrayLike | None = None,
    quadrature: str | None = None,
    estimator: Filter | Estimator | str | None = None,
    tuning: Tuning | str | None = None,
    operator: Operator | str | None = None,
    band: BandMethod | str | None = None,
    level: float = 0.95,
    roughness: float | None = None,
    lipschitz: float | None = None,
    categorical: Sequence[str] = (),
) -> Fit:
    """Estimate phi in Y = phi(Z) + controls'gamma + U with E[U | W] = 0.

    Each variable is an array or a pandas object, or is named in `data`.
    y: the outcome. Rows with a missing value in any variable are dropped and counted.
    z: one or two regressors; or three or more columns, for Y = <Z, phi> + U.
    w: instruments, which may be text; left out, z is exogenous.
    data: a frame. Any variable may then be a name, a pattern or an expression such as "log(wage)", or a list
    of those. where: a condition on its columns, such as "inlf == 1".
    controls: exogenous, and entering linearly. absorb: one or more columns of labels, with fixed effects.
    weights: sampling weights. cluster: labels; rows with one label may depend on each other.
    lags: for a time series, how many neighbouring rows may depend on each other, or "auto".
    time: puts the rows in time order, and alone means `lags="auto"`.
    at: the points at which to report phi. contrast: points [a, b], to add phi(b) - phi(a) to the effects.
    shape: "increasing", "decreasing", "convex" or "concave", for one regressor.
    grid: where z's columns are observed, if they form a curve.
    quadrature: "sum" or "trapezoid" over that grid; by default consecutive whole numbers are summed.
    estimator, tuning, operator, band: objects, or the names of options such as "linear_iv". The default
    estimator is `guided` for one or two regressors, `linear_iv` for a few, and `tikhonov` for a curve or
    where a tuning rule or an operator is given.
    roughness: a bound on the root mean square of phi'', for the bands to rest on; by default it is inferred.
    level: of bands and intervals. lipschitz: the C of the set estimate.
    categorical: columns of w or controls whose numbers are labels.
    """
    parts = {"estimator": estimator, "tuning": tuning, "operator": operator, "band": band}
    parts = {group: option(group, part) if isinstance(part, str) else part for group, part in parts.items()}
    given: dict[str, Any] = {group: part for group, part in parts.items() if part is not None}
    check_choice("shape", shape, [None, *SHAPES])
    columns = {"y": y, "z": z, "w": w, "controls": controls, "absorb": absorb}
    columns |= {"weights": weights, "cluster": cluster, "time": time}
    roles = Roles({role: own for role, own in columns.items() if own is not None}, data, where, categorical)
    variables = prepare(roles, lags, quadrature)
    sample = variables.sample
    if not given.keys() & {"estimator", "tuning", "operator"}:
        given |= default_parts(sample, is_curve=grid is not None or roughness is not None)
    recipe = Recipe(**given, bands=True, level=level, lipschitz=lipschitz, roughness=roughness)

    chosen = recipe.operator or operator_for(sample)
    is_functional = getattr(chosen, "takes_curves", sample.is_functional)
    if is_functional and at is not None:
        raise InputError("at= is for scalar regressors; with curves, phi is reported at every column of z")
    if not is_functional and (grid is not None or quadrature):
        raise InputError("grid= and quadrature= are for curves; to choose where phi is reported, use at=")
    if shape and (is_functional or sample.z.ndim > 1):
        raise InputError("shape= is for one regressor; others can enter as controls")
    usual = column_positions(grid, as_columns(sample.z).shape[1]) if is_functional else default_points(sample)
    points = with_asked(usual, at, variables)

    try:
        model = _model(recipe, chosen, sample, points.all)
    except Collinear as error:
        raise InputError(
            error.message([repr(variables.names[error.role][k]) for k in error.columns])
        ) from None
    return Fit(variables, recipe, chosen, points, model, is_functional, shape, contrast)
