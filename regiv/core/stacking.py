"""Arithmetic on many small samples at once, since for them numpy's cost per call exceeds the arithmetic.

A stack of samples goes through the same code as one sample, with one more axis in front of every array. Where
the data decide a shape or a branch, as a rank does, the code asks for the `common` answer. If the samples
disagree, the stack is divided and each part starts again.
"""

from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regiv.core.adapters import Adapter
from regiv.core.grids import Array

PerSample: TypeAlias = Any
"""A number; for a stack, an array with one for each sample."""
Some: TypeAlias = EllipsisType | NDArray[np.bool_]
"""An index that takes all the samples, or marks some of a stack's."""


class Unlike(Exception):
    """The samples of a stack cannot go on together. Those with equal `labels` can."""

    def __init__(self, labels: ArrayLike) -> None:
        self.labels = np.asarray(labels)

    def groups(self) -> list[tuple[int, ...]]:
        """The positions of the samples in each."""
        return [tuple(np.flatnonzero(self.labels == label).tolist()) for label in np.unique(self.labels)]


def common(values: PerSample) -> int:
    """The whole number, or the truth value, on which all the samples agree."""
    if not getattr(values, "ndim", 0):
        return int(values)
    if (values != values[0]).any():
        raise Unlike(values)
    return int(values[0])


def groups_of(labels: PerSample) -> list[tuple[int, Some]]:
    """Each label with the samples that have it, for work that costs less than starting again."""
    if not np.ndim(labels):
        return [(int(labels), ...)]
    return [(label, labels == label) for label in np.unique(labels).tolist()]


def picked(values: PerSample, some: Some) -> Array:
    """Theirs, laid out alike for a stack and for one sample, since the layout decides the last bits."""
    return np.asarray(np.asarray(values)[some], order="C")


def by_groups(labels: PerSample, function: Callable[[int, Some], Sequence[PerSample]]) -> list[Array]:
    """What `function` gives for each of the `groups_of` the labels, in the order of the samples."""
    if not np.ndim(labels):
        return list(function(int(labels), ...))
    # A stable sort of the labels is the order in which the groups come.
    places = np.argsort(np.argsort(labels, stable=True))
    answers = zip(*(function(*group) for group in groups_of(labels)), strict=True)
    return [np.concatenate(own)[places] for own in answers]


def one_at_a_time(matrix: Array) -> None:
    """What follows takes no stack, so this divides one if `matrix` is a stack's."""
    if matrix.ndim > 2:
        raise Unlike(range(len(matrix)))


def is_built_in(part: object) -> bool:
    return not isinstance(part, Adapter) and type(part).__module__.startswith("regiv.")


def takes_stacks(part: object) -> bool:
    """Only regiv's own classes are handed stacks. A user's subclass may override what a stack would skip."""
    return is_built_in(part) and getattr(part, "takes_stacks", False)


def times(matrix: Array, vector: Array) -> Array:
    """matrix @ vector, for each sample. A matrix in single precision is not widened, which costs more."""
    if matrix.dtype == np.float32 != vector.dtype:
        unit = np.abs(vector).max(axis=-1, keepdims=True, initial=1e-300)
        return np.asarray(unit * times(matrix, (vector / unit).astype(np.float32)))
    products: Array = (matrix @ vector[..., None])[..., 0]
    return products


def quadratic_form(matrix: Array, vector: Array) -> PerSample:
    """vector' matrix vector, for each sample."""
    return np.vecdot(vector, times(matrix, vector))


def in_a_column(values: PerSample) -> Array:
    """So that each sample's number broadcasts against its vectors."""
    return np.asarray(values)[..., None]


def in_a_matrix(values: PerSample) -> Array:
    """And against its matrices."""
    return np.asarray(values)[..., None, None]


def per_sample(values: ArrayLike) -> PerSample:
    """Python's own number, unless they are a stack's."""
    array = np.asarray(values)
    return array if array.ndim else array.item()


def count_leading(passes: ArrayLike) -> PerSample:
    """How many pass before the first that fails."""
    return per_sample(np.asarray(passes).cumprod(axis=-1).sum(axis=-1))


def diagonal_matrix(diagonal: Array) -> Array:
    matrix: Array = diagonal[..., None] * np.eye(diagonal.shape[-1])
    return matrix


def each_column(columns: Array) -> Array:
    """To iterate over."""
    return np.moveaxis(columns, -1, 0)


def padded(values: Array, size: int) -> Array:
    """With zeros, along the last axis."""
    longer = np.zeros((*values.shape[:-1], size))
    longer[..., : values.shape[-1]] = values
    return longer
