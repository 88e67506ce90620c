"""From the points of a sweep to cells."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from regiv.core.validation import InputError
from regiv.options import catalogue
from regiv.options.building import build
from regiv.options.composing import Composer, Point
from regiv.pipeline.specification import PARTS, VALUES
from regiv.reporting.presentation import SETTINGS
from regiv.simulate.cell import Cell
from regiv.simulate.identity.settings import option_name

_CELL_VALUES = ("n", "seed", "common_draws", *VALUES)
CELL_KEYS = ("dgp", *PARTS, *_CELL_VALUES)


def part(point: Point, group: str) -> Any:
    return build(group, point.names.get(group, ""), point.config.get(group))


def operator(composer: Composer, point: Point, usual: Callable[[], object]) -> Any:
    """operator.* settings may come without operator=; they are then the default operator's."""
    if "operator" in point.names or "operator" not in point.config:
        return part(point, "operator")
    (default,) = composer.expand([f"operator={option_name(usual())}"])
    return build("operator", default.names["operator"], default.config["operator"] | point.config["operator"])


def cell(composer: Composer, point: Point, presentation: Mapping[str, Any] | None = None) -> Cell:
    config, exhibit = point.config, point.names.get("exhibit", "")
    is_built_in = exhibit in catalogue.built_in("exhibit")
    built = Cell(
        **{group: part(point, group) for group in ("dgp", *PARTS) if group != "operator"},
        **{key: config[key] for key in _CELL_VALUES},
        names=point.names,
        exhibit=exhibit if is_built_in and not catalogue.hides_built_in("exhibit", exhibit) else None,
        presentation=presentation or {},
        command=tuple(
            item
            for item in point.command
            if item.partition("=")[0].partition(".")[0] not in ("backend", "jobs", "out", "reuse", *SETTINGS)
        ),
    )
    chosen = operator(composer, point, built.usual_operator)
    return dataclasses.replace(built, operator=chosen)


def single_cell(composer: Composer, overrides: Sequence[str]) -> Cell:
    points = composer.expand(overrides)
    if len(points) > 1:
        raise InputError(
            f"these settings give {len(points)} cells; pick one, as in {' '.join(points[0].command)}"
        )
    return cell(composer, points[0])


def several(composer: Composer, group: str, names: Sequence[str], overrides: Sequence[str]) -> dict[str, Any]:
    """Metrics or exhibits, by name. Each takes those of the group's overrides that it knows."""
    own = split(overrides, f"{group}.", f"{group}/")[0]
    if not names:
        if own:
            raise InputError(f"{own[0]} needs {group}=NAME")
        return {}
    points = composer.expand([f"{group}={','.join(names)}", *own], multirun=True)
    if len(points) > len(set(names)):
        raise InputError(f"{group}.* settings cannot be swept; give each variant a file under conf/{group}/")
    return {point.names[group]: part(point, group) for point in points}


def of_cells(overrides: Sequence[str]) -> list[str]:
    """Those that are not for metrics or exhibits."""
    return split(overrides, "metric.", "metric/", "exhibit.", "exhibit/")[1]


def split(overrides: Sequence[str], *starts: str) -> tuple[list[str], list[str]]:
    """Those that start in one of these ways, and the rest."""
    own = [item for item in overrides if item.startswith(starts)]
    return own, [item for item in overrides if item not in own]
