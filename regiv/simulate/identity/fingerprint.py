"""A digest of a design's data, which shows what source code cannot, such as an edited data file."""

import numpy as np

from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.simulate.identity.settings import digest


def fingerprint(sample: Sample | None, truth: Truth) -> str:
    """To seven digits, which agree between machines."""
    arrays = [
        truth.grid,
        truth.weights,
        truth.phi,
        truth.phi_1,
        truth.derivative,
        # Quadrature gives a functional that is zero as rounding error.
        *(np.round(value, 12) for value in truth.functionals.values()),
    ]
    arrays += sample.numbers() if sample else []
    flat = [np.ravel(values).astype(float, copy=False) for values in arrays if values is not None]
    # Sums of positive terms, so that rounding cannot decide a digit; the second sees signs and order.
    sums = [(a @ a, (np.abs(a) + a / 2) @ np.linspace(1, 2, len(a))) for a in flat]
    # A sum of round numbers may lie exactly halfway between two roundings. Its multiple of pi cannot.
    rounded = (f"{np.pi * size:.6e} {np.pi * shape:.6e}" for size, shape in sums)
    return digest([str(sample and sample.lags), *rounded])
