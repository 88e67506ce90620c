"""A design of one's own: demand with an endogenous price, and a cost shifter as the instrument."""

from dataclasses import dataclass

import numpy as np

import regiv


def demand(price):
    return 2 - np.tanh(price)


@dataclass(frozen=True)
class Mine:
    strength: float

    def sample(self, n, rng):
        cost, taste, noise = rng.standard_normal((3, n))
        price = self.strength * cost + np.sqrt(1 - self.strength**2) * taste
        return regiv.Sample(y=demand(price) + 0.3 * taste + 0.3 * noise, z=price, w=cost)

    def truth(self):
        grid = np.linspace(-1.6, 1.6, 101)
        return regiv.Truth(grid=grid, phi=demand(grid))
