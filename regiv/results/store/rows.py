"""Estimates and truths as rows of the store, under the names that docs/format.md gives."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from regiv.core.grids import are_equal, no_curve
from regiv.core.truth import CURVES, Truth
from regiv.inference.estimate import Band, Estimate, Interval
from regiv.results.store.columns import (
    Chunk,
    band_column,
    band_names,
    functional_column,
    metric_column,
    names_in,
    parse_column,
    test_column,
    truth_column,
)

Row = dict[str, Any]

_MESSAGES = ("error", "warning")


def as_row(estimate: Estimate, seconds: float) -> Row:
    """For a stack's estimate, each value has one more axis in front."""
    is_of_a_stack = isinstance(estimate.alpha, np.ndarray)
    row: Row = {
        "alpha": estimate.alpha,
        "seconds": np.full_like(estimate.alpha, seconds) if is_of_a_stack else seconds,
    }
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


def truth_row(truth: Truth, first: Truth) -> Row:
    """Those of a replication's true values that are not the cell's `first`, which its manifest has."""
    pairs = {truth_column(name): (getattr(truth, name), getattr(first, name)) for name in CURVES}
    for name, value in truth.functionals.items():
        if isinstance(value, float) or not truth.has_curve:
            pairs[functional_column(name, "true")] = value, first.functionals[name]
    return {column: copy.copy(own) for column, (own, usual) in pairs.items() if not are_equal(own, usual)}


def _given(row: Row) -> Row:
    """Without the columns that this replication left out."""
    return {
        column: value.copy()
        for column, value in row.items()
        if isinstance(value, np.ndarray | np.floating) and not math.isnan(value.flat[0])
    }


def estimate_of(row: Row) -> Estimate:
    """The inverse of `as_row`, with arrays of its own."""
    given = _given(row)

    def named(family: str, column_of: Callable[[str], str]) -> Row:
        return {name: given[column_of(name)] for name in names_in(given, family) if column_of(name) in given}

    intervals = {
        name: Interval(lower, *(row[functional_column(name, part)].copy() for part in ("upper", "se")))
        for name, lower in named("functional", lambda name: functional_column(name, "lower")).items()
    }
    bands = {
        name: Band(
            given[band_column(name, of, kind, "lower")], given[band_column(name, of, kind, "upper")], kind, of
        )
        for name, of, kind in band_names(given)
    }
    return Estimate(
        curve=given.get("curve", no_curve()),
        alpha=row["alpha"],
        bands=bands,
        functionals=named("functional", lambda name: functional_column(name, "estimate")),
        intervals=intervals,
        statistics=named("metric", metric_column),
        p_values=named("test", test_column),
    )


def truth_of(row: Row, first: Truth) -> Truth:
    """The inverse of `truth_row`, with arrays of its own."""
    truth = first.copy()
    given = _given(
        {column: own for column, own in row.items() if parse_column(column).part in ("values", "true")}
    )
    for name in CURVES:
        if truth_column(name) in given and getattr(first, name) is not None:
            vars(truth)[name] = given[truth_column(name)]
    own = {
        name: given.get(functional_column(name, "true"), usual) for name, usual in truth.functionals.items()
    }
    vars(truth)["functionals"] = own
    return truth


class ChunkBuilder:
    """A `chunk` that is filled in any order. A number that a replication does not give is NaN."""

    def __init__(self, replications: Sequence[int]) -> None:
        self._places = {replication: place for place, replication in enumerate(replications)}
        self.chunk: Chunk = {"replication": np.array(replications)}
        self.chunk |= {name: np.full(len(replications), None) for name in _MESSAGES}

    def add(self, replications: Sequence[int], row: Row) -> None:
        """The row of one replication, or of a stack of several."""
        places, is_of_a_stack = [self._places[own] for own in replications], len(replications) > 1
        index = np.array(places) if is_of_a_stack else places[0]
        for name, value in row.items():
            if name not in self.chunk:
                self.chunk[name] = np.full((len(self._places), *np.shape(value)[is_of_a_stack:]), np.nan)
            self.chunk[name][index] = value

    def clear(self, replications: Sequence[int]) -> None:
        places = np.array([self._places[own] for own in replications])
        for name in self.chunk.keys() - {"replication"}:
            self.chunk[name][places] = None if name in _MESSAGES else np.nan

    def has_failed(self, replication: int) -> bool:
        return self.chunk["error"][self._places[replication]] is not None


def failure(replication: int, error: str) -> Chunk:
    builder = ChunkBuilder([replication])
    builder.add([replication], {"error": error})
    return builder.chunk
