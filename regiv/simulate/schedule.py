"""Divides a run into tasks: ranges of samples, each with all the cells that still lack them."""

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence

from regiv.simulate.dry_run import LEAST_FIRST_PATIENCE, LEAST_PATIENCE, DryRun, patient_limits
from regiv.simulate.execution.backends import Pool
from regiv.simulate.execution.tasks import Finished, Member, Task
from regiv.simulate.steps import Step
from regiv.simulate.time_left import TimeLeft
from regiv.simulate.work import TASK_SECONDS, Work, on_the_same_samples

# Each cell writes a file for each task, so a task with many cells is longer.
_SECONDS_A_CELL, _LONGEST_TASK_SECONDS = 0.125, 10.0
_VALUES_A_CELL, _VALUES_A_TASK = 2**18, 2**21
# A task whose replications prove slow hands back what it has, after so many times its usual length.
_TIMES_THE_LENGTH = 2
_QUICK_SECONDS = 0.002
# A replication is put off once it takes so many times as long as the usual one, or as it did before.
_TIMES_THE_USUAL, _TIMES_THE_FIRST, _TIMES_AS_BEFORE = 20, 3, 10

Cells = tuple[int, ...]


def _due(item: Work) -> list[range]:
    """What is missing, less what is put off."""
    due = []
    for gap in item.stored.missing():
        edges = [gap.start - 1, *sorted(own for own in item.put_off if own in gap), gap.stop]
        due += [range(before + 1, after) for before, after in itertools.pairwise(edges)]
    return [gap for gap in due if gap]


def _due_together(work: Sequence[Work], cells: list[int]) -> Iterator[tuple[range, Cells]]:
    """Each range of replications that is due in the same cells, with those cells."""
    gaps = {cell: _due(work[cell]) for cell in cells}
    edges = sorted({edge for own in gaps.values() for gap in own for edge in (gap.start, gap.stop)})
    for start, stop in itertools.pairwise(edges):
        if lacking := tuple(cell for cell, own in gaps.items() if any(start in gap for gap in own)):
            yield range(start, stop), lacking


def _task_seconds(cells: Cells) -> float:
    return min(max(TASK_SECONDS, _SECONDS_A_CELL * len(cells)), _LONGEST_TASK_SECONDS)


class Schedule:
    """Makes tasks as workers ask for them, so that their sizes follow the speeds measured so far."""

    def __init__(self, work: Sequence[Work]) -> None:
        self._work, self.time_left = work, TimeLeft(work)
        self._seconds: dict[Cells, float] = {}
        self._running: dict[tuple[range, Cells], None] = {}
        self._due: deque[tuple[range, Cells]] = deque()
        self._count_due = 0

    def learn_from(self, finished: Finished) -> None:
        cells = tuple(finished.outcomes)
        self._running.pop((finished.replications, cells), None)
        items = [self._work[cell] for cell in cells]
        self.time_left.take_off(items, len(finished.replications) - len(finished.left))
        if finished.left:
            self._due.appendleft((finished.left, cells))
            self._count_due += len(finished.left)
        if finished.seconds and not any(finished.replications[0] in item.put_off for item in items):
            self._seconds[cells] = finished.seconds
            self.time_left.learn_from(items, finished.seconds)

    def usual_seconds(self) -> float:
        """Of a sample, in the slowest of the tasks that are running."""
        return max((self._seconds_of(cells) for _, cells in list(self._running)), default=0.0)

    def running(self, steps: Sequence[Step]) -> str:
        """In words. `steps` are those of the workers on this machine."""
        names = []
        for replications, cells in list(self._running)[:3]:
            at = next((step for step in steps if step.replication in replications), None)
            first, last = (at.replication,) * 2 if at else (replications[0], replications[-1])
            cell = cells[min(at.cell or 0, len(cells) - 1) if at else 0]
            which = f"replication {first}" if first == last else f"one of replications {first} to {last}"
            names.append(f"{which} of {self._work[cell].name}")
        return "; ".join(names) or "the workers"

    def has_outgrown(self, pool: Pool) -> bool:
        return self.time_left.seconds > pool.most_seconds

    def tasks(self, pool: Pool) -> Iterator[Task]:
        """Until the work has outgrown the pool. Those that were put off come once nothing else is due."""
        self._running.clear()
        work = self._work
        self._due = deque(unit for cells in on_the_same_samples(work) for unit in _due_together(work, cells))
        self._count_due = sum(len(gap) for gap, _ in self._due)
        for task in self._of_the_due(pool.workers) if self._due else self._of_those_put_off(pool.workers):
            if self.has_outgrown(pool):
                return
            self._running[task.replications, tuple(task.members)] = None
            yield task

    def _of_the_due(self, workers: int) -> Iterator[Task]:
        while self._due:
            gap, cells = self._due.popleft()
            size, usual = self._size(cells, self._count_due / workers), self._seconds_of(cells)
            if gap[size:]:
                self._due.appendleft((gap[size:], cells))
            self._count_due -= len(gap[:size])
            patience = max(LEAST_PATIENCE, _TIMES_THE_USUAL * usual)
            members = {cell: self._member(cell, patience, usual / len(cells)) for cell in cells}
            samples = self._work[cells[0]].plan.samples
            yield Task(samples, gap[:size], members, _TIMES_THE_LENGTH * _task_seconds(cells))

    def _of_those_put_off(self, workers: int) -> Iterator[Task]:
        """One that never ends must not hold up one that does, so only the last few have no limit."""
        waiting = sorted(
            (seconds, cell, replication)
            for cell, item in enumerate(self._work)
            for gap in (item.stored.missing() if item.put_off else ())
            for replication, seconds in item.put_off.items()
            if replication in gap
        )
        for seconds, cell, replication in waiting:
            patience = _TIMES_AS_BEFORE * seconds if len(waiting) > workers else math.inf
            member = self._member(cell, patience, seconds)
            yield Task(self._work[cell].plan.samples, range(replication, replication + 1), {cell: member})

    def _member(self, cell: int, patience: float, usual_seconds: float) -> Member:
        item = self._work[cell]
        dry_run = item.dry_run or DryRun()
        first_patience = max(patience, LEAST_FIRST_PATIENCE, _TIMES_THE_FIRST * dry_run.first_seconds)
        warm_up = 2 * max(dry_run.first_seconds - dry_run.seconds, 0)
        limits = patient_limits(item.timeout, patience, first_patience, warm_up)
        return Member(item.plan.job, limits, dry_run.sound, usual_seconds < _QUICK_SECONDS)

    def _seconds_of(self, cells: Cells) -> float:
        return self._seconds.get(cells) or sum(self._work[cell].seconds for cell in cells)

    def _size(self, cells: Cells, remaining_for_each: float) -> int:
        """Tasks shrink toward the end of a run, so that no worker is left with the last long one."""
        in_time = _task_seconds(cells) / max(self._seconds_of(cells), 1e-6)
        points = max(len(self._work[cells[0]].plan.manifest.truth.grid), 4)
        in_memory = min(_VALUES_A_CELL, _VALUES_A_TASK / len(cells)) / points
        return max(int(min(in_time, in_memory, max(remaining_for_each / 2, in_time / 10))), 1)
