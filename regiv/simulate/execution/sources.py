"""The one copy of the user's modules that a run uses: their files as they are when it starts.

Every worker imports that text, even if a file is edited meanwhile or the worker is on another machine.
"""

import ast
import contextlib
import copy
import functools
import importlib.abc
import importlib.util
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, cast

import numpy as np

from regiv.simulate.identity.libraries import find_module, is_library

_LARGEST_CONSTANT = 10_000


class Source(NamedTuple):
    text: str
    path: str | None
    package_paths: list[str] | None
    constants: dict[str, Any]
    """Its plain values as they are now, since a script may have set `module.K = 3`."""


def _is_plain(value: object) -> bool:
    if type(value) in (tuple, list, dict):
        items = [*value, *value.values()] if isinstance(value, dict) else cast(list[object], value)
        return len(items) <= _LARGEST_CONSTANT and all(
            item is not value and _is_plain(item) for item in items
        )
    if type(value) is np.ndarray:
        return value.size <= _LARGEST_CONSTANT and value.dtype.kind != "O"
    return value is None or type(value) in (bool, int, float, str) or issubclass(type(value), np.number)


_first_read: dict[str, tuple[ModuleSpec, str]] = {}


def _was_edited(spec: ModuleSpec, text: str) -> bool:
    """Since this process imported it. Importing writes its bytecode, and reloading gives it another spec."""
    if _first_read.get(spec.name, (None,))[0] is not spec:
        _first_read[spec.name] = spec, text
    with contextlib.suppress(OSError, TypeError):
        if not sys.dont_write_bytecode and os.path.getmtime(spec.origin) > os.path.getmtime(spec.cached):  # type: ignore[arg-type]
            return True
    return _first_read[spec.name][1] != text


@functools.lru_cache(maxsize=64)
def _say_that_it_has_changed(path: str, text: str) -> None:
    """Once for each text."""
    logging.getLogger("regiv").warning(
        "%s has changed since it was imported. It is run as it is now, without any values that were assigned "
        "to the module here.",
        path,
    )


def _source(spec: ModuleSpec) -> Source:
    text = importlib.util.decode_source(Path(spec.origin).read_bytes()) if spec.origin else ""
    loaded = getattr(sys.modules.get(spec.name), "__dict__", {})
    constants = {
        name: value for name, value in loaded.items() if not name.startswith("__") and _is_plain(value)
    }
    if loaded and _was_edited(spec, text):
        # Its old constants must not go with its new functions.
        constants = {}
        _say_that_it_has_changed(spec.origin, text)
    paths = spec.submodule_search_locations
    return Source(text, spec.origin, None if paths is None else list(paths), copy.deepcopy(constants))


def _imports(source: str, package: str) -> Iterator[str]:
    """Every module that the text may import, inside functions too."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        # It cannot have been imported, and a replication that tries will say so.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            names = (item.value for item in node.args[:1] if isinstance(item, ast.Constant))
            yield from (name for name in names if isinstance(name, str) and name[:1].isidentifier())
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


@functools.lru_cache(maxsize=256)
def _listed_imports(source: str, package: str) -> list[str]:
    return list(_imports(source, package))


def read_sources(modules: Iterable[str]) -> dict[str, Source]:
    """Of those of these modules that are the user's, and of all such that they may import. None is run."""
    sources: dict[str, Source] = {}
    pending, seen = list(modules), {"__main__"}
    while pending:
        if (name := pending.pop()) in seen or name.partition(".")[0] == "regiv" or is_library(name):
            continue
        seen.add(name)
        if (spec := find_module(name)) is None or not (spec.origin or ".py").endswith(".py"):
            continue
        sources[name] = source = _source(spec)
        pending += [name.rpartition(".")[0] or name, *_listed_imports(source.text, spec.parent or "")]
        # What importlib loaded by a computed name shows only among the module's values.
        loaded = list(getattr(sys.modules.get(name), "__dict__", {}).values())
        pending += [value.__name__ for value in loaded if type(value) is ModuleType]
    return sources


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = sources

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (source := self._sources.get(name)) is None:
            return None
        spec = ModuleSpec(name, self, origin=source.path)
        spec.has_location = source.path is not None
        spec.submodule_search_locations = source.package_paths
        return spec

    def get_source(self, name: str) -> str:
        """For libraries that read a function's text, and for tracebacks where the file is not."""
        return self._sources[name].text

    def exec_module(self, module: ModuleType) -> None:
        source = self._sources[module.__name__]
        exec(compile(source.text, source.path or module.__name__, "exec", dont_inherit=True), vars(module))
        vars(module).update(source.constants)


def import_from(sources: Mapping[str, Source]) -> None:
    """From now on, in this process."""
    if sources:
        sys.meta_path.insert(0, _Importer(sources))
