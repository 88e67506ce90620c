"""What an estimator is asked for, and what it answers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array, no_curve
from regiv.core.model import Model, usual_model
from regiv.core.sample import Sample
from regiv.core.stacking import PerSample
from regiv.inference.fitted import Fitted


class Interval(NamedTuple):
    """A confidence interval from `lower` to `upper`, with the standard error `se` if it has one.

    For a vector estimand each is an array, with an entry for each of its entries.
    """

    lower: Any
    upper: Any
    se: Any = math.nan


class Band(NamedTuple):
    """A confidence band from `lower` to `upper`, on the request's grid.

    kind: "uniform" if it is meant to hold the whole curve, "pointwise" if each point by itself.
    of: "curve", "derivative", or for a second regressor "derivative2".
    Either may be left out. A band whose name has the word `pointwise` or `derivative` is then that, and
    any other is uniform and for the curve.
    """

    lower: Array
    upper: Array
    kind: str | None = None
    of: str | None = None


class Bands(NamedTuple):
    """A band method's answer: the `uniform` and the `pointwise` Band."""

    uniform: Band
    pointwise: Band


class Intervals(NamedTuple):
    """An interval method's answer, with an entry for each of the map's values.

    estimate: what the interval is built on, which is then the one reported.
    lower, upper: its ends. se: the standard error of that estimate.
    """

    estimate: Array
    lower: Array
    upper: Array
    se: Array


class BandMethod(Protocol):
    """What `band=` names. It bounds the values of `linear_map` in `fitted`, at `request.level`.

    It may also have `statistics(fitted, request)`, which gives numbers to report by name, and
    `uses_roughness = True` if it reads `request.roughness`.
    """

    def bands(self, fitted: Fitted, linear_map: LinearMap, request: "Request") -> Bands: ...


class IntervalMethod(Protocol):
    """What `interval=` names. It bounds each value of `linear_map` in `fitted`, at `request.level`."""

    def intervals(self, fitted: Fitted, linear_map: LinearMap, request: "Request") -> Intervals: ...


class Methods(NamedTuple):
    """A built-in estimator's `band` method and `interval` method; None for no bands or no intervals."""

    band: BandMethod | None = None
    interval: IntervalMethod | None = None


def fixed_stream() -> np.random.Generator:
    return np.random.default_rng(0)


@dataclass(frozen=True, eq=False)
class Request:
    """What an estimator is asked for.

    grid: the points at which phi is wanted; empty in a study with no curve.
    integrals: the functionals; <phi, mu> is `integrals[name] @ curve`.
    stream: makes `rng`, the estimator's own random numbers.
    level: of any intervals and bands.
    methods: replaces a built-in estimator's usual band and interval methods.
    roughness: the user's bound on the root mean square of phi'', for bands that rest on one.
    lipschitz: the C of the set estimate, if that is wanted.
    estimands: the names of the design's functionals. lengths: of those that are vectors.
    model: "nonparametric", "linear" or "functional"; by default the first for one or two columns of z.
    """

    grid: Array
    integrals: Mapping[str, Array] = field(default_factory=dict)
    stream: Callable[[], np.random.Generator] = fixed_stream
    level: float = 0.95
    methods: Methods | None = None
    roughness: float | None = None
    lipschitz: float | None = None
    estimands: tuple[str, ...] = ()
    model: Model | None = None
    lengths: Mapping[str, int] = field(default_factory=dict)

    def of_a_batch(
        self,
        grid: Array,
        integrals: Mapping[str, Array],
        streams: Sequence[Callable[[], np.random.Generator]],
        methods: Methods | None,
    ) -> "Request":
        """As `dataclasses.replace`, which would take a tenth of a quick replication."""
        changed = object.__new__(Request)
        own = changed.__dict__
        own.update(self.__dict__)
        own["grid"], own["integrals"], own["methods"] = grid, integrals, methods
        own["stream"], own["_further_streams"] = streams[0], streams[1:]
        return changed

    def model_of(self, sample: Sample) -> Model:
        if self.model is None and self.grid.ndim == 2:
            return Model.NONPARAMETRIC
        return Model(self.model or usual_model(sample.regressor_count))

    @cached_property
    def rng(self) -> np.random.Generator:
        """Apart from the sample's. Made on first use: it costs 15 µs."""
        return self.stream()

    @cached_property
    def rngs(self) -> list[np.random.Generator]:
        """One for each sample of a stack; otherwise `rng` alone."""
        return [self.rng, *(stream() for stream in vars(self).get("_further_streams", ()))]


@dataclass(eq=False, slots=True)
class Estimate:
    """One sample's answer, as both a study and `regiv.fit` read it. An estimator may return the bare curve.

    curve: phi on the request's grid, if it is estimated. alpha: the amount of regularisation, if any.
    bands: a `Band` by name. The built-in names are `uniform`, `pointwise`, and those after `derivative_`.
    functionals: estimates by name, an array for a vector; those left out are integrated from the curve.
    intervals: an `Interval` for any of the functionals.
    statistics: any other numbers, whose means the summary reports.
    derivatives: phi' on the grid, for each regressor. A study does not store them.
    fitted: the `Fitted` behind a built-in estimator's answer. A study does not store it.
    p_values: of any tests, by name.
    """

    curve: Array = field(default_factory=no_curve)
    alpha: PerSample = math.nan
    bands: Mapping[str, Band] = field(default_factory=dict)
    functionals: Mapping[str, Any] = field(default_factory=dict)
    intervals: Mapping[str, Interval] = field(default_factory=dict)
    statistics: Mapping[str, float] = field(default_factory=dict)
    derivatives: tuple[Array, ...] = ()
    fitted: Fitted | None = None
    p_values: Mapping[str, float] = field(default_factory=dict)


class Estimator(Protocol):
    """What `estimator=` names: any class with this method, a function like it, or a scikit-learn regressor.

    See `EstimatorOptions` for what it may add.
    """

    def fit(self, sample: Sample, request: Request) -> Estimate | Array: ...


class EstimatorOptions(Protocol):
    """The members that an estimator may have besides `fit`; each can be left out."""

    estimates_phi_1: bool
    """True adds the errors against phi_1, the identified part of least norm."""
    methods: Methods
    """Its usual band and interval methods. An estimator that has this obeys `Request.methods`."""
    obeys: tuple[str, ...]
    """Which of the request's `roughness` and `lipschitz` it acts on. Others are refused, not ignored."""
