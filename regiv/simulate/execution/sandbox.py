"""Runs users' code in a child process, so that a crash or an endless loop there ends only that process.

The child is forked, which takes milliseconds, and serves one run. It tells which replication it is at
through shared memory, at no cost to speak of.
"""

import contextlib
import mmap
import multiprocessing
import os
import re
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any, NoReturn

# Elsewhere there is no fork, or system libraries do not survive one.
AVAILABLE = sys.platform == "linux"
_TICK = 0.05
_NOT_STARTED = -1


class Died(Exception):
    """The child ended during `replication`, which is None if it had not started one.

    cell: the position of the cell that it was estimating; None while it drew the sample.
    from_outside: whether the machine, and not the code, may have been the cause.
    """

    def __init__(
        self, cause: str, replication: int | None, cell: int | None, from_outside: bool = False
    ) -> None:
        super().__init__(cause)
        self.cause, self.replication, self.cell, self.from_outside = cause, replication, cell, from_outside


def timeout_message(seconds: float) -> str:
    return f"Timeout: the replication took more than {seconds:g} s"


def timed_out_before(seconds: float, error: str) -> bool:
    """Whether a stored error is a timeout with a shorter limit than this."""
    limit = re.fullmatch(timeout_message(0).replace("0", "(.+)"), error)
    return limit is not None and float(limit[1]) < float(f"{seconds:g}")


def is_a_death(error: str | None) -> bool:
    """Whether a stored error is one that ended its process."""
    return (error or "").startswith(("Timeout: the ", "Crash: the ", "MemoryError: the "))


def exit_with(parent: int) -> None:
    """Ends this process soon after its parent, which may have been killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve(connection: Connection, progress: memoryview, parent: int) -> NoReturn:
    def report(replication: int, cell: int | None) -> None:
        progress[0], progress[2] = replication, _NOT_STARTED if cell is None else cell
        progress[1] += 1

    try:
        # The parent decides what a signal means, be it Ctrl-C or a cluster's warning of its time limit.
        for number in signal.valid_signals():
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else signal.SIG_IGN)
        exit_with(parent)
        while True:
            function, arguments = connection.recv()
            reply: tuple[Any, Exception | None]
            try:
                reply = function(*arguments, report), None
            except Exception as error:
                reply = None, error
            for stream in (sys.stdout, sys.stderr):
                stream.flush()
            connection.send(reply)
    finally:
        os._exit(1)


class Sandbox:
    def __init__(self) -> None:
        self._progress = memoryview(mmap.mmap(-1, 24)).cast("q")
        self._connection, theirs = multiprocessing.Pipe()
        parent = os.getpid()
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        with warnings.catch_warnings():
            # Other threads here only pass messages, and hold no lock that the child needs.
            warnings.filterwarnings("ignore", ".*multi-?threaded")
            self._child = os.fork()
        if not self._child:
            self._connection.close()
            _serve(theirs, self._progress, parent)
        theirs.close()
        self.alive = True

    def call(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], timeouts: Sequence[float]
    ) -> Any:
        """`function(*arguments, report)`. Each cell has its timeout, and a draw has the longest of them."""
        self._progress[0] = self._progress[2] = _NOT_STARTED
        try:
            self._connection.send((function, arguments))
            self._wait(timeouts)
            result, error = self._connection.recv()
        except (EOFError, ConnectionError):
            raise self._autopsy() from None
        except BaseException:
            self.close()
            raise
        if isinstance(error, MemoryError):
            self.close()
            raise Died(
                "MemoryError: the replication ran out of memory",
                self._replication,
                self._cell,
                from_outside=True,
            )
        if error is not None:
            raise error
        return result

    @property
    def _replication(self) -> int | None:
        return None if self._progress[0] == _NOT_STARTED else self._progress[0]

    @property
    def _cell(self) -> int | None:
        return None if self._progress[2] == _NOT_STARTED else self._progress[2]

    def _wait(self, timeouts: Sequence[float]) -> None:
        """Counts ticks and not the clock, which runs on while a machine sleeps."""
        ticks, seen = 0, self._progress[1]
        while not self._connection.poll(_TICK):
            # A process that the child started may hold the connection open after its death.
            if os.waitid(os.P_PID, self._child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                raise EOFError
            ticks, seen = ticks + 1 if self._progress[1] == seen else 0, self._progress[1]
            timeout = max(timeouts) if (cell := self._cell) is None else timeouts[cell]
            if ticks * _TICK > timeout and self._replication is not None:
                raise Died(timeout_message(timeout), self._replication, cell)

    def _autopsy(self) -> Died:
        status = self.close()
        if status >= 0:
            return Died(
                f"Crash: the replication ended its process, with status {status}",
                self._replication,
                self._cell,
            )
        if -status == signal.SIGKILL:
            return Died(
                "Crash: the process was killed, most likely for lack of memory",
                self._replication,
                self._cell,
                True,
            )
        name = signal.Signals(-status).name
        # Nobody's code asks for these.
        replication = (
            None if -status in (signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU) else self._replication
        )
        return Died(f"Crash: the process ended with {name}", replication, self._cell)

    def close(self) -> int:
        """Returns the child's exit status, which is negative for a signal."""
        if not self.alive:
            return 0
        self.alive = False
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._child, signal.SIGKILL)
        self._connection.close()
        return os.waitstatus_to_exitcode(os.waitpid(self._child, 0)[1])
