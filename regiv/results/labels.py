"""Short names for cells: only the settings that tell them apart."""

from collections.abc import Sequence
from typing import Any

from regiv.results.manifest import Manifest


def show(value: Any) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def setting(manifest: Manifest, name: str) -> str:
    return manifest.id if name == "cell" else show(manifest.settings.get(name))


def varying(manifests: Sequence[Manifest], given: Sequence[str] = ()) -> list[str]:
    """`given`, then as few further settings as it takes to tell the cells apart."""
    names = dict.fromkeys(name for manifest in manifests for name in manifest.settings)
    chosen = list(given)

    def distinct(settings: Sequence[str]) -> int:
        return len({tuple(setting(manifest, name) for name in settings) for manifest in manifests})

    # Cells with equal settings and different code are told apart by their identity.
    for name in [*sorted(names, key=lambda name: (name not in ("case", "n"), "." in name)), "cell"]:
        if distinct([*chosen, name]) > distinct(chosen):
            chosen.append(name)
    return [*given, *(name for name in [*names, "cell"] if name in chosen[len(given) :])]


def label(manifest: Manifest, names: Sequence[str]) -> str:
    values = {name: setting(manifest, name) for name in names}
    return ", ".join(
        value if name == "case" else f"{name}={value}" for name, value in values.items() if value
    )


def labels(manifests: Sequence[Manifest]) -> list[str]:
    names = varying(manifests) or ["dgp", "estimator", "n"]
    return [label(manifest, names) for manifest in manifests]


def shared(manifests: Sequence[Manifest]) -> str:
    """The main choices that all the cells have in common."""
    names = ("dgp", "dgp.J", "estimator", "tuning", "tuning.alpha", "operator", "n")
    return label(manifests[0], [name for name in names if len({setting(m, name) for m in manifests}) == 1])
