"""A design of one's own: demand with an endogenous price, and a cost shifter as the instrument."""

import numpy as np

import regiv

PRICES = np.linspace(-1.6, 1.6, 101)


def demand(price):
    return 2 - np.tanh(price)


def mine(n, rng, strength=0.8):
    cost, taste, noise = rng.standard_normal((3, n))
    price = strength * cost + np.sqrt(1 - strength**2) * taste
    sample = regiv.Sample(y=demand(price) + 0.3 * taste + 0.3 * noise, z=price, w=cost)
    return sample, regiv.Truth(grid=PRICES, phi=demand(PRICES))
