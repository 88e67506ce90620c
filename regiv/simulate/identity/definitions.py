"""The content of classes and functions that have no file of their own, as in a script or a notebook."""

import dis
import functools
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

from regiv.simulate.identity.settings import attributes, instructions, normal

_METHODS = ("__init__", "__post_init__", "__call__")
_WRAPPED = ("func", "fget", "__func__", "__wrapped__")


def _names(code: CodeType, *operations: str) -> Iterator[str]:
    """What these operations name in a function, nested functions included."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in operations)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant, *operations)


class Definitions:
    """Walks what some objects reach. A script also holds the study's settings, so only that counts.

    `content` gets every definition met. Modules go to `follow`, and text that may be a path to `note_path`.
    """

    def __init__(self, follow: Callable[[str], None], note_path: Callable[[str], None]) -> None:
        self.content: list[Any] = []
        self._follow, self._note_path = follow, note_path
        self._seen: dict[int, object] = {}

    def visit(self, value: Any) -> Any:
        """Returns the value in a form that JSON can hold, with code under its name."""
        if isinstance(value, ModuleType):
            self._follow(value.__name__)
            return value.__name__
        if isinstance(value, str) or hasattr(type(value), "__fspath__"):
            self._note_path(normal(value))
            return normal(value)
        first_time = id(value) not in self._seen
        self._seen[id(value)] = value
        if isinstance(value, Mapping | list | tuple):
            items = value.items() if isinstance(value, Mapping) else enumerate(value)
            return {str(key): self.visit(item) for key, item in items} if first_time else len(value)
        if isinstance(value, type | FunctionType):
            self._follow(value.__module__ or "builtins")
            if first_time and (value.__module__ == "__main__" or "<" in value.__qualname__):
                self.content.append(self._definition(value))
            return f"{value.__module__}.{value.__qualname__}"
        wrapped = [item for name in _WRAPPED if callable(item := getattr(value, name, None))]
        if wrapped:
            bound = [value.args, value.keywords] if isinstance(value, functools.partial) else []
            return self.visit([*wrapped, *bound])
        if first_time:
            self.visit([type(value), attributes(value)])
        return normal(value)

    def _definition(self, value: type | FunctionType) -> Any:
        if isinstance(value, type):
            members = {
                k: v for k, v in vars(value).items() if k in _METHODS or not k.startswith(("__", "_abc"))
            }
            return self.visit([value.__bases__, members])
        for name in _names(value.__code__, "IMPORT_NAME"):
            self._follow(name)
        used = sorted(set(_names(value.__code__, "LOAD_GLOBAL", "LOAD_NAME")) & value.__globals__.keys())
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        reached = [
            {name: value.__globals__[name] for name in used},
            enclosed,
            value.__defaults__,
            value.__kwdefaults__,
        ]
        return [instructions(value.__code__), self.visit(reached)]
