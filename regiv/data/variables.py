"""From a user's arrays or data frames to a Sample."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regiv.core.blocks import blocks, side_by_side
from regiv.core.fixed_effects import ABSORBED_VARIANCE
from regiv.core.grids import Array
from regiv.core.model import Model
from regiv.core.rounding import varies
from regiv.core.sample import Sample
from regiv.core.validation import InputError
from regiv.data import groups, outliers, overlap, sampling
from regiv.data.coding import Coding
from regiv.data.columns import numbers
from regiv.data.readers.selection import MAX_VALUES
from regiv.data.roles import Roles
from regiv.estimators.operators.conditional import MIN_ROWS
from regiv.estimators.operators.two_stage.vector_regressors import MAX_COEFFICIENTS

MAX_ROWS = 10**7
MAX_CONTROLS = 1000
MAX_FACTORS = 10
_MODEL = ("y", "z", "w", "controls")


class Variables(NamedTuple):
    """`dropped` counts the rows with a missing value or no weight. `doubts` are about the data.

    rows: for each row of the sample, its position in the roles' frames.
    """

    sample: Sample
    names: dict[str, list[str]]
    roles: Roles
    rows: NDArray[np.intp]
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
    overlap.check_controls_are_not_made_of_z(roles)
    known = {name for role in ("w", "controls") for name in [*frames.get(role, ()), *roles.sources(role)]}
    for name in roles.conventions.categorical:
        if name not in known:
            raise InputError(f"categorical={name}: that is not among the instruments or the controls")


def _rows_used(roles: Roles) -> tuple[dict[str, pd.DataFrame], NDArray[np.intp], int]:
    """Those with every value, some weight and company in their groups, in order of time or cluster.

    It gives their frames, their positions and the count of singletons.
    """
    frames = roles.frames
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
    rows = np.flatnonzero(complete)
    if "time" in frames:
        rows = rows[sampling.time_order(frames["time"].iloc[rows, 0], roles.conventions.dayfirst)]
    if "cluster" in frames:
        # Each pass over the clusters then reads the rows in order.
        rows = rows[np.argsort(sampling.group_numbers(frames["cluster"].iloc[rows, 0]), kind="stable")]
    is_whole = np.array_equal(rows, np.arange(len(complete)))
    return frames if is_whole else roles.of_the_rows_used(rows), rows, int(alone.sum())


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


def _absorbed_columns(
    sample: Sample, model: Model, values: dict[str, Array], names: dict[str, list[str]]
) -> list[str]:
    """Remarks on those that a fit can do without. Any other is refused."""
    effects, remarks = " and ".join(names["absorb"]), []
    if sample.fixed_effects and sample.n - sample.fixed_effects.count() < MIN_ROWS:
        raise InputError(
            f"absorb: the effects of {effects} leave too few of the {sample.n:,} rows' degrees of freedom"
        )
    parts = blocks(sample.n, sum(columns.shape[1] for columns in values.values()))
    within = sample.within(lambda part: side_by_side(*(columns[part] for columns in values.values())))
    means = np.concatenate(list(map(sample.mean, values.values())))
    variances = np.sum([((within(part) - means) ** 2).sum(axis=0) for part in parts], axis=0) / sample.n
    for role, columns in values.items():
        left, variances = np.split(variances, [columns.shape[1]])
        absorbed = left < ABSORBED_VARIANCE * columns.var(axis=0)
        if absorbed.all() or (absorbed.any() and not (model.has_coefficients and role in ("z", "w"))):
            raise InputError(
                f"{role}: column {names[role][absorbed.argmax()]!r} is absorbed by the effects of "
                f"{effects}; leave it out"
            )
        if len(positions := np.flatnonzero(absorbed)):
            more = f". The same holds for {len(positions) - 1:,} more" if len(positions) > 1 else ""
            outcome = "adds nothing" if role == "w" else "has no slope"
            remarks.append(
                f"{role}: {names[role][positions[0]]!r} is absorbed by the effects of {effects}, "
                f"so it {outcome}{more}"
            )
    return remarks


def prepare(roles: Roles, model: Model, lags: int | str | None, quadrature: str | None) -> Variables:
    _check_roles(roles)
    count, (frames, rows, singletons) = len(roles.frames["y"]), _rows_used(roles)
    dropped = count - len(frames["y"]) - singletons
    functional = model.has_coefficients
    codings: dict[str, Coding] = {
        role: Coding(frames[role], as_indicators=role == "controls" or functional)
        for role in ("w", "controls")
        if role in frames
    }
    for role, coding in codings.items():
        _check_size(role, len(frames[role]), coding)
    values = {role: codings.get(role, numbers)(frame) for role, frame in frames.items() if role in _MODEL}
    names = {role: codings[role].names if role in codings else list(frames[role].columns) for role in frames}
    for role, coded in values.items():
        constant = ~varies(coded)
        # A curve may well be pinned at a point, as a bridge is at its ends.
        if constant.all() or (constant.any() and not (functional and role in ("z", "w"))):
            name = names[role][constant.argmax()] if constant.size else frames[role].columns[0]
            raise InputError(f"{role}: column {name!r} is constant in the rows used; it must vary")
    overlap.check_roles_differ(values, names)
    overlap.check_controls_are_no_products_with_z(values, names)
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
    doubts = _absorbed_columns(sample, model, values, names) if factors else []
    doubts += [text for role in values for text in roles.conventions.remarks(frames[role])]
    if "w" in values and model is not Model.FUNCTIONAL:
        doubts += overlap.constant_instruments(values["w"], codings["w"], frames["w"])
        numeric = values["w"].shape[1] - len(sample.categorical)
        # A nonparametric fit also uses functions of an instrument that its equal among the controls lacks.
        controls = values.get("controls") if functional else None
        doubts += overlap.redundant_instruments(values["w"][:, :numeric], controls, names)
    if sample.regressor_count <= MAX_COEFFICIENTS:
        doubts += groups.remarks(sample, names)
        doubts += [
            f"{names['z'][position]!r} is constant, so it has no slope; unless z is a curve, leave it out"
            for position in np.flatnonzero(~varies(values["z"]))
        ]
    remarks = outliers.remarks(frames, values, model)
    return Variables(
        sample, names, roles, rows, dropped, singletons, codings.get("controls"), remarks, doubts
    )
