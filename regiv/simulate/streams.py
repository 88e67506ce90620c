"""Each replication's random numbers, which depend on its index and the cell's key alone."""

import hashlib
import random
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence
from numpy.typing import NDArray

Result = TypeVar("Result")


class _Seed(ISpawnableSeedSequence):
    """A generator's state as a hash of a label. numpy's own SeedSequence takes four times as long."""

    def __init__(self, label: str) -> None:
        self._label, self._children = label, 0

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> NDArray[Any]:
        return np.frombuffer(hashlib.shake_128(self._label.encode()).digest(8 * n_words), dtype, n_words)

    def spawn(self, n_children: int) -> list["_Seed"]:
        first, self._children = self._children, self._children + n_children
        return [_Seed(f"{self._label}/{child}") for child in range(first, self._children)]


def stream(key: str, replication: int, user: str = "design") -> np.random.Generator:
    """`key` stands for the seed, the design and n; nothing else may enter."""
    return np.random.Generator(np.random.PCG64(_Seed(f"{key}/{replication}/{user}")))  # type: ignore[arg-type]


def seed_global_generators(key: str, replication: int, user: str) -> None:
    """For code that draws from `np.random`, `random` or PyTorch, and not from the generator given."""
    label = f"{key}/{replication}/{user}/global"
    np.random.seed(_Seed(label).generate_state(4).copy())
    random.seed(label)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(int(_Seed(f"{label}/torch").generate_state(1, np.uint64)[0]))


def next_global_draws() -> list[float]:
    """They show whether anything has drawn from the global generators, or seeded them."""
    torch = sys.modules.get("torch")
    return [np.random.random(), random.random(), *([float(torch.rand(()))] if torch else [])]


def seeded(key: str, replication: int, user: str, function: Callable[[], Result]) -> Result:
    """One that imports PyTorch only as it runs has found it unseeded, and runs again."""
    had_torch = "torch" in sys.modules
    seed_global_generators(key, replication, user)
    result = function()
    return result if had_torch or "torch" not in sys.modules else seeded(key, replication, user, function)
