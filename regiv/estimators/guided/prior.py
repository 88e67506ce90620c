"""The prior on the nonlinear part of phi: a basis whose coefficients are independent, with one variance."""

from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.estimators.operators.two_stage.scalar_regressors import ScalarFeatures

# Splines of unit roughness give the k-th smoothest function a variance of about k^-4. The prior has k^-5.
_DECAY = 1.25
# Skewness is judged at this normal score, and counts fully from that of a lognormal with this sigma.
_SKEW_SCORE = 1.5
_FULL_SKEW = 0.8


class Prior(NamedTuple):
    """basis: the splines' coefficients for each of its functions, the smoothest first.

    y_variance: that of y, net of the controls. Prior variances are multiples of it, so units do not matter.
    """

    basis: Array
    y_variance: float


def prior_of(features: ScalarFeatures) -> Prior:
    columns, splines = features.columns, features.basis
    basis = nonlinear_basis(columns)
    if splines.dimension == 1:
        further = splines.through(_functions_of_the_logarithm(features.sample.z, splines.knots[:, 0]))
        # B B' is the prior covariance of both sets together. B is then rotated to put the smoothest first.
        basis = np.linalg.qr(np.hstack([basis[:, ::-1], further]).T)[1].T
        basis = (basis @ np.linalg.eigh(basis.T @ _spline_covariance(columns) @ basis)[1])[:, ::-1]
    return Prior(basis, max(columns.covariance[0, 0], 1e-300))


def nonlinear_basis(columns: Columns) -> Array:
    """The splines' coefficients for their principal components net of a line, the smoothest first.

    A component whose variance is the share r of the largest is scaled to have variance r^decay.
    """
    variances, axes = np.linalg.eigh(_spline_covariance(columns))
    largest = max(variances[-1], 1e-300)
    basis: Array = axes * np.maximum(variances / largest, 0) ** ((_DECAY - 1) / 2) / np.sqrt(largest)
    return basis[:, ::-1]


def _spline_covariance(columns: Columns) -> Array:
    """Net of the controls and of z."""
    covariance, first = columns.covariance, 1 + columns.regressors.dimension
    z, splines = slice(1, first), slice(first, None)
    net: Array = covariance[splines, splines] - covariance[splines, z] @ np.linalg.solve(
        covariance[z, z], covariance[z, splines]
    )
    return net


def _functions_of_the_logarithm(z: Array, knots: Array) -> Array:
    """At the knots, smooth functions of the logarithm that makes a skewed z about symmetric.

    Such a regressor, as an income is, has its curvature in the bulk of the data, where a prior on
    roughness expects no more than in the long tail. The functions fade to nothing as z becomes symmetric.
    """
    low, middle, high = np.quantile(z, scipy.special.ndtr([-_SKEW_SCORE, 0, _SKEW_SCORE]))
    if low == middle or middle == high or middle - low == high - middle:
        return np.empty((len(knots), 0))
    # For a shifted lognormal these are exactly its sigma, and the distance from its origin to its median.
    ratio = (high - middle) / (middle - low)
    sigma, sign = abs(np.log(ratio)) / _SKEW_SCORE, np.sign(ratio - 1)
    distance = max(high - middle, middle - low) / np.expm1(_SKEW_SCORE * sigma)
    along = sign * (knots - middle)
    scores = np.log1p(along / max(distance, -1.01 * along.min())) / sigma
    j = np.arange(2, len(knots))
    cosines = (
        1.5 * (j / 2) ** (-2 * _DECAY) * np.cos(np.pi * np.outer((scores - scores.min()) / np.ptp(scores), j))
    )
    functions: Array = min(sigma / _FULL_SKEW, 1) ** 2 * np.column_stack([scores, cosines])
    return functions
