"""The guided fit for one or two regressors. Given the nonlinear part, the slopes are the instrument's."""

import functools
from functools import cached_property

import numpy as np

from regiv.core.features import Rows
from regiv.core.grids import Array, probabilities
from regiv.estimators.guided import constants
from regiv.estimators.guided.control_function import control_function_estimate
from regiv.estimators.guided.mixture import updated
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
        self._residual_degrees = max(
            1 - (estimate.fitted_count + features.slopes.free) / problem.n, constants.LEAST_RESIDUAL_DEGREES
        )
        used = slice(int(np.count_nonzero(problem.trust)))
        to_coordinates = problem.V.T @ prior.basis
        operator = problem.s[used, None] * to_coordinates[used]

        # The noise is measured from residuals, which depend on the fit: first the regression, then this one.
        theta = estimate.mean
        for _ in range(constants.PASSES):
            coordinates = to_coordinates @ theta
            scores = (
                self._corrected(rows, coordinates)[:, None] * rows.b[:, used] for rows in problem.rows()
            )
            noise = (
                problem.errors.variances(scores) / problem.n**2
                + constants.LEAST_MOMENT_NOISE * prior.y_variance
            )
            self._mixture = updated(
                estimate.mean,
                estimate.covariance,
                prior.y_variance,
                operator,
                problem.c[used],
                noise / problem.trust[used],
            )
            theta = self._mixture.average(self._mixture.means)
            move = to_coordinates @ theta - coordinates
            if move @ problem.moments.regressors @ move < constants.SMALL_MOVE * estimate.noise:
                break

        response = to_coordinates @ self._mixture.average(self._mixture.responses, instrument_only=True)
        gain = np.zeros(len(problem.s))
        gain[used] = response.diagonal() / problem.s[used]
        super().__init__(problem, gain, coefficients=prior.basis @ theta)

    def _corrected(self, rows: Rows, coordinates: Array) -> Array:
        """Residuals, scaled up for what the controls and the curve have fitted."""
        left = np.maximum(1 - rows.leverage, constants.LEAST_UNFITTED) * self._residual_degrees
        residuals: Array = (rows.y - rows.a @ coordinates) / np.sqrt(left)
        return residuals

    def residuals(self, rows: Rows) -> Array:
        return self._corrected(rows, self.coordinates)

    @cached_property
    def instrument_only(self) -> Fitted:
        """The posterior mean over the components that ignore the regression."""
        theta = self._mixture.average(self._mixture.means, instrument_only=True)
        return Fitted(self.problem, self.gain, coefficients=self._basis @ theta)

    @property
    def undersmoothed(self) -> Fitted:
        """A fit that is linear in the instrument's moments, so that its influence is the whole of it."""
        return Fitted(self.problem, self.gain)

    @property
    def statistics(self) -> dict[str, float]:
        """The root mean square of the nonlinear part, and the share of it that is the regression's.

        That part is the instrument-only one plus what is borrowed. Each counts by its mean square.
        """
        own = self.instrument_only.coordinates
        whole, unaided, borrowed = (
            max(float(part @ self.problem.moments.regressors @ part), 0.0)
            for part in (self.coordinates, own, self.coordinates - own)
        )
        return {"bend": whole**0.5, "borrowed": borrowed / (unaided + borrowed) if borrowed else 0.0}

    @cached_property
    def pilot(self) -> Pilot:
        mixture = self._mixture
        mean, covariance, *_, unexplained, _ = self._control_function
        theta = mixture.average(mixture.means)
        # The posterior variance of the finest function is about the prior's, which all of them share.
        variances = mixture.covariances.diagonal(axis1=1, axis2=2) + constants.TINY
        degrees = mixture.average((1 - variances / variances.max(axis=1, keepdims=True)).sum(axis=1))
        prior = CurvaturePrior(
            self._basis, mean, covariance, self._y_variance, unexplained, theta, float(degrees)
        )
        return Pilot(self, functools.partial(self.cache.get, Roughness, self._roughness), prior)

    def _roughness(self) -> Roughness:
        """That of the control-function estimate or, if larger, the median component's.

        Both are root mean squares under a posterior, so they count curvature that the data cannot exclude.
        """
        to_unit_ball = np.linalg.solve(self.features.roughness_axes, self._basis)
        gram, mixture, estimate = to_unit_ball.T @ to_unit_ball, self._mixture, self._control_function

        def roughness(means: Array, covariances: Array) -> Array:
            squares = np.vecdot(means @ gram, means) + np.tensordot(covariances, gram)
            return np.asarray(np.sqrt(np.maximum(squares, 0)))

        of_the_fit = np.quantile(
            roughness(mixture.means, mixture.covariances),
            constants.ROUGHNESS_QUANTILE,
            weights=probabilities(mixture.log_weights),
            method="inverted_cdf",
        )
        controlled = max(float(roughness(estimate.mean, estimate.covariance)), float(of_the_fit))
        return Roughness(controlled, float(np.linalg.norm(to_unit_ball @ estimate.uncontrolled()[0])))
