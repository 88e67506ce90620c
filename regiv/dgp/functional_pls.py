"""The regressions on a curve of Babii, Carrasco and Tsafack."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_choice

_GRID, _ORDERS = np.linspace(0, 1, 200), np.arange(1.0, 101)
_CHANGED = 5


@dataclass(frozen=True)
class FunctionalPLS:
    """Z = sum sqrt(lambda_j) xi_j v_j and phi = sum b_j v_j, in cosines v_j. See docs/designs.md.

    model: in 1, lambda_j = 2 j^-1.1 and b_j = 4 j^-2.7. 2 has b_1 to b_5 at 4, and 3 has those lambdas at 2.
    complete: whether the cosines include cos(pi s). The authors' do not, so that direction is not identified.
    """

    model: int = 1
    complete: bool = False

    def __post_init__(self) -> None:
        check_choice("dgp.model", self.model, [1, 2, 3])
        check_choice("dgp.complete", self.complete, [False, True])

    @cached_property
    def _cosines(self) -> Array:
        cosines = np.sqrt(2) * np.cos(np.pi * np.outer(_ORDERS - self.complete, _GRID))
        return np.where(_ORDERS[:, None] > 1, cosines, 1)

    @cached_property
    def loadings(self) -> Array:
        """Z is a row of independent standard normals times this."""
        variances = np.where((self.model == 3) & (_ORDERS <= _CHANGED), 2, 2 * _ORDERS**-1.1)
        loadings: Array = np.sqrt(variances)[:, None] * self._cosines
        return loadings

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        z, truth = rng.standard_normal((n, len(_ORDERS))) @ self.loadings, self.truth()
        return Sample(z @ (truth.weights * truth.phi) + rng.standard_normal(n), z)

    def truth(self) -> Truth:
        coefficients = np.where((self.model == 2) & (_ORDERS <= _CHANGED), 4, 4 * _ORDERS**-2.7)
        return Truth(_GRID, coefficients @ self._cosines)
