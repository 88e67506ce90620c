"""What runs inside a worker. It imports neither pandas nor pyarrow, so that workers start quickly."""

import contextlib
import functools
import gc
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from regiv.core.validation import RunStopped
from regiv.results.store.columns import Chunk
from regiv.simulate.execution.payload import Payload
from regiv.simulate.execution.sandbox import Died, Sandbox, exit_with
from regiv.simulate.replicate import Computed, Report, replicate
from regiv.simulate.rows import as_chunk

Result = TypeVar("Result")

# After so long with replications that die, a worker hands back what it has, so that it is stored.
_SECONDS_OF_TROUBLE = 5
_ATTEMPTS = 3

# Thread limits, warning filters and the sandbox belong to the whole process, and dask may run threads.
_one_at_a_time = threading.RLock()
_sandboxes: dict[float, Sandbox] = {}


class Member(NamedTuple):
    """One of the cells of a task. `sound` is a replication that is known to succeed, if there is one."""

    job: Payload
    timeout: float = math.inf
    sound: int | None = None


class Task(NamedTuple):
    """A range of samples, and the cells that see them, by their positions in the run."""

    samples: Payload
    replications: range
    members: dict[int, Member]


class Finished(NamedTuple):
    """Some or all of a task's chunks, by cell; and the seconds that a sample took, unless one died."""

    chunks: dict[int, list[Chunk]]
    seconds: float | None


@functools.lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import brings new ones."""
    return ThreadpoolController()


def single_threaded() -> contextlib.AbstractContextManager[Any]:
    """The number of BLAS threads changes the last bits of a result, so it is always one."""
    limit: contextlib.AbstractContextManager[Any] = _thread_pools(len(sys.modules)).limit(limits=1)
    return limit


def close_sandbox() -> None:
    while _sandboxes:
        _sandboxes.popitem()[1].close()


def _on_the_contents(
    function: Callable[..., Result], payloads: Sequence[Payload], argument: Any, report: Report
) -> Result:
    contents = [payload.content() for payload in payloads]
    # Once glibc has freed a block this large, it stops handing each replication's arrays back to the
    # system, whose page faults can double the cost of a replication.
    np.empty(2**21)
    with single_threaded():
        return function(contents, argument, report)


def call(
    function: Callable[[Any, Any, Report], Result],
    payloads: Sequence[Payload],
    argument: Any,
    timeouts: Sequence[float],
) -> Result:
    """`function(their contents, argument, report)`, in this run's sandbox if any payload needs one."""
    with _one_at_a_time:
        if not any(payload.isolated for payload in payloads):
            return _on_the_contents(function, payloads, argument, lambda replication, cell: None)
        if (run := payloads[0].run) not in _sandboxes or not _sandboxes[run].alive:
            close_sandbox()
            _sandboxes[run] = Sandbox()
        result: Result = _sandboxes[run].call(_on_the_contents, (function, payloads, argument), timeouts)
        return result


def _replicate(contents: Sequence[Any], replications: Sequence[int], report: Report) -> list[Computed]:
    samples, *jobs = contents
    return replicate(samples, jobs, replications, report)


def attempt(
    samples: Payload, members: Sequence[Member], replications: Sequence[int]
) -> list[Computed | Died]:
    """For each cell. Where one of them ends the process, the others are computed again without it."""
    payloads, timeouts = [samples, *(own.job for own in members)], [own.timeout for own in members]
    try:
        return list(call(_replicate, payloads, replications, timeouts))
    except Died as death:
        if death.cell is None or len(members) == 1:
            return [death] * len(members)
        others = attempt(samples, [*members[: death.cell], *members[death.cell + 1 :]], replications)
        return [*others[: death.cell], death, *others[death.cell :]]


def _alone(samples: Payload, member: Member, replication: int) -> Chunk:
    """A replication under which the sandbox died is to blame only if it dies again, by itself.

    Where the machine may be the cause, another replication must succeed in between.
    """
    control_passed = False
    for _ in range(_ATTEMPTS):
        (outcome,) = attempt(samples, [member], [replication])
        if isinstance(outcome, Computed):
            return outcome.chunk
        if outcome.replication is not None and (control_passed or not outcome.from_outside):
            return as_chunk([replication], [{"error": outcome.cause}])
        if member.sound is not None and member.sound != replication:
            control_passed = isinstance(attempt(samples, [member], [member.sound])[0], Computed)
        cause = outcome.cause.partition(": ")[2]
    raise RunStopped(f"workers keep dying, whatever replication they run ({cause})")


def _surviving(
    samples: Payload, member: Member, replications: Sequence[int], outcome: Computed | Died | None = None
) -> Iterator[Chunk]:
    """In order, from any `outcome` that there is already. A death takes the replications before the fatal one
    with it, so those run again.
    """
    while replications:
        outcome = outcome or attempt(samples, [member], replications)[0]
        if isinstance(outcome, Computed):
            yield outcome.chunk
            return
        fatal = replications.index(outcome.replication) if outcome.replication in replications else 0
        yield from _surviving(samples, member, replications[:fatal])
        yield _alone(samples, member, replications[fatal])
        replications, outcome = replications[fatal + 1 :], None


def run_task(task: Task) -> Finished:
    start = time.perf_counter()
    outcomes = attempt(task.samples, list(task.members.values()), task.replications)
    chunks: dict[int, list[Chunk]] = {cell: [] for cell in task.members}
    for (cell, member), outcome in zip(task.members.items(), outcomes, strict=True):
        for chunk in _surviving(task.samples, member, task.replications, outcome):
            chunks[cell].append(chunk)
            # Not before a cell's first chunk, or a task could end with nothing to show.
            if time.perf_counter() - start > _SECONDS_OF_TROUBLE:
                break
    untroubled = len(task.replications) > 1 and all(isinstance(outcome, Computed) for outcome in outcomes)
    return Finished(chunks, (time.perf_counter() - start) / len(task.replications) if untroubled else None)


def serve_parent(parent: int, folder: str, environment: str) -> None:
    """Leave Ctrl-C to the parent, and exit when it dies: a loky worker would linger for five minutes.

    joblib keeps workers between runs unless these arguments change, so they stand for what a worker inherits.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.chdir(folder)
    # The collector need not scan the libraries' objects again, least of all at exit.
    gc.freeze()
    # Windows does not change a process's parent, and its launchers stand between the two.
    if os.name == "posix":
        exit_with(parent)
