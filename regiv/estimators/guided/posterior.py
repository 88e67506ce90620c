"""The guided fit: it shrinks toward the shape that a regression suggests, as far as the instrument agrees.

The bends of phi, its departure from a line, have coefficients

    bends = share * guess + departure

where the guess comes from the regression. Its share is 1 or 0, and the departure has one of a few sizes.
The instrument's moments c = K bends + noise, which the guess has not seen, weigh these stories and correct
each. The estimate is the posterior mean, and its slope is then the instrument's alone.
"""

import itertools
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.features import Guess, Rows
from regiv.core.grids import Array
from regiv.inference.fitted import Fitted, Pilot
from regiv.inference.problem import Problem

# The prior. A departure's size is the variance of its smoothest bend, over that of y.
_SHARES = {1.0: 2 / 3, 0.0: 1 / 3}
_SIZES = {0.0: 1 / 2, 0.01: 1 / 8, 0.1: 1 / 8, 1.0: 1 / 8, 10.0: 1 / 8}
_SHARE, _SIZE = np.array(list(itertools.product(_SHARES, _SIZES))).T
_LOG_PRIOR = np.log(np.outer(list(_SHARES.values()), list(_SIZES.values()))).ravel()
_LEAST_SPARE_SHARE = 0.2
# A change in the fit that is not worth new residuals, as a share of the noise's variance.
_SMALL_MOVE = 0.01


class _Stories(NamedTuple):
    """For each story: its log posterior weight, the bends' mean and covariance, and their response to c."""

    log_weights: Array
    means: Array
    covariances: Array
    responses: Array

    def average(self, values: Array, instrument_only: bool = False) -> Array:
        log_weights = (
            np.where(_SHARE == 0, self.log_weights, -np.inf) if instrument_only else self.log_weights
        )
        return np.tensordot(scipy.special.softmax(log_weights), values, 1)


def _stories(guess: Guess, operator: Array, c: Array, noise: Array) -> _Stories:
    """Gaussian conditioning on c = operator @ bends + independent errors of variance `noise`."""
    means = _SHARE[:, None] * guess.mean
    departures = (_SIZE * guess.y_variance)[:, None, None] * np.eye(len(guess.mean))
    covariances = _SHARE[:, None, None] * guess.covariance + departures
    with_c = covariances @ operator.T
    predicted = operator @ with_c + np.diag(noise)
    inverse, surprises = np.linalg.inv(predicted), c - means @ operator.T
    deviances = np.einsum("hi,hij,hj->h", surprises, inverse, surprises) + np.linalg.slogdet(predicted)[1]
    responses = with_c @ inverse
    return _Stories(
        _LOG_PRIOR - deviances / 2,
        means + np.einsum("hij,hj->hi", responses, surprises),
        covariances - responses @ with_c.mT,
        responses,
    )


class GuidedFit(Fitted):
    """For features with free slopes and some bends. Its `gain` is that of the instrument-only fit."""

    def __init__(self, problem: Problem) -> None:
        self._guess = guess = problem.features.guess()
        self._spare_share = max(
            1 - (guess.fitted_count + problem.features.slopes.free) / problem.n, _LEAST_SPARE_SHARE
        )
        used = slice(int(np.count_nonzero(problem.trust)))
        to_coordinates = problem.V.T @ guess.bends
        operator = problem.s[used, None] * to_coordinates[used]

        # The noise is measured from residuals, which depend on the fit: first the guess's, then its own.
        bends = guess.mean
        for _ in range(2):
            coordinates = to_coordinates @ bends
            scores = (
                self._corrected(rows, coordinates)[:, None] * rows.b[:, used] for rows in problem.rows()
            )
            # The floor is for data without noise.
            noise = problem.errors.variances(scores) / problem.n**2 + 1e-14 * guess.y_variance
            self._stories = _stories(guess, operator, problem.c[used], noise / problem.trust[used])
            bends = self._stories.average(self._stories.means)
            move = to_coordinates @ bends - coordinates
            if move @ problem.moments.regressors @ move < _SMALL_MOVE * guess.noise:
                break

        response = to_coordinates @ self._stories.average(self._stories.responses, instrument_only=True)
        gain = np.zeros(len(problem.s))
        gain[used] = response.diagonal() / problem.s[used]
        super().__init__(problem, gain, coefficients=guess.bends @ bends)

    def _corrected(self, rows: Rows, coordinates: Array) -> Array:
        """Residuals, scaled up for what the controls and the curve have fitted."""
        left = np.maximum(1 - rows.leverage, 1e-6) * self._spare_share
        residuals: Array = (rows.y - rows.a @ coordinates) / np.sqrt(left)
        return residuals

    def residuals(self, rows: Rows) -> Array:
        return self._corrected(rows, self.coordinates)

    @cached_property
    def instrument_only(self) -> Fitted:
        """The posterior mean over the stories that ignore the regression."""
        bends = self._stories.average(self._stories.means, instrument_only=True)
        return Fitted(self.problem, self.gain, coefficients=self._guess.bends @ bends)

    @property
    def undersmoothed(self) -> Fitted:
        """A fit that is linear in the instrument's moments, so that its influence is the whole of it."""
        return Fitted(self.problem, self.gain)

    @property
    def statistics(self) -> dict[str, float]:
        """How far the curve bends from a line, and the share of that which is the regression's.

        The bends are the instrument-only ones plus what is borrowed. Each counts by its mean square.
        """
        own = self.instrument_only.coordinates
        whole, pinned, borrowed = (
            max(float(part @ self.problem.moments.regressors @ part), 0.0)
            for part in (self.coordinates, own, self.coordinates - own)
        )
        return {"bend": whole**0.5, "borrowed": borrowed / (pinned + borrowed) if borrowed else 0.0}

    @cached_property
    def pilot(self) -> Pilot:
        """The bound is the larger of the roughness that the regression shows and that of the median story.

        Both are root mean squares under a posterior, so they count the wiggles that the data cannot exclude.
        """
        to_unit_ball = np.linalg.solve(self.features.roughness_axes, self._guess.bends)
        gram, stories = to_unit_ball.T @ to_unit_ball, self._stories

        def roughness(means: Array, covariances: Array) -> Array:
            squares = np.vecdot(means @ gram, means) + np.tensordot(covariances, gram)
            return np.asarray(np.sqrt(np.maximum(squares, 0)))

        weights = scipy.special.softmax(stories.log_weights)
        of_the_fit = np.quantile(
            roughness(stories.means, stories.covariances), 0.5, weights=weights, method="inverted_cdf"
        )
        return Pilot(self, max(float(roughness(self._guess.mean, self._guess.covariance)), float(of_the_fit)))
