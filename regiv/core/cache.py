"""Work that several estimators share, and the time that each would have taken by itself."""

import functools
import time
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import Any, Self, TypeVar

Value = TypeVar("Value")


class Stopwatch:
    """The CPU time of some work, as if nothing were shared: a cached value counts at the cost of making it.

    Otherwise the first of several estimators on one sample would seem slow, and the others fast.
    """

    __slots__ = ("_outer", "_start", "cached", "elapsed", "filling_caches")

    def __enter__(self) -> Self:
        self.cached: dict[object, float] = {}
        """The cost of each cached value that the work used."""
        self.filling_caches = 0.0
        self._outer, self._start = _running.set(self), time.process_time()
        return self

    def __exit__(self, *error: object) -> None:
        self.elapsed = time.process_time() - self._start
        _running.reset(self._outer)

    @property
    def seconds(self) -> float:
        return self.elapsed - self.filling_caches + sum(self.cached.values()) if self.cached else self.elapsed


_running: ContextVar[Stopwatch | None] = ContextVar("stopwatch", default=None)


class Cache:
    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Any, dict[object, float]]] = {}

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """What `make` gave when this key was first asked for."""
        outer = _running.get()
        if key not in self._entries:
            with Stopwatch() as making:
                made = make()
            self._entries[key] = made, making.cached | {object(): making.elapsed - making.filling_caches}
            if outer:
                outer.filling_caches += making.elapsed
        value: Value
        value, costs = self._entries[key]
        if outer:
            outer.cached.update(costs)
        return value


def in_cache(method: Callable[[Any], Value]) -> Callable[[Any], Value]:
    """Keeps the value of a property in its object's `cache`."""

    @functools.wraps(method)
    def cached(self: Any) -> Value:
        value: Value = self.cache.get(method.__name__, functools.partial(method, self))
        return value

    return cached
