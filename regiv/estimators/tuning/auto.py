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

# The crossover is log-uniform and the decay log-normal. Decay 1 is Tikhonov's own prior; larger ones
# expect a smoother phi.
_DECAYS = 2 ** np.arange(-1.5, 2, 0.5)
_LOG_PRIOR = -0.5 * (np.log(_DECAYS / 1.5) / 0.3) ** 2
_ROUNDS = 10


@dataclass(frozen=True)
class Auto:
    """The alpha whose fit is nearest to an empirical Bayes estimate. It does not depend on units."""

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        eigenvalues, trust = problem.eigenvalues, problem.trust
        first_untrusted = min(int(np.count_nonzero(trust)), problem.rank - 1)
        crossovers = descending_candidates(100 * eigenvalues[0], eigenvalues[first_untrusted] / problem.n)
        candidates = crossovers * alpha_per_eigenvalue(spectral_filter, eigenvalues)
        gains = spectral_filter.gain(eigenvalues, candidates[:, None])

        # Directions far below every candidate change neither the likelihood nor the fit.
        used = slice(min(problem.rank, int(np.count_nonzero(eigenvalues > crossovers[-1] / 10))))
        prior, c = _Prior(eigenvalues[used], crossovers), problem.c[used]
        filter_shares, unfiltered = (gains * eigenvalues)[:, used], c / problem.s[used]

        # The noise is measured from residuals, which depend on alpha: iterate until the two agree.
        current = _rough_start(problem, crossovers, first_untrusted)
        for _ in range(_ROUNDS):
            variances = problem.moment_variances(gains[current])[used]
            best_shares = trust[used] * prior.posterior_shares(c, variances)
            distances = (filter_shares - best_shares) ** 2 @ unfiltered**2
            previous, current = current, first_least(distances)
            if abs(current - previous) <= 1:
                break
        return best_candidate(candidates, distances)


class _Prior:
    """Its arrays have the axes (decay, crossover, direction)."""

    def __init__(self, eigenvalues: Array, crossovers: Array) -> None:
        ratios = np.exp(_DECAYS[:, None, None] * np.log(eigenvalues / crossovers[:, None]))
        self._noise_shares = 1 / (1 + ratios)
        self._log_weights = _LOG_PRIOR[:, None] + 0.5 * np.log(self._noise_shares).sum(axis=2)

    def posterior_shares(self, c: Array, variances: Array) -> Array:
        """With t = c / sqrt(v), the log likelihood is -1/2 sum_k [log(1 + ratio) + t^2 / (1 + ratio)]."""
        # The floor is for data without noise.
        squared_t = c**2 / np.maximum(variances, 1e-30 * c**2 + 1e-300)
        log_posterior = self._log_weights - 0.5 * self._noise_shares @ squared_t
        posterior = np.exp(log_posterior - log_posterior.max())
        shares: Array = 1 - np.tensordot(posterior, self._noise_shares) / posterior.sum()
        return shares


def _rough_start(problem: Problem, crossovers: Array, first_untrusted: int) -> int:
    """The candidate that fits every trusted direction, since a smooth fit's residuals hold signal."""
    last_fitted = min(max(first_untrusted - 1, 0), problem.n // 10)
    return int(np.abs(np.log(10 * crossovers / problem.eigenvalues[last_fitted])).argmin())
