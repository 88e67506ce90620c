"""One cell of a run, and the trials that come before its long work."""

import dataclasses
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from regiv.core.validation import InputError
from regiv.core.waiting import with_progress
from regiv.results.store.cells import StoredCell, concatenate
from regiv.results.store.columns import Chunk
from regiv.results.store.rows import failure
from regiv.simulate.agreement import disagreements
from regiv.simulate.copies import ONE_SAMPLE, cause_of_copies
from regiv.simulate.dry_run import LEAST_FIRST_PATIENCE, DryRun, dry_runs, patient_limits
from regiv.simulate.execution.tasks import Member, attempt
from regiv.simulate.execution.workers import Workers
from regiv.simulate.first_success import PATIENCE
from regiv.simulate.identity.files import changed_file
from regiv.simulate.planner import Plan
from regiv.simulate.replicate import Computed

log = logging.getLogger("regiv")

# The most work that a kill can lose in each worker, unless a single replication takes longer.
TASK_SECONDS = 0.5


@dataclass
class Work:
    plan: Plan
    stored: StoredCell
    name: str
    timeout: float
    dry_run: DryRun | None = None
    """None until the cell has had one."""
    is_stopped: bool = False
    """Whether more replications would be of no use."""
    put_off: dict[int, float] = field(default_factory=dict)
    """Replications that wait for the others, with the seconds after which they were stopped."""
    computed: int = 0
    """In this process."""

    def missing(self) -> int:
        return sum(map(len, self.stored.missing()))

    @property
    def seconds(self) -> float:
        return self.dry_run.seconds if self.dry_run else 0.0

    @property
    def has_batches(self) -> bool:
        """Whether several of its samples are estimated at once, for which a task must hold several."""
        return self.plan.batch_size > 1 and 2 * self.seconds < TASK_SECONDS

    def store(self, chunk: Chunk) -> None:
        if changed := changed_file(self.stored.manifest.code):
            raise InputError(
                f"{changed}, which a setting names, changed during the run. What was computed before is "
                "stored; run again. If your code writes to that file, let the setting name its folder"
            )
        self.stored.append(chunk)
        self.computed += len(chunk["replication"])

    def store_trials(self) -> None:
        """Those that the cell lacks, consecutive ones in one file."""
        trials = self.dry_run.computed if self.dry_run else {}
        gaps = self.stored.missing() if trials else []
        wanted = np.array([own for own in sorted(trials) if any(own in gap for gap in gaps)], int)
        for run in np.split(wanted, np.flatnonzero(np.diff(wanted) > 1) + 1) if len(wanted) else ():
            self.store(concatenate([trials[replication] for replication in run]))
        trials.clear()

    def stop(self, count: int, reason: str) -> None:
        if (self.stored.limit or 0) > count:
            log.warning("%s: %s", self.name, reason)
            self.stored.limit = count
        self.is_stopped = True


def on_the_same_samples(work: Sequence[Work]) -> list[list[int]]:
    """The positions of the cells that run together.

    A cell with a replication longer than a task would hold up the others, so such cells come apart and last.
    """
    groups: dict[tuple[bool, str], list[int]] = {}
    for position, item in enumerate(work):
        groups.setdefault((item.seconds > TASK_SECONDS, item.plan.manifest.samples), []).append(position)
    return [groups[key] for key in sorted(groups, key=lambda key: key[0])]


def _estimates_differ(workers: Workers, item: Work, dry_run: DryRun) -> bool:
    """In two replications, whose samples are the same."""
    chunks = []
    for replication in (0, 1):
        if (outcome := dry_run.computed.get(replication)) is None:
            member = Member(
                item.plan.job, patient_limits(item.timeout, LEAST_FIRST_PATIENCE, LEAST_FIRST_PATIENCE)
            )
            if not isinstance(
                fresh := attempt(workers, item.plan.samples, [member], [replication])[0], Computed
            ):
                return True
            outcome = dry_run.computed[replication] = fresh.chunk
        chunks.append(outcome | {"replication": np.zeros(1, int)})
    return bool(disagreements(chunks[0], chunks[1], tolerance=0.0))


def _stop_copies(workers: Workers, items: Sequence[Work]) -> None:
    """Of cells on the same samples. Each is left with one failure, which names the cause."""
    plan, limits = items[0].plan, patient_limits(items[0].timeout, LEAST_FIRST_PATIENCE, LEAST_FIRST_PATIENCE)
    items = [item for item in items if (item.stored.limit or 0) > 1 and not item.is_stopped]
    cause = cause_of_copies(workers, plan, limits) if items and plan.samples.has_users_code else None
    if not cause:
        return
    for item in items:
        if item.dry_run and not (cause == ONE_SAMPLE and _estimates_differ(workers, item, item.dry_run)):
            item.dry_run = DryRun(computed={0: failure(0, cause)})
            item.stop(1, f"stopped. {cause}")


def try_out(workers: Workers, work: Sequence[Work]) -> None:
    """Gives a dry run to each cell that has work to do and has had none. It stores nothing."""
    unfinished = [item for item in work if item.dry_run is None and item.missing()]
    for positions in with_progress(on_the_same_samples(unfinished), "designs", "Trying"):
        items = [unfinished[position] for position in positions]
        found = dry_runs(workers, [item.plan for item in items], items[0].timeout)
        for item, dry_run in zip(items, found, strict=True):
            item.dry_run, item.put_off = dry_run, dry_run.put_off
            if dry_run.always_fails:
                item.stop(PATIENCE, f"its first {PATIENCE} replications all fail, so it stops there")
            if not dry_run.repeatable:
                item.stored.manifest = dataclasses.replace(item.stored.manifest, repeatable=False)
        _stop_copies(workers, items)
