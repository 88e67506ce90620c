"""Computes whatever a study's folder is missing. Resuming and extending a study are this same thing."""

import contextlib
import functools
import logging
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from regiv.core.validation import InputError, RunStopped, check_choice, check_number, check_whole
from regiv.core.waiting import progress_bar, waiting_for, with_progress
from regiv.reporting.displayed import DisplayedResults
from regiv.results.labels import labels
from regiv.results.measures.scores import score
from regiv.results.measures.summary import precision_reached, summarise
from regiv.results.measures.user_metrics import Draws, Metric, check_metrics, store_metrics, try_metrics
from regiv.results.results import Results
from regiv.results.store.cells import StoredCell, cell_folder
from regiv.results.store.columns import Chunk
from regiv.results.store.files import check_writable
from regiv.results.store.manifest import BEHAVIOUR, NOT_REPEATABLE, Manifest
from regiv.simulate.cell import Cell
from regiv.simulate.execution.backends import Backend, Local, Pool, WorkerLost
from regiv.simulate.execution.deaths import timed_out_before
from regiv.simulate.execution.sources import Source
from regiv.simulate.execution.tasks import PutOff
from regiv.simulate.execution.workers import Workers
from regiv.simulate.plan import prepare
from regiv.simulate.planner import Plan
from regiv.simulate.redraw import drawn_again
from regiv.simulate.reuse import Recomputer, earlier_versions, log_changes
from regiv.simulate.schedule import Schedule
from regiv.simulate.work import Work, try_out

log = logging.getLogger("regiv")

MAX_REPLICATIONS = 10**7


@dataclass(frozen=True)
class Goal:
    """`replications` is the count; or, with `precision`, the cap on the count. `timeout` is for one."""

    replications: int | None = None
    precision: float | None = None
    timeout: float | None = None
    reuse: str | None = None

    def __post_init__(self) -> None:
        if self.timeout is not None and self.timeout != math.inf:
            check_number("timeout", self.timeout, 0)
        check_choice("reuse", self.reuse, [None, "checked"])
        if self.replications is not None:
            check_whole("replications", self.replications, 1, MAX_REPLICATIONS)
        if self.precision is not None:
            check_number("precision", self.precision, 0, 1)

    @property
    def seconds_allowed(self) -> float:
        return self.timeout or math.inf

    def workers(self, sources: Mapping[str, Source] | None = None) -> Workers:
        """Only a replication in another process can be stopped."""
        return Workers(sources, always=self.seconds_allowed < math.inf)

    @property
    def cap(self) -> int:
        return int(self.replications or (100_000 if self.precision else 1000))

    @property
    def first_count(self) -> int:
        return min(200, self.cap) if self.precision else self.cap

    def next_count(self, cell: StoredCell, count: int) -> int:
        """Judged on the first `count` replications alone, so neither workers nor history change it."""
        if not self.precision:
            return count
        reached = precision_reached(summarise(cell.manifest, score(cell)))
        if reached <= self.precision:
            return count
        needed = count * min(reached / self.precision, 2) ** 2
        if count == self.cap:
            name = labels([cell.manifest])[0]
            log.warning(
                "%s stopped at the cap of %d replications, with a precision of %.3g",
                name,
                count,
                reached,
            )
        return min(100 * math.ceil(1.05 * needed / 100), 4 * count, self.cap)


def _keep_or_explain(work: Sequence[Work], recomputers: Sequence[Recomputer], out: Path, goal: Goal) -> None:
    """For the cells whose code has changed since they were last run."""
    is_checked = goal.reuse == "checked"
    open_ids = {
        item.stored.manifest.id
        for item in work
        if not item.stored.folders[0].exists() or (is_checked and item.missing())
    }
    earlier = earlier_versions(
        out, [item.stored.manifest for item in work if item.stored.manifest.id in open_ids]
    )
    kept: list[tuple[Manifest, Manifest]] = []
    recomputed: list[tuple[Manifest, Manifest]] = []
    for item, recomputer in zip(work, recomputers, strict=True):
        manifest = item.stored.manifest
        if (old := earlier.get(manifest.id)) and not item.stored.holds(old):
            is_kept = is_checked and recomputer.keep_checked(item.stored, old)
            (kept if is_kept else recomputed).append((manifest, old.manifest))
    log_changes("Keeping the results of %d cell(s), which still agree although this changed: %s.", kept)
    remedy = "They no longer agree" if is_checked else "If that is harmless, reuse=checked goes on from them"
    message = "Recomputing %d cell(s), because this changed: %s. The old results are kept."
    disagreeing = [pair for pair in recomputed if BEHAVIOUR in pair[0].changes_since(pair[1])]
    log_changes(message, disagreeing)
    log_changes(f"{message} {remedy}.", [pair for pair in recomputed if pair not in disagreeing])


def _record(work: Sequence[Work]) -> None:
    for item in with_progress(work, "cells", "Recording"):
        item.stored.record()
        item.store_trials()


def _draws(workers: Workers, work: Sequence[Work]) -> Draws:
    plans = {item.stored.manifest.id: item.plan for item in work}
    return lambda stored, replications: drawn_again(workers, plans[stored.manifest.id], replications)


def open_work(
    workers: Workers, plans: Sequence[Plan], out: Path, goal: Goal, metrics: Mapping[str, Metric]
) -> list[Work]:
    """Checks every cell that has work to do, and only then records the cells in the folder."""
    for plan in plans:
        check_metrics(plan.manifest.truth, metrics)
    check_writable(out)
    work, recomputers = [], [Recomputer(workers, plan, goal.seconds_allowed) for plan in plans]
    names = labels([plan.manifest for plan in plans])
    for plan, name, recomputer in zip(plans, names, recomputers, strict=True):
        manifest = recomputer.current_generation(out)
        stored = StoredCell(manifest, [cell_folder(out, manifest).resolve()], goal.cap)
        stored.set_aside_damaged()
        stored.limit = plan.capped(goal.first_count)
        work.append(Work(plan, stored, name, goal.seconds_allowed))
    _keep_or_explain(work, recomputers, out, goal)
    for item, recomputer in zip(work, recomputers, strict=True):
        item.stored.set_aside_failures(functools.partial(timed_out_before, goal.seconds_allowed))
        item.dry_run = recomputer.dry_run
    try:
        try_out(workers, work)
    except KeyboardInterrupt:
        _record([item for item in work if item.dry_run])
        raise
    _record(work)
    try_metrics([item.stored for item in work if item.missing()], metrics, _draws(workers, work))
    return work


def _fill(work: Sequence[Work], workers: Workers, backend: Backend, bar: "tqdm[Any]") -> None:
    """Work that proves longer than it seemed goes on with more workers."""
    schedule = Schedule(work)
    while any(item.missing() for item in work):
        with backend.open(schedule.time_left.seconds, workers) as pool:
            _fill_on(pool, schedule, work, workers, bar)


def _fill_on(
    pool: Pool, schedule: Schedule, work: Sequence[Work], workers: Workers, bar: "tqdm[Any]"
) -> None:
    with waiting_for(lambda: schedule.running(workers.steps), schedule.usual_seconds) as progress:
        while any(item.missing() for item in work) and not schedule.has_outgrown(pool):
            with contextlib.closing(pool.run(schedule.tasks(pool))) as all_finished:
                for finished in all_finished:
                    progress()
                    schedule.learn_from(finished)
                    for cell, outcomes in finished.outcomes.items():
                        for outcome in outcomes:
                            _take(work[cell], outcome, bar)


def _take(item: Work, outcome: Chunk | PutOff, bar: "tqdm[Any]") -> None:
    if isinstance(outcome, PutOff):
        log.warning(
            "Replication %d of %s has run for %.0f s, and is put off until the others are stored.",
            outcome.replication,
            item.name,
            outcome.seconds,
        )
        item.put_off[outcome.replication] = outcome.seconds
    else:
        item.store(outcome)
        bar.update(len(outcome["replication"]))


def complete(workers: Workers, work: Sequence[Work], goal: Goal, backend: Backend) -> None:
    unsettled = list(work)
    with progress_bar(0, "replications") as bar:
        while unsettled:
            if missing := sum(item.missing() for item in unsettled):
                bar.total = bar.n + missing
                try:
                    _fill(unsettled, workers, backend, bar)
                except WorkerLost as lost:
                    first, last = lost.task.replications[0], lost.task.replications[-1]
                    names = "; ".join(unsettled[cell].name for cell in list(lost.task.members)[:3])
                    raise RunStopped(
                        f"workers keep dying on replications {first} to {last} of {names}"
                    ) from None
            unsettled = [item for item in unsettled if not item.is_stopped and _is_extended(item, goal)]
            try_out(workers, unsettled)
            for item in unsettled:
                item.store_trials()


def _is_extended(item: Work, goal: Goal) -> bool:
    count = item.stored.limit or 0
    item.stored.limit = item.plan.capped(goal.next_count(item.stored, count))
    return item.stored.limit != count


def results_of(workers: Workers, work: Sequence[Work], metrics: Mapping[str, Metric]) -> Results:
    """With these metrics alone: the code of any that were stored may since have changed."""
    for item in work:
        item.stored.metrics = list(metrics)
        if not item.stored.manifest.repeatable:
            log.warning("%s: %s", item.name, NOT_REPEATABLE)
    cells = [item.stored for item in work]
    store_metrics(cells, metrics, _draws(workers, work))
    return DisplayedResults(cells)


def log_failures(results: Results) -> None:
    for cell, name in zip(results.cells, labels(results.manifests), strict=True):
        for error, _, first in cell.failures[:1]:
            counts = f"{cell.failed:,} of {cell.replications:,}"
            log.warning("%s: %s replications failed. Replication %d: %s", name, counts, first, error)


def run(
    cells: Cell | Iterable[Cell],
    out: str | os.PathLike[str],
    *,
    replications: int | None = None,
    precision: float | None = None,
    timeout: float | None = None,
    reuse: str | None = None,
    jobs: int | None = None,
    backend: Backend | None = None,
    metrics: Mapping[str, Metric] | None = None,
) -> Results:
    """Compute what `out` lacks of these cells, and return their results; see `Results.failed` for failures.

    cells: one `Cell` or several. out: their folder.
    metrics: by name, functions of (estimate, sample, truth) or of (curve, truth).
    replications: 1,000 by default. precision: run until the Monte Carlo error of l2 (with no curve, of
    each estimand's error) is this share of it, with `replications` (by default 100,000) as the cap.
    timeout: the seconds after which one replication counts as failed; by default none does.
    reuse: "checked" keeps stored results across a change of code, if those that are recomputed agree.
    backend: a `Local` or a `Dask`. jobs: short for `backend=Local(jobs)`.
    """
    goal, backend = Goal(replications, precision, timeout, reuse), backend or Local(jobs)
    if not (listed := [cells] if isinstance(cells, Cell) else list(cells)):
        raise InputError("cells is empty; give at least one regiv.Cell")
    with goal.workers() as workers:
        plans = prepare(
            listed, workers, [name for cell in listed for name in cell.changed()], goal.seconds_allowed
        )
        work = open_work(workers, plans, Path(out), goal, metrics or {})
        complete(workers, work, goal, backend)
        results = results_of(workers, work, metrics or {})
    log_failures(results)
    return results
