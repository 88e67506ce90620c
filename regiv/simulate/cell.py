"""A cell is one design, one n and one specification."""

import textwrap
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from regiv.core.adapters import FunctionDesign, as_design
from regiv.core.features import Operator
from regiv.core.truth import Design
from regiv.core.validation import InputError, check_choice, check_whole
from regiv.estimators.filters import Filter, Tikhonov
from regiv.inference.estimate import Estimator
from regiv.options.naming import named_parts, option
from regiv.pipeline.defaults import default_operator
from regiv.pipeline.specification import SETTINGS, Specification, help_lines
from regiv.results.store.manifest import Manifest
from regiv.simulate.cell_settings import CellSettings
from regiv.simulate.execution.workers import kept
from regiv.simulate.identity.settings import describe, digest, flatten, normal, option_name
from regiv.simulate.plan import model_on, prepare

MAX_N = 10**7


@dataclass(frozen=True)
class Cell(Specification):
    """One design, one n and one `Specification`. A part is an object, or an option's name like "cutoff".

    The design and the estimator may also be plain functions, and the estimator a scikit-learn regressor.
    dgp: the design. n: the sample size. seed: of the random streams.
    common_draws: use the same random numbers whatever the design's settings are.
    most_replications: for a slow cell, which then gets no more however many a run asks for.
    names: what tables call the parts, by group; and under `case`, a name for the whole cell.
    exhibit: the name of the built-in exhibit that shows this cell.
    command: the overrides that give this cell on the command line.
    presentation: an experiment's settings for its tables and figures, which are stored with the cell.

    Of the specification's settings, the estimator is here `tikhonov` by default, and None for that which
    `regiv.fit` would choose. The operator is by default the design's own, and `roughness` may be "design".
    """

    dgp: Design
    n: int = 500
    seed: int = 1
    _: KW_ONLY
    estimator: Filter | Estimator | None = field(default_factory=Tikhonov)
    common_draws: bool = False
    most_replications: int | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    exhibit: str | None = None
    command: tuple[str, ...] = ()
    presentation: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        parts = named_parts(vars(self))
        vars(self).update(parts, names={group: getattr(self, group) for group in parts} | dict(self.names))
        vars(self)["dgp"] = as_design(self.dgp)
        if isinstance(self.dgp, FunctionDesign):
            self.dgp.check_complete()
        if not callable(getattr(self.dgp, "sample", None)):
            raise InputError(f"dgp: {type(self.dgp).__name__} has no method sample(); see docs/extending.md")
        check_whole("n", self.n, 4, getattr(self.dgp, "max_n", MAX_N))
        if self.most_replications is not None:
            check_whole("replications", self.most_replications, 1)
        check_whole("seed", self.seed, 0)
        check_choice("common_draws", self.common_draws, [False, True])
        vars(self).update(n=int(self.n), seed=int(self.seed))
        super().__post_init__()

    def _check_roughness(self) -> None:
        if self.roughness != "design":
            super()._check_roughness()
        elif not hasattr(self.dgp, "roughness"):
            raise InputError(f"roughness=design: {self._name} has no method roughness(n); give a number")

    @property
    def _name(self) -> str:
        return f"dgp={self.names.get('dgp') or option_name(self.dgp)}"

    def settings(self) -> CellSettings:
        chosen = {name: getattr(self, name) for name in SETTINGS}
        if has_designs_roughness := self.roughness == "design":
            chosen["roughness"] = None
        if self.operator is None and (preferred := getattr(self.dgp, "default_operator", None)):
            chosen["operator"] = option("operator", preferred)
        description, case = describe(self.dgp), {"case": self.names["case"]} if "case" in self.names else {}
        return CellSettings(
            name=self._name,
            design=self.dgp,
            n=self.n,
            seed=self.seed,
            common_draws=self.common_draws,
            most_replications=self.most_replications,
            stream_key=digest(
                [self.seed, description["class"] if self.common_draws else description, self.n]
            ),
            description=description,
            first=case | flatten({"dgp": self.dgp}, self.names),
            specification=Specification(**chosen),
            has_designs_roughness=has_designs_roughness,
            names=self.names,
            exhibit=self.exhibit,
            command=self.command,
            presentation=normal(self.presentation),
        )

    def usual_operator(self) -> Operator:
        """That of a filter on this design."""
        return self.settings().specification.operator or default_operator(model_on(self))

    def manifest(self) -> Manifest:
        """What `Results` knows this cell by."""
        with kept.workers_for(self) as workers:
            return prepare([self], workers)[0].manifest


Cell.__doc__ = f"{Cell.__doc__}\n{textwrap.indent(help_lines(), '    ')}"
