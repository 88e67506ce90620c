"""The default tuning rule: the alpha whose fit is nearest to an empirical Bayes estimate."""

from dataclasses import dataclass

import numpy as np

from regiv.core.grids import Array
from regiv.estimators.filters import Filter, alpha_per_eigenvalue
from regiv.estimators.problem import Problem
from regiv.estimators.tuning import Choice, best_candidate, descending_candidates

# The prior: direction k has signal-to-noise ratio (s_k^2 / crossover)^decay, with a log-uniform crossover
# and a log-normal decay. Decay 1 is Tikhonov's own prior; larger ones expect a smoother phi.
_DECAYS = 2 ** np.arange(-1.5, 2, 0.5)
_LOG_PRIOR = -0.5 * (np.log(_DECAYS / 1.5) / 0.3) ** 2
# A direction counts for nothing once s_k^2 falls to its noise level times this and log(n). Without the
# logarithm, a fixed share of samples would trust a spurious direction however large n is.
_SPURIOUS = 0.15
_ROUNDS = 10


@dataclass(frozen=True)
class Auto:
    """See docs/methods.md. Every quantity is a ratio to its own noise, so units do not matter."""

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        trust = _trust(problem)
        first_untrusted = min(int(np.count_nonzero(trust)), problem.rank - 1)
        eigenvalues = problem.eigenvalues
        crossovers = descending_candidates(100 * eigenvalues[0], eigenvalues[first_untrusted] / problem.n)
        candidates = crossovers * alpha_per_eigenvalue(spectral_filter, eigenvalues)
        gains = spectral_filter.gain(eigenvalues, candidates[:, None])

        # Directions far below every candidate change neither the likelihood nor the fit.
        used = slice(min(problem.rank, int(np.count_nonzero(eigenvalues > crossovers[-1] / 10))))
        shares = (gains * eigenvalues)[:, used]
        unfiltered = problem.c[used] / problem.s[used]
        ratios = np.exp(_DECAYS[:, None, None] * np.log(eigenvalues[used] / crossovers[:, None]))
        noise_shares = 1 / (1 + ratios)
        log_weights = _LOG_PRIOR[:, None] + 0.5 * np.log(noise_shares).sum(axis=2)

        # The noise is measured from residuals, which depend on alpha: iterate until the two agree. The start
        # is a rough fit, since a smooth one's residuals hold the very signal that is being looked for.
        last_fitted = min(max(first_untrusted - 1, 0), problem.n // 10)
        current = int(np.abs(np.log(10 * crossovers / eigenvalues[last_fitted])).argmin())
        for _ in range(_ROUNDS):
            variances = problem.moment_variances(gains[current])[used]
            squared_t = problem.c[used] ** 2 / np.maximum(variances, 1e-30 * problem.c[used] ** 2 + 1e-300)
            log_posterior = log_weights - 0.5 * noise_shares @ squared_t
            posterior = np.exp(log_posterior - log_posterior.max())
            target = trust[used] * (1 - np.tensordot(posterior, noise_shares) / posterior.sum())
            distance = (shares - target) ** 2 @ unfiltered**2
            previous, current = current, int(distance.argmin())
            if abs(current - previous) <= 1:
                break
        return best_candidate(candidates, distance)


def _trust(problem: Problem) -> Array:
    """How far each direction can be believed. One that noise in K made only copies the bias of OLS."""
    if problem.features.exogenous:
        return np.ones(problem.rank)
    noise_share = _SPURIOUS * np.log(problem.n) * problem.noise.mean / problem.eigenvalues[: problem.rank]
    return np.minimum.accumulate(np.maximum(1 - noise_share**2, 0))
