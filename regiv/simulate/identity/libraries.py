"""Telling installed libraries from the user's own modules."""

import functools
import importlib.metadata
import importlib.util
import os
import site
import sys
import sysconfig
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_INSTALLED = [
    Path(folder).resolve()
    for folder in (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
]


def find_module(name: str) -> ModuleSpec | None:
    """Without importing anything: an import under `if __name__ == "__main__"` must not come to run."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    parent, _, last = name.rpartition(".")
    if not parent:
        return importlib.util.find_spec(name)
    package = find_module(parent)
    # `from module import function` names no module, and then there is nowhere to look.
    places = list(package.submodule_search_locations or ()) if package else []
    if (found := PathFinder.find_spec(last, places)) is None:
        return None
    spec = ModuleSpec(name, found.loader, origin=found.origin)
    if found.submodule_search_locations is not None:
        spec.submodule_search_locations = [os.path.join(place, last) for place in places]
    return spec


def is_library(module: str | None) -> bool:
    """Whether it is part of Python or installed. regiv counts by its code, wherever it is."""
    top = (module or "builtins").partition(".")[0]
    if top in ("__main__", "regiv"):
        return False
    if top in sys.stdlib_module_names:
        return True
    spec = find_module(top)
    return spec is not None and _is_installed(
        spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    )


@functools.cache
def _is_installed(location: str) -> bool:
    return any(map(Path(location).resolve().is_relative_to, _INSTALLED))


@functools.cache
def version_of(library: str) -> str:
    """Empty for a part of Python."""
    if library in sys.stdlib_module_names:
        return ""
    try:
        return importlib.metadata.version(library)
    except importlib.metadata.PackageNotFoundError:
        providers = importlib.metadata.packages_distributions().get(library, [])
        return " ".join(map(importlib.metadata.version, sorted(set(providers))))
