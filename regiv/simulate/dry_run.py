"""A few replications before the long work, which show whether a cell succeeds, how fast, and repeatably."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from regiv.core.validation import InputError
from regiv.core.waiting import waiting_for
from regiv.results.store.columns import Chunk
from regiv.simulate.agreement import disagreements
from regiv.simulate.execution.deaths import Died, Stalled
from regiv.simulate.execution.process import Limits
from regiv.simulate.execution.tasks import Member, attempt
from regiv.simulate.execution.workers import Workers
from regiv.simulate.first_success import first_successes, fitting_in_memory
from regiv.simulate.planner import Plan
from regiv.simulate.replicate import Computed

SLOW_SECONDS = 1
# A first call may import or compile. Up to so long, it is worth a second to find out.
_LONGEST_WARM_UP = 5
# After so long a replication makes way for the others, and runs again after them.
LEAST_PATIENCE, LEAST_FIRST_PATIENCE = 10.0, 60.0


@dataclass
class DryRun:
    """`sound` is a replication that succeeds. `seconds` is what one takes, and `first_seconds` the first.

    computed, put_off: by replication, its chunk, or the seconds after which it was stopped.
    """

    sound: int | None = None
    seconds: float = 0.0
    first_seconds: float = 0.0
    repeatable: bool = True
    computed: dict[int, Chunk] = field(default_factory=dict)
    put_off: dict[int, float] = field(default_factory=dict)

    @property
    def always_fails(self) -> bool:
        return self.sound is None and not self.put_off


def patient_limits(timeout: float, patience: float, first_patience: float, warm_up: float = 0.0) -> Limits:
    """Nothing is put off that the user's timeout would soon end anyway."""
    patience, first_patience = (own if timeout > 2 * own else math.inf for own in (patience, first_patience))
    return Limits(timeout, patience, warm_up, first_patience)


class _Trial:
    def __init__(self, workers: Workers, plans: Sequence[Plan], limits: Limits) -> None:
        self._workers, self._plans, self._limits = workers, plans, limits
        self.found = [DryRun() for _ in plans]

    def attempt(
        self, cells: Sequence[int], replication: int, is_afresh: bool = False
    ) -> list[Computed | Died]:
        """What it computes is kept. With `is_afresh` the estimators have made no fit before."""
        plans = [self._plans[cell] for cell in cells]

        def what() -> str:
            names = [plans[step.cell].name for step in self._workers.steps if step.cell is not None]
            return f"replication {replication} of {(names or [plans[0].name])[0]}"

        with waiting_for(what), fitting_in_memory(plans[0].name):
            members = [
                Member(plan.job.unused_copy() if is_afresh else plan.job, self._limits) for plan in plans
            ]
            outcomes = attempt(self._workers, plans[0].samples, members, [replication])
        for cell, outcome in zip(cells, outcomes, strict=True):
            own = self.found[cell]
            if isinstance(outcome, Stalled):
                own.put_off[replication] = outcome.seconds
                own.seconds = own.seconds or outcome.seconds
            elif isinstance(outcome, Computed):
                if replication in own.computed and disagreements(own.computed[replication], outcome.chunk):
                    own.repeatable = False
                own.computed[replication] = outcome.chunk
                own.seconds = own.seconds if outcome.chunk["error"][0] else outcome.seconds
        return outcomes

    def judged(self, cells: list[int], replication: int) -> list[bool | InputError | Died | None]:
        """Whether each has succeeded, or else was put off; or how it failed."""
        return list(map(_judged, self.attempt(cells, replication)))


def _judged(outcome: Computed | Died) -> bool | InputError | Died | None:
    if isinstance(outcome, Died):
        return False if isinstance(outcome, Stalled) else outcome
    if outcome.chunk["error"][0]:
        return InputError(outcome.refusal) if outcome.refusal else None
    return True


def dry_runs(
    workers: Workers, plans: Sequence[Plan], timeout: float, is_thorough: bool = False
) -> list[DryRun]:
    """For cells that see the same samples. Only one that `is_thorough` repeats a slow replication."""
    patience = math.inf if is_thorough else LEAST_FIRST_PATIENCE
    trial = _Trial(workers, plans, patient_limits(timeout, patience, patience))
    found, by_sound = trial.found, dict[int, list[int]]()
    for cell, success in enumerate(first_successes([plan.name for plan in plans], trial.judged)):
        if success and success.result:
            found[cell].sound, found[cell].first_seconds = success.replication, found[cell].seconds
            by_sound.setdefault(success.replication, []).append(cell)
    for sound, cells in by_sound.items():
        cells = [cell for cell in cells if is_thorough or found[cell].seconds < _LONGEST_WARM_UP]
        if cells:
            trial.attempt(cells, sound + 1)
        # A new copy of the estimator repeats that one, which shows any state that was kept from the first.
        if warm := {
            cell: found[cell].seconds for cell in cells if is_thorough or found[cell].seconds < SLOW_SECONDS
        }:
            trial.attempt(list(warm), sound + 1, is_afresh=True)
        for cell, seconds in warm.items():
            found[cell].seconds = seconds
    return found
