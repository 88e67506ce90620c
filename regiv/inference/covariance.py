"""Independent, clustered and serially dependent rows: the one place where a variance is formed.

Every error is a sum of scores, one for each row. Each kind of dependence groups the scores into totals
whose cross-products estimate the covariance of that sum. Scores arrive in blocks, in the order of
`Sample.parts`.
"""

import abc
import itertools
import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from regiv.core.blocks import blocks, pairwise_products, product, side_by_side
from regiv.core.grids import Array
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import PerSample, Some, picked, times
from regiv.inference.student import Student, combinations, has_many_values, second_and_fourth_powers

# Below this, the residuals say next to nothing about a variance, and no bound is given.
_LEAST_VISIBLE_SHARE = 0.05
MANY_ROWS = 20


class Errors(abc.ABC):
    """How a sample's rows may depend on each other. `fitted.errors` is one.

    description: that, in words. degrees: the most degrees of freedom that an estimated variance has.
    """

    description: str
    degrees: float = math.inf
    dependent = True
    inflation = 1.0
    """Of every variance, for what fixed effects take from the residuals."""

    @abc.abstractmethod
    def _totals(self, scores: Iterable[Array]) -> Iterator[Array]: ...

    @abc.abstractmethod
    def student(self, features: Iterable[Array], loadings: Array | None = None, some: Some = ...) -> Student:
        """The small-sample law of estimates whose errors are sum_i h_i U_i, for h = features @ loadings.

        Without `loadings`, each column of the features is an h. They may be those of `some` of a stack.
        """

    @abc.abstractmethod
    def _companions(self, position: slice) -> NDArray[Any] | int:
        """For these rows of the scores, how many rows may move with each, itself included."""

    @abc.abstractmethod
    def second_half(self) -> NDArray[np.bool_]:
        """Marks about half of the rows, which are all but independent of the others."""

    def covariance(self, scores: Iterable[Array]) -> Array:
        """Of the sum of all rows of `scores`, which are blocks of shape (rows, columns)."""
        return np.asarray(self.inflation * sum(totals.mT @ totals for totals in self._totals(scores)))

    def variances(self, scores: Iterable[Array]) -> Array:
        """The diagonal of `covariance`."""
        squares = (np.einsum("...ij,...ij->...j", totals, totals) for totals in self._totals(scores))
        return np.asarray(self.inflation * sum(squares))

    def variances_of_products(self, triples: Iterable[tuple[Array, Array, Array]]) -> Array:
        """`variances` of the scores u b, from blocks (u, b, b^2)."""
        return self.variances(u[..., None] * b for u, b, _ in triples)

    def traces(self, triples: Iterable[tuple[Array, Array, Array]]) -> Array:
        """For blocks (b, z, x), the sum over b's columns j of the covariance of sum b_j z with sum b_j x."""
        later = iter(triples)
        first = next(later)
        *samples, _, instruments = first[0].shape
        left, both = first[1].shape[-1], first[1].shape[-1] + first[2].shape[-1]
        scores = (
            pairwise_products(side_by_side(z[..., part, :], x[..., part, :]), b[..., part, :])
            for b, z, x in itertools.chain([first], later)
            for part in blocks(b.shape[-2], instruments * both)
        )
        # A row for each column of z and of x, with the totals for all of b's columns along it.
        joined = (totals.mT.reshape(*samples, both, -1) for totals in self._totals(scores))
        return np.asarray(self.inflation * sum(own[..., :left, :] @ own[..., left:, :].mT for own in joined))

    def largest_covariance(self, features: Iterable[Array]) -> Array:
        """A bound on the covariance of sum_i t_i features_i, whatever the t_i between -1 and 1 are.

        By Cauchy and Schwarz, the square of a sum of m terms is at most m times the sum of their squares.
        """
        start, total = 0, np.zeros(())
        for block in features:
            total = total + (block.T * self._companions(slice(start, start + len(block)))) @ block
            start += len(block)
        return total

    def p_value(self, statistic: float, count: int) -> float:
        """Of a score test on `count` sums, by Hotelling's law; NaN with too few clusters for so many."""
        degrees = min(self.degrees, 1e9)
        if degrees <= count:
            return math.nan
        return float(
            scipy.special.betaincc(count / 2, (degrees + 1 - count) / 2, min(statistic / degrees, 1))
        )

    def critical_value(self, level: float, count: int) -> float:
        """The statistic at which `p_value` is 1 - level; infinite where there is none."""
        degrees = min(self.degrees, 1e9)
        if degrees <= count:
            return math.inf
        return float(degrees * scipy.special.betaincinv(count / 2, (degrees + 1 - count) / 2, level))

    def mean_square_quantile(self, degrees: PerSample, level: float, most: PerSample = math.inf) -> Array:
        """Of a sum of squares with these degrees of freedom over its estimated mean: an F quantile."""
        if np.all(np.minimum(self.degrees, most) == math.inf):
            return np.asarray(scipy.special.chdtri(degrees, 1 - level) / degrees)
        # Each of the squares brings its own estimated variance.
        estimated_with = np.minimum(degrees * self.degrees, most)
        return np.asarray(scipy.special.fdtri(degrees, estimated_with, level))


class IndependentRows(Errors):
    """White's sandwich: sum_i s_i s_i'."""

    description = "independent rows"
    dependent = False

    def __init__(self, n: int) -> None:
        self._n = n

    def _totals(self, scores: Iterable[Array]) -> Iterator[Array]:
        return iter(scores)

    def variances_of_products(self, triples: Iterable[tuple[Array, Array, Array]]) -> Array:
        return np.asarray(self.inflation * sum(times(squares.mT, u * u) for u, _, squares in triples))

    def traces(self, triples: Iterable[tuple[Array, Array, Array]]) -> Array:
        return np.asarray(
            self.inflation * sum((z.mT * np.vecdot(b, b)[..., None, :]) @ x for b, z, x in triples)
        )

    def student(self, features: Iterable[Array], loadings: Array | None = None, some: Some = ...) -> Student:
        """An estimate rests on (sum h^2)^2 / sum h^4 rows in effect. From twenty on, the law is normal."""
        total, squares = second_and_fourth_powers(features, loadings)
        effective = np.where(squares > 0, total**2 / np.where(squares > 0, squares, 1), np.inf)
        few = effective < MANY_ROWS
        return Student(np.where(few, (effective - 1) / np.where(few, 1 - effective / MANY_ROWS, 1), np.inf))

    def _companions(self, position: slice) -> int:
        return 1

    def second_half(self) -> NDArray[np.bool_]:
        return np.equal(np.arange(self._n) % 2, 1)


class ClusteredRows(Errors):
    """G / (G - 1) * (n - 1) / n * sum_g S_g S_g', where S_g is the sum of the scores in cluster g."""

    def __init__(self, sample: Sample, cluster: NDArray[np.intp]) -> None:
        self._sample, self._cluster, self._sizes = sample, cluster, np.bincount(cluster)
        self._ends = self._sizes.cumsum()
        count, n = len(self._sizes), len(cluster)
        self._factor = count / (count - 1) * (n - 1) / n
        self.degrees = count - 1
        self.description = f"{count:,} clusters"

    def _sums(self, scores: Iterable[Array]) -> Iterator[tuple[slice, Array]]:
        """The clusters that end in each block, and their sums. One that runs on is carried to the next."""
        position, carried = 0, np.zeros(())
        for block in scores:
            rows = block.shape[-2]
            first, last = np.searchsorted(self._ends, [position, position + rows], side="right")
            starts = np.append(0, self._ends[first:last] - position)
            sums = np.ascontiguousarray(np.add.reduceat(block.mT, starts[starts < rows], -1, float)).mT
            sums[..., 0, :] += carried
            carried = sums[..., last - first :, :].sum(axis=-2)
            position += rows
            yield slice(first, last), sums[..., : last - first, :]

    def _totals(self, scores: Iterable[Array]) -> Iterator[Array]:
        return (math.sqrt(self._factor) * sums for _, sums in self._sums(scores))

    def means(self, weighted_rows: Iterable[Array]) -> tuple[Array, Array]:
        """Each cluster's means and its total weight, from blocks that `Sample.weigh` has scaled."""
        ones = np.ones((len(self._cluster), 1))
        roots = np.vstack([self._sample.weigh(ones[part], part) for part in self._sample.parts(1)])

        def products() -> Iterator[Array]:
            start = 0
            for block in weighted_rows:
                root, start = roots[start : start + block.shape[-2]], start + block.shape[-2]
                yield root * side_by_side(root, block)

        sums = np.concatenate([own for _, own in self._sums(products())], axis=-2)
        return sums[..., 1:] / np.maximum(sums[..., :1], 1e-300), sums[..., 0]

    @cached_property
    def _absorbed(self) -> Array:
        """The share of a shock to each whole cluster that the constant and the controls take up."""
        sample = self._sample
        columns: Array = np.ones((*sample.y.shape, 1))
        if sample.controls is not None:
            controls = sample.within(as_columns(sample.controls).__getitem__)(slice(None))
            centred = controls - sample.mean(controls)[..., None, :]
            columns = side_by_side(columns, centred / controls.std(axis=-2, keepdims=True))
        columns = sample.weigh(columns)
        inverse = np.linalg.pinv(columns.mT @ columns, hermitian=True)
        weighted = (sample.weigh(columns[part], part) for part in sample.parts(columns.shape[-1]))
        return np.concatenate(
            [
                np.vecdot(sums @ inverse, sums) / np.maximum(sums[..., 0], 1e-300)
                for _, sums in self._sums(weighted)
            ],
            axis=-1,
        )

    def _sums_and_squares(
        self, features: Iterable[Array], loadings: Array | None
    ) -> Iterator[tuple[slice, Array, Array]]:
        """Each cluster's sum of h and of h^2. For many values of few features, the loadings come last."""
        if loadings is None or not has_many_values(loadings):
            for clusters, both in self._sums(
                side_by_side(h, h * h) for h in combinations(features, loadings)
            ):
                sums, squares = np.split(both, 2, axis=-1)
                yield clusters, sums, squares
            return
        count, pairs = loadings.shape[-2], pairwise_products(loadings.mT, loadings.mT).mT
        rows = (
            block[..., part, :]
            for block in features
            for part in blocks(block.shape[-2], loadings.shape[-1] // 4)
        )
        for clusters, both in self._sums(side_by_side(own, pairwise_products(own, own)) for own in rows):
            yield clusters, product(both[..., :count], loadings), product(both[..., count:], pairs)

    def student(self, features: Iterable[Array], loadings: Array | None = None, some: Some = ...) -> Student:
        """Worked out for errors that have correlation 1/2 within a cluster.

        Cluster g then adds v_g = (sum h)^2 + sum h^2 to the variance. Only (sum v)^2 / sum v^2 clusters
        count in effect, and the residuals cannot show the part of v_g that the controls absorb.
        """
        total = squares = hidden = np.zeros(())
        for clusters, sums, contributions in self._sums_and_squares(features, loadings):
            contributions += np.square(sums, out=sums)
            total = total + contributions.sum(axis=-2)
            squares = squares + np.vecdot(contributions.mT, contributions.mT)
            absorbed = picked(self._absorbed[..., clusters], some)
            hidden = hidden + times(sums.mT, absorbed * (1 + 1 / self._sizes[clusters]))
        varies = squares > 0
        effective = np.where(varies, total**2 / np.where(varies, squares, 1), len(self._sizes))
        visible = 1 - hidden / np.where(varies, total, 1)
        scale = np.clip(self._factor * visible, _LEAST_VISIBLE_SHARE, 1) ** -0.5
        return Student(np.where(visible > _LEAST_VISIBLE_SHARE, effective - 1, 0), scale)

    def _companions(self, position: slice) -> NDArray[np.intp]:
        clusters = np.searchsorted(self._ends, np.arange(position.start, position.stop), side="right")
        return self._sizes[clusters]

    def second_half(self) -> NDArray[np.bool_]:
        return np.equal(self._cluster % 2, 1)


class SerialRows(Errors):
    """Newey and West's sum_{|l| <= lags} (1 - |l| / (lags + 1)) sum_t s_t s_{t+l}'.

    That is the sum of S S' / (lags + 1) over the sums S of every lags + 1 neighbouring scores.
    """

    def __init__(self, n: int, lags: int) -> None:
        self._n, self._lags = n, lags
        # The window's share b of the sample costs precision, as for 1.5 / b clusters, and bias of 1 - b.
        self._share = (lags + 1) / n
        self.degrees = 1.5 / self._share
        self.description = f"serial dependence over {lags:,} lag{'' if lags == 1 else 's'} (Bartlett weights)"

    def _window_sums(self, rows: Array) -> Array:
        window = self._lags + 1
        running = np.zeros((*rows.shape[:-2], rows.shape[-1], 1 + rows.shape[-2])).mT
        rows.cumsum(axis=-2, out=running[..., 1:, :])
        sums: Array = (running[..., window:, :] - running[..., :-window, :]) / math.sqrt(window)
        return sums

    def _totals(self, scores: Iterable[Array]) -> Iterator[Array]:
        recent: Array | None = None
        for block in scores:
            recent = np.zeros((*block.shape[:-2], self._lags, block.shape[-1])) if recent is None else recent
            rows = np.concatenate([recent, block], axis=-2)
            yield self._window_sums(rows)
            recent = rows[..., -self._lags :, :]
        if recent is not None:
            yield self._window_sums(np.concatenate([recent, np.zeros_like(recent)], axis=-2))

    def student(self, features: Iterable[Array], loadings: Array | None = None, some: Some = ...) -> Student:
        return Student(self.degrees, (1 - self._share) ** -0.5)

    def _companions(self, position: slice) -> int:
        return self._lags + 1

    def second_half(self) -> NDArray[np.bool_]:
        return np.arange(self._n) >= self._n // 2


def _dependence(sample: Sample) -> Errors:
    n = sample.y.shape[-1]
    if sample.cluster is not None and sample.cluster.max() + 1 < n:
        return ClusteredRows(sample, sample.cluster)
    # A long window with a critical value to match covers better than a short one with the normal's.
    lags = min(math.ceil(1.3 * math.sqrt(n)), n // 2) if sample.lags == "auto" else int(sample.lags or 0)
    return SerialRows(n, lags) if lags else IndependentRows(n)


def errors_of(sample: Sample) -> Errors:
    errors, spare = _dependence(sample), sample.y.shape[-1] - 1
    errors.inflation = spare / max(spare - sample.absorbed_count, 1)
    return errors
