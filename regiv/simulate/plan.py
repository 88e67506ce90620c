"""Turns cells into work: a manifest for the store, and a job for the workers."""

import dataclasses
import importlib.metadata
import platform
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from regiv.core.limit_laws import Theory
from regiv.core.truth import Truth
from regiv.core.validation import InputError
from regiv.estimators.tuning.prescribed import alpha_known_in_advance
from regiv.pipeline.resolution import Resolved, refuse_unused
from regiv.pipeline.specification import AutoInterval
from regiv.pipeline.stages import CONTRAST
from regiv.results.store.manifest import Manifest
from regiv.simulate.cell import Cell
from regiv.simulate.execution.payload import Payload
from regiv.simulate.first_draw import FirstDraw
from regiv.simulate.identity.code import Code
from regiv.simulate.identity.settings import describe, digest, flatten, normal
from regiv.simulate.replicate import Job
from regiv.simulate.true_contrast import true_contrast

_VERSIONS = {
    name: importlib.metadata.version(name) for name in ("regiv", "numpy", "scipy", "joblib", "pyarrow")
}


@dataclass(frozen=True, eq=False)
class Plan:
    manifest: Manifest
    samples: Payload
    """Of its `Samples`, which the cells on one design have in common."""
    job: Payload
    unused: dict[str, str]
    """The settings that cannot bear on this cell, each with the reason."""
    has_users_code: bool

    @property
    def name(self) -> str:
        settings = self.manifest.settings
        return f"dgp={settings['dgp']}, estimator={settings['estimator']}, n={settings['n']}"


class _Described(NamedTuple):
    """A cell, with its design as it is before any draw, since a design may change itself when it is used."""

    cell: Cell
    position: int
    design: dict[str, Any]
    design_settings: dict[str, Any]


def _truth(first: FirstDraw, resolved: Resolved) -> Truth:
    truth, contrast = first.truth, resolved.pipeline.contrast
    if contrast is not None:
        if CONTRAST in truth.functionals:
            raise InputError(f"contrast= adds {CONTRAST}, which the design also has; rename its own")
        functionals = {**truth.functionals, CONTRAST: true_contrast(truth, contrast)}
        truth = dataclasses.replace(truth, functionals=functionals)
    # Without identification the limit depends on the estimator's norm, and phi_1 is the paper's.
    return truth if resolved.estimates_phi_1 else dataclasses.replace(truth, phi_1=None)


def _theory(cell: Cell, resolved: Resolved, settings: dict[str, Any]) -> Theory:
    """Limit laws are for the filter's own estimate, which a shape and some intervals replace with theirs."""
    if not hasattr(cell.dgp, "theory"):
        return Theory()
    parts = resolved.settings
    is_replaced = "shape" in parts or getattr(parts.get("interval"), "has_own_estimate", False)
    alpha = alpha_known_in_advance(parts["tuning"], cell.n) if "tuning" in parts and not is_replaced else None
    theory: Theory = cell.dgp.theory(settings, alpha)
    return theory


def _shares(resolved: Resolved, code: Code, identity: str) -> str:
    """A user's part may change the batch that it is handed. An operator does so alike for all its cells."""
    users_parts = resolved.pipeline.users_parts
    if users_parts == ["operator"] and "operator" in resolved.settings:
        return digest([describe(resolved.settings["operator"]), code.digests])
    return identity if users_parts else ""


def _plan(described: _Described, first: FirstDraw, stream_key: str, started: float) -> Plan:
    cell, position, design, design_settings = described
    resolved = cell.resolve(first)
    names = dict(cell.names)
    if isinstance(cell.interval, AutoInterval):
        # Tables name the method that it came to.
        names.pop("interval", None)
    settings: dict[str, Any] = {"case": names["case"]} if "case" in names else {}
    settings |= design_settings | flatten({"n": cell.n, "seed": cell.seed, **resolved.settings}, names)
    settings |= {"common_draws": True} if cell.common_draws else {}

    key, code = cell.key_of(design, resolved), Code(resolved.settings.values())
    drawn_by = first.code.digests | {"the design's data": first.fingerprint}
    estimated_by = {f"{name} (estimator)": d for name, d in code.digests.items() if drawn_by.get(name) != d}
    manifest = Manifest(
        id=digest([key, estimated_by | drawn_by]),
        key=key,
        samples=digest([stream_key, design, drawn_by]),
        settings=settings,
        code=estimated_by | drawn_by,
        versions={"python": platform.python_version()} | _VERSIONS,
        truth=_truth(first, resolved),
        theory=_theory(cell, resolved, settings),
        analysis=cell.exhibit,
        command=list(cell.command),
        last_run=started,
        position=position,
        presentation=normal(cell.presentation),
    )
    has_users_code = first.code.has_users_code or code.has_users_code
    job = Job(resolved.pipeline, _shares(resolved, code, manifest.id), has_users_code)
    return Plan(manifest, first.samples, first.payload(job, code), resolved.unused, has_users_code)


def prepare(cells: Iterable[Cell], asked: Sequence[str] = (), timeout: float | None = None) -> list[Plan]:
    """Cells that come to the same thing, as where a setting does not apply, are planned once.

    `asked` names settings that must apply to at least one cell.
    """
    started, plans = time.time(), []
    on_one_design: dict[tuple[str, str], list[_Described]] = {}
    for position, cell in enumerate(cells):
        described = _Described(cell, position, describe(cell.dgp), flatten({"dgp": cell.dgp}, cell.names))
        design = digest([described.design, Code([cell.dgp]).digests])
        on_one_design.setdefault((cell.stream_key(), design), []).append(described)
    for (stream_key, _), own in on_one_design.items():
        first = own[0].cell.first_draw(started, timeout)
        plans += [_plan(described, first, stream_key, started) for described in own]
    refuse_unused(asked, [plan.unused for plan in plans])
    distinct: dict[str, Plan] = {}
    for plan in sorted(plans, key=lambda plan: plan.manifest.position):
        distinct.setdefault(plan.manifest.id, plan)
    return list(distinct.values())
