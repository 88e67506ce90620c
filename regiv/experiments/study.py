"""A study as the command line describes it, for the command and for Python alike."""

import dataclasses
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from regiv.core.validation import InputError
from regiv.core.waiting import with_progress
from regiv.experiments import sweep_points
from regiv.experiments.exhibits.exhibit import ExhibitMaker
from regiv.experiments.publish import publish
from regiv.experiments.published import read_published
from regiv.options import composing
from regiv.pipeline.specification import LISTS
from regiv.reporting.presentation import SETTINGS, Presentation
from regiv.results.measures.user_metrics import Metric
from regiv.results.results import Results
from regiv.simulate.cell import Cell
from regiv.simulate.execution.backends import Backend, Local
from regiv.simulate.execution.workers import Workers
from regiv.simulate.plan import prepare
from regiv.simulate.runner import Goal, complete, log_failures, open_work, results_of
from regiv.simulate.work import Work

_SHARED = ("precision", "timeout", "reuse", "jobs", "backend", "out", "replay", *SETTINGS)


@dataclass(frozen=True)
class Study:
    """What `regiv.experiment` gives; `run()` does what `regiv run` does.

    cells: the sweep. goal: its replications or precision. out: its folder. backend: where it runs.
    metrics, exhibits: further ones, by name. presentation: what the tables and figures show.
    asked: the settings that the user gave, each of which must apply to some cell.
    """

    cells: list[Cell]
    goal: Goal
    out: Path
    backend: Backend
    metrics: Mapping[str, Metric]
    exhibits: Mapping[str, ExhibitMaker]
    presentation: Presentation
    asked: Sequence[str]

    def open(self, workers: Workers) -> list[Work]:
        """Finds every mistake that can be found before the long work, and then records the cells."""
        plans = prepare(self.cells, workers, self.asked, self.goal.seconds_allowed)
        manifests = [plan.manifest for plan in plans]
        self.presentation.check(manifests)
        if self.presentation.published:
            read_published(self.presentation.published, manifests)
        return open_work(workers, plans, self.out, self.goal, self.metrics)

    def run(self) -> Results:
        """Compute what `out` lacks, write the tables and figures there, and return the results."""
        with self.goal.workers() as workers:
            work = self.open(workers)
            complete(workers, work, self.goal, self.backend)
            results = results_of(workers, work, self.metrics)
        log_failures(results)
        publish(results, self.out, self.presentation, self.exhibits)
        return results


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _replications(swept: Sequence[composing.Point]) -> list[int | None]:
    """Of each point. A case may have its own."""
    counts = [point.config["replications"] for point in swept]
    cases = [point.names.get("case") for point in swept]
    if len(set(map(repr, zip(cases, counts, strict=True)))) > len(set(cases)):
        raise InputError("replications cannot be swept; it applies to the whole study, or to a case")
    return counts


def compose_study(
    composer: composing.Composer, overrides: Sequence[str], multirun: bool, literal: Mapping[str, Any]
) -> tuple[Study, composing.Point]:
    """Also returns the sweep's first point. `literal` has settings that Hydra's grammar has not read."""
    everything, overrides = overrides, sweep_points.of_cells(overrides)
    if "${" in str(literal.get("out")):
        overrides = [*overrides, f"out={composing.quoted(str(literal['out']))}"]
        literal = {key: value for key, value in literal.items() if key != "out"}
    swept = composer.expand(overrides, multirun)
    first = swept[0]
    for key in _SHARED:
        if any(point.config[key] != first.config[key] for point in swept):
            raise InputError(f"{key} cannot be swept; it applies to the whole study")
    config, counts = first.config | dict(literal), _replications(swept)
    stored = composer.of_experiment(first.names.get("experiment"), SETTINGS)
    presentation = Presentation.of({key: config[key] for key in SETTINGS}, stored)
    cells = [
        sweep_points.cell(composer, point, stored) for point in with_progress(swept, "cells", "Building")
    ]
    if any(count != counts[0] for count in counts):
        counts = [Goal(count, config["precision"]).cap for count in counts]
        cells = [
            dataclasses.replace(cell, most_replications=own) for cell, own in zip(cells, counts, strict=True)
        ]
        config["replications"] = max(filter(None, counts))
    timeout = math.inf if config["timeout"] == "inf" else config["timeout"]
    goal, local = (
        Goal(config["replications"], config["precision"], timeout, config["reuse"]),
        Local(config["jobs"]),
    )
    metrics = sweep_points.several(
        composer, "metric", literal.get("metric", _listed(config["metrics"])), everything
    )
    if "metric" in first.names and not metrics:
        metrics = {first.names["metric"]: sweep_points.part(first, "metric")}
    exhibits = sweep_points.several(composer, "exhibit", literal.get("exhibit", ()), everything)
    if "exhibit" in first.names and not cells[0].exhibit:
        exhibits = {first.names["exhibit"]: sweep_points.part(first, "exhibit")} | exhibits
    study = Study(
        cells,
        goal,
        Path(config["out"] or f"results/{first.names.get('experiment', 'run')}").expanduser(),
        local
        if first.names["backend"] == "local" and config["jobs"]
        else sweep_points.part(first, "backend"),
        metrics,
        exhibits,
        presentation,
        asked=[item.partition("=")[0].partition(".")[0] for item in overrides if item != "interval=auto"],
    )
    return study, first


def experiment(
    name: str | None, /, *overrides: str, out: str | os.PathLike[str] | None = None, **settings: Any
) -> Study:
    """The study that `regiv run -m experiment=NAME ...` describes. Nothing is computed until its `run()`.

    name: of an experiment that is built in or under ./conf; None for a sweep of the settings alone.
    overrides: as on the command line, such as "dgp.J=1,2".
    out: its folder; by default results/NAME.
    settings: further overrides, such as `replications=200`. A list is swept: `n=[100, 500]`.
    """
    literal: dict[str, Any] = {
        key: _listed(settings.pop(key)) for key in ("metric", "exhibit") if key in settings
    }
    literal |= {key: settings.pop(key) for key in SETTINGS if key in settings}
    given = list(overrides) if name is None else [f"experiment={name}", *overrides]
    given += [f"{key}={composing.as_override(value, key not in LISTS)}" for key, value in settings.items()]
    with composing.session() as composer:
        return compose_study(composer, given, True, literal | ({} if out is None else {"out": out}))[0]
