"""Trying a few replications before the long work, to tell bad input from bad luck."""

import functools
import math
import time
import warnings
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from regiv.core.validation import InputError
from regiv.simulate.agreement import disagreements
from regiv.simulate.execution.payload import Payload
from regiv.simulate.execution.sandbox import Died
from regiv.simulate.execution.worker import call
from regiv.simulate.replicate import Chunk, Job, Report, as_chunk, python_signal_handlers, reraise_a_signal

# A cell whose first so many replications all fail goes no further.
PATIENCE = 50
# Fewer for those that end their process or run out of time, which may each take long.
_PATIENCE_WITH_DEATHS = 8
_SLOW_SECONDS = 1

Result = TypeVar("Result")


class Success(NamedTuple, Generic[Result]):
    replication: int
    result: Result


def _attempt(
    function: Callable[[Any, int], Result], content: Any, replication: int, report: Report
) -> Result | None:
    report(replication)
    handlers = python_signal_handlers()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(content, replication)
        except InputError as error:
            # A user's subclass might not come back from the sandbox.
            raise InputError(str(error)) from None
        except MemoryError:
            raise MemoryError from None
        except (Exception, SystemExit) as error:
            reraise_a_signal(error, handlers)
            return None


def first_success(
    name: str, payload: Payload, function: Callable[[Any, int], Result], timeout: float = math.inf
) -> Success[Result] | None:
    """None if `function(content, replication)` always raises. Bad input spoils every replication."""
    refusals, deaths = [], []
    for replication in range(PATIENCE):
        try:
            result = call(functools.partial(_attempt, function), payload, replication, timeout)
        except InputError as error:
            refusals.append(error)
        except MemoryError:
            raise InputError(f"{name}: one replication does not fit in memory; lower n") from None
        except Died as death:
            deaths.append(death.cause)
            if len(deaths) == _PATIENCE_WITH_DEATHS:
                raise InputError(
                    f"{name}: none of its first {replication + 1} replications finishes. {deaths[-1]}"
                ) from None
        else:
            if result is not None:
                return Success(replication, result)
    if len(refusals) == PATIENCE:
        raise InputError(f"{name}: {refusals[0]}")
    return None


class Trial(NamedTuple):
    """A replication that succeeds, about how many seconds one takes, and whether it gives one result."""

    sound: int
    seconds: float
    repeatable: bool


def _timed(job: Job, replication: int) -> tuple[Chunk, float]:
    start = time.perf_counter()
    row = job.replicate_by_itself(replication)
    return as_chunk([replication], [row]), time.perf_counter() - start


def _again(job: Job, replications: list[int], report: Report) -> tuple[Chunk, float]:
    start = time.perf_counter()
    return job.run(replications, report), (time.perf_counter() - start) / len(replications)


def try_out(name: str, payload: Payload, timeout: float) -> Trial | None:
    """None if the first replications all fail."""
    if (first := first_success(name, payload, _timed, timeout)) is None:
        return None
    sound, (chunk, seconds) = first
    # The first call also paid for imports and tables. Another replication before it shows any state kept.
    try:
        replications = [sound + 1, sound] if seconds < _SLOW_SECONDS else [sound]
        repeated, seconds = call(_again, payload, replications, min(timeout, patience_for(seconds)))
    except Died:
        return Trial(sound, seconds, True)
    return Trial(sound, seconds, not disagreements(chunk, repeated))


def patience_for(seconds: float) -> float:
    """The default timeout: a thousand times the usual, in whole half minutes."""
    return 30.0 * max(math.ceil(1000 * seconds / 30), 1)
