"""How much each constant of `guided`, of `auto` and of the features matters.

usage: python scripts/constants.py [--replications COUNT] [NAME ...]

Each constant in turn is removed, or else halved and doubled, and the same samples are fitted again. The
figures are the largest changes, over the designs, of the mean L2 error and of the uniform band's mean width,
in units of the Monte Carlo standard error that a study of 200 replications has.
docs/methods/constants.md has the figures.
"""

import argparse
import functools
import math
from collections.abc import Callable
from typing import NamedTuple
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

import regiv
from regiv.estimators.guided import constants as guided
from regiv.estimators.operators.products import constants as products
from regiv.estimators.operators.two_stage import constants as instruments
from regiv.estimators.tuning import auto

STUDY_SIZE = 200
# The standard deviations behind the Monte Carlo errors are estimated from at least this many replications.
BASELINE_SIZE = 50

# The value at which a constant has no effect, for those that have one.
REMOVED = {
    guided: {
        "DECAY": 1.0,
        "FULL_SKEW": math.inf,
        "LOG_COSINE_SD": 0.0,
        "SCORES_VARIANCE": 0.0,
        "GROUP_VARIANCE": 0.0,
        "SQUARE_SD": 0.0,
        "CUBE_SD": 0.0,
        "ABSOLUTE_SD": 0.0,
        "TANH_SD": 0.0,
        "WAVE_SD": 0.0,
        "INTERACTION_SD": 0.0,
        "TIE_RATIO": 1.0,
        "MOST_LEADING": math.inf,
        "ODDS_OF_SHARING": 1.0,
        "PASSES": 1,
        "SMALL_MOVE": 0.0,
        "LEAST_RESIDUAL_DEGREES": 0.0,
    },
    auto: {
        "LOG_DECAY_SD": math.inf,
        "START_RATIO": 1.0,
        "ROWS_A_DIRECTION": 1,
        "SETTLED_STEPS": 0,
    },
    instruments: {
        "RESOLUTION_RATE": 0.0,
        "MOST_RESOLUTION": math.inf,
        "ROWS_A_VALUE": 1e-9,
        "MOST_INTERACTING": math.inf,
        "MOST_PRODUCT_DEGREE": math.inf,
        "NEGLIGIBLE_BIAS": 0.0,
    },
    products: {"LEAST_INSTRUMENT_ONLY": 0.0},
}


class Design(NamedTuple):
    """`roughness` is the bound for the band, where none is inferred."""

    draw: Callable
    grid: np.ndarray
    phi: np.ndarray
    roughness: float | None = None


def built_in(design, n, roughness=None):
    truth = design.truth()
    return Design(functools.partial(design.sample, n), truth.grid, truth.phi, roughness)


def skewed(rng):
    w, v, e = rng.standard_normal((3, 500))
    z = np.exp(0.4 * w + 0.4 * v)
    return regiv.Sample(np.log(z) + 0.2 * v + 0.2 * e, z, w)


def several_instruments(count, rng):
    w, (v, e) = rng.standard_normal((500, count)), rng.standard_normal((2, 500))
    z = 0.5 * w.sum(axis=1) / math.sqrt(count) + 0.2 * w[:, 0] * w[:, 1] + 0.8 * v
    return regiv.Sample(np.sin(z) + 0.3 * v + 0.4 * e, z, w)


def discrete_instrument(values, categorical, rng):
    w, (v, e) = rng.integers(values, size=500), rng.standard_normal((2, 500))
    z = np.linspace(-1, 1, values)[w] + 0.7 * v
    return regiv.Sample(np.sin(z) + 0.3 * v + 0.4 * e, z, w, categorical=categorical)


def instrument_of_clusters(count, rng):
    cluster, (v, e) = np.arange(600) % count, rng.standard_normal((2, 600))
    w, shared = rng.standard_normal((2, count))[:, cluster]
    z = 0.7 * w + 0.7 * v
    return regiv.Sample(np.sin(z) + 0.3 * v + 0.3 * e + 0.2 * shared, z, w, cluster=cluster)


def surface(z):
    return np.sin(z[:, 0]) + z[:, 0] * z[:, 1] / 2


def two_regressors(rng):
    w, v = rng.standard_normal((2, 500, 2))
    z = 0.7 * w + 0.7 * v
    return regiv.Sample(surface(z) + 0.3 * v.sum(axis=1) + 0.2 * rng.standard_normal(500), z, w)


LINE, POSITIVE, UNIT = np.linspace(-1.5, 1.5, 21), np.linspace(0.4, 2.5, 21), np.linspace(0, 1, 31)
SQUARE = np.stack(np.meshgrid(LINE[::5], LINE[::5]), axis=-1).reshape(-1, 2)


def curves(rng):
    j = np.arange(15)[:, None]
    w, v = rng.standard_normal((2, 300, 15)) @ (np.cos(np.pi * j * UNIT) / (1 + j))
    y = np.trapezoid((w + v) * np.sin(4 * UNIT), UNIT) + 0.1 * v[:, 10] + 0.1 * rng.standard_normal(300)
    return regiv.Sample(y, w + v, w)


DESIGNS = {
    "linear": built_in(regiv.Stress("bump", "normal", "linear", 0.7, 0.2), 1000),
    "square": built_in(regiv.Stress("wave", "three", "square", 0.85, 0.2), 300, roughness=4),
    "switching": built_in(regiv.Stress("sine", "v_shaped", "switching", 0.5, 0.5), 300),
    "heteroskedastic": built_in(regiv.Stress("cubic", "spreading", "heteroskedastic", 0.3, 0.2), 300),
    "selection": built_in(regiv.Stress("linear", "normal", "selection", 0.7, 0.5), 100),
    "skewed": Design(skewed, POSITIVE, np.log(POSITIVE)),
    "3 instruments": Design(functools.partial(several_instruments, 3), LINE, np.sin(LINE)),
    "10 instruments": Design(functools.partial(several_instruments, 10), LINE, np.sin(LINE)),
    "8 values": Design(functools.partial(discrete_instrument, 8, ()), LINE, np.sin(LINE)),
    "25 categories": Design(functools.partial(discrete_instrument, 25, (0,)), LINE, np.sin(LINE)),
    "10 clusters": Design(functools.partial(instrument_of_clusters, 10), LINE, np.sin(LINE)),
    "30 clusters": Design(functools.partial(instrument_of_clusters, 30), LINE, np.sin(LINE)),
    "two regressors": Design(two_regressors, SQUARE, surface(SQUARE)),
    "curves": Design(curves, UNIT, np.sin(4 * UNIT), roughness=12),
}
MANY_REGRESSORS = {
    "demand": built_in(regiv.Demand(158), 1000),
    "agmm": built_in(regiv.AGMM(5), 1000),
    "no control function": built_in(regiv.NoControlFunction(), 1000),
}
ALL = DESIGNS | MANY_REGRESSORS


def estimator_for(module, name):
    """`guided` takes no curves, and has no use for `auto`."""
    if name == "curves":
        return regiv.Spectral(regiv.Covariance(), bands=True)
    return regiv.Spectral(regiv.Conditional(), bands=True) if module is auto else regiv.Guided()


def measure(name, estimator, count):
    """For each replication, the L2 error and the band's mean width."""
    design, rng = ALL[name], np.random.default_rng(list(ALL).index(name))
    request, rows = regiv.Request(design.grid, roughness=design.roughness), []
    for _ in range(count):
        estimate = estimator.fit(design.draw(rng), request)
        band = estimate.bands["uniform"]
        rows.append([np.mean((estimate.curve - design.phi) ** 2), np.mean(band.upper - band.lower)])
    return np.array(rows)


baseline = functools.cache(measure)


def change(before, after):
    """In Monte Carlo errors. It is infinite if a band gains or loses its bounds."""
    paired, finite = before[: len(after)], np.isfinite(after)
    if not np.array_equal(np.isfinite(paired), finite):
        return math.inf
    if not finite.any():
        return 0.0
    error = before[np.isfinite(before)].std(ddof=1) / math.sqrt(STUDY_SIZE)
    return abs(np.mean(after[finite] - paired[finite])) / error


def alternatives(module, constant):
    value = getattr(module, constant)
    if constant in REMOVED[module]:
        return [REMOVED[module][constant]]
    return [value // 2 if isinstance(value, int) else value / 2, value * 2]


def sensitivity(module, constant, count):
    """For the L2 error and for the width: the largest change, and the design that has it."""
    of_error, of_width = [], []
    for name in MANY_REGRESSORS if module is products else DESIGNS:
        estimator = estimator_for(module, name)
        before = baseline(name, estimator, max(count, BASELINE_SIZE))
        for value in alternatives(module, constant):
            with mock.patch.object(module, constant, value):
                after = measure(name, estimator, count)
            of_error.append((change(before[:, 0], after[:, 0]), name))
            of_width.append((change(before[:, 1], after[:, 1]), name))
    return max(of_error), max(of_width)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="the constants to vary; by default all")
    parser.add_argument("--replications", type=int, default=6, help="for each design and value")
    arguments = parser.parse_args()
    constants = [(module, name) for module in REMOVED for name in vars(module) if name.isupper()]
    if unknown := set(arguments.names) - {name for _, name in constants}:
        parser.error(f"no such constant: {', '.join(sorted(unknown))}")
    print("| Module | Constant | Change | L2 error | Width |\n|---|---|---|---|---|")
    for module, constant in constants:
        if arguments.names and constant not in arguments.names:
            continue
        how = f"to {REMOVED[module][constant]:g}" if constant in REMOVED[module] else "halved, doubled"
        figures = [
            f"{size:.2f} ({design})" if size >= 0.005 else "0.00"
            for size, design in sensitivity(module, constant, arguments.replications)
        ]
        where = module.__name__.removeprefix("regiv.estimators.")
        print("|", " | ".join([where, constant, how, *figures]), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(limits=1):
        main()
