"""A cell as it travels to the process that plans it: its objects, and what the caller knows of them."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from regiv.core.truth import Design
from regiv.pipeline.specification import Specification


class CellSettings(NamedTuple):
    """`name` is the design's, for messages, and `stream_key` names its random streams.

    description: the design's class and attributes. first: the settings that tables show before n.
    has_designs_roughness: whether the design is to be asked for the specification's roughness.
    """

    name: str
    design: Design
    n: int
    seed: int
    common_draws: bool
    most_replications: int | None
    stream_key: str
    description: dict[str, Any]
    first: dict[str, Any]
    specification: Specification
    has_designs_roughness: bool
    names: Mapping[str, str]
    exhibit: str | None
    command: tuple[str, ...]
    presentation: Mapping[str, Any]

    def specification_for(self, design: Any) -> Specification:
        if not self.has_designs_roughness:
            return self.specification
        return dataclasses.replace(self.specification, roughness=design.roughness(self.n))


class HasSettings(Protocol):
    """A `Cell`, as far as planning needs to know one."""

    def settings(self) -> CellSettings: ...
