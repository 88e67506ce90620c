"""Divides a run into units of work: ranges of samples, each with all the cells that still lack them."""

import dataclasses
import itertools
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from regiv.results.store.cells import StoredCell
from regiv.simulate.dry_run import DryRun, dry_runs, patience_for
from regiv.simulate.execution.worker import Finished, Member, Task
from regiv.simulate.first_success import PATIENCE
from regiv.simulate.plan import Plan

log = logging.getLogger("regiv")

# The most work that a kill can lose in each worker. Each cell writes a file for each task, so a task with
# many cells is longer.
_TASK_SECONDS, _SECONDS_A_CELL, _LONGEST_TASK_SECONDS = 0.5, 0.125, 10.0
_VALUES_A_CELL, _VALUES_A_TASK = 2**18, 2**21


@dataclass
class Work:
    """One cell of a run."""

    plan: Plan
    stored: StoredCell
    name: str
    timeout: float | None
    dry_run: DryRun | None = None
    """None until one has shown that the cell can succeed."""

    def missing(self) -> int:
        return sum(map(len, self.stored.missing()))

    @property
    def seconds(self) -> float:
        return self.dry_run.seconds if self.dry_run else 0.0

    def as_member(self) -> Member:
        if self.dry_run is None:
            return Member(self.plan.job, self.timeout or math.inf)
        return Member(self.plan.job, self.timeout or patience_for(self.seconds), self.dry_run.sound)


def on_the_same_samples(work: Sequence[Work]) -> list[list[int]]:
    """The positions of the cells that run together.

    A cell with a replication longer than a task would hold up the others, so such cells come apart and last.
    """
    groups: dict[tuple[bool, str], list[int]] = {}
    for position, item in enumerate(work):
        groups.setdefault((item.seconds > _TASK_SECONDS, item.plan.manifest.samples), []).append(position)
    return [groups[key] for key in sorted(groups, key=lambda key: key[0])]


def try_out(work: Sequence[Work]) -> None:
    """Gives a dry run to each cell that has work to do and has had none."""
    untried = [item for item in work if item.dry_run is None and item.missing()]
    for positions in on_the_same_samples(untried):
        items = [untried[position] for position in positions]
        found = dry_runs([item.plan for item in items], items[0].timeout or math.inf)
        for item, dry_run in zip(items, found, strict=True):
            item.dry_run = dry_run
            if item.dry_run is None and (item.stored.limit or 0) > PATIENCE:
                log.warning("%s: its first %d replications all fail, so it stops there", item.name, PATIENCE)
                item.stored.limit = PATIENCE
            if item.dry_run and not item.dry_run.repeatable:
                item.stored.manifest = dataclasses.replace(item.stored.manifest, repeatable=False)


def _missing_together(work: Sequence[Work], cells: list[int]) -> Iterator[tuple[range, tuple[int, ...]]]:
    """Each range of replications that is missing from the same cells, with those cells."""
    gaps = {cell: work[cell].stored.missing() for cell in cells}
    edges = sorted({edge for own in gaps.values() for gap in own for edge in (gap.start, gap.stop)})
    for start, stop in itertools.pairwise(edges):
        if lacking := tuple(cell for cell, own in gaps.items() if any(start in gap for gap in own)):
            yield range(start, stop), lacking


class Schedule:
    """Makes tasks as workers ask for them, so that their sizes follow the speeds measured so far."""

    def __init__(self, work: Sequence[Work], workers: int) -> None:
        self._work, self._workers = work, workers
        self._seconds: dict[tuple[int, ...], float] = {}

    def learn_from(self, finished: Finished) -> None:
        if finished.seconds:
            self._seconds[tuple(finished.chunks)] = finished.seconds

    def tasks(self) -> Iterator[Task]:
        work = self._work
        units = [unit for cells in on_the_same_samples(work) for unit in _missing_together(work, cells)]
        remaining = sum(len(gap) for gap, _ in units)
        for gap, cells in units:
            members = {cell: work[cell].as_member() for cell in cells}
            while gap:
                replications = gap[: self._size(cells, remaining)]
                yield Task(work[cells[0]].plan.samples, replications, members)
                remaining, gap = remaining - len(replications), gap[len(replications) :]

    def _size(self, cells: tuple[int, ...], remaining: int) -> int:
        """Tasks shrink toward the end of a run, so that no worker is left with the last long one."""
        seconds = self._seconds.get(cells) or sum(self._work[cell].seconds for cell in cells)
        allowed = min(max(_TASK_SECONDS, _SECONDS_A_CELL * len(cells)), _LONGEST_TASK_SECONDS)
        in_time = allowed / max(seconds, 1e-6)
        points = max(len(self._work[cells[0]].plan.manifest.truth.grid), 4)
        in_memory = min(_VALUES_A_CELL, _VALUES_A_TASK / len(cells)) / points
        return max(int(min(in_time, in_memory, max(remaining / self._workers / 2, in_time / 10))), 1)
