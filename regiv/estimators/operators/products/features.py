"""The features of a function of three to ten regressors. All of them are penalised, the linear ones too."""

import numpy as np

from regiv.core.blocks import Part
from regiv.core.features import Features, LinearMap, Offers, Rows
from regiv.core.grids import Array
from regiv.core.rounding import varies
from regiv.core.sample import Sample
from regiv.core.validation import InputError
from regiv.estimators.operators.controls import Controls
from regiv.estimators.operators.products import constants
from regiv.estimators.operators.products.basis import Marginal, Products
from regiv.estimators.operators.products.evidence import Regression, most_likely, posterior
from regiv.estimators.operators.products.instruments import ProductInstruments
from regiv.estimators.operators.products.prior import NetSample, Prior, hyperprior, tuned
from regiv.estimators.operators.two_stage.columns import Columns, Regressors


class TunedSample:
    """A sample's instruments, and two priors on phi.

    of_the_regression: tuned to the regression of y on z. It only gives the other a place to start.
    of_the_instruments: tuned to the instruments' moments alone.
    """

    def __init__(self, sample: Sample, knots: int, evenness: float) -> None:
        z, weights, knots = sample.z, sample.relative_weights, round(constants.KNOTS_RATIO * knots)
        if not varies(z if weights is None else z[weights > 0]).all():
            raise InputError("a column of z is constant, so it cannot explain y")
        self.sample, self.net = sample, NetSample(sample, Controls(sample))
        self.standardised = (z - sample.mean(z)) / z.std(axis=0)
        # Collinear regressors are refused before any long work.
        Regressors(sample, self.standardised, np.asarray, sample.regressor_count)
        self.instruments = ProductInstruments(self.net, knots, evenness)
        self.marginals = [Marginal(column, weights, knots, evenness) for column in z.T]
        self.of_the_regression = self.of_the_instruments = tuned(
            self.marginals,
            lambda products: self.net.regression(sample.y[:, None], lambda part: products.at(z[part])),
        )
        for _ in range(constants.FURTHER_ROUNDS):
            self.of_the_instruments = self._tuned_to_the_moments(self.of_the_instruments)

    def columns(self, products: Products, scales: Array | float) -> Columns:
        regressors = Regressors(
            self.sample, self.standardised, lambda z: products.at(z) * scales, len(products.terms)
        )
        return Columns(regressors, self.instruments)

    def _tuned_to_the_moments(self, start: Prior) -> Prior:
        """They are mean(b y) = mean(b a') theta + noise, whose variance is that of U over the rows."""
        products = Products.most_likely(self.marginals, start.parameters, constants.TERMS)
        columns, noise = self.columns(products, 1.0), start.noise
        sd = np.append(np.sqrt(max(columns.covariance[0, 0], 1e-300)), np.ones(len(products.terms)))
        y, a = np.hsplit(np.sqrt(self.net.rows) * columns.cross / sd, [1])
        regression = Regression(a.T @ a, a.T @ y, float(np.sum(y**2)), len(y))
        for _ in range(2):
            to_residual = np.append(1, -posterior(regression, start.variances(products), noise).mean) / sd
            noise = max(float(to_residual @ columns.covariance @ to_residual), constants.LEAST_NOISE)
        usual = hyperprior(len(self.marginals))
        parameters, _ = most_likely(regression, products.loadings, usual, start.parameters, noise, noise)
        return Prior(products, parameters, noise)


class ProductFeatures(Features):
    """Each term is scaled by the root of its prior variance, so that Tikhonov's penalty is that prior's."""

    offers = Offers(
        derivative=True, controls=True, fixed_effects=True, extrapolates=True, shrunken_instruments=True
    )

    def __init__(self, tuned_sample: TunedSample, products: Products, variances: Array) -> None:
        self.tuned_sample, self.sample, self.exogenous = (
            tuned_sample,
            tuned_sample.sample,
            tuned_sample.sample.exogenous,
        )
        self._products, self._scales = products, np.sqrt(variances)
        self.columns = tuned_sample.columns(products, self._scales)
        self.width = self.columns.width

    @classmethod
    def of(cls, sample: Sample, knots: int, evenness: float) -> "ProductFeatures":
        tuned_sample = TunedSample(sample, knots, evenness)
        prior = tuned_sample.of_the_instruments
        return cls(tuned_sample, prior.products, prior.variances(prior.products))

    def cross_moments(self) -> Array:
        moments: Array = self.columns.cross.T
        return moments

    def rows(self, part: Part) -> Rows:
        (x, instruments), controls = self.columns[part], self.columns.controls
        return Rows(x[:, 0], x[:, 1:], instruments, controls.leverage(part), controls.basis[part])

    def _fitted_values(self, controls: Array, terms: Array) -> LinearMap:
        """Of rows with this basis of the controls, whose coefficients are those of y less phi."""
        explained = controls @ self.columns.explained
        offset = explained[:, 0] + controls[:, 0] * self.columns.y_mean
        return LinearMap(terms * self._scales - explained[:, 1:], offset, controls)

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        return self._fitted_values(self.columns.controls.at(controls, len(points)), self._products.at(points))

    def derivative(self, points: Array, axis: int = 0) -> LinearMap:
        free = np.zeros((len(points), len(self.columns.explained)))
        return LinearMap(self._products.at(points, along=axis) * self._scales, np.zeros(len(points)), free)

    def control_effects(self) -> LinearMap:
        slopes = self.columns.controls.slopes()
        return self._fitted_values(slopes, np.zeros((len(slopes), len(self._scales))))
