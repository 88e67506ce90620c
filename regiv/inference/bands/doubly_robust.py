"""A doubly robust interval for the average derivative, which the default interval always contains.

Linear IV averages phi' with weights that the first stage sets, so curvature that the fit misses biases it.
Let the first stage be a location shift: Z = m(W) + V, with V independent of W. Then E[Y | W] = G(m) for
G(m) = E phi(m + V), and whatever phi and the confounding are,

    E phi'(Z) = E G'(m) = E[q(m) Y]        where q = -(log of the density of m)'.

Here q is the cubic with mean(q m^k) = k mean(m^(k-1)) for k up to 3, which is exact for a cubic G. The fit's
average derivative plus mean(q * residual) is therefore right if either the fit or the location shift is. It
is the debiased estimate of Chernozhukov, Newey and Singh (2022), with this q as the Riesz representer.
For a normal m, q is linear IV's own instrument, and nothing changes.

If the variance of V moves with m at the rate h, a term c z^2 in phi adds c h m to G. That is no slope of
phi, so h times the coefficient of m^2 in G is taken off the estimate. Finer features of phi can cancel that
coefficient. So where nothing else allows for them, h times the c that U could hide counts as noise too.
"""

from collections.abc import Iterator
from typing import cast

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.core.sample import as_columns
from regiv.core.stacking import PerSample, in_a_column, times
from regiv.inference.fitted import Pilot

# Degree 2 mends a skewed first stage, and 3 also one that is flatter or more peaked than the normal.
DEGREE = 3
# The term h c is shrunk by 1 - k / t^2 for the t statistic of h and for that of c, with these k. Where
# either is only noise, it would lengthen the interval for nothing.
RATE_SHRINKAGE, CURVATURE_SHRINKAGE = 2.0, 0.5


def doubly_robust_interval(
    pilot: Pilot, linear_map: LinearMap, critical: float, hidden: PerSample
) -> tuple[Array, Array]:
    """The lower and upper limit, for a map that is an average derivative.

    hidden: the root mean square of curvature that is still to be allowed for.
    """
    fitted, problem, sample = pilot.fitted, pilot.fitted.problem, pilot.fitted.features.sample
    free, sampling = cast(Array, linear_map.free)[..., 0, :], cast(Array, linear_map.sampling)[..., 0]
    # Each row's instrument for this slope, which is m up to its scale; and its residual, then with the
    # corrections that a variance needs.
    linear, residuals, corrected = np.empty((3, *sample.y.shape))
    for part, rows in zip(problem.parts, problem.rows(), strict=True):
        linear[part] = times(cast(Array, rows.free), free)
        residuals[part], corrected[part] = rows.y - times(rows.a, fitted.coordinates), fitted.residuals(rows)
    roots = sample.weigh(np.ones(problem.n))
    # The index is m in units of its standard deviation, which is 1 / scale.
    scale = np.sqrt(_inner(linear, linear) / problem.n)
    index = np.divide(linear, scale * roots, out=np.zeros_like(linear), where=roots > 0)

    def in_parts(values: Array) -> Iterator[Array]:
        return (values[part][..., None] for part in problem.parts)

    def kept(estimate: Array, influence: Array, shrinkage: float) -> Array:
        noise = shrinkage * problem.errors.variances(in_parts(influence))
        is_clear = estimate**2 > noise
        return np.asarray(1 - np.divide(noise, estimate**2, out=np.ones_like(noise), where=is_clear))

    # Row k of the inverse, times the powers, gives the coefficient of index^k in a cubic regression, as a
    # mean of its product with the outcome.
    powers = np.polynomial.polynomial.polyvander(index, DEGREE) * roots[:, None]
    gram = powers.mT @ powers / problem.n
    inverse = np.linalg.pinv(gram, 1e-15)
    derivatives = np.arange(1, DEGREE + 1) * gram[..., 0, :-1]
    representer = scale * times(powers, times(inverse[..., 1:, :].mT, derivatives))

    z = as_columns(sample.z)[..., linear_map.averaged_axis]
    centred = z - in_a_column(sample.mean(z))
    rate, of_the_rate = _rate_of_the_variance(scale * centred - index, index, roots)
    to_curvature = scale / problem.n * times(powers, inverse[..., 2, :])
    curvature = _inner(to_curvature, residuals)
    share_of_the_rate = kept(rate, of_the_rate, RATE_SHRINKAGE)
    share = share_of_the_rate * kept(curvature, to_curvature * corrected, CURVATURE_SHRINKAGE)
    representer -= share * rate * problem.n * to_curvature

    # The linear part's moment is zero, but for the bias of many instruments that the fit has taken out.
    estimate = fitted.value(linear_map) + _inner(representer - linear, residuals) / problem.n
    influence = representer * corrected / problem.n + sampling - (share > 0) * curvature * of_the_rate
    stretch = problem.errors.student(in_parts(sample.weigh(representer))).stretch(critical)
    half_width = critical * stretch * np.sqrt(problem.errors.variances(in_parts(influence)))
    # For a normal z, c z^2 has the standard deviation c sqrt(2) var(z). In the units of z, h is rate / scale.
    sd_of_c = in_a_column(hidden / (np.sqrt(2) * sample.mean(centred**2)))
    half_width = np.hypot(half_width, critical * share_of_the_rate * rate / scale * sd_of_c)
    return estimate - half_width, estimate + half_width


def _inner(first: Array, second: Array) -> Array:
    """The sum of their products over the rows, in a column."""
    return in_a_column(np.vecdot(first, second))


def _rate_of_the_variance(v: Array, index: Array, roots: Array) -> tuple[Array, Array]:
    """The slope h of v^2 on the index, and each row's influence on it."""
    weights = roots**2 / len(roots)
    squares = v**2 - _inner(weights, v**2)
    rate = _inner(weights, index * squares)
    return rate, weights * index * (squares - rate * index)
