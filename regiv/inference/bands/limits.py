"""The limits of a band, before they are made to reach to any one estimator's curve."""

from typing import NamedTuple

import numpy as np

from regiv.core.grids import Array


class Limits(NamedTuple):
    """The least and the greatest of the band's own estimates, and the noise that lies beyond each."""

    lowest: Array
    highest: Array
    below: Array
    above: Array

    def around(self, estimate: Array) -> tuple[Array, Array]:
        return np.minimum(self.lowest, estimate) - self.below, np.maximum(self.highest, estimate) + self.above
