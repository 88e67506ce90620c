"""Tunes the prior of some products to a regression, and chooses the terms again under it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regiv.core.blocks import blocks
from regiv.core.fixed_effects import ColumnsOf
from regiv.core.grids import Array
from regiv.core.sample import Sample, as_columns
from regiv.estimators.operators.controls import Controls
from regiv.estimators.operators.products import constants
from regiv.estimators.operators.products.basis import Categories, Marginal, Products
from regiv.estimators.operators.products.evidence import Hyperprior, Regression, most_likely
from regiv.inference.covariance import errors_of


class Prior(NamedTuple):
    """For an outcome of unit variance: the `parameters` of `Products`, and the variance of the `noise`."""

    products: Products
    parameters: Array
    noise: float

    def variances(self, products: Products) -> Array:
        """Of any terms in the same variables."""
        variances: Array = np.exp(products.loadings @ self.parameters)
        return variances


def hyperprior(variables: int) -> Hyperprior:
    share, sd, least = (
        np.log(min(constants.LARGEST_SHARE, 1 / variables)),
        constants.LOG_SD,
        constants.LEAST_LOG,
    )
    shared = Hyperprior(np.array([0, share, share]), np.full(3, sd), np.full(3, least))
    own = [0, 0, constants.DECAY], [sd, sd, constants.DECAY_SD], [least, least, constants.LEAST_DECAY]
    return shared.joined(Hyperprior(*(np.tile(values, variables) for values in own)))


def tuned(
    marginals: Sequence[Marginal | Categories], regression_on: Callable[[Products], Regression]
) -> Prior:
    usual = hyperprior(len(marginals))
    parameters, noise = usual.mean, 0.5
    for _ in range(constants.ROUNDS):
        products = Products.most_likely(marginals, parameters, constants.TERMS)
        regression = regression_on(products)
        parameters, noise = most_likely(
            regression, products.loadings, usual, parameters, noise, constants.LEAST_NOISE
        )
    return Prior(products, parameters, noise)


class NetSample:
    """A sample's moments net of its controls and fixed effects.

    `rows` is the number of independent and equally weighted rows that would tell as much.
    """

    def __init__(self, sample: Sample, controls: Controls) -> None:
        self.sample, self._controls = sample, controls
        self.is_endogenous = ~sample.regressors_among_instruments.any(axis=1)
        z, w = as_columns(sample.z), as_columns(sample.instruments)
        y, z, w = (controls.net(own - sample.mean(own))(slice(None)) for own in (sample.y[:, None], z, w))
        self.design_effect = max(self._design_effect(y, z), self._design_effect(z[:, self.is_endogenous], w))
        weights = sample.relative_weights
        effect = self.design_effect * (1 if weights is None else float(np.mean(weights**2)))
        self.rows = max(len(y) - controls.count - sample.absorbed_count, 1) / effect

    def _design_effect(self, outcomes: Array, regressors: Array) -> float:
        """The most by which dependence raises the variance of a linear regression's score.

        A flexible regression would not do, since it takes the clusters' shocks for signal.
        """
        errors, effects = errors_of(self.sample), [1.0]
        for outcome in outcomes.T if errors.dependent else ():
            scores = regressors * (outcome - regressors @ np.linalg.lstsq(regressors, outcome)[0])[:, None]
            dependent = errors.variances(scores[part] for part in self.sample.parts(scores.shape[1]))
            effects += list(dependent / np.maximum(errors.inflation * np.sum(scores**2, axis=0), 1e-300))
        return max(effects)

    def covariance(self, columns_of: ColumnsOf) -> Array:
        n, within = len(self.sample.y), self.sample.within(columns_of)
        controls, gram = self._controls.basis, np.zeros(())
        for part in blocks(n, controls.shape[1] + columns_of(slice(1)).shape[1]):
            both = np.hstack([controls[part], self.sample.weigh(within(part), part)])
            gram = gram + both.T @ both / n
        explained, own = np.vsplit(gram[:, controls.shape[1] :], [controls.shape[1]])
        covariance: Array = own - explained.T @ explained
        return covariance

    def regression(self, outcomes: Array, regressors_of: ColumnsOf) -> Regression:
        """Of outcomes that are centred here, and scaled to have unit variance net of the controls."""
        count, centred = outcomes.shape[1], outcomes - self.sample.mean(outcomes)
        covariance = self.covariance(lambda part: np.hstack([centred[part], regressors_of(part)]))
        return self.regression_from(covariance, count)

    def regression_from(self, covariance: Array, count: int) -> Regression:
        """The first `count` columns are the outcomes."""
        sd = np.sqrt(np.maximum(covariance.diagonal()[:count], 1e-300))
        sums = self.rows * covariance
        return Regression(sums[count:, count:], sums[count:, :count] / sd, count * self.rows, self.rows)
