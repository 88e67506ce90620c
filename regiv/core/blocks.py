"""Working on a few rows at a time, so that memory does not grow with n."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from regiv.core.grids import Array

Part: TypeAlias = slice | NDArray[np.intp]
"""Some of a sample's rows, as an index into its arrays."""

# A block's temporaries then stay in the processor's cache.
_NUMBERS_A_BLOCK = 2**18
# Of the features that are kept for one sample. A default fit on a million rows then stays below 1 GB.
_BYTES_KEPT = 400e6


def blocks(count: int, width: int, fewest: int = 0) -> list[slice]:
    """Slices of `count` rows, each of which takes `width` numbers."""
    size = max(_NUMBERS_A_BLOCK // max(width, 1), 256, fewest)
    return [slice(start, start + size) for start in range(0, count, size)]


def product(rows: Array, matrix: Array) -> Array:
    """rows @ matrix, stored by columns. numpy scales, sums and joins long columns faster than short rows."""
    # For a single column, as the constant is, matmul takes twice as long.
    transposed: Array = matrix.mT * rows.mT if rows.shape[-1] == 1 else matrix.mT @ rows.mT
    return transposed.mT


def side_by_side(*columns: Array) -> Array:
    """np.hstack, stored by columns for the same reason. In a stack, any may be the same for all samples."""
    if len(columns) == 1:
        return columns[0]
    *samples, rows, _ = max((own.shape for own in columns), key=len)
    joined = np.empty((*samples, sum(own.shape[-1] for own in columns), rows)).mT
    start = 0
    for own in columns:
        joined[..., start : (start := start + own.shape[-1])] = own
    return joined


def pairwise_products(first: Array, second: Array) -> Array:
    """Each column of the first times each of the second, stored by columns too."""
    products = np.multiply(first.mT[..., None, :], second.mT[..., None, :, :], order="C")
    *samples, left, right, rows = products.shape
    joined: Array = products.reshape(*samples, left * right, rows).mT
    return joined


class MemoryBudget:
    """What a sample's features may keep. The rest is made again in each pass, with the same result."""

    def __init__(self, has_fixed_effects: bool) -> None:
        # Their own arrays take about as much as half of it.
        self._left = _BYTES_KEPT / 2 if has_fixed_effects else _BYTES_KEPT

    def reserve(self, size: int) -> bool:
        """Whether these bytes fit with half as many to spare, for what is made of them; and takes them."""
        return 1.5 * size <= self._left and self.room_for(1, size) == 1

    def room_for(self, count: int, size: int) -> int:
        """How many of `count` blocks of these bytes fit. They then count as taken."""
        fitting = min(count, int(self._left // size))
        self._left -= fitting * size
        return fitting
