"""Linear combinations of some columns that are uncorrelated, from one eigendecomposition."""

import numpy as np

from regiv.core.grids import Array
from regiv.core.stacking import common


class PrincipalComponents:
    """covariance = D V diag(variances) V' D, for the orthonormal `axes` V. The smallest variance is first.

    D is the identity, or with `standardise` the columns' standard deviations. The variances then do not
    depend on the columns' units, so that a small one means collinearity.
    """

    def __init__(self, covariance: Array, standardise: bool = False) -> None:
        squares = covariance.diagonal(axis1=-2, axis2=-1)[..., None]
        self._scales = np.sqrt(np.where(squares > 0, squares, 1)) if standardise else np.ones_like(squares)
        self.variances, self.axes = np.linalg.eigh(covariance / (self._scales * self._scales.mT))

    def whitening(self, tolerance: float = 0.0, ridge: float = 0.0) -> Array:
        """D^-1 V diag(variances + ridge)^-1/2, for the components whose variance exceeds `tolerance`.

        It takes the columns to uncorrelated ones, in which a component of variance v has v / (v + ridge).
        """
        kept = slice(common((self.variances <= tolerance).sum(axis=-1)), None)
        matrix: Array = self.axes[..., kept] / np.sqrt(self.variances[..., None, kept] + ridge) / self._scales
        return matrix
