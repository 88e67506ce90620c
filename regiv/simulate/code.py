"""The code behind a cell: regiv's own, the user's modules and what they import, and library versions."""

import ast
import dis
import functools
import importlib.metadata
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import scipy

from regiv.simulate.settings import attributes, digest, normal

_PACKAGE = Path(__file__).parent.parent
_INSTALLED = [
    Path(folder).resolve()
    for folder in (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
]


class Source(NamedTuple):
    text: str
    path: str | None
    package_paths: list[str] | None


@functools.cache
def environment() -> dict[str, str]:
    """What every replication's numbers depend on. Tables, figures and the command line are not part of it."""
    folders = [(_PACKAGE / name).rglob("*.py") for name in ("core", "dgp", "estimators", "inference")]
    files = [*(path for folder in folders for path in folder), _PACKAGE / "simulate" / "replicate.py"]
    texts = {path.relative_to(_PACKAGE).as_posix(): path.read_text("utf-8") for path in files}
    return {"regiv": digest(texts), "numpy": np.__version__, "scipy": scipy.__version__}


# A module's text is kept from when it was first seen loaded: an edit counts only once it is reloaded.
_loaded: dict[str, tuple[ModuleSpec, Source]] = {}


def _source(spec: ModuleSpec) -> Source:
    if spec.name not in _loaded or _loaded[spec.name][0] is not spec:
        text = importlib.util.decode_source(Path(spec.origin).read_bytes()) if spec.origin else ""
        paths = spec.submodule_search_locations
        _loaded[spec.name] = spec, Source(text, spec.origin, None if paths is None else list(paths))
    return _loaded[spec.name][1]


def _find(name: str) -> ModuleSpec | None:
    """Without importing anything: an import under `if __name__ == "__main__"` must not come to run."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    parent, _, last = name.rpartition(".")
    if not parent:
        return importlib.util.find_spec(name)
    package = _find(parent)
    # `from module import function` names no module, and then there is nowhere to look.
    places = list(package.submodule_search_locations or ()) if package else []
    if (found := PathFinder.find_spec(last, places)) is None:
        return None
    spec = ModuleSpec(name, found.loader, origin=found.origin)
    if found.submodule_search_locations is not None:
        spec.submodule_search_locations = [os.path.join(place, last) for place in places]
    return spec


def _is_installed(spec: ModuleSpec) -> bool:
    location = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), "")).resolve()
    return any(location.is_relative_to(folder) for folder in _INSTALLED)


@functools.cache
def _version(name: str) -> str:
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        providers = importlib.metadata.packages_distributions().get(name, [])
        return " ".join(map(importlib.metadata.version, sorted(set(providers))))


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
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _names(code: CodeType, *operations: str) -> Iterator[str]:
    """What these operations name in a function, nested functions included."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in operations)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant, *operations)


class Code:
    """`digests` says what the parts' results depend on; `sources` is what a worker needs to run them."""

    def __init__(self, parts: Iterable[object]) -> None:
        self.digests = dict(environment())
        self.sources: dict[str, Source] = {}
        self._followed: set[str] = set()
        self._visited: dict[int, object] = {}
        self._script: list[Any] = []
        for part in parts:
            self._visit(part)
        if self._script:
            self.digests["__main__"] = digest(self._script)

    def _follow(self, name: str) -> None:
        top = name.partition(".")[0]
        if name in self._followed or top in sys.stdlib_module_names or top in ("__main__", *environment()):
            return
        self._followed.add(name)
        if (root := _find(top)) is None:
            return
        if _is_installed(root):
            self.digests[top] = _version(top)
        elif spec := _find(name):
            self._follow(name.rpartition(".")[0] or top)
            self._take(spec)

    def _take(self, spec: ModuleSpec) -> None:
        if spec.origin and not spec.origin.endswith(".py"):
            self.digests[spec.name] = digest(Path(spec.origin).read_bytes())
            return
        self.sources[spec.name] = source = _source(spec)
        self.digests[spec.name] = digest(source.text)
        for name in _imports(source.text, spec.parent or ""):
            self._follow(name)
        # What importlib loaded by a computed name shows only among the module's values.
        for value in list(getattr(sys.modules.get(spec.name), "__dict__", {}).values()):
            if isinstance(value, ModuleType) and not value.__name__.startswith(f"{spec.name}."):
                self._follow(value.__name__)

    def _visit(self, value: Any) -> None:
        if id(value) in self._visited:
            return
        self._visited[id(value)] = value
        if isinstance(value, ModuleType):
            self._follow(value.__name__)
        elif isinstance(value, str | os.PathLike):
            if os.path.isfile(value):
                self.digests[f"file {Path(value).name}"] = digest(Path(value).read_bytes())
        elif isinstance(value, type | FunctionType):
            self._follow(value.__module__ or "builtins")
            if value.__module__ == "__main__" or "<locals>" in value.__qualname__:
                self._take_definition(value)
        elif isinstance(value, Mapping | list | tuple):
            for item in value.values() if isinstance(value, Mapping) else value:
                self._visit(item)
        else:
            wrapped = [getattr(value, name, None) for name in ("func", "fget", "__func__", "__wrapped__")]
            self._visit([type(value), [item for item in wrapped if callable(item)], attributes(value)])

    def _take_definition(self, value: type | FunctionType) -> None:
        """A script also holds the study's settings, so only what the definition reaches counts."""
        if isinstance(value, type):
            reached = {
                k: v for k, v in vars(value).items() if k == "__call__" or not k.startswith(("__", "_abc"))
            }
            self._visit([value.__bases__, [vars(value).get(name) for name in ("__init__", "__post_init__")]])
        else:
            names = sorted(set(_names(value.__code__, "LOAD_GLOBAL", "LOAD_NAME")) & value.__globals__.keys())
            reached = {name: value.__globals__[name] for name in names}
            self._script.append(normal(value.__code__))
            for name in _names(value.__code__, "IMPORT_NAME"):
                self._follow(name)
            bound = [*(cell.cell_contents for cell in value.__closure__ or ()), *(value.__defaults__ or ())]
            self._visit(bound)
            reached["bound"] = [item for item in bound if isinstance(item, int | float | str | np.ndarray)]
        self._visit(reached)
        self._script.append(normal({name: item for name, item in reached.items() if not _is_code(item)}))


def _is_code(value: object) -> bool:
    kinds = (ModuleType, type, FunctionType, property, functools.cached_property)
    return isinstance(value, kinds) or hasattr(value, "__wrapped__")
