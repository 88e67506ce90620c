"""A step is the draw of one sample, or one cell's estimate on it. Time limits and crashes are a step's."""

from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    """What a worker is at. `replication` is None before it starts one, and `cell` while it draws."""

    replication: int | None
    cell: int | None


Report = Callable[[int | None, int | None], None]
"""Is told of each step as it starts."""
