"""Anderson and Rubin's interval for the slope of one endogenous regressor, under the sample's kind of errors.

At a slope beta the excluded instruments have the moments g = sum b (y - beta z), whose scores have the
covariance S. The test accepts where g' S^-1 g <= k, however weak or many the instruments are. Equality holds
where S - g g' / k is singular, and since that is quadratic in beta, those slopes come from the eigenvalues
of a matrix of twice its size.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from regiv.core.blocks import pairwise_products
from regiv.core.grids import Array
from regiv.diagnostics.first_stage_f import excluded_instruments, is_instrument
from regiv.diagnostics.score_test import net_rows, score_statistic
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.inference.covariance import errors_of

# Any number that is unlikely to be a root.
_SHIFT = -math.e


def _roots(constant: Array, linear: Array, quadratic: Array) -> list[float]:
    """The real x at which the symmetric M(x) = constant + linear x + quadratic x^2 is singular.

    In terms of 1 / (x - shift) the leading coefficient is M(shift), which can be inverted. That leaves an
    ordinary eigenvalue problem, which takes a quarter of the time of a generalised one.
    """
    inverse = np.linalg.pinv(constant + _SHIFT * linear + _SHIFT**2 * quadratic, 1e-14, hermitian=True)
    last_rows = -inverse @ np.hstack([quadratic, linear + 2 * _SHIFT * quadratic])
    count = len(constant)
    reciprocals = np.linalg.eigvals(np.vstack([np.eye(count, 2 * count, count), last_rows]))
    roots = _SHIFT + 1 / reciprocals[np.abs(reciprocals) > 1e-12]
    return sorted(roots.real[np.abs(roots.imag) <= 1e-7 * (1 + np.abs(roots.real))].tolist())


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
            yield pairwise_products(x @ to_net / sd, b @ excluded)

    of_y, of_z = np.split(np.sum([block.sum(axis=0) for block in scores()], axis=0) / math.sqrt(sample.n), 2)
    joint = errors.covariance(scores()) / sample.n
    yy, yz, zz = joint[:count, :count], joint[:count, count:], joint[count:, count:]
    fitted = columns.controls.count + len(exogenous)
    critical = errors.critical_value(level, count) / (1 - fitted / sample.n)
    if not math.isfinite(critical):
        return -math.inf, math.inf

    def accepts(beta: float) -> bool:
        return not score_statistic(of_y - beta * of_z, yy - beta * (yz + yz.T) + beta**2 * zz) > critical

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
