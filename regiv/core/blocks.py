"""Working on a few rows at a time, so that memory does not grow with n."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Part: TypeAlias = slice | NDArray[np.intp]
"""Some of a sample's rows, as an index into its arrays."""

_NUMBERS_A_BLOCK = 2**21


def blocks(count: int, width: int) -> list[slice]:
    """Slices of `count` rows, each of which takes `width` numbers."""
    size = max(_NUMBERS_A_BLOCK // max(width, 1), 256)
    return [slice(start, start + size) for start in range(0, count, size)]
