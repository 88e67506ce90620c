"""The paper's operator: K has the kernel density estimate of (Z, W) as its integral kernel."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from regiv.core.blocks import Part
from regiv.core.features import Features, LinearMap, Offers, Rows
from regiv.core.grids import Array, interpolation_matrix, spread_nodes
from regiv.core.ranking import Ranking
from regiv.core.rounding import rounding_error
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import common, in_a_column
from regiv.core.validation import InputError, check_choice, check_positive, check_whole

_MAX_NODES = 1000
# Enough for a curve within about 2e-4 of the exact integrals'. W needs fewer, as it is never interpolated.
_NODES_PER_BANDWIDTH = {"z": 1.6, "w": 1.1}
_FEWEST_NODES = {"z": 20, "w": 14}
# Kernels that lie d bandwidths apart add up with a ripple of 2 exp(-2 pi^2 / d^2), which is 8% here. The
# estimate has that ripple too, with a peak at each value of z.
_WIDEST_GAP = 2.5
_ROWS_TRIED = 32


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
    # The count of nodes follows each sample's bandwidth.
    divides_stacks: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for name in ("bandwidth_factor", "bandwidth_z", "bandwidth_w"):
            check_positive(f"operator.{name}", getattr(self, name))
        if self.nodes is not None:
            check_whole("operator.nodes", self.nodes, 2, _MAX_NODES)
        check_choice("operator.project", self.project, [False, True])

    def takes_stacks_of(self, sample: Sample) -> bool:
        return True

    def features(self, sample: Sample, grid: Array) -> "DensityFeatures":
        return DensityFeatures(sample, self, grid)


def _silverman(values: Array, weights: Array | None) -> Array:
    """sd * n^(-1/5). Under weights, n is Kish's effective size."""
    if weights is None:
        size, deviations = values.shape[-1], values - values.mean(axis=-1, keepdims=True)
        return np.asarray(np.sqrt(in_a_column(np.vecdot(deviations, deviations)) / (size - 1)) * size**-0.2)
    size = len(weights) / np.mean(weights**2)
    deviations = values - np.average(values, weights=weights)
    variance = np.average(deviations**2, weights=weights, keepdims=True) * size / (size - 1)
    return np.asarray(np.sqrt(variance) * size**-0.2)


def _spread(values: Array, weights: Array | None) -> Array:
    """The lowest, the highest, and `_silverman`."""
    ends = values.min(axis=-1, keepdims=True), values.max(axis=-1, keepdims=True)
    return np.concatenate([*ends, _silverman(values, weights)], axis=-1)


def _has_separate_values(z: Array, bandwidth: Array | float) -> bool:
    """Whether most rows are tied at values whose kernels hardly overlap any other's."""
    first = np.sort(z[..., :_ROWS_TRIED])
    if not common((first[..., 1:] == first[..., :-1]).any(axis=-1)):
        return False
    ranking = Ranking(z)
    is_far = np.diff(ranking.distinct, prepend=-np.inf, append=np.inf) > _WIDEST_GAP * bandwidth
    return bool(common(np.vecdot(ranking.shares, is_far[..., 1:] & is_far[..., :-1]) > 0.5))


class _Bumps:
    """The kernel around each value, at the nodes, times the roots of their weights.

    The nodes lie from `start` over `length`. There are as many as are `needed`.
    """

    def __init__(
        self,
        name: str,
        values: Array,
        operator: Density,
        sample: Sample,
        span: Array | None = None,
    ) -> None:
        summary = sample.summary(f"spread of {name}", lambda: _spread(values, sample.relative_weights))
        low, high, silverman = summary[..., :1], summary[..., 1:2], summary[..., 2:]
        if np.any(high - low <= rounding_error(low, high)):
            raise InputError(f"{name} is constant, so it has no density")
        if span is not None:
            low, high = np.minimum(low, span[0]), np.maximum(high, span[-1])
        inside = (low >= 0) & (high <= 1)
        length = np.where(inside, 1, high - low)
        self.start, self.length = np.where(inside, 0, low), length
        bandwidths = getattr(operator, f"bandwidth_{name}") or operator.bandwidth_factor * silverman
        if name == "z" and _has_separate_values(values, bandwidths):
            raise InputError(
                f"z is discrete, with values more than {_WIDEST_GAP} bandwidths apart, so it has no density; "
                "use operator=conditional, or raise operator.bandwidth_z"
            )
        # Even, so that more samples of a stack have the same count.
        needed = 2 * np.ceil(_NODES_PER_BANDWIDTH[name] * length / bandwidths / 2)
        self.needed = operator.nodes or np.maximum(needed[..., 0], _FEWEST_NODES[name])
        if np.max(self.needed) > _MAX_NODES:
            raise InputError(
                f"{name} spans {np.max(length / bandwidths):.0f} bandwidths, which needs more than "
                f"{_MAX_NODES} nodes; raise operator.bandwidth_{name} or use operator=conditional"
            )
        self._values, self._stretch = values, length / bandwidths / math.sqrt(2)

    def __call__(self, part: Part) -> Array:
        """(rows, nodes)."""
        nodes, weights = spread_nodes(common(self.needed))
        heights = self._stretch / np.sqrt(np.pi * self.length)
        # Single precision is three times as fast here, and its error is a thousandth of the quadrature's.
        log_sizes = np.log(heights * np.sqrt(weights)).astype(np.float32)
        # Each value less each centre, as a product (1, -centre) (value, 1)': the same to the last bit as
        # broadcasting, and three times as fast.
        values = (self._values[part] - self.start) * (self._stretch / self.length)
        rows = np.empty((*values.shape[:-1], 2, values.shape[-1]), np.float32)
        columns = np.empty((*log_sizes.shape, 2), np.float32)
        rows[..., 0, :], rows[..., 1, :] = values, 1
        columns[..., 0], columns[..., 1] = 1, -self._stretch * nodes
        bumps: Array = columns @ rows
        np.square(bumps, out=bumps)
        # Further out the kernel is nothing, and would only make subnormal numbers, which are slow.
        np.clip(bumps, 0, 35, out=bumps)
        np.subtract(log_sizes[..., None], bumps, out=bumps)
        return np.exp(bumps, out=bumps).mT


class DensityFeatures(Features):
    offers = Offers(norm=True)

    def __init__(self, sample: Sample, operator: Density, grid: Array) -> None:
        z, w, weights = as_columns(sample.z), as_columns(sample.instruments), sample.relative_weights
        if z.shape[-1] > 1 or w.shape[-1] > 1 or sample.controls is not None:
            raise InputError(
                "operator=density takes one regressor, one instrument and no controls; "
                "use operator=conditional, or covariance for curves"
            )
        self.sample, self._y = sample, sample.y
        self._z = _Bumps("z", z[..., 0], operator, sample, grid)
        self._w = _Bumps("w", w[..., 0], operator, sample)
        # Both counts at once, so that a stack is divided only once.
        common(self._z.needed * (_MAX_NODES + 1) + self._w.needed)
        self._count = common(self._z.needed)
        self.width = self._count + common(self._w.needed)
        self._removed: Array | None = None
        if operator.project:
            self._y = sample.y - np.average(sample.y, axis=-1, weights=weights, keepdims=True)
            shares = np.ones(sample.y.shape[-1]) if weights is None else weights
            density = np.sum([shares[part] @ self._z(part) for part in sample.blocks(self.width)], axis=0)
            self._removed = (density / np.linalg.norm(density, axis=-1, keepdims=True))[..., None, :]

    def rows(self, part: Part) -> Rows:
        a = self._z(part)
        if self._removed is not None:
            a = a - (a @ self._removed.mT) * self._removed
        y, a, b = (self.sample.weigh(values, part) for values in (self._y[part], a, self._w(part)))
        return Rows(y, a, b)

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        ranges = list(zip(self._z.start.ravel().tolist(), self._z.length.ravel().tolist(), strict=True))
        if len(set(ranges)) == 1:
            return LinearMap(interpolation_matrix(self._count, points, *ranges[0]))
        return LinearMap(np.array([interpolation_matrix(self._count, points, *own) for own in ranges]))
