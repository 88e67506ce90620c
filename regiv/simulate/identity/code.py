"""The code that some objects reach: a module's, a notebook's and regiv's own alike.

Each class and each global is one definition. An installed library stands for itself by its version.
"""

from collections.abc import Hashable, Iterable, Sequence
from types import FunctionType
from typing import NamedTuple

from regiv.core.adapters import Adapter, origin_of
from regiv.simulate.identity.description import Description, Global, Reached
from regiv.simulate.identity.libraries import is_library, version_of
from regiv.simulate.identity.settings import digest


class _Definition(NamedTuple):
    module: str
    digest: str
    reached: Reached


def _owner(module: str) -> str:
    return "regiv" if module.partition(".")[0] == "regiv" else module


class Reach:
    """Reads each definition once, so it should be asked before the code has run and changed its globals."""

    def __init__(self) -> None:
        # Each beside what it is of, whose id must not pass to another object.
        self._definitions: dict[Hashable, tuple[object, _Definition]] = {}
        self._closures: dict[frozenset[Hashable], dict[str, list[str]]] = {}

    def digests(self, parts: Iterable[object]) -> dict[str, str]:
        """By module, library and file that a setting names, all that these parts' results depend on."""
        files: dict[str, str] = {}
        description = Description(files)
        own = [(_owner(origin_of(part).__module__), digest(description.of(part))) for part in parts]
        if (roots := frozenset(description.reached)) not in self._closures:
            self._closures[roots] = self._closure(description.reached)
        by_module = {module: list(found) for module, found in self._closures[roots].items()}
        for module, found in own:
            by_module.setdefault("regiv" if is_library(module) else module, []).append(found)
        digests = {
            name: version_of(name) if not found else digest(found) for name, found in by_module.items()
        }
        return {name: found for name, found in sorted(digests.items()) if found} | files

    @staticmethod
    def classes(parts: Sequence[object]) -> list[str]:
        """The user's own among the parts and their settings, with their modules; plain functions too."""
        description = Description()
        description.of(list(parts))
        classes = {item for item in description.reached.values() if isinstance(item, type)}
        classes |= {part.origin for part in parts if isinstance(part, Adapter)}
        return sorted(
            f"{own.__module__}.{own.__qualname__}" for own in classes if _owner(own.__module__) != "regiv"
        )

    def _closure(self, reached: Reached) -> dict[str, list[str]]:
        """A library has no digests."""
        found: dict[str, set[str]] = {"numpy": set(), "scipy": set()}
        pending, seen = dict(reached), set()
        while pending:
            key, item = pending.popitem()
            seen.add(key)
            if isinstance(item, str):
                found.setdefault(item, set())
                continue
            if key not in self._definitions:
                self._definitions[key] = item, _definition(item)
            module, own, further = self._definitions[key][1]
            found.setdefault(module, set()).add(own)
            pending |= {key: item for key, item in further.items() if key not in seen}
        return {module: sorted(own) for module, own in found.items()}


def _definition(item: type | Global) -> _Definition:
    description = Description()
    if isinstance(item, type):
        members = {
            name: member
            for name, member in sorted(vars(item).items())
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        module, content = item.__module__, [item.__qualname__, item.__bases__, members]
    else:
        value = item.namespace[item.name]
        is_defined_elsewhere = isinstance(value, type | FunctionType) and not is_library(value.__module__)
        module = value.__module__ if is_defined_elsewhere else item.namespace.get("__name__", "__main__")
        content = [item.name, value]
    return _Definition(_owner(module), digest(description.of(content)), description.reached)
