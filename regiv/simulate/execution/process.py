"""A worker: a fresh Python process, started in the same way on every system. serve.py is its other end.

It is never a fork, which libraries with threads do not survive, and it never imports the user's script. It
tells which step it is at through shared memory, at no cost to speak of.
"""

import contextlib
import math
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any, NamedTuple

from regiv.core.validation import RunStopped
from regiv.simulate.execution.deaths import Died, Stalled, crash, out_of_memory, timeout_message
from regiv.simulate.execution.payload import Payload
from regiv.simulate.execution.serve import Call, Failure, Progress, end_with_children
from regiv.simulate.execution.sources import Source
from regiv.simulate.steps import Step

_TICK = 0.05
_SECONDS_TO_EXIT = 2
# The number of threads changes the last bits of a result, and the workers already fill the cores.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# It connects before it imports anything that might fail, or that the caller's path is needed for.
_START = """
import gc, multiprocessing.connection, pickle, sys
gc.disable()
address, key, sys.path[:], progress = pickle.load(sys.stdin.buffer)
connection = multiprocessing.connection.Client(address, authkey=key)
from regiv.simulate.execution.serve import serve
serve(connection, progress)
"""


class Limits(NamedTuple):
    """On the seconds of one step. Past the `timeout` it has failed; past the `patience` it is put off.

    A cell's first replication in a process may have to compile or import, and has `warm_up` seconds more
    before its timeout, and a `first_patience`.
    """

    timeout: float = math.inf
    patience: float = math.inf
    warm_up: float = 0.0
    first_patience: float = math.inf


class Worker:
    def __init__(self) -> None:
        self._sent_payloads: set[str] = set()
        self._sent_sources: set[str] = set()
        self._folder = tempfile.TemporaryDirectory(prefix="regiv-", ignore_cleanup_errors=True)
        path, key = Path(self._folder.name, "progress"), os.urandom(32)
        self._progress = Progress.create(path)
        with Listener(authkey=key) as listener:
            # In a session of its own, so that Ctrl-C is the caller's, and its children can be found.
            self._process = subprocess.Popen(
                [sys.executable, "-B", "-P", "-c", _START],
                stdin=subprocess.PIPE,
                bufsize=0,
                env=os.environ | _ONE_THREAD,
                start_new_session=True,
            )
            threading.Thread(target=self._unblock, args=[listener.address], daemon=True).start()
            try:
                pickle.dump((listener.address, key, list(map(str, sys.path)), path), self._process.stdin)  # type: ignore[arg-type]
                self._connection = listener.accept()
            except (EOFError, OSError):
                raise RunStopped(f"a worker could not be started with {sys.executable}") from None

    def _unblock(self, address: Any) -> None:
        """A process that ends before it connects would leave the caller waiting for ever."""
        self._process.wait()
        with contextlib.suppress(OSError):
            Client(address).close()

    @property
    def step(self) -> Step:
        return self._progress.step

    def call(
        self,
        function: Callable[..., Any],
        payloads: Sequence[Payload],
        argument: Any,
        limits: Sequence[Limits],
        sources: Mapping[str, Source],
    ) -> Any:
        """`limits` are those of the cells, whose payloads come last. After a `Died` it is of no use."""
        cold = [payload.name not in self._sent_payloads for payload in payloads]
        call = Call(
            function,
            [payload if is_new else payload.name for payload, is_new in zip(payloads, cold, strict=True)],
            argument,
            {name: source for name, source in sources.items() if name not in self._sent_sources},
            any(math.isfinite(own.timeout) for own in limits),
        )
        self._sent_payloads.update(payload.name for payload in payloads)
        self._sent_sources.update(call.sources)
        self._progress.report(None, None)
        try:
            self._connection.send(call)
            self._wait(limits, cold[-len(limits) :])
            reply = self._connection.recv()
        except (EOFError, ConnectionError):
            raise crash(self._exit_status(), self.step) from None
        # The worker has mapped the file by now. Windows lets it go only when the worker ends.
        self._folder.cleanup()
        if not isinstance(reply, Failure):
            return reply
        error = reply.as_error()
        raise out_of_memory(self.step) if isinstance(error, MemoryError) else error

    def _wait(self, limits: Sequence[Limits], cold: Sequence[bool]) -> None:
        """Counts ticks and not the clock, which runs on while a machine sleeps."""
        ticks, seen = 0, self._progress.count
        while not self._connection.poll(_TICK):
            # A process that the worker started may hold the connection open after its death.
            if self._process.poll() is not None:
                raise EOFError
            ticks, seen = ticks + 1 if self._progress.count == seen else 0, self._progress.count
            if (step := self.step).replication is None:
                continue
            # A draw is for all the cells, so it has the longest of their limits.
            cells = range(len(limits)) if step.cell is None else [step.cell]
            own = Limits(*map(max, zip(*(limits[cell] for cell in cells), strict=True)))
            is_first = self._progress.is_at_its_first and any(cold[cell] for cell in cells)
            if ticks * _TICK > own.timeout + (own.warm_up if is_first else 0):
                raise Died(timeout_message(own.timeout), step)
            if ticks * _TICK > (patience := own.first_patience if is_first else own.patience):
                raise Stalled(patience, step)

    def _exit_status(self) -> int:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_EXIT)
        self.kill()
        return self._process.returncode

    def dismiss(self) -> None:
        """An idle worker then exits in the usual way, so that files are flushed and libraries tidy up."""
        self._connection.close()

    def close(self) -> None:
        self.dismiss()
        self._exit_status()

    def kill(self) -> None:
        """With any processes that it started. Another thread may be waiting for its reply."""
        end_with_children(self._process.pid)
        self._process.wait()
        self._process.stdin.close()  # type: ignore[union-attr]
        self._folder.cleanup()
