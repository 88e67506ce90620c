"""The distinct values of a variable, and its ranks."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.stacking import PerSample, common


class Ranking:
    """Of the values along the last axis. `weights` have a mean of one, and equal values form a tie."""

    def __init__(self, values: Array, weights: Array | None = None) -> None:
        self.values, self._weights, self._ordered = values, weights, np.sort(values)
        self._starts_a_tie = np.ones(values.shape, bool)
        self._starts_a_tie[..., 1:] = self._ordered[..., 1:] != self._ordered[..., :-1]

    @property
    def count(self) -> PerSample:
        """Of the distinct values."""
        return np.count_nonzero(self._starts_a_tie, axis=-1)

    @property
    def distinct(self) -> Array:
        return self._ordered[self._starts_a_tie].reshape(*self.values.shape[:-1], common(self.count))

    @cached_property
    def _ties(self) -> NDArray[np.intp]:
        """Which one each row is in. In a stack, the numbers run on from one sample to the next."""
        ties = np.empty(self.values.shape, np.intp)
        in_order = self._starts_a_tie.cumsum().reshape(ties.shape) - 1
        np.put_along_axis(ties, self.values.argsort(), in_order, axis=-1)
        return ties

    @cached_property
    def _sizes(self) -> Array:
        return np.asarray(np.bincount(self._ties.ravel(), self._weights), float)

    @property
    def shares(self) -> Array:
        """Of the rows that have each distinct value."""
        *samples, rows = self.values.shape
        return np.asarray(self._sizes / rows).reshape(*samples, common(self.count))

    def share_below(self, of_its_tie: float) -> Array:
        """For each row, the share of the rows with smaller values, and this part of those with its own."""
        *samples, rows = self.values.shape
        in_earlier_samples = np.arange(0, self.values.size, rows).reshape(*samples, 1)
        below = (self._sizes.cumsum() - (1 - of_its_tie) * self._sizes)[self._ties]
        return np.asarray((below - in_earlier_samples) / rows)

    @property
    def mid_ranks(self) -> Array:
        return self.share_below(0.5)
