"""Computes whatever a study's folder is missing. Resuming and extending a study are this same thing."""

import contextlib
import logging
import math
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from regiv.core.data import Metric
from regiv.core.validation import InputError, RunStopped, check_number, check_whole
from regiv.results import measures
from regiv.results.files import check_writable
from regiv.results.labels import labels
from regiv.results.manifest import Manifest
from regiv.results.results import Results
from regiv.results.scores import check_metrics, score
from regiv.results.store import StoredCell, cell_folder, manifest_paths, read_manifest
from regiv.simulate.backends import Backend, Local
from regiv.simulate.cell import Cell
from regiv.simulate.plan import Plan, prepare
from regiv.simulate.trial import PATIENCE
from regiv.simulate.worker import run_chunk

log = logging.getLogger("regiv")

MAX_REPLICATIONS = 10**7
# The most work that a crash can lose in each worker.
_CHUNK_SECONDS = 0.5
_CHUNK_VALUES = 2**18
_WORKER_DEATHS = 3


@dataclass(frozen=True)
class Goal:
    """`replications` is the count; or, with `precision`, the cap on the count."""

    replications: int | None = None
    precision: float | None = None

    def __post_init__(self) -> None:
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
        value, mcse = measures.mean(score(cell).numbers["metric:l2"])
        if not mcse > self.precision * value:
            return count
        needed = count * (mcse / (self.precision * value)) ** 2
        if count == self.cap:
            name = labels([cell.manifest])[0]
            log.warning(
                "%s stopped at the cap of %d replications, with a precision of %.3g",
                name,
                count,
                mcse / value,
            )
        return min(100 * math.ceil(1.05 * needed / 100), 4 * count, self.cap)


@dataclass
class Work:
    plan: Plan
    stored: StoredCell
    name: str
    seconds: float | None = None
    """For one replication; None until a trial has shown that the cell can succeed."""

    def missing(self) -> int:
        return sum(map(len, self.stored.missing()))

    def try_out(self) -> None:
        if self.seconds is None and self.missing():
            self.seconds = self.plan.trial()
            if self.seconds is None and (self.stored.limit or 0) > PATIENCE:
                log.warning("%s: its first %d replications all fail, so it stops there", self.name, PATIENCE)
                self.stored.limit = PATIENCE


def _explain_changes(out: Path, plans: Sequence[Plan]) -> None:
    earlier: dict[str, Manifest] = {}
    new = [plan.manifest for plan in plans if not cell_folder(out, plan.manifest).exists()]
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
        stored = StoredCell(plan.manifest, [cell_folder(out, plan.manifest)], goal.cap)
        stored.set_aside_damaged()
        stored.limit = goal.first_count
        work.append(Work(plan, stored, name))
        work[-1].try_out()
    _explain_changes(out, plans)
    for item in work:
        item.stored.record()
    return work


def _tasks(work: Sequence[Work], workers: int) -> Iterator[Any]:
    """Made as workers ask for them, so that the size of a chunk follows the speed measured so far."""
    remaining = sum(item.missing() for item in work)
    for index, item in enumerate(work):
        largest = max(_CHUNK_VALUES // len(item.plan.manifest.truth.grid), 1)
        for gap in item.stored.missing():
            while gap:
                in_time = _CHUNK_SECONDS / max(item.seconds or 0, 1e-6)
                size = max(int(min(in_time, largest, max(remaining / workers / 2, in_time / 10))), 1)
                yield joblib.delayed(run_chunk)(index, item.plan.shipment, gap[:size])
                remaining, gap = remaining - len(gap[:size]), gap[size:]


def _fill(work: Sequence[Work], workers: int, bar: "tqdm[Any]") -> None:
    deaths = 0
    while any(item.missing() for item in work):
        parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)
        try:
            with warnings.catch_warnings(), contextlib.closing(parallel(_tasks(work, workers))) as chunks:
                # When a run is stopped, joblib's advice on the tasks that it cancels is of no use.
                warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning)
                for index, columns, seconds in chunks:
                    work[index].stored.append(columns)
                    count, deaths = len(columns["replication"]), 0
                    work[index].seconds = seconds / count
                    bar.update(count)
        except BrokenProcessPool:
            if (deaths := deaths + 1) == _WORKER_DEATHS:
                raise RunStopped(
                    "workers keep dying, from a crash in compiled code or a lack of memory"
                ) from None
            log.warning("A worker died; starting new ones for what is missing.")


def complete(work: Sequence[Work], goal: Goal, backend: Backend) -> int:
    """Returns how many replications it computed."""
    computed, unsettled = 0, list(work)
    with tqdm(total=0, unit=" replications", disable=None, leave=False) as bar:
        while unsettled:
            if missing := sum(item.missing() for item in unsettled):
                computed += missing
                bar.total = computed
                with backend.open(sum(item.missing() * (item.seconds or 0) for item in unsettled)) as workers:
                    _fill(unsettled, workers, bar)
            counts = [item.stored.limit or 0 for item in unsettled]
            for item, count in zip(unsettled, counts, strict=True):
                item.stored.limit = goal.next_count(item.stored, count)
                item.try_out()
            unsettled = [
                item for item, count in zip(unsettled, counts, strict=True) if item.stored.limit != count
            ]
    return computed


def run(
    cells: Cell | Iterable[Cell],
    out: str | os.PathLike[str],
    *,
    replications: int | None = None,
    precision: float | None = None,
    jobs: int | None = None,
    backend: Backend | None = None,
    metrics: Mapping[str, Metric] | None = None,
) -> Results:
    """Compute what `out` lacks of these cells, and return their results; see `Results.failed` for failures.

    cells: one `Cell` or several. out: their folder. metrics: functions of (curve, truth), by name.
    replications: 1,000 by default. precision: run until the Monte Carlo error of l2 is this share of it,
    with `replications` (by default 100,000) as the cap.
    backend: a `Local` or a `Dask`. jobs: short for `backend=Local(jobs)`.
    """
    goal, backend = Goal(replications, precision), backend or Local(jobs)
    listed = [cells] if isinstance(cells, Cell) else list(cells)
    plans = prepare(listed, asked=[name for cell in listed for name in cell.recipe().changed()])
    for plan in plans:
        check_metrics(plan.manifest.truth, metrics or {})
    work = open_work(plans, Path(out), goal)
    complete(work, goal, backend)
    return Results([item.stored for item in work], metrics)
