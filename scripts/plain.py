"""One replication of the paper's study as it would first be written: the yardstick for speed.

Integrals are Riemann sums on 100 points, series are summed at every draw, and each candidate alpha gets
dense solves of its own.
"""

import numpy as np
from scipy.stats import norm

GRID = (np.arange(100) + 0.5) / 100
STEP = 1 / len(GRID)
CANDIDATES = np.geomspace(0.01, 1, 21)
TERMS_FOR_INFINITY = 100


def sines(x, j):
    return np.sqrt(2) * np.sin(np.pi * np.outer(x, j))


def draw(J, n, rng):
    j = np.arange(1.0, min(J, TERMS_FOR_INFINITY) + 1)
    ceiling = 2 * np.sum(j**-3)
    z = w = np.empty(0)
    while len(z) < n:
        new_z, new_w, height = rng.random((3, n))
        accepted = height * ceiling < (sines(new_z, j) * sines(new_w, j)) @ j**-3
        z, w = np.append(z, new_z[accepted]), np.append(w, new_w[accepted])
    z, w = z[:n], w[:n]
    basis, integrals = sines(w, j), np.sqrt(2) * (1 - (-1) ** j) / (j * np.pi)
    mean = basis @ ((-1) ** j * j**-9) / (basis @ (j**-3 * integrals))
    return mean + 0.1 * rng.standard_normal(n), z, w


def bumps(x):
    bandwidth = 1.06 * x.std(ddof=1) * len(x) ** -0.2
    return norm.pdf(GRID, x[:, None], bandwidth)


def estimate(y, z, w):
    instrument = bumps(w)
    operator = instrument.T @ bumps(z) / len(y) * STEP
    moment = instrument.T @ y / len(y)
    gram = operator.T @ operator
    fits, criterion = [], []
    for alpha in CANDIDATES:
        system = alpha * np.eye(len(GRID)) + gram
        once = np.linalg.solve(system, operator.T @ moment)
        twice = once + np.linalg.solve(system, alpha * once)
        fits.append(once)
        criterion.append(np.sum((moment - operator @ twice) ** 2) / alpha)
    return fits[np.argmin(criterion)]
