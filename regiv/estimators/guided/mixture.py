"""The update by the instrument, which shrinks toward the control-function estimate as far as it agrees.

The penalised part of phi has coefficients theta, whose prior is a mixture of Gaussians:

    theta = share * (the control-function estimate) + deviation

In each component the share is 1 or 0, and the deviation has one of a few variances. The instrument's moments
c = K theta + noise, which the control-function regression has not used, update each component and its
weight. The estimate is the posterior mean.
"""

import itertools
from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.core.stacking import PerSample, diagonal_matrix, in_a_column, in_a_matrix, quadratic_form, times
from regiv.estimators.guided import constants


def _components() -> tuple[Array, Array, Array]:
    """Each one's share, the variance of its deviation over that of y, and its relative prior weight."""
    variances = constants.DEVIATION_VARIANCES
    of_shares = [constants.ODDS_OF_SHARING, 1.0]
    of_variances = [constants.ODDS_OF_NO_DEVIATION * len(variances)] + [1.0] * len(variances)
    share, variance = np.array(list(itertools.product([1.0, 0.0], [0.0, *variances]))).T
    return share, variance, np.outer(of_shares, of_variances).ravel()


class Mixture(NamedTuple):
    """For each component: its share, its log posterior weight, theta's two moments, and d mean / d c."""

    shares: Array
    log_weights: Array
    means: Array
    covariances: Array
    responses: Array

    def average(self, values: Array, instrument_only: bool = False) -> Array:
        """Of anything that each component has."""
        is_counted = (self.shares == 0) | (not instrument_only)
        weights = scipy.special.softmax(np.where(is_counted, self.log_weights, -np.inf), axis=-1)
        averages = times(values.reshape(*weights.shape, -1).mT, weights)
        return averages.reshape(weights.shape[:-1] + values.shape[weights.ndim :])


def updated(
    mean: Array, covariance: Array, y_variance: PerSample, operator: Array, c: Array, noise: Array
) -> Mixture:
    """Gaussian conditioning on c = operator @ theta + independent errors of variance `noise`.

    `mean` and `covariance` are the control-function estimate's.
    """
    shares, variances, weights = _components()
    # These gain an axis for the components.
    mean, c, noise = mean[..., None, :], c[..., None, :], noise[..., None, :]
    covariance, operator = covariance[..., None, :, :], operator[..., None, :, :]

    means = shares[:, None] * mean
    deviations = in_a_matrix(variances * in_a_column(y_variance)) * np.eye(mean.shape[-1])
    covariances = in_a_matrix(shares) * covariance + deviations
    with_c = covariances @ operator.mT
    predicted = operator @ with_c + diagonal_matrix(noise)
    inverse, innovations = np.linalg.inv(predicted), c - times(operator, means)
    deviances = quadratic_form(inverse, innovations) + np.linalg.slogdet(predicted)[1]
    responses = with_c @ inverse
    return Mixture(
        np.broadcast_to(shares, deviances.shape),
        np.log(weights) - deviances / 2,
        means + times(responses, innovations),
        covariances - responses @ with_c.mT,
        responses,
    )
