"""The conditional expectation operator, in the norms of the data's own distribution."""

from dataclasses import dataclass

import numpy as np
import scipy

from regiv.core.data import Sample, as_columns
from regiv.core.grids import Array
from regiv.core.validation import InputError, check_number, check_whole
from regiv.estimators.operators.controls import Controls, whitening
from regiv.estimators.operators.instruments import Instruments
from regiv.estimators.operators.splines import Splines
from regiv.estimators.problem import LinearMap, Rows, blocks

MIN_ROWS = 20
# The level of the test that the instrument moves a regressor; with one instrument it is F > 10.8.
_RELEVANCE_LEVEL = 0.001


@dataclass(frozen=True)
class Conditional:
    """Penalises the roughness of phi and leaves its linear part free, so that a large alpha gives linear IV.

    knots: how many spline knots. resolution: the polynomial degree in the ranks of a continuous instrument
    at which features start to fade; by default 5 (n / 500)^(1/5), and at most 12.
    """

    knots: int = 24
    resolution: float | None = None

    def __post_init__(self) -> None:
        check_whole("operator.knots", self.knots, 4, 200)
        if self.resolution is not None:
            check_number("operator.resolution", self.resolution, 1, 40, closed=True)

    def features(self, sample: Sample, grid: Array) -> "ConditionalFeatures":
        regressors = as_columns(sample.z).shape[1]
        if regressors > 2:
            raise InputError(
                f"operator=conditional takes one or two regressors, but z has {regressors}; "
                "use operator=covariance"
            )
        if grid.ndim != regressors:
            raise InputError(f"z has {regressors} column(s), but the grid has shape {grid.shape}")
        needed = MIN_ROWS + (0 if sample.controls is None else as_columns(sample.controls).shape[1])
        if len(sample.y) < needed:
            raise InputError(
                f"n={len(sample.y)} is too few rows; operator=conditional needs at least {needed}"
            )
        resolution = self.resolution or min(5 * (len(sample.y) / 500) ** 0.2, 12)
        return ConditionalFeatures(sample, int(self.knots), resolution)


class ConditionalFeatures:
    """Each observation has raw regressors (y, z, splines) and raw instruments, both net of the controls.

    The instruments are whitened. Their directions that predict z estimate its slopes, as in two-stage
    least squares; those slopes are then taken out of y and the splines, and the other directions form b.
    A slope that the instruments do not move is penalised with the splines instead of being left free.
    """

    def __init__(self, sample: Sample, knots: int, resolution: float) -> None:
        self.sample, n = sample, len(sample.y)
        self.exogenous = sample.exogenous
        self._controls = Controls(sample.controls, n)
        z, basis = as_columns(sample.z), self._controls.basis
        self.dimension = z.shape[1]
        if np.any(np.ptp(z, axis=0) == 0):
            raise InputError("z is constant, so it cannot explain y")
        self._mean, self._sd = z.mean(axis=0), z.std(axis=0)
        x = self._standardise(z)
        net = x - basis @ (basis.T @ x / n)
        if np.any(net.std(axis=0) < 1e-7):
            raise InputError("z is a combination of the controls; drop it from them")
        self._splines = Splines(x, knots)
        self._instruments = Instruments(sample, net, basis, resolution)
        self._y_mean = float(sample.y.mean())
        self._size = 1 + self.dimension + self._splines.count
        self.width = basis.shape[1] + self._size + self._instruments.count
        self._parts = blocks(n, self.width)
        self._only = self._make_raw(self._parts[0]) if len(self._parts) == 1 else None

        controls, size = basis.shape[1], self._size
        gram = np.sum([raw.T @ raw for raw in map(self._raw, self._parts)], axis=0) / n
        self._explained = gram[:controls, controls:]
        net_gram = gram[controls:, controls:] - self._explained.T @ self._explained
        variances, axes = np.linalg.eigh(net_gram[size:, size:])
        kept = variances > 1e-6
        self._whiten = axes[:, kept] / np.sqrt(1 + variances[kept])
        cross = self._whiten.T @ net_gram[size:, :size]
        self._split_off_slopes(cross, whitening("z", net), (variances / (1 + variances))[kept])

    def _standardise(self, z: Array) -> Array:
        standardised: Array = (as_columns(z) - self._mean) / self._sd
        return standardised

    def _regressors(self, z: Array) -> Array:
        x = self._standardise(z)
        return np.hstack([x, self._splines(x)])

    def _make_raw(self, part: slice) -> Array:
        sample = self.sample
        y = sample.y[part, None] - self._y_mean
        return np.hstack(
            [self._controls.basis[part], y, self._regressors(sample.z[part]), self._instruments[part]]
        )

    def _raw(self, part: slice) -> Array:
        return self._make_raw(part) if self._only is None else self._only[part]

    def _net(self, part: slice) -> tuple[Array, Array]:
        """(y, z, splines) and the whitened instruments, with the controls taken out."""
        raw, controls = self._raw(part), len(self._explained)
        net = raw[:, controls:] - raw[:, :controls] @ self._explained
        return net[:, : self._size], net[:, self._size :] @ self._whiten

    def _split_off_slopes(self, cross: Array, unit_z: Array, instrument_variances: Array) -> None:
        """`cross` is the covariance of the whitened instruments with (y, z, splines)."""
        linear = slice(1, 1 + self.dimension)
        left, strength, right = np.linalg.svd(cross[:, linear] @ unit_z)
        directions = np.zeros((self._size, self.dimension))
        directions[linear] = unit_z @ right.T
        self.slope_strength = np.pad(strength, (0, self.dimension - len(strength)))
        self.slope_noise = self._noise_in_slopes(left, directions, instrument_variances)
        self.free_slopes = free = int(np.cumprod(self.slope_strength > self.slope_noise).sum())

        self._slope_directions = directions[:, :free]
        self._to_slope_scores = left[:, :free] / strength[:free]
        self._to_b = left[:, free:]
        splines = np.eye(self._size)[:, linear.stop :]
        y_and_a = np.column_stack([np.eye(self._size)[:, 0], directions[:, free:], splines])
        self._to_y_and_a = y_and_a - self._slope_directions @ (self._to_slope_scores.T @ cross @ y_and_a)

    def _noise_in_slopes(self, left: Array, directions: Array, instrument_variances: Array) -> Array:
        """The value that each slope's strength would stay below if the instruments did not move it."""
        n, testable = len(self.sample.y), min(len(left), self.dimension)
        squares = np.zeros(testable)
        for regressors, instruments in map(self._net, self._parts):
            z, b = regressors @ directions, instruments @ left
            for k in range(testable):
                # The first stage's residual, not z itself: a strong instrument is then seen in few rows.
                residual = z[:, k] - b[:, k] * self.slope_strength[k]
                squares[k] += residual**2 @ (b[:, k:] ** 2).sum(axis=1)
        noise = np.full(self.dimension, np.inf)
        for k in range(testable):
            variances = instrument_variances @ left[:, k:] ** 2
            degrees = variances.sum() ** 2 / (variances**2).sum()
            spare = max(n - len(self._explained) - variances.sum(), 1)
            critical = scipy.special.fdtri(degrees, spare, 1 - _RELEVANCE_LEVEL)
            noise[k] = np.sqrt(squares[k] / (n * spare) * critical)
        return noise

    def rows(self, part: slice) -> Rows:
        regressors, instruments = self._net(part)
        y_and_a = regressors @ self._to_y_and_a
        free = np.hstack([self._controls.basis[part], instruments @ self._to_slope_scores])
        return Rows(
            y_and_a[:, 0], y_and_a[:, 1:], instruments @ self._to_b, self._controls.leverage(part), free
        )

    def _map(self, controls: Array, regressors: Array) -> LinearMap:
        """The fitted value of a row with these controls and (z, splines), which is linear in both."""
        net = np.pad(regressors, ((0, 0), (1, 0))) - controls @ self._explained[:, : self._size]
        y_and_a = net @ self._to_y_and_a
        offset = controls[:, 0] * self._y_mean - y_and_a[:, 0]
        return LinearMap(y_and_a[:, 1:], offset, np.hstack([controls, net @ self._slope_directions]))

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        return self._map(self._controls.at(controls, len(points)), self._regressors(points))

    def derivative(self, points: Array, axis: int = 0) -> LinearMap:
        x = self._standardise(points)
        slopes = np.hstack([np.eye(self.dimension)[[axis] * len(x)], self._splines.derivative(x, axis)])
        return self._map(np.zeros((len(x), len(self._explained))), slopes / self._sd[axis])

    def control_effects(self) -> LinearMap:
        slopes = self._controls.slopes()
        return self._map(slopes, np.zeros((len(slopes), self._size - 1)))
