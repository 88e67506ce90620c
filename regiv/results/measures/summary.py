"""A cell's measures: for the curve, for each functional and for each test."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regiv.core.grids import Array
from regiv.core.truth import Truth
from regiv.results.measures import performance
from regiv.results.measures.performance import Measure
from regiv.results.measures.scores import Scores, Spread
from regiv.results.measures.targets import is_random, law_centre, targets
from regiv.results.store.columns import (
    Chunk,
    functional_column,
    metric_column,
    names_in,
    parse_column,
    pseudovalue_column,
    test_column,
)
from regiv.results.store.manifest import Manifest

# With fewer replications the tails cannot be judged.
_FEWEST_FOR_TAILS = 100


class Failure(NamedTuple):
    error: str
    times: int
    first: int


class CellSummary(NamedTuple):
    """All that tables and most figures need; it does not grow with the replications."""

    manifest: Manifest
    replications: int
    failed: int
    failures: list[Failure]
    warnings: dict[str, int]
    measures: dict[tuple[str, str], Measure]
    spread: Spread | None
    alpha_quantiles: Array | None
    """At 5, 25, 50, 75 and 95 percent."""
    tests: list[str]
    seconds: Measure
    """The estimator's time for a replication. It is no measure, since those are repeatable."""
    better: dict[str, str | None]
    """For each of the user's metrics and statistics, "higher", "lower" or None."""
    random_estimands: frozenset[str]
    """Those whose true value differs between replications."""
    baseline: Manifest | None = None
    """That of any ratios among the measures."""
    sources: tuple[str, ...] = ()
    """Of any published figures among the measures."""

    was_run: bool = True
    """False for a rival that has only published figures."""

    @property
    def succeeded(self) -> int:
        return self.replications - self.failed

    def has_heavy_tails(self, estimand: str) -> bool:
        """Whether the estimates seem to have no variance, so that means over them say little."""
        return self.measures.get((estimand, "tail_index"), Measure(math.inf)).value < 2


def precision_reached(cell: CellSummary) -> float:
    """The relative Monte Carlo error of l2.

    With no curve, the largest of those of each estimand's squared and median absolute error, and of the
    absolute ones of rejection rates and coverages.
    """
    errors = []
    for (estimand, metric), (value, mcse) in cell.measures.items():
        if cell.spread:
            errors += [mcse / value] if metric == "l2" and value else []
        elif metric in ("rejection_rate", "coverage"):
            errors.append(mcse)
        elif metric == "median_absolute_error" or (metric == "mse" and not cell.has_heavy_tails(estimand)):
            errors += [mcse / value] if value else []
    return max(filter(math.isfinite, errors), default=0.0)


def given(values: Array) -> Array:
    """Whatever an estimator left out in some samples is measured over the rest."""
    return values[~np.isnan(values)]


@performance.overflowing()
def summarise(manifest: Manifest, scores: Scores) -> CellSummary:
    numbers = scores.numbers
    found = {("curve", name): measure for name, measure in _curve_measures(manifest, numbers)}
    if len(chosen := given(numbers["alpha"])):
        found.setdefault(("curve", "median_alpha"), performance.quantile(chosen, 0.5))
    for vector in manifest.truth.vectors:
        found |= {(vector, name): m for name, m in _vector_measures(numbers, vector)}
    for family, estimand, name in map(parse_column, numbers):
        if family == "pseudovalue":
            value, mcse = performance.mean(given(numbers[pseudovalue_column(estimand, name)]))
            # Rounding can take either below zero.
            found[estimand, name] = Measure(max(value, 0.0), mcse)
    for functional in manifest.truth.scalar_estimands:
        found |= {(functional, name): m for name, m in _functional_measures(manifest, numbers, functional)}
    tests = names_in(numbers, "test")
    for test in tests:
        p_values = numbers[test_column(test)]
        if len(given(p_values)):
            found[test, "rejection_rate"] = performance.proportion(given(p_values) <= manifest.test_size)
        found.setdefault((test, "missing"), performance.proportion(np.isnan(p_values)))
    alphas = numbers["alpha"][np.isfinite(numbers["alpha"])]
    first = {error: index for index, error in reversed(scores.errors.items())}
    return CellSummary(
        manifest,
        scores.total,
        len(scores.errors),
        [
            Failure(error, times, first[error])
            for error, times in Counter(scores.errors.values()).most_common()
        ],
        scores.warnings,
        found,
        scores.spread,
        np.quantile(alphas, [0.05, 0.25, 0.5, 0.75, 0.95]) if len(alphas) else None,
        tests,
        performance.mean(given(numbers.get("seconds", np.empty(0)))),
        scores.better,
        frozenset(name for name in manifest.truth.scalar_estimands if is_random(numbers, name)),
    )


def _curve_measures(manifest: Manifest, numbers: Chunk) -> Iterator[tuple[str, Measure]]:
    names = names_in(numbers, "metric")
    for name in names:
        values, band = numbers[metric_column(name)], name.removesuffix("_width")
        present, has_coverage = given(values), f"{band}_coverage" in names
        yield name, performance.mean(present)
        if name in ("l2", "linf"):
            yield f"median_{name}", performance.quantile(present, 0.5)
        if name.endswith("_width") and len(present) and (has_coverage or np.isinf(present).any()):
            yield f"{band}_unbounded", performance.proportion(np.isinf(present))
        if len(present) < len(values) and f"{name.removesuffix('_coverage')}_width" not in names:
            yield f"{band}_missing", performance.proportion(np.isnan(values))
        if name in manifest.theory.bounds:
            yield (
                f"{name}_valid",
                performance.proportion(present >= manifest.theory.bounds[name] * (1 - 1e-7)),
            )


def _vector_measures(numbers: Chunk, vector: str) -> Iterator[tuple[str, Measure]]:
    if (losses := numbers.get(functional_column(vector, "squared_error"))) is not None:
        yield "mse", performance.mean(given(losses))
        yield "rmse", performance.root(performance.mean(given(losses)))
        yield "median_squared_error", performance.quantile(given(losses), 0.5)
        yield "missing", performance.proportion(np.isnan(losses))
    for name in ("coverage", "interval_length"):
        if (values := numbers.get(functional_column(vector, name))) is not None:
            yield name, performance.mean(given(values))


def spread_of(truth: Truth, numbers: Chunk, functional: str) -> Array:
    """What a standard error is the spread of: the estimates, or their errors where the truth is random."""
    estimates: Array = numbers[functional_column(functional, "estimate")]
    return (
        estimates - targets(truth, numbers, functional)[""] if is_random(numbers, functional) else estimates
    )


def _functional_measures(
    manifest: Manifest, numbers: Chunk, functional: str
) -> Iterator[tuple[str, Measure]]:
    estimates, lower, upper, se = (
        numbers.get(functional_column(functional, part)) for part in ("estimate", "lower", "upper", "se")
    )
    has_estimate = estimates is not None and len(given(estimates)) > 1
    has_intervals = lower is not None and len(given(lower)) > 1
    complete = np.ones(len(numbers["replication"]), dtype=bool)
    if estimates is not None and has_estimate:
        yield from _estimate_measures(manifest, numbers, functional)
        complete &= ~np.isnan(estimates)
    if lower is not None and upper is not None and has_intervals:
        yield from _interval_measures(lower, upper, targets(manifest.truth, numbers, functional))
        complete &= ~np.isnan(lower)
    if has_estimate or has_intervals:
        yield "missing", performance.proportion(~complete)
    if estimates is not None and se is not None and np.count_nonzero(has_se := ~np.isnan(estimates + se)) > 1:
        spread = spread_of(manifest.truth, numbers, functional)
        yield from performance.model_se(spread[has_se], se[has_se]).items()
        if np.any(complete & ~has_se):
            yield "missing_se", performance.proportion(~has_se)


def _estimate_measures(manifest: Manifest, numbers: Chunk, functional: str) -> Iterator[tuple[str, Measure]]:
    truth, all_estimates = manifest.truth, numbers[functional_column(functional, "estimate")]
    estimates, spread = given(all_estimates), given(spread_of(truth, numbers, functional))
    yield "mean", performance.mean(estimates)
    yield "empirical_se", performance.empirical_se(spread)
    for name, share in [("quantile_10", 0.1), ("median", 0.5), ("quantile_90", 0.9)]:
        yield name, performance.quantile(estimates, share)
    yield "interdecile_range", performance.quantile_gap(spread, 0.9, spread, 0.1)
    if len(estimates) >= _FEWEST_FOR_TAILS:
        yield "tail_index", performance.tail_index(spread)
    for suffix, target in targets(truth, numbers, functional).items():
        yield from (
            (name + suffix, m) for name, m in performance.of_errors(given(all_estimates - target)).items()
        )
    for name, law in manifest.theory.laws.get(functional, {}).items():
        errors = given(all_estimates - law_centre(truth, numbers, functional))
        yield f"ks_{name}", performance.ks_distance(errors, law)


def _interval_measures(
    lower: Array, upper: Array, true: dict[str, Array | float]
) -> Iterator[tuple[str, Measure]]:
    for suffix, target in true.items():
        covers = (lower <= target) & (target <= upper)
        yield f"coverage{suffix}", performance.proportion(covers[~np.isnan(lower)])
    lower, upper = given(lower), given(upper)
    yield "interval_length", performance.mean(upper - lower)
    yield "median_length", performance.quantile(upper - lower, 0.5)
    yield "unbounded", performance.proportion(np.isinf(upper - lower))
    yield "rejection_rate", performance.rejection_rate(lower, upper)
