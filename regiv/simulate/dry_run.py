"""A few replications before the long work, which show whether a cell succeeds, how fast, and repeatably."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from regiv.core.validation import InputError
from regiv.simulate.agreement import disagreements
from regiv.simulate.execution.sandbox import Died
from regiv.simulate.execution.worker import Member, attempt
from regiv.simulate.first_success import first_successes
from regiv.simulate.plan import Plan
from regiv.simulate.replicate import Computed

_SLOW_SECONDS = 1


class DryRun(NamedTuple):
    """A replication that succeeds, about how many seconds one takes, and whether it gives one result."""

    sound: int
    seconds: float
    repeatable: bool


def dry_runs(plans: Sequence[Plan], timeout: float) -> list[DryRun | None]:
    """For cells that see the same samples; None for one whose first replications all fail."""
    samples = plans[0].samples

    def one_replication(cells: list[int], replication: int) -> list[Computed | InputError | Died | None]:
        outcomes = attempt(samples, [Member(plans[cell].job, timeout) for cell in cells], [replication])
        return list(map(_judged, outcomes))

    successes = first_successes([plan.name for plan in plans], one_replication)
    firsts = {cell: success for cell, success in enumerate(successes) if success}
    # The first call also paid for imports and tables. Another replication before it shows any state kept.
    repeating: dict[tuple[int, ...], list[int]] = {}
    for cell, (sound, first) in firsts.items():
        repeating.setdefault((sound + 1, sound) if first.seconds < _SLOW_SECONDS else (sound,), []).append(
            cell
        )
    found: list[DryRun | None] = [None] * len(plans)
    for replications, cells in repeating.items():
        members = [Member(plans[c].job, min(timeout, patience_for(firsts[c].result.seconds))) for c in cells]
        for cell, again in zip(cells, attempt(samples, members, replications), strict=True):
            sound, first = firsts[cell]
            again = first if isinstance(again, Died) else again
            found[cell] = DryRun(sound, again.seconds, not disagreements(first.chunk, again.chunk))
    return found


def _judged(outcome: Computed | Died) -> Computed | InputError | Died | None:
    if isinstance(outcome, Died) or not outcome.chunk["error"][0]:
        return outcome
    return InputError(outcome.refusal) if outcome.refusal else None


def patience_for(seconds: float) -> float:
    """The default timeout: a thousand times the usual, in whole half minutes."""
    return 30.0 * max(math.ceil(1000 * seconds / 30), 1)
