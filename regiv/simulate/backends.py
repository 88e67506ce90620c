"""Where chunks run: on this machine's cores, or on a dask cluster. Both go through joblib."""

import contextlib
import math
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import joblib

from regiv.core.validation import InputError, check_whole
from regiv.simulate.worker import serve_parent

# Starting a worker takes about this long, so shorter work stays in the calling process.
_SECONDS_A_WORKER = 1.5


class Backend(Protocol):
    def open(self, seconds: float) -> contextlib.AbstractContextManager[int]:
        """Make joblib use this backend for about so much work, and give the number of workers."""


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
    def open(self, seconds: float) -> Iterator[int]:
        cores = joblib.cpu_count()
        jobs = (
            cores
            if self.jobs == -1
            else int(self.jobs or min(cores, math.ceil(seconds / _SECONDS_A_WORKER)) or 1)
        )
        with joblib.parallel_config(
            "loky",
            n_jobs=jobs,
            inner_max_num_threads=1,
            initializer=serve_parent,
            initargs=(os.getpid(), os.getcwd()),
        ):
            try:
                yield jobs
            except BaseException:
                _let_the_queues_close()
                raise


@dataclass(frozen=True)
class Dask:
    """A dask cluster, by its scheduler's `address`. Workers need regiv, but not your code or your disk."""

    address: str

    @contextlib.contextmanager
    def open(self, seconds: float) -> Iterator[int]:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("backend=dask needs dask; install regiv with its extra [dask]") from None
        try:
            client = Client(self.address, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"backend.address={self.address}: no dask scheduler answers ({error})") from None
        with client:
            try:
                client.wait_for_workers(1, timeout=60)
            except TimeoutError:
                raise InputError(f"backend.address={self.address}: the scheduler has no workers") from None
            with joblib.parallel_config("dask", n_jobs=-1):
                yield sum(client.nthreads().values())
