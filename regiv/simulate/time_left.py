"""How long the rest of a run would take in one process, which decides how many are started."""

from collections.abc import Sequence

from regiv.simulate.work import Work


class TimeLeft:
    """A dry run times one sample. In a batch each may take a tenth of that, and others may take longer.

    So cells are taken to differ from their dry runs as those of the latest task of their kind did, with
    batches or without. Before the first, batches are taken to gain all that they could, since more workers
    can still be started then.
    """

    def __init__(self, work: Sequence[Work]) -> None:
        self._by_dry_runs = {False: 0.0, True: 0.0}
        self._speed_ups = {False: 1.0, True: float(max(item.plan.batch_size for item in work))}
        for item in work:
            self._by_dry_runs[item.has_batches] += item.missing() * item.seconds

    @property
    def seconds(self) -> float:
        return sum(seconds / self._speed_ups[kind] for kind, seconds in self._by_dry_runs.items())

    def take_off(self, items: Sequence[Work], replications: int) -> None:
        for item in items:
            self._by_dry_runs[item.has_batches] -= replications * item.seconds

    def learn_from(self, items: Sequence[Work], seconds: float) -> None:
        """`seconds` are what a sample took, with all these cells."""
        for kind in {item.has_batches for item in items if item.seconds}:
            self._speed_ups[kind] = sum(item.seconds for item in items) / seconds
