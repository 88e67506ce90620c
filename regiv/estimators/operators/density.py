"""The paper's operator: K has the kernel density estimate of (Z, W) as its integral kernel."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from regiv.core.blocks import Part, blocks
from regiv.core.features import Features, LinearMap, Offers, Rows
from regiv.core.grids import Array, interpolation_matrix, spread_nodes
from regiv.core.sample import Sample
from regiv.core.validation import InputError, check_choice, check_positive, check_whole
from regiv.inference.decomposition import cross_moments

_MAX_NODES = 1000
# Enough for a curve within about 2e-4 of the exact integrals'. W needs fewer, as it is never interpolated.
_NODES_PER_BANDWIDTH = {"z": 1.6, "w": 1.1}
_FEWEST_NODES = {"z": 20, "w": 14}


@dataclass(frozen=True)
class Density:
    """Gaussian bumps at Z and at W, integrated over [0, 1], or over the range of data that leave it.

    `bandwidth_z` and `bandwidth_w` are `bandwidth_factor` * sd * n^(-1/5) unless given.
    `nodes`, the quadrature's count,
    grows with range / bandwidth unless given. `project` removes the direction of the estimated density
    of Z, and the mean of Y, as the paper's theorem on extreme nonidentification needs.
    """

    bandwidth_factor: float = 1.06
    bandwidth_z: float | None = None
    bandwidth_w: float | None = None
    nodes: int | None = None
    project: bool = False

    takes_curves: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name in ("bandwidth_factor", "bandwidth_z", "bandwidth_w"):
            check_positive(f"operator.{name}", getattr(self, name))
        if self.nodes is not None:
            check_whole("operator.nodes", self.nodes, 2, _MAX_NODES)
        check_choice("operator.project", self.project, [False, True])

    def features(self, sample: Sample, grid: Array) -> "DensityFeatures":
        return DensityFeatures(_Stack([sample], self, grid), 0)

    def features_together(self, samples: Sequence[Sample], grid: Array) -> list["DensityFeatures"]:
        """For samples of one size."""
        if any(sample.weights is not None for sample in samples):
            return [self.features(sample, grid) for sample in samples]
        stack = _Stack(samples, self, grid)
        return [DensityFeatures(stack, index) for index in range(len(samples))]


def _silverman(values: Array, weights: Array | None) -> Array:
    """sd * n^(-1/5) for each row of values. Under weights, n is Kish's effective size."""
    if weights is None:
        return np.asarray(values.std(axis=1, ddof=1) * values.shape[1] ** -0.2)
    size = len(weights) / np.mean(weights**2)
    deviations = values - np.average(values, axis=1, weights=weights, keepdims=True)
    variances = np.average(deviations**2, axis=1, weights=weights) * size / (size - 1)
    return np.asarray(np.sqrt(variances) * size**-0.2)


class _Bumps:
    """The kernel around each value, at the nodes, times the roots of their weights. A row is a sample."""

    def __init__(
        self,
        name: str,
        values: Array,
        operator: Density,
        row_weights: Array | None,
        span: Array | None = None,
    ) -> None:
        low, high = values.min(axis=1), values.max(axis=1)
        if np.any(low == high):
            raise InputError(f"{name} is constant, so it has no density")
        if span is not None:
            low, high = np.minimum(low, span[0]), np.maximum(high, span[-1])
        inside = (low >= 0) & (high <= 1)
        start, length = np.where(inside, 0, low), np.where(inside, 1, high - low)
        self.ranges = list(zip(start.tolist(), length.tolist(), strict=True))
        silverman = operator.bandwidth_factor * _silverman(values, row_weights)
        bandwidths = getattr(operator, f"bandwidth_{name}") or silverman
        # Even, so that more samples of a batch have the same count.
        needed = np.maximum(
            2 * np.ceil(_NODES_PER_BANDWIDTH[name] * length / bandwidths / 2), _FEWEST_NODES[name]
        )
        self.counts = [int(operator.nodes or count) for count in needed.tolist()]
        if max(self.counts) > _MAX_NODES:
            raise InputError(
                f"{name} spans {np.max(length / bandwidths):.0f} bandwidths, which needs more than "
                f"{_MAX_NODES} nodes; raise operator.bandwidth_{name} or use operator=conditional"
            )
        self._stretch = length / bandwidths / math.sqrt(2)
        self._heights = self._stretch / np.sqrt(np.pi * length)
        # Single precision is three times as fast here, and its error is a thousandth of the quadrature's.
        self._values = ((values - start[:, None]) * (self._stretch / length)[:, None]).astype(np.float32)

    def __call__(self, samples: list[int], part: Part) -> Array:
        """(samples, rows, nodes), for samples with one count of nodes."""
        nodes, weights = spread_nodes(self.counts[samples[0]])
        centres = (self._stretch[samples, None] * nodes).astype(np.float32)
        log_sizes = np.log(self._heights[samples, None] * np.sqrt(weights)).astype(np.float32)
        # Each value less each centre, as a product (1, -centre) (value, 1)': the same to the last bit as
        # broadcasting, and three times as fast.
        values = self._values[:, part][samples]
        rows = np.ones((len(samples), 2, values.shape[1]), np.float32)
        columns = np.ones((*centres.shape, 2), np.float32)
        rows[:, 0], columns[:, :, 1] = values, -centres
        bumps: Array = columns @ rows
        np.square(bumps, out=bumps)
        # Further out the kernel is nothing, and would only make subnormal numbers, which are slow.
        np.clip(bumps, 0, 35, out=bumps)
        np.subtract(log_sizes[:, :, None], bumps, out=bumps)
        return np.exp(bumps, out=bumps).mT


class _Stack:
    """Samples of one size. One that has weights stands alone."""

    def __init__(self, samples: Sequence[Sample], operator: Density, grid: Array) -> None:
        if any(s.z.ndim > 1 or s.instruments.ndim > 1 or s.controls is not None for s in samples):
            raise InputError(
                "operator=density takes one regressor, one instrument and no controls; "
                "use operator=conditional, or covariance for curves"
            )
        self.samples = samples
        weights = samples[0].relative_weights
        self.y = np.array([sample.y for sample in samples])
        self.z = _Bumps("z", np.array([sample.z for sample in samples]), operator, weights, grid)
        self.w = _Bumps("w", np.array([sample.instruments for sample in samples]), operator, weights)
        self._removed: list[Array] = []
        if operator.project:
            self.y -= np.average(self.y, axis=1, weights=weights, keepdims=True)
            shares = np.ones(self.y.shape[1]) if weights is None else weights
            for index, count in enumerate(self.z.counts):
                parts = blocks(self.y.shape[1], count)
                density = np.sum([shares[part] @ self.z([index], part)[0] for part in parts], axis=0)
                self._removed.append(density / np.linalg.norm(density))

    def rows(self, samples: list[int], part: Part) -> Rows:
        a = self.z(samples, part)
        if self._removed:
            direction = np.array([self._removed[index] for index in samples])[:, None]
            a = a - (a @ direction.mT) * direction
        rows = self.y[:, part][samples], a, self.w(samples, part)
        if self.samples[0].weights is None:
            return Rows(*rows)
        y, a, b = (self.samples[0].weigh(values[0], part)[None] for values in rows)
        return Rows(y, a, b)

    @cached_property
    def cross_moments(self) -> dict[int, Array]:
        """By sample. Those with the same counts of nodes are done at once."""
        alike: dict[tuple[int, int], list[int]] = {}
        for index, counts in enumerate(zip(self.z.counts, self.w.counts, strict=True)):
            alike.setdefault(counts, []).append(index)
        moments: dict[int, Array] = {}
        for counts, indexes in alike.items():
            rows = (self.rows(indexes, part) for part in blocks(self.y.shape[1], sum(counts)))
            moments.update(zip(indexes, cross_moments(rows), strict=True))
        return moments


class _StackedFeatures(Features):
    """Their rows have a first axis for the samples. They serve only to choose alpha."""

    def __init__(self, stack: _Stack, indexes: list[int], width: int) -> None:
        self._stack, self._indexes, self.sample, self.width = stack, indexes, stack.samples[indexes[0]], width

    def rows(self, part: Part) -> Rows:
        return self._stack.rows(self._indexes, part)

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        raise TypeError("a stack of samples has no one curve")


class DensityFeatures(Features):
    offers = Offers(norm=True)

    def __init__(self, stack: _Stack, index: int) -> None:
        self._stack, self._index, self.sample = stack, index, stack.samples[index]
        self.width = stack.z.counts[index] + stack.w.counts[index]

    @property
    def stacks_with(self) -> Hashable:
        """Features for which this is equal can be `stacked`. Dependent rows cannot."""
        if self.sample.cluster is not None or self.sample.lags or self.sample.represents:
            return None
        return self._stack, self._stack.z.counts[self._index], self.width

    def stacked(self, all_features: Sequence["DensityFeatures"]) -> Features:
        return _StackedFeatures(self._stack, [own._index for own in all_features], self.width)

    def rows(self, part: Part) -> Rows:
        y, a, b, *_ = self._stack.rows([self._index], part)
        return Rows(y[0], a[0], b[0])

    def cross_moments(self) -> Array:
        return self._stack.cross_moments[self._index]

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        bumps = self._stack.z
        return LinearMap(interpolation_matrix(bumps.counts[self._index], points, *bumps.ranges[self._index]))
