"""Telling bad input, which spoils every replication, from bad luck, which spoils some."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from regiv.core.validation import InputError
from regiv.simulate.execution.deaths import Died

# A cell whose first so many replications all fail goes no further.
PATIENCE = 50
# Fewer for those that end their process or run out of time, which may each take long.
_PATIENCE_WITH_DEATHS = 8

Result = TypeVar("Result")


class Success(NamedTuple, Generic[Result]):
    replication: int
    result: Result


@contextlib.contextmanager
def fitting_in_memory(name: str) -> Iterator[None]:
    """For the first replications of regiv's own code, which no worker stands in for."""
    try:
        yield
    except MemoryError:
        raise InputError(f"{name}: one replication does not fit in memory; lower n") from None


def first_successes(
    names: Sequence[str], attempt: Callable[[list[int], int], Sequence[Result | InputError | Died | None]]
) -> list[Success[Result] | None]:
    """For each of some cells; None for one whose replications all raise.

    `attempt` runs one replication of the cells at some positions, and gives None for any that raises.
    """
    found: list[Success[Result] | None] = [None] * len(names)
    refusals: list[list[InputError]] = [[] for _ in names]
    deaths = [0] * len(names)
    for replication in range(PATIENCE):
        if not (pending := [cell for cell, success in enumerate(found) if success is None]):
            break
        for cell, outcome in zip(pending, attempt(pending, replication), strict=True):
            if isinstance(outcome, InputError):
                refusals[cell].append(outcome)
            elif isinstance(outcome, Died):
                deaths[cell] += 1
                if deaths[cell] == _PATIENCE_WITH_DEATHS:
                    none = f"none of its first {replication + 1} replications finishes"
                    raise InputError(f"{names[cell]}: {none}. {outcome.cause}")
            elif outcome is not None:
                found[cell] = Success(replication, outcome)
    for name, own in zip(names, refusals, strict=True):
        if len(own) == PATIENCE:
            raise InputError(f"{name}: {own[0]}")
    return found
