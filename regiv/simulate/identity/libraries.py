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
    if spec is None:
        return False
    places = [*(spec.submodule_search_locations or ()), spec.origin or ""]
    return _is_installed(Path(places[0]))


@functools.cache
def _is_installed(place: Path) -> bool:
    """A package's folder or a module's file. pip's records show those elsewhere, as on PYTHONPATH."""
    if any(map(place.resolve().is_relative_to, _INSTALLED)):
        return True
    entries = (f"\n{place.name}{end}".encode() for end in "/,")
    records = b"\n".join([b"", *(path.read_bytes() for path in place.parent.glob("*.dist-info/RECORD"))])
    return any(entry in records for entry in entries)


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
