"""What the designs with one scalar regressor share."""

from collections.abc import Callable

import numpy as np
import scipy

from regiv.core.data import Truth
from regiv.core.grids import GRID_POINTS, Array

Curve = Callable[[Array], Array]


def correlated_normals(n: int, correlation: float, rng: np.random.Generator) -> tuple[Array, Array]:
    first, noise = rng.standard_normal((2, n))
    return first, correlation * first + np.sqrt(1 - correlation**2) * noise


def signed_log(x: Array) -> Array:
    values: Array = np.sign(x) * np.log1p(np.abs(x))
    return values


def scalar_truth(phi: Curve, z_of_normal: Curve) -> Truth:
    """The truth between the 5% and 95% quantiles of Z, which is an increasing function of one normal."""

    def derivative(z: Array) -> Array:
        return (phi(z + 1e-6) - phi(z - 1e-6)) / 2e-6

    low, high = z_of_normal(scipy.special.ndtri(np.array([0.05, 0.95])))
    grid = np.linspace(low, high, GRID_POINTS)
    population = z_of_normal(scipy.special.ndtri((np.arange(20_000) + 0.5) / 20_000))
    return Truth(
        grid=grid,
        phi=phi(grid),
        derivative=derivative(grid),
        functionals={"average_derivative": float(derivative(population).mean())},
    )
