"""What the built-in estimators have in common: they differ only in their operator and in how they solve."""

import abc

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

    def takes_stacks_of(self, sample: Sample) -> bool:
        return False

    @property
    def divides_stacks(self) -> bool:
        """Whether the samples of one design seldom all have features of one shape."""
        return False

    @abc.abstractmethod
    def solve(self, batch: Batch, request: Request) -> Fitted:
        """The batch has one sample, unless the estimator takes stacks of them."""

    def infer(self, fitted: Fitted, request: Request) -> Estimate:
        estimate = infer(fitted, request, request.methods or self.methods)
        if request.lipschitz:
            return with_set_estimate(estimate, fitted.features.sample, request, request.lipschitz)
        return estimate

    def fit_batch(self, batch: Batch, request: Request) -> Estimate:
        return self.infer(self.solve(batch, request), request)

    def fit(self, sample: Sample, request: Request) -> Estimate:
        return self.fit_batch(Batch([sample]), request)
