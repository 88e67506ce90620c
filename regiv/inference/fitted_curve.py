"""A fitted model: phi at any points, and differences of it, under any restriction on its shape."""

import dataclasses
import math

import numpy as np

from regiv.core.blocks import blocks
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError
from regiv.inference.bands.honest import Honest
from regiv.inference.estimands import weighted_sums
from regiv.inference.estimate import Band, Estimate, Estimator, Interval, Request
from regiv.inference.estimate_checks import checked
from regiv.inference.shapes.restrictions import Shape, ShapedCurve, weighted_points

_SLOPE = "average_derivative"


class Model:
    """`estimate` is the estimator's answer to `request`."""

    def __init__(self, sample: Sample, estimator: Estimator, request: Request) -> None:
        self.sample, self._estimator, self.request = sample, estimator, request
        self.estimate = self._ask(request)
        if not len(self.estimate.curve):
            raise InputError("estimator: it gives no curve, so it serves only in a study")

    def _ask(self, request: Request) -> Estimate:
        try:
            return checked(self._estimator.fit(self.sample, request), request)
        except FloatingPointError as error:
            raise InputError(f"estimator: {error}") from None

    def values(self, points: Array, controls: Array | None = None) -> Array:
        """For scalar regressors. An estimator that returns only a curve is asked again, on a grid."""
        if (fitted := self.estimate.fitted) is None:
            grid, position = np.unique(points, axis=0, return_inverse=True)
            return self._ask(Request(grid, level=self.request.level)).curve[position.ravel()]
        features = fitted.features
        maps = (
            features.at(points[part]) if controls is None else features.at(points[part], controls[part])
            for part in blocks(len(points), features.width)
        )
        return np.concatenate(list(map(fitted.value, maps)))

    def contrast(self, points: Array) -> tuple[float, Interval]:
        """phi at the second point less phi at the first."""
        (estimate,), fitted = np.diff(self.values(points)), self.estimate.fitted
        if fitted is None:
            return estimate, Interval(math.nan, math.nan)
        method = self.request.methods.interval if self.request.methods else None
        # The paper's intervals are for integrals of phi, and not for its values.
        method = Honest() if method is None or fitted.features.offers.norm else method
        linear_map = weighted_sums(fitted.features, points, np.array([[-1.0, 1.0]]))
        _, *ends_and_error = method.intervals(fitted, linear_map, self.request)
        return estimate, Interval(*(float(part[0]) for part in ends_and_error))


class RestrictedModel:
    """The curve nearest to a `Model`'s that has a shape, with bounds that use the shape.

    rejected: whether no such curve fits in the uniform band, or the slope has clearly the other sign. The
    bands, slopes and contrasts are then the unrestricted ones.
    """

    def __init__(self, free: Model, shape: Shape) -> None:
        self._free, self._shape, self.sample, self.request = free, shape, free.sample, free.request
        points, weights = weighted_points(self.sample.z)
        values = free.values(points)
        self._curve = None if shape.holds(points, values) else ShapedCurve(shape, points, weights, values)
        self.binds = self._curve is not None

        bands, grid = free.estimate.bands, self.request.grid
        uniform = [band for name, band in bands.items() if band[2:] == ("uniform", "curve") and name != "set"]
        self._envelope = shape.tightened(grid, uniform[0]) if uniform else Band(grid - np.inf, grid + np.inf)
        slope = free.estimate.intervals.get(_SLOPE, Interval(-math.inf, math.inf))
        lower, upper = shape.cut(np.array(slope.lower), np.array(slope.upper))
        gaps = self._envelope.lower - self._envelope.upper
        self.rejected = bool(lower > upper or np.any(gaps > 1e-9 * np.ptp(values)))
        self.estimate = self._restricted(free.estimate)

    def _band(self, band: Band, estimate: Array) -> Band:
        if band.of == "curve":
            lower, upper = (
                np.maximum(band.lower, self._envelope.lower),
                np.minimum(band.upper, self._envelope.upper),
            )
        else:
            lower, upper = self._shape.cut(band.lower, band.upper)
        # It gives way to the estimate, but never beyond where it was.
        return band._replace(
            lower=np.clip(estimate, band.lower, lower), upper=np.clip(estimate, upper, band.upper)
        )

    def _interval(self, estimate: float, interval: Interval, direction: float) -> Interval:
        """Of a slope, or of a rise over a step of this sign."""
        shape = self._shape._replace(sign=self._shape.sign * (1 if direction >= 0 else -1))
        lower, upper = shape.cut(np.array(interval.lower), np.array(interval.upper))
        return Interval(float(np.minimum(lower, estimate)), float(np.maximum(upper, estimate)), interval.se)

    def _restricted(self, free: Estimate) -> Estimate:
        estimate, grid = dataclasses.replace(free), self.request.grid
        if self._curve:
            estimate.curve = self._curve(grid)
            estimate.derivatives = (self._curve.derivative(grid),)[: len(free.derivatives)]
        if self.rejected:
            return estimate
        centres = {"curve": estimate.curve, "derivative": next(iter(estimate.derivatives), 0 * grid)}
        estimate.bands = {
            name: self._band(band, centres[band.of or "curve"]) for name, band in free.bands.items()
        }
        if _SLOPE in free.functionals.keys() & free.intervals.keys():
            slope = free.functionals[_SLOPE]
            if self._curve:
                slope = float(self.sample.mean(self._curve.derivative(self.sample.z)))
            estimate.functionals = {**free.functionals, _SLOPE: slope}
            estimate.intervals = {**free.intervals, _SLOPE: self._interval(slope, free.intervals[_SLOPE], 1)}
        return estimate

    def values(self, points: Array, controls: Array | None = None) -> Array:
        if self._curve is None:
            return self._free.values(points, controls)
        shift = 0 if controls is None else self._free.values(points, controls) - self._free.values(points)
        return self._curve(points) + shift

    def contrast(self, points: Array) -> tuple[float, Interval]:
        estimate, interval = self._free.contrast(points)
        if self.rejected:
            return estimate, interval
        (estimate,) = np.diff(self.values(points))
        return estimate, self._interval(estimate, interval, points[1] - points[0])
