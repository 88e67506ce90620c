"""Anderson and Rubin's interval for the slope of one endogenous regressor, under the sample's kind of errors.

At a slope beta the excluded instruments have the moments g = sum b (y - beta z), whose scores have the
covariance S. The test accepts where g' S^-1 g <= k, however weak or many the instruments are. Equality holds
where S - g g' / k is singular, and since that is quadratic in beta, those slopes are the eigenvalues of a
matrix pencil of twice its size.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.diagnostics.first_stage_f import excluded_instruments, is_instrument
from regiv.diagnostics.score_test import net_rows, quadratic_form
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.inference.covariance import errors_of


def _roots(constant: Array, linear: Array, quadratic: Array) -> list[float]:
    """The real x at which constant + linear x + quadratic x^2 is singular."""
    zero, identity = np.zeros_like(constant), np.eye(len(constant))
    roots = scipy.linalg.eigvals(
        np.block([[zero, identity], [-constant, -linear]]), scipy.linalg.block_diag(identity, quadratic)
    )
    is_real = np.isfinite(roots) & (np.abs(roots.imag) <= 1e-7 * (1 + np.abs(roots.real)))
    return sorted(roots.real[is_real].tolist())


def anderson_rubin(linear: TwoStageFeatures, regressor: int, level: float) -> tuple[float, float] | None:
    """The least and the greatest slope that the test accepts; None if it accepts none."""
    columns, sample, errors = linear.columns, linear.sample, errors_of(linear.sample)
    excluded, exogenous = excluded_instruments(columns), 1 + np.flatnonzero(is_instrument(columns))
    count, covariance = excluded.shape[1], columns.covariance
    # y and the regressor, net of the other regressors and each of unit variance.
    to_net = np.eye(columns.size)[:, [0, 1 + regressor]]
    to_net[exogenous] = -np.linalg.solve(
        covariance[np.ix_(exogenous, exogenous)], covariance[exogenous] @ to_net
    )
    sd = np.sqrt(np.maximum(np.vecdot(to_net.T @ covariance, to_net.T), 1e-300))

    def scores() -> Iterator[Array]:
        for x, b in net_rows(columns):
            yield ((x @ to_net / sd)[:, :, None] * (b @ excluded)[:, None]).reshape(len(x), -1)

    of_y, of_z = np.split(np.sum([block.sum(axis=0) for block in scores()], axis=0) / math.sqrt(sample.n), 2)
    joint = errors.covariance(scores()) / sample.n
    yy, yz, zz = joint[:count, :count], joint[:count, count:], joint[count:, count:]
    fitted = columns.controls.count + len(exogenous)
    critical = errors.critical_value(level, count) / (1 - fitted / sample.n)
    if not math.isfinite(critical):
        return -math.inf, math.inf

    def accepts(beta: float) -> bool:
        return not quadratic_form(of_y - beta * of_z, yy - beta * (yz + yz.T) + beta**2 * zz) > critical

    across = yz - np.outer(of_y, of_z) / critical
    roots = _roots(
        yy - np.outer(of_y, of_y) / critical, -across - across.T, zz - np.outer(of_z, of_z) / critical
    )
    far = 1 + 2 * max(map(abs, roots), default=0.0)
    if accepts(-far) or accepts(far):
        return -math.inf, math.inf
    accepted = [pair for pair in itertools.pairwise(roots) if accepts(sum(pair) / 2)]
    if not accepted:
        return None
    # The features hold z in its standard deviations.
    steps = columns.regressors.at(np.outer([0, 1], np.eye(sample.regressor_count)[regressor]))
    unit = float(sd[0] / sd[1] * np.diff(steps[:, regressor])[0])
    return accepted[0][0] * unit, accepted[-1][1] * unit
