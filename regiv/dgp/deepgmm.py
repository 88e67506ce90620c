"""After Bennett, Kallus and Schnabel (2019), and Zhang and others (2023)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_choice, check_number
from regiv.dgp.scalar import Curve, normal_quantiles

_SHAPES: dict[str, Curve] = {
    "abs": np.abs,
    "linear": lambda z: z,
    "sin": np.sin,
    "step": lambda z: 1.0 * (z >= 0),
}
_SD_NOISE = math.hypot(1, 0.1)
_POINTS = 1000


@dataclass(frozen=True)
class DeepGMM:
    """W is uniform on [-3, 3]^2, Z = W_1 + e + 0.1 a, and Y = phi(Z) + k e + 0.1 b over its own sd.

    phi: `abs`, `linear`, `sin` or `step`. height: of the step.
    The grid is made of quantiles of Z, so `l2` is the squared error at a fresh draw, over var(Y).
    """

    phi: str = "abs"
    k: float = 1.0
    height: float = 1.0

    def __post_init__(self) -> None:
        check_choice("dgp.phi", self.phi, _SHAPES)
        check_number("dgp.k", self.k)
        check_number("dgp.height", self.height)

    def _curve(self, z: Array) -> Array:
        return _SHAPES[self.phi](z) * (self.height if self.phi == "step" else 1)

    @cached_property
    def _sd_y(self) -> float:
        w, noise = 6 * (np.arange(600)[:, None] + 0.5) / 600 - 3, _SD_NOISE * normal_quantiles(600)
        # Given e + 0.1 a, e is normal with this mean and with variance 1 - 1 / 1.01.
        explained = self._curve(w + noise) + self.k * noise / _SD_NOISE**2
        return math.sqrt(explained.var() + self.k**2 * (1 - _SD_NOISE**-2) + 0.01)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        w, (e, a, b) = rng.uniform(-3, 3, (n, 2)), rng.standard_normal((3, n))
        z = w[:, 0] + e + 0.1 * a
        return Sample(y=(self._curve(z) + self.k * e + 0.1 * b) / self._sd_y, z=z, w=w)

    def truth(self) -> Truth:
        z = np.linspace(-8, 8, 3201)
        density = scipy.special.ndtr((z + 3) / _SD_NOISE) - scipy.special.ndtr((z - 3) / _SD_NOISE)
        cdf = (density.cumsum() - density / 2) / density.sum()
        grid = np.interp((np.arange(_POINTS) + 0.5) / _POINTS, cdf, z)
        return Truth(grid, self._curve(grid) / self._sd_y, quadrature="sum")
