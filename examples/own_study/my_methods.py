"""An estimator and a metric of one's own."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermevander


@dataclass(frozen=True)
class Sieve:
    """Two-stage least squares on polynomials. A wrapper around another library has the same shape."""

    degree: int = 3

    def fit(self, sample, request):
        instruments = hermevander(sample.w, self.degree + 2)
        fitted = instruments @ np.linalg.lstsq(instruments, hermevander(sample.z, self.degree))[0]
        return hermevander(request.grid, self.degree) @ np.linalg.lstsq(fitted, sample.y)[0]


@dataclass(frozen=True)
class ErrorAt:
    """The squared error at one point."""

    point: float = 0.0

    def __call__(self, curve, truth):
        return np.interp(self.point, truth.grid, curve - truth.phi) ** 2
