"""From the points of a sweep to cells."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from regiv.core.data import Metric
from regiv.core.validation import InputError
from regiv.options.building import build
from regiv.options.composing import Composer, Point
from regiv.simulate.cell import Cell
from regiv.simulate.settings import option_name

CELL_KEYS = (
    "dgp",
    "n",
    "seed",
    "estimator",
    "tuning",
    "operator",
    "interval",
    "band",
    "bands",
    "level",
    "roughness",
    "lipschitz",
)


def part(point: Point, group: str) -> Any:
    return build(group, point.names.get(group, ""), point.config.get(group))


def operator(composer: Composer, point: Point, default_name: Callable[[], str]) -> Any:
    """operator.* settings may come without operator=; they are then the default operator's."""
    if "operator" in point.names or "operator" not in point.config:
        return part(point, "operator")
    (default,) = composer.expand([f"operator={default_name()}"])
    return build("operator", default.names["operator"], default.config["operator"] | point.config["operator"])


def cell(composer: Composer, point: Point) -> Cell:
    config = point.config
    built = Cell(
        **{group: part(point, group) for group in ("dgp", "estimator", "tuning", "interval", "band")},
        **{key: config[key] for key in ("n", "seed", "bands", "level", "roughness", "lipschitz")},
        names=point.names,
        analysis=config["analysis"],
        command=tuple(
            item
            for item in point.command
            if item.partition("=")[0].partition(".")[0] not in ("backend", "jobs", "out")
        ),
    )
    chosen = operator(composer, point, lambda: option_name(built.resolve().operator))
    return dataclasses.replace(built, operator=chosen)


def single_cell(composer: Composer, overrides: Sequence[str]) -> Cell:
    points = composer.expand(overrides)
    if len(points) > 1:
        raise InputError(
            f"these settings give {len(points)} cells; pick one, as in {' '.join(points[0].command)}"
        )
    return cell(composer, points[0])


def metrics(composer: Composer, names: Sequence[str], overrides: Sequence[str]) -> dict[str, Metric]:
    """Each takes those of the metric.* overrides that it knows."""
    if not names:
        if overrides:
            raise InputError(f"{overrides[0]} needs metric=NAME")
        return {}
    points = composer.expand([f"metric={','.join(names)}", *overrides], multirun=True)
    if len(points) > len(set(names)):
        raise InputError("a metric's settings cannot be swept; give each variant a file under conf/metric/")
    return {point.names["metric"]: part(point, "metric") for point in points}


def split(overrides: Sequence[str], *starts: str) -> tuple[list[str], list[str]]:
    """Those that start in one of these ways, and the rest."""
    own = [item for item in overrides if item.startswith(starts)]
    return own, [item for item in overrides if item not in own]
