"""Kernel IV with no identification at all."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from regiv.core.grids import GRID_POINTS, Array, gauss_legendre
from regiv.core.limit_laws import LimitLaw, Theory
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_number


def _mu(z: Array) -> Array:
    values: Array = np.sqrt(2) * np.cos(2 * np.pi * z)
    return values


def _bumps(points: Array, bandwidth: float) -> Array:
    bumps: Array = np.exp(-0.5 * ((points[:, None] - points) / bandwidth) ** 2)
    return bumps / (bandwidth * math.sqrt(2 * math.pi))


@dataclass(frozen=True)
class Independent:
    """Z and W are independent uniforms, mu = sqrt2 cos(2 pi z), and Y = signal mu(Z) + noise N(0, 1)."""

    signal: float = 0.6
    noise: float = 0.8

    default_operator: ClassVar[str] = "density"

    def __post_init__(self) -> None:
        check_number("dgp.signal", self.signal)
        check_number("dgp.noise", self.noise, 0)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        z, w = rng.random((2, n))
        return Sample(y=self.signal * _mu(z) + self.noise * rng.standard_normal(n), z=z, w=w)

    def truth(self) -> Truth:
        grid = np.linspace(0, 1, GRID_POINTS)
        return Truth(grid=grid, phi=self.signal * _mu(grid), phi_1=0 * grid, functionals={"mu": _mu(grid)})

    def limit_laws(self, n: int, alpha: float, bandwidth_z: float, bandwidth_w: float) -> dict[str, LimitLaw]:
        """The law of <phihat, mu> for the projected Tikhonov estimator, and the law that the paper prints."""
        nodes, weights = gauss_legendre(300)
        mu, root = _mu(nodes), np.sqrt(weights)
        sd_y = math.hypot(self.signal, self.noise)
        smoother = _bumps(nodes, bandwidth_z) * weights
        density = smoother.sum(axis=1)
        a = smoother @ (mu - density * (weights @ (mu * density)) / (weights @ density**2))
        instrument = _bumps(nodes, bandwidth_w)
        centred = root[:, None] * (instrument - weights @ instrument) * root
        convolution = root[:, None] * _bumps(nodes, math.sqrt(2) * bandwidth_w) * root

        def law(covariance: Array, sd_a: float, cross: float) -> LimitLaw:
            nu = np.linalg.eigvalsh(covariance)
            return LimitLaw.inner_product(nu[nu > 1e-9 * nu[-1]] / (n * alpha), sd_y, sd_a, cross)

        return {
            "chi_square": law(
                centred.T @ centred, math.sqrt(weights @ a**2), self.signal * weights @ (a * mu)
            ),
            "printed": law(convolution, 1.0, self.signal),
        }

    def theory(self, settings: Mapping[str, Any], alpha: float | None) -> Theory:
        bandwidth_z, bandwidth_w = settings.get("operator.bandwidth_z"), settings.get("operator.bandwidth_w")
        applies = settings["estimator"] == "tikhonov" and settings.get("operator.project")
        if not (applies and alpha and bandwidth_z and bandwidth_w):
            return Theory()
        return Theory(laws={"mu": self.limit_laws(settings["n"], alpha, bandwidth_z, bandwidth_w)})
