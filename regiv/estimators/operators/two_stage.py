"""Features whose linear part is estimated as in two-stage least squares, and is not penalised.

Write the model, net of the controls, as y = z beta + S theta + U, for splines S. Split the whitened
instruments into the combinations q that move z, scaled so that mean(q z') = I, and the others, b, for
which mean(b z') = 0. Then

    beta = mean(q y) - mean(q S') theta        for any theta, so that
    y - z mean(q y) = (S - z mean(q S')) theta + U

The last line is the spectral problem, with a = S - z mean(q S') and the instruments b.
"""

import numpy as np

from regiv.core.blocks import Part
from regiv.core.features import Features, LinearMap, Offers, Rows, Slopes
from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.estimators.operators.columns import Columns
from regiv.estimators.operators.first_stage import FirstStage


class TwoStageFeatures(Features):
    """With `test_relevance`, a slope that the instruments do not clearly move is penalised too."""

    offers = Offers(derivative=True, controls=True, roughness=True)

    def __init__(self, columns: Columns, test_relevance: bool) -> None:
        self._columns, self._first_stage = columns, (first := FirstStage(columns))
        self.sample, self.width, self.exogenous = columns.sample, columns.width, columns.sample.exogenous
        dimension = columns.regressors.dimension
        if not test_relevance and first.strength[-1] < 1e-10:
            raise InputError("estimator=linear_iv needs an instrument that varies for each regressor")
        free = first.slopes.identified if test_relevance else dimension

        # Each `_to_` matrix takes a row of x = (y, z, S), or of the whitened instruments, to what it names.
        self._to_free_z = first.directions[:, :free]
        self._to_q = first.instruments[:, :free] / first.strength[:free]
        self._to_b = first.instruments[:, free:]
        identity = np.eye(columns.size)
        to_y_and_s = np.hstack([identity[:, :1], first.directions[:, free:], identity[:, 1 + dimension :]])
        self._to_y_and_a = to_y_and_s - self._to_free_z @ (self._to_q.T @ columns.cross @ to_y_and_s)

    @property
    def slopes(self) -> Slopes:
        return self._first_stage.slopes

    def rows(self, part: Part) -> Rows:
        (x, instruments), controls = self._columns[part], self._columns.controls
        y_and_a = x @ self._to_y_and_a
        free = np.hstack([controls.basis[part], instruments @ self._to_q])
        return Rows(y_and_a[:, 0], y_and_a[:, 1:], instruments @ self._to_b, controls.leverage(part), free)

    def _map(self, controls: Array, regressors: Array) -> LinearMap:
        """The fitted value of a row with this basis of the controls and these (z, S).

        It is minus the residual that such a row would have if its y were zero.
        """
        columns = self._columns
        x = np.hstack([np.zeros((len(regressors), 1)), regressors]) - controls @ columns.explained
        y_and_a = x @ self._to_y_and_a
        offset = controls[:, 0] * columns.y_mean - y_and_a[:, 0]
        return LinearMap(y_and_a[:, 1:], offset, np.hstack([controls, x @ self._to_free_z]))

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        columns = self._columns
        return self._map(columns.controls.at(controls, len(points)), columns.regressors.at(points))

    def derivative(self, points: Array, axis: int = 0) -> LinearMap:
        columns = self._columns
        unchanged = np.zeros((len(points), len(columns.explained)))
        return self._map(unchanged, columns.regressors.derivative(points, axis))

    def control_effects(self) -> LinearMap:
        slopes = self._columns.controls.slopes()
        return self._map(slopes, np.zeros((len(slopes), self._columns.regressors.count)))
