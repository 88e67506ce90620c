"""The constant and the exogenous controls, which no operator penalises."""

import numpy as np

from regiv.core.blocks import Part
from regiv.core.data import Sample, as_columns
from regiv.core.grids import Array
from regiv.core.validation import InputError


def whitening(name: str, centred: Array) -> Array:
    """The symmetric matrix that gives standardised columns unit covariance, times their standardisation."""
    spread = np.sqrt((centred**2).mean(axis=0))
    scaled = centred / np.where(spread > 0, spread, 1)
    variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    if len(variances) and variances[0] < 1e-11:
        involved = ", ".join(str(i + 1) for i in np.flatnonzero(np.abs(axes[:, 0]) > 1e-4))
        raise InputError(f"{name} is constant or collinear (column {involved}); drop one of those columns")
    matrix: Array = (axes / np.sqrt(variances)) @ axes.T / spread[:, None]
    return matrix


class Controls:
    """`basis` spans the weighed constant and controls, and basis' basis / n is the identity."""

    def __init__(self, sample: Sample, intercept: bool = True) -> None:
        n = len(sample.y)
        columns = np.empty((n, 0)) if sample.controls is None else as_columns(sample.controls)
        self._sample, self._intercept = sample, intercept
        self._mean = sample.mean(columns) * intercept
        self._whitening = whitening("controls", sample.weigh(columns - self._mean))
        self.basis = sample.weigh(self.at(columns, n))

    def at(self, values: Array | None, count: int) -> Array:
        """The basis at other values of the controls; by default at their means."""
        basis = np.ones((count, self._intercept + len(self._mean)))
        basis[:, int(self._intercept) :] = (
            0 if values is None else (values.reshape(count, -1) - self._mean) @ self._whitening
        )
        return basis

    def slopes(self) -> Array:
        """The change in the basis for one unit of each control."""
        return np.hstack([np.zeros((len(self._mean), int(self._intercept))), self._whitening])

    def explain(self, values: Array) -> Array:
        """The coefficients of a regression of these columns on the basis."""
        coefficients: Array = self._sample.weigh(self.basis).T @ values / len(values)
        return coefficients

    def residuals(self, values: Array, explained: Array, part: Part = slice(None)) -> Array:
        """What that regression leaves of these rows, weighed."""
        weighed = self._sample.weigh(values[part], part)
        return weighed - self.basis[part] @ explained if explained.size else weighed

    def leverage(self, part: Part) -> Array:
        leverage: Array = (self.basis[part] ** 2).sum(axis=1) / len(self.basis)
        return leverage
