"""Stata's, SPSS's and SAS's labels, which a frame carries in its `attrs`."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

OF_VARIABLES, OF_VALUES = "variable_labels", "value_labels"

ValueLabels = Mapping[str, Mapping[Any, str]]


def as_categories(column: pd.Series, value_labels: ValueLabels) -> pd.Series:
    """As the column would be exported, if every one of its values has a label in words."""
    labels = value_labels.get(str(column.name))
    if not labels or all(re.fullmatch(r"-?[\d.]+", label) for label in labels.values()):
        return column
    text = column.map(labels)
    return text.astype("category") if text.count() == column.count() else column


def remarks(frame: pd.DataFrame, value_labels: ValueLabels) -> list[str]:
    """A labelled number may be a code, such as 99 for no answer. With two values, any codes will do."""
    found = []
    for name, column in frame.items():
        labels = value_labels.get(str(name), {})
        values = set(column.unique()) if labels and column.dtype.kind in "fiu" else set()
        if len(values) > 2 and (codes := sorted(values & labels.keys())):
            found.append(
                f"column {name!r} has labelled values, such as {codes[-1]:g} ({labels[codes[-1]]}), which "
                "enter as numbers"
            )
    return found
