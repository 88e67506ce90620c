"""Two-stage features for Y = <Z, phi> + U, with phi in the span of a few functions on the grid."""

import numpy as np

from regiv.core.features import LinearMap, Offers
from regiv.core.grids import Array, quadrature_weights
from regiv.core.rounding import varies
from regiv.core.sample import Sample, as_columns
from regiv.core.validation import InputError
from regiv.estimators.operators.two_stage.basis import Basis
from regiv.estimators.operators.two_stage.columns import Columns, Regressors
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.estimators.operators.two_stage.instruments import PlainInstruments

MAX_COEFFICIENTS = 50
_KNOTS = 40
_ROWS_A_KNOT = 5


class _VectorFeatures(TwoStageFeatures):
    """`functions` has a column for each, of which the first `free` are not penalised."""

    def __init__(
        self, sample: Sample, grid: Array, functions: Array, free: int, w: Array, textbook: bool
    ) -> None:
        z = as_columns(sample.z)
        if grid.shape != (z.shape[-1],):
            raise InputError(f"z has {z.shape[-1]} columns, but the grid has shape {grid.shape}")
        self._weights = quadrature_weights(grid, sample.quadrature)[:, None]
        linear = z @ (self._weights * functions[:, :free])
        sizes = np.ones((*z.shape[:-2], 1, functions.shape[1]))
        sizes[..., 0, :free] = np.where(varies(linear, axis=-2), linear.std(axis=-2), np.inf)
        self._functions = functions / sizes
        self._centre = sample.mean(z)[..., None, :] @ (self._weights * self._functions)
        regressors = Regressors(sample, linear / sizes[..., :free], self._scores, functions.shape[1])
        super().__init__(Columns(regressors, PlainInstruments(sample, w, textbook)), textbook)

    def _scores(self, z: Array) -> Array:
        scores: Array = as_columns(z) @ (self._weights * self._functions) - self._centre
        return scores

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        """phi on the grid that z is observed on, which is all there is."""
        return self.changes(self._functions)


class CoefficientFeatures(_VectorFeatures):
    """A free coefficient for each column of z: the linear model."""

    offers = Offers(controls=True, curves=True, coefficients=True, roughness=True, fixed_effects=True)

    def __init__(self, sample: Sample, grid: Array, textbook: bool) -> None:
        count = sample.regressor_count
        if count > MAX_COEFFICIENTS:
            raise InputError(
                f"estimator=linear_iv takes at most {MAX_COEFFICIENTS} regressors, but z has {count}"
            )
        super().__init__(sample, grid, np.eye(count), count, sample.instruments, textbook)

    def predict(self, curve: Array, z: Array, controls: Array | None) -> Array:
        fitted = self.fitted_values(self.columns.controls.at(controls, len(z)), self._scores(z))
        return fitted(np.empty(0))


def _smooth_functions(grid: Array, knots: int) -> tuple[Basis, Array]:
    basis = Basis(grid, None, knots)
    return basis, np.column_stack([np.ones(len(grid)), basis.at(grid)])


class SmoothCurveFeatures(_VectorFeatures):
    """phi is a free line along the grid plus splines, so that a bound on its roughness can be used."""

    offers = Offers(curves=True, roughness=True, fixed_effects=True)

    def __init__(self, sample: Sample, grid: Array) -> None:
        knots = int(np.clip(sample.y.shape[-1] // _ROWS_A_KNOT, 3, _KNOTS))
        self._basis, functions = _smooth_functions(grid, knots)
        w = as_columns(sample.instruments)
        if w.shape[-1] > knots:
            # Long instruments enter through their integrals with splines, as z does.
            w_grid = grid if w.shape[-1] == len(grid) else np.arange(float(w.shape[-1]))
            weighted = (
                quadrature_weights(w_grid, sample.quadrature)[:, None] * _smooth_functions(w_grid, knots)[1]
            )
            w = w @ np.linalg.qr(weighted)[0]
        super().__init__(sample, grid, functions, 2, w, textbook=False)

    @property
    def shows_roughness(self) -> bool:
        """Curves are smooth, so phi can be as rough as it likes without a trace in y."""
        return False

    @property
    def roughness_axes(self) -> Array:
        return self._basis.roughness_axes

    def unspanned(self, points: Array, axis: int | None = None) -> Array | None:
        return self._basis.unspanned(points, axis)
