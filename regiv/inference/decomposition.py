"""The moments K = mean(b a') and r = mean(y b), and the singular value decomposition of K."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from regiv.core.features import Rows
from regiv.core.grids import Array
from regiv.core.stacking import common

# Singular values below this share of the largest are rounding error.
_RANK_TOLERANCE = 1e-13


class Spectrum(NamedTuple):
    """K = U diag(s) V' and c = U'r. U and V are complete bases, padded with zeros to one size, as is s."""

    s: Array
    c: Array
    U: Array
    V: Array
    eigenvalues: Array
    rank: int


def cross_moments(all_rows: Iterable[Rows]) -> Array:
    """mean((y, a) b') from blocks of rows."""
    count = 0
    total: Array = np.zeros(())
    for y, a, b, *_ in all_rows:
        count += y.shape[-1]
        sums = [y[..., None, :].astype(b.dtype, copy=False) @ b, a.mT @ b]
        total = total + np.concatenate(sums, axis=-2, dtype=float)
    return total / count


def decompose(moments: Array) -> Spectrum:
    """From the `cross_moments`."""
    r, transposed = moments[..., :1, :], moments[..., 1:, :]
    right, values, left = np.linalg.svd(transposed)
    *samples, p, q = transposed.shape
    size = max(p, q)
    s, u, v = np.zeros((*samples, size)), np.zeros((*samples, q, size)), np.zeros((*samples, p, size))
    s[..., : min(p, q)] = values * (values > _RANK_TOLERANCE * values[..., :1])
    u[..., :q], v[..., :p] = left.mT, right
    return Spectrum(s, (r @ u)[..., 0, :], u, v, s * s, common((s > 0).sum(axis=-1)))
