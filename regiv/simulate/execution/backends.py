"""Where tasks run: on this machine's cores, through joblib, or on a dask cluster."""

import contextlib
import functools
import itertools
import logging
import math
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import joblib

from regiv.core.validation import InputError, RunStopped, check_whole
from regiv.simulate.execution.sources import Source
from regiv.simulate.execution.tasks import Finished, Task, run_task
from regiv.simulate.execution.workers import Workers

# On less work than this, a further worker saves hardly more waiting than its start takes.
_SECONDS_A_WORKER = 1.5
_SECONDS_WITHOUT_WORKERS = 60


class WorkerLost(Exception):
    """dask's workers keep dying on this `task`."""

    def __init__(self, task: Task) -> None:
        self.task = task


class Pool(NamedTuple):
    """`run` takes tasks as it has room for them, and gives their results in any order.

    most_seconds: for more work than this, the backend would give more workers.
    """

    workers: int
    run: Callable[[Iterator[Task]], Generator[Finished, None, None]]
    most_seconds: float = math.inf


class Backend(Protocol):
    def open(self, seconds: float, workers: Workers) -> contextlib.AbstractContextManager[Pool]:
        """For about so much work. `workers` are the run's on this machine."""


def _on_joblib(jobs: int, workers: Workers, tasks: Iterator[Task]) -> Generator[Finished, None, None]:
    """Each of joblib's threads only waits for a worker process, and replaces one that dies."""
    parallel = joblib.Parallel(
        jobs, "threading", return_as="generator_unordered", batch_size=1, pre_dispatch=jobs
    )
    with warnings.catch_warnings():
        # When a run is stopped, joblib's advice on the tasks that it cancels is of no use.
        warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning)
        yield from parallel(joblib.delayed(run_task)(workers, task) for task in tasks)


@dataclass(frozen=True)
class Local:
    """This machine, with `jobs` processes; -1 for every core. By default, as many as the work can use."""

    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.jobs not in (None, -1):
            check_whole("jobs", self.jobs, 1, 1024)

    @contextlib.contextmanager
    def open(self, seconds: float, workers: Workers) -> Iterator[Pool]:
        cores = joblib.cpu_count()
        usable = min(cores, max(math.ceil(seconds / _SECONDS_A_WORKER), 1))
        jobs = cores if self.jobs == -1 else int(self.jobs or usable)
        workers.always |= jobs > 1
        most_seconds = math.inf if self.jobs or jobs == cores else jobs * _SECONDS_A_WORKER
        yield Pool(jobs, functools.partial(_on_joblib, jobs, workers), most_seconds)


class _Run(NamedTuple):
    """What a dask worker needs to start worker processes of its own."""

    name: str
    sources: Mapping[str, Source]
    always: bool


_on_this_dask_worker: dict[str, Workers] = {}
_starting = threading.Lock()


def _run_on_a_dask_worker(run: _Run, task: Task) -> Finished:
    with _starting:
        workers = _on_this_dask_worker.setdefault(run.name, Workers(run.sources, run.always))
        # Those of a run whose client was killed would otherwise wait for as long as the cluster lives.
        for other in _on_this_dask_worker.values():
            if other is not workers and other.idle_seconds > _SECONDS_WITHOUT_WORKERS:
                other.rest()
    return run_task(workers, task)


def _end_on_a_dask_worker(name: str) -> None:
    with _starting:
        workers = _on_this_dask_worker.pop(name, None)
    if workers:
        workers.close()


def _on_dask(client: Any, run: _Run, tasks: Iterator[Task]) -> Generator[Finished, None, None]:
    from distributed import KilledWorker, wait

    running: dict[Any, Task] = {}
    last_had_workers = time.monotonic()
    try:
        while True:
            threads = sum(client.nthreads().values())
            if threads:
                last_had_workers = time.monotonic()
            elif time.monotonic() - last_had_workers > _SECONDS_WITHOUT_WORKERS:
                raise RunStopped("the dask cluster has lost all of its workers")
            for task in itertools.islice(tasks, max(2 * max(threads, 1) - len(running), 0)):
                running[client.submit(_run_on_a_dask_worker, run, task, pure=False)] = task
            if not running:
                return
            with contextlib.suppress(TimeoutError):
                wait(list(running), timeout=2, return_when="FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                task = running.pop(future)
                try:
                    yield future.result()
                except KilledWorker:
                    raise WorkerLost(task) from None
    finally:
        for future in running:
            future.release()


@contextlib.contextmanager
def _quiet(*names: str) -> Iterator[None]:
    """dask logs a traceback for each trouble that it also raises."""
    loggers = [logging.getLogger(name) for name in names]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


@dataclass(frozen=True)
class Dask:
    """A dask cluster, by its scheduler's `address`. Workers need regiv, but not your code or your disk."""

    address: str

    @contextlib.contextmanager
    def open(self, seconds: float, workers: Workers) -> Iterator[Pool]:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("backend=dask needs dask; install regiv with its extra [dask]") from None
        try:
            client = Client(self.address, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"backend.address={self.address}: no dask scheduler answers ({error})") from None
        with _quiet("distributed", "distributed.client", "tornado", "asyncio"), client:
            try:
                client.wait_for_workers(1, timeout=_SECONDS_WITHOUT_WORKERS)
            except TimeoutError:
                raise InputError(f"backend.address={self.address}: the scheduler has no workers") from None
            run = _Run(uuid.uuid4().hex, workers.sources, workers.always)
            workers.rest()
            try:
                yield Pool(sum(client.nthreads().values()), functools.partial(_on_dask, client, run))
            except (Exception, CancelledError) as error:
                if (
                    client.status != "running"
                    or isinstance(error, CancelledError)
                    or "comm" in type(error).__module__
                ):
                    raise RunStopped(
                        f"the connection to the dask scheduler at {self.address} was lost"
                    ) from None
                raise
            finally:
                with contextlib.suppress(Exception):
                    if client.status == "running":
                        client.run(_end_on_a_dask_worker, run.name, on_error="ignore")
