"""A cell's measures, for the curve and for each functional."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regiv.core.grids import Array
from regiv.results import measures
from regiv.results.manifest import Manifest
from regiv.results.measures import Measure
from regiv.results.scores import Scores, Spread
from regiv.results.store import Columns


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


def summarise(manifest: Manifest, scores: Scores) -> CellSummary:
    numbers = scores.numbers
    found = {("curve", name): measure for name, measure in _curve_measures(manifest, numbers)}
    for functional in manifest.truth.functionals:
        found |= {(functional, name): m for name, m in _functional_measures(manifest, numbers, functional)}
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
    )


def _curve_measures(manifest: Manifest, numbers: Columns) -> Iterator[tuple[str, Measure]]:
    for column, values in numbers.items():
        if column.startswith("metric:"):
            name = column.removeprefix("metric:")
            given = values[~np.isnan(values)]
            yield name, measures.mean(given)
            if len(given) < len(values) and f"{column.removesuffix('_coverage')}_width" not in numbers:
                yield f"{name.removesuffix('_width')}_missing", measures.proportion(np.isnan(values))
            if name in manifest.theory.bounds:
                yield f"{name}_valid", measures.proportion(given >= manifest.theory.bounds[name] * (1 - 1e-7))


def targets(manifest: Manifest, functional: str) -> dict[str, float]:
    """The functional of phi and, under the suffix `_identified`, of phi_1."""
    truth = manifest.truth
    if (integral := truth.integrals.get(functional)) is None:
        return {"": float(truth.functionals[functional])}
    curves = {"": truth.phi, "_identified": truth.phi_1}
    return {suffix: float(integral @ curve) for suffix, curve in curves.items() if curve is not None}


def law_centre(manifest: Manifest, functional: str) -> float:
    """What the limit laws measure the error from: the functional of phi_1, where the design knows it."""
    true = targets(manifest, functional)
    return true.get("_identified", true[""])


def _functional_measures(
    manifest: Manifest, numbers: Columns, functional: str
) -> Iterator[tuple[str, Measure]]:
    estimates, lower, upper, se = (
        numbers.get(f"functional:{functional}:{part}") for part in ("estimate", "lower", "upper", "se")
    )
    if estimates is None or np.count_nonzero(~np.isnan(estimates)) < 2:
        return
    # Whatever an estimator left out in some samples is measured over the rest, and the gaps are counted.
    has_estimate = ~np.isnan(estimates)
    has_interval = has_estimate if lower is None else ~np.isnan(lower)
    ends = None if lower is None or upper is None else (lower[has_interval], upper[has_interval])
    all_estimates, estimates = estimates, estimates[has_estimate]
    yield "mean", measures.mean(estimates)
    yield "empirical_se", measures.empirical_se(estimates)
    for suffix, target in targets(manifest, functional).items():
        yield from ((name + suffix, m) for name, m in measures.against_target(estimates, target).items())
        if ends:
            yield f"coverage{suffix}", measures.coverage(*ends, target)
    if ends:
        yield "interval_length", measures.mean(ends[1] - ends[0])
        yield "rejection_rate", measures.rejection_rate(*ends)
    if not np.all(complete := has_estimate & has_interval):
        yield "missing", measures.proportion(~complete)
    if se is not None and np.count_nonzero(has_se := has_estimate & ~np.isnan(se)) > 1:
        yield from measures.model_se(all_estimates[has_se], se[has_se]).items()
        if np.any(complete & ~has_se):
            yield "missing_se", measures.proportion(~has_se)
    for name, law in manifest.theory.laws.get(functional, {}).items():
        yield f"ks_{name}", measures.ks_distance(estimates - law_centre(manifest, functional), law)
