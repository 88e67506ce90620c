"""Several samples as one, for the estimators that take them so. stacking.py says how."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from regiv.core.blocks import Part, blocks
from regiv.core.grids import Array
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import Unlike, common

_WITH_COLUMNS = ("z", "w", "controls")
_IN_COMMON = ("quadrature", "intercept", "w_grid", "cluster", "lags")
# In one array of features.
_MOST_NUMBERS = 2**22


def can_be_stacked(sample: Sample) -> bool:
    """Its rows are observations of equal weight, with no fixed effects, and each cluster's are together."""
    if sample.weights is not None or sample.absorb is not None or sample.represents or sample.categorical:
        return False
    return sample.cluster is None or sample.by_cluster is None


def _kind(sample: Sample) -> object:
    """Equal for samples that can be stacked together."""
    if not can_be_stacked(sample):
        return id(sample)
    w, controls, w_grid, cluster = sample.w, sample.controls, sample.w_grid, sample.cluster
    shapes = sample.z.shape, w is not None and w.shape, controls is not None and controls.shape
    contents = w_grid is not None and w_grid.tobytes(), cluster is not None and cluster.tobytes()
    return shapes, contents, sample.intercept, sample.lags


def _numbered(kinds: Iterable[object]) -> NDArray[np.intp]:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(kind, len(numbers)) for kind in kinds])


class Stack(Sample):
    """y is (samples, rows). z, w and the controls are (samples, rows, columns)."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        common(_numbered(map(_kind, samples)))
        own, first = vars(self), samples[0]
        self._summaries: dict[str, Array] = {}
        own.update(y=np.array([sample.y for sample in samples]), extra={})
        own.update({name: getattr(first, name) for name in _IN_COMMON})
        for name in _WITH_COLUMNS:
            if getattr(first, name) is not None:
                shape = len(samples), *as_columns(getattr(first, name)).shape
                own[name] = np.array([getattr(sample, name) for sample in samples]).reshape(shape)

    def part(self, positions: Sequence[int]) -> "Stack":
        """The stack of these samples."""
        part, own, index = object.__new__(Stack), vars(self), np.array(positions)
        vars(part).update({name: own[name] for name in ("extra", *_IN_COMMON)})
        vars(part).update({name: own[name][index] for name in ("y", *_WITH_COLUMNS) if name in own})
        part._summaries = {name: values[index] for name, values in self._summaries.items()}
        return part

    def summary(self, name: str, make: Callable[[], Array]) -> Array:
        if name not in self._summaries:
            self._summaries[name] = make()
        return self._summaries[name]

    @cached_property
    def exogenous(self) -> bool:
        if self.w is None or self.w.shape != self.z.shape:
            return self.w is None
        return bool(common((self.w == self.z).all(axis=(1, 2))))

    @cached_property
    def regressors_among_instruments(self) -> NDArray[np.bool_]:
        """The one matrix that all its samples have."""
        marks: NDArray[np.bool_] = super().regressors_among_instruments
        common(_numbered(own.tobytes() for own in marks))
        return np.asarray(marks[0])

    def rows_at(self, positions: NDArray[np.intp]) -> Part:
        return cast(Part, np.s_[:, positions])

    def mean(self, values: Array) -> Array:
        mean: Array = values.mean(axis=1)
        return mean

    def blocks(self, width: int) -> list[slice]:
        """A stack is one block, which takes all the rows of all its samples."""
        count, rows = self.y.shape
        most = max(_MOST_NUMBERS // (rows * width), 1) if len(blocks(rows, width)) == 1 else 1
        if count > most:
            raise Unlike(np.arange(count) * -(-count // most) // count)
        return [slice(None)]
