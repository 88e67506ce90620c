"""The one problem behind every model: K = mean(b a'), r = mean(y b), and one decomposition of K."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from regiv.core.data import Sample
from regiv.core.grids import Array
from regiv.core.validation import InputError

# Features are made this many numbers at a time, so that memory does not grow with n.
_BLOCK = 2**21
# Singular values below this share of the largest are rounding error.
_RANK_TOLERANCE = 1e-13


class Rows(NamedTuple):
    """Some observations, with whatever is unpenalised already taken out.

    y: (m,). a: (m, p) regressor features. b: (m, q) instrument features.
    leverage: each row's weight in the means that were subtracted.
    free: (m, k); the error of the k unpenalised coefficients is mean(free * residual).
    """

    y: Array
    a: Array
    b: Array
    leverage: Array | float = 0.0
    free: Array | None = None


class LinearMap(NamedTuple):
    """Values `offset + penalised @ coefficients`; `free` is their loading on the unpenalised coefficients."""

    penalised: Array
    offset: Array | float = 0.0
    free: Array | None = None

    def __call__(self, coefficients: Array) -> Array:
        return self.offset + self.penalised @ coefficients

    def combine(self, weights: Array) -> "LinearMap":
        """The map with one row, a weighted sum of these."""
        row = weights[None]
        free = None if self.free is None else row @ self.free
        return LinearMap(row @ self.penalised, (row * self.offset).sum(axis=1), free)


class Features(Protocol):
    sample: Sample
    width: int
    """About how many numbers it takes to make one row."""
    exogenous: bool
    """Whether the regressor is its own instrument."""

    def rows(self, part: slice) -> Rows: ...

    def at(self, points: Array) -> LinearMap: ...


class Operator(Protocol):
    def features(self, sample: Sample, grid: Array) -> Features: ...


class NoiseLevel(NamedTuple):
    """For each direction, the mean and the degrees of freedom of s_k^2 if K had no rank from k on."""

    mean: Array
    degrees: Array


def blocks(count: int, width: int) -> list[slice]:
    size = max(_BLOCK // width, 256)
    return [slice(start, start + size) for start in range(0, count, size)]


def _corner_sums(matrices: Array) -> Array:
    """For each k, the sum of the entries from row k and column k on."""
    sums: Array = matrices[..., ::-1, ::-1].cumsum(axis=-1).cumsum(axis=-2).diagonal(0, -2, -1)[..., ::-1]
    return sums


class Spectrum(NamedTuple):
    """K = U diag(s) V' and c = U'r. U and V are complete bases, padded with zeros to one size, as is s."""

    s: Array
    c: Array
    U: Array
    V: Array


def decompose(all_rows: Iterable[Rows]) -> Spectrum:
    """From blocks of rows. Leading axes, where the arrays have any, stand for several samples at once."""
    count = 0
    operator: Array = np.zeros(())
    moment: Array = np.zeros(())
    for y, a, b, *_ in all_rows:
        count += y.shape[-1]
        operator = operator + (a.mT @ b).astype(float, copy=False)
        moment = moment + (y[..., None, :].astype(b.dtype, copy=False) @ b).astype(float, copy=False)
    right, values, left = np.linalg.svd(operator / count)
    samples, (p, q) = operator.shape[:-2], np.shape(operator)[-2:]
    size = max(p, q)
    s, u, v = np.zeros((*samples, size)), np.zeros((*samples, q, size)), np.zeros((*samples, p, size))
    s[..., : min(p, q)] = values * (values > _RANK_TOLERANCE * values[..., :1])
    u[..., :q], v[..., :p] = left.mT, right
    return Spectrum(s, (moment @ u)[..., 0, :] / count, u, v)


class Problem:
    """One sample's spectrum and rows. With a filter g, the estimate has coordinates g(s^2) s c on V."""

    def __init__(self, features: Features, spectrum: Spectrum | None = None) -> None:
        self.features, self.n = features, features.sample.n
        self.s, self.c, self.U, self.V = spectrum or decompose(self._all_rows())
        self.eigenvalues = self.s * self.s
        self.rank = int(np.count_nonzero(self.s))

    @cached_property
    def _parts(self) -> list[slice]:
        return blocks(len(self.features.sample.y), self.features.width)

    @cached_property
    def _first(self) -> Rows:
        """Most samples are one block, which is then made only once."""
        return self.features.rows(self._parts[0])

    def _all_rows(self) -> Iterator[Rows]:
        yield self._first
        yield from map(self.features.rows, self._parts[1:])

    def _require_observations(self) -> None:
        if self.features.sample.represents:
            raise InputError(
                "this sample holds moments, not observations (dgp.draw=moments); "
                "use tuning=fixed, rate or residual, with interval=none and no bands"
            )

    def raw_rows(self) -> Iterator[Rows]:
        """The observations' features, a block at a time."""
        self._require_observations()
        return self._all_rows()

    def _rotate(self, rows: Rows) -> Rows:
        return rows._replace(a=rows.a @ self.V, b=rows.b @ self.U)

    @cached_property
    def _first_rotated(self) -> Rows:
        return self._rotate(self._first)

    def rows(self) -> Iterator[Rows]:
        """The same in the singular bases."""
        self._require_observations()
        yield self._first_rotated
        for part in self._parts[1:]:
            yield self._rotate(self.features.rows(part))

    def residuals(self, gain: Array) -> Iterator[tuple[Array, Rows]]:
        """Those of the fit with this gain, each scaled up by its row's leverage, as in the HC2 sandwich.

        Raw residuals shrink as alpha falls, and would make ever smaller alphas look ever more precise.
        """
        response = gain * self.s
        # With an instrument a row's leverage has no upper bound, and by chance it can come close to one.
        least_left = 1e-6 if self.features.exogenous else 0.5
        for rows in self.rows():
            leverage = rows.leverage + np.maximum((rows.a * rows.b) @ response / self.n, 0)
            raw = rows.y - rows.a @ (response * self.c)
            yield raw / np.sqrt(np.maximum(1 - leverage, least_left)), rows

    def moment_variances(self, gain: Array) -> Array:
        """The variance of each c_k."""
        total = np.zeros(len(self.s))
        for residuals, rows in self.residuals(gain):
            total += residuals**2 @ rows.b**2
        return total / self.n**2

    @cached_property
    def _moments(self) -> Array:
        """mean(a a'), mean(b b') and mean(a^2 b^2'), in the singular bases."""
        total = np.zeros((3, len(self.s), len(self.s)))
        for _, a, b, *_ in self.rows():
            total += [a.T @ a, b.T @ b, (a * a).T @ (b * b)]
        return total / self.n

    @property
    def regressor_covariance(self) -> Array:
        covariance: Array = self._moments[0]
        return covariance

    @cached_property
    def noise(self) -> NoiseLevel:
        """s_k^2 is at most the squared norm of K less its first k - 1 directions, a sum of noisy squares."""
        covariances, products = self._moments[:2], self._moments[2]
        traces = _corner_sums(covariances * np.eye(len(self.s)))[:, : self.rank]
        degrees = traces**2 / _corner_sums(covariances**2)[:, : self.rank]
        return NoiseLevel(_corner_sums(products)[: self.rank] / self.n, degrees.prod(axis=0))
