"""How fast a simulated risk falls, and how that compares with an upper bound."""

from collections.abc import Callable, Sequence

import numpy as np

from regiv.core.grids import Array
from regiv.results.measures.performance import Measure
from regiv.results.measures.summary import CellSummary


def sizes(line: Sequence[CellSummary]) -> Array:
    return np.array([float(cell.manifest.settings["n"]) for cell in line])


def log_slope(line: Sequence[CellSummary], metric: str, scale: Callable[[Array], Array] = np.log) -> Measure:
    """Of log risk on `scale` of n, by least squares."""
    x = scale(sizes(line)) - scale(sizes(line)).mean()
    values, errors = np.array([cell.measures["curve", metric] for cell in line]).T
    weights = x / (x @ x)
    return Measure(float(weights @ np.log(values)), float(np.linalg.norm(weights * errors / values)))


def against_the_bound(slope: Measure, bound: float) -> str:
    """A gap within two Monte Carlo errors is none."""
    if abs(slope.value - bound) <= 2 * slope.mcse:
        return "alike"
    return "faster" if slope.value < bound else "slower"
