"""The prior on the nonlinear part of phi: a basis whose coefficients are independent, with one variance."""

from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.blocks import side_by_side
from regiv.core.grids import Array
from regiv.core.rounding import varies
from regiv.core.sample import as_columns
from regiv.core.stacking import PerSample, common
from regiv.core.validation import InputError
from regiv.estimators.guided import constants
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.estimators.operators.two_stage.scalar_regressors import ScalarFeatures


class Prior(NamedTuple):
    """basis: the splines' coefficients for each of its functions, the smoothest first.

    y_variance: that of y, net of the controls. Prior variances are multiples of it, so units do not matter.
    """

    basis: Array
    y_variance: PerSample


def prior_of(features: ScalarFeatures) -> Prior:
    columns, splines = features.columns, features.basis
    if not varies(features.sample.y, axis=-1).all():
        raise InputError("y is constant in this sample; it must vary")
    basis = nonlinear_basis(columns)
    if splines.dimension == 1:
        z = as_columns(features.sample.z)[..., 0]
        further = splines.through(_functions_of_the_logarithm(z, splines.knots[..., 0]))
        # B B' is the prior covariance of both sets together. B is then rotated to put the smoothest first.
        basis = np.asarray(np.linalg.qr(side_by_side(basis[..., ::-1], further).mT, mode="r")).mT
        basis = (basis @ np.linalg.eigh(basis.mT @ _spline_covariance(columns) @ basis)[1])[..., ::-1]
    return Prior(np.ascontiguousarray(basis), np.maximum(columns.covariance[..., 0, 0], constants.TINY))


def nonlinear_basis(columns: Columns) -> Array:
    """The splines' coefficients for their principal components net of a line, the smoothest first.

    A component whose variance is the share r of the largest is scaled to have variance r^DECAY.
    """
    variances, axes = np.linalg.eigh(_spline_covariance(columns))
    largest = np.maximum(variances[..., -1:], constants.TINY)
    sizes = np.maximum(variances / largest, 0) ** ((constants.DECAY - 1) / 2) / np.sqrt(largest)
    basis: Array = axes * sizes[..., None, :]
    return basis[..., ::-1]


def _spline_covariance(columns: Columns) -> Array:
    """Net of the controls and of z."""
    covariance, first = columns.covariance, 1 + columns.regressors.dimension
    z, splines = slice(1, first), slice(first, None)
    on_z = np.linalg.solve(covariance[..., z, z], covariance[..., z, splines])
    net: Array = covariance[..., splines, splines] - covariance[..., splines, z] @ on_z
    return net


def _functions_of_the_logarithm(z: Array, knots: Array) -> Array:
    """At the knots, smooth functions of the logarithm that makes a skewed z about symmetric.

    Such a regressor, as an income is, has its curvature in the bulk of the data, where a prior on
    roughness expects no more than in the long tail. The functions fade to nothing as z becomes symmetric.
    """
    shares = scipy.special.ndtr([-constants.SKEW_SCORE, 0, constants.SKEW_SCORE])
    low, middle, high = np.quantile(z, shares, axis=-1, keepdims=True)
    below, above = middle - low, high - middle
    if common(((below == 0) | (above == 0) | (below == above))[..., 0]):
        return np.empty((*knots.shape, 0))
    # For a shifted lognormal these are exactly its sigma, and the distance from its origin to its median.
    sigma = np.abs(np.log(above / below)) / constants.SKEW_SCORE
    distance = np.maximum(above, below) / np.expm1(constants.SKEW_SCORE * sigma)
    along = np.sign(above - below) * (knots - middle)
    least_distance = -(1 + constants.ORIGIN_MARGIN) * along.min(axis=-1, keepdims=True)
    scores = (np.log1p(along / np.maximum(distance, least_distance)) / sigma)[..., None]
    places = (scores - scores.min(axis=-2, keepdims=True)) / np.ptp(scores, axis=-2, keepdims=True)
    j = np.arange(2, knots.shape[-1])
    sd = constants.LOG_COSINE_SD * (j / 2) ** (-2 * constants.DECAY)
    weight = np.minimum(sigma / constants.FULL_SKEW, 1) ** constants.SKEW_POWER
    functions: Array = weight[..., None] * side_by_side(scores, sd * np.cos(np.pi * places * j))
    return functions
