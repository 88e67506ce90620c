"""A value in a form that is the same in any process, and the classes, globals and libraries that it names.

A class reaches its members, and a function its defaults, its closure, the globals that it names and what it
imports.
"""

import contextlib
import functools
import gc
import importlib
import importlib.metadata
import importlib.util
import logging
import os
import re
from collections.abc import Hashable, Iterable, Mapping
from types import FunctionType, GenericAlias, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from regiv.core.adapters import Adapter
from regiv.simulate.identity.bytecode import attributes_taken, read_code
from regiv.simulate.identity.files import file_entry
from regiv.simulate.identity.libraries import is_library
from regiv.simulate.identity.settings import attributes, digest, normal

# Where a wrapper, such as a cache, a property or a compiled function, keeps what it wraps.
_WRAPPED = ("__wrapped__", "__func__", "func", "fget", "fset")
# A function that calls one of these may reach any global.
_REFLECTION = frozenset(["globals", "eval", "exec"])
_DEEPEST = 12


class Global(NamedTuple):
    namespace: dict[str, Any]
    name: str


Reached = dict[Hashable, type | Global | str]
"""Classes, globals and the names of libraries, under keys that tell them apart."""


class Description:
    """Puts values in a form that JSON can hold, and notes what they reach. It is the same in any process.

    `files` gets a digest of each file that a string names, if they are wanted.
    """

    def __init__(self, files: dict[str, str] | None = None) -> None:
        self.reached: Reached = {}
        self._files, self._path = files, list[int]()
        self._contents: list[str] = []

    def of(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float) or isinstance(value, np.number):
            return normal(value)
        if isinstance(value, str | os.PathLike):
            return self._text(os.fspath(value))
        if isinstance(value, bytes):
            return self._noted(digest(value))
        if id(value) in self._path or len(self._path) > _DEEPEST:
            return type(value).__name__
        self._path.append(id(value))
        try:
            return self._compound(value)
        finally:
            self._path.pop()

    def _text(self, text: str) -> str:
        if self._files is not None:
            self._files |= file_entry(text)
        # A copy of the working folder elsewhere is the same study.
        return str(text).removeprefix(os.getcwd())

    def _compound(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self._module(value, [()])
            return value.__name__
        if isinstance(value, type):
            if not self._library(value.__module__):
                self.reached[id(value)] = value
            return f"{value.__module__}.{value.__qualname__}"
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, MethodType):
            return self.of([value.__func__, value.__self__])
        if isinstance(value, GenericAlias):
            return self.of([value.__origin__, value.__args__])
        if isinstance(value, logging.Logger):
            return value.name
        if isinstance(value, Mapping):
            content: Any = [[self.of(key), self.of(item)] for key, item in value.items()]
        elif isinstance(value, list | tuple):
            content = list(map(self.of, value))
        elif isinstance(value, set | frozenset):
            content = sorted(map(self.of, value), key=str)
        else:
            content = ""
            # An object may answer anything to a look at its attributes. It then counts by its class alone.
            with contextlib.suppress(Exception):
                content = self._object(value)
        return [self.of(type(value)), content]

    def _object(self, value: Any) -> Any:
        own = vars(value) if isinstance(value, Adapter) else attributes(value)
        if is_library(type(value).__module__):
            if hasattr(type(value), "__array__"):
                return self._noted(self._array(value))
            own = {name: item for name, item in own.items() if not name.startswith("_")}
            if contents := self._private_contents(value, own):
                own["_"] = contents
        names = (
            name for name in _WRAPPED if hasattr(type(value), name) or name in getattr(value, "__dict__", ())
        )
        wrapped = [getattr(value, name, None) for name in names]
        bound = [value.args, value.keywords] if isinstance(value, functools.partial) else []
        if own or wrapped:
            return self.of([own, wrapped, bound])
        text = repr(value) if is_library(type(value).__module__) else ""
        return "" if " at 0x" in text else text

    def _private_contents(self, value: Any, public: Mapping[str, Any]) -> list[str]:
        """Of what a library's object keeps to itself, only arrays, bytes and the user's functions.

        The rest may be a cache or an address. A generator's state differs in every process.
        """
        start = len(self._contents)
        if not isinstance(value, np.random.RandomState | np.random.Generator | np.random.BitGenerator):
            state = attributes(value)
            with contextlib.suppress(Exception):
                state = value.__getstate__() or state
            if isinstance(state, dict):
                state = {name: item for name, item in state.items() if name not in public}
            self.of(state or None)
        if isinstance(value, np.ufunc):
            self.of([own for own in gc.get_referents(value) if isinstance(own, FunctionType)])
        return self._contents[start:]

    def _noted(self, content: str) -> str:
        self._contents.append(content)
        return content

    def _array(self, value: Any) -> str:
        """A data frame or a tensor too."""
        with contextlib.suppress(Exception):
            array = np.asarray(value)
            if array.dtype.kind == "O":
                return digest(self.of(array.tolist()))
            # The gaps between the fields of a record hold anything.
            fields = [array[name] for name in array.dtype.names] if array.dtype.names else [array]
            return digest([array.shape, array.dtype.str, *(digest(own.tobytes()) for own in fields)])
        return ""

    def _library(self, module: str | None) -> bool:
        """Whether it is one."""
        if module and is_library(module):
            top = module.partition(".")[0]
            self.reached[top] = top
            return True
        return False

    def _function(self, function: FunctionType) -> Any:
        enclosed = [cell.cell_contents for cell in function.__closure__ or () if repr(cell)[-6:] != "empty>"]
        namespace, name = function.__globals__, f"{function.__module__}.{function.__qualname__}"
        if self._library(namespace.get("__name__")):
            # One that a library's decorator made holds the user's.
            held = [*enclosed, *getattr(function, "registry", {}).values()]
            return [name, self.of([own for own in held if isinstance(own, FunctionType)])]
        code = read_code(function.__code__)
        # A formula or a pandas query names globals in its text.
        in_texts = (re.findall(r"\w+", text) for text in code.names if "~" in text or "@" in text)
        for used in namespace if code.globals & _REFLECTION else code.globals.union(*in_texts):
            if isinstance(module := namespace.get(used), ModuleType):
                if not self._library(module.__name__):
                    self._module(module, attributes_taken(function.__code__, used))
            elif used in namespace and not used.startswith("__"):
                self._global(namespace, used)
                if "__subclasses__" in code.names and isinstance(namespace[used], type):
                    self.of(type.__subclasses__(namespace[used]))
        for imported in self._imported(function):
            self._module(imported, [(own,) for own in code.names], by_any_name=code.names)
        values = [function.__defaults__, function.__kwdefaults__, enclosed, vars(function)]
        return self._noted(digest([name, code.digest, self.of(values)]))

    def _global(self, namespace: dict[str, Any], name: str) -> None:
        self.reached[id(namespace), name] = Global(namespace, name)

    def _imported(self, function: FunctionType) -> Iterable[ModuleType]:
        """The user's modules that it imports as it runs, which are imported now."""
        code, package = read_code(function.__code__), function.__globals__.get("__package__")
        names = (
            [name for name in code.names if name.replace(".", "").isidentifier()]
            if "import_module" in code.names
            else []
        )
        for module, level, members in code.imports:
            with contextlib.suppress(ImportError):
                name = importlib.util.resolve_name("." * level + module, package)
                names += [name, *(f"{name}.{member}" for member in members)]
        for name in names:
            # The replication that needs one which fails will say so.
            with contextlib.suppress(Exception, SystemExit):
                if not self._library(name):
                    yield importlib.import_module(name)

    def _module(
        self, module: ModuleType, chains: Iterable[tuple[str, ...]], by_any_name: Iterable[str] = ()
    ) -> None:
        """`chains` are of the attributes that are taken from it. An empty one stands for all."""
        if self._library(module.__name__):
            return
        namespace = vars(module)
        # regiv's public names enter its namespace on first use, which must make no difference.
        lazy = module.__all__ if module.__name__ == "regiv" else ()
        for chain in chains:
            for name in chain[:1] or lazy or [own for own in namespace if not own.startswith("__")]:
                if name in lazy or (chain and not by_any_name and name not in namespace):
                    self.of(getattr(module, name, None))
                elif not isinstance(member := namespace.get(name), ModuleType):
                    if name in namespace:
                        self._global(namespace, name)
                elif chain[1:]:
                    self._module(member, [chain[1:]])
                elif not by_any_name:
                    self.of(member)
