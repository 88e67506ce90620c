"""Where tasks run: on this machine's cores, through joblib, or on a dask cluster."""

import contextlib
import itertools
import logging
import math
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import joblib

from regiv.core.validation import InputError, RunStopped, check_whole
from regiv.simulate.execution.worker import Finished, Task, run_task, serve_parent
from regiv.simulate.identity.settings import digest

# Starting a worker takes about this long, so shorter work stays in the calling process.
_SECONDS_A_WORKER = 1.5
_SECONDS_WITHOUT_WORKERS = 60


class WorkerLost(Exception):
    """A worker died. `task` is the one that it keeps dying on, where that is known."""

    def __init__(self, task: Task | None = None) -> None:
        self.task = task


class Pool(NamedTuple):
    """`run` takes tasks as it has room for them, and gives their results in any order."""

    workers: int
    run: Callable[[Iterator[Task]], Generator[Finished, None, None]]


class Backend(Protocol):
    def open(self, seconds: float) -> contextlib.AbstractContextManager[Pool]:
        """Workers for about so much work."""


def _on_joblib(tasks: Iterator[Task]) -> Generator[Finished, None, None]:
    parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)
    try:
        with warnings.catch_warnings():
            # When a run is stopped, joblib's advice on the tasks that it cancels is of no use.
            warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning)
            yield from parallel(map(joblib.delayed(run_task), tasks))
    except BrokenProcessPool:
        raise WorkerLost from None


def _let_the_queues_close() -> None:
    """A queue's thread frees its semaphores as it ends. Cut off by our exit, it warns of a leak."""
    for thread in threading.enumerate():
        if thread.name == "QueueFeederThread":
            thread.join(1)


@dataclass(frozen=True)
class Local:
    """This machine, with `jobs` processes; -1 for every core. By default, as many as the work can use."""

    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.jobs not in (None, -1):
            check_whole("jobs", self.jobs, 1, 1024)

    @contextlib.contextmanager
    def open(self, seconds: float) -> Iterator[Pool]:
        cores = joblib.cpu_count()
        usable = min(cores, math.ceil(seconds / _SECONDS_A_WORKER)) or 1
        jobs = cores if self.jobs == -1 else int(self.jobs or usable)
        inherited = os.getpid(), os.getcwd(), digest([dict(os.environ), list(map(str, sys.path))])
        with joblib.parallel_config(
            "loky", n_jobs=jobs, inner_max_num_threads=1, initializer=serve_parent, initargs=inherited
        ):
            try:
                yield Pool(jobs, _on_joblib)
            except BaseException:
                _let_the_queues_close()
                raise


def _on_dask(client: Any, tasks: Iterator[Task]) -> Generator[Finished, None, None]:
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
                running[client.submit(run_task, task, pure=False)] = task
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
    def open(self, seconds: float) -> Iterator[Pool]:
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
            try:
                yield Pool(sum(client.nthreads().values()), lambda tasks: _on_dask(client, tasks))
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
