"""Functional IV and high-dimensional regression: K is the covariance of the observed curves or vectors."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy

from regiv.core.blocks import Part
from regiv.core.features import Features, LinearMap, Offers, Rows
from regiv.core.grids import Array, quadrature_weights
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import common, count_leading, diagonal_matrix, times
from regiv.core.validation import InputError, check_choice, when_set
from regiv.estimators.operators.column_sizes import column_factors
from regiv.estimators.operators.controls import Controls
from regiv.estimators.operators.sobolev import Sobolev

MAX_DIMENSION = 3000
# A low rank is sought up to the first of these, and where it would save as many columns as the second.
_MOST_LOW_RANK, _LEAST_SAVING = 60, 16
# Relative to the longest row.
_ROUNDING = 1e-12
_ORDERS = (0, 1, 2)
# The candidates for the ratio of signal to noise in the direction of z that varies most.
_RATIOS = 10 ** np.arange(-2, 12, 0.25)


@dataclass(frozen=True)
class Covariance:
    """Y = <Z, phi> + U.

    standardise: penalises each column in units of its own standard deviation.
    smoothness: 1 or 2 penalises that derivative of phi along the grid, in place of phi itself. `auto` takes
    the one of 0, 1 and 2 under which the regression of y on z is most likely.
    """

    standardise: bool = False
    smoothness: int | str = when_set(0)

    takes_curves: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_choice("operator.standardise", self.standardise, [False, True])
        check_choice("operator.smoothness", self.smoothness, [*_ORDERS, "auto"])
        if self.standardise and self.smoothness:
            raise InputError("operator.smoothness is for a curve in one unit, so leave out standardise")

    def takes_stacks_of(self, sample: Sample) -> bool:
        return not self.smoothness

    def features(self, sample: Sample, grid: Array) -> "CovarianceFeatures":
        columns = sample.regressor_count
        if grid.shape != (columns,):
            raise InputError(
                f"operator=covariance needs a column of z for each of the grid's {len(grid)} points, "
                f"but z has {columns}"
            )
        orders = _ORDERS if self.smoothness == "auto" else [int(self.smoothness)]
        candidates = (CovarianceFeatures(sample, grid, self.standardise, order) for order in orders)
        if len(orders) == 1:
            return next(candidates)
        chosen = min(candidates, key=_deviance)
        chosen.statistics = {"smoothness": chosen.smoothness}
        # What they offer must be the same in every sample of a study.
        chosen.offers = chosen.offers._replace(norm=False)
        return chosen


def _deviance(features: "CovarianceFeatures") -> float:
    """-2 log likelihood of y = a theta + noise, for independent normal theta, at the best two variances."""
    sample, gram = features.sample, np.zeros(())
    for part in sample.parts(features.width):
        y, a, *_ = features.rows(part)
        both = np.column_stack([y, a])
        gram = gram + both.T @ both
    variances, axes = np.linalg.eigh(gram[1:, 1:])
    variances = np.maximum(variances, 0)
    ratios = _RATIOS[:, None] / variances[-1]
    explained = (ratios / (1 + ratios * variances)) @ (gram[0, 1:] @ axes) ** 2
    noises = np.maximum(gram[0, 0] - explained, 1e-14 * gram[0, 0] + 1e-300)
    return float(np.min(np.log1p(ratios * variances).sum(axis=1) + (len(sample.y) - 1) * np.log(noises)))


def _row_basis(rows: Array) -> Array:
    """An orthonormal one, but for rounding, by a QR decomposition with pivoting."""
    factors, _, reflections, *_ = scipy.linalg.lapack.dgeqp3(rows.T)
    sizes = np.abs(factors.diagonal())
    if not (rank := np.count_nonzero(sizes > _ROUNDING / 10 * sizes[0])):
        return np.empty((rows.shape[1], 0))
    return np.asarray(scipy.linalg.lapack.dorgqr(factors[:, :rank], reflections[:rank])[0])


def _in_their_own_basis(rows: Array) -> tuple[Array, Array]:
    """An orthonormal basis of a few long rows, and the rows in it. Of a low rank, the first ones span all."""
    basis, triangle = scipy.linalg.qr(rows.mT, mode="economic", overwrite_a=True)
    sizes = np.abs(triangle).max(axis=-1)
    needless = count_leading(sizes[..., :0:-1] < _ROUNDING / 10 * sizes.max(axis=-1, keepdims=True))
    # In steps, so that the samples of a stack agree.
    kept = sizes.shape[-1] - _LEAST_SAVING * common(needless // _LEAST_SAVING)
    return basis[..., :kept], triangle[..., :kept, :].mT


class _Coordinates:
    """Columns with the controls taken out and the roots of the weights folded in.

    With more columns than rows, or of a low rank, they are expressed in an orthonormal basis of the rows, so
    that its size sets the cost. `low_rank_basis` is that basis in the second case.
    """

    def __init__(
        self,
        name: str,
        sample: Sample,
        weights: Array,
        controls: Controls,
        standardise: bool,
        norm: Sobolev | None = None,
    ):
        values = as_columns(getattr(sample, name))
        n, columns = values.shape[-2:]
        if min(n, columns) > MAX_DIMENSION:
            raise InputError(
                f"{name} has {n:,} rows and {columns:,} columns; the smaller may be at most {MAX_DIMENSION:,}"
            )
        self._norm, self._parts = norm, sample.blocks(columns)
        self._weights, self.explained = weights, controls.explain(values)
        self._residuals = controls.net(values, self.explained)
        factors = column_factors(name, sample, self._residuals, standardise, bool(np.any(weights != 1)))
        self._scale = np.sqrt(weights) * factors
        self._to_phi = (self._scale if standardise else np.sqrt(weights)) / weights
        self._reduced: tuple[Array, Array] | None = None
        most = min(columns * 3 // 5, _MOST_LOW_RANK)
        for count in (most // 2, most) if most + _LEAST_SAVING <= columns <= n else ():
            if not self._reduced:
                self._reduced = self._in_the_basis_of(self[sample.rows_at(np.arange(count) * n // count)])
        self.low_rank_basis = self._reduced[0] if self._reduced else None
        if columns > n:
            self._reduced = _in_their_own_basis(self[:])
        self.width = self._reduced[0].shape[-1] if self._reduced else columns

    def _in_the_basis_of(self, few_rows: Array) -> tuple[Array, Array] | None:
        """An orthonormal basis of them, and all the rows in it, if it spans those but for rounding."""
        *samples, count, columns = few_rows.shape
        bases = list(map(_row_basis, few_rows.reshape(-1, count, columns)))
        if not 0 < (rank := common(np.array([own.shape[1] for own in bases]))) < count:
            return None
        basis = np.array(bases).reshape(*samples, columns, rank)
        # A row outside the basis shows in its product with what the basis leaves of an irregular vector.
        vector = np.sin(np.arange(1.0, columns + 1) ** 2)
        rest = vector - times(basis, times(basis.mT, vector))
        with_the_rest = np.concatenate([rest[..., None], basis], axis=-1)
        rows = np.concatenate([self._times(with_the_rest, part) for part in self._parts], axis=-2)
        longest = np.sqrt(np.vecdot(few_rows, few_rows).max(axis=-1))
        spans_them = common(np.abs(rows[..., 0]).max(axis=-1) < _ROUNDING * longest)
        return (basis, rows[..., 1:]) if spans_them else None

    def _times(self, matrix: Array, part: Part) -> Array:
        """self[part] @ matrix. The matrix has fewer numbers to scale than the rows have."""
        return (
            self[part] @ matrix if self._norm else self._residuals(part) @ (self._scale[..., None] * matrix)
        )

    def __getitem__(self, part: Part) -> Array:
        if self._reduced:
            return self._reduced[1][part]
        if self._norm:
            return self._norm.loadings((self._residuals(part) * self._weights).T).T
        return self._residuals(part) * self._scale[..., None, :]

    def to_function(self) -> Array:
        if self._norm:
            return self._norm.functions(self._reduced[0] if self._reduced else np.eye(self.width))
        return self._reduced[0] * self._to_phi[..., None] if self._reduced else diagonal_matrix(self._to_phi)


class CovarianceFeatures(Features):
    def __init__(self, sample: Sample, grid: Array, standardise: bool, smoothness: int) -> None:
        self.sample, self.smoothness = sample, smoothness
        self.offers = Offers(
            curves=True,
            every_direction=True,
            norm=not smoothness,
            controls=sample.controls is not None,
            fixed_effects=True,
        )
        self.exogenous = sample.exogenous
        if sample.categorical:
            raise InputError("operator=covariance takes numeric instruments; turn categories into indicators")
        self._controls = controls = Controls(sample, sample.intercept)
        self._weights = quadrature_weights(grid, sample.quadrature)
        self._y_explained = controls.explain(sample.y[..., None])
        self._y = controls.net(sample.y[..., None], self._y_explained)
        norm = Sobolev(smoothness, grid, self._weights) if smoothness else None
        self._z = self._w = _Coordinates("z", sample, self._weights, controls, standardise, norm)
        if not self.exogenous:
            weights = self._instrument_weights(as_columns(sample.instruments).shape[-1])
            self._w = _Coordinates("w", sample, weights, controls, standardise)
        self.width, self.instrument_basis = self._z.width + self._w.width, self._w.low_rank_basis

    def _instrument_weights(self, columns: int) -> Array:
        w_grid = self.sample.w_grid
        if w_grid is None:
            return self._weights if columns == len(self._weights) else np.ones(columns)
        if len(w_grid) != columns:
            raise InputError(f"w_grid has {len(w_grid)} points, but w has {columns} columns")
        return quadrature_weights(w_grid, self.sample.quadrature)

    def rows(self, part: Part) -> Rows:
        a, controls = self._z[part], self._controls
        b = a if self.exogenous else self._w[part]
        free = controls.basis[part] if self.offers.controls else None
        return Rows(self._y(part)[..., 0], a, b, controls.leverage(part), free)

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        """phi on the grid that the curves are observed on, which is all there is."""
        functions = self._z.to_function()
        shape = *self.sample.y.shape[:-1], functions.shape[-2], self._controls.count
        return LinearMap(functions, free=np.zeros(shape) if self.offers.controls else None)

    def control_effects(self) -> LinearMap:
        """Those of a regression of y - <z, phi> on the controls."""
        slopes = self._controls.slopes()
        through_phi = (slopes @ self._z.explained * self._weights) @ self._z.to_function()
        return LinearMap(-through_phi, (slopes @ self._y_explained)[..., 0], slopes)

    def predict(self, curve: Array, z: Array, controls: Array | None) -> Array:
        slopes = self._weights * curve
        level = self._controls.at(controls, len(z)) @ (self._y_explained[:, 0] - self._z.explained @ slopes)
        fitted: Array = z @ slopes + level
        return fitted
