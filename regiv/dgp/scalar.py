"""What the designs with one scalar regressor share."""

from collections.abc import Callable

import numpy as np
import scipy

from regiv.core.grids import GRID_POINTS, Array
from regiv.core.truth import Truth

Curve = Callable[[Array], Array]


def correlated_normals(n: int, correlation: float, rng: np.random.Generator) -> tuple[Array, Array]:
    first, noise = rng.standard_normal((2, n))
    return first, correlation * first + np.sqrt(1 - correlation**2) * noise


def signed_log(x: Array) -> Array:
    values: Array = np.sign(x) * np.log1p(np.abs(x))
    return values


def normal_quantiles(count: int) -> Array:
    """Equally likely values of a standard normal."""
    quantiles: Array = scipy.special.ndtri((np.arange(count) + 0.5) / count)
    return quantiles


def derivative_of(phi: Curve) -> Curve:
    return lambda z: (phi(z + 1e-6) - phi(z - 1e-6)) / 2e-6


def rms_curvature(phi: Curve, low: float, high: float) -> float:
    z, step = np.linspace(low, high, 2001, retstep=True)
    return float(np.sqrt(np.mean(np.diff(phi(z), 2) ** 2)) / step**2)


def scalar_truth(phi: Curve, z_of_normal: Curve, between: tuple[float, float] = (0.05, 0.95)) -> Truth:
    """The truth between two quantiles of Z, which is an increasing function of one normal."""
    low, high = z_of_normal(scipy.special.ndtri(np.array(between)))
    grid, derivative = np.linspace(low, high, GRID_POINTS), derivative_of(phi)
    return Truth(
        grid=grid,
        phi=phi(grid),
        derivative=derivative(grid),
        functionals={"average_derivative": float(derivative(z_of_normal(normal_quantiles(20_000))).mean())},
    )
