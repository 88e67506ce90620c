"""After Newey and Powell (2003)."""

import math
from dataclasses import dataclass

import numpy as np

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_number, when_set
from regiv.dgp.dependence import Dependence
from regiv.dgp.scalar import scalar_truth, signed_log


def _phi(z: Array) -> Array:
    return signed_log(z - 1)


@dataclass(frozen=True)
class NeweyPowell:
    """Z = strength W + V, corr(U, V) = endogeneity, phi = ln(|z - 1| + 1) sgn(z - 1).

    cluster_size, within: neighbouring rows form clusters, in which every shock has this correlation.
    autocorrelation: every shock is an AR(1) with this coefficient.
    declared: whether the sample says so, with `cluster` or `lags`.
    """

    strength: float = 1.0
    endogeneity: float = 0.5
    cluster_size: int = when_set(1)
    within: float = when_set(0.0)
    autocorrelation: float = when_set(0.0)
    declared: bool = when_set(True)

    def __post_init__(self) -> None:
        check_number("dgp.strength", self.strength)
        check_number("dgp.endogeneity", self.endogeneity, -1, 1, closed=True)
        self._dependence.check()

    @property
    def _dependence(self) -> Dependence:
        return Dependence(self.cluster_size, self.within, self.autocorrelation, self.declared)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        u, other, w = self._dependence.impose(rng.standard_normal((3, n)).T, rng).T
        v = self.endogeneity * u + np.sqrt(1 - self.endogeneity**2) * other
        z = self.strength * w + v
        return self._dependence.declare(Sample(y=_phi(z) + u, z=z, w=w))

    def truth(self) -> Truth:
        return scalar_truth(_phi, lambda x: math.hypot(self.strength, 1) * x)
