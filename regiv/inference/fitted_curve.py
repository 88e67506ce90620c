"""Any estimator's phi at any points, and weighted sums of it."""

import dataclasses
from collections.abc import Callable

import numpy as np

from regiv.core.blocks import blocks
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError
from regiv.inference.bands.honest import Honest
from regiv.inference.estimands import sum_of
from regiv.inference.estimate import Estimate, Estimator, Interval, IntervalMethod, Request
from regiv.inference.estimate_checks import checked
from regiv.inference.functionals.least_squares import LeastSquaresIntervals
from regiv.inference.weighted_sums import WeightedSum

_ROUNDING = 1e-6


class FittedCurve:
    """`estimate` is the estimator's answer to `request`, with the random numbers that `stream` makes."""

    def __init__(
        self,
        sample: Sample,
        estimator: Estimator,
        request: Request,
        stream: Callable[[], np.random.Generator],
        estimate: Estimate,
    ) -> None:
        self.sample, self.estimator, self.request = sample, estimator, request
        self.stream, self.estimate = stream, estimate

    def values(self, points: Array, controls: Array | None = None) -> Array:
        """For scalar regressors."""
        if (fitted := self.estimate.fitted) is None:
            return self._asked_again(points)
        features = fitted.features
        maps = (
            features.at(points[part]) if controls is None else features.at(points[part], controls[part])
            for part in blocks(len(points), features.width)
        )
        return np.concatenate(list(map(fitted.value, maps)))

    def derivative(self, points: Array) -> Array:
        """For one regressor, and a fit whose features offer it."""
        if (fitted := self.estimate.fitted) is None:
            raise TypeError("this estimator gives no derivative")
        return fitted.value(fitted.features.derivative(points))

    def _asked_again(self, points: Array) -> Array:
        """An estimator that returns only a curve gets the same data and random numbers, and a wider grid.

        One that is discretised on its grid then gives another curve, so its first is interpolated instead.
        """
        first_grid, curve = self.request.grid, self.estimate.curve
        grid, position = np.unique(np.concatenate([first_grid, points]), axis=0, return_inverse=True)
        of_the_curve, of_the_points = np.split(position.ravel(), [len(first_grid)])
        values = np.full(len(grid), np.nan)
        values[of_the_curve] = curve
        if np.isnan(values).any():
            request = dataclasses.replace(self.request, grid=grid, integrals={}, stream=self.stream)
            values = checked(self.estimator.fit(self.sample.copy(), request), request).curve
        if np.allclose(values[of_the_curve], curve, rtol=_ROUNDING, atol=_ROUNDING * np.ptp(curve)):
            return values[of_the_points]
        if points.ndim > 1:
            raise InputError("this estimator's surface changes with its grid, so it is known only there")
        order = np.argsort(first_grid)
        interpolated: Array = np.interp(points, first_grid[order], curve[order])
        return interpolated

    def weighted_sum(
        self, asked: WeightedSum, method: IntervalMethod | None
    ) -> tuple[float, Interval | None]:
        """Only a built-in estimator's has an interval."""
        if self.request.model_of(self.sample).has_coefficients:
            asked = WeightedSum(self.request.grid, asked.on(self.request.grid))
            estimate = float(asked.weights @ self.estimate.curve)
        else:
            estimate = float(asked.weights @ self.values(asked.points))
        if (fitted := self.estimate.fitted) is None or method is None:
            return estimate, None
        if fitted.features.offers.every_direction and isinstance(method, Honest):
            method = (
                LeastSquaresIntervals(needs_every_column=True) if self.request.roughness is None else method
            )
        request = dataclasses.replace(self.request, stream=self.stream)
        _, *ends_and_error = method.intervals(fitted, sum_of(*asked)(fitted), request)
        return estimate, Interval(*(float(part[0]) for part in ends_and_error))
