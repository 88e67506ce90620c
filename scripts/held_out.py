"""Designs that played no part in shaping the guided estimator.

From this repository, `regiv run experiment=held_out` runs a random draw of their combinations. The default
band was calibrated on the named shapes, so `experiment=held_out_hidden` has shapes that are drawn at random.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, gammaincinv

import regiv

# Of z in units of its standard deviation.
SHAPES = {
    "line": lambda x: -0.7 * x,
    "softplus": lambda x: np.logaddexp(0, 3 * x) / 2,
    "two_bumps": lambda x: 2 * np.exp(-4 * (x + 0.8) ** 2) + np.exp(-3 * (x - 0.7) ** 2),
    "arctangent": lambda x: np.arctan(4 * x),
    "ripple": lambda x: x + 0.4 * np.cos(3 * x),
    "hyperbola": lambda x: np.sqrt(1 + 4 * x**2),
    "plateau": lambda x: np.clip(1.5 * x, -1, 1.5),
    "hump": lambda x: 3 * x / (1 + x**2),
    "damped": lambda x: 2 * np.sin(2.5 * x + 0.5) * np.exp(-(x**2) / 4),
    "cosine": lambda x: np.cos(2.3 * x - 0.4) - 0.3 * x,
    "quartic": lambda x: np.arcsinh(0.5 * x**4 - 1.5 * x**2 + 0.5 * x),
    "cusp": lambda x: -2 * np.exp(-np.sqrt(0.05 + (x - 0.4) ** 2) * 1.5),
}
# For each: W, and Z from W and a shock V of unit variance.
INSTRUMENTS = {
    "uniform": (lambda rng, n: rng.uniform(-1, 1, n), lambda w, v: w + 0.8 * v),
    "skewed": (lambda rng, n: rng.chisquare(3, n), lambda w, v: 0.3 * w + v),
    "seven": (lambda rng, n: rng.binomial(6, 0.5, n), lambda w, v: 0.6 * w + v),
    "pair": (lambda rng, n: rng.normal(size=(n, 2)), lambda w, v: 0.5 * w[:, 0] + 0.3 * w[:, 1] ** 2 + v),
    "periodic": (lambda rng, n: rng.uniform(0, 6, n), lambda w, v: np.sin(w) + 0.7 * v),
    "share": (lambda rng, n: rng.normal(size=n), lambda w, v: expit(w + v)),
    "income": (lambda rng, n: rng.normal(size=n), lambda w, v: np.exp(0.4 * w + 0.4 * v)),
    "faint": (lambda rng, n: rng.logistic(size=n), lambda w, v: 0.2 * w + v),
    "count": (lambda rng, n: rng.poisson(2.5, n), lambda w, v: np.sqrt(w) + 0.6 * v),
    "bimodal": (lambda rng, n: rng.beta(0.5, 0.5, n), lambda w, v: 2 * w + 0.8 * v),
    "fanning": (lambda rng, n: rng.uniform(0, 1, n), lambda w, v: 2 * w + (0.5 + w) * v),
    "threshold": (lambda rng, n: rng.normal(size=n), lambda w, v: np.maximum(w, 0) + 0.8 * v),
}
# What a random shape is made of.
PARTS = [
    np.tanh,
    np.sin,
    np.arcsinh,
    lambda t: np.exp(-(t**2)),
    lambda t: np.maximum(t, 0) / 2,
    lambda t: t**2 / 8,
]


def random_shape(seed):
    """A line plus two of those parts, each with a random height, centre and steepness."""
    rng = np.random.default_rng(seed)
    slope, *heights = rng.uniform(-1.5, 1.5, 3)
    parts = list(
        zip(rng.choice(PARTS, 2), heights, rng.uniform(-1, 1, 2), rng.uniform(0.7, 2.5, 2), strict=True)
    )
    return lambda x: (
        slope * x + sum(height * part(rate * (x - centre)) for part, height, centre, rate in parts)
    )


@dataclass(frozen=True)
class HeldOut:
    """shape: one of SHAPES, or the seed of a random one."""

    shape: str | int
    instrument: str
    confounding: str
    noise: float

    def _draw(self, n, rng):
        """W, V and Z; and another Z for the same W. V is not normal."""
        draw_w, first_stage = INSTRUMENTS[self.instrument]
        w = draw_w(rng, n)
        v, other = rng.gamma(8, size=(2, n)) / np.sqrt(8) - np.sqrt(8)
        return w, v, first_stage(w, v), first_stage(w, other), other

    @cached_property
    def _population(self):
        return self._draw(1_000_000, np.random.default_rng(0))[2]

    @cached_property
    def _moments(self):
        return self._population.mean(), self._population.std()

    @cached_property
    def _shape(self):
        return SHAPES[self.shape] if isinstance(self.shape, str) else random_shape(self.shape)

    def _standardise(self, z):
        return (z - self._moments[0]) / self._moments[1]

    def _phi(self, z):
        return self._shape(self._standardise(z))

    def _mean_given(self, w):
        """E[phi(Z) | W]. Where Y is this plus noise, U cancels all of phi that W does not move."""
        v = gammaincinv(8, (np.arange(100) + 0.5) / 100) / np.sqrt(8) - np.sqrt(8)
        return np.mean([self._phi(INSTRUMENTS[self.instrument][1](w, own)) for own in v], axis=0)

    def sample(self, n, rng):
        w, v, z, other_z, other_v = self._draw(n, rng)
        e = rng.standard_normal(n)
        if self.confounding == "hidden":
            return regiv.Sample(y=self._mean_given(w) + self.noise * e, z=z, w=w)
        # Each has mean zero given W; the differences do because the other draw has the same law.
        u = {
            "threshold": 0.5 * (np.sign(v) - np.sign(other_v)) + 0.7 * e,
            "exponential": 0.6 * (np.exp(v / 2) - np.exp(other_v / 2)) + 0.7 * e,
            "random_slope": 0.6 * v * (1 + np.tanh(w.reshape(n, -1)[:, 0] - 1)) + 0.7 * e,
            "heavy_tails": 0.6 * v + 0.5 * rng.standard_t(3, n),
            "sorting": np.tanh(self._standardise(z) ** 2)
            - np.tanh(self._standardise(other_z) ** 2)
            + 0.6 * e,
        }[self.confounding]
        return regiv.Sample(y=self._phi(z) + self.noise * u, z=z, w=w)

    def truth(self):
        z = self._population
        grid = np.linspace(*np.quantile(z, [0.05, 0.95]), 41)
        average = np.mean(self._phi(z + 1e-6) - self._phi(z - 1e-6)) / 2e-6
        return regiv.Truth(grid, self._phi(grid), functionals={"average_derivative": average})
