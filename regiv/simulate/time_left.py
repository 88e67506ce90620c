"""How long the rest of a run would take in one process, which decides how many are started."""

from collections.abc import Sequence

from regiv.simulate.work import Work


class TimeLeft:
    """A dry run times one sample by itself, and in a batch each may take a tenth of that.

    Cells that have batches are taken to gain as much as those of the latest task did. Before the first, they
    are taken to gain all that they could, since more workers can still be started then.
    """

    def __init__(self, work: Sequence[Work]) -> None:
        self._singly, self._in_batches = 0.0, 0.0
        """Both at the speed of the dry runs."""
        self._speed_up: float = max(item.plan.batch_size for item in work)
        for item in work:
            self._add(item, item.missing())

    @property
    def seconds(self) -> float:
        return self._singly + self._in_batches / self._speed_up

    def take_off(self, items: Sequence[Work], replications: int) -> None:
        for item in items:
            self._add(item, -replications)

    def learn_from(self, items: Sequence[Work], seconds: float) -> None:
        """`seconds` are what a sample took, with all these cells."""
        if any(item.has_batches and item.seconds for item in items):
            self._speed_up = sum(item.seconds for item in items) / seconds

    def _add(self, item: Work, replications: int) -> None:
        if item.has_batches:
            self._in_batches += replications * item.seconds
        else:
            self._singly += replications * item.seconds
