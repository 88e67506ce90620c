"""From the settings that a study and `regiv.fit` share to one estimator, and what to ask of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from regiv.core.features import Offers, Operator
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError, check_choice, check_number, check_positive
from regiv.estimators.filters import Filter, Tikhonov
from regiv.estimators.operators.conditional import Conditional
from regiv.estimators.operators.covariance import Covariance
from regiv.estimators.spectral import Spectral
from regiv.estimators.tuning.auto import Auto
from regiv.estimators.tuning.candidates import Tuning
from regiv.inference.bands.honest import Honest
from regiv.inference.bands.plug_in import PlugIn
from regiv.inference.estimate import BandMethod, Estimator, IntervalMethod, Methods, Request
from regiv.inference.functionals.bootstrap import Bootstrap
from regiv.pipeline.slopes import SlopesOnly

_OPTIONAL = ("tuning", "operator", "interval", "band", "bands", "roughness", "lipschitz")
_NO_HONEST_BAND = "none of the bands and intervals asked for rests on it"


def operator_for(sample: Sample | None) -> Operator:
    return Covariance() if sample and sample.is_functional else Conditional()


class Assembled(NamedTuple):
    estimator: Estimator
    methods: Methods | None
    """For its requests; None for an estimator that makes its own bands and intervals."""
    settings: dict[str, Any]
    """Those that bear on its answers."""
    unused: dict[str, str]
    """Those that cannot, each with the reason."""
    estimates_phi_1: bool

    def without_a_curve(self) -> "Assembled":
        unused = dict.fromkeys(("band", "bands", "lipschitz"), "the design has no curve")
        estimator = SlopesOnly(self.estimator) if self.methods else self.estimator
        return self._replace(estimator=estimator, unused=self.unused | unused)

    def request(self, grid: Array, integrals: Mapping[str, Array], level: float) -> Request:
        roughness, lipschitz = self.settings.get("roughness"), self.settings.get("lipschitz")
        return Request(
            grid, integrals, level=level, methods=self.methods, roughness=roughness, lipschitz=lipschitz
        )


@dataclass(frozen=True)
class Recipe:
    """`Cell` describes these settings. The default `interval` stands for whichever suits the fit."""

    estimator: Filter | Estimator = field(default_factory=Tikhonov)
    tuning: Tuning = field(default_factory=Auto)
    operator: Operator | None = None
    interval: IntervalMethod | None = field(default_factory=Bootstrap)
    band: BandMethod | None = None
    bands: bool | None = None
    level: float = 0.95
    lipschitz: float | None = None
    roughness: float | None = None

    def __post_init__(self) -> None:
        if not (hasattr(self.estimator, "fit") or isinstance(self.estimator, Filter)):
            raise InputError(f"estimator: {type(self.estimator).__name__} has no method fit(sample, request)")
        needs = {"tuning": "choose", "operator": "features", "interval": "intervals", "band": "bands"}
        for name, method in needs.items():
            if (part := getattr(self, name)) is not None and not hasattr(part, method):
                raise InputError(
                    f"{name}: {type(part).__name__} has no method {method}(); see docs/extending.md"
                )
        check_number("level", self.level, 0, 1)
        check_choice("bands", self.bands, [None, False, True])
        check_positive("lipschitz", self.lipschitz)
        if self.roughness is not None and self.roughness != math.inf:
            check_number("roughness", self.roughness, 0, closed=True)

    def changed(self) -> list[str]:
        """The settings that may fail to apply, and are not at their defaults."""
        return [name for name in _OPTIONAL if getattr(self, name) != getattr(Recipe(), name)]

    def assemble(self, operator: Operator, offers: Offers, has_integrals: bool) -> Assembled:
        """`operator` is the one given or else the default, and `offers` is what its features offer."""
        if isinstance(self.estimator, Filter):
            return self._spectral(self.estimator, operator, offers, has_integrals)
        return self._whole(self.estimator)

    def _band(self, usual: BandMethod, by_default: bool) -> BandMethod | None:
        wanted = (
            (by_default or self.band is not None or self.roughness is not None)
            if self.bands is None
            else self.bands
        )
        return (self.band or usual) if wanted else None

    def _unused_band(self) -> dict[str, str]:
        return {"band": "bands=false turns the bands off"} if self.bands is False else {}

    def _spectral(
        self, spectral_filter: Filter, operator: Operator, offers: Offers, has_integrals: bool
    ) -> Assembled:
        band, interval, unused = self._band(Honest(), offers.roughness), self.interval, self._unused_band()
        named_interval: object = interval
        if not (has_integrals or offers.derivative or offers.controls):
            if interval:
                unused["interval"] = "the design has no functional to give an interval for"
            interval = named_interval = None
        elif not offers.norm and interval == Bootstrap():
            unused["interval"] = (
                "it is for operator=covariance or density, and this one has intervals of its own"
            )
            interval, named_interval = Honest() if band else None, None
        elif not offers.norm and band and not interval:
            named_interval = "none"
        uses_roughness = _uses_roughness(Methods(band, interval))
        settings = {
            "estimator": spectral_filter,
            "tuning": self.tuning,
            "operator": operator,
            "interval": named_interval,
            "band": self.band if band else None,
            "bands": band is not None,
            "level": self.level if interval or band or self.lipschitz else None,
            "lipschitz": self.lipschitz,
            "roughness": self.roughness if uses_roughness else None,
        }
        if not uses_roughness:
            unused["roughness"] = _NO_HONEST_BAND
        estimator = Spectral(operator, spectral_filter, self.tuning)
        return Assembled(estimator, Methods(band, interval), _given(settings), unused, offers.norm)

    def _whole(self, estimator: Estimator) -> Assembled:
        """An estimator with `fit`, which is not put together from parts."""
        # Most such estimators give no intervals, so a level that nobody set is not among their settings.
        settings: dict[str, Any] = {
            "estimator": estimator,
            "level": None if self.level == Recipe.level else self.level,
        }
        unused = dict.fromkeys(("tuning", "operator"), "it is for the spectral filters")
        for name in ("lipschitz", "roughness"):
            if name in getattr(estimator, "obeys", ()):
                settings[name] = getattr(self, name)
            else:
                unused[name] = "this estimator does not use it"
        methods = getattr(estimator, "methods", None)
        if isinstance(methods, Methods):
            band, interval = self._band(_usual_band(methods), methods.band is not None), self.interval
            unused |= self._unused_band()
            if interval == Bootstrap():
                unused["interval"] = "this estimator has intervals of its own"
                interval = methods.interval
            settings["interval"] = None if interval == methods.interval else interval or "none"
            settings |= {
                "band": self.band if band else None,
                "bands": None if band == methods.band else bool(band),
            }
            methods = Methods(band, interval)
            if "roughness" not in unused and not _uses_roughness(methods):
                settings["roughness"], unused["roughness"] = None, _NO_HONEST_BAND
        else:
            unused |= dict.fromkeys(("interval", "band", "bands"), "this estimator makes its own, or none")
            methods = None
        return Assembled(
            estimator, methods, _given(settings), unused, getattr(estimator, "estimates_phi_1", False)
        )


def _usual_band(methods: Methods) -> BandMethod:
    """An estimator that gives no bands by default gets those that go with its intervals."""
    return methods.band or (Honest() if methods.interval == Honest() else PlugIn())


def _uses_roughness(methods: Methods) -> bool:
    return any(getattr(method, "uses_roughness", False) for method in methods)


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def refuse_unused(asked: Sequence[str], unused_by_each: list[dict[str, str]]) -> None:
    """A setting applies wherever it can. One that applies nowhere would be ignored, so it is an error."""
    for name in asked:
        if unused_by_each and all(name in unused for unused in unused_by_each):
            raise InputError(f"{name}= would have no effect: {unused_by_each[0][name]}; leave it out")
