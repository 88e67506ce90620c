"""Two slopes and many instruments, of which four matter. From metricshilab/many_IV_est_compare."""

from dataclasses import dataclass

import numpy as np

from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_whole

_MIXING = np.array([[1, 0.6, 0.6], [0.6, 1, 0], [0.6, 0, 1]])


@dataclass(frozen=True)
class ManyInstruments:
    """y = z_1 + z_2 + e / 2, and each z is moved by two of the `m` independent instruments."""

    m: int = 80

    def __post_init__(self) -> None:
        check_whole("dgp.m", self.m, 4, 1000)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        w, shocks = rng.standard_normal((n, self.m)), rng.standard_normal((n, 3)) @ _MIXING / 2
        z = (w[:, 0:4:2] + w[:, 1:4:2]) / np.sqrt(2) + shocks[:, 1:]
        return Sample(z.sum(axis=1) + shocks[:, 0], z, w)

    def truth(self) -> Truth:
        return Truth(functionals={"beta1": 1.0, "beta2": 1.0})
