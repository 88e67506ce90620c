"""The one copy of the user's modules that a run uses: their files as they are when it starts.

Every worker imports that text, even if a file is edited meanwhile or the worker is on another machine.
"""

import ast
import contextlib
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
from typing import Any, NamedTuple

from regiv.core.validation import InputError
from regiv.simulate.execution.session_values import Values, assign, differ, values_of
from regiv.simulate.identity.libraries import find_module, is_library


class Source(NamedTuple):
    """values: those that the session holds in the module.

    imported: those that a script or a notebook took from it before its file was edited, by name.
    """

    text: str
    path: str | None
    package_paths: list[str] | None
    values: Values
    imported: dict[str, Any]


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
        "%s has changed since it was imported. It is run as it is now, without the values that have so far "
        "been assigned to the module here.",
        path,
    )


# For each edited module, its text and the values that the session held when that text was first read.
_when_edited: dict[str, tuple[str, Values]] = {}


def _source(spec: ModuleSpec) -> Source:
    text = importlib.util.decode_source(Path(spec.origin).read_bytes()) if spec.origin else ""
    loaded = getattr(sys.modules.get(spec.name), "__dict__", {})
    values, imported = values_of(loaded), {}
    if loaded and _was_edited(spec, text):
        _say_that_it_has_changed(spec.origin, text)
        if _when_edited.get(spec.name, ("",))[0] != text:
            _when_edited[spec.name] = text, values
        # Its old values must not go with its new functions. Those that were assigned since may.
        old, session = _when_edited[spec.name][1], vars(sys.modules["__main__"])
        assigned = {path for path, value in values.items() if differ(old.get(path, ...), value)}
        imported = {
            name: values[name,]
            for name, value in loaded.items()
            if (name,) in values.keys() - assigned and session.get(name, ...) is value
        }
        values = {path: values[path] for path in assigned}
    paths = spec.submodule_search_locations
    return Source(text, spec.origin, None if paths is None else list(paths), values, imported)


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
        for name, value in source.imported.items():
            if differ(vars(module).get(name, value), value):
                raise InputError(
                    f"{name} has changed in {source.path} since this session imported it, so old and new "
                    "code would be mixed; reload the module and import it again, or restart the session"
                )
        assign(source.values, vars(module))


def import_from(sources: Mapping[str, Source]) -> None:
    """From now on, in this process."""
    if sources:
        sys.meta_path.insert(0, _Importer(sources))
