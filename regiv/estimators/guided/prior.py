"""The prior on the nonlinear part of phi: a basis whose coefficients are independent, with one variance."""

from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.grids import Array, quantiles
from regiv.estimators.guided import constants
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.estimators.operators.two_stage.scalar_regressors import ScalarFeatures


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
    return Prior(np.ascontiguousarray(basis), max(columns.covariance[0, 0], constants.TINY))


def nonlinear_basis(columns: Columns) -> Array:
    """The splines' coefficients for their principal components net of a line, the smoothest first.

    A component whose variance is the share r of the largest is scaled to have variance r^DECAY.
    """
    variances, axes = np.linalg.eigh(_spline_covariance(columns))
    largest = max(variances[-1], constants.TINY)
    basis: Array = axes * np.maximum(variances / largest, 0) ** ((constants.DECAY - 1) / 2) / np.sqrt(largest)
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
    low, middle, high = quantiles(z, scipy.special.ndtr([-constants.SKEW_SCORE, 0, constants.SKEW_SCORE]))
    if low == middle or middle == high or middle - low == high - middle:
        return np.empty((len(knots), 0))
    # For a shifted lognormal these are exactly its sigma, and the distance from its origin to its median.
    ratio = (high - middle) / (middle - low)
    sigma, sign = abs(np.log(ratio)) / constants.SKEW_SCORE, np.sign(ratio - 1)
    distance = max(high - middle, middle - low) / np.expm1(constants.SKEW_SCORE * sigma)
    along = sign * (knots - middle)
    scores = np.log1p(along / max(distance, -(1 + constants.ORIGIN_MARGIN) * along.min())) / sigma
    j = np.arange(2, len(knots))
    cosines = np.cos(np.pi * np.outer((scores - scores.min()) / np.ptp(scores), j))
    sd = constants.LOG_COSINE_SD * (j / 2) ** (-2 * constants.DECAY)
    weight = min(sigma / constants.FULL_SKEW, 1) ** constants.SKEW_POWER
    functions: Array = weight * np.column_stack([scores, sd * cosines])
    return functions
