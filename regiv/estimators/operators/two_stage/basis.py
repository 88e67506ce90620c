"""A line and splines in one or two variables, in those variables' own units."""

from functools import cached_property

import numpy as np

from regiv.core.blocks import side_by_side
from regiv.core.grids import Array
from regiv.core.sample import as_columns
from regiv.estimators.operators.two_stage.splines import Splines


class Basis:
    """The standardised variables, followed by splines in them unless `knots` is None."""

    def __init__(
        self, points: Array, weights: Array | None, knots: int | None, evenness: float = 0.0
    ) -> None:
        columns = as_columns(points)
        self.dimension = columns.shape[-1]
        self._mean = np.average(columns, axis=-2, weights=weights, keepdims=True)
        self._sd = np.sqrt(np.average((columns - self._mean) ** 2, axis=-2, weights=weights, keepdims=True))
        self._splines = None if knots is None else Splines(self.lines(points), knots, evenness)
        self.count = self.dimension + (self._splines.count if self._splines else 0)

    @property
    def _curvature_unit(self) -> Array:
        """Two variables have no common unit, so their curvature is per standard deviation."""
        return self._sd**2 if self.dimension == 1 else np.ones((1, 1))

    def lines(self, points: Array) -> Array:
        standardised: Array = (as_columns(points) - self._mean) / self._sd
        return standardised

    def at(self, points: Array) -> Array:
        x = self.lines(points)
        return side_by_side(x, self._splines(x)) if self._splines else x

    def derivative(self, points: Array, axis: int) -> Array:
        x = self.lines(points)
        slopes = np.broadcast_to(np.eye(self.dimension)[axis], x.shape)
        if self._splines:
            slopes = side_by_side(slopes, self._splines.derivative(x, axis))
        in_own_units: Array = slopes / self._sd[..., axis, None]
        return in_own_units

    @property
    def knots(self) -> Array:
        return self._mean + self._sd * self._splines.knots if self._splines else np.empty((0, self.dimension))

    def through(self, values: Array) -> Array:
        return self._splines.through(values) if self._splines else values

    @cached_property
    def roughness_axes(self) -> Array:
        return self._splines.unit_ball() * self._curvature_unit if self._splines else np.empty((0, 0))

    def unspanned(self, points: Array, axis: int | None) -> Array | None:
        if not self._splines:
            return None
        unit = self._curvature_unit[..., 0] / (1 if axis is None else self._sd[..., axis])
        return np.asarray(self._splines.squared_gap(self.lines(points), axis is not None) * unit**2)
