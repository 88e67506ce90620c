"""The files that a cell's settings name, which are part of its identity."""

import functools
import hashlib
import os
from collections.abc import Mapping

from regiv.results.store.manifest import OF_THE_ESTIMATOR

_PREFIX = "file "


@functools.lru_cache(maxsize=256)
def _content_digest(path: str, size: int, changed_at: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def file_entry(name: str) -> dict[str, str]:
    """For a manifest's `code`; empty if there is no such file."""
    if not os.path.isfile(path := os.path.abspath(os.path.expanduser(name))):
        return {}
    status = os.stat(path)
    return {_PREFIX + name: _content_digest(path, status.st_size, status.st_ctime_ns + status.st_mtime_ns)}


def changed_file(code: Mapping[str, str]) -> str | None:
    """The first of those in a manifest's `code` that is no longer as it was."""
    for entry, digest in code.items():
        name = entry.removesuffix(OF_THE_ESTIMATOR).removeprefix(_PREFIX)
        if entry.startswith(_PREFIX) and digest not in file_entry(name).values():
            return name
    return None
