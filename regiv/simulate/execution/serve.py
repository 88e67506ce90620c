"""What a worker process runs. It imports neither pandas nor pyarrow, so that it starts quickly."""

import contextlib
import faulthandler
import gc
import importlib
import mmap
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from regiv.core.threads import one_thread
from regiv.core.validation import InputError, NoBuiltInEstimator, describe_error
from regiv.simulate.execution.payload import Payload
from regiv.simulate.execution.sources import Source, import_from
from regiv.simulate.steps import Report, Step

_NONE = -1


class Progress:
    """A few numbers in a file that a worker and its caller both map."""

    def __init__(self, path: Path) -> None:
        with path.open("r+b") as file:
            self._numbers = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")

    @classmethod
    def create(cls, path: Path) -> "Progress":
        path.write_bytes(bytes(4 * 8))
        return cls(path)

    def report(self, replication: int | None, cell: int | None) -> None:
        numbers = self._numbers
        numbers[0] += 1
        numbers[1] = _NONE if replication is None else replication
        numbers[2] = _NONE if cell is None else cell
        if replication is None or numbers[3] == _NONE:
            numbers[3] = numbers[1]

    @property
    def count(self) -> int:
        return self._numbers[0]

    @property
    def step(self) -> Step:
        return Step(*(None if number == _NONE else number for number in self._numbers[1:3]))

    @property
    def is_at_its_first(self) -> bool:
        """Whether the replication is the first of this call."""
        return self._numbers[1] == self._numbers[3]


class Call(NamedTuple):
    """`payloads` that the worker has already are given by their names."""

    function: Callable[..., Any]
    payloads: list[Payload | str]
    argument: Any
    sources: Mapping[str, Source]
    is_timed: bool


class WorkerTraceback(Exception):
    """The cause of an error that was raised in a worker, which shows where."""


class Failure(NamedTuple):
    pickled: bytes
    description: str
    traceback: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        pickled = b""
        with contextlib.suppress(Exception):
            # A user's subclass might not arrive, and bad input is known by its class.
            is_renamed = isinstance(error, InputError) and type(error) is not NoBuiltInEstimator
            pickled = pickle.dumps(InputError(str(error)) if is_renamed else error)
        return cls(pickled, describe_error(error), "".join(traceback.format_exception(error)))

    def as_error(self) -> BaseException:
        error: BaseException = RuntimeError(self.description)
        with contextlib.suppress(Exception):
            error = pickle.loads(self.pickled)
        error.__cause__ = WorkerTraceback(f"\n{self.traceback}")
        return error


def run_here(function: Callable[..., Any], payloads: Sequence[Payload], argument: Any, report: Report) -> Any:
    """`function(the payloads' contents, argument, report)`, in this process."""
    contents = [payload.content() for payload in payloads]
    # Once glibc has freed a block this large, it stops handing each replication's arrays back to the
    # system, whose page faults can double the cost of a replication.
    np.empty(4_000_000)
    with one_thread():
        return function(contents, argument, report)


def end_with_children(process: int) -> None:
    """A worker leads a group of processes. Windows has none, and finds children only while it lives."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process, signal.SIGKILL)


def _end_with_the_caller() -> None:
    """The caller holds standard input open until it ends, even by a kill. Users' code reads nothing there."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        while os.read(lifeline, 1):
            pass
        end_with_children(os.getpid())

    threading.Thread(target=watch, daemon=True).start()


def _answer(call: Call, payloads: dict[str, Payload], report: Report) -> Any:
    payloads |= {payload.name: payload for payload in call.payloads if isinstance(payload, Payload)}
    import_from(call.sources)
    # regiv would import these on first use, and that time would count against a replication.
    for name in ("special", "linalg", "optimize", "interpolate", "sparse.linalg") if call.is_timed else ():
        importlib.import_module(f"scipy.{name}")
    own = [payloads[payload] if isinstance(payload, str) else payload for payload in call.payloads]
    return run_here(call.function, own, call.argument, report)


def serve(connection: Any, progress: Path) -> None:
    """Contents are kept from one call to the next, so that whatever they compile is compiled once."""
    _end_with_the_caller()
    # The collector need not scan the libraries' objects, least of all at exit. It was off for their import.
    gc.freeze()
    gc.enable()
    report, payloads = Progress(progress).report, dict[str, Payload]()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            call = connection.recv()
            try:
                reply = _answer(call, payloads, report)
            except BaseException as error:
                reply = Failure.of(error)
            faulthandler.disable()
            for stream in (sys.stdout, sys.stderr):
                stream.flush()
            connection.send(reply)
    gc.freeze()
