"""Whether two computations of the same replications agree."""

import numpy as np

from regiv.core.grids import Array
from regiv.results.store.columns import Chunk

# Of a number's or a curve's size. Single-precision kernels differ by a tenth of it between processors.
TOLERANCE = 1e-4


def _close(first: Array | float, second: Array | float, tolerance: float) -> bool:
    sizes = np.abs(np.append(first, second))
    return bool(np.allclose(first, second, 0, tolerance * sizes[np.isfinite(sizes)].max(initial=1e-9), True))


def _kind(error: str | None) -> str:
    """An error's text may hold an address or a time."""
    return (error or "").partition(":")[0]


def disagreements(stored: Chunk, fresh: Chunk, tolerance: float = TOLERANCE) -> dict[int, str]:
    """For each replication that both have and that differs, the first column in which it does."""
    found = {}
    places = {int(replication): place for place, replication in enumerate(fresh["replication"])}
    columns = [name for name in stored | fresh if name not in ("replication", "error", "warning", "seconds")]
    for here, replication in enumerate(stored["replication"].tolist()):
        if (there := places.get(replication)) is None:
            continue
        if _kind(stored["error"][here]) != _kind(fresh["error"][there]):
            found[replication] = "error"
            continue
        for name in columns:
            first, second = (
                chunk[name][row] if name in chunk else np.nan
                for chunk, row in [(stored, here), (fresh, there)]
            )
            if (np.shape(first) != np.shape(second) and name in stored and name in fresh) or not _close(
                first, second, tolerance
            ):
                found[replication] = name
                break
    return found
