"""Trying a few replications before the long work, to tell bad input from bad luck."""

import warnings
from collections.abc import Callable
from typing import TypeVar

from regiv.core.validation import InputError
from regiv.simulate.worker import single_threaded

# A cell whose first so many replications all fail goes no further.
PATIENCE = 50

Result = TypeVar("Result")


def first_success(name: str, attempt: Callable[[int], Result]) -> Result | None:
    """None if every attempt fails. Bad input shows by its persistence: it spoils every replication."""
    refusals = []
    with single_threaded(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for replication in range(PATIENCE):
            try:
                return attempt(replication)
            except InputError as error:
                refusals.append(error)
            except MemoryError:
                raise InputError(f"{name}: one replication does not fit in memory; lower n") from None
            except (Exception, SystemExit):
                continue
    if len(refusals) == PATIENCE:
        raise InputError(f"{name}: {refusals[0]}")
    return None
