"""A cell is one design, one estimator and one n; a sweep is a list of cells."""

import dataclasses
import itertools
import math
import time
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

from regiv.core.features import Offers, Operator
from regiv.core.truth import Design, Truth
from regiv.core.validation import InputError, check_choice, check_whole, describe_error
from regiv.estimators.filters import Filter, Tikhonov
from regiv.estimators.tuning.auto import Auto
from regiv.estimators.tuning.candidates import Tuning
from regiv.inference.estimate import BandMethod, Estimator, IntervalMethod
from regiv.inference.estimate_checks import BUILT_IN_NAMES
from regiv.inference.functionals.bootstrap import Bootstrap
from regiv.options.naming import PARTS, option
from regiv.pipeline.resolution import Assembled, Recipe, operator_for
from regiv.pipeline.slopes import stand_in_grid
from regiv.simulate.dry_run import first_success
from regiv.simulate.execution import sandbox
from regiv.simulate.execution.payload import Payload
from regiv.simulate.identity.code import Code
from regiv.simulate.identity.fingerprint import fingerprint
from regiv.simulate.identity.settings import describe, digest, normal, option_name
from regiv.simulate.replicate import draw

MAX_N = 10**7


class Resolved(NamedTuple):
    """What a cell comes to once its design has been asked. `key` is a digest of its settings."""

    truth: Truth
    operator: Operator
    fingerprint: str
    assembled: Assembled
    key: str


class _FirstLook(NamedTuple):
    design: Design
    n: int
    key: str
    truth: Truth
    operator: Operator | None
    needs_features: bool

    def at(self, replication: int) -> tuple[Operator, Offers, str]:
        """The operator that suits the sample, what the cell's offers, and a fingerprint of the data."""
        sample = draw(self.design, self.n, self.key, replication)
        data, default = fingerprint(sample, self.truth), operator_for(sample)
        grid = self.truth.grid if self.truth.has_curve else stand_in_grid(sample)
        features = (self.operator or default).features(sample, grid) if self.needs_features else None
        return default, features.offers if features else Offers(), data


@dataclass(frozen=True)
class Cell:
    """One design, one estimator and one n. Each part is an object, or an option's name such as "linear_iv".

    dgp: the design. n: the sample size. seed: of the random streams.
    estimator: a spectral filter, or any object with `fit`.
    tuning: the rule for a filter's alpha.
    operator: a filter's; by default the design's own, else `covariance` for curves and `conditional`.
    interval: the method for functionals, or None for no intervals. The default suits the operator.
    bands: whether to compute bands; by default only the conditional operator does.
    band: their method. Giving one turns them on.
    level: of bands and intervals.
    roughness: the bound on the root mean square of phi'' that honest bands rest on; "design" for the
    design's own. Giving one turns them on.
    lipschitz: the C of the set estimate, if that is wanted.
    names: what tables call the parts, by group; and under `case`, a name for the whole cell.
    analysis: the name of the built-in exhibit that shows this cell.
    command: the overrides that give this cell on the command line.
    common_draws: use the same random numbers whatever the design's settings are.
    presentation: an experiment's settings for its tables and figures, which are stored with the cell.
    """

    dgp: Design
    n: int = 500
    seed: int = 1
    estimator: Filter | Estimator = field(default_factory=Tikhonov)
    tuning: Tuning = field(default_factory=Auto)
    operator: Operator | None = None
    interval: IntervalMethod | None = field(default_factory=Bootstrap)
    bands: bool | None = None
    level: float = 0.95
    lipschitz: float | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    analysis: str | None = None
    command: tuple[str, ...] = ()
    band: BandMethod | None = None
    roughness: float | str | None = None
    common_draws: bool = False
    presentation: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        named = {group: name for group in PARTS if isinstance(name := getattr(self, group), str)}
        vars(self).update({group: option(group, name) for group, name in named.items()})
        for method in ("sample", "truth"):
            if not callable(getattr(self.dgp, method, None)):
                raise InputError(
                    f"dgp: {type(self.dgp).__name__} has no method {method}(); see docs/extending.md"
                )
        check_whole("n", self.n, 4, getattr(self.dgp, "max_n", MAX_N))
        check_whole("seed", self.seed, 0)
        check_choice("common_draws", self.common_draws, [False, True])
        vars(self).update(n=int(self.n), seed=int(self.seed), names=named | dict(self.names))
        self.recipe()

    def recipe(self) -> Recipe:
        settings = {item.name: getattr(self, item.name) for item in dataclasses.fields(Recipe)}
        if self.roughness == "design":
            if not hasattr(self.dgp, "roughness"):
                raise InputError(f"roughness=design: {self._name} has no method roughness(n); give a number")
            settings["roughness"] = self.dgp.roughness(self.n)
        return Recipe(**settings)

    def stream_key(self) -> str:
        design = describe(self.dgp)
        return digest([self.seed, design["class"] if self.common_draws else design, self.n])

    def key(self) -> str:
        """What `Results` knows this cell by."""
        return self.resolve().key

    def resolve(self, run: float | None = None, timeout: float = math.inf) -> Resolved:
        """`run` is that of the other payloads of a run, if this is part of one."""
        design, truth = describe(self.dgp), self._truth()
        preferred = getattr(self.dgp, "default_operator", None)
        given = self.operator or (option("operator", preferred) if preferred else None)
        code = Code([self.dgp, given])
        look = _FirstLook(
            self.dgp, self.n, self.stream_key(), truth, given, isinstance(self.estimator, Filter)
        )
        payload = Payload(look, code.sources, run or time.time(), sandbox.AVAILABLE and code.has_users_code)
        seen = first_success(self._name, payload, _FirstLook.at, timeout)
        default, offers, data = (
            seen.result if seen else (operator_for(None), Offers(), fingerprint(None, truth))
        )
        operator = given or default
        assembled = self.recipe().assemble(operator, offers, bool(truth.integrals))
        if not truth.has_curve:
            assembled = assembled.without_a_curve()
        described = {
            name: part if isinstance(part, Real | str) else describe(part)
            for name, part in assembled.settings.items()
        } | ({"common_draws": True} if self.common_draws else {})
        return Resolved(
            truth, operator, data, assembled, digest([design, self.n, self.seed, normal(described)])
        )

    @property
    def _name(self) -> str:
        return f"dgp={self.names.get('dgp') or option_name(self.dgp)}"

    def _truth(self) -> Truth:
        try:
            truth = self.dgp.truth()
        except InputError as error:
            raise InputError(f"{self._name}: {error}") from error
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise InputError(
                f"{self._name}: truth() raised {describe_error(error)} "
                f"({place.filename}, line {place.lineno})"
            ) from error
        if not isinstance(truth, Truth):
            raise InputError(
                f"{self._name}: truth() returned {type(truth).__name__}; expected regiv.Truth(grid=, phi=)"
            )
        if taken := truth.functionals.keys() & BUILT_IN_NAMES:
            raise InputError(f"{self._name}: a functional may not be named {min(taken)}; rename it")
        return truth


def sweep(**settings: Any) -> list[Cell]:
    """Every combination of `Cell`'s `settings`; give a list, a tuple or an array for each one that varies."""

    def varies(name: str, values: Any) -> bool:
        is_one_value = isinstance(values, str | Mapping) or name == "command" or hasattr(values, "_fields")
        return isinstance(values, Iterable) and not is_one_value

    axes = [values if varies(name, values) else [values] for name, values in settings.items()]
    return [Cell(**dict(zip(settings, point, strict=True))) for point in itertools.product(*axes)]
