"""How many directions of phi the instrument pins down."""

from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.estimators.operators.conditional import ConditionalFeatures
from regiv.estimators.problem import Problem

_LEVEL = 0.01


class Identification(NamedTuple):
    """Singular values, the levels that noise alone would stay below, and which ones count.

    The first `slopes` entries belong to the linear part, which the conditional operator treats apart.
    """

    singular_values: Array
    noise_levels: Array
    slopes: int
    identified_slopes: int
    identified_shapes: int

    @property
    def directions(self) -> int:
        return self.identified_slopes + self.identified_shapes

    @property
    def irrelevant(self) -> bool:
        """Whether the data leave even the simplest feature of phi open."""
        return self.identified_slopes < self.slopes or not self.directions


def identification(problem: Problem) -> Identification:
    s, features = problem.s[: problem.rank], problem.features
    mean, degrees = problem.noise
    noise = np.sqrt(mean * scipy.special.chdtri(degrees, _LEVEL) / degrees)
    if features.exogenous:
        # A variable's own variation is never spurious.
        noise = np.zeros_like(s)
    shapes = int(np.cumprod(s > noise).sum())
    if not isinstance(features, ConditionalFeatures):
        return Identification(s, noise, 0, 0, shapes)
    return Identification(
        np.append(features.slope_strength, s),
        np.append(features.slope_noise, noise),
        features.dimension,
        features.free_slopes,
        shapes,
    )
