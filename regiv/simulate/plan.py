"""Turns cells into work: a manifest for the store, and a job for the workers."""

import dataclasses
import importlib.metadata
import math
import platform
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from regiv.core.limit_laws import Theory
from regiv.estimators.tuning.candidates import alpha_known_in_advance
from regiv.pipeline.resolution import refuse_unused
from regiv.results.store.manifest import Manifest
from regiv.simulate.cell import Cell
from regiv.simulate.execution import sandbox
from regiv.simulate.execution.payload import Payload
from regiv.simulate.identity.code import Code
from regiv.simulate.identity.settings import describe, digest, flatten, normal
from regiv.simulate.replicate import Job

_VERSIONS = {
    name: importlib.metadata.version(name) for name in ("regiv", "numpy", "scipy", "joblib", "pyarrow")
}


@dataclass(frozen=True, eq=False)
class Plan:
    manifest: Manifest
    payload: Payload
    unused: dict[str, str]
    """The settings that cannot bear on this cell, each with the reason."""
    has_users_code: bool

    @property
    def name(self) -> str:
        settings = self.manifest.settings
        return f"dgp={settings['dgp']}, estimator={settings['estimator']}, n={settings['n']}"


def _prepare(cell: Cell, position: int, started: float, timeout: float | None) -> Plan:
    # Before anything is drawn, since a design may change itself when it is used.
    stream_key, design_code = cell.stream_key(), Code([cell.dgp])
    design_settings = flatten({"dgp": cell.dgp}, cell.names)
    samples = [stream_key, describe(cell.dgp)] if cell.common_draws else [stream_key]
    truth, _, data, assembled, key = cell.resolve(started, timeout or math.inf)
    parts = assembled.settings
    case = {"case": cell.names["case"]} if "case" in cell.names else {}
    settings = case | design_settings | flatten({"n": cell.n, "seed": cell.seed, **parts}, cell.names)
    settings |= {"common_draws": True} if cell.common_draws else {}

    code = Code(parts.values())
    drawn_by = design_code.digests | {"the design's data": data}
    estimated_by = {f"{name} (estimator)": d for name, d in code.digests.items() if drawn_by.get(name) != d}
    # Limit laws are for the filter's own estimate, which some intervals replace with one of theirs.
    is_the_filters = "tuning" in parts and not getattr(parts.get("interval"), "has_own_estimate", False)
    alpha = alpha_known_in_advance(parts["tuning"], cell.n) if is_the_filters else None
    manifest = Manifest(
        id=digest([key, estimated_by | drawn_by]),
        key=key,
        samples=digest([*samples, drawn_by]),
        settings=settings,
        code=estimated_by | drawn_by,
        versions={"python": platform.python_version()} | _VERSIONS,
        # Without identification the limit depends on the estimator's norm, and phi_1 is the paper's.
        truth=truth if assembled.estimates_phi_1 else dataclasses.replace(truth, phi_1=None),
        theory=cell.dgp.theory(settings, alpha) if hasattr(cell.dgp, "theory") else Theory(),
        analysis=cell.analysis,
        command=list(cell.command),
        last_run=started,
        position=position,
        presentation=normal(cell.presentation),
    )
    request = assembled.request(truth.grid, truth.integrals, cell.level)
    request = dataclasses.replace(request, estimands=tuple(truth.functionals))
    has_users_code = design_code.has_users_code or code.has_users_code
    job = Job(cell.dgp, assembled.estimator, cell.n, stream_key, truth.quadrature, request, has_users_code)
    isolated = sandbox.AVAILABLE and (has_users_code or timeout is not None)
    payload = Payload(job, design_code.sources | code.sources, started, isolated)
    return Plan(manifest, payload, assembled.unused, has_users_code)


def prepare(cells: Iterable[Cell], asked: Sequence[str] = (), timeout: float | None = None) -> list[Plan]:
    """Cells that come to the same thing, as where a setting does not apply, are planned once.

    `asked` names settings that must apply to at least one cell.
    """
    started = time.time()
    plans = [_prepare(cell, position, started, timeout) for position, cell in enumerate(cells)]
    refuse_unused(asked, [plan.unused for plan in plans])
    distinct: dict[str, Plan] = {}
    for plan in plans:
        distinct.setdefault(plan.manifest.id, plan)
    return list(distinct.values())
