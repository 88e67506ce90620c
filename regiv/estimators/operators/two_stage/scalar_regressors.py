"""Two-stage features for one or two scalar regressors."""

from functools import cached_property

import numpy as np

from regiv.core.features import LinearMap, Offers
from regiv.core.grids import Array
from regiv.core.rounding import varies
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import PerSample, common, times
from regiv.core.validation import InputError
from regiv.estimators.operators.two_stage.basis import Basis
from regiv.estimators.operators.two_stage.columns import Columns, Regressors
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.estimators.operators.two_stage.instruments import PlainInstruments, RankInstruments

# An instrument with fewer values pins down so few directions of phi that no bound on the rest is inferred.
_FEWEST_VALUES = 5


def _distinct_rows(columns: Array, most: int) -> PerSample:
    """Their count, or `most` if it is at least that."""
    count, is_unseen = np.zeros(columns.shape[:-2], int), np.ones(columns.shape[:-1], bool)
    for _ in range(most):
        count += is_unseen.any(axis=-1)
        first_unseen = np.take_along_axis(columns, is_unseen.argmax(axis=-1)[..., None, None], axis=-2)
        is_unseen &= (columns != first_unseen).any(axis=-1)
    return count


class ScalarFeatures(TwoStageFeatures):
    """With `knots`, splines in z and polynomials in the ranks of w; without, both as they are."""

    offers = Offers(derivative=True, controls=True, roughness=True, fixed_effects=True)

    def __init__(
        self,
        sample: Sample,
        grid: Array,
        knots: int | None = None,
        resolution: float = 1.0,
        evenness: float = 0.0,
        textbook: bool = False,
    ) -> None:
        z = as_columns(sample.z)
        if as_columns(grid).shape[1] != z.shape[-1]:
            raise InputError(f"z has {z.shape[-1]} column(s), but the grid has shape {grid.shape}")
        if not varies(z if sample.weights is None else z[sample.weights > 0], axis=-2).all():
            raise InputError("z is constant, so it cannot explain y")
        self.basis = basis = Basis(z, sample.relative_weights, knots, evenness)
        regressors = Regressors(sample, basis.lines(z), basis.at, basis.count)
        instruments = (
            RankInstruments(sample, regressors.net_z, regressors.controls, resolution)
            if knots
            else PlainInstruments(sample, sample.instruments, textbook)
        )
        super().__init__(Columns(regressors, instruments), textbook)

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        return self.fitted_values(self.columns.controls.at(controls, len(points)), self.basis.at(points))

    def derivative(self, points: Array, axis: int = 0) -> LinearMap:
        return self.changes(self.basis.derivative(points, axis))

    def summed_derivative(
        self, points: Array, axis: int, weights: Array, coefficients: Array
    ) -> tuple[LinearMap, Array]:
        """The basis functions are summed first, which spares a map for each point."""
        slopes, of_each = self.basis.derivative(points, axis), self.changes(np.eye(self.basis.count))
        return of_each.combine(weights[None] @ slopes), times(slopes, of_each(coefficients))

    @property
    def roughness_axes(self) -> Array:
        return self.basis.roughness_axes

    def unspanned(self, points: Array, axis: int | None = None) -> Array | None:
        return self.basis.unspanned(points, axis)

    @cached_property
    def shows_roughness(self) -> bool:
        """Not where the endogenous regressors take more values than instruments that take only a few."""
        z, w = as_columns(self.sample.z), as_columns(self.sample.instruments)
        same = self.sample.regressors_among_instruments
        if same.any(axis=1).all() or self.basis.count == self.basis.dimension:
            return True
        values = _distinct_rows(w[..., ~same.any(axis=0)], _FEWEST_VALUES)
        if np.all(values == _FEWEST_VALUES):
            return True
        return bool(common(_distinct_rows(z[..., ~same.any(axis=1)], _FEWEST_VALUES) <= values))
