"""What to estimate, and how: the settings that a study's cell and a fit share.

A setting is declared here alone. `Cell`, `regiv.fit`, the commands and their help all read these fields.
"""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, get_args

import numpy as np

from regiv.core.adapters import FunctionAdapter
from regiv.core.features import Operator
from regiv.core.model import Model
from regiv.core.validation import InputError, check_choice, check_number, check_positive
from regiv.estimators.filters import Filter
from regiv.estimators.tuning.auto import Auto
from regiv.estimators.tuning.candidates import Tuning
from regiv.inference.estimate import BandMethod, Estimator, IntervalMethod
from regiv.inference.functionals.bootstrap import Bootstrap
from regiv.inference.shapes.restrictions import SHAPES
from regiv.pipeline.plain_estimators import as_estimator


@dataclass(frozen=True)
class AutoInterval:
    """The bootstrap under the operators `covariance` and `density`, and otherwise the estimator's own.

    draws: of that bootstrap.
    """

    draws: int = Bootstrap.draws

    def __post_init__(self) -> None:
        Bootstrap(self.draws)


class Setting(NamedTuple):
    """How the commands treat a field of `Specification`.

    usage, purpose: its line in their help. needs: for a part, which options name, the method that it has.
    in_fits: whether `regiv.fit` takes it. is_list: its value is a list, which is then not a sweep.
    """

    usage: str
    purpose: str
    needs: str | None = None
    in_fits: bool = True
    is_list: bool = False


@dataclass(frozen=True, kw_only=True)
class Specification:
    """The settings that `Cell` and `regiv.fit` share. They take a part as an object or an option's name."""

    model: Annotated[
        str | None,
        Setting(
            "KIND", "nonparametric, linear or functional; by default the first for one or two regressors"
        ),
    ] = None
    estimator: Annotated[
        Filter | Estimator | None,
        Setting(
            "NAME",
            "a spectral filter such as tikhonov, or another estimator such as guided or linear_iv",
            "fit",
        ),
    ] = None
    tuning: Annotated[
        Tuning | None,
        Setting(
            "NAME", "how a filter chooses alpha, the amount of regularisation; by default auto", "choose"
        ),
    ] = None
    operator: Annotated[
        Operator | None,
        Setting(
            "NAME",
            "the functions of z and w that a filter uses; by default conditional, or covariance",
            "features",
        ),
    ] = None
    interval: Annotated[
        IntervalMethod | AutoInterval | None,
        Setting("NAME", "the method for intervals, or none; by default auto", "intervals", in_fits=False),
    ] = AutoInterval()
    bands: Annotated[
        bool | None,
        Setting(
            "true|false",
            "compute confidence bands; on by default for guided and operator=conditional",
            in_fits=False,
        ),
    ] = None
    band: Annotated[
        BandMethod | None, Setting("NAME", "the method for bands; by default honest", "bands")
    ] = None
    level: Annotated[float, Setting("0.95", "the confidence level of bands and intervals")] = 0.95
    roughness: Annotated[
        float | str | None,
        Setting("M", "make the bands assume that the root mean square of phi'' is at most M"),
    ] = None
    lipschitz: Annotated[
        float | None,
        Setting("C", "bound the identified set, given that |phi| plus its steepest slope is at most C"),
    ] = None
    shape: Annotated[
        str | None, Setting("NAME", "restrict phi to be increasing, decreasing, convex or concave")
    ] = None
    contrast: Annotated[
        Any, Setting("[a,b]", "estimate phi(b) - phi(a), with its interval", is_list=True)
    ] = None
    integral: Annotated[
        Any, Setting("[a,b]", "estimate the integral of phi from a to b, with its interval", is_list=True)
    ] = None
    tests: Annotated[
        bool,
        Setting("true", "test the first stage, overidentification, linearity and exogeneity", in_fits=False),
    ] = False

    def __post_init__(self) -> None:
        vars(self)["estimator"] = as_estimator(self.estimator)
        for name in PARTS:
            self._check_part(name)
        check_choice("model", self.model, [None, *Model])
        check_number("level", self.level, 0, 1)
        check_choice("bands", self.bands, [None, False, True])
        check_positive("lipschitz", self.lipschitz)
        self._check_roughness()
        check_choice("shape", self.shape, [None, *SHAPES])
        check_choice("tests", self.tests, [False, True])
        for name in LISTS:
            if getattr(self, name) is not None:
                vars(self)[name] = _two_points(name, getattr(self, name))

    def _check_part(self, name: str) -> None:
        part, method = getattr(self, name), SETTINGS[name].needs or ""
        if isinstance(part, FunctionAdapter):
            part.check_complete()
        if part is None or hasattr(part, method):
            return
        if not isinstance(part, {"estimator": Filter, "interval": AutoInterval}.get(name, ())):
            raise InputError(f"{name}: {type(part).__name__} has no method {method}(); see docs/extending.md")

    def _check_roughness(self) -> None:
        if self.roughness is not None and self.roughness != math.inf:
            check_number("roughness", self.roughness, 0, closed=True)  # type: ignore[arg-type]

    def changed(self) -> list[str]:
        """The settings that are not at their defaults."""
        usual = {**DEFAULTS, "tuning": self.tuning and Auto()}
        return [name for name in SETTINGS if getattr(self, name) != usual[name]]


def _two_points(name: str, given: Any) -> tuple[Any, ...]:
    """As numbers for one regressor, and as tuples for several."""
    try:
        points = np.array(given, dtype=float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.ndim not in (1, 2) or len(points) != 2 or not np.isfinite(points).all():
        raise InputError(f"{name}={given}: expected two points, as in [12,16]")
    return tuple(points.ravel().tolist()) if points.size == 2 else tuple(map(tuple, points.tolist()))


SETTINGS: Mapping[str, Setting] = {
    name: get_args(own)[1] for name, own in Specification.__annotations__.items()
}
DEFAULTS: Mapping[str, Any] = {field.name: field.default for field in dataclasses.fields(Specification)}
PARTS = tuple(name for name, setting in SETTINGS.items() if setting.needs)
VALUES = tuple(name for name in SETTINGS if name not in PARTS)
LISTS = tuple(name for name, setting in SETTINGS.items() if setting.is_list)
OF_A_FIT = tuple(name for name, setting in SETTINGS.items() if setting.in_fits)


def help_lines(of_a_fit: bool = False) -> str:
    names = OF_A_FIT if of_a_fit else SETTINGS
    return "\n".join(f"  {f'{name}={SETTINGS[name].usage}':19}{SETTINGS[name].purpose}" for name in names)


Specification.__doc__ = f"{Specification.__doc__}\n\n{help_lines()}"
