"""The first two stages of every estimate, features and decomposition, which estimators share."""

from collections.abc import Hashable, Sequence
from typing import cast

from regiv.core.cache import Cache
from regiv.core.features import Features, Operator
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.stacking import is_built_in
from regiv.inference.decomposition import decompose
from regiv.inference.problem import Problem

# Larger batches save no more time, and take memory.
_MOST_ROWS, _MOST_SAMPLES = 2**16, 128


def _stacks_features(operator: object) -> bool:
    """Features whose rank depends on the data cannot be made for several samples at once."""
    return is_built_in(operator) and hasattr(operator, "features_together")


def batch_size(operator: object, n: int) -> int:
    """How many samples are worth estimating together."""
    return min(max(_MOST_ROWS // n, 1), _MOST_SAMPLES) if _stacks_features(operator) else 1


class Batch:
    """Samples of one size, and what has been computed from them. A single sample is a batch of one.

    Built-in operators are told apart by their settings. Users' need not be comparable, so a batch serves
    only one of those.
    """

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples, self.cache = samples, Cache()

    def alone(self, index: int) -> "Batch":
        """One of the samples, for a stage that takes them one at a time."""
        if len(self.samples) == 1:
            return self
        return self.cache.get(index, lambda: Batch([self.samples[index]]))

    def features(self, operator: Operator, grid: Array) -> list[Features]:
        def make() -> list[Features]:
            if _stacks_features(operator):
                return list(operator.features_together(self.samples, grid))  # type: ignore[attr-defined]
            return [operator.features(sample, grid) for sample in self.samples]

        return self.cache.get(_key("features", operator, grid), make)

    def problems(self, operator: Operator, grid: Array) -> list[Problem]:
        def make() -> list[Problem]:
            features = self.features(operator, grid)
            known = [moments for own in features if (moments := own.cross_moments()) is not None]
            if len(known) < len(features):
                return list(map(Problem, features))
            return list(map(Problem, features, decompose(known)))

        return self.cache.get(_key("problems", operator, grid), make)


def _key(stage: str, operator: Operator, grid: Array) -> Hashable:
    return stage, cast(Hashable, operator) if is_built_in(operator) else None, grid.tobytes()
