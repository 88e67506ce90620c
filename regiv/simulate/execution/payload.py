"""Objects on their way to a worker. A module's classes go by name, and a script's or a notebook's whole."""

import copy
import functools
import hashlib
import io
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle

from regiv.core.adapters import origin_of
from regiv.core.validation import InputError, describe_error
from regiv.simulate.identity.bytecode import read_code
from regiv.simulate.identity.settings import attributes

_NOT_THE_USERS = frozenset([*sys.stdlib_module_names, "regiv", "numpy"]) - {"__main__"}
_DEEPEST = 12

Part = TypeVar("Part")


@functools.cache
def _installation() -> str:
    """A worker on another machine must compute what this one would."""
    import numpy
    import scipy

    texts = (path.read_text("utf-8") for path in sorted(Path(__file__).parents[2].rglob("*.py")))
    return hashlib.sha256("".join([numpy.__version__, scipy.__version__, *texts]).encode()).hexdigest()


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the `modules` that what it pickles comes from, or imports."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, CodeType):
            for name, level, members in read_code(value).imports:
                self.modules.update([] if level else [name, *(f"{name}.{member}" for member in members)])
        elif isinstance(module := getattr(value, "__module__", None) or type(value).__module__, str):
            self.modules.add(module)
        # Such a function would go by its name, which only a module has in another process.
        if isinstance(value, functools._lru_cache_wrapper) and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _pickled(value: object) -> tuple[bytes, set[str]]:
    file = io.BytesIO()
    pickler = _Pickler(file)
    pickler.dump(value)
    return file.getvalue(), pickler.modules


def _members(value: Any) -> Iterator[tuple[str, object]]:
    if isinstance(value, FunctionType):
        yield from ((name, value.__globals__.get(name)) for name in read_code(value.__code__).globals)
        yield from zip(
            value.__code__.co_freevars, (cell.cell_contents for cell in value.__closure__ or ()), strict=True
        )
    elif isinstance(value, type):
        yield from (
            (name, member) for name, member in vars(value).items() if name not in ("__dict__", "__weakref__")
        )
    elif isinstance(value, Mapping | list | tuple):
        yield from (("", item) for item in (value.values() if isinstance(value, Mapping) else value))
    else:
        yield from attributes(value).items()
        yield origin_of(value).__name__, origin_of(value)


def _path_to_the_fault(value: object, seen: set[int]) -> list[str]:
    """The names that lead from this value to something that cannot be pickled."""
    seen.add(id(value))
    for name, member in _members(value) if len(seen) < _DEEPEST else ():
        try:
            if id(member) not in seen:
                _pickled(member)
        except Exception:
            return [name, *_path_to_the_fault(member, seen)]
    return []


def copy_of(part: Part) -> Part:
    """As a worker would receive it. regiv's own parts never change, and are their own copies."""
    content, modules = _pickled(part)
    return pickle.loads(content) if _has_users_code(modules) else part


def _has_users_code(modules: set[str]) -> bool:
    return any(name.partition(".")[0] not in _NOT_THE_USERS for name in modules)


class Payload:
    """`name` is its own in any process, and `modules` are those that its content needs."""

    def __init__(self, content: Any) -> None:
        try:
            self._pickled, self.modules = _pickled(content)
        except Exception as error:
            place = " -> ".join(filter(None, _path_to_the_fault(content, set())))
            raise InputError(
                f"{place} cannot be sent to a worker process ({error}); make it where it is used, or put "
                "it in a module, which each worker imports"
            ) from error
        self.name, self._content, self._installation = uuid.uuid4().hex, content, _installation()
        self.has_users_code = _has_users_code(self.modules)

    def unused_copy(self) -> "Payload":
        """One whose objects no replication has touched."""
        unused = copy.copy(self)
        unused.name = uuid.uuid4().hex
        return unused

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_content": None}

    def content(self) -> Any:
        if self._content is None:
            if self._installation != _installation():
                raise InputError(
                    "a worker has another version of regiv, numpy or scipy; install the same there"
                )
            try:
                self._content = pickle.loads(self._pickled)
            except (Exception, SystemExit) as error:
                raise InputError(f"a worker cannot load your code: {describe_error(error)}") from error
        return self._content
