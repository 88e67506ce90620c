"""After Chen and Christensen (2018)."""

from dataclasses import dataclass

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_choice, check_number, when_set
from regiv.dgp.scalar import correlated_normals, scalar_truth, signed_log


def _phi(z: Array) -> Array:
    return signed_log(16 * z - 8)


@dataclass(frozen=True)
class ChenChristensen:
    """Z = Phi((S + V) / sqrt2), W = Phi(S), corr(U, V) = endogeneity, phi = signed_log(16z - 8).

    whole_range: take errors on all of [0, 1], and not between the 5% and 95% quantiles.
    """

    endogeneity: float = 0.5
    whole_range: bool = when_set(False)

    def __post_init__(self) -> None:
        check_number("dgp.endogeneity", self.endogeneity, -1, 1, closed=True)
        check_choice("dgp.whole_range", self.whole_range, [False, True])

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        u, v = correlated_normals(n, self.endogeneity, rng)
        s = rng.standard_normal(n)
        z = scipy.special.ndtr((s + v) / np.sqrt(2))
        return Sample(y=_phi(z) + u, z=z, w=scipy.special.ndtr(s))

    def truth(self) -> Truth:
        return scalar_truth(_phi, scipy.special.ndtr, (0, 1) if self.whole_range else (0.05, 0.95))
