"""A task is a range of samples with the cells that see them. One that ends its process harms no other."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from regiv.core.validation import RunStopped
from regiv.results.store.columns import Chunk
from regiv.results.store.rows import failure
from regiv.simulate.execution.deaths import Died, Stalled
from regiv.simulate.execution.payload import Payload
from regiv.simulate.execution.process import Limits
from regiv.simulate.execution.workers import Workers
from regiv.simulate.replicate import Computed, replicate
from regiv.simulate.steps import Report

# After so long with replications that die, a task hands back what it has, so that it is stored.
_SECONDS_OF_TROUBLE = 5
_ATTEMPTS = 3


class Member(NamedTuple):
    """One of the cells of a task. `sound` is a replication that is known to succeed, if there is one.

    is_quick: whether a replication takes so little that computing some twice costs nothing to speak of.
    """

    job: Payload
    limits: Limits = Limits()
    sound: int | None = None
    is_quick: bool = False


class Task(NamedTuple):
    """`members` are by their positions in the run. After `most_seconds` it hands back what it has."""

    samples: Payload
    replications: range
    members: dict[int, Member]
    most_seconds: float = math.inf


class PutOff(NamedTuple):
    replication: int
    seconds: float


class Finished(NamedTuple):
    """By cell, some or all of a task's chunks, and the replications that were put off.

    seconds: what a sample took, with all its cells; None if any died.
    left: the replications for which there was no time.
    """

    replications: range
    outcomes: dict[int, list[Chunk | PutOff]]
    seconds: float | None
    left: range


def _replicate(
    contents: Sequence[Any], argument: tuple[Sequence[int], bool, float], report: Report
) -> tuple[list[Computed], float]:
    (samples, *jobs), (replications, are_quick, most_seconds) = contents, argument
    start = time.perf_counter()
    computed = replicate(samples, jobs, replications, report, are_quick, most_seconds)
    return computed, (time.perf_counter() - start) / computed[0].replications


def _timed_attempt(
    workers: Workers,
    samples: Payload,
    members: Sequence[Member],
    replications: Sequence[int],
    most_seconds: float = math.inf,
) -> tuple[list[Computed | Died], float | None]:
    payloads, limits = [samples, *(own.job for own in members)], [own.limits for own in members]
    try:
        argument = replications, all(own.is_quick for own in members), most_seconds
        computed, seconds = workers.call(_replicate, payloads, argument, limits)
    except Died as death:
        if death.cell is None or len(members) == 1:
            return [death] * len(members), None
        others = attempt(workers, samples, [*members[: death.cell], *members[death.cell + 1 :]], replications)
        return [*others[: death.cell], death, *others[death.cell :]], None
    return list(computed), seconds


def attempt(
    workers: Workers, samples: Payload, members: Sequence[Member], replications: Sequence[int]
) -> list[Computed | Died]:
    """For each cell. Where one of them ends the process, the others are computed again without it."""
    return _timed_attempt(workers, samples, members, replications)[0]


class _Survivor(NamedTuple):
    """One cell of a task, which goes on by itself once a process has died under it."""

    workers: Workers
    samples: Payload
    member: Member

    def _attempt(self, replications: Sequence[int]) -> Computed | Died:
        return attempt(self.workers, self.samples, [self.member], replications)[0]

    def _alone(self, replication: int) -> Chunk | PutOff:
        """A replication under which a process died is to blame only if it dies again, by itself.

        Where the machine may be the cause, another replication must succeed in between.
        """
        control_passed, sound = False, self.member.sound
        for _ in range(_ATTEMPTS):
            if isinstance(outcome := self._attempt([replication]), Computed):
                return outcome.chunk
            if isinstance(outcome, Stalled):
                return PutOff(replication, outcome.seconds)
            if outcome.replication is not None and (control_passed or not outcome.from_outside):
                return failure(replication, outcome.cause)
            if sound is not None and sound != replication:
                control_passed = isinstance(self._attempt([sound]), Computed)
            cause = outcome.cause.partition(": ")[2]
        raise RunStopped(f"workers keep dying, whatever replication they run ({cause})")

    def outcomes(
        self, replications: Sequence[int], known: Computed | Died | None = None
    ) -> Iterator[Chunk | PutOff]:
        """A death takes the replications before the fatal one with it, so those run again."""
        while replications:
            if isinstance(outcome := known or self._attempt(replications), Computed):
                yield outcome.chunk
                return
            fatal = replications.index(outcome.replication) if outcome.replication in replications else 0
            if isinstance(outcome, Stalled):
                yield PutOff(replications[fatal], outcome.seconds)
            yield from self.outcomes(replications[:fatal])
            if not isinstance(outcome, Stalled):
                yield self._alone(replications[fatal])
            replications, known = replications[fatal + 1 :], None


def run_task(workers: Workers, task: Task) -> Finished:
    start = time.perf_counter()
    attempts, seconds = _timed_attempt(
        workers, task.samples, list(task.members.values()), task.replications, task.most_seconds
    )
    tried = attempts[0].replications if isinstance(attempts[0], Computed) else len(task.replications)
    outcomes: dict[int, list[Chunk | PutOff]] = {cell: [] for cell in task.members}
    for (cell, member), known in zip(task.members.items(), attempts, strict=True):
        for outcome in _Survivor(workers, task.samples, member).outcomes(task.replications, known):
            outcomes[cell].append(outcome)
            if time.perf_counter() - start > _SECONDS_OF_TROUBLE:
                break
    return Finished(task.replications, outcomes, seconds, task.replications[tried:])
