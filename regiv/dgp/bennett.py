"""After Bennett, Kallus, Mao, Newey, Syrgkanis and Uehara: a benchmark for the average derivative."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_choice, check_number
from regiv.dgp.scalar import Curve, normal_quantiles, scalar_truth

_SHAPES: dict[str, Curve] = {
    "abs": np.abs,
    "quadratic": lambda z: -1.5 * z + 0.9 * z**2,
    "sigmoid": lambda z: 2 * scipy.special.expit(2 * z),
    "sin": np.sin,
}


@dataclass(frozen=True)
class Bennett:
    """W and U have sd 2, Z = strength W + 0.3 U + 0.1 a, and Y = phi(Z) + U + 0.1 b over its own sd.

    phi: `abs`, `quadratic`, `sigmoid` or `sin`.
    """

    phi: str = "abs"
    strength: float = 0.2

    def __post_init__(self) -> None:
        check_choice("dgp.phi", self.phi, _SHAPES)
        check_number("dgp.strength", self.strength)

    @property
    def _sd_z(self) -> float:
        return math.hypot(2 * self.strength, 0.6, 0.1)

    @cached_property
    def _sd_y(self) -> float:
        # U is its regression on Z, with cov(U, Z) = 1.2, plus an independent remainder.
        z, slope = self._sd_z * normal_quantiles(20_000), 1.2 / self._sd_z**2
        return math.sqrt(np.var(_SHAPES[self.phi](z) + slope * z) + 4 - 1.2 * slope + 0.01)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        w, u, a, b = np.array([[2], [2], [0.1], [0.1]]) * rng.standard_normal((4, n))
        z = self.strength * w + 0.3 * u + a
        return Sample(y=(_SHAPES[self.phi](z) + u + b) / self._sd_y, z=z, w=w)

    def truth(self) -> Truth:
        return scalar_truth(lambda z: _SHAPES[self.phi](z) / self._sd_y, lambda x: self._sd_z * x)
