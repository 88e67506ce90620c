"""Turns cells into work, by asking the process where their code runs for each design's plans."""

import dataclasses
import functools
import importlib.metadata
import math
import platform
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from regiv.core.adapters import origin_of
from regiv.core.model import Model
from regiv.core.validation import InputError
from regiv.core.waiting import waiting_for, with_progress
from regiv.pipeline.resolution import refuse_unused
from regiv.pipeline.specification import PARTS
from regiv.simulate import planner
from regiv.simulate.cell_settings import CellSettings, HasSettings
from regiv.simulate.execution.deaths import Died
from regiv.simulate.execution.payload import Payload
from regiv.simulate.execution.process import Limits
from regiv.simulate.execution.workers import Workers, kept
from regiv.simulate.first_success import fitting_in_memory
from regiv.simulate.planner import Plan, Planner
from regiv.simulate.steps import Report, Step

Result = TypeVar("Result")


@functools.cache
def _versions() -> dict[str, str]:
    libraries = ("regiv", "numpy", "scipy", "joblib", "pyarrow")
    return {"python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in libraries
    }


def _of_a_design(
    workers: Workers,
    function: Callable[[Any, tuple[int, Mapping[Step, str]], Report], Result],
    payload: Payload,
    design: int,
    name: str,
    timeout: float = math.inf,
) -> Result:
    """A draw that ends its process is passed over in the next one."""
    fatal: dict[Step, str] = {}

    def what() -> str:
        is_drawing = any(step.replication is not None for step in workers.steps)
        return f"the first sample of {name}" if is_drawing else f"truth() of {name}"

    while True:
        try:
            with waiting_for(what), fitting_in_memory(name):
                return workers.call(function, [payload], (design, fatal), [Limits(timeout)])
        except Died as death:
            if death.replication is None:
                raise InputError(f"{name}: truth() did not finish. {death.cause}") from None
            fatal[Step(death.replication, death.cell)] = death.cause


def model_on(cell: HasSettings) -> Model:
    """That which the cell's settings and its design's data come to."""
    settings = cell.settings()
    with kept.workers_for(settings) as workers:
        return _of_a_design(workers, planner.model_on, workers.payload(settings), 0, settings.name)


def _design_names(workers: Workers, payload: Payload) -> list[str]:
    try:
        with waiting_for(
            lambda: f"a worker to import {', '.join(sorted(workers.sources)) or 'its libraries'}"
        ):
            return workers.call(planner.design_names, [payload])
    except Died as death:
        raise InputError(f"a worker cannot load your code. {death.cause}") from None


def _named_apart(plans: list[Plan], cells: Sequence[CellSettings]) -> list[Plan]:
    """Classes of one name from several modules go by their modules too."""
    counts = Counter(repr(plan.manifest.settings) for plan in plans)
    alike = [plan for plan in plans if counts[repr(plan.manifest.settings)] > 1]
    renamed = {plan: dict(plan.manifest.settings) for plan in alike}
    for group in ("dgp", *PARTS):
        modules = {}
        for plan in alike:
            cell = cells[plan.manifest.position]
            modules[plan] = origin_of(
                cell.design if group == "dgp" else getattr(cell.specification, group)
            ).__module__
        for plan in alike:
            rivals = (other for other in alike if other.manifest.settings == plan.manifest.settings)
            if any(modules[other] != modules[plan] for other in rivals):
                renamed[plan][group] = f"{modules[plan]}.{renamed[plan][group]}"
    return [
        dataclasses.replace(plan, manifest=dataclasses.replace(plan.manifest, settings=renamed[plan]))
        if plan in renamed
        else plan
        for plan in plans
    ]


def prepare(
    cells: Iterable[HasSettings], workers: Workers, asked: Sequence[str] = (), timeout: float = math.inf
) -> list[Plan]:
    """Cells that come to the same thing, as where a setting does not apply, are planned once.

    `asked` names settings that must apply to at least one cell.
    """
    settings = [cell.settings() for cell in cells]
    payload, plans = workers.payload(Planner(settings, time.time(), _versions())), []
    for design, name in enumerate(with_progress(_design_names(workers, payload), "designs", "Planning")):
        plans += _of_a_design(workers, planner.plans_of, payload, design, name, timeout)
    refuse_unused(asked, [plan.unused for plan in plans])
    distinct: dict[str, Plan] = {}
    for plan in sorted(plans, key=lambda plan: plan.manifest.position):
        distinct.setdefault(plan.manifest.id, plan)
    return _named_apart(list(distinct.values()), settings)
