"""Each error and width as a ratio to the baseline's, with its Monte Carlo error.

A measure's error is the mean of an influence term of each replication. Two cells on the same draws have
correlated terms, which makes their ratio far more precise than either measure.
"""

import math
from collections.abc import Iterator

import numpy as np

from regiv.core.grids import Array
from regiv.results.measures import performance
from regiv.results.measures.comparisons import Measures
from regiv.results.measures.summary import CellSummary, given
from regiv.results.measures.targets import targets
from regiv.results.selection import share_draws
from regiv.results.store.columns import Chunk, functional_column, parse_column

RELATIVE = "_relative"
# These are shares or counts, which are read as they are.
_NO_RATIO = ("_coverage", "at_edge", "directions", "_rejection_rate")


def _above(values: Array, share: float) -> Array:
    """The influence on a quantile, up to its scale."""
    present = given(values)
    limit = performance.quantile(present, share).value
    return np.where(np.isnan(values), np.nan, values > limit)


def _influences(cell: CellSummary, numbers: Chunk) -> Iterator[tuple[tuple[str, str], Array]]:
    """For each measure of which a ratio means something, up to a positive scale and a constant."""
    truth = cell.manifest.truth
    for column, values in numbers.items():
        family, name, part = parse_column(column)
        if family == "metric" and not name.endswith(_NO_RATIO):
            yield ("curve", name), values
            if name in ("l2", "linf"):
                yield ("curve", f"median_{name}"), _above(values, 0.5)
        elif family == "pseudovalue" or part == "interval_length":
            yield (name, part), values
        elif part == "squared_error":
            yield from (((name, metric), values) for metric in ("mse", "rmse"))
            yield (name, "median_squared_error"), _above(values, 0.5)
    for name in truth.scalar_estimands:
        if (estimates := numbers.get(functional_column(name, "estimate"))) is not None:
            errors = estimates - targets(truth, numbers, name)[""]
            yield from (((name, metric), errors**2) for metric in ("mse", "rmse"))
            yield (name, "empirical_se"), (errors - performance.mean(given(errors)).value) ** 2
            yield (name, "median_absolute_error"), _above(np.abs(errors), 0.5)
            yield (name, "interdecile_range"), _above(errors, 0.9) - _above(errors, 0.1)
        if (lower := numbers.get(functional_column(name, "lower"))) is not None:
            lengths = numbers[functional_column(name, "upper")] - lower
            yield (name, "interval_length"), lengths
            yield (name, "median_length"), _above(lengths, 0.5)
            yield (name, "model_se"), numbers[functional_column(name, "se")] ** 2


def _standardised(values: Array) -> Array:
    """To a sum of squares of one, with zero where a replication has no value."""
    centred = np.where(np.isnan(values), 0, values - performance.mean(given(values)).value)
    scaled: Array = centred / (np.abs(centred).max(initial=0) or 1)
    return scaled / (math.sqrt(scaled @ scaled) or 1)


@performance.overflowing()
def ratios(cell: CellSummary, ours: Chunk, base: CellSummary, theirs: Chunk) -> Measures:
    """Under the measures' names with the suffix `_relative`."""
    _, here, there = np.intersect1d(ours["replication"], theirs["replication"], True, True)
    are_paired, of_base = share_draws(cell.manifest, base.manifest), dict(_influences(base, theirs))
    found: Measures = {}
    for key, values in _influences(cell, ours):
        if key in cell.measures and key in base.measures:
            correlation = (
                float(_standardised(values)[here] @ _standardised(of_base[key])[there]) if are_paired else 0
            )
            ratio = performance.ratio_of(cell.measures[key], base.measures[key], min(correlation, 1))
            found[key[0], key[1] + RELATIVE] = ratio._replace(mcse=math.nan) if cell is base else ratio
    return found
