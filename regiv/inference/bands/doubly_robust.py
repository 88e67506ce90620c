"""A doubly robust interval for the average derivative, which the default interval always contains.

Linear IV averages phi' with weights that the first stage sets, so curvature that the fit misses biases it.
Let the first stage be a location shift: Z = m(W) + V, with V independent of W. Then E[Y | W] = G(m) for
G(m) = E phi(m + V), and whatever phi and the confounding are,

    E phi'(Z) = E G'(m) = E[q(m) Y]        where q = -(log of the density of m)'.

Here q is the cubic with mean(q m^k) = k mean(m^(k-1)) for k up to 3, which is exact for a cubic G. The fit's
average derivative plus mean(q * residual) is therefore right if either the fit or the location shift is. It
is the debiased estimate of Chernozhukov, Newey and Singh (2022), with this q as the Riesz representer.
For a normal m, q is linear IV's own instrument, and nothing changes.
"""

from collections.abc import Iterator
from typing import cast

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.inference.fitted import Pilot

# Degree 2 mends a skewed first stage, and 3 also one that is flatter or more peaked than the normal.
DEGREE = 3


def doubly_robust_interval(pilot: Pilot, linear_map: LinearMap, critical: float) -> tuple[Array, Array]:
    """The lower and upper limit, for a map that is an average derivative."""
    fitted, problem, sample = pilot.fitted, pilot.fitted.problem, pilot.fitted.features.sample
    free, sampling = cast(Array, linear_map.free)[0], cast(Array, linear_map.sampling)[:, 0]
    # Each row's instrument for this slope, which is m up to its scale; and its residual, then with the
    # corrections that a variance needs.
    linear, residuals, corrected = np.empty((3, problem.n))
    for part, rows in zip(problem.parts, problem.rows(), strict=True):
        linear[part] = rows.free @ free
        residuals[part], corrected[part] = rows.y - rows.a @ fitted.coordinates, fitted.residuals(rows)
    roots = sample.weigh(np.ones(problem.n))
    scale = np.sqrt(np.mean(linear**2))
    index = np.divide(linear, scale * roots, out=np.zeros(problem.n), where=roots > 0)
    representer = scale * _riesz_representer(index, roots)

    def in_parts(values: Array) -> Iterator[Array]:
        return (values[part, None] for part in problem.parts)

    # The linear part's moment is zero, but for the bias of many instruments that the fit has taken out.
    estimate = fitted.value(linear_map) + np.mean((representer - linear) * residuals)
    influence = representer * corrected / problem.n + sampling
    stretch = problem.errors.student(in_parts(sample.weigh(representer))).stretch(critical)
    half_width = critical * stretch * np.sqrt(problem.errors.variances(in_parts(influence)))
    return estimate - half_width, estimate + half_width


def _riesz_representer(index: Array, roots: Array) -> Array:
    """q at each row, times the root of that row's weight."""
    powers = roots[:, None] * np.vander(index, DEGREE + 1, increasing=True)
    gram = powers.T @ powers / len(index)
    mean_derivatives = np.append(0, np.arange(1, DEGREE + 1) * gram[0, :-1])
    representer: Array = powers @ np.linalg.lstsq(gram, mean_derivatives)[0]
    return representer
