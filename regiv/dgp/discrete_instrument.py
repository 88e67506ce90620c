"""The paper's example of an instrument with a few values."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import scipy

from regiv.core.grids import Array, gauss_legendre, legendre_basis
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_number, check_whole
from regiv.dgp.scalar import correlated_normals, scalar_truth


def _phi(z: Array) -> Array:
    values: Array = 0.5 * np.sin(1.5 * np.pi * z)
    return values


@dataclass(frozen=True)
class DiscreteInstrument:
    """W is k / (values - 1) with k uniform, Z given k is Beta(k + 1, values - k), phi = 0.5 sin(1.5 pi z).

    Z is then uniform, and its conditional densities span the polynomials of degree below `values`.
    phi_1 is the projection of phi on them. U has standard deviation `noise`, and correlation `endogeneity`
    with the normal that Z is made from.
    """

    values: int = 3
    endogeneity: float = 0.5
    noise: float = 0.25

    def __post_init__(self) -> None:
        check_whole("dgp.values", self.values, 2, 50)
        check_number("dgp.endogeneity", self.endogeneity, -1, 1, closed=True)
        check_number("dgp.noise", self.noise, 0, closed=True)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        k = rng.integers(self.values, size=n)
        u, v = correlated_normals(n, self.endogeneity, rng)
        z = scipy.special.betaincinv(k + 1.0, self.values - k, scipy.special.ndtr(v))
        return Sample(y=_phi(z) + self.noise * u, z=z, w=k / (self.values - 1))

    def truth(self) -> Truth:
        truth = scalar_truth(_phi, scipy.special.ndtr)
        nodes, weights = gauss_legendre(100)
        coefficients = (weights * _phi(nodes)) @ legendre_basis(nodes, self.values)
        return dataclasses.replace(truth, phi_1=legendre_basis(truth.grid, self.values) @ coefficients)
