"""What is known about a cell besides its replications. docs/format.md describes the file."""

import dataclasses
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regiv.core.limit_laws import LimitLaw, Theory
from regiv.core.truth import Truth
from regiv.core.validation import InputError

FORMAT = 4
# Entries of `code` that are not code.
CLASSES, BEHAVIOUR, KEPT_FROM = "classes", "what a stored replication gives", "results kept from"
# It ends the entries that only the estimator depends on.
OF_THE_ESTIMATOR = " (estimator)"
NOT_REPEATABLE = (
    "not repeatable. One replication gave two results, so its estimator or design keeps state, or draws "
    "random numbers from a generator of its own. Stored results are reused, but cannot be checked or "
    "replayed."
)
_TYPES: dict[Any, tuple[str, ...]] = {
    str: ("id", "key", "samples"),
    dict: ("settings", "code", "versions"),
    list: ("command",),
    int | float: ("last_run", "position"),
    str | None: ("analysis",),
}


def _check_types(content: dict[str, Any]) -> None:
    settings, laws = content["settings"], content["theory"]["laws"].values()
    texts = [*content["command"], *content["code"].values(), settings["dgp"], settings["estimator"]]
    numbers = [settings["n"], *content["theory"]["bounds"].values()]
    numbers += [
        x for named in laws for law in named.values() for x in (law["sd"], law["shift"], *law["weights"])
    ]
    if not (
        all(isinstance(content[name], kind) for kind, names in _TYPES.items() for name in names)
        and all(isinstance(text, str) for text in texts)
        and all(isinstance(number, int | float) for number in numbers)
        and isinstance(content.get("presentation", {}), dict)
        and isinstance(settings.get("level", 1), int | float)
        and content["format"] in range(1, FORMAT + 1)
        and 0 <= content["last_run"] < 1e11
    ):
        raise TypeError


@dataclass(frozen=True, eq=False)
class Manifest:
    id: str
    """A digest of `key` and `code`: replications are shared only between cells with the same one."""
    key: str
    """A digest of the settings alone. Of several versions of one cell, the last one run is current."""
    samples: str
    """Equal for cells whose replications see the same samples."""
    settings: dict[str, Any]
    code: dict[str, str]
    versions: dict[str, str]
    truth: Truth
    theory: Theory
    analysis: str | None
    command: list[str]
    last_run: float
    position: int
    """The cell's place in the sweep that last ran it."""
    repeatable: bool = True
    """False once one replication has been seen to give two results."""
    presentation: dict[str, Any] = field(default_factory=dict)
    """The settings that the cell's experiment gave for its tables and figures."""
    format: int = FORMAT
    """That of the cell's chunks too, since a new format gives every cell a new identity."""

    @property
    def level(self) -> float:
        return float(self.settings.get("level", 0.95))

    @property
    def test_size(self) -> float:
        return round(1 - self.level, 12)

    def is_the_same_cell(self, other: "Manifest") -> bool:
        """In any version of its code. Settings name a class without its module, which `code` may give."""
        classes = {self.code.get(CLASSES), other.code.get(CLASSES)} - {None}
        return self.key == other.key and len(classes) < 2

    def changes_since(self, earlier: "Manifest") -> set[str]:
        return {name for name, _ in self.code.items() ^ earlier.code.items()} - {CLASSES, KEPT_FROM}

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), default=np.ndarray.tolist, allow_nan=False, indent=1)

    @classmethod
    def from_json(cls, text: bytes) -> "Manifest":
        content = json.loads(text)
        if (version := content["format"]) > FORMAT:
            raise InputError(
                f"it has format {version}, and this regiv reads formats up to {FORMAT}; upgrade regiv"
            )
        _check_types(content)
        laws = {
            functional: {
                name: LimitLaw(**law | {"weights": tuple(law["weights"])}) for name, law in named.items()
            }
            for functional, named in content["theory"]["laws"].items()
        }
        theory = Theory(laws, content["theory"]["bounds"])
        return cls(**content | {"truth": Truth(**content["truth"]), "theory": theory})
