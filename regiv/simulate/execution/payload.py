"""Sends objects to another process together with the user's source, so that it needs no access to that.

Every replication then runs the text that the cell's identity was taken from, even if the file is edited
meanwhile, and with the constants that the user's session holds.
"""

import importlib.abc
import pickle
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from regiv.core.validation import InputError
from regiv.simulate.identity.code import Source, environment
from regiv.simulate.identity.settings import pickled


class _SentModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self._run: float | None = None

    def install(self, sources: dict[str, Source], run: float) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        # A worker outlives a run. Since then a module may have been edited, or a file that it loaded.
        known = self.sources if run == self._run else {}
        for name in (self.sources | sources).keys() - known.keys():
            sys.modules.pop(name, None)
        self.sources, self._run = known | sources, run

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (source := self.sources.get(name)) is None:
            return None
        spec = ModuleSpec(name, self, origin=source.path)
        spec.has_location = source.path is not None
        spec.submodule_search_locations = source.package_paths
        return spec

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        exec(compile(source.text, source.path or module.__name__, "exec", dont_inherit=True), vars(module))
        vars(module).update(source.constants)


_sent = _SentModules()


class Payload:
    def __init__(self, content: Any, sources: dict[str, Source], run: float, isolated: bool) -> None:
        """`run` is the same for all the payloads of one run. `isolated` content runs in a sandbox."""
        self.run, self.isolated = run, isolated
        self._content = content
        self._pickled, self._sources, self._environment = pickled(content), sources, environment()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_content": None}

    def content(self) -> Any:
        if self._content is None:
            if differing := [
                name for name, version in environment().items() if version != self._environment[name]
            ]:
                raise InputError(
                    f"a worker has another version of {' and '.join(differing)}; install the same there"
                )
            _sent.install(self._sources, self.run)
            self._content = pickle.loads(self._pickled)
        return self._content
