"""Columns that are nearly collinear, as the powers of a year are, told from those that are redundant.

A covariance matrix loses half the digits, so it cannot tell the two apart, and the columns themselves are
decomposed. A combination is redundant if it varies hardly more than rounding would make it: in double
precision, or in single precision where all its columns have so few digits that they may have been stored that
way.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.stacking import count_leading, one_at_a_time
from regiv.core.whitening import PrincipalComponents

# Variances of combinations of standardised columns.
_WELL_CONDITIONED, _OF_SINGLE_PRECISION = 1e-7, 1e-11
# Redundant combinations vary less than this many times the rounding errors of their columns.
_ROUNDINGS = 20
_ROWS_TRIED = 2000


class Conditioning(NamedTuple):
    """`combinations` take the centred columns to well-conditioned ones, which leave out what is redundant.

    redundant: the positions of the columns in one redundant combination, if there is any.
    """

    combinations: Array
    redundant: list[int]


def _has_few_digits(columns: Array) -> NDArray[np.bool_]:
    """Single precision, as it is or as a text file writes it, which takes up to nine digits."""
    with np.errstate(all="ignore"):
        digits = columns * 10 ** (8 - np.floor(np.log10(np.abs(columns))))
        is_short = ~(np.abs(digits - digits.round()) > 1e-5)
        return np.asarray(is_short.all(axis=0) | (columns.astype(np.float32) == columns).all(axis=0))


def _triangle(centred: Array) -> Array:
    """R, for which R'R is the columns' covariance."""
    return np.asarray(np.linalg.qr(centred, mode="r") / np.sqrt(len(centred)))


def conditioning(columns: Array, centred: Array) -> Conditioning | None:
    """None where they are well conditioned as they are."""
    covariance = centred.mT @ centred / centred.shape[-2]
    if not (PrincipalComponents(covariance, standardise=True).variances < _WELL_CONDITIONED).any():
        return None
    one_at_a_time(covariance)
    is_short = _has_few_digits(columns[:: -(-len(columns) // _ROWS_TRIED)])
    short, identity = (
        PrincipalComponents(covariance[is_short][:, is_short], standardise=True),
        np.eye(len(covariance)),
    )
    combinations = np.hstack(
        [identity[:, ~is_short], identity[:, is_short] @ short.whitening(_OF_SINGLE_PRECISION)]
    )
    # In these units, rounding gives every combination of unit length a standard deviation of about one.
    errors = 1e-15 * np.sqrt(np.mean(columns**2, axis=0))
    errors[errors == 0] = 1
    combinations = np.linalg.qr(errors[:, None] * combinations).Q / errors[:, None]
    # The principal components, the largest first; and then what the larger ones leave of each.
    combinations = combinations @ np.linalg.svd(_triangle(centred @ combinations)).Vh.T
    triangle = _triangle(centred @ combinations)
    rank = count_leading(np.abs(triangle.diagonal()) > _ROUNDINGS)
    real = combinations[:, :rank] @ scipy.linalg.solve_triangular(triangle[:rank, :rank], np.eye(rank))
    if (short.variances <= _OF_SINGLE_PRECISION).any():
        return Conditioning(real, np.flatnonzero(is_short)[np.abs(short.axes[:, 0]) > 1e-4].tolist())
    if rank == combinations.shape[1]:
        return Conditioning(real, [])
    # A column outside the redundant combination has a weight in it by chance, but no more than in others.
    is_in = np.abs(combinations[:, -1] - real @ triangle[:rank, -1]) > np.linalg.norm(real, axis=1)
    return Conditioning(real, np.flatnonzero(is_in == is_in.max()).tolist())
