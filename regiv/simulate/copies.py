"""Designs whose replications would be copies of each other, which would make any table look precise."""

from collections.abc import Sequence

import numpy as np

from regiv.core.waiting import waiting_for
from regiv.simulate.dry_run import SLOW_SECONDS
from regiv.simulate.execution.deaths import Died
from regiv.simulate.execution.process import Limits
from regiv.simulate.execution.workers import Workers
from regiv.simulate.identity.settings import digest
from regiv.simulate.planner import Plan
from regiv.simulate.samples import Samples
from regiv.simulate.steps import Report

_REMEDY = "draw from the rng that sample() is given, or seed your generator from it"
ONE_SAMPLE = f"Copies: the design gives the same sample in every replication; {_REMEDY}"
OWN_GENERATOR = f"Copies: the design's own generator starts again in each process and each run; {_REMEDY}"

# A discrete design may give a few equal samples by chance.
_ENOUGH = 20


def _digests(contents: Sequence[Samples], replications: Sequence[int], report: Report) -> list[str | None]:
    """None for a sample that fails, or whose y is a constant, as that of a rare event often is."""
    found: list[str | None] = []
    for replication in replications:
        report(replication, None)
        try:
            sample = contents[0].draw_by_itself(replication).sample
        except (Exception, SystemExit):
            found.append(None)
            continue
        numbers = list(sample.numbers())
        varies = np.ptp(sample.y) or (sample.extra and any(own.size and np.ptp(own) for own in numbers))
        found.append(digest(b"".join(own.tobytes() for own in numbers)) if varies else None)
    return found


def cause_of_copies(workers: Workers, plan: Plan, limits: Limits) -> str | None:
    """Under `ONE_SAMPLE` an estimator's own random numbers may still make the replications differ."""

    def draw(replications: Sequence[int], where: Workers = workers) -> list[str | None]:
        return where.call(_digests, [plan.samples], replications, [limits])

    def start_alike(count: int) -> bool:
        """Whether two fresh processes draw the same samples, for different replications."""
        with Workers(workers.sources) as one, Workers(workers.sources) as other:
            first, second = draw(range(count), one), draw(range(count, 2 * count), other)
        return any(first) and first == second

    try:
        with waiting_for(lambda: f"samples of {plan.name}, to see that they differ"):
            if plan.drawing_seconds > SLOW_SECONDS and not start_alike(1):
                return None
            first, second, again = draw([0, 1, 0])
            if first != again:
                return OWN_GENERATOR if start_alike(3) else None
            return ONE_SAMPLE if first and first == second and set(draw(range(_ENOUGH))) == {first} else None
    except Died:
        return None
