"""Showing how far a run is and what it is waiting for, since nothing is stopped for being slow."""

import contextlib
import logging
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

log = logging.getLogger("regiv")

Item = TypeVar("Item")

FIRST_NOTICE_SECONDS = 10.0
SECONDS_BEFORE_A_BAR = 0.5


def progress_bar(total: int, unit: str, stage: str = "") -> "tqdm[Any]":
    """Shown in a terminal or a notebook. That of a `stage` before the replications appears if it is slow."""
    # A notebook's output is no terminal, but it redraws a line as one does.
    is_hidden = False if "ipykernel.zmqshell" in sys.modules else None
    delay = SECONDS_BEFORE_A_BAR if stage else 0
    return tqdm(total=total, desc=stage, unit=f" {unit}", disable=is_hidden, leave=False, delay=delay)


def with_progress(items: Collection[Item], unit: str, stage: str) -> Iterator[Item]:
    with progress_bar(len(items), unit, stage) as bar:
        for item in items:
            yield item
            bar.update()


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
