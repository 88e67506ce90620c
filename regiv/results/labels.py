"""Short names for cells: only the settings that tell them apart."""

import functools
from collections.abc import Sequence
from typing import Any

from regiv.results.store.manifest import Manifest

# A cell has these only where they change what it estimates, so their absence needs a name too.
_IF_ABSENT = {"model": "default", "shape": "none", "contrast": "none", "integral": "none"}
_LONGEST_WHOLE, _MOST_DIGITS = 10**15, 11


def show(value: Any) -> str:
    """A number with the digits that it was typed with, or else with six."""
    if isinstance(value, float) or (isinstance(value, int) and _LONGEST_WHOLE <= abs(value) < 1e308):
        typed = f"{value:.13g}"
        is_short = len(typed.partition("e")[0].replace(".", "").strip("-0")) <= _MOST_DIGITS
        return typed if is_short else f"{value:.6g}"
    return "" if value is None else str(value)


def setting(manifest: Manifest, name: str) -> str:
    return manifest.id if name == "cell" else show(manifest.settings.get(name, _IF_ABSENT.get(name)))


def _varies_freely(manifests: Sequence[Manifest], name: str) -> bool:
    """Whether it differs among cells where neither the case nor the option that it belongs to does."""
    follows = name.partition(".")[0] if "." in name else "dgp" if name in ("operator", "bands") else "case"
    seen: dict[tuple[str, str], set[str]] = {}
    for manifest in manifests:
        if name in manifest.settings or name in _IF_ABSENT:
            seen.setdefault((setting(manifest, "case"), setting(manifest, follows)), set()).add(
                setting(manifest, name)
            )
    return any(len(values) > 1 for values in seen.values())


def _distinct(manifests: Sequence[Manifest], names: Sequence[str]) -> int:
    return len({tuple(setting(manifest, name) for name in names) for manifest in manifests})


def telling_apart(manifests: Sequence[Manifest], given: Sequence[str]) -> list[str]:
    """The further settings that it takes to tell apart cells that are alike in those `given`."""
    chosen = list(given)
    for name in varying(manifests, given)[len(given) :]:
        if _distinct(manifests, [*chosen, name]) > _distinct(manifests, chosen):
            chosen.append(name)
    return chosen[len(given) :]


def varying(manifests: Sequence[Manifest], given: Sequence[str] = ()) -> list[str]:
    """`given`, then the settings that vary, less those that merely follow from another."""
    names = dict.fromkeys(name for manifest in manifests for name in manifest.settings)
    chosen = [*given, *(name for name in names if _varies_freely(manifests, name))]
    distinct = functools.partial(_distinct, manifests)
    if distinct(["case"]) > 1:
        chosen.append("case")
    # Cells with equal settings and different code are told apart by their identity.
    for name in [*names, "cell"]:
        if distinct(chosen) == len(manifests):
            break
        if distinct([*chosen, name]) > distinct(chosen):
            chosen.append(name)
    return [*given, *(name for name in [*names, "cell"] if name in chosen and name not in given)]


def label(manifest: Manifest, names: Sequence[str]) -> str:
    values = {name: setting(manifest, name) for name in names}
    return ", ".join(
        value if name == "case" else f"{name}={value}" for name, value in values.items() if value
    )


def labels(manifests: Sequence[Manifest]) -> list[str]:
    names = varying(manifests) or ["case", "dgp", "estimator", "n"]
    return [label(manifest, names) for manifest in manifests]


def shared(manifests: Sequence[Manifest]) -> list[str]:
    """The main settings that all the cells have in common. A design's first counts as its main one."""
    main_setting = [name for name in manifests[0].settings if name.startswith("dgp.")][:1]
    names: tuple[str, ...] = ("dgp", *main_setting, "estimator", "tuning", "tuning.alpha", "operator", "n")
    names += tuple(name for name in _IF_ABSENT if name in manifests[0].settings)
    return [name for name in names if _distinct(manifests, [name]) == 1]
