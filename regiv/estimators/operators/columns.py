"""The columns of a model with scalar regressors, and what is left of them once the controls are taken out."""

import numpy as np

from regiv.core.blocks import Part, blocks
from regiv.core.data import Sample, as_columns
from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.estimators.operators.controls import Controls
from regiv.estimators.operators.instruments import Instruments
from regiv.estimators.operators.splines import Splines


class Regressors:
    """The standardised z, followed by splines in it unless `knots` is None."""

    def __init__(self, sample: Sample, grid: Array, knots: int | None) -> None:
        z = as_columns(sample.z)
        self.sample, self.controls, self.dimension = sample, Controls(sample), z.shape[1]
        if as_columns(grid).shape[1] != self.dimension:
            raise InputError(f"z has {self.dimension} column(s), but the grid has shape {grid.shape}")
        self._mean = sample.mean(z)
        self._sd = np.sqrt(sample.mean((z - self._mean) ** 2))
        if np.any(np.ptp(z, axis=0) == 0) or not self._sd.all():
            raise InputError("z is constant, so it cannot explain y")
        x = self._standardise(z)
        self.net_z = self.controls.residuals(x, self.controls.explain(x))
        if np.any(self.net_z.std(axis=0) < 1e-7):
            raise InputError("z is a combination of the controls; drop it from them")
        self._splines = None if knots is None else Splines(x, knots)
        self.count = self.dimension + (self._splines.count if self._splines else 0)

    def _standardise(self, z: Array) -> Array:
        standardised: Array = (as_columns(z) - self._mean) / self._sd
        return standardised

    def at(self, z: Array) -> Array:
        x = self._standardise(z)
        return np.hstack([x, self._splines(x)]) if self._splines else x

    def derivative(self, z: Array, axis: int) -> Array:
        x = self._standardise(z)
        slopes = np.zeros((len(x), self.count))
        slopes[:, axis] = 1
        if self._splines:
            slopes[:, self.dimension :] = self._splines.derivative(x, axis)
        in_units_of_z: Array = slopes / self._sd[axis]
        return in_units_of_z


class Columns:
    """For any rows, x = (y, regressors) and the whitened instruments, both net of the controls.

    explained: the coefficients of x on the controls' basis.
    cross: the covariance of the whitened instruments with x.
    """

    def __init__(self, regressors: Regressors, instruments: Instruments) -> None:
        self.regressors, self._instruments = regressors, instruments
        self.sample, self.controls = regressors.sample, regressors.controls
        n, controls = self.controls.basis.shape
        self.y_mean = float(self.sample.mean(self.sample.y))
        self.size = size = 1 + regressors.count
        self.width = controls + size + instruments.count

        parts = blocks(n, self.width)
        self._kept = self._make(parts[0]) if len(parts) == 1 else None
        gram = np.sum([raw.T @ raw for raw in map(self._raw, parts)], axis=0) / n
        self._explained = gram[:controls, controls:]
        net_gram = gram[controls:, controls:] - self._explained.T @ self._explained
        self._whiten = instruments.whitening(net_gram[size:, size:])
        self.explained = self._explained[:, :size]
        self.cross = self._whiten.T @ net_gram[size:, :size]

    def _make(self, part: Part) -> Array:
        sample = self.sample
        y = sample.y[part, None] - self.y_mean
        columns = np.hstack([y, self.regressors.at(sample.z[part]), self._instruments[part]])
        return np.hstack([self.controls.basis[part], sample.weigh(columns, part)])

    def _raw(self, part: Part) -> Array:
        """The controls' basis, x and the instruments, side by side."""
        return self._make(part) if self._kept is None else self._kept[part]

    def __getitem__(self, part: Part) -> tuple[Array, Array]:
        raw, controls = self._raw(part), len(self._explained)
        net = raw[:, controls:] - raw[:, :controls] @ self._explained
        return net[:, : self.size], net[:, self.size :] @ self._whiten
