"""An estimate under a restriction on its shape: its curve, its bands and its functionals."""

import dataclasses
import math

import numpy as np

from regiv.core.grids import Array
from regiv.inference.estimate import Band, Estimate, Interval, IntervalMethod
from regiv.inference.fitted_curve import FittedCurve
from regiv.inference.shapes.projection import ShapedCurve, weighted_points
from regiv.inference.shapes.restrictions import Shape
from regiv.inference.weighted_sums import WeightedSum

_SLOPE = "average_derivative"


class RestrictedCurve(FittedCurve):
    """The curve nearest to an unrestricted one that has a shape, with bounds that use the shape.

    rejected: whether no such curve fits in the uniform band, or the slope has clearly the other sign. The
    bands, slopes and contrasts are then the unrestricted ones.
    """

    def __init__(self, free: FittedCurve, shape: Shape) -> None:
        super().__init__(free.sample, free.estimator, free.request, free.stream, free.estimate)
        self.unrestricted, self._shape = free, shape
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
        if uniform or _SLOPE in free.estimate.intervals:
            self.estimate.statistics = {
                **free.estimate.statistics,
                "shape_rejection_rate": float(self.rejected),
            }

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

    def _interval(self, estimate: float, interval: Interval, direction: float | None) -> Interval:
        """It reaches to the estimate. That of a rise over a step in this `direction` keeps to its sign."""
        lower, upper = np.array(interval.lower), np.array(interval.upper)
        if direction is not None:
            shape = self._shape._replace(sign=self._shape.sign * (1 if direction >= 0 else -1))
            lower, upper = shape.cut(lower, upper)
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
        functionals, intervals = dict(free.functionals), dict(free.intervals)
        if self._curve:
            functionals |= {name: float(own @ estimate.curve) for name, own in self.request.integrals.items()}
            if _SLOPE in functionals:
                functionals[_SLOPE] = float(self.sample.mean(self._curve.derivative(self.sample.z)))
        for name in functionals.keys() & intervals.keys() & {_SLOPE, *self.request.integrals}:
            intervals[name] = self._interval(
                functionals[name], intervals[name], 1 if name == _SLOPE else None
            )
        return dataclasses.replace(estimate, functionals=functionals, intervals=intervals)

    def values(self, points: Array, controls: Array | None = None) -> Array:
        if self._curve is None:
            return self.unrestricted.values(points, controls)
        shift = (
            0
            if controls is None
            else self.unrestricted.values(points, controls) - self.unrestricted.values(points)
        )
        return self._curve(points) + shift

    def derivative(self, points: Array) -> Array:
        return (self._curve or self.unrestricted).derivative(points)

    def weighted_sum(
        self, asked: WeightedSum, method: IntervalMethod | None
    ) -> tuple[float, Interval | None]:
        estimate, interval = self.unrestricted.weighted_sum(asked, method)
        if self.rejected:
            return estimate, interval
        estimate = float(asked.weights @ self.values(asked.points))
        is_a_rise = len(asked.weights) == 2 and not asked.weights.sum()
        direction = float(asked.weights @ asked.points) if is_a_rise else None
        return estimate, self._interval(estimate, interval, direction) if interval else None
