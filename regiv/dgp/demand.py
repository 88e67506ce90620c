"""The demand for flights of Hartford, Lewis, Leyton-Brown and Taddy (2017)."""

import itertools
from dataclasses import dataclass

import numpy as np

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import check_choice, check_number

_TEST_POINTS, _POPULATION = 5000, 400_000


def _season(time: Array) -> Array:
    season: Array = 2 * ((time - 5) ** 4 / 600 + np.exp(-4 * (time - 5) ** 2) + time / 10 - 2)
    return season


def _sales(z: Array) -> Array:
    price, time, customer = z.T
    sales: Array = 100 + (10 + price) * customer * _season(time) - 2 * price
    return sales


def _draw(n: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The regressors, the cost that is the instrument, and the price's own shock."""
    time, customer, (cost, v) = rng.uniform(0, 10, n), rng.integers(1, 8, n), rng.standard_normal((2, n))
    return np.column_stack([25 + (cost + 3) * _season(time) + v, time, customer]), cost, v


@dataclass(frozen=True)
class Demand:
    """Sales depend on an endogenous price, the time of year and the type of customer. See docs/designs.md.

    noise: the standard deviation of U, by which y and phi are also divided. At 1 the errors are measured on
    the lattice of Singh, Sahani and Gretton (2019), and otherwise at DeepIV's test points; its noise is 158.
    rho: the correlation of U with the price's shock.
    instrumented: False withholds the instrument, so that an estimator is a plain regression.
    """

    noise: float = 1.0
    rho: float = 0.5
    instrumented: bool = True

    def __post_init__(self) -> None:
        check_number("dgp.noise", self.noise, 0)
        check_number("dgp.rho", self.rho, -1, 1, closed=True)
        check_choice("dgp.instrumented", self.instrumented, [False, True])

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        z, cost, v = _draw(n, rng)
        u = self.rho * v + np.sqrt(1 - self.rho**2) * rng.standard_normal(n)
        w = np.column_stack([cost, z[:, 1:]]) if self.instrumented else None
        return Sample(_sales(z) / self.noise + u, z, w)

    def truth(self) -> Truth:
        population = _draw(_POPULATION, np.random.default_rng(0))[0]
        if self.noise == 1:
            axes = np.linspace(10, 25, 20), np.linspace(0, 10, 20), np.arange(1.0, 8)
            grid = np.array(list(itertools.product(*axes)))
        else:
            low, high = np.quantile(population[:, 0], [0.025, 0.975])
            grid = np.column_stack([np.linspace(low, high, _TEST_POINTS), population[:_TEST_POINTS, 1:]])
        slope = 4 * _season((np.arange(10_000) + 0.5) / 1000).mean() - 2
        return Truth(grid, _sales(grid) / self.noise, functionals={"average_derivative": slope / self.noise})
