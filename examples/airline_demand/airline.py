"""The demand for flights of Hartford, Lewis, Leyton-Brown and Taddy (2017), and a sieve to estimate it."""

import itertools

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

import regiv

# Every combination of a price, a time of year and a type of customer.
GRID = np.array(list(itertools.product(np.linspace(10, 25, 20), np.linspace(0, 10, 20), range(1, 8))))


def season(time):
    return 2 * ((time - 5) ** 4 / 600 + np.exp(-4 * (time - 5) ** 2) + time / 10 - 2)


def sales(price, time, customer):
    return 100 + (10 + price) * customer * season(time) - 2 * price


def airline(n, rng, noise=158.0, rho=0.5):
    time, customer = rng.uniform(0, 10, n), rng.integers(1, 8, n)
    cost, v, e = rng.standard_normal((3, n))
    price = 25 + (cost + 3) * season(time) + v
    y = sales(price, time, customer) + noise * (rho * v + np.sqrt(1 - rho**2) * e)
    z, w = np.column_stack([price, time, customer]), np.column_stack([cost, time, customer])
    return regiv.Sample(y, z, w), regiv.Truth(GRID, sales(*GRID.T))


def sieve(sample, request, knots=8, penalty=0.03):
    """Ridge two-stage least squares on splines in time, times lines in the price and the type of customer."""
    splines = SplineTransformer(knots).fit(sample.z[:, [1]])

    def features(points):
        first, time, customer = points.T[:, :, None]
        in_time = splines.transform(time)
        return np.hstack([in_time * customer, first, first * in_time * customer])

    instruments = np.column_stack([features(sample.w), splines.transform(sample.w[:, [1]])])
    fitted = instruments @ np.linalg.lstsq(instruments, features(sample.z))[0]
    second_stage = make_pipeline(StandardScaler(), Ridge(penalty * np.sqrt(sample.n)))
    return second_stage.fit(fitted, sample.y).predict(features(request.grid))
