"""The prior on the bends of phi, which are its departure from a line."""

import numpy as np
import scipy

from regiv.core.features import Guess
from regiv.core.grids import Array
from regiv.estimators.operators.two_stage.columns import Columns

# Splines of unit roughness give the k-th smoothest bend a variance of about k^-4. The prior has k^-5.
_DECAY = 1.25
# Skewness is judged at this normal score, and counts fully from that of a lognormal with this sigma.
_SKEW_SCORE = 1.5
_FULL_SKEW = 0.8


def _beyond_lines(columns: Columns) -> Array:
    """The covariance of the splines, net of the controls and of z."""
    covariance, first = columns.covariance, 1 + columns.regressors.dimension
    z, splines = slice(1, first), slice(first, None)
    net: Array = covariance[splines, splines] - covariance[splines, z] @ np.linalg.solve(
        covariance[z, z], covariance[z, splines]
    )
    return net


def prior(columns: Columns, others: Array | None) -> Guess:
    """`others` are further bends to expect: the splines' coefficients for each, at about unit variance."""
    covariance = _beyond_lines(columns)
    variances, axes = np.linalg.eigh(covariance)
    largest, count = max(variances[-1], 1e-300), len(variances)
    bends = axes * np.maximum(variances / largest, 0) ** ((_DECAY - 1) / 2) / np.sqrt(largest)
    if others is not None:
        # The same prior covariance as both sets together, with the smoothest last.
        bends = np.linalg.qr(np.hstack([bends, others]).T)[1].T
        bends = bends @ np.linalg.eigh(bends.T @ covariance @ bends)[1]
    return Guess(
        bends[:, ::-1], max(columns.covariance[0, 0], 1e-300), np.zeros(count), np.zeros((count, count))
    )


def functions_of_the_logarithm(z: Array, knots: Array) -> Array:
    """At the knots, smooth functions of the logarithm that makes a skewed z about symmetric.

    Such a regressor, as an income is, has its bends in the bulk of the data, where a prior on roughness
    expects no more than in the long tail. The functions fade to nothing as z becomes symmetric.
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
