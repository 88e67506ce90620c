"""How the instruments move the linear part of the regressors, and whether that is more than noise."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from regiv.core.features import Slopes
from regiv.core.grids import Array
from regiv.estimators.operators.columns import Columns
from regiv.estimators.operators.controls import whitening
from regiv.inference.errors import errors_of

# With one instrument and independent rows, this is F > 10.8.
_RELEVANCE_LEVEL = 0.001
_LEAST_SPARE_SHARE = 0.1


class FirstStage:
    """The canonical correlations of z with the whitened instruments.

    directions: (x's columns, regressors); the combinations of z, each of unit variance.
    instruments: an orthonormal basis, whose column k is the combination that moves direction k.
    strength: the covariance of each such pair, largest first.
    """

    def __init__(self, columns: Columns) -> None:
        self._columns, dimension = columns, columns.regressors.dimension
        self._parts = columns.sample.parts(columns.width)
        linear, unit_z = slice(1, 1 + dimension), whitening("z", columns.regressors.net_z)
        self.instruments, strength, right = np.linalg.svd(columns.cross[:, linear] @ unit_z)
        self.directions = np.zeros((columns.size, dimension))
        self.directions[linear] = unit_z @ right.T
        self.strength = np.append(strength, np.zeros(dimension - len(strength)))

    @cached_property
    def slopes(self) -> Slopes:
        return Slopes(self.strength, np.array([self._noise(k) for k in range(len(self.strength))]))

    def _noise(self, k: int) -> float:
        """What strength k would stay below if the instruments from the k-th on did not move direction k.

        Its square would then be the squared norm of noise with some covariance C: about trace(C) times
        an F with trace(C)^2 / trace(C^2) degrees of freedom.
        """
        if k >= len(self.instruments):
            return np.inf
        columns, errors = self._columns, errors_of(self._columns.sample)
        n, controls = columns.controls.basis.shape
        covariance = errors.covariance(self._scores(k))
        # Fitting d instruments uses up d rows, or d whole clusters if they vary only between clusters.
        used = errors.variances(columns[part][1] for part in self._parts).sum() / n
        spare = n - controls - used
        if spare < _LEAST_SPARE_SHARE * n:
            return np.inf
        if not (trace := covariance.trace()):
            return 0.0
        degrees = trace**2 / np.sum(covariance**2)
        critical = errors.mean_square_quantile(degrees, 1 - _RELEVANCE_LEVEL, spare)
        return float(np.sqrt(trace / (n * spare) * critical))

    def _scores(self, k: int) -> Iterator[Array]:
        for part in self._parts:
            x, whitened = self._columns[part]
            b = whitened @ self.instruments[:, k:]
            # The first stage's residual, not z itself: a strong instrument is then seen in few rows.
            yield (x @ self.directions[:, k] - b[:, 0] * self.strength[k])[:, None] * b
