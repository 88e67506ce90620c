"""One replication by itself: its data, or its estimate with a full traceback."""

import faulthandler
import math
from collections.abc import Sequence
from typing import Any

from regiv.core.sample import Sample
from regiv.core.validation import check_whole
from regiv.simulate.cell import Cell
from regiv.simulate.execution.sandbox import Died
from regiv.simulate.execution.worker import call, close_sandbox, single_threaded
from regiv.simulate.plan import prepare
from regiv.simulate.replicate import Report, replicate, replicate_by_itself
from regiv.simulate.rows import Row
from regiv.simulate.samples import Samples


def sample(cell: Cell, replication: int = 0) -> Sample:
    """The data that this `replication` of the `cell` sees."""
    check_whole("replication", replication, 0)
    with single_threaded():
        return Samples(cell.dgp, cell.n, cell.stream_key()).draw_by_itself(int(replication))


def _dumping_tracebacks(contents: Sequence[Any], replication: int, report: Report) -> None:
    faulthandler.enable(2)
    replicate(contents[0], contents[1:], [replication], report)


def replay(cell: Cell, replication: int, timeout: float | None = None) -> Row:
    """Run this `replication` of the `cell` here, so that its error arrives with a full traceback.

    Returns what would be stored, by column. One that crashes, or passes `timeout` seconds, is tried in
    another process and raises a RuntimeError here.
    """
    check_whole("replay", replication, 0)
    try:
        (plan,) = prepare([cell], timeout=timeout)
        if plan.samples.isolated or plan.job.isolated:
            call(_dumping_tracebacks, [plan.samples, plan.job], int(replication), [timeout or math.inf])
    except Died as death:
        raise RuntimeError(death.cause) from None
    finally:
        close_sandbox()
    with single_threaded():
        return replicate_by_itself(plan.samples.content(), plan.job.content(), int(replication))
