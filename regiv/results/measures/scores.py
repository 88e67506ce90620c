"""From a cell's stored estimates to a few numbers for each replication, in one pass over the store."""

import copy
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from regiv.core.grids import Array
from regiv.core.truth import Metric, Truth
from regiv.core.validation import InputError
from regiv.inference.estimate_checks import BUILT_IN_NAMES
from regiv.results.measures.performance import overflowing
from regiv.results.store.cells import StoredCell, concatenate, select
from regiv.results.store.columns import Chunk, band_column, band_names, metric_column


class Spread(NamedTuple):
    """The mean estimate, and its 5% and 95% quantiles across replications, at each point of the grid."""

    mean: Array
    lower: Array
    upper: Array


class Scores(NamedTuple):
    """`numbers` has the stored columns of one number, and a metric's for each score; successes only."""

    numbers: Chunk
    errors: dict[int, str]
    warnings: dict[str, int]
    spread: Spread | None

    @property
    def total(self) -> int:
        return len(self.numbers["replication"]) + len(self.errors)


@overflowing()
def _curve_scores(block: Chunk, truth: Truth) -> Chunk:
    weights = truth.weights / truth.weights.sum()
    scores: Chunk = {}
    for suffix, target in [("", truth.phi), ("_identified", truth.phi_1)]:
        if target is not None:
            errors = block["curve"] - target
            scores[metric_column(f"l2{suffix}")] = np.einsum("ij,ij,j->i", errors, errors, weights)
            scores[metric_column(f"linf{suffix}")] = np.abs(errors, out=errors).max(axis=1)
    for name, of, kind in band_names(block):
        lower, upper = (block[band_column(name, of, kind, end)] for end in ("lower", "upper"))
        if (target := {"curve": truth.phi, "derivative": truth.derivative}.get(of)) is not None:
            inside = (lower <= target) & (target <= upper)
            covered = inside.mean(axis=1) if kind == "pointwise" else inside.all(axis=1)
            scores[metric_column(f"{name}_coverage")] = np.where(np.isnan(lower[:, 0]), np.nan, covered)
        scores[metric_column(f"{name}_width")] = (upper - lower).mean(axis=1)
    return scores


def _user_scores(curves: Array, truth: Truth, metrics: Mapping[str, Metric]) -> Chunk:
    scores = {}
    for name, metric in metrics.items():
        # A metric may work in place.
        own = copy.deepcopy(truth)
        try:
            scores[metric_column(name)] = np.array(
                [np.nan if np.isnan(curve[0]) else float(metric(curve.copy(), own)) for curve in curves]
            )
        except Exception as error:
            raise InputError(
                f"metric={name} raised {error!r}; it must return one number. Stored replications are kept"
            ) from error
    return scores


def _check_names(metrics: Mapping[str, Metric], taken: Collection[str]) -> None:
    for name in metrics:
        if name in taken or metric_column(name) in taken:
            raise InputError(f"metric={name} has the name of a built-in column; rename it")


def check_metrics(truth: Truth, metrics: Mapping[str, Metric]) -> None:
    """Try them on a curve near the truth, so that a mistake shows before the long work."""
    _check_names(metrics, BUILT_IN_NAMES | truth.functionals.keys())
    if metrics and not truth.has_curve:
        raise InputError(
            f"metric={next(iter(metrics))} scores a curve, and the design has none; "
            "let the estimator give the number among its statistics"
        )
    _user_scores(truth.phi + np.linspace(-0.1, 0.2, len(truth.phi))[None], truth, metrics)


def _quantiles(curves: Array) -> Array:
    """As np.quantile at 5% and 95%; one sort is several times as fast as its partitions."""
    ordered = np.sort(curves.T.copy())
    position = np.array([0.05, 0.95]) * (len(curves) - 1)
    below, above = ordered[:, np.floor(position).astype(int)], ordered[:, np.ceil(position).astype(int)]
    quantiles: Array = (below + (above - below) * (position % 1)).T
    return quantiles


def score(cell: StoredCell, metrics: Mapping[str, Metric] | None = None) -> Scores:
    """Quantiles are exact within a block and averaged over blocks, so that curves need not be kept."""
    truth = cell.manifest.truth
    pieces: list[Chunk] = []
    errors: dict[int, str] = {}
    warnings: Counter[str] = Counter()
    spread, curve_count = np.zeros((3, len(truth.grid))), 0
    for block in cell.blocks():
        warnings.update(filter(None, block.pop("warning")))
        messages = block.pop("error")
        failed = messages.astype(bool)
        if failed.any():
            errors.update(zip(block["replication"][failed].tolist(), messages[failed], strict=True))
            block = select(block, ~failed)
        if failed.all():
            continue
        pieces.append({name: values.copy() for name, values in block.items() if values.ndim == 1})
        if (curves := block.get("curve")) is not None and (given := ~np.isnan(curves[:, 0])).any():
            drawn = curves if given.all() else curves[given]
            with overflowing():
                spread += np.vstack([drawn.sum(axis=0), len(drawn) * _quantiles(drawn)])
            curve_count += len(drawn)
            built_in = _curve_scores(block, truth) | pieces[-1]
            _check_names(metrics or {}, built_in)
            pieces[-1] = built_in | _user_scores(curves, truth, metrics or {})
    if not pieces:
        names = ["alpha", metric_column("l2"), metric_column("linf")] if truth.has_curve else ["alpha"]
        nothing = {name: np.empty(0) for name in names}
        return Scores({"replication": np.empty(0, dtype=np.int64), **nothing}, errors, warnings, None)
    numbers = concatenate(pieces)
    if metrics and curve_count:
        cell.save_metrics(
            numbers["replication"], {metric_column(name): numbers[metric_column(name)] for name in metrics}
        )
    numbers |= cell.saved_metrics(numbers["replication"])
    return Scores(numbers, errors, warnings, Spread(*spread / curve_count) if curve_count else None)
