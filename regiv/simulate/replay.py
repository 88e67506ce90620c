"""One replication by itself: its data, or its estimate with a full traceback."""

import math

from regiv.core.sample import Sample
from regiv.core.validation import check_whole
from regiv.core.waiting import waiting_for
from regiv.results.store.rows import Row
from regiv.simulate.cell import Cell
from regiv.simulate.execution.deaths import Died
from regiv.simulate.execution.process import Limits
from regiv.simulate.execution.workers import Workers, kept
from regiv.simulate.plan import prepare
from regiv.simulate.planner import Plan
from regiv.simulate.replicate import draw_by_itself, replicate_by_itself
from regiv.simulate.samples import Samples


def sample(cell: Cell, replication: int = 0) -> Sample:
    """The data that this `replication` of the `cell` sees."""
    check_whole("replication", replication, 0)
    with kept.workers_for(cell.dgp) as workers:
        samples = workers.payload(Samples(cell.dgp, cell.n, cell.settings().stream_key))
        try:
            with waiting_for(lambda: f"the sample of replication {replication}"):
                return workers.call(draw_by_itself, [samples], int(replication)).sample
        except Died as death:
            raise RuntimeError(death.cause) from None


def replay_in(workers: Workers, plan: Plan, replication: int, timeout: float = math.inf) -> Row:
    try:
        with waiting_for(lambda: f"replication {replication} of {plan.name}"):
            return workers.call(replicate_by_itself, [plan.samples, plan.job], replication, [Limits(timeout)])
    except Died as death:
        raise RuntimeError(death.cause) from None


def replay(cell: Cell, replication: int, timeout: float | None = None) -> Row:
    """Run this `replication` of the `cell`, and raise its error with a full traceback.

    Returns what would be stored, by column. One that crashes, or passes `timeout` seconds, raises a
    RuntimeError.
    """
    check_whole("replay", replication, 0)
    limit = timeout or math.inf
    with kept.workers_for(cell) if limit == math.inf else Workers(always=True) as workers:
        (plan,) = prepare([cell], workers, timeout=limit)
        return replay_in(workers, plan, int(replication), limit)
