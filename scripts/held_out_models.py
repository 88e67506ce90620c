"""Designs with many regressors or many instruments that played no part in shaping the estimators.

In this repository, they are `experiment=held_out_regressors` and `experiment=held_out_instruments`.
"""

import numpy as np

import regiv
from scripts.held_out import random_shape

MARGINALS = [
    lambda x: x,
    lambda x: np.exp(x / 2),
    np.tanh,
    lambda x: 1.0 * (x > 0.3),
    lambda x: np.round(np.clip(x, -2, 2)),
]


def regressors(n, rng, case=0):
    """The case decides the regressors, their laws, phi, the instruments' strength and the confounding."""
    fixed = np.random.default_rng([case, 1])
    count = int(fixed.integers(3, 11))
    endogenous, strength = int(fixed.integers(1, 4)), fixed.uniform(0.5, 0.85)
    noise, kind = fixed.choice([0.3, 1.0]), case % 4
    # An endogenous regressor is continuous.
    laws = [MARGINALS[fixed.integers(3 if column < endogenous else 5)] for column in range(count)]
    shapes = [random_shape(int(seed)) for seed in fixed.integers(1000, 10**6, 3)]
    (first, second, third), product = fixed.permutation(count)[:3], fixed.uniform(-0.7, 0.7)

    def draw(rows, rng):
        w = 0.9 * rng.standard_normal((rows, count)) + 0.44 * rng.standard_normal((rows, 1))
        v, e = rng.standard_normal((rows, endogenous)), rng.standard_normal(rows)
        latent = np.column_stack(
            [strength * w[:, :endogenous] + np.sqrt(1 - strength**2) * v, w[:, endogenous:]]
        )
        z = np.column_stack([law(column) for law, column in zip(laws, latent.T, strict=True)])
        h = v.sum(axis=1) / np.sqrt(endogenous)
        u = [h, (h**2 - 1) / 1.4 + h / 2, h * np.sign(w[:, 0]), np.sin(2 * h) * (1 + np.abs(w[:, -1]))][kind]
        return z, np.column_stack([w[:, :endogenous], z[:, endogenous:]]), noise * (0.7 * u + 0.7 * e)

    def phi(z):
        return shapes[0](z[:, 0]) + shapes[1](z[:, first]) + product * z[:, second] * shapes[2](z[:, third])

    (z, w, u), grid = draw(n, rng), draw(1000, fixed)[0]
    return regiv.Sample(phi(z) + u, z, w), regiv.Truth(grid, phi(grid))


def instruments(n, rng, m=100, signal="dense", concentration=100.0, errors="plain"):
    """One slope. The instruments' coefficients are all alike, decay, or are three."""
    groups = n // 4 if errors == "clustered" else n
    group = np.arange(n) % groups
    w = rng.standard_normal((groups, m))
    w = 0.8 * w + 0.6 * np.roll(w, 1, axis=1)
    weights = {"dense": np.ones(m), "decaying": 0.85 ** np.arange(m), "sparse": np.arange(m) % (m // 3) == 1}[
        signal
    ]
    moved = w @ weights / np.linalg.norm(0.8 * weights + 0.6 * np.roll(weights, -1))
    v, e = rng.standard_normal((2, groups))
    u = (0.7 * v + 0.7 * e) * (np.sqrt(0.3 + 0.7 * w[:, 1] ** 2) if errors == "heteroskedastic" else 1)
    z = (np.sqrt(concentration / groups) * moved + v)[group] + 0.3 * rng.standard_normal(n)
    y = z + u[group] + 0.3 * rng.standard_normal(n)
    sample = regiv.Sample(y, z, w[group], cluster=group if errors == "clustered" else None)
    return sample, regiv.Truth(functionals={"beta": 1.0})
