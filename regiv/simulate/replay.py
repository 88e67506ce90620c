"""One replication by itself: its data, or its estimate with a full traceback."""

import faulthandler
import math

from regiv.core.sample import Sample
from regiv.core.validation import check_whole
from regiv.simulate.cell import Cell
from regiv.simulate.execution.sandbox import Died
from regiv.simulate.execution.worker import call, close_sandbox, single_threaded
from regiv.simulate.plan import prepare
from regiv.simulate.replicate import Job, Report, Row, draw


def sample(cell: Cell, replication: int = 0) -> Sample:
    """The data that this `replication` of the `cell` sees."""
    check_whole("replication", replication, 0)
    with single_threaded():
        return draw(cell.dgp, cell.n, cell.stream_key(), int(replication))


def _dumping_tracebacks(job: Job, replication: int, report: Report) -> None:
    faulthandler.enable(2)
    job.run([replication], report)


def replay(cell: Cell, replication: int, timeout: float | None = None) -> Row:
    """Run this `replication` of the `cell` here, so that its error arrives with a full traceback.

    Returns what would be stored, by column. One that crashes, or passes `timeout` seconds, is tried in
    another process and raises a RuntimeError here.
    """
    check_whole("replay", replication, 0)
    try:
        (plan,) = prepare([cell], timeout=timeout)
        if plan.payload.isolated:
            call(_dumping_tracebacks, plan.payload, int(replication), timeout or math.inf)
    except Died as death:
        raise RuntimeError(death.cause) from None
    finally:
        close_sandbox()
    job: Job = plan.payload.content()
    with single_threaded():
        return job.replicate_by_itself(int(replication))
