"""How the default band's coverage and width depend on each of its constants.

usage: python scripts/band_constants.py [--replications COUNT]

The designs are those on which the constants were chosen: the stress cells whose instrument is continuous,
those of experiment=hidden, the paper's, kinks without confounding, and first stages that fan out.
Each constant in turn is lowered and raised, on the same fits.
Run it from the repository's root; docs/methods/constants.md has the figures.
"""

import argparse
import contextlib
import math
from dataclasses import dataclass
from unittest import mock

import joblib
import numpy as np

import regiv
from regiv.core.cache import Cache
from regiv.inference.bands import doubly_robust, plausible_priors
from regiv.inference.estimands import average_derivative, on_the_grid

VARIANTS = [("", None)] + [
    (name, value)
    for name, values in {
        "DROP": (0.0, 0.5),
        "FURTHER_DROP": (0.0, 4.5),
        "ROUGH_UNTIL": (2.5, 10.0),
        "ROUGH_POWER": (0.0, 8.0),
        "CONFIRMING_DROP": (0.0, 6.0),
        "LEFT_IF_CONFIRMED": (0.0, 1.0),
        "DROP_FOR_SLOPES": (0.0, 1.0),
        "HIDDEN_SHARE": (0.0, 2.8),
        "HIDDEN_FUNCTIONS": (4, 16),
        "KINK_MULTIPLE": (0.0, 3.0),
        "DEGREE": (2, 4),
        "RATE_SHRINKAGE": (0.0, math.inf),
        "CURVATURE_SHRINKAGE": (0.0, 2.0),
    }.items()
    for value in values
]


@dataclass(frozen=True)
class Kink:
    """phi = |z|, with an error that is independent of z. At a strength of 1 there is no instrument."""

    strength: float
    noise: float

    def sample(self, n, rng):
        w, v, e = rng.standard_normal((3, n))
        z = self.strength * w + math.sqrt(1 - self.strength**2) * v
        return regiv.Sample(np.abs(z) + self.noise * e, z, w if self.strength < 1 else None)

    def truth(self):
        grid = np.linspace(-1.6, 1.6, 41)
        return regiv.Truth(grid, np.abs(grid))


@dataclass(frozen=True)
class Fanning:
    """phi = z^2 / 2 under hidden confounding, where the instrument moves the spread of z at this rate."""

    rate: float

    def sample(self, n, rng):
        w, (v, e) = rng.uniform(-1.7, 1.7, n), rng.standard_normal((2, n))
        mean, sd = 0.4 * w, 1 + self.rate * w
        return regiv.Sample((mean**2 + sd**2 + e) / 2, mean + sd * v, w)

    def truth(self):
        grid = np.linspace(-1.6, 1.6, 41)
        return regiv.Truth(grid, grid**2 / 2, functionals={"average_derivative": 0.0})


def designs():
    cells = [*regiv.experiment("stress", estimator="guided").cells, *regiv.experiment("hidden").cells]
    return [
        *((cell.dgp, cell.n) for cell in cells if cell.dgp.instrument not in ("binary", "three")),
        *((regiv.Sine(j), n) for j in (2, math.inf) for n in (500, 5000)),
        *((Kink(strength, noise), 3000) for strength in (0.7, 0.9, 1) for noise in (0.1, 0.6)),
        *((Fanning(rate), 1000) for rate in (0.075, 0.15, 0.3)),
    ]


def scored(lower, upper, truth):
    """Whether the limits hold the truth, and their mean width."""
    return not np.any((truth < lower) | (upper < truth)), np.mean(upper - lower)


def measure(design, n, count, seed):
    """(replications, variants, 4): `scored` for the band and then for the average derivative."""
    truth, rng, honest_method = design.truth(), np.random.default_rng(seed), regiv.Honest()
    request = regiv.Request(truth.grid, methods=regiv.Methods())
    true_slope, scores = truth.functionals.get("average_derivative", math.nan), []
    for _ in range(count):
        fitted = regiv.Guided().fit(design.sample(n, rng), request).fitted
        curve, slope = on_the_grid(fitted, truth.grid, None), average_derivative(fitted, 0)
        for name, value in VARIANTS:
            module = doubly_robust if hasattr(doubly_robust, name) else plausible_priors
            with mock.patch.object(module, name, value) if name else contextlib.nullcontext():
                # The priors of the last variant are kept there.
                fitted.cache = Cache()
                band = honest_method.bands(fitted, curve, request).uniform
                interval = honest_method.intervals(fitted, slope, request)
            scores.append(
                [*scored(*band[:2], truth.phi), *scored(interval.lower, interval.upper, true_slope)]
            )
    return np.reshape(scores, (count, len(VARIANTS), 4))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=100, help="for each design")
    count = parser.parse_args().replications
    found = joblib.Parallel(n_jobs=-1)(
        joblib.delayed(measure)(*design, count, seed) for seed, design in enumerate(designs())
    )
    found = np.array(found)
    coverage, widths = found[..., ::2].mean(axis=1).min(axis=0), np.median(found[..., 1::2], axis=1)
    # A design counts for a width if it is finite under every variant.
    logarithms = np.log(np.where(np.isfinite(widths).all(axis=1, keepdims=True), widths, np.nan))
    ratios = np.exp(np.nanmean(logarithms - logarithms[:, :1], axis=0))
    print("| Constant | Value | Band: least coverage | Width | Slope: least coverage | Length |")
    print("|---|---|---|---|---|---|")
    for (name, value), (band, slope), (width, length) in zip(VARIANTS, coverage, ratios, strict=True):
        variant = f"`{name}` | {value:g}" if name else "All as they are | "
        print(f"| {variant} | {band:.2f} | {width:.2f} | {slope:.2f} | {length:.2f} |")


if __name__ == "__main__":
    main()
