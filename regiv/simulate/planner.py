"""Gives each cell its truth, its identity and its job, in the process where its code runs."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

from regiv.core.limit_laws import Theory
from regiv.core.model import Model
from regiv.core.truth import Truth
from regiv.core.validation import InputError
from regiv.diagnostics.baselines import Baselines
from regiv.estimators.tuning.prescribed import alpha_known_in_advance
from regiv.inference.estimate import Request
from regiv.inference.estimate_checks import checked
from regiv.inference.fitted_curve import FittedCurve
from regiv.inference.shapes.restricted_curve import RestrictedCurve
from regiv.inference.shapes.restrictions import SHAPES
from regiv.pipeline.defaults import model_of
from regiv.pipeline.resolution import Resolved, resolve
from regiv.pipeline.slopes import slopes_only
from regiv.pipeline.specification import LISTS, PARTS, AutoInterval
from regiv.results.store.manifest import CLASSES, OF_THE_ESTIMATOR, Manifest
from regiv.results.store.rows import as_row, truth_row
from regiv.simulate.cell_settings import CellSettings
from regiv.simulate.execution.payload import Payload
from regiv.simulate.first_draw import FirstDraw
from regiv.simulate.identity.code import Reach
from regiv.simulate.identity.settings import describe, digest, flatten, normal
from regiv.simulate.replicate import Job
from regiv.simulate.samples import Samples
from regiv.simulate.steps import Report, Step
from regiv.simulate.true_sums import true_sums

DESIGNS_DATA = "the design's data"


@dataclass(frozen=True, eq=False)
class Plan:
    manifest: Manifest
    samples: Payload
    """Of its `Samples`, which the cells on one design have in common."""
    job: Payload
    unused: dict[str, str]
    """The settings that cannot bear on this cell, each with the reason."""
    drawing_seconds: float
    most_replications: int | None
    batch_size: int

    def capped(self, replications: int) -> int:
        return min(replications, int(self.most_replications or replications))

    @property
    def has_users_code(self) -> bool:
        return self.samples.has_users_code or self.job.has_users_code

    @property
    def name(self) -> str:
        settings = self.manifest.settings
        return f"dgp={settings['dgp']}, estimator={settings['estimator']}, n={settings['n']}"


class _Design(NamedTuple):
    """With one n and one seed. `positions` are those of its cells."""

    code: dict[str, str]
    positions: list[int]


class Planner:
    """`started` and `versions` are for the manifests."""

    def __init__(self, cells: Sequence[CellSettings], started: float, versions: dict[str, str]) -> None:
        self._cells, self._started, self._versions = cells, started, versions

    @cached_property
    def _reach(self) -> Reach:
        """It reads all the code before any has run, since that may change the globals that it reaches."""
        reach = Reach()
        for cell in self._cells:
            reach.digests([cell.design, *(getattr(cell.specification, name) for name in PARTS)])
        return reach

    @cached_property
    def _designs(self) -> list[_Design]:
        designs: dict[str, _Design] = {}
        for position, cell in enumerate(self._cells):
            code = self._reach.digests([cell.design, Samples, truth_row])
            name = digest([cell.stream_key, cell.description, code])
            designs.setdefault(name, _Design(code, [])).positions.append(position)
        return list(designs.values())

    def design_names(self) -> list[str]:
        return [self._cells[design.positions[0]].name for design in self._designs]

    def plans(self, design: int, report: Report, fatal: Mapping[Step, str]) -> list[Plan]:
        """Of the cells on one design."""
        code, positions = self._designs[design]
        first = FirstDraw(self._cells[positions[0]], report, fatal)
        drawn_by = code | {DESIGNS_DATA: first.fingerprint}
        return [self._plan(position, first, drawn_by) for position in positions]

    def _plan(self, position: int, first: FirstDraw, drawn_by: dict[str, str]) -> Plan:
        cell, truth = self._cells[position], first.truth
        lengths = {name: len(vector) for name, vector in truth.vectors.items()}
        target = Request(truth.grid, truth.integrals, estimands=tuple(truth.functionals), lengths=lengths)
        resolved = resolve(cell.specification_for(first.design), first.sample, target, first.offers)
        settings, key = _settings(cell, resolved), _key(cell, resolved)
        own = self._reach.digests(_estimated_by(resolved))
        code = {name + OF_THE_ESTIMATOR: found for name, found in own.items() if drawn_by.get(name) != found}
        code |= drawn_by
        if classes := Reach.classes([cell.design, *resolved.settings.values()]):
            code[CLASSES] = ", ".join(classes)
        manifest = Manifest(
            id=digest([key, code]),
            key=key,
            samples=digest([cell.stream_key, cell.description, drawn_by]),
            settings=settings,
            code=code,
            versions=self._versions,
            truth=_truth(truth, resolved),
            theory=_theory(first.design, cell.n, resolved, settings),
            analysis=cell.exhibit,
            command=list(cell.command),
            last_run=self._started,
            position=position,
            presentation=dict(cell.presentation),
        )
        has_users_code = first.samples.has_users_code or Payload(resolved.pipeline).has_users_code
        batch_size = resolved.pipeline.batch_size(first.sample)
        job = Job(resolved.pipeline, self._shares(resolved, manifest.id), has_users_code, batch_size)
        return Plan(
            manifest,
            first.samples,
            Payload(job),
            resolved.unused,
            first.seconds,
            cell.most_replications,
            batch_size,
        )

    def _shares(self, resolved: Resolved, identity: str) -> str:
        """A user's part may change the batch that it is handed. An operator does so alike in each cell."""
        users_parts = resolved.pipeline.users_parts
        if users_parts == ["operator"] and (operator := resolved.settings.get("operator")):
            return digest([describe(operator), self._reach.digests([operator])])
        return identity if users_parts else ""


def _estimated_by(resolved: Resolved) -> Iterator[object]:
    """Its settings, and those of the pipeline's stages that it uses."""
    pipeline = resolved.pipeline
    yield from (*resolved.settings.values(), pipeline.estimator, pipeline.request, checked, as_row)
    if pipeline.request.methods and not len(pipeline.request.grid):
        yield slopes_only
    if pipeline.shape:
        yield from (RestrictedCurve, SHAPES[pipeline.shape])
    if pipeline.sums:
        yield from (FittedCurve, pipeline.method_for_sums, [own.weights for own in pipeline.sums.values()])
    if pipeline.tests:
        yield Baselines


def _settings(cell: CellSettings, resolved: Resolved) -> dict[str, Any]:
    names = dict(cell.names)
    if isinstance(cell.specification.interval, AutoInterval):
        # Tables name the method that it came to.
        names.pop("interval", None)
    settings = cell.first | flatten({"n": cell.n, "seed": cell.seed, **resolved.settings}, names)
    return settings | ({"common_draws": True} if cell.common_draws else {})


def _key(cell: CellSettings, resolved: Resolved) -> str:
    settings = {
        name: part if isinstance(part, Real | str) or name in LISTS else describe(part)
        for name, part in resolved.settings.items()
    } | ({"common_draws": True} if cell.common_draws else {})
    return digest([cell.description, cell.n, cell.seed, normal(settings)])


def _truth(truth: Truth, resolved: Resolved) -> Truth:
    for name in resolved.pipeline.sums.keys() & truth.functionals.keys():
        raise InputError(f"{name}= adds {name}, which the design also has; rename its own")
    truth = dataclasses.replace(
        truth, functionals={**truth.functionals, **true_sums(truth, resolved.pipeline)}
    )
    # Without identification the limit depends on the estimator's norm, and phi_1 is the paper's.
    return truth if resolved.estimates_phi_1 else dataclasses.replace(truth, phi_1=None)


def _theory(design: Any, n: int, resolved: Resolved, settings: dict[str, Any]) -> Theory:
    """Limit laws are for the filter's own estimate, which a shape and some intervals replace with theirs."""
    if not hasattr(design, "theory"):
        return Theory()
    parts = resolved.settings
    is_replaced = "shape" in parts or getattr(parts.get("interval"), "has_own_estimate", False)
    alpha = alpha_known_in_advance(parts["tuning"], n) if "tuning" in parts and not is_replaced else None
    theory: Theory = design.theory(settings, alpha)
    return theory


def design_names(contents: Sequence[Planner], _: None, report: Report) -> list[str]:
    return contents[0].design_names()


def plans_of(
    contents: Sequence[Planner], argument: tuple[int, Mapping[Step, str]], report: Report
) -> list[Plan]:
    design, fatal = argument
    return contents[0].plans(design, report, fatal)


def model_on(
    contents: Sequence[CellSettings], argument: tuple[int, Mapping[Step, str]], report: Report
) -> Model:
    first = FirstDraw(contents[0], report, argument[1])
    return model_of(contents[0].specification, first.sample.regressor_count, first.truth.grid)
