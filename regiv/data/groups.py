"""Regressors and instruments that are set by group, in a fit that takes its rows to be independent."""

import numpy as np
import pandas as pd

from regiv.core.sample import Sample, as_columns
from regiv.estimators.guided.constants import BETWEEN_SHARE

# Fewer values are a discrete variable's, and smaller groups are mostly chance ties.
_FEWEST_GROUPS, _FEWEST_ROWS_A_GROUP = 10, 5
_ROWS_TRIED = 20_000


def remarks(sample: Sample, names: dict[str, list[str]]) -> list[str]:
    if sample.w is None or sample.cluster is not None or sample.lags is not None:
        return []
    rows = slice(None, None, -(-sample.n // _ROWS_TRIED))
    z, w = pd.DataFrame(as_columns(sample.z)[rows]), as_columns(sample.w)[rows]
    endogenous = z.loc[:, [not (w == own.to_numpy()[:, None]).all(axis=0).any() for _, own in z.items()]]
    for name, column in zip(names["w"], w.T, strict=False):
        count = len(np.unique(column))
        if endogenous.shape[1] and _FEWEST_GROUPS <= count <= len(z) / _FEWEST_ROWS_A_GROUP:
            between = endogenous.groupby(column).transform("mean").var() / endogenous.var()
            if (between >= BETWEEN_SHARE).all() and not (z.to_numpy() == column[:, None]).all(axis=0).any():
                return [
                    f"z and w vary across only {count:,} groups, the values of {name}. Rows of one group "
                    "may share a shock, which this fit would take for curvature and precision; give "
                    f"cluster={name}, or the column that names the groups"
                ]
    return []
