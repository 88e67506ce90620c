"""After Chen and Christensen (2018)."""

from dataclasses import dataclass

import numpy as np
import scipy

from regiv.core.data import Sample, Truth
from regiv.core.grids import Array
from regiv.core.validation import check_number
from regiv.dgp.scalar import correlated_normals, scalar_truth, signed_log


def _phi(z: Array) -> Array:
    return signed_log(16 * z - 8)


@dataclass(frozen=True)
class ChenChristensen:
    """Z = Phi((S + V) / sqrt2), W = Phi(S), corr(U, V) = endogeneity, phi = signed_log(16z - 8)."""

    endogeneity: float = 0.5

    def __post_init__(self) -> None:
        check_number("dgp.endogeneity", self.endogeneity, -1, 1, closed=True)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        u, v = correlated_normals(n, self.endogeneity, rng)
        s = rng.standard_normal(n)
        z = scipy.special.ndtr((s + v) / np.sqrt(2))
        return Sample(y=_phi(z) + u, z=z, w=scipy.special.ndtr(s))

    def truth(self) -> Truth:
        return scalar_truth(_phi, scipy.special.ndtr)
