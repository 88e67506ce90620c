"""An estimated upper bound on the diameter of the identified set, for one scalar regressor."""

from dataclasses import dataclass

import numpy as np
import scipy

from regiv.core.data import Sample
from regiv.core.diameter import KNOTS, diameter_bound, diameter_statistic, hats
from regiv.core.grids import Array
from regiv.core.validation import InputError, check_number
from regiv.estimators.operators.controls import Controls
from regiv.estimators.operators.instruments import Instruments
from regiv.estimators.problem import blocks

# Four polynomials in the ranks of a continuous instrument. More would raise the critical value
# faster than they add power.
_RESOLUTION = 1.5


@dataclass(frozen=True, eq=False)
class IdentifiedSet:
    """For phi with sup|phi| + Lipschitz constant <= `lipschitz`, the range of z being scaled to [0, 1].

    `operator` is sqrt(n) times K's estimate, from values at the knots to orthonormal instrument features.
    """

    operator: Array
    lipschitz: float
    level: float

    @classmethod
    def estimate(cls, sample: Sample, grid: Array, lipschitz: float, level: float = 0.95) -> "IdentifiedSet":
        check_number("lipschitz", lipschitz, 0)
        if sample.z.ndim > 1 or sample.controls is not None or sample.represents:
            raise InputError("lipschitz= takes one scalar regressor and no controls")
        n, z = len(sample.y), sample.z
        low, high = min(z.min(), grid[0]), max(z.max(), grid[-1])
        constant = Controls(None, n).basis
        instruments = Instruments(sample, (z - z.mean())[:, None], constant, _RESOLUTION)
        size = 1 + instruments.count
        moments = np.zeros((size, size + KNOTS))
        for part in blocks(n, size + KNOTS):
            b = np.hstack([constant[part], instruments[part]])
            moments += b.T @ np.hstack([b, hats((z[part] - low) / (high - low))]) / n
        variances, axes = np.linalg.eigh(moments[:, :size])
        kept = variances > 1e-6
        return cls((axes[:, kept] * np.sqrt(n / variances[kept])).T @ moments[:, size:], lipschitz, level)

    def statistic(self, epsilon: float) -> float:
        """n times the estimate of T_epsilon, which tests that the diameter is at least epsilon."""
        return diameter_statistic(self.operator, epsilon, self.lipschitz)

    @property
    def critical_value(self) -> float:
        """With |phi| <= 1 and orthonormal features, the statistic is at most a chi-square in the limit."""
        return float(scipy.special.chdtri(len(self.operator), 1 - self.level))

    @property
    def diameter_bound(self) -> float:
        """The largest epsilon that is not rejected. The set estimate is the fit, plus or minus this."""
        return diameter_bound(self.operator, self.critical_value**0.5, self.lipschitz)
