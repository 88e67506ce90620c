"""The one problem behind every model: K = mean(b a'), r = mean(y b), and one decomposition of K."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regiv.core.blocks import Part
from regiv.core.features import Features, Rows
from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.inference.covariance import Errors, errors_of
from regiv.inference.noise_level import Moments, NoiseLevel, noise_level, second_moments

# Singular values below this share of the largest are rounding error.
_RANK_TOLERANCE = 1e-13
# A direction counts for nothing once s_k^2 falls to its noise level times this and log(n). Without the
# logarithm, a fixed share of samples would trust a spurious direction however large n is.
_SPURIOUS = 0.15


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
    return _spectrum(operator, moment, count)


def _spectrum(operator: Array, moment: Array, count: int) -> Spectrum:
    """From count * K' and, as a row, count * r."""
    right, values, left = np.linalg.svd(operator / count)
    samples, (p, q) = operator.shape[:-2], np.shape(operator)[-2:]
    size = max(p, q)
    s, u, v = np.zeros((*samples, size)), np.zeros((*samples, q, size)), np.zeros((*samples, p, size))
    s[..., : min(p, q)] = values * (values > _RANK_TOLERANCE * values[..., :1])
    u[..., :q], v[..., :p] = left.mT, right
    return Spectrum(s, (moment @ u)[..., 0, :] / count, u, v)


class Problem:
    """One sample's spectrum and rows, as a tuning rule sees them.

    features: the operator's. spectrum: their decomposition, if it is already known.

    It has `n`, the singular values `s`, `eigenvalues` (s^2), `rank`, the bases `U` and `V`, and the moments
    `c` = U'r. With a filter g, the estimate has coordinates g(s^2) s c on V.
    """

    def __init__(self, features: Features, spectrum: Spectrum | None = None) -> None:
        self.features, self.n = features, features.sample.n
        if features.sample.absorb is not None and not features.offers.fixed_effects:
            raise InputError("absorb= needs operator=conditional or covariance, which take the effects out")
        if spectrum is None:
            known = features.cross_moments()
            spectrum = decompose(self._all_rows()) if known is None else _spectrum(known[1:], known[:1], 1)
        self.s, self.c, self.U, self.V = spectrum
        self.eigenvalues = self.s * self.s
        self.rank = int(np.count_nonzero(self.s))

    @cached_property
    def errors(self) -> Errors:
        return errors_of(self.features.sample)

    @cached_property
    def parts(self) -> list[Part]:
        """Which observations each block of `rows` holds."""
        return self.features.sample.parts(self.features.width)

    @cached_property
    def _first(self) -> Rows:
        """Most samples are one block, which is then made only once."""
        return self.features.rows(self.parts[0])

    def _all_rows(self) -> Iterator[Rows]:
        yield self._first
        yield from map(self.features.rows, self.parts[1:])

    def _rotate(self, rows: Rows) -> Rows:
        return rows._replace(a=rows.a @ self.V, b=rows.b @ self.U)

    @cached_property
    def _first_rotated(self) -> Rows:
        return self._rotate(self._first)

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
        yield self._first_rotated
        for part in self.parts[1:]:
            yield self._rotate(self.features.rows(part))

    def corrected_residuals(self, rows: Rows, gain: Array) -> Array:
        """Those of the fit with this gain, each scaled up by its row's leverage, as in the HC2 sandwich.

        Raw residuals shrink as alpha falls, and would make ever smaller alphas look ever more precise.
        """
        response = gain * self.s
        leverage = rows.leverage + np.maximum((rows.a * rows.b) @ response / self.n, 0)
        # With an instrument a row's leverage has no upper bound, and by chance it can come close to one.
        least_left = 1e-6 if self.features.exogenous else 0.5
        corrected: Array = (rows.y - rows.a @ (response * self.c)) / np.sqrt(
            np.maximum(1 - leverage, least_left)
        )
        return corrected

    def moment_variances(self, gain: Array) -> Array:
        """The variance of each c_k, from the residuals of the fit with this gain g(s^2)."""
        scores = (self.corrected_residuals(rows, gain)[:, None] * rows.b for rows in self.rows())
        return self.errors.variances(scores) / self.n**2

    @cached_property
    def moments(self) -> Moments:
        return second_moments(self.rows())

    @cached_property
    def noise(self) -> NoiseLevel:
        """What each s_k^2 would be if it were only noise in K."""
        return noise_level(self.rows(), self.moments, self.s[: self.rank], self.errors, self.n)

    @cached_property
    def trust(self) -> Array:
        """How far each direction can be believed. One that noise in K made only copies the bias of OLS."""
        if self.features.exogenous:
            return np.ones(self.rank)
        noise_share = _SPURIOUS * np.log(self.n) * self.noise.mean / self.eigenvalues[: self.rank]
        return np.minimum.accumulate(np.maximum(1 - noise_share**2, 0))
