"""Regressors and instruments that are set by group, in a fit that takes its rows to be independent."""

import numpy as np
import pandas as pd

from regiv.core.grids import Array
from regiv.core.sample import Sample, as_columns
from regiv.estimators.guided.constants import BETWEEN_SHARE

# Fewer values are a discrete variable's.
_FEWEST_GROUPS = 8
_ROWS_A_GROUP, _STEPS_A_VALUE = 5, 4
_ROWS_TRIED = 20_000


def _is_set_by(groups: Array, columns: pd.DataFrame) -> bool:
    """Whether the groups account for nearly all of each column, by its adjusted R-squared."""
    count = len(np.unique(groups))
    if not _FEWEST_GROUPS <= count <= len(groups) / 2:
        return False
    within = (columns - columns.groupby(groups).transform("mean")).var() / (1 - count / len(groups))
    return bool((within <= (1 - BETWEEN_SHARE) * columns.var()).all())


def _is_a_groups_value(column: Array) -> bool:
    """Whether many rows share each value, although most values in between occur in none.

    A count or a rounded number has many rows to a value too, but leaves no such gaps in its middle.
    """
    values, (low, high) = np.unique(column), np.quantile(column, [0.25, 0.75])
    middle = values[(low <= values) & (values <= high)]
    if not _FEWEST_GROUPS <= len(values) <= len(column) / _ROWS_A_GROUP or len(middle) < _FEWEST_GROUPS / 2:
        return False
    return bool(np.ptp(middle) / np.diff(middle).min() > _STEPS_A_VALUE * len(middle))


def remarks(sample: Sample, names: dict[str, list[str]]) -> list[str]:
    if sample.cluster is not None or sample.lags is not None:
        return []
    return _of_both(sample, names) or _of_the_regressors(sample, names["z"])


def _of_the_regressors(sample: Sample, names: list[str]) -> list[str]:
    for name, column in zip(names, as_columns(sample.z).T, strict=True):
        if _is_a_groups_value(column):
            return [
                f"{name} takes only {len(np.unique(column)):,} scattered values, as if it were set by group. "
                f"If so, give cluster={name}, or the column that names the groups; this fit would take a "
                "group's shock for curvature and precision"
            ]
    return []


def _of_both(sample: Sample, names: dict[str, list[str]]) -> list[str]:
    if sample.w is None:
        return []
    rows = slice(None, None, -(-sample.n // _ROWS_TRIED))
    z, w = as_columns(sample.z)[rows], as_columns(sample.w)[rows]
    same = sample.regressors_among_instruments
    endogenous, excluded = ~same.any(axis=1), ~same.any(axis=0)
    if not (endogenous.any() and excluded.any()):
        return []
    for role, own, kept, others in [
        ("w", w, excluded, z[:, endogenous]),
        ("z", z, endogenous, w[:, excluded]),
    ]:
        for position in np.flatnonzero(kept):
            if _is_set_by(own[:, position], pd.DataFrame(others)):
                name, count = names[role][position], len(np.unique(own[:, position]))
                return [
                    f"z and w vary across only {count:,} groups, the values of {name}. Rows of one group "
                    "may share a shock, which this fit would take for curvature and precision; give "
                    f"cluster={name}, or the column that names the groups"
                ]
    return []
