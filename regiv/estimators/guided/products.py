"""The guided fit for three to ten regressors, on products of splines.

The control-function regression is y = phi(z) + v lambda + g(v, the fit of z) + noise, for the first stage's
residuals v. Both phi and g are products of splines, whose priors are tuned together; each term of g has
some v in it. The posterior of phi leaves the instruments' moments out. Those update it as in mixture.py.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from regiv.core.blocks import Part, blocks
from regiv.core.grids import Array
from regiv.estimators.guided import constants
from regiv.estimators.guided.mixture import updated
from regiv.estimators.operators.products import constants as of_products
from regiv.estimators.operators.products.basis import Marginal, Products
from regiv.estimators.operators.products.evidence import most_likely, posterior
from regiv.estimators.operators.products.features import ProductFeatures
from regiv.estimators.operators.products.prior import Prior, hyperprior
from regiv.inference.fitted import Fitted
from regiv.inference.problem import Problem

# Of a term's prior variance in the regression. Below it, the features' coefficients would lose digits.
_LEAST_RELATIVE_VARIANCE = 1e-8


class _ControlFunctions:
    """Functions of the standardised residuals v, the fitted endogenous regressors and the exogenous ones."""

    def __init__(self, features: ProductFeatures) -> None:
        sample, tuned_sample = features.sample, features.tuned_sample
        is_endogenous, z = tuned_sample.net.is_endogenous, features.columns.regressors.net_z
        parts, n = blocks(sample.n, features.width), sample.n
        # The instruments are weighted so that this is a ridge regression.
        coefficients = np.sum([features.columns[part][1].T @ z[part] for part in parts], axis=0) / n
        fitted = np.vstack([features.columns[part][1] @ coefficients[:, is_endogenous] for part in parts])
        roots = np.maximum(sample.weigh(np.ones((n, 1))), constants.TINY**0.5)
        v = (z[:, is_endogenous] - fitted) / roots
        self._v = v / np.sqrt(np.maximum(sample.mean(v**2), constants.LEAST_V_VARIANCE))
        others = np.hstack([fitted / roots, tuned_sample.standardised[:, ~is_endogenous]])
        self._variables = np.hstack([self._v, others[:, others.std(axis=0) > 0]])
        self.marginals = [
            Marginal(column, sample.relative_weights, of_products.CONTROL_KNOTS, 0.0)
            for column in self._variables.T
        ]

    def terms(self, parameters: Array) -> Products:
        products = Products.most_likely(self.marginals, parameters, 4 * of_products.CONTROL_TERMS)
        with_v = products.terms[products.terms[:, : self._v.shape[1]].any(axis=1)]
        return products._replace(terms=with_v[: of_products.CONTROL_TERMS])

    def at(self, products: Products, part: Part) -> Array:
        """Those terms, and then v itself, whose prior is not tuned."""
        return np.hstack([products.at(self._variables[part]), of_products.LAMBDA_SD * self._v[part]])

    def loadings(self, products: Products) -> Array:
        return np.pad(products.loadings, [(0, self._v.shape[1]), (0, 0)])


class _Regression(NamedTuple):
    """The tuned priors of phi and of the control functions."""

    of_phi: Prior
    functions: _ControlFunctions
    terms: Products
    variances: Array


def _tuned_regression(features: ProductFeatures) -> _Regression:
    tuned_sample, sample, functions = features.tuned_sample, features.sample, _ControlFunctions(features)
    start, of_functions = tuned_sample.of_the_regression, hyperprior(len(functions.marginals))
    usual, count = hyperprior(sample.regressor_count).joined(of_functions), len(start.parameters)
    parameters, noise = np.append(start.parameters, of_functions.mean), start.noise
    for _ in range(of_products.FURTHER_ROUNDS):
        products = Products.most_likely(tuned_sample.marginals, parameters[:count], of_products.TERMS)
        terms = functions.terms(parameters[count:])

        def regressors(part: Part, products: Products = products, terms: Products = terms) -> Array:
            return np.hstack([products.at(sample.z[part]), functions.at(terms, part)])

        loadings = scipy.linalg.block_diag(products.loadings, functions.loadings(terms))
        regression = tuned_sample.net.regression(sample.y[:, None], regressors)
        parameters, noise = most_likely(
            regression, loadings, usual, parameters, noise, of_products.LEAST_NOISE
        )
    variances = np.exp(functions.loadings(terms) @ parameters[count:])
    return _Regression(Prior(products, parameters[:count], noise), functions, terms, variances)


def _control_function_estimate(
    features: ProductFeatures, regression: _Regression, products: Products
) -> tuple[Array, Array]:
    """The mean and the covariance of these terms' coefficients, for a y of unit variance."""
    sample, net, instruments = features.sample, features.tuned_sample.net, features.tuned_sample.instruments
    y = sample.y[:, None] - features.columns.y_mean

    def columns(part: Part) -> Array:
        of_v = regression.functions.at(regression.terms, part)
        return np.hstack([instruments[part], y[part], products.at(sample.z[part]), of_v])

    of_instruments, others = np.vsplit(net.covariance(columns), [instruments.count])
    own, across = np.hsplit(of_instruments, [instruments.count])
    whitening = instruments.whitening(own)
    explained = whitening.T @ across / np.sqrt(np.vecdot(whitening.T @ own, whitening.T))[:, None]
    whole = others[:, instruments.count :]
    left = whole - explained.T @ explained
    left[0, 0] = whole[0, 0]
    # Where the instruments fit a term almost exactly, rounding can leave it a negative variance.
    sd = np.sqrt(np.maximum(whole.diagonal(), constants.TINY))
    sizes, axes = np.linalg.eigh(left / np.outer(sd, sd))
    root = sd[:, None] * axes * np.sqrt(np.maximum(sizes, 0))
    left = root @ root.T
    variances = np.append(regression.of_phi.variances(products), regression.variances)
    found, count = (
        posterior(net.regression_from(left, 1), variances, regression.of_phi.noise),
        len(products.terms),
    )
    return found.mean[:count, 0], found.root[:, :count].T @ found.root[:, :count]


def _whitening_of_the_moments(problem: Problem, design_effect: float, count: int) -> Array:
    """Takes their noise to that of the noisiest combination, which has the whole design effect.

    A shock that rows share harms only the instruments that they share, so the other moments count in full.
    """
    if design_effect == 1:
        return np.eye(count)
    sample, blocks_of_rows = problem.features.sample, zip(problem.parts, problem.rows(), strict=True)
    shared = problem.errors.covariance(sample.weigh(rows.b[:, :count], part) for part, rows in blocks_of_rows)
    sizes, axes = np.linalg.eigh(shared)
    effects = 1 + (design_effect - 1) * np.maximum(sizes, 0) / max(sizes[-1], constants.TINY)
    return np.asarray((axes * np.sqrt(design_effect / effects)).T)


class GuidedProductFit(Fitted):
    """`features` are the instrument-only ones. Its `gain` is that of Tikhonov's fit under their prior."""

    def __init__(self, features: ProductFeatures) -> None:
        tuned_sample, regression = features.tuned_sample, _tuned_regression(features)
        prior, sd = (
            tuned_sample.of_the_instruments,
            np.sqrt(max(features.columns.covariance[0, 0], constants.TINY)),
        )
        products = prior.products.joined(regression.of_phi.products)
        least = _LEAST_RELATIVE_VARIANCE * regression.of_phi.variances(products)
        variances = np.maximum(prior.variances(products), np.maximum(least, constants.TINY))
        problem, scales = Problem(ProductFeatures(tuned_sample, products, variances)), np.sqrt(variances)
        mean, covariance = _control_function_estimate(features, regression, products)

        moments, noise = features.columns.cross.shape[0], prior.noise / tuned_sample.net.rows
        whitening = _whitening_of_the_moments(problem, tuned_sample.net.design_effect, moments)
        operator = whitening @ (problem.s[:moments, None] * problem.V.T[:moments])
        mixture = updated(
            mean / scales,
            covariance / np.outer(scales, scales),
            1.0,
            operator,
            whitening @ problem.c[:moments] / sd,
            np.full(moments, noise),
        )
        self._unaided = sd * mixture.average(mixture.means, instrument_only=True)
        share = of_products.LEAST_INSTRUMENT_ONLY
        coefficients = share * self._unaided + (1 - share) * sd * mixture.average(mixture.means)
        super().__init__(problem, 1 / (problem.eigenvalues + noise), coefficients=coefficients)

    @cached_property
    def instrument_only(self) -> Fitted:
        return Fitted(self.problem, self.gain, coefficients=self._unaided)

    @property
    def undersmoothed(self) -> Fitted:
        return Fitted(self.problem, self.gain)
