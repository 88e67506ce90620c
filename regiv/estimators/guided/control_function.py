"""The control-function estimate of the nonlinear part of phi, S theta.

Let M take out the controls and the instruments' features, and let v = M z. What is left of the model is

    M y = v lambda + M S theta + M G gamma + noise

where v and the control functions G stand for E[U | Z, W]. lambda is free, so nothing is learnt about the
slope. The posterior of theta is averaged over its prior scale, and over which groups of G are present.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.blocks import Part
from regiv.core.grids import Array, probabilities
from regiv.core.sample import as_columns
from regiv.estimators.guided import constants
from regiv.estimators.guided.prior import Prior
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.estimators.operators.two_stage.instruments import mid_ranks, normal_scores
from regiv.inference.covariance import ClusteredRows, IndependentRows, errors_of


class ControlFunctionEstimate(NamedTuple):
    """The posterior `mean` and `covariance` of theta.

    fitted_count: the regression's effective number of coefficients. noise: its residual variance.
    unexplained: the mean square of the sample's rows that it leaves, net of any fixed effects.
    uncontrolled: gives the same two moments without G.
    """

    mean: Array
    covariance: Array
    fitted_count: float
    noise: float
    unexplained: float
    uncontrolled: Callable[[], tuple[Array, Array]]


def _functions_of(v: Array) -> Array:
    """Of a standardised v, each times its relative prior standard deviation."""
    return np.column_stack(
        [
            constants.SQUARE_SD * v**2,
            constants.CUBE_SD * v * v * v,
            constants.ABSOLUTE_SD * np.abs(v),
            constants.TANH_SD * np.tanh(constants.TANH_SLOPE * v),
            constants.WAVE_SD * np.cos(constants.WAVE_FREQUENCY * v),
            constants.WAVE_SD * np.sin(constants.WAVE_FREQUENCY * v),
        ]
    )


def _leading_instruments(columns: Columns) -> Array:
    """Takes the whitened instruments to the few coarsest, of unit variance.

    Those of about one size, such as a variable's indicators, have no order, so all or none are taken.
    """
    sizes = columns.variances_before_whitening
    chosen = sizes >= np.sort(sizes)[-constants.LEADING :].min(initial=np.inf) / constants.TIE_RATIO
    return np.diag(columns.variances**-0.5)[:, chosen & (chosen.sum() <= constants.MOST_LEADING)]


class _ControlFunctions:
    """G, in three groups: the normal scores of z; functions of v; and v times the leading instruments.

    The first is for a z that is a transformed index, the second for confounding that is not linear in v,
    and the third for confounding or a spread of v that changes with the instrument.
    """

    def __init__(self, columns: Columns) -> None:
        self._sample, self._z = columns.sample, slice(1, 1 + columns.regressors.dimension)
        self._first_stage = columns.cross[:, self._z] / columns.variances[:, None]
        left = columns.covariance[self._z, self._z] - self._first_stage.T @ columns.cross[:, self._z]
        self._sd = np.sqrt(np.maximum(left.diagonal(), constants.LEAST_V_VARIANCE))
        self._leading = _leading_instruments(columns)
        ranks = [mid_ranks(z, self._sample.relative_weights) for z in as_columns(self._sample.z).T]
        self._scores = normal_scores(np.column_stack(ranks))
        self.groups = np.concatenate(
            [
                np.full(group.shape[1], index)
                for index, group in enumerate(self._groups(slice(1), *columns[:1]))
            ]
        )
        self._within = self._sample.within(lambda part: np.hstack(self._groups(part, *columns[part])))

    def _groups(self, part: Part, x: Array, b: Array) -> list[Array]:
        root = np.maximum(self._sample.weigh(np.ones((len(x), 1)), part), constants.TINY**0.5)
        v, leading = (x[:, self._z] - b @ self._first_stage) / self._sd / root, b @ self._leading / root
        products = [first * second for first, second in itertools.combinations(v.T, 2)]
        of_v = np.column_stack([*map(_functions_of, v.T), *products])
        interactions = (v[:, :, None] * leading[:, None]).reshape(len(v), -1)
        return [self._scores[part], of_v, constants.INTERACTION_SD * interactions]

    def __call__(self, part: Part, x: Array, b: Array) -> Array:
        # Without fixed effects, the x and b at hand spare making them again.
        functions = self._within(part) if self._sample.fixed_effects else np.hstack(self._groups(part, x, b))
        return self._sample.weigh(functions, part)


class _Regression(NamedTuple):
    """The log likelihood of x = (theta, gamma) is score'x - x' precision x / 2."""

    precision: Array
    score: Array
    noise: float
    fitted_count: float
    unexplained: float


def _is_set_by_cluster(columns: Columns, errors: ClusteredRows) -> bool:
    sample, z = columns.sample, columns.regressors.net_z
    means, sizes = errors.means(z[part] for part in sample.parts(z.shape[1]))
    return bool(np.all(sizes @ means**2 >= constants.BETWEEN_SHARE * (z**2).sum(axis=0)))


def _of_the_clusters(
    columns: Columns, errors: ClusteredRows, rows: Iterable[tuple[Array, Array]]
) -> tuple[Array, Array, float]:
    """Their means as the rows of the regression, which would otherwise take each one's shock for curvature.

    The weights are for a shock as large as the noise in the mean of a cluster of average size. Last comes
    the mean square of y within the clusters, which their means leave out.
    """
    controls, instruments = columns.controls.count, len(columns.variances)
    means, sizes = errors.means(np.hstack([out[:, controls:], data]) for out, data in rows)
    root = np.sqrt(sizes / (sizes + sizes.mean()))[:, None]
    out = scipy.linalg.orth(root * np.column_stack([np.ones(len(root)), means[:, :instruments]]))
    within = columns.covariance[0, 0] - sizes @ means[:, instruments] ** 2 / len(columns.sample.y)
    return np.sqrt(len(root)) * out, root / np.sqrt(np.mean(root**2)) * means[:, instruments:], within


def _regression(columns: Columns, functions: _ControlFunctions, prior: Prior) -> _Regression:
    sample, basis, n = columns.sample, columns.controls.basis, len(columns.sample.y)
    dimension, count = columns.regressors.dimension, prior.basis.shape[1]

    def rows() -> Iterator[tuple[Array, Array]]:
        """The orthonormal columns that M takes out; and (y, z, S, G)."""
        for part in sample.parts(2 * columns.width):
            x, b = columns[part]
            taken_out = np.hstack([basis[part], b / np.sqrt(columns.variances)])
            yield (
                taken_out,
                np.hstack(
                    [x[:, : 1 + dimension], x[:, 1 + dimension :] @ prior.basis, functions(part, x, b)]
                ),
            )

    kept = list(rows()) if len(sample.parts(2 * columns.width)) == 1 else None
    errors, absorbed = errors_of(sample), sample.fixed_effects.count() if sample.fixed_effects else 0
    within_clusters = 0.0
    if isinstance(errors, ClusteredRows) and _is_set_by_cluster(columns, errors):
        out, means, within_clusters = _of_the_clusters(columns, errors, kept or rows())
        kept, n = [(out, means)], len(means)
        errors, absorbed = IndependentRows(n), 0
    moments = np.sum([np.hstack([out, data]).T @ data for out, data in kept or rows()], axis=0) / n
    explained, gram = np.vsplit(moments, [len(moments) - moments.shape[1]])
    gram = gram - explained.T @ explained

    # Each column less its regression on v, which leaves lambda free.
    v = slice(1, 1 + dimension)
    net_of_v = np.eye(len(gram))
    net_of_v[v] -= np.linalg.solve(gram[v, v] + constants.V_RIDGE * np.eye(dimension), gram[v])
    net_of_v = np.delete(net_of_v, v, axis=1)
    gram = net_of_v.T @ gram @ net_of_v

    # The noise is measured from a ridge regression with a diffuse prior.
    diffuse = prior.y_variance * np.append(
        np.full(count, constants.DIFFUSE_VARIANCE), np.ones(len(functions.groups))
    )
    most_noise = max(gram[0, 0], constants.LEAST_RIDGE_NOISE * prior.y_variance)
    ridge = gram[1:, 1:] + np.diag(most_noise / n / diffuse)
    solved = np.linalg.solve(ridge, gram[1:])
    to_residual, fitted_count = np.append(1, -solved[:, 0]), float(solved[:, 1:].trace())
    degrees = max(n - len(explained) - dimension - fitted_count, 1)
    within_degrees = max(degrees - absorbed, 1)
    noise = max(
        to_residual @ gram @ to_residual * n / within_degrees, constants.LEAST_NOISE * prior.y_variance
    )

    # Unequal variances, weights and dependence enter by the sandwich's estimate of the noise.
    smoothest = slice(1, 1 + min(count, constants.SANDWICH_FUNCTIONS))
    sizes = np.sqrt(np.maximum(gram.diagonal()[smoothest], constants.TINY))
    combinations = net_of_v @ np.column_stack([to_residual, np.eye(len(gram))[:, smoothest] / sizes])
    net = (data @ combinations - out @ (explained @ combinations) for out, data in kept or rows())
    sandwich = errors.variances(block[:, :1] * block[:, 1:] for block in net).mean() / degrees
    weight = n / max(sandwich, noise)
    unexplained = noise * within_degrees / degrees + within_clusters
    return _Regression(weight * gram[1:, 1:], weight * gram[1:, 0], noise, fitted_count, unexplained)


def _posterior(regression: _Regression, variances: Array, scales: Array) -> tuple[Array, Array]:
    """theta's mean and covariance, averaged over its scales and over gamma's prior `variances`."""
    precision, score, sd = regression.precision, regression.score, np.sqrt(variances)[:, None]
    count = len(score) - sd.shape[-1]

    # Integrate gamma out. Each array has a first axis for its priors.
    inner = np.eye(sd.shape[-1]) + precision[count:, count:] * sd * sd.mT
    across, own = precision[:count, count:] * sd, score[count:] * sd
    solved = np.linalg.solve(inner, np.concatenate([own, across], axis=1).mT)
    evidence = (own @ solved)[..., 0] - np.linalg.slogdet(inner)[1][:, None]

    # One eigendecomposition of what is left serves every scale.
    explained = across @ solved
    information, axes = np.linalg.eigh(precision[:count, :count] - explained[..., 1:])
    signal = scales[:, None] * np.maximum(information, 0)[:, None]
    rotated, posterior = (score[:count] - explained[..., 0])[:, None] @ axes, scales[:, None] / (1 + signal)
    weights = probabilities((evidence + (posterior * rotated**2 - np.log1p(signal)).sum(axis=2)) / 2)

    means = ((posterior * rotated) @ axes.mT).reshape(-1, count)
    mean = weights.ravel() @ means
    within = ((axes * (weights[:, None] @ posterior)) @ axes.mT).sum(axis=0)
    return mean, within + ((means - mean).T * weights.ravel()) @ (means - mean)


def control_function_estimate(columns: Columns, prior: Prior) -> ControlFunctionEstimate:
    functions, scales = _ControlFunctions(columns), constants.SCALES * prior.y_variance
    regression = _regression(columns, functions, prior)
    of_the_scores, of_a_group = (
        constants.SCORES_VARIANCE * prior.y_variance,
        constants.GROUP_VARIANCE * regression.noise,
    )
    variances = np.array(list(itertools.product([of_the_scores], [0, of_a_group], [0, of_a_group])))
    without_g = np.zeros((1, len(functions.groups)))
    return ControlFunctionEstimate(
        *_posterior(regression, variances[:, functions.groups], scales),
        regression.fitted_count,
        regression.noise,
        regression.unexplained,
        functools.partial(_posterior, regression, without_g, scales),
    )
