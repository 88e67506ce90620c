"""The small-sample law of an estimate whose error is sum_i h_i U_i, and the sums of h that decide it."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.blocks import blocks, pairwise_products, product
from regiv.core.grids import Array
from regiv.core.stacking import times

# With fewer, the residuals say next to nothing about a variance, and no bound is given.
_FEWEST_DEGREES = 0.5


class Student(NamedTuple):
    """An error over its estimated standard error is about `scale` times a t with these `degrees`."""

    degrees: Array | float = math.inf
    scale: Array | float = 1.0

    def stretch(self, critical: Array | float) -> Array | float:
        """What a normal critical value must be multiplied by, to leave the same tail."""
        if not np.any(np.less(self.degrees, math.inf)):
            return self.scale
        degrees, critical = np.broadcast_arrays(self.degrees, critical)
        ratios, is_finite = np.ones(degrees.shape), degrees < math.inf
        normal, clipped = critical[is_finite], degrees[is_finite].clip(_FEWEST_DEGREES, 1e15)
        ratios[is_finite] = scipy.special.stdtrit(clipped, scipy.special.ndtr(normal)) / normal
        return np.where(degrees > _FEWEST_DEGREES, self.scale * ratios, np.inf)


def combinations(features: Iterable[Array], loadings: Array | None) -> Iterator[Array]:
    """features @ loadings, in blocks that are small enough for any number of values."""
    for block in features:
        if loadings is None:
            yield block
        else:
            parts = blocks(block.shape[-2], loadings.shape[-1])
            yield from (product(block[..., part, :], loadings) for part in parts)


def has_many_values(loadings: Array) -> bool:
    """More than there are pairs of features. Sums of h^2 are then cheaper from those pairs' products."""
    features, values = loadings.shape[-2:]
    return bool(features**2 <= values)


def second_and_fourth_powers(features: Iterable[Array], loadings: Array | None) -> tuple[Array, Array]:
    """The sums over the rows of h^2 and of h^4, for h = features @ loadings."""
    total = squares = np.zeros(())
    if loadings is None or not has_many_values(loadings):
        for h in combinations(features, loadings):
            contributions = (h * h).mT
            total = total + contributions.sum(axis=-1)
            squares = squares + np.vecdot(contributions, contributions)
        return total, squares
    for block in features:
        for part in blocks(block.shape[-2], block.shape[-1] ** 2):
            products = pairwise_products(block[..., part, :], block[..., part, :])
            total, squares = total + products.sum(axis=-2), squares + products.mT @ products
    pairs = pairwise_products(loadings.mT, loadings.mT)
    return times(pairs, total), np.vecdot(pairs @ squares, pairs)
