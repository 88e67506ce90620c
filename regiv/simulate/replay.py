"""One replication by itself: its data, or its estimate with a full traceback."""

from regiv.core.data import Sample
from regiv.core.validation import check_whole
from regiv.simulate.cell import Cell
from regiv.simulate.plan import prepare
from regiv.simulate.replicate import Row, draw
from regiv.simulate.worker import single_threaded


def sample(cell: Cell, replication: int = 0) -> Sample:
    """The data that this `replication` of the `cell` sees."""
    check_whole("replication", replication, 0)
    with single_threaded():
        return draw(cell.dgp, cell.n, cell.stream_key(), int(replication))


def replay(cell: Cell, replication: int) -> Row:
    """Run this `replication` of the `cell` here, so that its error arrives with a full traceback.

    Returns what would be stored, by column.
    """
    check_whole("replay", replication, 0)
    job = prepare([cell])[0].shipment.job()
    with single_threaded():
        return job.replicate(int(replication))
