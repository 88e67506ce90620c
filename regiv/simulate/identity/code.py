"""The code behind a cell: regiv's own, the user's modules and what they import, and library versions."""

import ast
import copy
import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, cast

import numpy as np
import scipy

from regiv.simulate.identity.definitions import Definitions
from regiv.simulate.identity.settings import digest

_PACKAGE = Path(__file__).parents[2]
_LARGEST_CONSTANT = 10_000
_INSTALLED = [
    Path(folder).resolve()
    for folder in (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
]


class Source(NamedTuple):
    text: str
    path: str | None
    package_paths: list[str] | None
    constants: dict[str, Any]
    """Its plain values as they are now, since a script may have set `module.K = 3`."""


@functools.cache
def environment() -> dict[str, str]:
    """What every replication's numbers depend on. Tables, figures and the command line are not part of it."""
    numerical = ("core", "dgp", "estimators", "inference", "diagnostics", "pipeline")
    folders = [(_PACKAGE / name).rglob("*.py") for name in numerical]
    files = [
        *(path for folder in folders for path in folder),
        *(_PACKAGE / "simulate" / name for name in ("replicate.py", "rows.py", "samples.py", "streams.py")),
    ]
    texts = {path.relative_to(_PACKAGE).as_posix(): path.read_text("utf-8") for path in files}
    return {"regiv": digest(texts), "numpy": np.__version__, "scipy": scipy.__version__}


def _is_plain(value: object) -> bool:
    if type(value) in (tuple, list, dict):
        items = [*value, *value.values()] if isinstance(value, dict) else cast(list[object], value)
        return len(items) <= _LARGEST_CONSTANT and all(
            item is not value and _is_plain(item) for item in items
        )
    if type(value) is np.ndarray:
        return value.size <= _LARGEST_CONSTANT and value.dtype.kind != "O"
    return value is None or type(value) in (bool, int, float, str) or isinstance(value, np.number)


def _source(spec: ModuleSpec) -> Source:
    text = importlib.util.decode_source(Path(spec.origin).read_bytes()) if spec.origin else ""
    loaded = getattr(sys.modules.get(spec.name), "__dict__", {})
    constants = {
        name: value for name, value in loaded.items() if not name.startswith("__") and _is_plain(value)
    }
    paths = spec.submodule_search_locations
    return Source(text, spec.origin, None if paths is None else list(paths), copy.deepcopy(constants))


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
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            names = (item.value for item in node.args[:1] if isinstance(item, ast.Constant))
            yield from (name for name in names if isinstance(name, str) and name[:1].isidentifier())
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


@functools.lru_cache(maxsize=256)
def _meaning(text: str) -> str:
    """A digest of a module that is blind to its comments, its docstrings and its layout."""
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return digest(text)
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            and ast.get_docstring(node) is not None
        ):
            node.body = node.body[1:]
    return digest(ast.unparse(tree))


class Code:
    """`digests` says what the parts' results depend on; `sources` is what a worker needs to run them."""

    def __init__(self, parts: Iterable[object]) -> None:
        self.digests = dict(environment())
        self.sources: dict[str, Source] = {}
        self._followed: set[str] = set()
        definitions = Definitions(self._follow, self._note_path)
        for part in parts:
            definitions.visit(part)
        if definitions.content:
            self.digests["__main__"] = digest(definitions.content)

    @property
    def has_users_code(self) -> bool:
        return self.digests.keys() != environment().keys()

    def _note_path(self, text: str) -> None:
        if os.path.isfile(path := os.path.expanduser(text)):
            with open(path, "rb") as file:
                self.digests[f"file {text}"] = hashlib.file_digest(file, "sha256").hexdigest()[:16]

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
        self.digests[spec.name] = _meaning(source.text)
        for name in _imports(source.text, spec.parent or ""):
            self._follow(name)
        # What importlib loaded by a computed name shows only among the module's values.
        for value in list(getattr(sys.modules.get(spec.name), "__dict__", {}).values()):
            if isinstance(value, ModuleType) and not value.__name__.startswith(f"{spec.name}."):
                self._follow(value.__name__)
