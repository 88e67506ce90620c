"""The true values that a cell's estimates are measured against, which may differ between replications."""

import numpy as np

from regiv.core.grids import Array
from regiv.core.truth import Truth
from regiv.results.store.columns import Chunk, functional_column, truth_column

TRUE = "true"
# The suffix of the metrics against each of the truth's curves.
CURVE_OF = {"": "phi", "_identified": "phi_1"}


def filled(stored: Array | None, first: Array | float) -> Array | float:
    """A replication stores its true value only where that is not the `first`, which the manifest has."""
    return first if stored is None else np.where(np.isnan(stored), first, stored)


def true_curves(block: Chunk, truth: Truth, name: str) -> Array | None:
    """phi, phi_1 or the derivative: one for all these replications, or a row for each."""
    first = getattr(truth, name)
    return None if first is None else np.asarray(filled(block.get(truth_column(name)), first))


def true_integrals(block: Chunk, truth: Truth) -> Chunk:
    """Of the replications that have a curve of their own."""
    return {
        functional_column(name, TRUE + suffix): block[truth_column(curve)] @ integral
        for suffix, curve in CURVE_OF.items()
        if truth_column(curve) in block and getattr(truth, curve) is not None
        for name, integral in truth.integrals.items()
    }


def first_targets(truth: Truth, estimand: str) -> dict[str, float]:
    """The scalar estimand at phi and, under the suffix `_identified`, at phi_1."""
    if estimand not in truth.functionals:
        vector, _, position = estimand.removesuffix("]").rpartition("[")
        return {"": float(truth.vectors[vector][int(position)])}
    if (integral := truth.integrals.get(estimand)) is None:
        return {"": float(truth.functionals[estimand])}
    curves = {suffix: getattr(truth, curve) for suffix, curve in CURVE_OF.items()}
    return {suffix: float(integral @ curve) for suffix, curve in curves.items() if curve is not None}


def targets(truth: Truth, numbers: Chunk, estimand: str) -> dict[str, Array | float]:
    """The same for each replication of `numbers`, or one number for all."""
    return {
        suffix: filled(numbers.get(functional_column(estimand, TRUE + suffix)), first)
        for suffix, first in first_targets(truth, estimand).items()
    }


def is_random(numbers: Chunk, estimand: str) -> bool:
    return functional_column(estimand, TRUE) in numbers


def law_centre(truth: Truth, numbers: Chunk, estimand: str) -> Array | float:
    """What the limit laws measure the error from: the functional of phi_1, where the design knows it."""
    true = targets(truth, numbers, estimand)
    return true.get("_identified", true[""])
