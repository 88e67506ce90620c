"""The one problem behind every model: K = mean(b a'), r = mean(y b), and one decomposition of K."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regiv.core.blocks import Part, product
from regiv.core.cache import Cache, in_cache
from regiv.core.features import Features, Rows
from regiv.core.grids import Array
from regiv.core.stacking import PerSample, Some, in_a_column, in_a_matrix, padded, times
from regiv.core.validation import InputError
from regiv.inference.covariance import Errors, errors_of
from regiv.inference.decomposition import completed, cross_moments, decompose
from regiv.inference.noise_level import Moments, noise_level, second_moments

# A direction counts for nothing once s_k^2 falls to its noise level times this and log(n). Without the
# logarithm, a fixed share of samples would trust a spurious direction however large n is.
_SPURIOUS = 0.15
# Rounding errors in K reach about one unit in the last place of s_1.
_ROUNDINGS = 8


def _copied_together(blocks: Iterable[Rows], count: int) -> Iterator[Rows]:
    """Into one array for each field. Left among their temporaries, they would take a quarter more memory."""
    space: dict[str, Array] = {}
    for position, rows in enumerate(blocks):
        copies: dict[str, Any] = {}
        for name, own in rows._asdict().items():
            if np.ndim(own):
                if name not in space:
                    space[name] = np.empty((count, *own.T.shape), own.dtype)
                copies[name] = space[name][position].T[: len(own)]
                copies[name][:] = own
        yield rows._replace(**copies)


class _Products(NamedTuple):
    """Without the zeros that pad the singular bases."""

    rows: Rows
    a_times_b: Array
    b_squared: Array


class Problem:
    """One sample's spectrum and rows, as a tuning rule sees them.

    features: the operator's.

    It has `n`, the singular values `s`, `eigenvalues` (s^2), `rank`, the bases `U` and `V`, and the moments
    `c` = U'r. With a filter g, the estimate has coordinates g(s^2) s c on V.
    """

    def __init__(self, features: Features) -> None:
        self.features, self.n = features, features.sample.n
        if features.sample.absorb is not None and not features.offers.fixed_effects:
            raise InputError("absorb= needs operator=conditional or covariance, which take the effects out")
        known = features.cross_moments()
        self._in_single_precision = known is None and self._first.a.dtype == np.float32
        moments = cross_moments(self._all_rows()) if known is None else known
        is_symmetric = known is None and self._first.b is self._first.a
        spectrum = decompose(moments, self._in_single_precision, is_symmetric)
        self.s, self.c, self.U, self._v, self.eigenvalues, self.rank = spectrum

    @cached_property
    def V(self) -> Array:
        return completed(self._v, self.rank) if self._in_single_precision else self._v

    def coefficients(self, coordinates: Array) -> Array:
        """V @ coordinates, which needs only the directions that have a singular value."""
        return times(self._v, coordinates)

    @cached_property
    def cache(self) -> Cache:
        return Cache()

    @property
    def has_every_slope(self) -> bool:
        """Whether the instruments move each regressor. No bound on roughness makes up for an open slope."""
        slopes = self.features.slopes
        return slopes.free == slopes.strength.shape[-1] and not slopes.irrelevant

    @cached_property
    def errors(self) -> Errors:
        return errors_of(self.features.sample)

    @cached_property
    def parts(self) -> list[Part]:
        """Which observations each block of `rows` holds."""
        return self.features.sample.parts(self.features.width)

    @property
    @in_cache
    def _first(self) -> Rows:
        """Most samples are one block, which is then made only once."""
        return self.features.rows(self.parts[0])

    def _raw(self, block: int) -> Rows:
        return self.features.rows(self.parts[block]) if block else self._first

    def _all_rows(self) -> Iterator[Rows]:
        return map(self._raw, range(len(self.parts)))

    def _rotated(self, block: int) -> Rows:
        if rotated := self.features.rotated_rows(self.parts[block], self.V, self.U):
            return rotated
        rows = self._raw(block)
        # More digits than the features have would only be spent on their rounding errors.
        v, u = (own.astype(np.float32) if self._in_single_precision else own for own in (self.V, self.U))
        a = product(rows.a, v)
        b = a if rows.b is rows.a else product(rows.b, u)
        return rows._replace(a=a, b=b)

    @property
    @in_cache
    def _kept(self) -> list[Rows]:
        """The first blocks in the singular bases, as many as the sample's memory allows."""
        first = self._rotated(0)
        size = sum(getattr(own, "nbytes", 0) for own in first)
        further = self.features.sample.memory.room_for(len(self.parts) - 1, size)
        return [first, *_copied_together(map(self._rotated, range(1, 1 + further)), further)]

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

    def rows(self) -> Iterator[Rows]:
        """The same in the singular bases."""
        self._require_observations()
        yield from (kept := self._kept)
        yield from map(self._rotated, range(len(kept), len(self.parts)))

    def _with_products(self, rows: Rows) -> _Products:
        a, b = rows.a[..., : self.rank], rows.b[..., : self.U.shape[-2]]
        return _Products(rows._replace(b=b), a * b[..., : self.rank], b * b)

    def _products(self) -> Iterable[_Products]:
        """A tuning rule goes over them many times, so those of a single block are kept."""
        products = map(self._with_products, self.rows())
        return self.cache.get(_Products, lambda: list(products)) if len(self.parts) == 1 else products

    def unfiltered_gain(self, count: PerSample) -> Array:
        """1 / s^2 for so many directions, and zero for the rest."""
        is_kept = np.arange(self.s.shape[-1]) < in_a_column(count)
        return np.divide(1, self.eigenvalues, out=np.zeros_like(self.s), where=is_kept)

    def corrected_residuals(self, rows: Rows, gain: Array) -> Array:
        """Those of the fit with this gain, each scaled up by its row's leverage, as in the HC2 sandwich.

        Raw residuals shrink as alpha falls, and would make ever smaller alphas look ever more precise.
        """
        return self._corrected(self._with_products(rows), gain, ...)

    def _corrected(self, products: _Products, gain: Array, some: Some) -> Array:
        rows, used = products.rows, slice(self.rank)
        response = (gain * self.s[some])[..., used]
        of_the_fit = np.maximum(times(products.a_times_b[some], response / self.n), 0)
        leverage = np.broadcast_to(rows.leverage, rows.y.shape)[some] + of_the_fit
        # With an instrument a row's leverage has no upper bound, and by chance it can come close to one.
        least_left = 1e-6 if self.features.exogenous else 0.5
        residuals = rows.y[some] - times(rows.a[..., used][some], response * self.c[..., used][some])
        corrected: Array = residuals / np.sqrt(np.maximum(1 - leverage, least_left))
        return corrected

    def moment_variances(self, gain: Array, some: Some = ...) -> Array:
        """The variance of each c_k, from the residuals of the fit with this gain g(s^2)."""
        blocks = (
            (self._corrected(own, gain, some), own.rows.b[some], own.b_squared[some])
            for own in self._products()
        )
        return padded(self.errors.variances_of_products(blocks) / self.n**2, self.s.shape[-1])

    @property
    @in_cache
    def moments(self) -> Moments:
        return second_moments(
            (rows._replace(b=rows.b[..., : self.U.shape[-2]]) for rows in self.rows()), self.n
        )

    @property
    def rounding_level(self) -> Array:
        """What an s_k^2 can be from the features' rounding errors alone, as where w has only k - 1 values."""
        precision = float(np.finfo(np.float32 if self._in_single_precision else float).eps)
        return (_ROUNDINGS * precision) ** 2 * self.eigenvalues[..., :1]

    @property
    @in_cache
    def noise_level(self) -> Array:
        """What each s_k^2 would be if it were only noise in K."""
        # In units of s_1, since fourth powers of the data's own may leave the range of single precision.
        unit, sums = in_a_matrix(self.s[..., 0] if self.rank else 1.0), np.zeros(())
        for rows, _, b_squared in self._products():
            a = rows.a * (1 / unit).astype(rows.a.dtype)
            sums = sums + np.square(a, out=a).mT @ b_squared
        squares = padded(sums * (unit**2 / self.n), self.s.shape[-1])
        of_sampling = noise_level(self.rows, squares, self.s[..., : self.rank], self.errors, self.n)
        return of_sampling + self.rounding_level

    @property
    @in_cache
    def trust(self) -> Array:
        """How far each direction can be believed. One that noise in K made only copies the bias of OLS."""
        if self.features.exogenous or self.features.offers.shrunken_instruments:
            return np.ones_like(self.s[..., : self.rank])
        noise_share = _SPURIOUS * np.log(self.n) * self.noise_level / self.eigenvalues[..., : self.rank]
        return np.minimum.accumulate(np.maximum(1 - noise_share**2, 0), axis=-1)
