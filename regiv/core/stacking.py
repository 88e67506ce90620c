"""Arithmetic on many small samples at once, since for them numpy's cost per call exceeds the arithmetic."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from regiv.core.adapters import Adapter
from regiv.core.grids import Array

Item = TypeVar("Item")


def is_built_in(part: object) -> bool:
    """Only regiv's own classes are handed stacks. A user's subclass may override what a stack would skip."""
    return not isinstance(part, Adapter) and type(part).__module__.startswith("regiv.")


def in_stacks(function: Callable[..., Iterable[Item]], *arguments: Sequence[Array]) -> list[Item]:
    """Each argument has an array for each sample, and the result has an item for each.

    `function` is called once for the samples whose shapes agree, with their arrays along a first axis.
    """
    alike: dict[tuple[tuple[int, ...], ...], list[int]] = {}
    for index, shapes in enumerate(zip(*([a.shape for a in arrays] for arrays in arguments), strict=True)):
        alike.setdefault(shapes, []).append(index)
    results: dict[int, Item] = {}
    for indexes in alike.values():
        stacks = (np.array([arrays[index] for index in indexes]) for arrays in arguments)
        results.update(zip(indexes, function(*stacks), strict=True))
    return [results[index] for index in range(len(results))]
