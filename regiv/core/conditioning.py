"""Columns that are nearly collinear, as the powers of a year are, told from those that are redundant.

A covariance matrix loses half the digits, so it cannot tell the two apart. Whitening is therefore repeated on
the whitened columns themselves. A combination is redundant if it
varies hardly more than the rounding of the columns in it would make it.
"""

from typing import NamedTuple

import numpy as np

from regiv.core.grids import Array
from regiv.core.whitening import PrincipalComponents

_WELL_CONDITIONED, _LEAST_VARIANCE = 1e-7, 1e-13
_ROUNDINGS = 20


class Conditioning(NamedTuple):
    """`combinations` take the centred columns to well-conditioned ones, which leave out what is redundant.

    redundant: the positions of the columns in one redundant combination, if there is any.
    """

    combinations: Array
    redundant: list[int]


def _rounding_errors(columns: Array) -> Array:
    """Single precision shows in the values, as Stata's often does. Small whole numbers are exact."""
    with np.errstate(over="ignore"):
        is_single = (columns.astype(np.float32) == columns).all(axis=0)
    is_exact = ((columns % 1 == 0) & (np.abs(columns) < 2**24)).all(axis=0)
    precision = np.where(is_single & ~is_exact, np.finfo(np.float32).eps, np.finfo(float).eps)
    errors: Array = precision * np.sqrt(np.mean(columns**2, axis=0))
    return errors


def conditioning(columns: Array, centred: Array) -> Conditioning | None:
    """None where they are well conditioned as they are."""
    components = PrincipalComponents(centred.T @ centred / len(centred), standardise=True)
    if not (components.variances < _WELL_CONDITIONED).any():
        return None
    combinations = np.eye(columns.shape[1])
    for _ in range(3):
        combinations = combinations @ components.whitening(-np.inf, _LEAST_VARIANCE)
        whitened = centred @ combinations
        components = PrincipalComponents(whitened.T @ whitened / len(whitened))
    errors = _rounding_errors(columns) + 1e-15 * ~columns.any(axis=0)
    _, noise, axes = np.linalg.svd(errors[:, None] * combinations)
    is_real = noise * _ROUNDINGS < 1
    real, noisiest = combinations @ axes[is_real].T, combinations @ axes[0]
    # A column outside the redundant combination has a weight in it by chance, but no more than in others.
    is_in = np.abs(noisiest) > _ROUNDINGS * np.linalg.norm(real, axis=1)
    return Conditioning(real, [] if is_real.all() else np.flatnonzero(is_in == is_in.max()).tolist())
