"""Computes whatever a study's folder is missing. Resuming and extending a study are this same thing."""

import contextlib
import functools
import logging
import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from regiv.core.truth import Metric
from regiv.core.validation import InputError, RunStopped, check_number, check_whole
from regiv.results.labels import labels
from regiv.results.measures.scores import check_metrics, score
from regiv.results.measures.summary import precision_reached, summarise
from regiv.results.results import Results
from regiv.results.store.cells import StoredCell, cell_folder, manifest_paths, read_manifest
from regiv.results.store.files import check_writable
from regiv.results.store.manifest import NOT_REPEATABLE, Manifest
from regiv.simulate.cell import Cell
from regiv.simulate.execution import sandbox
from regiv.simulate.execution.backends import Backend, Local, Pool, WorkerLost
from regiv.simulate.execution.worker import close_sandbox
from regiv.simulate.plan import Plan, prepare
from regiv.simulate.reuse import current_generation
from regiv.simulate.units import Schedule, Work, try_out

log = logging.getLogger("regiv")

MAX_REPLICATIONS = 10**7
_WORKER_DEATHS = 3


@dataclass(frozen=True)
class Goal:
    """`replications` is the count; or, with `precision`, the cap on the count. `timeout` is for one."""

    replications: int | None = None
    precision: float | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if self.timeout is not None and self.timeout != math.inf:
            check_number("timeout", self.timeout, 0)
            if not sandbox.AVAILABLE:
                raise InputError("timeout= needs Linux, where a replication can be stopped by itself")
        if self.replications is not None:
            check_whole("replications", self.replications, 1, MAX_REPLICATIONS)
        if self.precision is not None:
            check_number("precision", self.precision, 0, 1)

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
        needed = count * (reached / self.precision) ** 2
        if count == self.cap:
            name = labels([cell.manifest])[0]
            log.warning(
                "%s stopped at the cap of %d replications, with a precision of %.3g",
                name,
                count,
                reached,
            )
        return min(100 * math.ceil(1.05 * needed / 100), 4 * count, self.cap)


def _explain_changes(out: Path, manifests: Sequence[Manifest]) -> None:
    earlier: dict[str, Manifest] = {}
    new = [manifest for manifest in manifests if not cell_folder(out, manifest).exists()]
    for path in manifest_paths(out) if new else ():
        with contextlib.suppress(InputError):
            old = read_manifest(path)
            earlier[old.key] = max(old, earlier.get(old.key, old), key=lambda manifest: manifest.last_run)
    reasons: Counter[str] = Counter()
    for manifest in new:
        if before := earlier.get(manifest.key):
            changed = ", ".join(sorted({name for name, _ in before.code.items() ^ manifest.code.items()}))
            reasons[changed] += 1
    for changed, count in reasons.items():
        log.warning(
            "Recomputing %d cell(s), because this changed: %s. The old results are kept.", count, changed
        )


def open_work(plans: Sequence[Plan], out: Path, goal: Goal) -> list[Work]:
    """Checks every cell that has work to do, and only then records the cells in the folder."""
    check_writable(out)
    work = []
    for plan, name in zip(plans, labels([plan.manifest for plan in plans]), strict=True):
        manifest = current_generation(plan, out, goal.timeout or math.inf)
        stored = StoredCell(manifest, [cell_folder(out, manifest).resolve()], goal.cap)
        stored.set_aside_damaged()
        if goal.timeout:
            stored.set_aside_failures(functools.partial(sandbox.timed_out_before, goal.timeout))
        stored.limit = goal.first_count
        work.append(Work(plan, stored, name, goal.timeout))
    try_out(work)
    _explain_changes(out, [item.stored.manifest for item in work])
    for item in work:
        item.stored.record()
    return work


def _fill(work: Sequence[Work], pool: Pool, bar: "tqdm[Any]") -> None:
    deaths, schedule = 0, Schedule(work, pool.workers)
    while any(item.missing() for item in work):
        try:
            with contextlib.closing(pool.run(schedule.tasks())) as all_finished:
                for finished in all_finished:
                    deaths = 0
                    for cell, chunks in finished.chunks.items():
                        for chunk in chunks:
                            work[cell].stored.append(chunk)
                            bar.update(len(chunk["replication"]))
                    schedule.learn_from(finished)
        except WorkerLost as lost:
            if lost.task:
                first, last = lost.task.replications[0], lost.task.replications[-1]
                names = "; ".join(work[cell].name for cell in list(lost.task.members)[:3])
                where = f"replications {first} to {last} of {names}"
                raise RunStopped(f"workers keep dying on {where}") from None
            if (deaths := deaths + 1) == _WORKER_DEATHS:
                raise RunStopped("workers keep dying, perhaps from a lack of memory") from None
            log.warning("A worker died; starting new ones for what is missing.")


def complete(work: Sequence[Work], goal: Goal, backend: Backend) -> int:
    """Returns how many replications it computed."""
    computed, unsettled = 0, list(work)
    with contextlib.ExitStack() as stack:
        stack.callback(close_sandbox)
        bar = stack.enter_context(tqdm(total=0, unit=" replications", disable=None, leave=False))
        while unsettled:
            if missing := sum(item.missing() for item in unsettled):
                computed += missing
                bar.total = computed
                with backend.open(sum(item.missing() * item.seconds for item in unsettled)) as pool:
                    _fill(unsettled, pool, bar)
            counts = [item.stored.limit or 0 for item in unsettled]
            for item, count in zip(unsettled, counts, strict=True):
                item.stored.limit = goal.next_count(item.stored, count)
            try_out(unsettled)
            unsettled = [
                item for item, count in zip(unsettled, counts, strict=True) if item.stored.limit != count
            ]
    return computed


def results_of(work: Sequence[Work], metrics: Mapping[str, Metric]) -> Results:
    """With these metrics alone: the code of any that were stored may since have changed."""
    for item in work:
        item.stored.metrics = list(metrics)
        if not item.stored.manifest.repeatable:
            log.warning("%s: %s", item.name, NOT_REPEATABLE)
    return Results([item.stored for item in work], metrics)


def run(
    cells: Cell | Iterable[Cell],
    out: str | os.PathLike[str],
    *,
    replications: int | None = None,
    precision: float | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
    backend: Backend | None = None,
    metrics: Mapping[str, Metric] | None = None,
) -> Results:
    """Compute what `out` lacks of these cells, and return their results; see `Results.failed` for failures.

    cells: one `Cell` or several. out: their folder. metrics: functions of (curve, truth), by name.
    replications: 1,000 by default. precision: run until the Monte Carlo error of l2 (with no curve, of
    each estimand's error) is this share of it, with `replications` (by default 100,000) as the cap.
    timeout: the seconds after which one replication counts as failed.
    backend: a `Local` or a `Dask`. jobs: short for `backend=Local(jobs)`.
    """
    goal, backend = Goal(replications, precision, timeout), backend or Local(jobs)
    listed = [cells] if isinstance(cells, Cell) else list(cells)
    plans = prepare(listed, asked=[name for cell in listed for name in cell.changed()], timeout=timeout)
    for plan in plans:
        check_metrics(plan.manifest.truth, metrics or {})
    work = open_work(plans, Path(out), goal)
    complete(work, goal, backend)
    return results_of(work, metrics or {})
