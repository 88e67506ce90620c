"""The first two stages of every estimate, features and decomposition, which estimators share."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar, cast

from regiv.core.cache import Cache
from regiv.core.features import Features, Operator
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.stack import Stack, can_be_stacked
from regiv.core.stacking import Unlike, is_built_in
from regiv.inference.problem import Problem

Value = TypeVar("Value")

# Larger batches save no more time, and take memory.
_MOST_NUMBERS, _MOST_SAMPLES = 2**21, 128
# About how many it takes for a row; and with bands, for a row or a point of the grid.
_NUMBERS_A_ROW, _NUMBERS_WITH_BANDS = 32, 128


def batch_size(sample: Sample, band_points: int, is_divided: bool = False) -> int:
    """How many such samples are worth estimating together, with any bands at so many points.

    A stack that `is_divided` from the start is estimated in parts, so it is worth twice as many.
    """
    if not can_be_stacked(sample):
        return 1
    work = _NUMBERS_WITH_BANDS * max(sample.n, band_points) if band_points else _NUMBERS_A_ROW * sample.n
    # The stack is a second copy of the data.
    data = 2 * sum(own.size for own in sample.numbers())
    count = min(_MOST_NUMBERS // (work + data), _MOST_SAMPLES)
    return max(2 * count if is_divided and not band_points else count, 1)


class Batch:
    """Samples of one size, and what has been computed from them. A single sample is a batch of one.

    Built-in operators are told apart by their settings. Users' need not be comparable, so a batch serves
    only one of those.
    """

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples, self.cache = samples, Cache()
        self._stacked: Callable[[], Stack] = functools.partial(Stack, samples)

    @property
    def sample(self) -> Sample:
        """The only one, or a stack of them all."""
        if len(self.samples) == 1:
            return self.samples[0]
        return self._shared(Stack, self._stacked)

    def part(self, positions: tuple[int, ...]) -> "Batch":
        return self.cache.get(positions, lambda: self._part(positions))

    def _part(self, positions: tuple[int, ...]) -> "Batch":
        part = Batch([self.samples[own] for own in positions])
        # Where the samples make one stack, cutting it is quicker than stacking them again.
        with contextlib.suppress(Unlike):
            part._stacked = functools.partial(self._shared(Stack, self._stacked).part, positions)
        return part

    def features(self, operator: Operator, grid: Array) -> Features:
        return self._shared(_key("features", operator, grid), lambda: operator.features(self.sample, grid))

    def problem(self, operator: Operator, grid: Array) -> Problem:
        return self._shared(_key("problem", operator, grid), lambda: Problem(self.features(operator, grid)))

    def _shared(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """That the samples are unlike is found only once, too."""

        def outcome() -> Value | Unlike:
            try:
                return make()
            except Unlike as unlike:
                return Unlike(unlike.labels)

        if isinstance(found := self.cache.get(key, outcome), Unlike):
            raise Unlike(found.labels)
        return found


def _key(stage: str, operator: Operator, grid: Array) -> Hashable:
    return stage, cast(Hashable, operator) if is_built_in(operator) else None, grid.tobytes()
