"""The default tuning rule: the alpha whose fit is nearest to an empirical Bayes estimate.

Direction k of phi has coordinate theta_k, and the data give c_k = s_k theta_k + noise of variance v_k.
The prior gives it the signal-to-noise ratio

    ratio_k = (s_k^2 / crossover)^decay

so that c_k has variance v_k (1 + ratio_k), and the posterior mean keeps the share ratio_k / (1 + ratio_k)
of the unfiltered estimate c_k / s_k. Those shares are averaged over crossover and decay.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.stacking import PerSample, Some, in_a_column, times
from regiv.estimators.filters import Filter, alpha_per_eigenvalue, gains_at
from regiv.estimators.tuning.candidates import Choice, choice_at, descending_candidates, first_least
from regiv.inference.problem import Problem

# The constants were chosen by simulation, on designs that include those of `experiment=auto_against_best`,
# unless a comment gives another source. docs/methods/constants.md says how much each one matters.

# The decay is log-normal on this grid. Decay 1 is Tikhonov's own prior; larger ones expect a smoother phi.
DECAYS = 2 ** np.arange(-1.5, 2, 0.5)
MEDIAN_DECAY = 1.5
LOG_DECAY_SD = 0.3
# The crossover is log-uniform, from this multiple of s_1^2 down to the first untrusted s_k^2 over n.
LARGEST_CROSSOVER = 100.0
# The iteration starts from the crossover that is START_RATIO times below the last trusted s_k^2, but with at
# least ROWS_A_DIRECTION rows for each direction that it fits.
START_RATIO = 10.0
ROWS_A_DIRECTION = 10
# It ends when the choice moves by at most this many candidates.
SETTLED_STEPS = 1
# Numerical safeguards: against an iteration that cycles, and for data without noise.
MOST_ROUNDS = 10
LEAST_RELATIVE_VARIANCE = 1e-30
TINY = 1e-300


@dataclass(frozen=True)
class Auto:
    """The alpha whose fit is nearest to an empirical Bayes estimate. It does not depend on units."""

    takes_stacks: ClassVar[bool] = True

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        prior, used = problem.cache.get(_Prior, lambda: _Prior(problem)), slice(problem.rank)
        eigenvalues, c = problem.eigenvalues, problem.c[..., used]
        candidates = prior.crossovers * in_a_column(alpha_per_eigenvalue(spectral_filter, eigenvalues))
        gains = gains_at(spectral_filter, eigenvalues, candidates)
        filter_shares = gains[..., used] * eigenvalues[..., None, used]
        squared_unfiltered = np.square(c / problem.s[..., used])

        def nearest(current: NDArray[np.intp], some: Some) -> PerSample:
            gain = np.take_along_axis(gains, current[..., None, None], axis=-2)[some][..., 0, :]
            variances = problem.moment_variances(gain, some)[..., used]
            best_shares = problem.trust[some] * prior.posterior_shares(c[some], variances, some)
            gaps = np.square(filter_shares[some] - best_shares[..., None, :])
            return first_least(times(gaps, squared_unfiltered[some]))

        # The noise is measured from residuals, which depend on alpha: iterate until the two agree.
        current, unsettled = np.array(prior.start), np.ones(np.shape(prior.start), bool)
        for _ in range(MOST_ROUNDS):
            # To pick out some of a stack's samples costs more than a round for them.
            some: Some = unsettled if unsettled.mean() < 1 / 3 else ...
            previous = current.copy()
            current[some] = np.where(unsettled[some], nearest(previous, some), previous[some])
            if not (unsettled := np.abs(current - previous) > SETTLED_STEPS).any():
                break
        return choice_at(candidates, current)


class _Prior:
    """For each sample, its arrays have the axes (decay, crossover, direction), or some of those.

    start: the position of the crossover that fits every trusted direction, since a smooth fit's residuals
    hold signal.
    """

    def __init__(self, problem: Problem) -> None:
        eigenvalues = problem.eigenvalues[..., : problem.rank]
        first_untrusted = np.minimum((problem.trust > 0).sum(axis=-1, keepdims=True), problem.rank - 1)
        lowest = np.maximum(np.take_along_axis(eigenvalues, first_untrusted, axis=-1), problem.rounding_level)
        self.crossovers = descending_candidates(
            LARGEST_CROSSOVER * eigenvalues[..., 0], lowest[..., 0] / problem.n
        )

        last_fitted = np.minimum(np.maximum(first_untrusted - 1, 0), problem.n // ROWS_A_DIRECTION)
        start = np.take_along_axis(eigenvalues, last_fitted, axis=-1) / START_RATIO
        self.start = np.abs(np.log(self.crossovers / start)).argmin(axis=-1)

        # A ratio is the product of two powers, which are taken of values near one.
        largest, decays = eigenvalues[..., :1], DECAYS[:, None]
        of_directions = (eigenvalues / largest)[..., None, :] ** decays
        of_crossovers = (largest / self.crossovers)[..., None, :] ** decays
        totals = 1 + of_crossovers[..., None] * of_directions[..., None, :]
        log_prior = -0.5 * (np.log(decays / MEDIAN_DECAY) / LOG_DECAY_SD) ** 2
        log_weights = log_prior - 0.5 * np.log(totals) @ np.ones(problem.rank)
        is_repeated = self.crossovers[..., None, 1:] == self.crossovers[..., None, :-1]
        np.copyto(log_weights[..., 1:], -np.inf, where=is_repeated)
        samples = eigenvalues.shape[:-1]
        self._log_weights = log_weights.reshape(*samples, -1)
        self._noise_shares = np.reciprocal(totals, out=totals).reshape(*samples, -1, problem.rank)

    def posterior_shares(self, c: Array, variances: Array, some: Some) -> Array:
        """With t = c / sqrt(v), the log likelihood is -1/2 sum_k [log(1 + ratio) + t^2 / (1 + ratio)]."""
        squared_t = c**2 / np.maximum(variances, LEAST_RELATIVE_VARIANCE * c**2 + TINY)
        noise_shares = self._noise_shares[some]
        log_posterior = self._log_weights[some] - 0.5 * times(noise_shares, squared_t)
        log_posterior -= log_posterior.max(axis=-1, keepdims=True)
        # Smaller weights count for nothing, and subnormal numbers are slow.
        posterior = np.exp(np.maximum(log_posterior, -200))
        shares: Array = 1 - times(noise_shares.mT, posterior) / posterior.sum(axis=-1, keepdims=True)
        return shares
