"""After Darolles, Fan, Florens and Renault (2011)."""

import math
from dataclasses import dataclass

import numpy as np

from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_choice
from regiv.dgp.scalar import Curve, correlated_normals, scalar_truth

_SHAPES: dict[str, Curve] = {"square": np.square, "kink": lambda z: np.exp(-np.abs(z))}
_LOADING, _CORRELATION, _SD_V = 0.1, 0.3, 0.27


@dataclass(frozen=True)
class Darolles:
    """Z = 0.1 W1 + 0.1 W2 + V, U = -0.5 V + 0.05 E, and phi = z^2 (`square`) or exp(-|z|) (`kink`)."""

    phi: str = "square"

    def __post_init__(self) -> None:
        check_choice("dgp.phi", self.phi, _SHAPES)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        w = np.column_stack(correlated_normals(n, _CORRELATION, rng))
        v = _SD_V * rng.standard_normal(n)
        z = _LOADING * w.sum(axis=1) + v
        return Sample(y=_SHAPES[self.phi](z) - 0.5 * v + 0.05 * rng.standard_normal(n), z=z, w=w)

    def truth(self) -> Truth:
        sd = math.sqrt(2 * _LOADING**2 * (1 + _CORRELATION) + _SD_V**2)
        return scalar_truth(_SHAPES[self.phi], lambda x: sd * x)
