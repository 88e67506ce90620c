"""A cell is one design, one estimator and one n; a sweep is a list of cells."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from regiv.core.data import Design, Sample, Truth
from regiv.core.estimate import Estimator
from regiv.core.validation import InputError, check_choice, check_number, check_whole
from regiv.estimators.auto import Auto
from regiv.estimators.filters import Filter, Tikhonov
from regiv.estimators.intervals import Bootstrap, IntervalMethod
from regiv.estimators.operators.conditional import Conditional
from regiv.estimators.operators.covariance import Covariance
from regiv.estimators.operators.density import Density
from regiv.estimators.problem import Operator
from regiv.estimators.spectral import Spectral, operator_for
from regiv.estimators.tuning import Tuning

MAX_N = 10**7
_OPERATORS: dict[str, Operator] = {
    "density": Density(),
    "covariance": Covariance(),
    "conditional": Conditional(),
}


@dataclass(frozen=True)
class Cell:
    """`estimator` is a filter, or any object with `fit`. From `tuning` on, only `level` reaches the latter.

    operator: by default the design's own, else `covariance` for curves and `conditional` for the rest.
    bands: by default, only the conditional operator computes them.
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
    """What tables call the parts, by group; and under `case`, a name for the whole cell."""
    analysis: str | None = None
    command: tuple[str, ...] = ()
    """The overrides that give this cell on the command line."""

    def __post_init__(self) -> None:
        for method in ("sample", "truth"):
            if not callable(getattr(self.dgp, method, None)):
                raise InputError(
                    f"dgp: {type(self.dgp).__name__} has no method {method}(); see docs/extending.md"
                )
        if not (hasattr(self.estimator, "fit") or isinstance(self.estimator, Filter)):
            raise InputError(f"estimator: {type(self.estimator).__name__} has no method fit(sample, request)")
        check_whole("n", self.n, 4, getattr(self.dgp, "max_n", MAX_N))
        check_whole("seed", self.seed, 0)
        check_number("level", self.level, 0, 1)
        check_choice("bands", self.bands, [None, False, True])
        vars(self).update(n=int(self.n), seed=int(self.seed))

    def default_operator(self, sample: Sample | None) -> Operator:
        if preferred := getattr(self.dgp, "default_operator", None):
            check_choice("the design's default_operator", preferred, _OPERATORS)
            return _OPERATORS[preferred]
        return operator_for(sample) if sample else Conditional()

    def assemble(self, sample: Sample | None, truth: Truth) -> tuple[Estimator, dict[str, Any]]:
        """The estimator, and those of the cell's settings that bear on it."""
        if not isinstance(self.estimator, Filter):
            # Most such estimators give no intervals, so a level that nobody set is not among their settings.
            asked = {} if self.level == Cell.level else {"level": self.level}
            return self.estimator, {"estimator": self.estimator, **asked}
        operator = self.operator or self.default_operator(sample)
        conditional = isinstance(operator, Conditional)
        if conditional and self.interval not in (None, Bootstrap()):
            raise InputError(
                "interval= is for operator=covariance or density; conditional has intervals of its own"
            )
        interval = self.interval if truth.integrals and not conditional else None
        bands = conditional if self.bands is None else self.bands
        spectral = Spectral(
            operator, self.estimator, self.tuning, interval, bands, self.level, self.lipschitz
        )
        parts = {
            "estimator": self.estimator,
            "tuning": self.tuning,
            "operator": operator,
            "interval": interval,
        }
        level = self.level if interval or bands or self.lipschitz else None
        settings = parts | {"bands": bands, "level": level, "lipschitz": self.lipschitz}
        return spectral, {name: value for name, value in settings.items() if value is not None}


def sweep(**settings: Any) -> list[Cell]:
    """Every combination of `Cell`'s settings; give a list for each one that varies."""
    axes: list[Any] = [
        values if isinstance(values, list | range) else [values] for values in settings.values()
    ]
    return [Cell(**dict(zip(settings, point, strict=True))) for point in itertools.product(*axes)]
