"""Values so far from the rest that they decide a fit, as a typing error or a code such as 999 does."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from regiv.core.grids import Array
from regiv.core.model import Model
from regiv.core.validation import InputError
from regiv.data.columns import place

# Gaps, as multiples of the range of the other values. Even a Pareto tail of index 1 leaves the wider one
# in only one sample of thirty.
_REMARKABLE_GAP = 3
_UNUSABLE_GAP = 30
_MOST_ROWS = 0.02
_FEWEST_OTHER_VALUES = 5


class Outlier(NamedTuple):
    gap: float
    description: str


def _widest_gap(values: Array) -> tuple[float, float]:
    """Among the largest values, the widest gap over the range below it; and the first value beyond it."""
    ordered = np.sort(values)
    count = max(int(_MOST_ROWS * len(values)), 1)
    beyond, below = ordered[-count:], ordered[-count - 1 : -1]
    if np.count_nonzero(np.diff(ordered[:-count])) < _FEWEST_OTHER_VALUES:
        return 0.0, 0.0
    gaps = (beyond - below) / (below - ordered[count])
    return float(gaps.max()), float(beyond[gaps.argmax()])


def _outlier(values: Array, name: str, frame: pd.DataFrame) -> Outlier | None:
    gap, first, sign = max((*_widest_gap(sign * values), sign) for sign in (1, -1))
    if gap < _REMARKABLE_GAP:
        return None
    beyond = sign * values >= first
    rest, row, more = values[~beyond], int(beyond.argmax()), int(beyond.sum()) - 1
    return Outlier(
        gap,
        f"column {name!r} has {values[row]:g} at "
        f"{place(frame, row)}{f' and the like in {more:,} more' if more else ''}, "
        f"far from its other values, which lie between {rest.min():g} and {rest.max():g}",
    )


def remarks(frames: dict[str, pd.DataFrame], values: dict[str, Array], model: Model) -> list[str]:
    """For the outcome and for scalar regressors. A regressor's may leave nothing to fit, and is refused."""
    found = []
    for role in ("y",) if model.has_coefficients else ("z", "y"):
        for name, column in zip(frames[role], values[role].T, strict=True):
            if outlier := _outlier(column, str(name), frames[role]):
                if role == "z" and outlier.gap > _UNUSABLE_GAP:
                    raise InputError(f"{outlier.description}; correct it, leave it empty, or take logarithms")
                found.append(outlier.description)
    return found
