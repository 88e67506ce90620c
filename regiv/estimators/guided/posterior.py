"""The guided fit for one or two regressors. Given the nonlinear part, the slopes are the instrument's."""

import functools
from functools import cached_property

import numpy as np
import scipy

from regiv.core.features import Rows
from regiv.core.grids import Array
from regiv.core.stacking import (
    PerSample,
    Some,
    by_groups,
    count_leading,
    in_a_column,
    padded,
    per_sample,
    picked,
    quadratic_form,
    times,
)
from regiv.estimators.guided import constants
from regiv.estimators.guided.control_function import control_function_estimate
from regiv.estimators.guided.mixture import Mixture, updated
from regiv.estimators.guided.prior import prior_of
from regiv.estimators.operators.two_stage.scalar_regressors import ScalarFeatures
from regiv.inference.fitted import CurvaturePrior, Fitted, Pilot, Roughness
from regiv.inference.problem import Problem


class GuidedFit(Fitted):
    """For features with free slopes and some splines. Its `gain` is that of the instrument-only fit."""

    def __init__(self, problem: Problem) -> None:
        features = problem.features
        if not isinstance(features, ScalarFeatures):
            raise TypeError("the guided fit needs the features of operator=conditional")
        prior = prior_of(features)
        self._basis, self._y_variance = prior.basis, prior.y_variance
        self._control_function = estimate = control_function_estimate(features.columns, prior)
        self._residual_degrees = np.maximum(
            1 - (estimate.fitted_count + features.slopes.free) / problem.n, constants.LEAST_RESIDUAL_DEGREES
        )
        self.problem, self._to_coordinates = problem, problem.V.mT @ prior.basis

        # The noise is measured from residuals, which depend on the fit: first the regression, then this one.
        coordinates = times(self._to_coordinates, estimate.mean)
        for _ in range(constants.PASSES):
            self._mixture = self._updated(coordinates)
            theta = self._mixture.average(self._mixture.means)
            fitted = times(self._to_coordinates, theta)
            move = quadratic_form(problem.moments.regressors, fitted - coordinates)
            if np.all(is_settled := move < constants.SMALL_MOVE * estimate.noise):
                break
            coordinates = np.where(in_a_column(is_settled), coordinates, fitted)

        responses = self._mixture.average(self._mixture.responses, instrument_only=True)
        shares = np.vecdot(self._to_coordinates[..., : problem.rank, :], responses.mT)
        gain = padded(shares / problem.s[..., : problem.rank], problem.s.shape[-1])
        super().__init__(problem, gain, coefficients=times(prior.basis, theta))

    def _updated(self, coordinates: Array) -> Mixture:
        """By the trusted moments, with the noise in the residuals at these coordinates."""
        problem, estimate = self.problem, self._control_function
        trusted = count_leading(problem.trust > 0)
        most = np.max(trusted)
        scores = (
            self._corrected(rows, coordinates)[..., None] * rows.b[..., :most] for rows in problem.rows()
        )
        noise = problem.errors.variances(scores) / problem.n**2
        noise += constants.LEAST_MOMENT_NOISE * in_a_column(self._y_variance)
        operator = problem.s[..., None] * self._to_coordinates

        def of_a_group(count: int, some: Some) -> Mixture:
            mean, covariance = picked(estimate.mean, some), picked(estimate.covariance, some)
            own_noise = picked(noise[..., :count], some) / picked(problem.trust[..., :count], some)
            moments = picked(operator[..., :count, :], some), picked(problem.c[..., :count], some)
            mixture = updated(mean, covariance, picked(self._y_variance, some), *moments, own_noise)
            return mixture._replace(responses=padded(mixture.responses, problem.rank))

        return Mixture(*by_groups(trusted, of_a_group))

    def _corrected(self, rows: Rows, coordinates: Array) -> Array:
        """Residuals, scaled up for what the controls and the curve have fitted."""
        left = np.maximum(1 - rows.leverage, constants.LEAST_UNFITTED) * in_a_column(self._residual_degrees)
        residuals: Array = (rows.y - times(rows.a, coordinates)) / np.sqrt(left)
        return residuals

    def residuals(self, rows: Rows) -> Array:
        return self._corrected(rows, self.coordinates)

    @cached_property
    def instrument_only(self) -> Fitted:
        """The posterior mean over the components that ignore the regression."""
        theta = self._mixture.average(self._mixture.means, instrument_only=True)
        return Fitted(self.problem, self.gain, coefficients=times(self._basis, theta))

    @property
    def undersmoothed(self) -> Fitted:
        """A fit that is linear in the instrument's moments, so that its influence is the whole of it."""
        return Fitted(self.problem, self.gain)

    @property
    def statistics(self) -> dict[str, PerSample]:
        """The root mean square of the nonlinear part, and the share of it that is the regression's.

        That part is the instrument-only one plus what is borrowed. Each counts by its mean square.
        """
        own = self.instrument_only.coordinates
        whole, unaided, borrowed = (
            np.maximum(quadratic_form(self.problem.moments.regressors, part), 0)
            for part in (self.coordinates, own, self.coordinates - own)
        )
        return {"bend": np.sqrt(whole), "borrowed": borrowed / np.maximum(unaided + borrowed, constants.TINY)}

    @property
    def pilot(self) -> Pilot:
        """Not kept, since it refers to this fit, whose rows would then wait for the garbage collector."""
        return Pilot(
            self, functools.partial(self.cache.get, Roughness, self._roughness), self._curvature_prior
        )

    @cached_property
    def _curvature_prior(self) -> CurvaturePrior:
        mixture = self._mixture
        mean, covariance, *_, unexplained, _ = self._control_function
        theta = mixture.average(mixture.means)
        # The posterior variance of the finest function is about the prior's, which all of them share.
        variances = np.linalg.diagonal(mixture.covariances) + constants.TINY
        degrees = mixture.average((1 - variances / variances.max(axis=-1, keepdims=True)).sum(axis=-1))
        return CurvaturePrior(self._basis, mean, covariance, self._y_variance, unexplained, theta, degrees)

    def _roughness(self) -> Roughness:
        """That of the control-function estimate or, if larger, the median component's.

        Both are root mean squares under a posterior, so they count curvature that the data cannot exclude.
        """
        to_unit_ball = np.linalg.solve(self.features.roughness_axes, self._basis)
        gram, mixture, estimate = to_unit_ball.mT @ to_unit_ball, self._mixture, self._control_function

        def roughness(gram: Array, mean: Array, covariance: Array) -> Array:
            squares = quadratic_form(gram, mean) + (gram * covariance).sum(axis=(-2, -1))
            return np.asarray(np.sqrt(np.maximum(squares, 0)))

        of_the_fit = np.quantile(
            roughness(gram[..., None, :, :], mixture.means, mixture.covariances),
            constants.ROUGHNESS_QUANTILE,
            axis=-1,
            weights=scipy.special.softmax(mixture.log_weights, axis=-1),
            method="inverted_cdf",
        )
        controlled = np.maximum(roughness(gram, estimate.mean, estimate.covariance), of_the_fit)
        uncontrolled = np.linalg.norm(times(to_unit_ball, estimate.uncontrolled()[0]), axis=-1)
        return Roughness(per_sample(controlled), per_sample(uncontrolled))
