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
from regiv.simulate.execution.payload import Payload
from regiv.simulate.execution.sandbox import Died, Sandbox, exit_with
from regiv.simulate.replicate import Chunk, Job, Report, as_chunk

Result = TypeVar("Result")

# After so long with replications that die, a worker hands back what it has, so that it is stored.
_SECONDS_OF_TROUBLE = 5
_ATTEMPTS = 3

# Thread limits, warning filters and the sandbox belong to the whole process, and dask may run threads.
_one_at_a_time = threading.RLock()
_sandboxes: dict[float, Sandbox] = {}


class Task(NamedTuple):
    """`sound` is a replication that is known to succeed, if there is one."""

    cell: int
    payload: Payload
    replications: range
    timeout: float
    sound: int | None


class Finished(NamedTuple):
    """Some or all of a task, with the seconds that a replication takes; None where one died."""

    cell: int
    chunks: list[Chunk]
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


def _on_the_content(
    function: Callable[..., Result], payload: Payload, argument: Any, report: Report
) -> Result:
    content = payload.content()
    # Once glibc has freed a block this large, it stops handing each replication's arrays back to the
    # system, whose page faults can double the cost of a replication.
    np.empty(2**21)
    with single_threaded():
        return function(content, argument, report)


def call(
    function: Callable[[Any, Any, Report], Result],
    payload: Payload,
    argument: Any,
    timeout: float = math.inf,
) -> Result:
    """`function(content, argument, report)`, in this run's sandbox if the payload needs one."""
    with _one_at_a_time:
        if not payload.isolated:
            return _on_the_content(function, payload, argument, lambda replication: None)
        if payload.run not in _sandboxes or not _sandboxes[payload.run].alive:
            close_sandbox()
            _sandboxes[payload.run] = Sandbox()
        result: Result = _sandboxes[payload.run].call(_on_the_content, (function, payload, argument), timeout)
        return result


def _alone(task: Task, replication: int) -> Chunk:
    """A replication under which the sandbox died is to blame only if it dies again, by itself.

    Where the machine may be the cause, another replication must succeed in between.
    """
    run = functools.partial(call, Job.run, task.payload, timeout=task.timeout)
    control_passed = False
    for _ in range(_ATTEMPTS):
        try:
            return run([replication])
        except Died as death:
            cause = death.cause
            if death.replication is not None and (control_passed or not death.from_outside):
                return as_chunk([replication], [{"error": cause}])
        with contextlib.suppress(Died):
            control_passed = task.sound not in (None, replication) and bool(run([task.sound]))
    raise RunStopped(f"workers keep dying, whatever replication they run ({cause.partition(': ')[2]})")


def _surviving(task: Task, replications: Sequence[int]) -> Iterator[Chunk]:
    """In order. A death takes the replications before the fatal one with it, so those run again."""
    while replications:
        try:
            chunk = call(Job.run, task.payload, replications, task.timeout)
        except Died as death:
            fatal = replications.index(death.replication) if death.replication in replications else 0
        else:
            yield chunk
            return
        yield from _surviving(task, replications[:fatal])
        yield _alone(task, replications[fatal])
        replications = replications[fatal + 1 :]


def run_task(task: Task) -> Finished:
    start, chunks = time.perf_counter(), []
    for chunk in _surviving(task, task.replications):
        chunks.append(chunk)
        if time.perf_counter() - start > _SECONDS_OF_TROUBLE:
            break
    untroubled = len(chunks[0]["replication"]) == len(task.replications) > 1
    return Finished(
        task.cell, chunks, (time.perf_counter() - start) / len(task.replications) if untroubled else None
    )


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
