"""After Hall and Horowitz (2007): functional regression without endogeneity."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from regiv.core.grids import GRID_POINTS
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_number

_J = np.arange(1.0, 51)
_GRID = np.linspace(0, 1, GRID_POINTS)
_BASIS = np.where(_J[:, None] == 1, 1.0, np.sqrt(2) * np.cos(np.pi * np.outer(_J - 1, _GRID)))
_SLOPE = np.where(_J == 1, 0.3, 4 * (-1) ** (_J + 1) / _J**2)


@dataclass(frozen=True)
class HallHorowitz:
    """Z has 50 cosine terms with uniform scores of variance j^-decay, and is its own instrument.

    noise: the standard deviation of U.
    """

    decay: float = 2.0
    noise: float = 0.5

    max_n: ClassVar[int] = 10**6

    def __post_init__(self) -> None:
        check_number("dgp.decay", self.decay, 0, closed=True)
        check_number("dgp.noise", self.noise, 0, closed=True)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        scores = rng.uniform(-np.sqrt(3), np.sqrt(3), (n, len(_J))) * _J ** (-self.decay / 2)
        return Sample(y=scores @ _SLOPE + self.noise * rng.standard_normal(n), z=scores @ _BASIS)

    def truth(self) -> Truth:
        return Truth(grid=_GRID, phi=_SLOPE @ _BASIS)
