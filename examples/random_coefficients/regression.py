"""A regression whose coefficients are drawn afresh for each sample, and grow in number with it."""

import numpy as np

import regiv


def dense(n, rng, share=0.5, signal=2.0):
    """There are `share` * n regressors, and `signal` is the variance that they explain."""
    count = round(share * n)
    beta = rng.normal(scale=np.sqrt(signal / count), size=count)

    def draw(rows):
        z = rng.standard_normal((rows, count))
        return z @ beta + rng.standard_normal(rows), z

    (y, z), (new_y, new_z) = draw(n), draw(500)
    sample = regiv.Sample(y, z, extra={"new_y": new_y, "new_z": new_z})
    return sample, regiv.Truth(functionals={"beta": beta})


def least_squares(sample, request):
    return regiv.Estimate(functionals={"beta": np.linalg.lstsq(sample.z, sample.y)[0]})


def r_squared(estimate, sample, truth):
    """On rows that the estimator has not used."""
    errors = sample.extra["new_y"] - sample.extra["new_z"] @ estimate.functionals["beta"]
    return 1 - np.mean(errors**2) / np.var(sample.extra["new_y"])


r_squared.better = "higher"
