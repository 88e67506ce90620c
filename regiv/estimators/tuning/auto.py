"""The default tuning rule: the alpha whose fit is nearest to an empirical Bayes estimate.

Direction k of phi has coordinate theta_k, and the data give c_k = s_k theta_k + noise of variance v_k.
The prior gives it the signal-to-noise ratio

    ratio_k = (s_k^2 / crossover)^decay

so that c_k has variance v_k (1 + ratio_k), and the posterior mean keeps the share ratio_k / (1 + ratio_k)
of the unfiltered estimate c_k / s_k. Those shares are averaged over crossover and decay.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regiv.core.grids import Array
from regiv.estimators.filters import Filter, alpha_per_eigenvalue, stacked_gains
from regiv.estimators.tuning.candidates import Choice, descending_candidates, first_least
from regiv.inference.problem import Problem, stacks_of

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
        (choice,) = _choices(problem, spectral_filter)
        return choice

    def choose_together(self, problems: Sequence[Problem], spectral_filter: Filter) -> list[Choice]:
        choices: dict[int, Choice] = {}
        for indexes, stack in stacks_of(problems):
            choices.update(zip(indexes, _choices(stack, spectral_filter), strict=True))
        return [choices[index] for index in range(len(problems))]


def _choices(problem: Problem, spectral_filter: Filter) -> list[Choice]:
    """For each of the problem's samples. Every array has a row for each."""
    prior, used = problem.cache.get(_Prior, lambda: _Prior(problem)), slice(problem.rank)
    s, c, eigenvalues, trust = map(np.atleast_2d, (problem.s, problem.c, problem.eigenvalues, problem.trust))
    units = [[alpha_per_eigenvalue(spectral_filter, own)] for own in eigenvalues]
    candidates = prior.crossovers * units
    gains = stacked_gains(spectral_filter, eigenvalues, candidates)
    filter_shares, unfiltered = (gains * eigenvalues[:, None])[..., used], c[:, used] / s[:, used]

    # The noise is measured from residuals, which depend on alpha: iterate until the two agree.
    current, unsettled = prior.start.copy(), list(range(len(s)))
    for _ in range(MOST_ROUNDS):
        variances = problem.moment_variances(gains[np.arange(len(s)), current].reshape(problem.s.shape))
        best_shares = trust * prior.posterior_shares(c[:, used], variances.reshape(s.shape)[:, used])
        distances = np.square(filter_shares - best_shares[:, None]) @ np.square(unfiltered)[..., None]
        previous = current.copy()
        current[unsettled] = [first_least(distances[sample, :, 0]) for sample in unsettled]
        if not (unsettled := np.flatnonzero(np.abs(current - previous) > SETTLED_STEPS).tolist()):
            break
    return [
        Choice(own.item(best), best in (0, count - 1))
        for own, best, count in zip(candidates, current.tolist(), prior.counts, strict=True)
    ]


class _Prior:
    """Its arrays have the axes (sample, decay, crossover, direction), or some of those.

    counts: how many `crossovers` each sample has. One with fewer than another repeats its last, at no weight.
    start: the one that fits every trusted direction, since a smooth fit's residuals hold signal.
    """

    def __init__(self, problem: Problem) -> None:
        eigenvalues = np.atleast_2d(problem.eigenvalues)[:, : problem.rank]
        samples, trusted = np.arange(len(eigenvalues)), np.count_nonzero(np.atleast_2d(problem.trust), axis=1)
        first_untrusted = np.minimum(trusted, problem.rank - 1)
        ends = LARGEST_CROSSOVER * eigenvalues[:, 0], eigenvalues[samples, first_untrusted] / problem.n
        crossovers = list(map(descending_candidates, *ends))
        self.counts = list(map(len, crossovers))
        places = np.arange(max(self.counts))
        self.crossovers = np.array([own.take(places, mode="clip") for own in crossovers])

        last_fitted = np.clip(first_untrusted - 1, 0, problem.n // ROWS_A_DIRECTION)
        start = eigenvalues[samples, last_fitted, None] / START_RATIO
        self.start = np.abs(np.log(self.crossovers / start)).argmin(axis=1)

        # A ratio is the product of two powers, which are taken of values near one.
        largest, decays = eigenvalues[:, :1], DECAYS[:, None]
        of_directions = (eigenvalues / largest)[:, None] ** decays
        totals = 1 + ((largest / self.crossovers)[:, None] ** decays)[..., None] * of_directions[:, :, None]
        log_prior = -0.5 * (np.log(decays / MEDIAN_DECAY) / LOG_DECAY_SD) ** 2
        log_weights = log_prior - 0.5 * np.log(totals) @ np.ones(problem.rank)
        is_own = places < np.array(self.counts)[:, None, None]
        self._log_weights = np.where(is_own, log_weights, -np.inf).reshape(len(samples), 1, -1)
        self._noise_shares = np.reciprocal(totals, out=totals).reshape(len(samples), -1, problem.rank)

    def posterior_shares(self, c: Array, variances: Array) -> Array:
        """With t = c / sqrt(v), the log likelihood is -1/2 sum_k [log(1 + ratio) + t^2 / (1 + ratio)]."""
        squared_t = c**2 / np.maximum(variances, LEAST_RELATIVE_VARIANCE * c**2 + TINY)
        log_posterior = self._log_weights - 0.5 * squared_t[:, None] @ self._noise_shares.mT
        posterior = np.exp(log_posterior - log_posterior.max(axis=2, keepdims=True))
        shares: Array = 1 - (posterior @ self._noise_shares)[:, 0] / posterior.sum(axis=2)
        return shares
