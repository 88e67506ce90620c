"""After Newey and Powell (2003)."""

import math
from dataclasses import dataclass

import numpy as np

from regiv.core.data import Sample, Truth
from regiv.core.grids import Array
from regiv.core.validation import check_number
from regiv.dgp.scalar import correlated_normals, scalar_truth, signed_log


def _phi(z: Array) -> Array:
    return signed_log(z - 1)


@dataclass(frozen=True)
class NeweyPowell:
    """Z = strength W + V, corr(U, V) = endogeneity, phi = ln(|z - 1| + 1) sgn(z - 1)."""

    strength: float = 1.0
    endogeneity: float = 0.5

    def __post_init__(self) -> None:
        check_number("dgp.strength", self.strength)
        check_number("dgp.endogeneity", self.endogeneity, -1, 1, closed=True)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        u, v = correlated_normals(n, self.endogeneity, rng)
        w = rng.standard_normal(n)
        z = self.strength * w + v
        return Sample(y=_phi(z) + u, z=z, w=w)

    def truth(self) -> Truth:
        return scalar_truth(_phi, lambda x: math.hypot(self.strength, 1) * x)
