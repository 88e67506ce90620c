"""From a user's arrays or data frames to a Sample."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from regiv.core.blocks import blocks
from regiv.core.grids import Array
from regiv.core.model import Model
from regiv.core.sample import Sample
from regiv.core.validation import InputError
from regiv.data import groups, outliers, sampling, stata_labels
from regiv.data.coding import Coding, numbers
from regiv.data.readers.selection import MAX_VALUES
from regiv.data.roles import Roles
from regiv.estimators.operators.conditional import MIN_ROWS
from regiv.estimators.operators.two_stage.vector_regressors import MAX_COEFFICIENTS

MAX_ROWS = 10**7
MAX_CONTROLS = 1000
MAX_FACTORS = 10
_MODEL = ("y", "z", "w", "controls")


class Variables(NamedTuple):
    """`dropped` counts the rows with a missing value or no weight. `doubts` are about the data."""

    sample: Sample
    names: dict[str, list[str]]
    roles: Roles
    dropped: int
    singletons: int
    controls: Coding | None
    outliers: list[str]
    doubts: list[str]

    def label(self, name: str) -> str:
        """The file's label for a column, or for a category's indicator; else its name."""
        labels, (column, equals, level) = self.roles.labels, name.partition("=")
        return str(
            labels.get(name) or (f"{labels[column]}: {level}" if equals and column in labels else name)
        )


def _made_of_z(control: str, regressor: str) -> InputError:
    return InputError(
        f"controls: {control} is made of the endogenous {regressor}, so it is not exogenous. Make it a "
        f"regressor with an instrument of its own: model=linear z=[{regressor},{control}], and in w= the "
        f"same term with an instrument in place of {regressor}"
    )


def _check_controls_are_not_made_of_z(roles: Roles) -> None:
    """A control is taken as exogenous, which a function of an endogenous regressor is not."""
    instruments = roles.terms("w")
    for regressor, made_of in roles.terms("z").items() if "w" in roles.frames else ():
        for control, sources in roles.terms("controls").items():
            if regressor not in instruments and made_of <= sources and control != regressor:
                raise _made_of_z(control, regressor)


def _check_controls_are_no_products_with_z(values: dict[str, Array], names: dict[str, list[str]]) -> None:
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


def _check_roles(roles: Roles) -> None:
    frames = roles.frames
    if len(frames["y"]) > MAX_ROWS:
        raise InputError(f"there are {len(frames['y']):,} rows; the limit is {MAX_ROWS:,}")
    if "time" in frames and "cluster" in frames:
        raise InputError(
            "give cluster or time, not both; for a panel, cluster by unit, which allows for any lags"
        )
    for role in ("y", "weights", "cluster", "time"):
        if role in frames and frames[role].shape[1] != 1:
            raise InputError(f"{role} must be one column, but it has {frames[role].shape[1]}")
    if "absorb" in frames and frames["absorb"].shape[1] > MAX_FACTORS:
        raise InputError(
            f"absorb has {frames['absorb'].shape[1]:,} columns; the limit is {MAX_FACTORS}, each of labels"
        )
    _check_controls_are_not_made_of_z(roles)
    known = {name for role in ("w", "controls") for name in [*frames.get(role, ()), *roles.sources(role)]}
    for name in roles.categorical:
        if name not in known:
            raise InputError(f"categorical={name}: that is not among the instruments or the controls")


def _rows_used(frames: dict[str, pd.DataFrame]) -> tuple[dict[str, pd.DataFrame], int]:
    """Those with every value, some weight and company in their groups, in time order; and the singletons."""
    complete = ~np.logical_or.reduce([frame.isna().to_numpy().any(axis=1) for frame in frames.values()])
    if "weights" in frames:
        complete &= sampling.weights(frames["weights"]) > 0
    if complete.sum() < MIN_ROWS:
        for frame in frames.values():
            if len(frame) and (empty := frame.isna().all()).any():
                raise InputError(f"column {empty.idxmax()!r} has no values")
        raise InputError(
            f"too few rows: {complete.sum()} of {len(complete)} have a value in every column used"
            f"{' and a positive weight' if 'weights' in frames else ''}, and a fit needs at least {MIN_ROWS}"
        )
    alone = sampling.singletons(frames["absorb"][complete]) if "absorb" in frames else np.zeros(1, dtype=bool)
    complete[complete] &= ~alone
    if complete.sum() < MIN_ROWS:
        raise InputError(
            f"absorb: {alone.sum():,} of the {len(alone):,} rows are alone in their groups, which leaves "
            "too few"
        )
    if not complete.all():
        frames = {role: frame[complete] for role, frame in frames.items()}
    if "time" in frames:
        order = sampling.time_order(frames["time"].iloc[:, 0])
        frames = {role: frame.iloc[order] for role, frame in frames.items()}
    return frames, int(alone.sum())


def _check_size(role: str, rows: int, coding: Coding) -> None:
    """Before the indicators are made."""
    count = len(coding.names)
    if role == "controls" and count > MAX_CONTROLS:
        raise InputError(
            f"controls make {count:,} columns, with one for each category; the limit is {MAX_CONTROLS:,}"
        )
    if coding.levels and rows * count > MAX_VALUES:
        raise InputError(
            f"{role} make {count:,} columns of {rows:,} rows; the limit is {MAX_VALUES:,} values"
        )


def _positions_in(column: Array, others: Array) -> list[int]:
    candidates = np.flatnonzero((others[:MIN_ROWS] == column[:MIN_ROWS, None]).all(axis=0))
    return [int(k) for k in candidates if np.array_equal(column, others[:, k])]


def _check_roles_differ(values: dict[str, Array], names: dict[str, list[str]]) -> None:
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


def _check_effects_leave_something(
    sample: Sample, model: Model, values: dict[str, Array], names: dict[str, list[str]]
) -> None:
    effects = " and ".join(names["absorb"])
    if sample.fixed_effects and sample.n - sample.fixed_effects.count() < MIN_ROWS:
        raise InputError(
            f"absorb: the effects of {effects} leave too few of the {sample.n:,} rows' degrees of freedom"
        )
    for role, columns in values.items():
        within, means = sample.within(columns.__getitem__), sample.mean(columns)
        left = sum(((within(part) - means) ** 2).sum(axis=0) for part in blocks(*columns.shape)) / sample.n
        absorbed = left < 1e-14 * columns.var(axis=0)
        if absorbed.all() or (absorbed.any() and not (model.has_coefficients and role in ("z", "w"))):
            raise InputError(
                f"{role}: column {names[role][absorbed.argmax()]!r} is absorbed by the effects of "
                f"{effects}; leave it out"
            )


def prepare(roles: Roles, model: Model, lags: int | str | None, quadrature: str | None) -> Variables:
    _check_roles(roles)
    (frames, singletons), categorical = _rows_used(roles.frames), roles.categorical
    functional = model.has_coefficients
    codings: dict[str, Coding] = {
        role: Coding(frames[role], categorical, indicators=role == "controls" or functional)
        for role in ("w", "controls")
        if role in frames
    }
    for role, coding in codings.items():
        _check_size(role, len(frames[role]), coding)
    values = {role: codings.get(role, numbers)(frame) for role, frame in frames.items() if role in _MODEL}
    names = {role: codings[role].names if role in codings else list(frames[role].columns) for role in frames}
    for role, coded in values.items():
        constant = np.ptp(coded, axis=0) == 0
        # A curve may well be pinned at a point, as a bridge is at its ends.
        if constant.all() or (constant.any() and not (functional and role in ("z", "w"))):
            name = names[role][constant.argmax()] if constant.size else frames[role].columns[0]
            raise InputError(f"{role}: column {name!r} is constant in the rows used; it must vary")
    _check_roles_differ(values, names)
    _check_controls_are_no_products_with_z(values, names)
    factors = [sampling.group_numbers(column) for _, column in frames.get("absorb", pd.DataFrame()).items()]
    sample = Sample(
        y=values["y"][:, 0],
        z=values["z"],
        w=values.get("w"),
        controls=values.get("controls"),
        categorical=codings["w"].categorical if "w" in codings and not functional else (),
        weights=sampling.weights(frames["weights"]) if "weights" in frames else None,
        cluster=sampling.clusters(frames["cluster"].iloc[:, 0]) if "cluster" in frames else None,
        lags="auto" if "time" in frames and lags is None else lags,
        quadrature=quadrature,
        absorb=np.column_stack(factors) if factors else None,
    )
    if factors:
        _check_effects_leave_something(sample, model, values, names)
    return Variables(
        sample,
        names,
        roles,
        len(roles.frames["y"]) - sample.n - singletons,
        singletons,
        codings.get("controls"),
        outliers.remarks(frames, values, model),
        [text for role in values for text in stata_labels.remarks(frames[role], roles.value_labels)]
        + ([] if functional and sample.regressor_count > MAX_COEFFICIENTS else groups.remarks(sample, names)),
    )
