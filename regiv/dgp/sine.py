"""The paper's Monte Carlo design."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from regiv.core.diameter import KNOTS, diameter_bound, hats
from regiv.core.grids import GRID_POINTS, Array, gauss_legendre
from regiv.core.limit_laws import Theory
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_number, check_whole

# Series are tabulated at this many steps per unit and read without interpolation: the error is below 1e-4.
_STEPS = 2**14
# The density's series has a tail of 3e-8 beyond this.
_MAX_TERMS = 4096
_DIFFERENCE_AND_SUM = _STEPS * np.array([[1.0, -1.0], [1.0, 1.0]])


def _fourier_sum(coefficients: Array) -> NDArray[np.complex128]:
    """sum_j coefficients[j - 1] exp(i j pi x) at the middle of each step of [0, 2)."""
    j = np.arange(len(coefficients) + 1)
    shifted = np.append(0.0, coefficients) * np.exp(0.5j * np.pi * j / _STEPS)
    return np.fft.ifft(shifted, 2 * _STEPS, norm="forward")


@functools.cache
def _tables(terms: int) -> tuple[Array, Array]:
    """F, where F(z - w) - F(z + w) is the density scaled to at most one, and E[phi(Z) | W = w]."""
    j = np.arange(1.0, terms + 1)
    cosines = _fourier_sum(j**-3).real
    integrals = np.sqrt(2) * (1 - (-1) ** j) / (j * np.pi)
    mean = _fourier_sum((-1) ** j * j**-9).imag[:_STEPS] / _fourier_sum(j**-3 * integrals).imag[:_STEPS]
    return (cosines / np.ptp(cosines)).astype(np.float32), mean


def _by_rejection(cosines: Array, n: int, rngs: Sequence[np.random.Generator]) -> tuple[Array, Array]:
    """z and w, with a row from each generator: the first n uniform proposals that lie under the density."""
    # Two proposals in five are accepted, so one round nearly always suffices.
    count = int(2.6 * n + 6 * n**0.5)
    proposals = np.empty((len(rngs), 3, count))
    for rng, own in zip(rngs, proposals, strict=True):
        rng.random(out=own)
    steps = _DIFFERENCE_AND_SUM @ proposals[:, :2]
    at = cosines.take(np.abs(steps, out=steps).astype(np.intp))
    accepted = np.flatnonzero(proposals[:, 2] < at[:, 0] - at[:, 1])
    starts = accepted.searchsorted(count * np.arange(len(rngs) + 1))
    # Places among all the proposals' numbers. Those of a generator with too few are replaced below.
    kept = np.append(accepted, 0).take(starts[:-1, None] + np.arange(n), mode="clip")
    kept += 2 * count * np.arange(len(rngs))[:, None]
    z, w = proposals.take(kept, mode="clip"), proposals.take(kept + count, mode="clip")
    if len(short := np.flatnonzero(np.diff(starts) < n)):
        z[short], w[short] = _by_rejection(cosines, n, [rngs[own] for own in short.tolist()])
    return z, w


def _sines(x: Array, terms: int) -> Array:
    basis: Array = np.sqrt(2) * np.sin(np.pi * np.outer(x, np.arange(1, terms + 1)))
    return basis


@dataclass(frozen=True)
class Sine:
    """f(z, w) ~ sum_{j <= J} j^-3 e_j(z) e_j(w), phi = sum_j (-1)^j j^-6 e_j, Y = E[phi(Z) | W] + noise."""

    J: float = 2
    noise: float = 0.1

    default_operator: ClassVar[str] = "density"
    takes_stacks: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_whole("dgp.J", self.J, 1, infinite=True)
        check_number("dgp.noise", self.noise, 0, closed=True)

    @functools.cached_property
    def _terms(self) -> int:
        return int(min(self.J, _MAX_TERMS))

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        return self.samples(n, [rng])[0]

    def samples(self, n: int, rngs: Sequence[np.random.Generator]) -> list[Sample]:
        """One from each generator."""
        cosines, conditional_mean = _tables(self._terms)
        z, w = _by_rejection(cosines, n, rngs)
        errors = np.empty_like(w)
        for rng, own in zip(rngs, errors, strict=True):
            rng.standard_normal(out=own)
        return Sample._from_rows(
            conditional_mean.take((w * _STEPS).astype(np.intp)) + self.noise * errors, z, w
        )

    def truth(self) -> Truth:
        grid = np.linspace(0, 1, GRID_POINTS)
        j = np.arange(1.0, 501)
        terms = _sines(grid, len(j)) * (-1) ** j * j**-6
        return Truth(
            grid=grid,
            phi=terms.sum(axis=1),
            phi_1=terms[:, : self._terms].sum(axis=1),
            derivative=np.sqrt(2) * np.pi * np.cos(np.pi * np.outer(grid, j)) @ ((-1) ** j * j**-5),
        )

    def theory(self, settings: Mapping[str, Any], alpha: float | None) -> Theory:
        if "lipschitz" not in settings:
            return Theory()
        if self.J >= KNOTS:
            return Theory(bounds={"diameter_bound": 0.0})
        # K phi = 0 exactly when phi is orthogonal to the first J sines.
        nodes, weights = gauss_legendre(12)
        points = ((np.arange(KNOTS - 1)[:, None] + nodes) / (KNOTS - 1)).ravel()
        moments = (_sines(points, self._terms).T * np.tile(weights, KNOTS - 1)) @ hats(points)
        return Theory(bounds={"diameter_bound": diameter_bound(moments, 0.0, settings["lipschitz"])})
