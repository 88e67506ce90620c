"""Measures that take two cells: paired differences, and power at the size of the null."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from regiv.core.grids import Array
from regiv.results.measures import performance
from regiv.results.measures.performance import Measure
from regiv.results.measures.summary import given
from regiv.results.measures.targets import is_random, targets
from regiv.results.selection import counterparts, has_settings, share_draws
from regiv.results.store.columns import (
    Chunk,
    ColumnName,
    functional_column,
    names_in,
    parse_column,
    test_column,
)
from regiv.results.store.manifest import Manifest

Measures = dict[tuple[str, str], Measure]


def _method(manifest: Manifest) -> str:
    return repr([item for item in manifest.settings.items() if item[0].startswith(("estimator", "tuning"))])


def baselines(manifests: Sequence[Manifest], wanted: Mapping[str, Any] | None) -> dict[str, Manifest]:
    """For a cell's identity, a cell on the same samples that has these settings, which may be itself.

    Failing that, the cell that differs from it in these settings alone. Among several it is the first of the
    method that is on the most samples, so that the cells of a table have one baseline wherever they can.
    """
    candidates = [(manifest, _method(manifest)) for manifest in manifests if has_settings(manifest, wanted)]
    counts = Counter(method for _, method in candidates)
    ranks = {method: rank for rank, (method, _) in enumerate(counts.most_common())}
    on_samples = {m.samples: m for m, _ in sorted(candidates, key=lambda pair: ranks[pair[1]])[::-1]}
    twins = counterparts(manifests, wanted) if wanted else {}
    found = {m.id: on_samples.get(m.samples) or twins.get(m.id) for m in manifests}
    return {name: base for name, base in found.items() if base}


def _outcomes(manifest: Manifest, numbers: Chunk) -> dict[ColumnName, Array]:
    """The numbers, with each estimate's error, and whether each interval covers and each test rejects."""
    found = {parse_column(column): values for column, values in numbers.items()}
    for name in manifest.truth.scalar_estimands:
        true = targets(manifest.truth, numbers, name)[""]
        if (estimates := numbers.get(functional_column(name, "estimate"))) is not None:
            found[ColumnName("functional", name, "error")] = estimates - true
            if is_random(numbers, name):
                found[ColumnName("functional", name, "estimate")] = estimates - true
        if (lower := numbers.get(functional_column(name, "lower"))) is not None:
            covers = (lower <= true) & (true <= numbers[functional_column(name, "upper")])
            found[ColumnName("functional", name, "coverage")] = np.where(np.isnan(lower), np.nan, covers)
    for name in names_in(numbers, "test"):
        p_values = numbers[test_column(name)]
        rejects = np.where(np.isnan(p_values), np.nan, p_values <= manifest.test_size)
        found[ColumnName("test", name, "rejection_rate")] = rejects
    return found


def _pairs(
    cell: Manifest, ours: Chunk, base: Manifest, theirs: Chunk
) -> Iterator[tuple[ColumnName, Array, Array]]:
    """Each outcome that both have, over the replications in which both gave it."""
    _, here, there = np.intersect1d(ours["replication"], theirs["replication"], True, True)
    of_base = _outcomes(base, theirs)
    for column, values in _outcomes(cell, ours).items():
        if column.family and column in of_base:
            first, second = values[here], of_base[column][there]
            both = ~(np.isnan(first) | np.isnan(second))
            if np.count_nonzero(both) > 1:
                yield column, first[both], second[both]


def _of_errors(first: Array, second: Array) -> dict[str, Measure]:
    return {
        "bias": performance.mean(first - second),
        # Equal errors cancel even where their squares overflow.
        "mse": performance.mean(np.where(first == second, 0, first**2 - second**2)),
        "median_bias": performance.quantile_gap(first, 0.5, second, 0.5),
        "median_absolute_error": performance.quantile_gap(np.abs(first), 0.5, np.abs(second), 0.5),
    }


@performance.overflowing()
def paired(cell: Manifest, ours: Chunk, base: Manifest, theirs: Chunk) -> list[dict[str, Any]]:
    rows, known = [], set(cell.truth.scalar_estimands)
    for (family, name, part), first, second in _pairs(cell, ours, base, theirs):
        estimand = name
        if family == "metric":
            # An infinite width or bound is no number, but an infinite l2 is one that overflowed.
            comparable = name in ("l2", "l2_identified") or np.isfinite([first, second]).all()
            estimand, found = "curve", {name: performance.mean(first - second)} if comparable else {}
        elif family == "pseudovalue" or part in ("coverage", "rejection_rate"):
            found = {part: performance.mean(first - second)}
        elif part == "squared_error":
            found = {"mse": performance.mean(first - second)}
        elif part == "error":
            found = _of_errors(first, second)
        elif part == "estimate":
            # Without a true value the difference in bias is still known.
            found = {} if estimand in known else {"bias": performance.mean(first - second)}
            found["relative_precision"] = performance.relative_precision(first, second)
        else:
            continue
        for metric, measure in found.items():
            rows.append({"pairs": len(first), "estimand": estimand, "metric": metric, **measure._asdict()})
    return rows


def at_the_nulls_size(cell: Manifest, ours: Chunk, null: Manifest, theirs: Chunk) -> Measures:
    found: Measures = {}
    same_draws = share_draws(cell, null) and np.array_equal(ours["replication"], theirs["replication"])
    for test in names_in(ours, "test"):
        if (column := test_column(test)) not in theirs:
            continue
        p_values, null_p_values = ours[column], theirs[column]
        if min(len(given(p_values)), len(given(null_p_values))) < 2:
            continue
        in_pairs = same_draws and np.array_equal(np.isnan(p_values), np.isnan(null_p_values))
        found[test, "size"] = performance.proportion(given(null_p_values) <= cell.test_size)
        found[test, "size_adjusted_power"] = performance.size_adjusted_power(
            given(p_values), given(null_p_values), cell.test_size, in_pairs
        )
    return found
