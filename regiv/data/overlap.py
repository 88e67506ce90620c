"""Columns that play two roles, or that are made of another role's."""

import numpy as np
import pandas as pd

from regiv.core.blocks import side_by_side
from regiv.core.conditioning import conditioning
from regiv.core.grids import Array
from regiv.core.rounding import varies
from regiv.core.validation import InputError
from regiv.data.coding import Coding
from regiv.data.roles import Roles
from regiv.estimators.operators.conditional import MIN_ROWS
from regiv.estimators.operators.two_stage.instruments import MOST_CONDITIONED
from regiv.estimators.operators.two_stage.vector_regressors import MAX_COEFFICIENTS

_MOST_NAMED = 5


def _positions_in(column: Array, others: Array) -> list[int]:
    candidates = np.flatnonzero((others[:MIN_ROWS] == column[:MIN_ROWS, None]).all(axis=0))
    return [int(k) for k in candidates if np.array_equal(column, others[:, k])]


def check_roles_differ(values: dict[str, Array], names: dict[str, list[str]]) -> None:
    """By their values, since arrays have no names."""
    for role in values.keys() - {"y"}:
        for position in _positions_in(values["y"][:, 0], values[role]):
            raise InputError(
                f"{role} includes the outcome, as its column {names[role][position]!r}; leave that out"
            )
    z, w = values["z"], values.get("w", values["z"])
    if w.shape[1] > z.shape[1] and all(_positions_in(column, w) for column in z.T):
        raise InputError(
            f"w includes the regressor {names['z'][0]!r}, which would be its own instrument; "
            "leave it out of w, or leave out w if it is exogenous"
        )


def _made_of_z(control: str, regressor: str) -> InputError:
    return InputError(
        f"controls: {control} is made of the endogenous {regressor}, so it is not exogenous. Make it a "
        f"regressor with an instrument of its own: model=linear z=[{regressor},{control}], and in w= the "
        f"same term with an instrument in place of {regressor}"
    )


def check_controls_are_not_made_of_z(roles: Roles) -> None:
    """A control is taken as exogenous, which a function of an endogenous regressor is not."""
    instruments = roles.terms("w")
    for regressor, made_of in roles.terms("z").items() if "w" in roles.frames else ():
        for control, sources in roles.terms("controls").items():
            if regressor not in instruments and set(made_of) <= set(sources) and control != regressor:
                raise _made_of_z(control, regressor)


def check_controls_are_no_products_with_z(values: dict[str, Array], names: dict[str, list[str]]) -> None:
    """For columns that were made before they were given, which only their values can tell."""
    if "w" not in values or "controls" not in values or values["z"].shape[1] > MAX_COEFFICIENTS:
        return
    rows = slice(None, None, -(-len(values["z"]) // 2000))
    controls = values["controls"][rows]
    for name, z in zip(names["z"], values["z"][rows].T, strict=True):
        if _positions_in(z, values["w"][rows]):
            continue
        # A product with a dummy that lies within z = 1 is that dummy itself, which shows nothing.
        products = z[:, None] * np.column_stack([controls, z])
        products = products[:, (products != np.column_stack([controls, z])).any(axis=0)]
        products = products[:, products.any(axis=0)]
        # Equal columns have equal weighted sums, which spares comparing every pair.
        weights = np.sqrt(np.arange(1, len(z) + 1))
        for control, product in np.argwhere(
            np.isclose((weights @ controls)[:, None], weights @ products, 1e-4, 0)
        ):
            if np.allclose(controls[:, control], products[:, product], 1e-5, 0):
                raise _made_of_z(names["controls"][control], name)


def constant_instruments(w: Array, coding: Coding, given: pd.DataFrame) -> list[str]:
    """`w` is what the `coding` makes of the `given` columns. A single category makes no column at all."""
    names = [coding.names[position] for position in np.flatnonzero(~varies(w))]
    names += [given.columns[position] for position, levels in coding.levels.items() if len(levels) == 1]
    return [f"the instrument {name!r} is constant, so it adds nothing" for name in names[:_MOST_NAMED]]


def redundant_instruments(w: Array, controls: Array | None, names: dict[str, list[str]]) -> list[str]:
    """A remark, since such a column does no harm. The points of a curve are often collinear."""
    if w.shape[1] > MAX_COEFFICIENTS:
        return []
    varying = np.flatnonzero(varies(w))
    count, columns = len(varying), w[:, varying]
    if controls is not None and count + controls.shape[1] <= min(MOST_CONDITIONED, len(w) / 2):
        columns = side_by_side(columns, controls)
    is_worth_asking = count > 1 and columns.shape[1] <= len(w) / 2
    found = conditioning(columns, columns - columns.mean(axis=0)) if is_worth_asking else None
    redundant = found.redundant if found else []
    instruments = ", ".join(repr(names["w"][varying[own]]) for own in redundant if own < count)
    others = ", ".join(repr(names["controls"][own - count]) for own in redundant if own >= count)
    listed = f"{instruments} and the controls {others}" if others else instruments
    return [f"the instruments {listed} are collinear, so one of them adds nothing"] if instruments else []
