"""The prior variances under which a regression's data are most likely (empirical Bayes).

For y = X theta + noise, with theta ~ N(0, diag(lambda)) and noise of variance v, let
A = I + sqrt(lambda) X'X sqrt(lambda) / v and m = A^-1 sqrt(lambda) X'y / v. Then

    -2 log likelihood = log det A + n log v + (y'y - y'X sqrt(lambda) m) / v

and its derivative in log lambda_i is 1 - (A^-1)_ii - m_i^2 (MacKay 1992).
"""

from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.grids import Array

_MOST_STEPS = 30
# Of the log likelihood. A smaller gain changes no fit.
_TOLERANCE = 0.02
# Keeps A positive definite in floating point.
_MOST_SIGNAL_TO_NOISE = 1e12


class Regression(NamedTuple):
    """Sums of products: X'X, X'y for each of several y's, and y'y over all of those; from `rows` rows."""

    gram: Array
    cross: Array
    squares: float
    rows: float


class Hyperprior(NamedTuple):
    """Of parameters that are independent and normal, and at least `lowest`."""

    mean: Array
    sd: Array
    lowest: Array

    def joined(self, other: "Hyperprior") -> "Hyperprior":
        return Hyperprior(*map(np.append, self, other))


class Posterior(NamedTuple):
    """Of theta: its `mean`, a column for each y. `deviance` is -2 log likelihood, with its derivatives."""

    mean: Array
    root: Array
    """Its covariance is root' root."""
    deviance: float
    by_log_variance: Array
    by_log_noise: float


def posterior(regression: Regression, variances: Array, noise: float) -> Posterior:
    gram, cross, squares, rows = regression
    sd = np.sqrt(np.minimum(variances / noise, _MOST_SIGNAL_TO_NOISE / np.maximum(gram.diagonal(), 1e-100)))
    precision = gram * sd * sd[:, None]
    precision.flat[:: len(sd) + 1] += 1
    factor = scipy.linalg.cholesky(precision, lower=True, overwrite_a=True, check_finite=False)
    inverse = scipy.linalg.lapack.dtrtri(factor, lower=True)[0]
    half = inverse @ (sd[:, None] * cross)
    scaled, count = inverse.T @ half, cross.shape[1]
    left = max(squares - float(np.sum(half**2)), 0) / noise
    by_log_variance = count * (1 - np.vecdot(inverse.T, inverse.T)) - np.vecdot(scaled, scaled) / noise
    deviance = count * (2 * np.log(factor.diagonal()).sum() + rows * np.log(noise)) + left
    by_log_noise = count * rows - left - by_log_variance.sum()
    return Posterior(
        sd[:, None] * scaled, inverse * sd * np.sqrt(noise), deviance, by_log_variance, by_log_noise
    )


def most_likely(
    regression: Regression,
    loadings: Array,
    hyperprior: Hyperprior,
    start: Array,
    noise: float,
    least_noise: float,
) -> tuple[Array, float]:
    """The posterior mode of the parameters, which `loadings` takes to log lambda; and that of the noise.

    The noise is held where `least_noise` equals it.
    """
    # The likelihood is far more sharply curved in some parameters than in others.
    units = np.append(
        1 / np.sqrt(np.abs(loadings).max(axis=0) * np.sqrt((loadings**2).sum(axis=0)) / 10 + 1),
        min(3 / np.sqrt(regression.rows), 1),
    )

    def objective(scaled: Array) -> tuple[float, Array]:
        parameters, log_noise = np.split(scaled * units, [-1])
        found = posterior(
            regression, np.exp(np.minimum(loadings @ parameters, 50)), float(np.exp(log_noise[0]))
        )
        scores = (parameters - hyperprior.mean) / hyperprior.sd
        gradient = np.append(
            found.by_log_variance @ loadings + 2 * scores / hyperprior.sd, found.by_log_noise
        )
        return (found.deviance + scores @ scores) / 2, gradient * units / 2

    lowest = np.append(hyperprior.lowest, np.log(least_noise))
    highest = np.append(
        hyperprior.mean + 6 * hyperprior.sd, np.log(noise) + (0 if least_noise == noise else 20)
    )
    first = np.append(start, np.log(noise)) / units
    reference = objective(first)[0]
    best = (
        scipy.optimize.minimize(
            objective,
            first,
            jac=True,
            method="L-BFGS-B",
            bounds=scipy.optimize.Bounds(lowest / units, highest / units),
            options={"maxiter": _MOST_STEPS, "ftol": _TOLERANCE / max(abs(reference), 1)},
        ).x
        * units
    )
    return best[:-1], float(np.exp(best[-1]))
