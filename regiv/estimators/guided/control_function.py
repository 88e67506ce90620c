"""The control-function estimate of the nonlinear part of phi, S theta.

Let M take out the controls and the instruments' features, and let v = M z. What is left of the model is

    M y = v lambda + M S theta + M G gamma + noise

where v and the control functions G stand for E[U | Z, W]. lambda is free, so nothing is learnt about the
slope. The posterior of theta is averaged over its prior scale, and over which groups of G are present.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.blocks import Part, pairwise_products, product, side_by_side
from regiv.core.grids import Array
from regiv.core.ranking import Ranking
from regiv.core.sample import as_columns
from regiv.core.stacking import (
    PerSample,
    common,
    diagonal_matrix,
    each_column,
    in_a_column,
    in_a_matrix,
    one_at_a_time,
    quadratic_form,
    times,
)
from regiv.estimators.guided import constants
from regiv.estimators.guided.prior import Prior
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.estimators.operators.two_stage.instruments import normal_scores
from regiv.inference.covariance import ClusteredRows, IndependentRows, errors_of


class ControlFunctionEstimate(NamedTuple):
    """The posterior `mean` and `covariance` of theta.

    fitted_count: the regression's effective number of coefficients. noise: its residual variance.
    unexplained: the mean square of the sample's rows that it leaves, net of any fixed effects.
    uncontrolled: gives the same two moments without G.
    """

    mean: Array
    covariance: Array
    fitted_count: PerSample
    noise: PerSample
    unexplained: PerSample
    uncontrolled: Callable[[], tuple[Array, Array]]


def _functions_of(v: Array) -> list[Array]:
    """Of a standardised v, each times its relative prior standard deviation."""
    return [
        constants.SQUARE_SD * v**2,
        constants.CUBE_SD * v * v * v,
        constants.ABSOLUTE_SD * np.abs(v),
        constants.TANH_SD * np.tanh(constants.TANH_SLOPE * v),
        constants.WAVE_SD * np.cos(constants.WAVE_FREQUENCY * v),
        constants.WAVE_SD * np.sin(constants.WAVE_FREQUENCY * v),
    ]


def _leading_instruments(columns: Columns) -> Array:
    """Takes the whitened instruments to the few coarsest, of unit variance. Those are the last.

    Those of about one size, such as a variable's indicators, have no order, so all or none are taken.
    """
    sizes = columns.variances_before_whitening
    least = sizes[..., -constants.LEADING :].min(axis=-1, keepdims=True, initial=np.inf) / constants.TIE_RATIO
    chosen = (sizes >= least).sum(axis=-1)
    total, count = sizes.shape[-1], common(chosen * (chosen <= constants.MOST_LEADING))
    return columns.standardised(np.eye(total)[:, total - count :])


class _ControlFunctions:
    """G, in three groups: the normal scores of z; functions of v; and v times the leading instruments.

    The first is for a z that is a transformed index, the second for confounding that is not linear in v,
    and the third for confounding or a spread of v that changes with the instrument.
    """

    def __init__(self, columns: Columns) -> None:
        self._sample, self._z = columns.sample, slice(1, 1 + columns.regressors.dimension)
        cross = columns.cross[..., self._z]
        self._first_stage = cross / columns.variances[..., None]
        left = np.linalg.diagonal(columns.covariance[..., self._z, self._z] - self._first_stage.mT @ cross)
        self._sd = np.sqrt(np.maximum(left, constants.LEAST_V_VARIANCE))[..., None, :]
        self._leading = _leading_instruments(columns)
        weights = self._sample.relative_weights
        ranks = [Ranking(z, weights).mid_ranks for z in each_column(as_columns(self._sample.z))]
        self._scores = normal_scores(np.stack(ranks, axis=-1))
        dimension = columns.regressors.dimension
        of_v = dimension * len(_functions_of(np.zeros(1))) + math.comb(dimension, 2)
        self.groups = np.repeat([0, 1, 2], [dimension, of_v, dimension * self._leading.shape[-1]])
        """That of each column."""
        absorbed = self._sample.fixed_effects
        self._effects = absorbed and absorbed.of(lambda part: self._columns(part, *columns[part]))

    def _columns(self, part: Part, x: Array, b: Array) -> Array:
        root = np.maximum(self._sample.weigh(np.ones((x.shape[-2], 1)), part), constants.TINY**0.5)
        v = (x[..., self._z] - product(b, self._first_stage)) / self._sd / root
        each = np.split(v, v.shape[-1], axis=-1)
        products = [first * second for first, second in itertools.combinations(each, 2)]
        of_v = itertools.chain(*map(_functions_of, each), products)
        interactions = pairwise_products(constants.INTERACTION_SD * v, product(b, self._leading) / root)
        return side_by_side(self._scores[part], *of_v, interactions)

    def __call__(self, part: Part, x: Array, b: Array) -> Array:
        functions = self._columns(part, x, b)
        return self._sample.weigh(functions - self._effects(part) if self._effects else functions, part)


class _Regression(NamedTuple):
    """The log likelihood of x = (theta, gamma) is score'x - x' precision x / 2."""

    precision: Array
    score: Array
    noise: PerSample
    fitted_count: PerSample
    unexplained: PerSample


def _is_set_by_cluster(columns: Columns, errors: ClusteredRows) -> bool:
    sample, z = columns.sample, columns.regressors.net_z
    means, sizes = errors.means(z[part] for part in sample.parts(z.shape[-1]))
    between = times(means.mT**2, sizes)
    return bool(common(np.all(between >= constants.BETWEEN_SHARE * (z**2).sum(axis=-2), axis=-1)))


def _of_the_clusters(
    columns: Columns, errors: ClusteredRows, rows: Iterable[tuple[Array, Array]]
) -> tuple[Array, Array, float]:
    """Their means as the rows of the regression, which would otherwise take each one's shock for curvature.

    The weights are for a shock as large as the noise in the mean of a cluster of average size. Last comes
    the mean square of y within the clusters, which their means leave out.
    """
    one_at_a_time(columns.covariance)
    controls, instruments = columns.controls.count, len(columns.variances)
    means, sizes = errors.means(np.hstack([out[:, controls:], data]) for out, data in rows)
    root = np.sqrt(sizes / (sizes + sizes.mean()))[:, None]
    out = scipy.linalg.orth(root * np.column_stack([np.ones(len(root)), means[:, :instruments]]))
    within = columns.covariance[0, 0] - sizes @ means[:, instruments] ** 2 / len(columns.sample.y)
    return np.sqrt(len(root)) * out, root / np.sqrt(np.mean(root**2)) * means[:, instruments:], within


def _regression(columns: Columns, functions: _ControlFunctions, prior: Prior) -> _Regression:
    sample, basis, n = columns.sample, columns.controls.basis, columns.controls.rows
    dimension, count = columns.regressors.dimension, prior.basis.shape[-1]
    parts = sample.parts(columns.width)

    def rows() -> Iterator[tuple[Array, Array]]:
        """The orthonormal columns that M takes out; and (y, z, S, G)."""
        for part in parts:
            x, b = columns[part]
            taken_out = side_by_side(basis[part], columns.standardised(b.mT).mT)
            splines = product(x[..., 1 + dimension :], prior.basis)
            yield taken_out, side_by_side(x[..., : 1 + dimension], splines, functions(part, x, b))

    kept = list(rows()) if len(parts) == 1 else None
    errors, absorbed = errors_of(sample), sample.fixed_effects.count() if sample.fixed_effects else 0
    within_clusters = 0.0
    if isinstance(errors, ClusteredRows) and _is_set_by_cluster(columns, errors):
        out, means, within_clusters = _of_the_clusters(columns, errors, kept or rows())
        kept, n = [(out, means)], len(means)
        errors, absorbed = IndependentRows(n), 0
    products = ((out.mT @ data, data.mT @ data) for out, data in kept or rows())
    explained, gram = (np.sum(own, axis=0) / n for own in zip(*products, strict=True))
    gram = gram - explained.mT @ explained

    # Each column less its regression on v, which leaves lambda free.
    v = slice(1, 1 + dimension)
    net_of_v = np.zeros_like(gram) + np.eye(gram.shape[-1])
    net_of_v[..., v, :] -= np.linalg.solve(
        gram[..., v, v] + constants.V_RIDGE * np.eye(dimension), gram[..., v, :]
    )
    net_of_v = np.delete(net_of_v, v, axis=-1)
    gram = net_of_v.mT @ gram @ net_of_v

    # The noise is measured from a ridge regression with a diffuse prior.
    diffuse = np.append(np.full(count, constants.DIFFUSE_VARIANCE), np.ones(len(functions.groups)))
    most_noise = np.maximum(gram[..., 0, 0] / prior.y_variance, constants.LEAST_RIDGE_NOISE)
    ridge = gram[..., 1:, 1:] + diagonal_matrix(in_a_column(most_noise) / n / diffuse)
    solved = np.linalg.solve(ridge, gram[..., 1:, :])
    to_residual = np.insert(-solved[..., 0], 0, 1, axis=-1)
    fitted_count = np.linalg.trace(solved[..., 1:])
    degrees = np.maximum(n - explained.shape[-2] - dimension - fitted_count, 1)
    within_degrees = np.maximum(degrees - absorbed, 1)
    mean_square = quadratic_form(gram, to_residual)
    noise = np.maximum(mean_square * n / within_degrees, constants.LEAST_NOISE * prior.y_variance)

    # Unequal variances, weights and dependence enter by the sandwich's estimate of the noise.
    smoothest = slice(1, 1 + min(count, constants.SANDWICH_FUNCTIONS))
    sizes = np.sqrt(np.maximum(np.linalg.diagonal(gram)[..., None, smoothest], constants.TINY))
    combinations = side_by_side(net_of_v @ to_residual[..., None], net_of_v[..., smoothest] / sizes)
    net = (
        product(data, combinations) - product(out, explained @ combinations) for out, data in kept or rows()
    )
    sandwich = errors.variances(block[..., :1] * block[..., 1:] for block in net).mean(axis=-1) / degrees
    weighted = gram[..., 1:, :] * in_a_matrix(n / np.maximum(sandwich, noise))
    unexplained = noise * within_degrees / degrees + within_clusters
    return _Regression(weighted[..., 1:], weighted[..., 0], noise, fitted_count, unexplained)


def _posterior(regression: _Regression, variances: Array, scales: Array) -> tuple[Array, Array]:
    """theta's mean and covariance, averaged over its scales and over gamma's prior `variances`."""
    # Each array has an axis for gamma's priors, and then two more.
    precision, score = regression.precision[..., None, :, :], regression.score[..., None, None, :]
    sd, scales = np.sqrt(variances)[..., None, :], scales[..., None, :, None]
    count = score.shape[-1] - sd.shape[-1]
    theta, gamma = slice(count), slice(count, None)

    # Integrate gamma out.
    inner = np.eye(sd.shape[-1]) + precision[..., gamma, gamma] * sd * sd.mT
    across, own = precision[..., theta, gamma] * sd, score[..., gamma] * sd
    solved = np.linalg.solve(inner, np.concatenate([own, across], axis=-2).mT)
    evidence = (own @ solved)[..., 0] - np.linalg.slogdet(inner)[1][..., None]

    # One eigendecomposition of what is left serves every scale.
    explained = across @ solved
    information, axes = np.linalg.eigh(precision[..., theta, theta] - explained[..., 1:])
    signal = scales * np.maximum(information, 0)[..., None, :]
    rotated, posterior = (score[..., theta] - explained[..., :1].mT) @ axes, scales / (1 + signal)
    log_weights = (evidence + (posterior * rotated**2 - np.log1p(signal)).sum(axis=-1)) / 2
    weights = scipy.special.softmax(log_weights, axis=(-2, -1))[..., None]

    within = (axes * (weights.mT @ posterior)) @ axes.mT
    means = (posterior * rotated) @ axes.mT
    mean = (weights.mT @ means).sum(axis=-3, keepdims=True)
    between = ((means - mean) * weights).mT @ (means - mean)
    return mean[..., 0, 0, :], (within + between).sum(axis=-3)


def control_function_estimate(columns: Columns, prior: Prior) -> ControlFunctionEstimate:
    functions = _ControlFunctions(columns)
    regression = _regression(columns, functions, prior)
    scales = constants.SCALES * in_a_column(prior.y_variance)
    # The scores are always present, and each of the other two groups may be.
    is_present = np.array(list(itertools.product([1], [0, 1], [0, 1])))[:, functions.groups]
    variances = is_present * np.where(
        functions.groups == 0,
        constants.SCORES_VARIANCE * in_a_matrix(prior.y_variance),
        constants.GROUP_VARIANCE * in_a_matrix(regression.noise),
    )
    return ControlFunctionEstimate(
        *_posterior(regression, variances, scales),
        regression.fitted_count,
        regression.noise,
        regression.unexplained,
        functools.partial(_posterior, regression, np.zeros_like(variances[..., :1, :]), scales),
    )
