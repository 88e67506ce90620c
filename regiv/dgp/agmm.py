"""The design with many endogenous regressors of Dikkala, Lewis, Mackey and Syrgkanis (2020)."""

import math
from dataclasses import dataclass

import numpy as np

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_whole

_TEST_POINTS = 1000
_Z_VARIANCE = 4 * 0.6**2 + 4 * 0.4**2 + 0.1**2
# Those of y before it is standardised. |z| and U are uncorrelated, by symmetry.
_MEAN = math.sqrt(2 * _Z_VARIANCE / math.pi)
_SD = math.sqrt(_Z_VARIANCE - _MEAN**2 + 4 + 0.1**2)


@dataclass(frozen=True)
class AGMM:
    """phi = |z_1|, among `d` regressors that share one confounder. See docs/designs.md."""

    d: int = 5

    def __post_init__(self) -> None:
        check_whole("dgp.d", self.d, 2, 50)

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        w, (u, a) = 2 * rng.standard_normal((n, self.d)), rng.standard_normal((2, n, 1))
        return 0.6 * w + 0.4 * 2 * u + 0.1 * a, w, 2 * u[:, 0]

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        z, w, u = self._draw(n, rng)
        return Sample((np.abs(z[:, 0]) + u + 0.1 * rng.standard_normal(n) - _MEAN) / _SD, z, w)

    def truth(self) -> Truth:
        grid = self._draw(_TEST_POINTS, np.random.default_rng(0))[0]
        return Truth(grid, (np.abs(grid[:, 0]) - _MEAN) / _SD, functionals={"average_derivative": 0.0})
