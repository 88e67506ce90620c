"""An estimator and a metric of one's own."""

import numpy as np
from numpy.polynomial.hermite_e import hermevander


def sieve(sample, request, degree=3):
    """Two-stage least squares on polynomials. A wrapper around another library has the same shape."""
    instruments = hermevander(sample.w, degree + 2)
    fitted = instruments @ np.linalg.lstsq(instruments, hermevander(sample.z, degree))[0]
    return hermevander(request.grid, degree) @ np.linalg.lstsq(fitted, sample.y)[0]


def error_at(curve, truth, point=0.0):
    """The squared error at one point."""
    return np.interp(point, truth.grid, curve - truth.phi) ** 2


error_at.better = "lower"
