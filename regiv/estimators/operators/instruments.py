"""Instrument features that depend on the instruments' ranks and categories alone."""

import itertools
import math

import numpy as np
import scipy

from regiv.core.data import Sample, as_columns
from regiv.core.grids import Array, legendre_basis
from regiv.core.validation import InputError

MAX_CATEGORIES = 200
MAX_INSTRUMENTS = 50
# A numeric instrument with at most this many values is taken as categories.
_FEW_VALUES = 10
# Large enough that whitening leaves an indicator's direction whole.
_INDICATOR_SIZE = 1e3
# The share of the resolution that each of several continuous instruments gets, beside their common index.
_SIDE_SHARE = 0.3
_MAX_INTERACTING = 8


def _mid_ranks(values: Array) -> Array:
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Array = ((np.cumsum(counts) - counts / 2) / len(values))[position]
    return ranks


def _polynomials(ranks: Array, resolution: float) -> Array:
    """Degree j has size (resolution / j)^2, so whitening keeps the low degrees and fades out the high."""
    degrees = np.arange(1, math.ceil(2.5 * resolution) + 1)
    return legendre_basis(ranks, len(degrees) + 1)[:, 1:] * (resolution / degrees) ** 2


def _products(first: Array, second: Array, resolution: float) -> Array:
    """The same for products of polynomials in two ranks, by their total degree."""
    most = min(math.ceil(1.5 * resolution) + 1, 10)
    i, j = np.array([(i, j) for i in range(1, most) for j in range(1, most + 1 - i)]).T
    sizes = (resolution / (i + j)) ** 2
    products: Array = legendre_basis(first, most)[:, i] * legendre_basis(second, most)[:, j] * sizes
    return products


class Instruments:
    """Indicators of a discrete instrument, and polynomials in the ranks of a continuous one.

    Several continuous instruments are resolved finely along the index that best predicts each regressor,
    and coarsely one by one and in pairs: a full product basis would drown the signal in noise.
    """

    def __init__(self, sample: Sample, regressors: Array, controls: Array, resolution: float) -> None:
        """`regressors` have the `controls` taken out; `controls` is an orthonormal basis of them."""
        columns = as_columns(sample.instruments)
        if columns.shape[1] > MAX_INSTRUMENTS:
            raise InputError(
                f"w has {columns.shape[1]} columns; operator=conditional takes at most {MAX_INSTRUMENTS}"
            )
        self._categories: list[tuple[Array, Array, Array]] = []
        ranks = []
        for index, column in enumerate(columns.T):
            values, counts = np.unique(column, return_counts=True)
            if len(values) > _FEW_VALUES and index not in sample.categorical:
                ranks.append(_mid_ranks(column))
            elif len(values) > MAX_CATEGORIES:
                raise InputError(f"w has {len(values):,} categories; the limit is {MAX_CATEGORIES}")
            else:
                self._categories.append((column, values, counts / len(column)))
        self._ranks, self._indexes, self._resolution = ranks, [], resolution
        if len(ranks) > 1:
            scores = scipy.special.ndtri(np.column_stack(ranks))
            explained = controls.T @ scores / len(scores)
            gram = scores.T @ scores / len(scores) - explained.T @ explained
            loadings = np.linalg.lstsq(gram, scores.T @ regressors / len(scores), rcond=1e-10)[0]
            # Summed column by column, so that equal rows get equal indexes wherever they stand.
            self._indexes = [_mid_ranks((scores * loading).sum(axis=1)) for loading in loadings.T]
        self.count = self[:1].shape[1]

    def __getitem__(self, part: slice) -> Array:
        side_resolution = _SIDE_SHARE * self._resolution
        own_resolution = side_resolution if self._indexes else self._resolution
        features = [_polynomials(ranks[part], own_resolution) for ranks in self._ranks]
        features += [_polynomials(ranks[part], self._resolution) for ranks in self._indexes]
        if len(self._indexes) == 2:
            features.append(_products(self._indexes[0][part], self._indexes[1][part], self._resolution))
        leading = [np.sqrt(12) * (ranks[part, None] - 0.5) for ranks in self._ranks]
        for column, values, shares in self._categories:
            indicators = ((column[part, None] == values) - shares) / np.sqrt(shares)
            features.append(_INDICATOR_SIZE * indicators)
            if len(values) <= _FEW_VALUES:
                leading.append(indicators)
        if len(leading) <= _MAX_INTERACTING:
            for first, second in itertools.combinations(leading, 2):
                products = first[:, :, None] * second[:, None, :]
                features.append(as_columns(products) * (side_resolution / 2) ** 2)
        return np.hstack(features)
