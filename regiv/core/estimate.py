"""What an estimator is asked for, and what it answers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from regiv.core.data import Sample, Truth
from regiv.core.grids import Array


@dataclass(frozen=True, eq=False)
class Request:
    """The points at which phi is wanted, and the functionals: <phi, mu> is `integrals[name] @ curve`."""

    grid: Array
    integrals: Mapping[str, Array] = field(default_factory=dict)
    stream: Callable[[], np.random.Generator] = lambda: np.random.default_rng(0)
    level: float = 0.95
    """Of any intervals and bands."""

    @cached_property
    def rng(self) -> np.random.Generator:
        """The estimator's own random numbers, apart from the sample's. Made on first use: it costs 15 µs."""
        return self.stream()


class Interval(NamedTuple):
    lower: float
    upper: float
    se: float = math.nan


class Band(NamedTuple):
    lower: Array
    upper: Array


@dataclass(frozen=True, eq=False)
class Estimate:
    """One replication's answer. An estimator may return the bare curve instead.

    bands: named `uniform`, `pointwise`, `derivative_uniform` or `derivative_pointwise`.
    functionals: estimates by name; those left out are integrated from the curve.
    statistics: any other numbers, whose means the summary reports.
    """

    curve: Array
    alpha: float = math.nan
    bands: Mapping[str, Band] = field(default_factory=dict)
    functionals: Mapping[str, float] = field(default_factory=dict)
    intervals: Mapping[str, Interval] = field(default_factory=dict)
    statistics: Mapping[str, float] = field(default_factory=dict)


class Estimator(Protocol):
    def fit(self, sample: Sample, request: Request) -> Estimate | Array: ...


class Metric(Protocol):
    def __call__(self, curve: Array, truth: Truth) -> float: ...
