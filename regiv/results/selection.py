"""Finding cells by their settings."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from regiv.core.validation import InputError, suggest
from regiv.results.store.manifest import Manifest


def _flat(value: Any) -> Any:
    """JSON has no infinity, and a table's cell holds no list."""
    return json.dumps(value) if isinstance(value, list | dict) else math.inf if value == "inf" else value


def flat_settings(manifest: Manifest) -> dict[str, Any]:
    return {name: _flat(value) for name, value in manifest.settings.items()} | {"cell": manifest.id}


def has_settings(manifest: Manifest, wanted: Mapping[str, Any] | None) -> bool:
    """A list stands for any of its values."""
    for name, value in (wanted or {}).items():
        own = manifest.id if name == "cell" else _flat(manifest.settings.get(name))
        allowed = [value, *value] if isinstance(value, list | tuple) else [value]
        if own not in map(_flat, allowed):
            return False
    return True


def check_names(option: str, names: Sequence[str], manifests: Sequence[Manifest]) -> None:
    known = {name for manifest in manifests for name in manifest.settings} | {"cell"}
    for name in names:
        if name not in known:
            raise InputError(f"{option}={name}: no cell has that setting; {suggest(name, sorted(known))}")


def check_some_cell(option: str, wanted: Mapping[str, Any] | None, manifests: Sequence[Manifest]) -> None:
    if not isinstance(wanted, Mapping | None) or not any(has_settings(m, wanted) for m in manifests):
        raise InputError(f"{option}={wanted}: expected some cell's settings, such as {{estimator:cutoff}}")


def counterparts(manifests: Sequence[Manifest], wanted: Mapping[str, Any]) -> dict[str, Manifest]:
    """For each cell's identity, the cell that has the `wanted` settings and is otherwise the same."""

    def otherwise(manifest: Manifest) -> str:
        kept = {
            name: value
            for name, value in manifest.settings.items()
            if name != "case" and name not in wanted and name.partition(".")[0] not in wanted
        }
        return json.dumps(kept, sort_keys=True)

    found = {otherwise(manifest): manifest for manifest in manifests[::-1] if has_settings(manifest, wanted)}
    return {manifest.id: found[key] for manifest in manifests if (key := otherwise(manifest)) in found}


def share_draws(first: Manifest, second: Manifest) -> bool:
    """Whether replications with one index use the same random numbers."""
    alike = all(first.settings.get(name) == second.settings.get(name) for name in ("dgp", "n", "seed"))
    common = all(manifest.settings.get("common_draws") for manifest in (first, second))
    return first.samples == second.samples or (alike and common)
