"""Instrument features: the columns as they are, or functions of their ranks and categories."""

import itertools
import math
from typing import Protocol

import numpy as np
import scipy
from numpy.typing import NDArray

from regiv.core.blocks import Part, pairwise_products, side_by_side
from regiv.core.conditioning import conditioning
from regiv.core.fixed_effects import ABSORBED_VARIANCE
from regiv.core.grids import Array, legendre_basis
from regiv.core.ranking import Ranking
from regiv.core.rounding import varies
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import common, each_column, one_at_a_time
from regiv.core.validation import InputError
from regiv.core.whitening import PrincipalComponents
from regiv.estimators.operators.controls import Controls
from regiv.estimators.operators.two_stage import constants
from regiv.inference.covariance import errors_of

MAX_CATEGORIES = 1000
MAX_INSTRUMENTS, MAX_LINEAR_INSTRUMENTS = 50, 3000
MOST_CONDITIONED = 300


class Instruments(Protocol):
    count: int
    main: NDArray[np.bool_]
    """Marks the features that are main effects: indicators, and what is linear in one instrument."""
    is_regularised: bool = False
    """Whether they are so many that the first stage must select and shrink them."""

    def __getitem__(self, part: Part) -> Array: ...

    def whitening(self, covariance: Array) -> Array:
        """Takes features with this covariance to uncorrelated ones, each of variance at most one."""

    def factors(self, variances: Array) -> Array:
        """What features are multiplied by before that, if the fixed effects leave them these variances."""
        return np.ones_like(variances)


class _Categories:
    """An indicator for each value, centred and scaled."""

    def __init__(self, ranking: Ranking) -> None:
        self._column, self._values = ranking.values, ranking.distinct[..., None, :]
        self.count = self._values.shape[-1]
        if self.count > MAX_CATEGORIES:
            raise InputError(f"w has {self.count:,} categories; the limit is {MAX_CATEGORIES}")
        self._shares = ranking.shares[..., None, :]

    def __getitem__(self, part: Part) -> Array:
        centred = (self._column[part][..., None] == self._values) - self._shares
        indicators: Array = centred / np.sqrt(np.where(self._shares > 0, self._shares, np.inf))
        return indicators


class PlainInstruments(Instruments):
    """The columns of `w`, by default the sample's, standardised; with indicators for categories."""

    def __init__(self, sample: Sample, w: Array, textbook: bool) -> None:
        columns = as_columns(w)
        rows, count = columns.shape[-2:]
        are_very_many = count > min(MAX_INSTRUMENTS, sample.n / 2)
        self.is_regularised = are_very_many and not (textbook or sample.exogenous)
        if self.is_regularised:
            one_at_a_time(columns)
        if count > MAX_LINEAR_INSTRUMENTS:
            raise InputError(f"w has {count:,} columns; the limit is {MAX_LINEAR_INSTRUMENTS:,}")

        def centred(values: Array) -> Array:
            return values - sample.mean(values)[..., None, :]

        numeric = np.delete(columns, sample.categorical, axis=-1) if sample.categorical else columns
        spread = np.where(varies(numeric, axis=-2), numeric.std(axis=-2), np.inf)
        self._numeric = centred(numeric) / spread[..., None, :]
        # Powers of a year may be spread over the instruments and the controls. The controls go out later.
        both = numeric if sample.controls is None else side_by_side(as_columns(sample.controls), numeric)
        # Selection needs the columns as they are, and not combinations of them.
        may_combine = 1 < both.shape[-1] < min(rows, MOST_CONDITIONED) and not self.is_regularised
        if may_combine and (found := conditioning(both, centred(both))):
            self._numeric = centred(both) @ found.combinations
        self._categories = [
            _Categories(Ranking(columns[:, k], sample.relative_weights)) for k in sample.categorical
        ]
        self.count = self._numeric.shape[-1] + sum(categories.count for categories in self._categories)
        self.main = np.ones(self.count, dtype=bool)

    def __getitem__(self, part: Part) -> Array:
        return side_by_side(self._numeric[part], *(categories[part] for categories in self._categories))

    def whitening(self, covariance: Array) -> Array:
        return PrincipalComponents(covariance).whitening(constants.COLLINEAR_VARIANCE)

    def factors(self, variances: Array) -> Array:
        """A column that varies far more between the levels than within them would pass for collinear."""
        is_small = (variances > ABSORBED_VARIANCE) & (variances < constants.SMALL_WITHIN_VARIANCE)
        return np.asarray(np.where(is_small, variances, 1) ** -0.5)


def normal_scores(ranks: Array) -> Array:
    scores: Array = scipy.special.ndtri(np.clip(ranks, constants.RANK_MARGIN, 1 - constants.RANK_MARGIN))
    return scores


def default_resolution(n: int) -> float:
    growth: float = (n / constants.RESOLUTION_ROWS) ** constants.RESOLUTION_RATE
    return min(constants.RESOLUTION * growth, constants.MOST_RESOLUTION)


def _effective_rows(sample: Sample) -> Array:
    """For each instrument, how many independent rows would give its mean as precisely."""
    columns, errors = as_columns(sample.instruments), errors_of(sample)
    if not errors.dependent:
        return np.full(columns.shape[-1], np.inf)
    ranks = np.stack([Ranking(column).mid_ranks for column in each_column(columns)], axis=-1) - 0.5
    variances = errors.variances(ranks[part] for part in sample.parts(ranks.shape[-1]))
    floor = constants.CONSTANT_VARIANCE
    sizes: Array = sample.n * ((ranks**2).sum(axis=-2) + floor) / (variances + floor)
    return sizes


def _size(degree: NDArray[np.int_] | int, resolution: float) -> Array:
    """A polynomial's standard deviation. Whitening then keeps the low degrees and fades out the high."""
    return np.asarray((resolution / degree) ** constants.FADE_POWER)


def _polynomials(ranks: Array, resolution: float) -> Array:
    degrees = np.arange(1, math.ceil(constants.HIGHEST_DEGREE * resolution) + 1)
    polynomials = legendre_basis(ranks, len(degrees) + 1)[..., 1:]
    polynomials *= _size(degrees, resolution)
    return polynomials


def _products(first: Array, second: Array, resolution: float) -> Array:
    """Products of polynomials in two ranks, which fade by their total degree."""
    most = min(math.ceil(constants.PRODUCT_DEGREE * resolution) + 1, constants.MOST_PRODUCT_DEGREE)
    i, j = np.array([(i, j) for i in range(1, most) for j in range(1, most + 1 - i)]).T
    sizes = _size(i + j, resolution)
    products: Array = legendre_basis(first, most)[:, i] * legendre_basis(second, most)[:, j] * sizes
    return products


class RankInstruments(Instruments):
    """Indicators of a discrete instrument, and polynomials in the ranks of a continuous one.

    Several continuous instruments are resolved finely along the index that best predicts each regressor,
    and coarsely one by one and in pairs: a full product basis would drown the signal in noise.
    """

    def __init__(self, sample: Sample, regressors: Array, controls: Controls, resolution: float) -> None:
        """`regressors` have the `controls` taken out."""
        columns = as_columns(sample.instruments)
        if columns.shape[-1] > MAX_INSTRUMENTS:
            raise InputError(
                f"w has {columns.shape[-1]} columns; operator=conditional takes at most {MAX_INSTRUMENTS}. "
                "For slopes alone, give model=linear"
            )
        weights, sizes = sample.relative_weights, _effective_rows(sample)
        if common(sizes.min(axis=-1) / constants.ROWS_A_DEGREE < resolution):
            one_at_a_time(columns)
            resolution = sizes.min() / constants.ROWS_A_DEGREE
        self._resolution = max(resolution, 1)
        self._categories, self._ranks = [], []
        for position, column in enumerate(each_column(columns)):
            few = np.clip(sizes[..., position] / constants.ROWS_A_VALUE, 2, constants.FEW_VALUES)
            ranking = Ranking(column, weights)
            if position in sample.categorical or common(ranking.count <= few):
                self._categories.append(_Categories(ranking))
            else:
                self._ranks.append(ranking.mid_ranks)
        indexes = self._best_indexes(regressors, controls) if len(self._ranks) > 1 else []
        self._indexes = [Ranking(index, weights).mid_ranks for index in indexes]
        groups = self._groups(slice(1))
        self.main = np.concatenate([np.arange(group.shape[-1]) < main for group, main in groups])
        self.count = len(self.main)

    def _best_indexes(self, regressors: Array, controls: Controls) -> list[Array]:
        """Each regressor's linear prediction from the normal scores of the continuous instruments."""
        scores = normal_scores(np.stack(self._ranks, axis=-1))
        net = controls.net(scores)(slice(None))
        loadings = np.linalg.pinv(net.mT @ net, constants.INDEX_TOLERANCE) @ (net.mT @ regressors)
        # Summed column by column, so that equal rows get equal indexes wherever they stand.
        return [(scores * loading[..., None, :]).sum(axis=-1) for loading in each_column(loadings)]

    def whitening(self, covariance: Array) -> Array:
        """A direction of variance v keeps v / (1 + v), so that the small ones fade out."""
        return PrincipalComponents(covariance).whitening(constants.FADED_VARIANCE, ridge=1)

    def __getitem__(self, part: Part) -> Array:
        return side_by_side(*(group for group, _ in self._groups(part)))

    def _groups(self, part: Part) -> list[tuple[Array, int]]:
        """Groups of features, each with the count of its first ones that are main effects."""
        side_resolution = constants.SIDE_SHARE * self._resolution
        own_resolution = side_resolution if self._indexes else self._resolution
        groups = [(_polynomials(ranks[part], own_resolution), 1) for ranks in self._ranks]
        groups += [(_polynomials(ranks[part], self._resolution), 0) for ranks in self._indexes]
        if len(self._indexes) == 2:
            groups.append((_products(self._indexes[0][part], self._indexes[1][part], self._resolution), 0))
        leading = [np.sqrt(12) * (ranks[part][..., None] - 0.5) for ranks in self._ranks]
        for categories in self._categories:
            indicators = categories[part]
            groups.append((constants.INDICATOR_SIZE * indicators, categories.count))
            if categories.count <= constants.FEW_VALUES:
                leading.append(indicators)
        if len(leading) <= constants.MOST_INTERACTING:
            for first, second in itertools.combinations(leading, 2):
                groups.append((pairwise_products(first, second) * _size(2, side_resolution), 0))
        return groups
