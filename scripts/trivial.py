"""A design and an estimator that do next to nothing, so that what is left is the framework's own cost."""

import numpy as np

import regiv


class Trivial:
    def sample(self, n, rng):
        y = rng.standard_normal(n)
        return regiv.Sample(y=y, z=y)

    def truth(self):
        return regiv.Truth(grid=np.linspace(0, 1, 101), phi=np.zeros(101))


class Line:
    def fit(self, sample, request):
        return sample.y[0] * request.grid
