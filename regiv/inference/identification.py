"""How many directions of phi the instrument pins down."""

import math
from typing import NamedTuple

import numpy as np

from regiv.core.grids import Array
from regiv.core.stacking import PerSample, count_leading, in_a_column, per_sample
from regiv.inference.noise_level import noise_degrees
from regiv.inference.problem import Problem

_LEVEL = 0.01


class Identification(NamedTuple):
    """Singular values, the levels that noise alone would stay below, and which ones count.

    The first `slopes` entries belong to the linear part, where the operator leaves that unpenalised.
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
    def effective_shapes(self) -> PerSample:
        """The identified shapes, each counted by the share of its s^2 that lies above the noise level."""
        shares = 1 - (self.noise_levels[..., self.slopes :] / self.singular_values[..., self.slopes :]) ** 2
        is_clear = np.arange(shares.shape[-1]) < in_a_column(self.identified_shapes)
        return per_sample((shares * is_clear).sum(axis=-1))

    @property
    def irrelevant(self) -> bool:
        """Whether the data leave even the simplest feature of phi open."""
        return self.identified_slopes < self.slopes or not self.directions


def identification(problem: Problem) -> Identification:
    s, slopes = problem.s[..., : problem.rank], problem.features.slopes
    # A variable's own variation is never spurious.
    noise = np.zeros_like(s)
    if not problem.features.exogenous:
        mean, degrees = problem.noise_level, noise_degrees(problem.moments, problem.rank)
        noise = np.sqrt(mean * problem.errors.mean_square_quantile(degrees, 1 - _LEVEL))
    of_the_slopes = *s.shape[:-1], slopes.strength.shape[-1]
    return Identification(
        np.concatenate([np.broadcast_to(slopes.strength, of_the_slopes), s], axis=-1),
        np.concatenate([np.broadcast_to(slopes.noise, of_the_slopes), noise], axis=-1),
        of_the_slopes[-1],
        slopes.identified,
        count_leading(s > noise),
    )


def estimated_rank(problem: Problem) -> PerSample:
    """How many eigenvalues stand log(n) times above their noise, so that errors die out as n grows."""
    return count_leading(problem.eigenvalues[..., : problem.rank] > math.log(problem.n) * problem.noise_level)
