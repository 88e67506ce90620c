"""Ridge estimates for a phi of bounded roughness, and the worst that their bias can be.

With `axes` taking the unit ball to the coefficients that the bound allows, direction k of the problem has
prior variance t_k = |V_k' axes|^2, and a moment of variance v_k. Its ridge gain is t / (t s^2 + v).
"""

import numpy as np
import scipy

from regiv.core.features import LinearMap
from regiv.core.grids import Array
from regiv.inference.fitted import Fitted, Pilot
from regiv.inference.weak import joint_covariance

# The estimates among which the narrowest is sought, as multiples of t.
_PRIOR_SCALES = 10 ** np.arange(-2.5, 2, 0.5)
# In the blend of the narrowest, an estimate that is 1% wider gets 1 / e of the weight.
_SHARPNESS = 100


def _moment_covariance(pilot: Fitted) -> Array:
    """Of the unpenalised coefficients and the directions that have a singular value."""
    covariance = joint_covariance(pilot)[0, :, 0]
    used = len(covariance) - len(pilot.problem.s) + pilot.problem.rank
    return covariance[:used, :used]


def _gains(pilot: Fitted, axes: Array, scales: Array, inflation: float) -> Array:
    """A row for each scale. A direction that noise in K made copies the bias of OLS, and gets no weight."""
    problem, variances = pilot.problem, inflation * _moment_covariance(pilot).diagonal()
    rank = problem.rank
    priors = scales[:, None] * ((problem.V[:, :rank].T @ axes) ** 2).sum(axis=1) * problem.trust
    gains: Array = priors / np.maximum(
        priors * problem.eigenvalues[:rank] + variances[len(variances) - rank :], 1e-300
    )
    return gains


def unseen_noise(pilot: Pilot, bound: float) -> float:
    """The factor by which U's variance may exceed that of the pilot's residuals.

    Where the bound allows more roughness than the pilot found, phi may have bends that neither the
    regression nor the instrument shows. U then holds their opposite, which the residuals lack.
    """
    fitted, problem = pilot.fitted, pilot.fitted.problem
    if bound <= pilot.roughness or not len(problem.V):
        return 1.0

    def make() -> float:
        seen = sum(float(np.sum(fitted.residuals(rows) ** 2)) for rows in problem.rows()) / problem.n
        axes = np.sqrt(bound**2 - pilot.roughness**2) * problem.features.roughness_axes
        inflation = 1.0
        # More noise hides more bends from the instrument, and so adds noise in its turn.
        for _ in range(3):
            (gain,) = _gains(fitted, axes, np.ones(1), inflation)
            unpinned = problem.V.T @ axes
            unpinned[: problem.rank] *= 1 - (gain * problem.eigenvalues[: problem.rank])[:, None]
            largest = np.linalg.eigvalsh(unpinned.T @ problem.moments.regressors @ unpinned)[-1]
            inflation = 1 + float(largest) / max(seen, 1e-300)
        return inflation

    return fitted.once((unseen_noise, bound), make)


def narrowest(
    pilot: Fitted, linear_map: LinearMap, bound: float, inflation: float, critical: float
) -> tuple[LinearMap, Array]:
    """For each value, the ridge estimate with the least bias + critical * sd; and that worst bias.

    The estimates come as a map that is to be applied to the coordinates s c.
    """
    problem, covariance = pilot.problem, inflation * _moment_covariance(pilot)
    s, directions = problem.s[: problem.rank], problem.V[:, : problem.rank]
    axes = bound * problem.features.roughness_axes
    between_knots = bound**2 * linear_map.unspanned if bound and linear_map.unspanned is not None else 0

    # These have the axes (ridge estimates, values, ...).
    filtered = (linear_map.penalised @ directions) * _gains(pilot, axes, _PRIOR_SCALES, inflation)[:, None]
    missed = linear_map.penalised @ axes - (filtered * s**2) @ (directions.T @ axes)
    biases = np.sqrt(np.vecdot(missed, missed) + between_knots)
    loadings, free = np.empty((*biases.shape, len(covariance))), len(covariance) - problem.rank
    loadings[..., :free], loadings[..., free:] = linear_map.free, filtered * s
    sd = np.sqrt(np.maximum(np.vecdot(loadings @ covariance, loadings), 0))

    # A blend of the narrowest few, so that neighbouring values get similar estimates.
    reach = np.where(np.isfinite(biases), biases, 0) + critical * sd + 1e-300
    weights = scipy.special.softmax(-_SHARPNESS * np.log(reach), axis=0)[..., None]
    filtered, missed = (weights * filtered).sum(axis=0), (weights * missed).sum(axis=0)
    return linear_map._replace(penalised=filtered @ directions.T), np.sqrt(
        np.vecdot(missed, missed) + between_knots
    )
