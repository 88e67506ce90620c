"""Saying what a run is waiting for, since by default nothing is stopped for being slow."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator

log = logging.getLogger("regiv")

FIRST_NOTICE_SECONDS = 10.0


@contextlib.contextmanager
def waiting_for(
    what: Callable[[], str], usual_seconds: Callable[[], float] = float
) -> Iterator[Callable[[], None]]:
    """Logs `what()` once the wait is long, and again each time that it doubles.

    It gives a function to call whenever there is progress, which starts the wait afresh.
    """
    ended, since = threading.Event(), [time.monotonic()]

    def watch() -> None:
        told_of, told_at = since[0], 0.0
        while not ended.wait(FIRST_NOTICE_SECONDS / 10):
            told_of, told_at = since[0], told_at if told_of == since[0] else 0.0
            waited = time.monotonic() - told_of
            if waited >= max(FIRST_NOTICE_SECONDS, 3 * usual_seconds(), 2 * told_at):
                log.warning("Still waiting for %s, after %.0f s.", what(), waited)
                told_at = waited

    def progress() -> None:
        since[0] = time.monotonic()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield progress
    finally:
        ended.set()
