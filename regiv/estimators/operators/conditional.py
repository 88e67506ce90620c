"""The conditional expectation operator, in the norms of the data's own distribution."""

from dataclasses import dataclass
from typing import ClassVar

from regiv.core.grids import Array
from regiv.core.model import FEW_REGRESSORS, MOST_NONPARAMETRIC_REGRESSORS
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import one_at_a_time
from regiv.core.validation import InputError, check_number, check_whole, when_set
from regiv.estimators.operators.products.features import ProductFeatures
from regiv.estimators.operators.two_stage.instruments import default_resolution
from regiv.estimators.operators.two_stage.scalar_regressors import ScalarFeatures

MIN_ROWS = 20
# For fits that follow phi into the tails, which knots at the quantiles leave bare.
EVENNESS = 0.4


@dataclass(frozen=True)
class Conditional:
    """Penalises the roughness of phi and leaves its linear part free, so that a large alpha gives linear IV.

    For three or more regressors the features are products of splines, and the data tune their penalty.
    knots: how many spline knots. resolution: the polynomial degree in the ranks of a continuous instrument
    at which features start to fade; by default 5 (n / 500)^(1/5), and at most 12.
    evenness: the share of the knots that are evenly spaced, and not at quantiles.
    """

    knots: int = 24
    resolution: float | None = None
    evenness: float = when_set(0.0)

    takes_curves: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_whole("operator.knots", self.knots, 4, 200)
        check_number("operator.evenness", self.evenness, 0, 1, closed=True)
        if self.resolution is not None:
            check_number("operator.resolution", self.resolution, 1, 40, closed=True)

    def takes_stacks_of(self, sample: Sample) -> bool:
        return sample.regressor_count == 1

    def features(self, sample: Sample, grid: Array) -> ScalarFeatures | ProductFeatures:
        if (regressors := sample.regressor_count) > MOST_NONPARAMETRIC_REGRESSORS:
            raise InputError(
                f"operator=conditional takes up to {MOST_NONPARAMETRIC_REGRESSORS} regressors, but z has "
                f"{regressors}; use operator=covariance"
            )
        needed = MIN_ROWS + (0 if sample.controls is None else as_columns(sample.controls).shape[-1])
        if (rows := sample.y.shape[-1]) < needed:
            raise InputError(f"n={rows} is too few rows; a nonparametric fit needs at least {needed}")
        if regressors > 1:
            one_at_a_time(sample.z)
        if regressors > FEW_REGRESSORS:
            if as_columns(grid).shape[1] != regressors:
                raise InputError(f"z has {regressors} columns, but the grid has shape {grid.shape}")
            if self.resolution is not None:
                raise InputError("resolution= is for one or two regressors; for more, the data choose it")
            return ProductFeatures.of(sample, int(self.knots), self.evenness)
        resolution = self.resolution or default_resolution(rows)
        return ScalarFeatures(sample, grid, int(self.knots), resolution, self.evenness)
