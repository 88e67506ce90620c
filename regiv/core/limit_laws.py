"""The limit laws of a functional's estimate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

from regiv.core.grids import Array
from regiv.core.validation import InputError

_CELLS = 2**16
# The table spans this many standard deviations on each side: a lone chi-square leaves 2e-9 beyond it.
_REACH = 25


@dataclass(frozen=True)
class LimitLaw:
    """The law of shift + sd * N(0, 1) + sum_j weights_j * chi2_j, every term independent.

    Each chi-square has one degree of freedom, and weights may have either sign. `a + b` is the law of the
    sum of independent variables, which is the paper's mixed limit; `k * a` rescales.
    """

    weights: tuple[float, ...] = ()
    sd: float = 0.0
    shift: float = 0.0

    @classmethod
    def gaussian(cls, pi_n: float) -> "LimitLaw":
        return cls(sd=1 / pi_n)

    @classmethod
    def chi_square(cls, weights: ArrayLike) -> "LimitLaw":
        return cls(weights=tuple(float(weight) for weight in np.ravel(weights) if weight))

    @classmethod
    def inner_product(cls, nu: Array, sd_v: float, sd_a: float, covariance: float) -> "LimitLaw":
        """The law of <G_V, G_A>, where (V, A) is independent of an instrument with eigenvalues `nu`."""
        return cls.chi_square(np.outer([covariance + sd_v * sd_a, covariance - sd_v * sd_a], nu) / 2)

    def __add__(self, other: "LimitLaw") -> "LimitLaw":
        return LimitLaw(self.weights + other.weights, math.hypot(self.sd, other.sd), self.shift + other.shift)

    def __rmul__(self, factor: float) -> "LimitLaw":
        return LimitLaw(tuple(factor * w for w in self.weights), abs(factor) * self.sd, factor * self.shift)

    def with_mean(self, mean: float) -> "LimitLaw":
        return self + LimitLaw(shift=mean - self.mean)

    @property
    def mean(self) -> float:
        return self.shift + math.fsum(self.weights)

    @property
    def std(self) -> float:
        return math.sqrt(self.sd**2 + 2 * math.fsum(weight**2 for weight in self.weights))

    def cdf(self, x: ArrayLike) -> Array:
        points, levels = self._table
        return np.asarray(np.interp(np.asarray(x, dtype=float), points, levels))

    def quantile(self, level: ArrayLike) -> Array:
        points, levels = self._table
        return np.asarray(np.interp(np.asarray(level, dtype=float), levels, points))

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """The cdf, by convolving the terms on a fine lattice.

        Inverting the characteristic function converges too slowly when one or two weights dominate.
        """
        if not self.std:
            raise InputError("this law is a constant, so it has no continuous cdf")
        step = 2 * _REACH * self.std / _CELLS
        edges = (np.arange(_CELLS + 1) - _CELLS // 2 - 0.5) * step
        centres = edges[:-1] + step / 2
        spectrum = np.ones(_CELLS // 2 + 1, dtype=complex)
        lattice_mean = 0.0
        for weight in self.weights:
            mass = np.abs(np.diff(scipy.special.erf(np.sqrt(np.maximum(edges / weight, 0) / 2))))
            lattice_mean += float(mass @ centres)
            spectrum *= np.fft.rfft(np.fft.ifftshift(mass))
        if self.sd:
            spectrum *= np.fft.rfft(np.fft.ifftshift(np.diff(scipy.special.ndtr(edges / self.sd))))
        # The convolution is circular, so the window can be moved to wherever the mass lies.
        moved = round(lattice_mean / step)
        mass = np.roll(np.fft.fftshift(np.fft.irfft(spectrum)), -moved)
        levels = np.cumsum(np.maximum(mass, 0))
        return edges[1:] + moved * step + self.mean - lattice_mean, levels / levels[-1]


@dataclass(frozen=True)
class Theory:
    """What a design predicts for one cell.

    laws: for each functional, named laws of its estimate less <phi_1, mu>.
    bounds: for each statistic, the population value that it should not fall below.
    """

    laws: Mapping[str, Mapping[str, LimitLaw]] = field(default_factory=dict)
    bounds: Mapping[str, float] = field(default_factory=dict)
