"""Each replication's random numbers, which depend on its index and the cell's key alone."""

import contextlib
import hashlib
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence
from numpy.typing import NDArray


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
    """For code that draws from `np.random` or `random`, and not from the generator that it is given."""
    label = f"{key}/{replication}/{user}/global"
    np.random.seed(_Seed(label).generate_state(4).copy())
    random.seed(label)


def next_global_draws() -> tuple[float, float]:
    """They show whether anything has drawn from the global generators, or seeded them."""
    return np.random.random(), random.random()


@contextlib.contextmanager
def keeping_global_generators() -> Iterator[None]:
    """The caller's own random numbers go on as if nothing had been drawn."""
    numpys, pythons = np.random.get_state(legacy=False), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpys)
        random.setstate(pythons)
