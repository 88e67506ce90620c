"""A design with the features of applied work, for the studies of the tests, contrasts and shapes."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

import regiv

CURVES = {
    "flat": lambda z: 0 * z,
    "line": lambda z: 0.5 * z,
    "square": lambda z: 0.3 * z**2,
    "logistic": lambda z: 2 / (1 + np.exp(-3 * z)),
    "plateau": lambda z: np.logaddexp(0, 4 * z) / 4,
    "cubic": lambda z: 0.15 * z**3,
    "wave": lambda z: np.sin(1.5 * z),
}


@dataclass(frozen=True)
class Survey:
    """Two instruments, a control, and errors whose spread changes with the first instrument.

    strength: the correlation of z with the instruments. confounding: that of U with the rest of z.
    invalid: the second instrument's own effect on y.
    rows: "independent", "weighted", "clustered" (40 clusters), "serial", or "panel" (four periods, with
    effects of units and periods that move z too).
    """

    curve: str = "line"
    strength: float = 0.6
    confounding: float = 0.5
    invalid: float = 0.0
    rows: str = "independent"

    def _shocks(self, n, rng):
        shocks = rng.standard_normal((5, n))
        if self.rows == "clustered":
            return np.sqrt(0.6) * shocks + np.sqrt(0.4) * rng.standard_normal((5, 40))[:, np.arange(n) % 40]
        return signal.lfilter([0.8], [1, -0.6], shocks) if self.rows == "serial" else shocks

    def sample(self, n, rng):
        first, second, x, v, e = self._shocks(n, rng)
        z = self.strength * (first + second) / np.sqrt(2) + np.sqrt(1 - self.strength**2) * v
        u = (self.confounding * v + np.sqrt(1 - self.confounding**2) * e) * np.sqrt(0.6 + 0.4 * first**2)
        unit, period = np.divmod(np.arange(n), 4)
        effects = rng.standard_normal(n)[unit] + rng.standard_normal(4)[period]
        if self.rows == "panel":
            z, u = z + 0.4 * effects, u + effects - effects.mean()
        sampling = {
            "weighted": {"weights": np.exp(0.5 * x)},
            "clustered": {"cluster": np.arange(n) % 40},
            "serial": {"lags": "auto"},
            "panel": {"absorb": np.column_stack([unit, period])},
        }.get(self.rows, {})
        x = x - np.average(x, weights=sampling.get("weights"))
        y = CURVES[self.curve](z) + 0.5 * x + self.invalid * second + 0.6 * u
        return regiv.Sample(y=y, z=z, w=np.column_stack([first, second]), controls=x, **sampling)

    def truth(self):
        grid, phi = np.linspace(-1.6, 1.6, 33), CURVES[self.curve]
        return regiv.Truth(grid=grid, phi=phi(grid))
