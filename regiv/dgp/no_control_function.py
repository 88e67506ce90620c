"""Six regressors, with confounding that no control function takes out."""

from dataclasses import dataclass

import numpy as np

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Truth

_TEST_POINTS = 2000


def _draw(n: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    (w1, w2, h, a, b, e), exogenous = rng.standard_normal((6, n)), rng.standard_normal((n, 4))
    z1 = 0.8 * w1 + h * (0.5 + 0.25 * np.tanh(w2)) + 0.3 * a
    z2 = 0.8 * w2 + 0.35 * (h**2 - 1) + 0.3 * b
    u = h * (1 + np.sin(2 * w1)) + 0.6 * (h**2 - 1) * np.tanh(2 * w2) + 0.3 * e
    return np.column_stack([z1, z2, exogenous]), np.column_stack([w1, w2, exogenous]), u


def _phi(z: Array) -> Array:
    phi: Array = 2 * np.tanh(z[:, 0]) + 0.4 * z[:, 1] ** 2 + 0.5 * z[:, 1] * z[:, 2] + np.sin(z[:, 3])
    return phi


@dataclass(frozen=True)
class NoControlFunction:
    """Two endogenous regressors and four exogenous ones. How U moves with z changes with the instruments."""

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        z, w, u = _draw(n, rng)
        return Sample(_phi(z) + u, z, w)

    def truth(self) -> Truth:
        grid = _draw(_TEST_POINTS, np.random.default_rng(0))[0]
        return Truth(grid, _phi(grid))
