"""Features whose linear part is estimated as in two-stage least squares, and is not penalised.

Write the model, net of the controls, as y = z beta + S theta + U, for splines S. Take the combinations q of
the whitened instruments that move z, scaled so that mean(q z') = I, and the others, b, for which
mean(b z') = 0. Then

    beta = mean(q y) - mean(q S') theta        for any theta, so that
    y - z mean(q y) = (S - z mean(q S')) theta + U

The last line is the spectral problem, with a = S - z mean(q S') and the instruments b.
"""

from functools import cached_property

import numpy as np

from regiv.core.blocks import Part, product, side_by_side
from regiv.core.features import Features, LinearMap, Rows, Slopes
from regiv.core.grids import Array
from regiv.core.sample import as_columns
from regiv.core.stacking import PerSample
from regiv.core.validation import InputError
from regiv.estimators.operators.two_stage import constants
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.estimators.operators.two_stage.first_stage import FirstStage
from regiv.estimators.operators.two_stage.regularised import regularised_root


class TooManyInstruments(InputError):
    """For the textbook's two-stage least squares."""


class TwoStageFeatures(Features):
    """`textbook` is plain two-stage least squares. Otherwise the bias of many instruments is taken out,
    and a slope that the instruments do not move is penalised too.
    """

    def __init__(self, columns: Columns, textbook: bool) -> None:
        self.columns, self.sample, self.width = columns, columns.sample, columns.width
        self.exogenous, dimension = self.sample.exogenous, columns.regressors.dimension
        is_regularised = columns.is_regularised
        first = FirstStage(columns, regularised_root(columns) if is_regularised else None)
        if textbook and np.any(first.strength[..., -1] < constants.LEAST_STRENGTH):
            raise InputError("estimator=linear_iv needs an instrument that varies for each regressor")
        rows = columns.controls.rows
        degrees = rows - columns.controls.count - self.sample.absorbed_count
        if textbook and not self.exogenous and columns.cross.shape[-2] >= degrees:
            raise TooManyInstruments(
                f"estimator=linear_iv has {as_columns(self.sample.instruments).shape[-1]:,} instruments for "
                f"{rows:,} rows. They fit z exactly, so it would be least squares; use fewer, "
                "or estimator.robust=true"
            )
        self.fits_each_cluster = not textbook and first.fits_each_cluster
        # Such a first stage still gives an estimate, which nothing bounds. A penalty would report no effect.
        self._is_irrelevant = self.fits_each_cluster or (is_regularised and first.relevant_count < dimension)
        debias = not (textbook or self._is_irrelevant) and first.has_many_instrument_bias
        self._first_stage = first = first.shrunken() if debias and not is_regularised else first
        self._free = free = dimension if textbook or self._is_irrelevant else first.relevant_count

        # Each `_to_` matrix takes a row of x = (y, z, S), or of the whitened instruments, to what it names.
        self._to_free_z, fit = first.directions[..., :free], first.fit[..., :free]
        moments = fit.mT @ columns.cross
        self._own: PerSample = 0.0
        if debias and free:
            own_terms = first.own_observation_terms()[..., :free, :]
            moments, own = moments - own_terms, np.linalg.diagonal(own_terms @ self._to_free_z)
            # Noise in the first stage meets noise in U in a product, whose variance the sandwich misses. It
            # is at most the sandwich's own times the share of the fit that is noise.
            fit = fit * np.sqrt(1 + own / first.strength[..., :free] ** 2)[..., None, :]
            self._own = own[..., -1]
        inverse = np.linalg.inv(moments @ self._to_free_z)
        self._to_q = fit @ inverse.mT
        self._to_b = np.linalg.svd(columns.cross @ self._to_free_z)[0][..., free:]
        identity = np.eye(columns.size)
        to_y_and_s = side_by_side(identity[:, :1], first.directions[..., free:], identity[:, 1 + dimension :])
        self._to_y_and_a = to_y_and_s - self._to_free_z @ inverse @ moments @ to_y_and_s

    @cached_property
    def slopes(self) -> Slopes:
        first = self._first_stage
        factor = first.selection_factor(self._own)
        return Slopes(first.strength, first.critical_strength, self._free, factor, self._is_irrelevant)

    def cross_moments(self) -> Array:
        moments: Array = self._to_y_and_a.mT @ self.columns.cross.mT @ self._to_b
        return moments

    def rows(self, part: Part) -> Rows:
        return self._rows(part, self._to_y_and_a, self._to_b)

    def rotated_rows(self, part: Part, v: Array, u: Array) -> Rows:
        to_y, to_a = np.split(self._to_y_and_a, [1], axis=-1)
        return self._rows(part, side_by_side(to_y, to_a @ v), self._to_b @ u)

    def _rows(self, part: Part, to_y_and_a: Array, to_b: Array) -> Rows:
        (x, instruments), controls = self.columns[part], self.columns.controls
        y_and_a = product(x, to_y_and_a)
        return Rows(
            y=y_and_a[..., 0].copy(),
            a=y_and_a[..., 1:],
            b=product(instruments, to_b),
            leverage=controls.leverage(part),
            free=side_by_side(controls.basis[part], instruments @ self._to_q),
            unmoved=self._first_stage.residuals(x, instruments)[
                ..., self._first_stage.exogenous : self._free
            ],
        )

    def fitted_values(self, controls: Array, regressors: Array) -> LinearMap:
        """The fitted value of a row with this basis of the controls and these (z, S)."""
        explained = product(controls, self.columns.explained)
        level = controls[..., 0] * self.columns.y_mean + explained[..., 0]
        return self._net_of(controls, level, regressors - explained[..., 1:])

    def changes(self, regressors: Array) -> LinearMap:
        """How the fitted value responds to these changes in (z, S)."""
        return self._net_of(np.zeros((regressors.shape[-2], self.columns.controls.count)), 0.0, regressors)

    def _net_of(self, controls: Array, level: Array | float, regressors: Array) -> LinearMap:
        """What the regressors add to `level` is minus the residual that they would leave of a y of zero."""
        y_and_a = product(regressors, self._to_y_and_a[..., 1:, :])
        free = side_by_side(controls, product(regressors, self._to_free_z[..., 1:, :]))
        return LinearMap(y_and_a[..., 1:], level - y_and_a[..., 0], free)

    def control_effects(self) -> LinearMap:
        slopes = self.columns.controls.slopes()
        return self.fitted_values(slopes, np.zeros((slopes.shape[-2], self.columns.regressors.count)))
