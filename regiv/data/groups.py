"""Regressors and instruments that are set by group, in a fit that takes its rows to be independent."""

import numpy as np
import pandas as pd

from regiv.core.grids import Array
from regiv.core.sample import Sample, as_columns
from regiv.estimators.guided.constants import BETWEEN_SHARE

# Fewer values are a discrete variable's.
_FEWEST_GROUPS = 8
_ROWS_TRIED = 20_000


def _is_set_by(groups: Array, columns: pd.DataFrame) -> bool:
    """Whether the groups account for nearly all of each column, by its adjusted R-squared."""
    count = len(np.unique(groups))
    if not _FEWEST_GROUPS <= count <= len(groups) / 2:
        return False
    within = (columns - columns.groupby(groups).transform("mean")).var() / (1 - count / len(groups))
    return bool((within <= (1 - BETWEEN_SHARE) * columns.var()).all())


def remarks(sample: Sample, names: dict[str, list[str]]) -> list[str]:
    if sample.w is None or sample.cluster is not None or sample.lags is not None:
        return []
    rows = slice(None, None, -(-sample.n // _ROWS_TRIED))
    z, w = as_columns(sample.z)[rows], as_columns(sample.w)[rows]
    same = sample.regressors_among_instruments()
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
