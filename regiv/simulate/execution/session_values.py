"""The values that a session holds in the user's modules, as after `module.K = 3`, on their way to workers."""

import copy
import pickle
import sys
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any, cast

import numpy as np

from regiv.core.validation import InputError

_MOST_ITEMS, _MOST_BYTES = 10_000, 10**8

Values = dict[tuple[str, ...], Any]
"""By a global's name, or by that and the name of its attribute."""


def _is_plain(value: object) -> bool:
    if type(value) in (tuple, list, dict):
        items = [*value, *value.values()] if isinstance(value, dict) else cast(list[object], value)
        return len(items) <= _MOST_ITEMS and all(item is not value and _is_plain(item) for item in items)
    if type(value) is np.ndarray:
        return value.nbytes <= _MOST_BYTES and value.dtype.kind != "O"
    if (pandas := sys.modules.get("pandas")) and type(value) in (pandas.Series, pandas.DataFrame):
        frame = pandas.DataFrame(value)
        return bool(frame.memory_usage().sum() <= _MOST_BYTES) and np.dtype(object) not in set(frame.dtypes)
    return value is None or type(value) in (bool, int, float, str) or issubclass(type(value), np.number)


def _has_attributes_to_set(value: object, module: str) -> bool:
    """A class of the module's own, an object of one, or a namespace."""
    kind = value if isinstance(value, type) else type(value)
    return hasattr(value, "__dict__") and (kind.__module__ == module or kind.__name__ == "SimpleNamespace")


def _members(namespace: Mapping[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in list(namespace.items()):
        if not name.startswith("__"):
            yield (name,), value
            if _has_attributes_to_set(value, namespace["__name__"]):
                yield from (((name, own), item) for own, item in vars(value).items() if own[0] != "_")


def values_of(namespace: Mapping[str, Any]) -> Values:
    values = {}
    for path, value in _members(namespace):
        if isinstance(value, FunctionType) and value.__module__ == "__main__":
            raise InputError(
                f"{namespace['__name__']}.{'.'.join(path)} was set to a function of this session, which "
                "workers would not see; pass the function as a setting, or put it in the module"
            )
        if _is_plain(value):
            values[path] = value
    return copy.deepcopy(values)


def differ(first: object, second: object) -> bool:
    return pickle.dumps(first) != pickle.dumps(second)


def assign(values: Values, namespace: dict[str, Any]) -> None:
    for (name, *attribute), value in values.items():
        if not attribute:
            namespace[name] = value
        elif name in namespace and differ(vars(owner := namespace[name]).get(attribute[0], ...), value):
            # A frozen dataclass allows nothing else.
            (type if isinstance(owner, type) else object).__setattr__(owner, attribute[0], value)
