"""B-spline features of a fixed dimension, for sieve two-stage least squares."""

import numpy as np
import scipy

from regiv.core.blocks import Part
from regiv.core.features import Features, LinearMap, Offers, Rows
from regiv.core.grids import Array
from regiv.core.rounding import varies
from regiv.core.sample import Sample, as_columns
from regiv.core.validation import InputError
from regiv.core.whitening import PrincipalComponents
from regiv.estimators.operators.two_stage.columns import Regressors

_MOST_CATEGORIES = 200


class BSplines:
    """On the range of `values`, with knots that are evenly spaced or at its quantiles."""

    def __init__(self, values: Array, degree: int, segments: int, knots: str) -> None:
        shares = np.linspace(0, 1, segments + 1)
        even = values.min() + np.ptp(values) * shares
        breaks = np.unique(even if knots == "uniform" else np.quantile(values, shares))
        self.count = len(breaks) - 1 + degree
        self._splines = scipy.interpolate.BSpline(np.pad(breaks, degree, "edge"), np.eye(self.count), degree)

    def __call__(self, points: Array, order: int = 0) -> Array:
        return np.asarray(self._splines(points, order))


class _Indicators:
    def __init__(self, levels: Array) -> None:
        self._levels, self.count = levels, len(levels)

    def __call__(self, points: Array) -> Array:
        return np.equal.outer(points, self._levels).astype(float)


def _whitening(gram: Array) -> Array:
    """Makes features with this second moment orthonormal, and drops what is collinear."""
    components = PrincipalComponents(gram, standardise=True)
    return components.whitening(1e-12 * components.variances[-1])


class SieveFeatures(Features):
    """a is splines in z and b splines in each instrument, both with the controls and made orthonormal.

    The singular values of K are then canonical correlations, and inverting it is two-stage least squares.
    """

    offers = Offers(derivative=True, controls=True, roughness=True, fixed_effects=True)

    def __init__(self, sample: Sample, of_z: tuple[int, int], of_w: tuple[int, int], knots: str) -> None:
        """`of_z` and `of_w` are a degree and a count of segments."""
        if sample.z.ndim > 1 or sample.represents:
            raise InputError("estimator=series takes one scalar regressor; use guided or tikhonov")
        if not varies(sample.z):
            raise InputError("z is constant, so it cannot explain y")
        if sample.controls is not None or sample.absorb is not None:
            # This refuses collinear columns, among which least squares would share the effect out.
            Regressors(sample, as_columns((sample.z - sample.mean(sample.z)) / sample.z.std()), np.asarray, 1)
        self.sample, self.exogenous = sample, sample.exogenous
        self._splines = BSplines(sample.z, *of_z, knots)
        self._w = as_columns(sample.instruments)
        self._of_w = [self._basis(position, of_w, knots) for position in range(self._w.shape[1])]
        controls = np.empty((len(sample.y), 0)) if sample.controls is None else as_columns(sample.controls)
        self._control_means = sample.mean(controls)
        self._controls = controls - self._control_means
        self.width = self._splines.count + sum(basis.count for basis in self._of_w) + 2 * controls.shape[1]
        self._y, self._within = sample.within(sample.y.__getitem__), sample.within(self._side_by_side)
        raw = map(self._raw, sample.parts(self.width))
        grams = zip(*((a.T @ a, b.T @ b) for a, b in raw), strict=True)
        self._to_a, self._to_b = (_whitening(np.sum(own, axis=0) / len(sample.y)) for own in grams)

    def _basis(self, position: int, of_w: tuple[int, int], knots: str) -> BSplines | _Indicators:
        column = self._w[:, position]
        levels = np.unique(column)
        if position in self.sample.categorical and len(levels) > _MOST_CATEGORIES:
            raise InputError(f"w has {len(levels):,} categories; the limit is {_MOST_CATEGORIES}")
        if position in self.sample.categorical or len(levels) <= sum(of_w):
            return _Indicators(levels)
        return self._splines if self.exogenous else BSplines(column, *of_w, knots)

    def _side_by_side(self, part: Part) -> Array:
        controls = self._controls[part]
        of_w = [basis(column) for basis, column in zip(self._of_w, self._w[part].T, strict=True)]
        return np.hstack([self._splines(self.sample.z[part]), controls, *of_w, controls])

    def _raw(self, part: Part) -> list[Array]:
        """a and b."""
        weighed = self.sample.weigh(self._within(part), part)
        return np.hsplit(weighed, [self._splines.count + self._controls.shape[1]])

    @property
    def dimension(self) -> int:
        """That of the span of a in this sample."""
        return int(self._to_a.shape[1])

    def rows(self, part: Part) -> Rows:
        a, b = self._raw(part)
        return Rows(self.sample.weigh(self._y(part), part), a @ self._to_a, b @ self._to_b)

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        count = self._splines.count
        curve = self._splines(np.ravel(points)) @ self._to_a[:count]
        if controls is None:
            return LinearMap(curve)
        return LinearMap(curve + (as_columns(controls) - self._control_means) @ self._to_a[count:])

    def derivative(self, points: Array, axis: int = 0) -> LinearMap:
        return LinearMap(self._splines(np.ravel(points), 1) @ self._to_a[: self._splines.count])

    def control_effects(self) -> LinearMap:
        return LinearMap(self._to_a[self._splines.count :])
