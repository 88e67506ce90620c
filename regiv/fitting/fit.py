"""`regiv.fit`: one estimate, with bands and an account of what the instrument identifies."""

import contextlib
import dataclasses
import textwrap
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from regiv.core.model import MOST_NONPARAMETRIC_REGRESSORS, Model
from regiv.core.stacking import is_built_in
from regiv.core.threads import one_thread
from regiv.core.validation import InputError, check_choice, suggest
from regiv.data.roles import Roles
from regiv.data.variables import Variables, prepare
from regiv.estimators.batch import Batch
from regiv.estimators.operators.controls import Collinear
from regiv.fitting.estimates import estimator_errors
from regiv.fitting.points import Points, column_positions, default_points, two_points, with_asked
from regiv.fitting.result import Fit
from regiv.inference.estimate import Request, fixed_stream
from regiv.options.naming import named_parts
from regiv.pipeline.defaults import model_of
from regiv.pipeline.resolution import refuse_unused, resolve
from regiv.pipeline.specification import LISTS, OF_A_FIT, Specification, help_lines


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
    grid: ArrayLike | None = None,
    quadrature: str | None = None,
    categorical: Sequence[str] = (),
    dayfirst: bool | None = None,
    **settings: Any,
) -> Fit:
    """Estimate phi in Y = phi(Z) + controls'gamma + U with E[U | W] = 0.

    Each variable is an array or a pandas object, or is named in `data`.
    y: the outcome. Rows with a missing value in any variable are dropped and counted.
    z: the regressors. Three or more enter linearly, as in Y = <Z, phi> + U, unless `model` says otherwise.
    w: instruments, which may be text; left out, z is exogenous.
    data: a frame of pandas or polars. Any variable may then be a name, a pattern or an expression such as
    "log(wage)", or a list of those. where: a condition on its columns, such as "inlf == 1".
    controls: exogenous, and entering linearly. absorb: one or more columns of labels, with fixed effects.
    weights: sampling weights. cluster: labels; rows with one label may depend on each other.
    lags: for a time series, how many neighbouring rows may depend on each other, or "auto".
    time: puts the rows in time order, and alone means `lags="auto"`.
    at: the points at which to report phi.
    grid: where z's columns are observed, if they form a curve.
    quadrature: "sum" or "trapezoid" over that grid; by default consecutive whole numbers are summed.
    categorical: columns of w or controls whose numbers are labels.
    dayfirst: whether 01/02/2024 is in February, where no date of its column settles that.
    settings: these of `Specification`. The default estimator is `guided` for a nonparametric model,
    `linear_iv` for a linear one, and `tikhonov` for a curve or where a tuning rule or an operator is given.
    """
    for name in settings.keys() - OF_A_FIT:
        raise InputError(f"{name} is not a setting of regiv.fit; {suggest(name, OF_A_FIT)}")
    # Their points may be given by the columns' names, so they wait for the data.
    sums = {name: ends for name in LISTS if (ends := settings.pop(name, None)) is not None}
    specification = Specification(**settings | named_parts(settings))
    columns = {"y": y, "z": z, "w": w, "controls": controls, "absorb": absorb}
    columns |= {"weights": weights, "cluster": cluster, "time": time}
    check_choice("dayfirst", dayfirst, [None, True, False])
    given = {role: own for role, own in columns.items() if own is not None}
    roles = Roles(given, data, where, categorical, dayfirst)
    instruments = roles.frames["w"].shape[1] if "w" in roles.frames else 0
    model = model_of(specification, roles.frames["z"].shape[1], instruments=instruments)
    if model is Model.LINEAR:
        specification = dataclasses.replace(specification, model=model)
    if not model.has_coefficients and (count := roles.frames["z"].shape[1]) > MOST_NONPARAMETRIC_REGRESSORS:
        raise InputError(
            f"model={model} takes up to ten regressors, but z has {count:,}; others can be controls"
        )
    variables = prepare(roles, model, lags, quadrature)

    if model.has_coefficients:
        if at is not None:
            raise InputError(
                "at= is for a nonparametric model; this one has a coefficient for each column of z"
            )
        usual = column_positions(grid, variables.sample.regressor_count)
        if grid is not None and specification.model is None:
            specification = dataclasses.replace(specification, model=Model.FUNCTIONAL)
    else:
        if grid is not None or quadrature:
            raise InputError("grid= and quadrature= are for curves; to choose where phi is reported, use at=")
        usual = default_points(variables.sample)
        sums = {name: two_points(name, ends, variables) for name, ends in sums.items()}

    specification = dataclasses.replace(specification, **sums)
    try:
        return _estimated(specification, variables, with_asked(usual, at, variables))
    except Collinear as error:
        names = [repr(variables.names[error.role][k]) for k in error.columns]
        raise InputError(error.message(names)) from None


fit.__doc__ = f"{fit.__doc__}\n{textwrap.indent(help_lines(of_a_fit=True), '    ')}"


def _estimated(specification: Specification, variables: Variables, points: Points) -> Fit:
    batch = Batch([variables.sample])
    with one_thread():
        resolved = resolve(
            dataclasses.replace(specification, bands=True),
            variables.sample,
            Request(points.all),
            lambda operator, grid: batch.features(operator, grid).offers,
        )
    refuse_unused(specification.changed(), [resolved.unused])
    # A user's own estimator may have use for more threads.
    threads = one_thread if is_built_in(resolved.pipeline.estimator) else contextlib.nullcontext
    with estimator_errors(), threads():
        curve = resolved.pipeline.fit(batch, [fixed_stream])
    if not len(curve.estimate.curve):
        raise InputError("estimator: it gives no curve, so it serves only in a study")
    return Fit(variables, resolved, batch, points, curve)
