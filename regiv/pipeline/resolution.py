"""From a specification to the pipeline that it stands for, for a study and for a fit alike."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from regiv.core.features import Offers, Operator
from regiv.core.grids import Array
from regiv.core.model import FEW_REGRESSORS, Model
from regiv.core.sample import Sample, as_columns
from regiv.core.validation import InputError
from regiv.estimators.filters import Filter
from regiv.estimators.linear_iv import LinearIV
from regiv.estimators.spectral import Spectral
from regiv.estimators.staged import StagedEstimator
from regiv.estimators.tuning.candidates import Tuning
from regiv.inference.bands.honest import Honest
from regiv.inference.bands.plug_in import PlugIn
from regiv.inference.estimate import BandMethod, Estimator, IntervalMethod, Methods, Request
from regiv.inference.functionals.bootstrap import Bootstrap
from regiv.inference.functionals.expansion import NEEDS_A_NORM, FunctionalIntervals
from regiv.inference.weighted_sums import (
    CONTRAST,
    INTEGRAL,
    WeightedSum,
    contrast,
    integral,
    integral_of_coefficients,
)
from regiv.pipeline.defaults import SURELY_FEW, model_of, slopes_are_identified, with_defaults
from regiv.pipeline.slopes import stand_in_grid
from regiv.pipeline.specification import DEFAULTS, AutoInterval, Specification
from regiv.pipeline.stages import Pipeline

OffersOf = Callable[[Operator, Array], Offers]
"""What an operator's features offer for these data and this grid. It may run the user's code."""


class Resolved(NamedTuple):
    specification: Specification
    """With the parts that were left to the data."""
    pipeline: Pipeline
    settings: dict[str, Any]
    """Those that bear on its answers."""
    unused: dict[str, str]
    """Those that cannot, each with the reason."""
    estimates_phi_1: bool


def resolve(specification: Specification, sample: Sample, target: Request, offers_of: OffersOf) -> Resolved:
    """`sample` is the data, or one draw of them. `target` has the grid and the functionals."""
    resolution = _Resolution(with_defaults(specification, sample, target.grid), sample, target)
    full, estimator = resolution.specification, resolution.specification.estimator
    if specification.model:
        _check_grid(resolution.model, target.grid, sample.regressor_count)
        unsaid = dataclasses.replace(specification, model=None)
        if full.model != model_of(unsaid, sample.regressor_count, target.grid):
            resolution.settings["model"] = str(full.model)
    if isinstance(estimator, Filter) and full.tuning and full.operator:
        grid = target.grid if len(target.grid) else stand_in_grid(sample, resolution.model)
        resolution.of_a_filter(estimator, full.tuning, full.operator, offers_of(full.operator, grid))
    else:
        resolution.of_a_whole_estimator(estimator)
    return resolution.finished()


def _check_grid(model: Model, grid: Array, regressors: int) -> None:
    if model.has_coefficients and len(grid) not in (0, regressors):
        raise InputError(
            f"model={model} has a coefficient for each of the {regressors:,} column(s) of z, but the "
            f"design's phi has {len(grid):,} points; to fit a line to it, use estimator=linear_iv alone"
        )


class _Resolution:
    """Takes each setting in turn, and records it among `settings` or among those that are `unused`."""

    estimator: Estimator
    methods: Methods | None
    """None for an estimator that makes its own bands and intervals."""

    def __init__(self, specification: Specification, sample: Sample, target: Request) -> None:
        self.specification, self.model = specification, Model(specification.model or "")
        self._sample, self._target = sample, target
        self._has_sums = bool(specification.contrast or specification.integral)
        self.settings: dict[str, Any] = {}
        self.unused: dict[str, str] = {}
        self._estimates_phi_1 = False
        self._obeys: Sequence[str] = Spectral.obeys

    @property
    def _has_many_regressors(self) -> bool:
        """In a nonparametric model, where honest bands are then unbounded."""
        return not self.model.has_coefficients and self._sample.regressor_count > FEW_REGRESSORS

    def _band(self, usual: BandMethod, by_default: bool) -> BandMethod | None:
        asked = self.specification
        if asked.bands is False:
            self.unused["band"] = "bands=false turns the bands off"
            return None
        is_wanted = asked.bands or by_default or asked.band is not None or asked.roughness is not None
        return (asked.band or usual) if is_wanted else None

    def _own_intervals_serve(self, has_a_norm: bool) -> bool:
        """They do by default, and in place of a method that needs the norm of phi where there is none."""
        interval = self.specification.interval
        if not has_a_norm and isinstance(interval, AutoInterval | FunctionalIntervals):
            self.unused["interval"] = f"it {NEEDS_A_NORM}, and this estimate has intervals of its own"
            return True
        return False

    def of_a_filter(
        self, spectral_filter: Filter, tuning: Tuning, operator: Operator, offers: Offers
    ) -> None:
        asked = self.specification
        band = self._band(Honest(), by_default=offers.roughness)
        interval = (
            Bootstrap(asked.interval.draws) if isinstance(asked.interval, AutoInterval) else asked.interval
        )
        recorded: object = interval
        has_functionals = self._target.integrals or offers.derivative or offers.controls
        if not (has_functionals or (self._has_sums and not isinstance(interval, FunctionalIntervals))):
            if interval:
                self.unused["interval"] = "the design has no functional to give an interval for"
            interval = recorded = None
        elif self._own_intervals_serve(offers.norm):
            interval, recorded = Honest() if band else None, None
        elif not interval and (self._has_sums or (band and not offers.norm)):
            recorded = "none"
        self.estimator, self.methods = Spectral(operator, spectral_filter, tuning), Methods(band, interval)
        self._estimates_phi_1 = offers.norm
        self.settings |= {
            "estimator": spectral_filter,
            "tuning": tuning,
            "operator": operator,
            "interval": recorded,
            "band": asked.band if band else None,
            "bands": band is not None,
            "level": asked.level
            if interval or band or asked.lipschitz or self._has_sums or asked.tests
            else None,
        }

    def of_a_whole_estimator(self, estimator: Any) -> None:
        """One with `fit`, which is not put together from parts."""
        asked, usual = self.specification, getattr(estimator, "methods", None)
        self.estimator, self.methods = estimator, None
        self._estimates_phi_1 = getattr(estimator, "estimates_phi_1", False)
        self._obeys = getattr(estimator, "obeys", ())
        self.unused |= dict.fromkeys(("tuning", "operator"), "it is for the spectral filters")
        # Most such estimators give no intervals, so a level that nobody set is not among their settings.
        self.settings |= {
            "estimator": estimator,
            "level": None if asked.level == DEFAULTS["level"] else asked.level,
        }
        if not isinstance(usual, Methods):
            self.unused |= dict.fromkeys(
                ("interval", "band", "bands"), "this estimator makes its own, or none"
            )
            return
        # An estimator that gives no bands by default gets those that go with its intervals.
        usual_band = usual.band or (Honest() if usual.interval == Honest() else PlugIn())
        band = self._band(usual_band, by_default=usual.band is not None and not self._has_many_regressors)
        may_have_a_norm = isinstance(estimator, Spectral) or not isinstance(estimator, StagedEstimator)
        interval: IntervalMethod | None = usual.interval
        if not self._own_intervals_serve(may_have_a_norm and not isinstance(asked.interval, AutoInterval)):
            interval = None if isinstance(asked.interval, AutoInterval) else asked.interval
        self.methods, turned_off = Methods(band, interval), self._has_sums and asked.interval is None
        self.settings |= {
            "interval": None if interval == usual.interval and not turned_off else interval or "none",
            "band": asked.band if band else None,
            "bands": None if band == usual.band or (self._has_many_regressors and not band) else bool(band),
        }

    def _used(self, name: str, reason_against: str | None) -> Any:
        """The setting's value; or None, where there is a reason why it cannot apply."""
        if reason_against:
            self.unused[name] = reason_against
            return None
        self.settings[name] = value = getattr(self.specification, name)
        return value

    def _against_the_curve(self, name: str) -> str | None:
        """Why there is no function of z's values to restrict, or to take a difference of."""
        if not len(self._target.grid):
            return "the design has no curve"
        if name == "shape" and (self.model.has_coefficients or self._sample.regressor_count > 1):
            return "it is for one regressor in a nonparametric model, where others can enter as controls"
        if self.model.has_coefficients and name != INTEGRAL:
            return (
                f"it is for a nonparametric model, and a {self.model} one has a coefficient for each column"
            )
        return None

    def _sum(self, name: str) -> WeightedSum | None:
        if (given := self._used(name, self._against_the_curve(name))) is None:
            return None
        ends, count = np.array(given), 1 if self.model.has_coefficients else self._sample.regressor_count
        if as_columns(ends).shape[1] != count:
            each = "on the grid of phi" if self.model.has_coefficients else "one for each regressor"
            raise InputError(f"{name}: each of its two points needs {count} value(s), {each}")
        if self.model.has_coefficients:
            return integral_of_coefficients(ends, self._target.grid, self._sample.quadrature)
        return contrast(ends) if name == CONTRAST else integral(ends)

    def _method_for_sums(self) -> IntervalMethod | None:
        """The paper's intervals are for phi_1, and would miss these where it is not phi."""
        if self.specification.interval is None:
            return None
        method = self.methods.interval if self.methods else None
        return Honest() if method is None or isinstance(method, FunctionalIntervals) else method

    def _against_the_bound(self, name: str, methods: Sequence[object]) -> str | None:
        if name not in self._obeys:
            return "this estimator does not use it"
        if self._has_many_regressors and self.methods:
            return "it is for one or two regressors"
        if (
            name == "roughness"
            and self.methods
            and not any(getattr(m, "uses_roughness", False) for m in methods)
        ):
            return "none of the bands and intervals asked for rests on it"
        return None

    def finished(self) -> Resolved:
        sums = {name: own for name in (CONTRAST, INTEGRAL) if (own := self._sum(name))}
        method_for_sums = self._method_for_sums()
        methods = [*(self.methods or ()), method_for_sums if sums else None]
        request = dataclasses.replace(
            self._target,
            level=self.specification.level,
            methods=self.methods,
            lipschitz=self._used("lipschitz", self._against_the_bound("lipschitz", methods)),
            roughness=self._used("roughness", self._against_the_bound("roughness", methods)),
            model=self.model,
        )
        if not len(request.grid):
            self.unused |= dict.fromkeys(("band", "bands", "lipschitz"), "the design has no curve")
        if not self._sample.regressor_count and self.specification.tests:
            raise InputError("tests=true is for a regression, and the sample has no z")
        is_curve = (
            self.model.has_coefficients
            and self._sample.regressor_count > SURELY_FEW
            and not isinstance(self.estimator, LinearIV)
            and not (self.model is Model.LINEAR and slopes_are_identified(self._sample))
        )
        pipeline = Pipeline(
            estimator=self.estimator,
            request=request,
            shape=self._used("shape", self._against_the_curve("shape")),
            sums=sums,
            method_for_sums=method_for_sums,
            tests=bool(self._used("tests", "z has too many columns, or too alike" if is_curve else None)),
            is_curve=is_curve,
        )
        settings = {name: value for name, value in self.settings.items() if value is not None}
        if not pipeline.tests:
            settings.pop("tests", None)
        return Resolved(self.specification, pipeline, settings, self.unused, self._estimates_phi_1)


def refuse_unused(asked: Sequence[str], unused_by_each: Sequence[Mapping[str, str]]) -> None:
    """A setting applies wherever it can. One that applies nowhere would be ignored, so it is an error."""
    for name in asked:
        if unused_by_each and all(name in unused for unused in unused_by_each):
            raise InputError(f"{name}= would have no effect: {unused_by_each[0][name]}; leave it out")
