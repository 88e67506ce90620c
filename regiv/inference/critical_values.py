"""Critical values for normal errors: at a point, along a path, and in the presence of a bias."""

import numpy as np
import scipy

from regiv.core.grids import Array


def pointwise_critical_value(level: float) -> float:
    return float(scipy.special.ndtri(0.5 + level / 2))


def uniform_critical_value(variances: Array, neighbour_covariances: Array, level: float) -> Array:
    """A bound on the quantile of the largest |t| along a path, from the expected number of crossings.

    |t| starts above k with probability 2 Phi(-k), and climbs past it between neighbours with correlation
    cos(theta) with probability at most 4 T(k, tan(theta / 2)), for Owen's T. The bound needs no random
    draws, so a band depends on neither a seed nor the order of the rows. It comes in a column.
    """
    sd = np.sqrt(np.maximum(variances, 1e-300))
    correlations = np.minimum(np.abs(neighbour_covariances / sd[..., 1:] / sd[..., :-1]), 1)
    angles = np.arccos(correlations)
    slopes = np.tan(angles / 2)

    # T(k, a) <= arctan(a) exp(-k^2 / 2) / (2 pi) gives a k that is too large. The logarithm of the bound is
    # concave, so Newton's method descends from there. Each sample of a stack stops when it has settled.
    k = np.sqrt(2 * np.log((1 + angles.sum(axis=-1, keepdims=True) / np.pi) / (1 - level)))
    is_moving = np.ones(k.shape, bool)
    while is_moving.any():
        crossings = 4 * scipy.special.owens_t(k, slopes).sum(axis=-1, keepdims=True)
        chance = 2 * scipy.special.ndtr(-k) + crossings
        rates = 2 + 2 * scipy.special.erf(k * slopes / np.sqrt(2)).sum(axis=-1, keepdims=True)
        step = np.log(chance / (1 - level)) * chance / (rates * np.exp(-(k**2) / 2) / np.sqrt(2 * np.pi))
        k, is_moving = k + is_moving * step, is_moving & (np.abs(step) > 1e-5)
    return np.asarray(k)


def bias_aware_half_width(bias: Array, sd: Array, critical: Array | float) -> Array:
    """What |bias + sd N(0, 1)| exceeds as rarely as |N(0, 1)| exceeds `critical`."""
    ratio, tail = np.minimum(np.abs(bias) / np.maximum(sd, 1e-150), 10), 2 * scipy.special.ndtr(-critical)
    # The half-width is the bias plus k sd, where Phi(-k) + Phi(-k - 2 ratio) = tail. Newton's method finds k.
    k = np.maximum(critical - ratio, -scipy.special.ndtri(tail))
    for _ in range(4):
        excess = scipy.special.ndtr(-k) + scipy.special.ndtr(-k - 2 * ratio) - tail
        k = k + excess * np.sqrt(2 * np.pi) / (np.exp(-(k**2) / 2) + np.exp(-((k + 2 * ratio) ** 2) / 2))
    half_width: Array = np.abs(bias) + k * sd
    return half_width
