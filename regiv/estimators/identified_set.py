"""An estimated upper bound on the diameter of the identified set, for one scalar regressor."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import scipy

from regiv.core.blocks import Part
from regiv.core.diameter import KNOTS, diameter_bound, diameter_statistic, hats
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError, check_number
from regiv.estimators.operators.controls import Controls
from regiv.estimators.operators.two_stage.instruments import RankInstruments
from regiv.inference.covariance import errors_of
from regiv.inference.estimate import Band, Estimate, Request

# Four polynomials in the ranks of a continuous instrument. More would raise the critical value
# faster than they add power.
_RESOLUTION = 1.5


@dataclass(frozen=True, eq=False)
class IdentifiedSet:
    """For phi with sup|phi| + Lipschitz constant <= `lipschitz`, the range of z being scaled to [0, 1].

    operator: takes phi's values at the knots to moments, whose covariance is at most the identity
    wherever |phi| <= 1. level: the confidence with which the bound holds.
    `IdentifiedSet.estimate(sample, grid, lipschitz)` makes one.
    """

    operator: Array
    lipschitz: float
    level: float

    @classmethod
    def estimate(cls, sample: Sample, grid: Array, lipschitz: float, level: float = 0.95) -> "IdentifiedSet":
        check_number("lipschitz", lipschitz, 0)
        if sample.z.ndim > 1 or sample.controls is not None or sample.absorb is not None or sample.represents:
            raise InputError("lipschitz= takes one scalar regressor and no controls or fixed effects")
        n, z = len(sample.y), sample.z
        low, high = min(z.min(), grid[0]), max(z.max(), grid[-1])
        instruments = RankInstruments(
            sample, sample.weigh(z - sample.mean(z))[:, None], Controls(sample), _RESOLUTION
        )
        errors, parts = errors_of(sample), sample.parts(instruments.count + KNOTS)

        def weighted_instruments(part: Part) -> Array:
            b = np.column_stack([np.ones(len(z[part])), instruments[part]])
            return sample.weigh(sample.weigh(b, part), part)

        moments = np.sum(
            [weighted_instruments(p).T @ hats((z[p] - low) / (high - low)) for p in parts], axis=0
        )
        variances, axes = np.linalg.eigh(errors.largest_covariance(map(weighted_instruments, parts)))
        kept = variances > 1e-6 * n
        return cls((axes[:, kept] / np.sqrt(variances[kept])).T @ moments, lipschitz, level)

    def statistic(self, epsilon: float) -> float:
        """n times the estimate of T_epsilon, which tests that the diameter is at least epsilon."""
        return diameter_statistic(self.operator, epsilon, self.lipschitz)

    @property
    def critical_value(self) -> float:
        """With |phi| <= 1 and orthonormal features, the statistic is at most a chi-square in the limit."""
        return float(scipy.special.chdtri(len(self.operator), 1 - self.level))

    @property
    def diameter_bound(self) -> float:
        """The largest epsilon that is not rejected. The set estimate is the fit, plus or minus this."""
        return diameter_bound(self.operator, self.critical_value**0.5, self.lipschitz)


def with_set_estimate(estimate: Estimate, sample: Sample, request: Request, lipschitz: float) -> Estimate:
    """Adds the band `set` and the statistic `diameter_bound`."""
    bound = IdentifiedSet.estimate(sample, request.grid, lipschitz, request.level).diameter_bound
    return dataclasses.replace(
        estimate,
        bands={**estimate.bands, "set": Band(estimate.curve - bound, estimate.curve + bound)},
        statistics={**estimate.statistics, "diameter_bound": bound},
    )
