"""The moments K = mean(b a') and r = mean(y b), and the singular value decomposition of K."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from regiv.core.features import Rows
from regiv.core.grids import Array
from regiv.core.stacking import common, padded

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


def _by_eigenvectors(transposed: Array) -> tuple[Array, Array, Array]:
    """As np.linalg.svd, in three fifths of the time: U from K K', and then V s = K'U.

    It is exact for a K that differs by 1e-8 s_1, which is less than single precision has changed it already.
    """
    gram = transposed.mT @ transposed
    # A shift leaves the eigenvectors as they are, and LAPACK then spends no time on rounding errors.
    diagonal = np.einsum("...ii->...i", gram)
    diagonal += diagonal.max(axis=-1, keepdims=True)
    left = np.linalg.eigh(gram)[1][..., ::-1]
    scaled = transposed @ left[..., : transposed.shape[-2]]
    values = np.minimum.accumulate(np.sqrt(np.vecdot(scaled.mT, scaled.mT)), axis=-1)
    return scaled / np.where(values > 0, values, 1)[..., None, :], values, left.mT


def _of_a_covariance(matrix: Array) -> tuple[Array, Array, Array]:
    """As np.linalg.svd, in half the time: K = mean(a a') has U = V, and its eigenvalues are s."""
    # With the largest variances first, LAPACK keeps the digits of columns that are in small units.
    order = np.argsort(-np.linalg.diagonal(matrix), stable=True)
    ordered = np.take_along_axis(np.take_along_axis(matrix, order[..., None], -2), order[..., None, :], -1)
    values, axes = (own[..., ::-1] for own in np.linalg.eigh(ordered))
    axes = np.take_along_axis(axes, order.argsort()[..., None], -2)
    return axes, np.maximum(values, 0), axes.mT


def decompose(moments: Array, in_single_precision: bool, is_symmetric: bool) -> Spectrum:
    """From the `cross_moments`. For features `in_single_precision`, V has still to be `completed`."""
    r, transposed = moments[..., :1, :], moments[..., 1:, :]
    of_doubles = _of_a_covariance if is_symmetric else np.linalg.svd
    right, values, left = (_by_eigenvectors if in_single_precision else of_doubles)(transposed)
    size = max(transposed.shape[-2:])
    s = padded(values * (values > _RANK_TOLERANCE * values[..., :1]), size)
    u, v = padded(left.mT, size), padded(right, size)
    return Spectrum(s, (r @ u)[..., 0, :], u, v, s * s, common((s > 0).sum(axis=-1)))


def completed(v: Array, rank: int) -> Array:
    """The orthonormal basis that starts with the first `rank` columns, but for their rounding errors."""
    basis, triangle = np.linalg.qr(v[..., :rank], "complete")
    basis[..., :rank] *= np.copysign(1, np.linalg.diagonal(triangle))[..., None, :]
    return padded(basis, v.shape[-1])
