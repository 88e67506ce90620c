"""The worker processes of one run, which all import one copy of the user's modules."""

import atexit
import contextlib
import itertools
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self, TypeVar

from regiv.core.validation import RunStopped
from regiv.simulate.execution.deaths import Died
from regiv.simulate.execution.payload import Payload
from regiv.simulate.execution.process import Limits, Worker
from regiv.simulate.execution.serve import run_here
from regiv.simulate.execution.sources import Source, read_sources
from regiv.simulate.identity.settings import digest
from regiv.simulate.steps import Report, Step

Result = TypeVar("Result")

# Thread limits and warning filters belong to the whole process, and dask may run threads.
_one_at_a_time = threading.RLock()
_SECONDS_KEPT = 2
# A worker holds on to all that it has been sent.
_CALLS_KEPT = 500


class Workers:
    """They are started as threads need them, and end when this is closed.

    Users' code always runs in one. regiv's own runs in the calling process, unless `always` is set.
    """

    def __init__(self, sources: Mapping[str, Source] | None = None, always: bool = False) -> None:
        self.sources, self.always = dict(sources or {}), always
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock, self._is_closed, self._last_used = threading.Lock(), False, time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def payload(self, content: object) -> Payload:
        """Of objects of this process. The files of their modules are read now, unless they have been."""
        payload = Payload(content)
        self.sources = read_sources(payload.modules) | self.sources
        return payload

    @property
    def steps(self) -> list[Step]:
        return [worker.step for worker in list(self._busy)]

    @property
    def idle_seconds(self) -> float:
        return 0.0 if self._busy else time.monotonic() - self._last_used

    def call(
        self,
        function: Callable[[Any, Any, Report], Result],
        payloads: Sequence[Payload],
        argument: Any = None,
        limits: Sequence[Limits] = (Limits(),),
    ) -> Result:
        """`function(the payloads' contents, argument, report)`. It raises `Died` if that ends its process."""
        result: Result
        if not (self.always or any(payload.has_users_code for payload in payloads)):
            with _one_at_a_time:
                result = run_here(function, payloads, argument, lambda replication, cell: None)
            return result
        worker, is_sound = self._take(), False
        try:
            result = worker.call(function, payloads, argument, limits, self.sources)
            is_sound = True
        except Exception as error:
            is_sound = not isinstance(error, Died | RunStopped)
            self._check_open()
            raise
        finally:
            self._give_back(worker, is_sound)
        return result

    def _check_open(self) -> None:
        if self._is_closed:
            raise RunStopped("the run has ended")

    def _take(self) -> Worker:
        with self._lock:
            self._check_open()
            worker = self._idle.pop() if self._idle else Worker()
            self._busy.add(worker)
        return worker

    def _give_back(self, worker: Worker, is_sound: bool) -> None:
        with self._lock:
            self._busy.discard(worker)
            self._last_used = time.monotonic()
            if is_sound and not self._is_closed:
                self._idle.append(worker)
                return
        worker.kill()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._busy:
                worker.kill()
        self.rest()

    def rest(self) -> None:
        """Ends those that are idle, as before a long time in which none is needed."""
        with self._lock:
            idle, self._idle = self._idle, []
        for worker in idle:
            worker.dismiss()
        for worker in idle:
            worker.close()


class _Kept:
    """Workers outlast a single call by a moment, so that a loop of such calls starts one process."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._workers, self._inherited = Workers(), ""
        self._calls = itertools.count(1)
        self._timer = threading.Timer(0, self.close)
        atexit.register(self.close)

    @contextlib.contextmanager
    def workers_for(self, content: object) -> Iterator[Workers]:
        sources = read_sources(Payload(content).modules)
        environment = [os.getcwd(), dict(os.environ), list(map(str, sys.path))]
        inherited = digest([*environment, digest(pickle.dumps(sorted(sources.items())))])
        with self._lock:
            self._timer.cancel()
            if inherited != self._inherited or next(self._calls) % _CALLS_KEPT == 0:
                self.close()
                self._workers, self._inherited = Workers(sources), inherited
            try:
                yield self._workers
            finally:
                self._timer = threading.Timer(_SECONDS_KEPT, self.close)
                self._timer.daemon = True
                self._timer.start()

    def close(self) -> None:
        with self._lock:
            self._workers.close()
            self._inherited = ""


kept = _Kept()
