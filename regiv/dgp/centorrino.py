"""After Centorrino, Fève and Florens (2017)."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_choice
from regiv.dgp.scalar import Curve, scalar_truth

_SHAPES: dict[str, Curve] = {
    "square": lambda z: np.sqrt(2) * z**2,
    "wave": lambda z: 0.5 * np.sin(1.5 * np.pi * z),
}
# For W, U and V.
_SDS = np.array([5, 0.25, 0.5])
_LOADINGS = np.array([0.4, 4, 1])


@dataclass(frozen=True)
class Centorrino:
    """Z = logistic(0.4 W + 4 U + V), and phi = sqrt2 z^2 (`square`) or 0.5 sin(1.5 pi z) (`wave`)."""

    phi: str = "square"

    def __post_init__(self) -> None:
        check_choice("dgp.phi", self.phi, _SHAPES)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        shocks = _SDS[:, None] * rng.standard_normal((3, n))
        z = scipy.special.expit(_LOADINGS @ shocks)
        return Sample(y=_SHAPES[self.phi](z) + shocks[1], z=z, w=shocks[0])

    def truth(self) -> Truth:
        sd = math.hypot(*(_LOADINGS * _SDS))
        return scalar_truth(_SHAPES[self.phi], lambda x: scipy.special.expit(sd * x))
