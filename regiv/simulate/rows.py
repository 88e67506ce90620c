"""Estimates as rows of the store, under the names that docs/format.md gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regiv.inference.estimate import Estimate
from regiv.results.store.columns import Chunk, band_column, functional_column, metric_column, test_column

Row = dict[str, Any]


def as_row(estimate: Estimate, seconds: float) -> Row:
    row: Row = {"alpha": estimate.alpha, "seconds": seconds}
    if len(estimate.curve):
        row["curve"] = estimate.curve
    for name, value in estimate.functionals.items():
        row[functional_column(name, "estimate")] = value
    for name, interval in estimate.intervals.items():
        for part, value in zip(interval._fields, interval, strict=True):
            row[functional_column(name, part)] = value
    for name, (lower, upper, kind, of) in estimate.bands.items():
        for end, values in [("lower", lower), ("upper", upper)]:
            row[band_column(name, str(of), str(kind), end)] = values
    for name, value in estimate.statistics.items():
        row[metric_column(name)] = value
    for name, value in estimate.p_values.items():
        row[test_column(name)] = value
    return row


def as_chunk(replications: Sequence[int], rows: list[Row]) -> Chunk:
    columns: Chunk = {"replication": np.array(replications)}
    for name in ("error", "warning"):
        columns[name] = np.array([row.pop(name, None) for row in rows], dtype=object)
    for name, example in {name: value for row in rows for name, value in row.items()}.items():
        absent = np.full(np.shape(example), np.nan)
        columns[name] = np.array([row.get(name, absent) for row in rows])
    return columns
