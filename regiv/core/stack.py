"""Several samples as one, for the estimators that take them so. stacking.py says how."""

from collections.abc import Sequence

import numpy as np

from regiv.core.blocks import blocks, samples_in_a_stack
from regiv.core.grids import Array
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import Unlike, common

_WITH_COLUMNS = ("z", "w", "controls")


def _kind(sample: Sample) -> object:
    """Equal for samples that can be stacked: plain independent rows, in arrays of the same shapes."""
    is_plain = sample.weights is None and sample.cluster is None and sample.absorb is None
    if not is_plain or sample.lags or sample.represents or sample.categorical:
        return id(sample)
    w, controls = sample.w, sample.controls
    return sample.z.shape, w is not None and w.shape, controls is not None and controls.shape


class Stack(Sample):
    """y is (samples, rows). z, w and the controls are (samples, rows, columns)."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        labels: dict[object, int] = {}
        common(np.array([labels.setdefault(_kind(sample), len(labels)) for sample in samples]))
        own, first = vars(self), samples[0]
        own.update(y=np.array([sample.y for sample in samples]), quadrature=first.quadrature, extra={})
        for name in _WITH_COLUMNS:
            if getattr(first, name) is not None:
                shape = len(samples), *as_columns(getattr(first, name)).shape
                own[name] = np.array([getattr(sample, name) for sample in samples]).reshape(shape)

    @property
    def exogenous(self) -> bool:
        if self.w is None or self.w.shape != self.z.shape:
            return self.w is None
        return bool(common((self.w == self.z).all(axis=(1, 2))))

    def mean(self, values: Array) -> Array:
        mean: Array = values.mean(axis=1)
        return mean

    def blocks(self, width: int) -> list[slice]:
        """A stack is one block, which takes all the rows of all its samples."""
        count, rows = self.y.shape
        most = samples_in_a_stack(rows * width) if len(blocks(rows, width)) == 1 else 1
        if count > most:
            raise Unlike(np.arange(count) * -(-count // most) // count)
        return [slice(None)]
