"""What runs inside a worker. It imports neither pandas nor pyarrow, so that workers start quickly."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from regiv.simulate.shipment import Shipment

# Thread limits, warning filters and shipped modules belong to the whole process, and dask may run threads.
_one_at_a_time = threading.Lock()


class Finished(NamedTuple):
    cell: int
    columns: dict[str, NDArray[Any]]
    seconds: float


@contextlib.contextmanager
def single_threaded() -> Iterator[None]:
    """The number of BLAS threads changes the last bits of a result, so it is always one."""
    with _one_at_a_time, threadpool_limits(limits=1):
        yield


def run_chunk(cell: int, shipment: Shipment, replications: range) -> Finished:
    with _one_at_a_time:
        job = shipment.job()
    # Once glibc has freed a block this large, it stops handing each replication's arrays back to the
    # system, whose page faults can double the cost of a replication.
    np.empty(2**21)
    with single_threaded():
        start = time.perf_counter()
        return Finished(cell, job.run(replications), time.perf_counter() - start)


def serve_parent(parent: int, folder: str) -> None:
    """Leave Ctrl-C to the parent, and exit when it dies: a loky worker would linger for five minutes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # joblib keeps workers between runs unless these arguments change, and the parent may have moved.
    os.chdir(folder)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Windows does not change a process's parent, and its launchers stand between the two.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
