"""Ordinary designs in which identification is weak or fails."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_choice, check_number, check_whole, when_set
from regiv.dgp.scalar import Curve, derivative_of, normal_quantiles, rms_curvature

_SHAPES: dict[str, Curve] = {
    "linear": lambda z: z,
    "square": lambda z: z**2 / 1.4,
    "cubic": lambda z: z**3 / 3,
    "sine": lambda z: 1.5 * np.sin(z),
    "wave": lambda z: 1.4 * np.sin(2 * z),
    "abs": lambda z: 1.6 * np.abs(z),
    "logistic": lambda z: 2.6 * scipy.special.expit(3 * z),
    "exp": lambda z: np.exp(0.7 * z),
    "bump": lambda z: 3 * np.exp(-2 * (z - 0.3) ** 2),
    "hinge": lambda z: 1.7 * np.maximum(z - 0.3, 0),
}
_KINKED = ("abs", "hinge")
# For each instrument: W from S, and the part of Z that W moves.
_INSTRUMENTS: dict[str, tuple[Curve, Curve]] = {
    "normal": (lambda s: s, lambda w: w),
    "binary": (lambda s: 1.0 * (s > 0), lambda w: 2 * w - 1),
    "three": (lambda s: np.sign(s) * (np.abs(s) > 0.43), lambda w: 1.2247 * w),
    "v_shaped": (lambda s: s, lambda w: (np.abs(w) - 0.798) / 0.603),
    "spreading": (lambda s: s, lambda w: w),
}
_CONFOUNDING = ("linear", "square", "switching", "heteroskedastic", "selection", "hidden")
# Conditional means are tabulated here. The whole numbers are among these, for the discrete instruments.
_TABLE = np.arange(-600, 601) / 100
# Within a group Z hardly varies, as a state's price does, while Y varies much.
_WITHIN_SD, _ROWS_OWN_SD = 0.02, 2.0


def _bend(z: Array) -> Array:
    values: Array = np.cos(1.7 * z + 0.6)
    return values


@dataclass(frozen=True)
class Stress:
    """Z = r m(W) + sqrt(1 - r^2) V and Y = phi(Z) + U, for r = `strength`. See docs/designs.md.

    shape: of phi. instrument: the kind of W and of m. confounding: how U depends on V. noise: its scale.
    groups: W, Z and that U are drawn for so many clusters, whose rows each add a noise of their own.
    """

    shape: str = "sine"
    instrument: str = "normal"
    confounding: str = "linear"
    strength: float = 0.5
    noise: float = 0.5
    groups: int | None = when_set(None)

    def __post_init__(self) -> None:
        check_choice("dgp.shape", self.shape, _SHAPES)
        check_choice("dgp.instrument", self.instrument, _INSTRUMENTS)
        check_choice("dgp.confounding", self.confounding, _CONFOUNDING)
        check_number("dgp.strength", self.strength, -1, 1, closed=True)
        check_number("dgp.noise", self.noise, 0, closed=True)
        if self.groups is not None:
            check_whole("dgp.groups", self.groups, 2)

    def _z(self, w: Array, v: Array) -> Array:
        spread = np.exp(0.35 * w - 0.1225) if self.instrument == "spreading" else 1
        z: Array = (
            self.strength * _INSTRUMENTS[self.instrument][1](w) + math.sqrt(1 - self.strength**2) * spread * v
        )
        return z

    @cached_property
    def _unseen(self) -> tuple[Curve, Array]:
        """The function of Z that U holds net of its mean given W, and that mean on the table."""
        function = _SHAPES[self.shape] if self.confounding == "hidden" else _bend
        v = np.linspace(-7, 7, 701)
        density = np.exp(-(v**2) / 2)
        return function, function(self._z(_TABLE[:, None], v)) @ density / density.sum()

    def _net_of_w(self, z: Array, w: Array) -> Array:
        function, means = self._unseen
        net: Array = function(z) - np.interp(w, _TABLE, means)
        return net

    def _u(self, s: Array, v: Array, e: Array, z: Array, w: Array) -> Array:
        errors: dict[str, Callable[[], Array]] = {
            "linear": lambda: self.noise * (0.6 * v + 0.8 * e),
            "square": lambda: self.noise * (0.6 * (v**2 - 1) / math.sqrt(2) + 0.8 * e),
            "switching": lambda: self.noise * (0.6 * v * np.sign(s) + 0.8 * e),
            "heteroskedastic": lambda: self.noise * (0.6 * v + 0.8 * e) * np.sqrt(0.3 + 0.7 * s**2),
            "selection": lambda: self.noise * (1.2 * self._net_of_w(z, w) + 0.8 * e),
            "hidden": lambda: -self._net_of_w(z, w) + 0.8 * self.noise * e,
        }
        return errors[self.confounding]()

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        s, v, e = rng.standard_normal((3, self.groups or n))
        w = _INSTRUMENTS[self.instrument][0](s)
        z = self._z(w, v)
        phi, u = _SHAPES[self.shape], self._u(s, v, e, z, w)
        if not self.groups:
            return Sample(y=phi(z) + u, z=z, w=w)
        group, (within, own) = np.arange(n) % self.groups, rng.standard_normal((2, n))
        z = z[group] + _WITHIN_SD * within
        return Sample(y=phi(z) + u[group] + _ROWS_OWN_SD * own, z=z, w=w[group], cluster=group)

    def _population(self) -> Array:
        """Equally likely values of Z."""
        return self._z(
            _INSTRUMENTS[self.instrument][0](normal_quantiles(600))[:, None], normal_quantiles(601)
        )

    def truth(self) -> Truth:
        phi, grid = _SHAPES[self.shape], np.linspace(-1.6, 1.6, 41)
        average = float(derivative_of(phi)(self._population()).mean())
        return Truth(
            grid, phi(grid), derivative=derivative_of(phi)(grid), functionals={"average_derivative": average}
        )

    def roughness(self, n: int) -> float:
        """The root mean square of phi'' over the usual range of n draws; infinite where phi has a kink."""
        if self.shape in _KINKED:
            return math.inf
        low, high = np.quantile(self._population(), [0.5 / n, 1 - 0.5 / n])
        return rms_curvature(_SHAPES[self.shape], low, high)
