"""From a cell's stored estimates to a few numbers for each replication, in one pass over the store."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from regiv.core.grids import Array
from regiv.core.truth import Truth, entry_name
from regiv.results.measures.performance import overflowing
from regiv.results.measures.targets import CURVE_OF, TRUE, targets, true_curves, true_integrals
from regiv.results.store.cells import StoredCell, concatenate
from regiv.results.store.columns import (
    Chunk,
    band_column,
    band_names,
    functional_column,
    metric_column,
    names_in,
    parse_column,
    pseudovalue_column,
    select,
    truth_column,
)

_BIAS_TERMS = "bias terms"
_TRUTH_OF = {"curve": "phi", "derivative": "derivative"}


class Spread(NamedTuple):
    """The mean estimate, and its 5% and 95% quantiles across replications, at each point of the grid.

    Where phi differs between replications, `mean_truth` is its mean, and the quantiles are that plus those of
    the error.
    """

    mean: Array
    lower: Array
    upper: Array
    mean_truth: Array | None = None


class Scores(NamedTuple):
    """`numbers` has the stored columns of one number, and a metric's for each score; successes only.

    better: for each of the user's metrics and statistics, "higher", "lower" or None.
    """

    numbers: Chunk
    errors: dict[int, str]
    warnings: dict[str, int]
    spread: Spread | None
    better: dict[str, str | None]

    @property
    def total(self) -> int:
        return len(self.numbers["replication"]) + len(self.errors)


@overflowing()
def _curve_scores(block: Chunk, truth: Truth) -> Chunk:
    weights = truth.weights / truth.weights.sum()
    scores: Chunk = {}
    for suffix, curve in CURVE_OF.items():
        if (target := true_curves(block, truth, curve)) is not None:
            errors = block["curve"] - target
            scores[metric_column(f"l2{suffix}")] = np.einsum("ij,ij,j->i", errors, errors, weights)
            scores[metric_column(f"linf{suffix}")] = np.abs(errors, out=errors).max(axis=1)
    for name, of, kind in band_names(block):
        lower, upper = (block[band_column(name, of, kind, end)] for end in ("lower", "upper"))
        if of in _TRUTH_OF and (target := true_curves(block, truth, _TRUTH_OF[of])) is not None:
            inside = (lower <= target) & (target <= upper)
            covered = inside.mean(axis=1) if kind == "pointwise" else inside.all(axis=1)
            scores[metric_column(f"{name}_coverage")] = np.where(np.isnan(lower[:, 0]), np.nan, covered)
        scores[metric_column(f"{name}_width")] = (upper - lower).mean(axis=1)
    return scores


class _SquaredBias:
    """|b|^2 for the mean b of the errors e_r, in the norm that `weights` give.

    Replication r moves it by 2 <b, e_r - b> / R, so those terms give its Monte Carlo error. They take the b
    of the replications so far, which spares a second pass.
    """

    def __init__(self, weights: Array) -> None:
        self._weights, self._total, self._count = weights, np.zeros(len(weights)), 0

    @overflowing()
    def terms(self, errors: Array) -> Array:
        given = ~np.isnan(errors[:, 0])
        self._total += (errors if given.all() else errors[given]).sum(axis=0)
        self._count += int(given.sum())
        terms: Array = errors @ (2 * self._weights * self._total / max(self._count, 1))
        return terms

    @overflowing()
    def pseudovalues(self, estimand: str, terms: Array, losses: Array) -> Chunk:
        """Of the squared bias and the variance, which add up to the `losses`; none if those overflow."""
        if not self._count or not np.isfinite(np.nansum(losses)):
            return {}
        squared_bias = self._weights @ (self._total / self._count) ** 2 + terms - np.nanmean(terms)
        return {
            pseudovalue_column(estimand, "squared_bias"): squared_bias,
            pseudovalue_column(estimand, "variance"): losses - squared_bias,
        }


def _one_number_each(block: Chunk) -> Chunk:
    """The stored columns of one number, and those of a vector's entries."""
    numbers = {}
    for column, values in block.items():
        family, name, part = parse_column(column)
        if values.ndim == 1:
            numbers[column] = values.copy()
        elif family == "functional":
            for position, own in enumerate(values.T):
                numbers[functional_column(entry_name(name, position), part)] = own.copy()
    return numbers


@overflowing()
def _vector_scores(numbers: Chunk, truth: Truth, name: str) -> Chunk:
    """Its squared error, which sums over the entries, and their intervals' mean coverage and length."""
    entries = [entry_name(name, position) for position in range(len(truth.vectors[name]))]

    def matrix(part: str) -> Array | None:
        columns = [functional_column(entry, part) for entry in entries]
        return (
            np.column_stack([numbers[own] for own in columns])
            if all(own in numbers for own in columns)
            else None
        )

    count, scores = len(numbers["replication"]), {}
    true = np.column_stack([np.broadcast_to(targets(truth, numbers, entry)[""], count) for entry in entries])
    if (estimates := matrix("estimate")) is not None:
        errors, bias = estimates - true, _SquaredBias(np.ones(len(entries)))
        errors[np.isnan(errors).any(axis=1)] = np.nan
        scores[functional_column(name, "squared_error")] = losses = (errors**2).sum(axis=1)
        scores |= bias.pseudovalues(name, bias.terms(errors), losses)
    if (lower := matrix("lower")) is not None and (upper := matrix("upper")) is not None:
        covered = np.where(np.isnan(lower), np.nan, (lower <= true) & (true <= upper))
        scores[functional_column(name, "coverage")] = covered.mean(axis=1)
        scores[functional_column(name, "interval_length")] = (upper - lower).mean(axis=1)
    return scores


def _quantiles(curves: Array) -> Array:
    """As np.quantile at 5% and 95%; one sort is several times as fast as its partitions."""
    ordered = np.sort(curves.T.copy())
    position = np.array([0.05, 0.95]) * (len(curves) - 1)
    below, above = ordered[:, np.floor(position).astype(int)], ordered[:, np.ceil(position).astype(int)]
    quantiles: Array = (below + (above - below) * (position % 1)).T
    return quantiles


class _Curves:
    """Quantiles are exact within a block and averaged over blocks, so that curves need not be kept."""

    def __init__(self, truth: Truth) -> None:
        self._truth, self._count, self._is_random = truth, 0, False
        self._sums, self._shifts = np.zeros((3, len(truth.grid))), np.zeros(len(truth.grid))
        self._bias = _SquaredBias(truth.weights / truth.weights.sum())

    @overflowing()
    def scores(self, block: Chunk) -> Chunk:
        if (curves := block.get("curve")) is None or not (given := ~np.isnan(curves[:, 0])).any():
            return {}
        phi = np.asarray(true_curves(block, self._truth, "phi"))
        drawn = curves if given.all() else curves[given]
        if truth_column("phi") in block:
            shifts, self._is_random = phi[given] - self._truth.phi, True
            drawn, self._shifts = drawn - shifts, self._shifts + shifts.sum(axis=0)
        self._sums += np.vstack([drawn.sum(axis=0), len(drawn) * _quantiles(drawn)])
        self._count += len(drawn)
        return _curve_scores(block, self._truth) | {_BIAS_TERMS: self._bias.terms(curves - phi)}

    def pseudovalues(self, numbers: Chunk) -> Chunk:
        if not self._count:
            return {}
        return self._bias.pseudovalues("curve", numbers.pop(_BIAS_TERMS), numbers[metric_column("l2")])

    @overflowing()
    def spread(self) -> Spread | None:
        if not self._count:
            return None
        mean_truth = self._truth.phi + self._shifts / self._count if self._is_random else None
        mean, lower, upper = (self._sums + self._shifts) / self._count
        return Spread(mean, lower, upper, mean_truth)


def score(cell: StoredCell) -> Scores:
    truth, pieces = cell.manifest.truth, list[Chunk]()
    errors: dict[int, str] = {}
    warnings: Counter[str] = Counter()
    curves, better = _Curves(truth), dict[str, str | None]()
    for block in cell.blocks():
        warnings.update(filter(None, block.pop("warning")))
        messages = block.pop("error")
        failed = messages.astype(bool)
        if failed.any():
            errors.update(zip(block["replication"][failed].tolist(), messages[failed], strict=True))
            block = select(block, ~failed)
        if not failed.all():
            pieces.append(curves.scores(block) | _one_number_each(block) | true_integrals(block, truth))
            better |= dict.fromkeys(names_in(block, "metric"))
    if not pieces:
        names = ["alpha", metric_column("l2"), metric_column("linf")] if truth.has_curve else ["alpha"]
        nothing = {name: np.empty(0) for name in names}
        return Scores({"replication": np.empty(0, dtype=np.int64), **nothing}, errors, warnings, None, {})
    numbers = concatenate(pieces)
    for name in truth.scalar_estimands:
        true = {functional_column(name, TRUE + k): own for k, own in targets(truth, numbers, name).items()}
        numbers |= {column: own for column, own in true.items() if isinstance(own, np.ndarray)}
    for name in truth.vectors:
        numbers |= _vector_scores(numbers, truth, name)
    for name, saved in cell.saved_metrics(numbers["replication"]).items():
        numbers[metric_column(name)], better[name] = saved
    # A user's own number named `variance` keeps that name.
    pseudovalues = curves.pseudovalues(numbers)
    numbers |= {
        column: own for column, own in pseudovalues.items() if parse_column(column).part not in better
    }
    return Scores(numbers, errors, warnings, curves.spread(), better)
