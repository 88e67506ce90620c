"""The default tuning rule: the alpha whose fit is nearest to an empirical Bayes estimate.

Direction k of phi has coordinate theta_k, and the data give c_k = s_k theta_k + noise of variance v_k.
The prior gives it the signal-to-noise ratio

    ratio_k = (s_k^2 / crossover)^decay

so that c_k has variance v_k (1 + ratio_k), and the posterior mean keeps the share ratio_k / (1 + ratio_k)
of the unfiltered estimate c_k / s_k. Those shares are averaged over crossover and decay.
"""

from dataclasses import dataclass

import numpy as np

from regiv.core.grids import Array
from regiv.estimators.filters import Filter, alpha_per_eigenvalue
from regiv.estimators.tuning.candidates import Choice, best_candidate, descending_candidates, first_least
from regiv.inference.problem import Problem

# The constants were chosen by simulation, on designs that include those of `experiment=auto_against_best`,
# unless a comment gives another source. docs/constants.md says how much each one matters.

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

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        eigenvalues, trust = problem.eigenvalues, problem.trust
        first_untrusted = min(int(np.count_nonzero(trust)), problem.rank - 1)
        crossovers = descending_candidates(
            LARGEST_CROSSOVER * eigenvalues[0], eigenvalues[first_untrusted] / problem.n
        )
        candidates = crossovers * alpha_per_eigenvalue(spectral_filter, eigenvalues)
        gains = spectral_filter.gain(eigenvalues, candidates[:, None])

        used = slice(problem.rank)
        prior, c = _Prior(eigenvalues[used], crossovers), problem.c[used]
        filter_shares, unfiltered = (gains * eigenvalues)[:, used], c / problem.s[used]

        # The noise is measured from residuals, which depend on alpha: iterate until the two agree.
        current = _rough_start(problem, crossovers, first_untrusted)
        for _ in range(MOST_ROUNDS):
            variances = problem.moment_variances(gains[current])[used]
            best_shares = trust * prior.posterior_shares(c, variances)
            distances = (filter_shares - best_shares) ** 2 @ unfiltered**2
            previous, current = current, first_least(distances)
            if abs(current - previous) <= SETTLED_STEPS:
                break
        return best_candidate(candidates, distances)


class _Prior:
    """Its arrays have the axes (decay, crossover, direction)."""

    def __init__(self, eigenvalues: Array, crossovers: Array) -> None:
        ratios = np.exp(DECAYS[:, None, None] * np.log(eigenvalues / crossovers[:, None]))
        self._noise_shares = 1 / (1 + ratios)
        log_prior = -0.5 * (np.log(DECAYS / MEDIAN_DECAY) / LOG_DECAY_SD) ** 2
        self._log_weights = log_prior[:, None] + 0.5 * np.log(self._noise_shares).sum(axis=2)

    def posterior_shares(self, c: Array, variances: Array) -> Array:
        """With t = c / sqrt(v), the log likelihood is -1/2 sum_k [log(1 + ratio) + t^2 / (1 + ratio)]."""
        squared_t = c**2 / np.maximum(variances, LEAST_RELATIVE_VARIANCE * c**2 + TINY)
        log_posterior = self._log_weights - 0.5 * self._noise_shares @ squared_t
        posterior = np.exp(log_posterior - log_posterior.max())
        shares: Array = 1 - np.tensordot(posterior, self._noise_shares) / posterior.sum()
        return shares


def _rough_start(problem: Problem, crossovers: Array, first_untrusted: int) -> int:
    """The candidate that fits every trusted direction, since a smooth fit's residuals hold signal."""
    last_fitted = min(max(first_untrusted - 1, 0), problem.n // ROWS_A_DIRECTION)
    return int(np.abs(np.log(START_RATIO * crossovers / problem.eigenvalues[last_fitted])).argmin())
