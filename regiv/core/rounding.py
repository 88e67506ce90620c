"""Telling a column that varies from one that is constant but for rounding, as a total of shares is."""

import numpy as np
from numpy.typing import NDArray

from regiv.core.grids import Array

# Sums of thousands of terms, or of terms that a text file gives to 15 digits, are off by a smaller share.
_SHARE = 1e-13


def rounding_error(lowest: Array, highest: Array) -> Array:
    """The most by which values with these extremes may differ and still be equal."""
    error: Array = _SHARE * np.maximum(np.abs(lowest), np.abs(highest))
    return error


def varies(values: Array, axis: int = 0) -> NDArray[np.bool_]:
    lowest, highest = values.min(axis=axis), values.max(axis=axis)
    return np.asarray(highest - lowest > rounding_error(lowest, highest))
