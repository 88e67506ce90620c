"""The products of splines in the instruments that predict the endogenous regressors or the outcome."""

import numpy as np

from regiv.core.blocks import Part
from regiv.core.grids import Array
from regiv.core.rounding import varies
from regiv.core.sample import as_columns
from regiv.core.validation import InputError
from regiv.core.whitening import PrincipalComponents
from regiv.estimators.operators.products import constants
from regiv.estimators.operators.products.basis import Categories, Marginal
from regiv.estimators.operators.products.prior import NetSample, Prior, tuned
from regiv.estimators.operators.two_stage.instruments import MAX_CATEGORIES, MAX_INSTRUMENTS, Instruments


class ProductInstruments(Instruments):
    """Each term is scaled by its prior ratio of signal to noise.

    A direction of them whose ratio is r then counts with the weight r / (1 + r), as in a ridge first stage.
    """

    def __init__(self, net: NetSample, knots: int, evenness: float) -> None:
        sample, w = net.sample, as_columns(net.sample.instruments)
        if w.shape[1] > MAX_INSTRUMENTS:
            raise InputError(
                f"w has {w.shape[1]} columns; operator=conditional takes at most {MAX_INSTRUMENTS}"
            )
        weights = sample.relative_weights
        varying = np.flatnonzero(varies(w if weights is None else w[weights > 0]))
        if not len(varying):
            raise InputError("w is constant, so it cannot move z")
        for position in sample.categorical:
            if (count := len(np.unique(w[:, position]))) > MAX_CATEGORIES:
                raise InputError(f"w has {count:,} categories; the limit is {MAX_CATEGORIES}")
        marginals = [
            Categories(w[:, k], weights)
            if k in sample.categorical
            else Marginal(w[:, k], weights, knots, evenness)
            for k in varying
        ]
        self._w = w = w[:, varying]

        def prior_for(outcomes: Array) -> Prior:
            return tuned(
                marginals, lambda products: net.regression(outcomes, lambda part: products.at(w[part]))
            )

        # The outcome tells which functions of the instruments matter beyond the regressors' means.
        targets = sample.z[:, net.is_endogenous], sample.y[:, None]
        priors = [prior_for(outcomes) for outcomes in targets if outcomes.size]
        products = priors[0].products.joined(priors[-1].products)
        ratios = net.rows * np.sum([prior.variances(products) / prior.noise for prior in priors], axis=0)
        # The largest stays in any case, so that an irrelevant instrument leaves a problem to solve.
        ratios *= max(2 * constants.LEAST_SIGNAL / ratios.max(), 1)
        kept = ratios > constants.LEAST_SIGNAL / 10
        self._products, self._scales = products._replace(terms=products.terms[kept]), np.sqrt(ratios[kept])
        self.count, self.main = len(self._scales), np.zeros(len(self._scales), dtype=bool)

    def __getitem__(self, part: Part) -> Array:
        features: Array = self._products.at(self._w[part]) * self._scales
        return features

    def whitening(self, covariance: Array) -> Array:
        components = PrincipalComponents(covariance)
        return components.whitening(min(constants.LEAST_SIGNAL, components.variances[-1] / 2), ridge=1)
