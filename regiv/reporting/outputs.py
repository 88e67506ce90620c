"""A command's tables and figures. They replace the last command's, and never anyone else's file."""

import contextlib
import hashlib
import itertools
import json
import logging
from collections.abc import Callable, Collection
from pathlib import Path

from regiv.results.store.files import write_atomically

log = logging.getLogger("regiv")

_LEDGER = ".regiv-outputs.json"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _digest_of(path: Path) -> str | None:
    """None where there is no such file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except FileNotFoundError:
        return None


def _keep(path: Path) -> None:
    marks = (".kept" if k == 1 else f".kept-{k}" for k in itertools.count(1))
    names = (path.with_stem(path.stem + mark) for mark in marks)
    kept = next(name for name in names if not name.exists())
    with contextlib.suppress(FileNotFoundError):
        path.rename(kept)
        log.warning("%s was not written by this regiv, or was edited; it is kept as %s", path, kept.name)


def write_keeping(path: Path, content: bytes, ours: Collection[str] = ()) -> None:
    """A file that is there is renamed, unless it has one of the digests `ours` or this very content."""
    if (present := _digest_of(path)) == _digest(content):
        return
    if present not in (None, *ours):
        _keep(path)
    write_atomically(path, content)


class Outputs:
    """Collects files, and writes them on `commit`. A ledger knows regiv's own by their content."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._files, self._sources = folder, dict[str, bytes](), dict[str, str]()

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> bytes:
        return self._files[name]

    def add(self, name: str, content: bytes | str) -> None:
        self._files[name] = content.encode() if isinstance(content, str) else content

    def reuse(self, names: Collection[str], source: str) -> bool:
        """Adds these files as they are, if regiv made them all from this source and nobody has edited them.

        Otherwise the caller makes them from it.
        """
        source = _digest(source.encode())
        self._sources |= dict.fromkeys(names, source)
        ledger = self._ledger()
        with contextlib.suppress(OSError):
            found = {name: (self._folder / name).read_bytes() for name in names}
            if all(f"{_digest(found[name])} from {source}" in ledger.get(name, ()) for name in names):
                self._files |= found
                return True
        return False

    def under(self, stem: str) -> Callable[[str, bytes], None]:
        """Adds files by their suffixes."""
        return lambda suffix, content: self.add(stem + suffix, content)

    def _ledger(self) -> dict[str, list[str]]:
        try:
            ledger = json.loads((self._folder / _LEDGER).read_bytes())
            # It may have come with somebody else's folder, so it is trusted with nothing outside that.
            return {
                name: list(digests) for name, digests in ledger.items() if Path(name).name == name != ".."
            }
        except (OSError, ValueError, AttributeError, TypeError):
            return {}

    def _record(self, ledger: dict[str, list[str]]) -> None:
        write_atomically(self._folder / _LEDGER, json.dumps(ledger, indent=1, sort_keys=True) + "\n")

    def commit(self, inputs: Collection[Path] = ()) -> None:
        """`inputs` are files that the command read, which stay whoever wrote them."""
        folder, protected = self._folder, {path.resolve() for path in inputs}
        earlier = {
            name: digests
            for name, digests in self._ledger().items()
            if (folder / name).resolve() not in protected
        }
        now = {name: [_digest(content)] for name, content in self._files.items()}
        for name in now.keys() & self._sources.keys():
            now[name].append(f"{now[name][0]} from {self._sources[name]}")
        # Both at first, so that after a kill every file is still known for regiv's own.
        self._record({name: earlier.get(name, []) + now.get(name, []) for name in earlier | now})
        for name, content in self._files.items():
            write_keeping(folder / name, content, earlier.get(name, ()))
        for name in earlier.keys() - now.keys():
            if (folder / name).is_file() and _digest_of(folder / name) in earlier[name]:
                (folder / name).unlink(missing_ok=True)
        self._record(now)
