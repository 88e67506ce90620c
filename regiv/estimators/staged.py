"""What the built-in estimators have in common: they differ only in their operator and in how they solve."""

import abc
from collections.abc import Sequence

from regiv.core.sample import Sample
from regiv.estimators.batch import Batch
from regiv.estimators.identified_set import with_set_estimate
from regiv.inference.estimate import Estimate, Methods, Request
from regiv.inference.fitted import Fitted
from regiv.inference.infer import infer


class StagedEstimator(abc.ABC):
    """Features, decomposition, solve, inference. The batch makes the first two, and keeps them for others."""

    @property
    @abc.abstractmethod
    def methods(self) -> Methods:
        """The band and interval methods for a request that names none."""

    @abc.abstractmethod
    def solve(self, batch: Batch, requests: Sequence[Request]) -> list[Fitted]:
        """There is a request for each sample. They differ only in their random streams."""

    def infer(self, fitted: Fitted, request: Request) -> Estimate:
        estimate = infer(fitted, request, request.methods or self.methods)
        if request.lipschitz:
            return with_set_estimate(estimate, fitted.features.sample, request, request.lipschitz)
        return estimate

    def fit_batch(self, batch: Batch, requests: Sequence[Request]) -> list[Estimate]:
        return list(map(self.infer, self.solve(batch, requests), requests))

    def fit(self, sample: Sample, request: Request) -> Estimate:
        (estimate,) = self.fit_batch(Batch([sample]), [request])
        return estimate
