"""Others' figures, from a file, beside a study's own."""

import dataclasses
import logging
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from regiv.core.validation import InputError, suggest
from regiv.data.readers.formats import read
from regiv.pipeline.specification import SETTINGS
from regiv.reporting.quantities import PUBLISHED, quantities
from regiv.results.labels import setting, show
from regiv.results.measures.performance import Measure
from regiv.results.measures.summary import CellSummary
from regiv.results.store.manifest import Manifest

log = logging.getLogger("regiv")

_OF_A_FIGURE = ("estimand", "metric", "value", "mcse", "source")
# So that another study's summary.csv can be read.
_IGNORED = ("cell", "replications", "failed", "warned")


class PublishedFigure(NamedTuple):
    """`settings` are those that its line gives, and `metric` may start with an estimand."""

    line: int
    settings: dict[str, str]
    metric: str
    measure: Measure
    source: str


def _text(value: Any) -> str:
    return "" if pd.isna(value) else show(value).strip()


def _number(path: str, line: int, column: str, value: Any) -> float:
    try:
        return float(value) if _text(value) else math.nan
    except ValueError:
        raise InputError(
            f"published={path}: {column} is {value!r} in line {line}; expected a number"
        ) from None


def read_published(path: str, manifests: Sequence[Manifest]) -> list[PublishedFigure]:
    """Beside columns for settings, it has `metric` and `value`, or else a column for each metric."""
    frame, known = read(path, ["*"]), {name for manifest in manifests for name in manifest.settings}
    usual = {name.casefold(): name for name in (*known, *_OF_A_FIGURE)}
    frame = frame.rename(columns=lambda name: name if name in known else usual.get(name.casefold(), name))
    # A column without a name is a data frame's index.
    others = [
        str(name) for name in frame if name and name not in known and name not in (*_OF_A_FIGURE, *_IGNORED)
    ]
    is_long = "metric" in frame and "value" in frame
    if is_long and others:
        raise InputError(
            f"published={path}: no cell has the setting {others[0]}; {suggest(others[0], sorted(known))}"
        )
    if not (is_long or others):
        raise InputError(
            f"published={path}: expected the columns metric and value, or a column for each metric"
        )
    figures = []
    for line, row in zip(frame.index, frame.to_dict("records"), strict=True):
        settings = {str(name): _text(value) for name, value in row.items() if name in known and _text(value)}
        error = _number(path, line, "mcse", row.get("mcse")) if is_long else math.nan
        for metric, column in (
            [(_text(row["metric"]), "value")] if is_long else zip(others, others, strict=True)
        ):
            if not math.isnan(value := _number(path, line, column, row[column])):
                name = ".".join(filter(None, [_text(row.get("estimand")), metric]))
                figures.append(
                    PublishedFigure(line, settings, name, Measure(value, error), _text(row.get("source")))
                )
    return figures


def _has(cell: CellSummary, settings: dict[str, str]) -> bool:
    return all(
        setting(cell.manifest, name).casefold() == value.casefold() for name, value in settings.items()
    )


def _is_of_the_method(name: str) -> bool:
    return name.partition(".")[0] in SETTINGS


def _rival(twin: CellSummary, figure: PublishedFigure) -> CellSummary:
    """A method that the study did not run, on the design of `twin`. It has no figures but those published."""
    design = {name: value for name, value in twin.manifest.settings.items() if not _is_of_the_method(name)}
    settings = design | {name: value for name, value in figure.settings.items() if _is_of_the_method(name)}
    manifest = dataclasses.replace(twin.manifest, id=repr(settings), settings=settings, repeatable=True)
    return twin._replace(manifest=manifest, measures={}, failed=0, sources=(), was_run=False)


def _places(
    figure: PublishedFigure, cells: Sequence[CellSummary]
) -> Iterator[tuple[CellSummary, CellSummary]]:
    """Each cell that the figure stands in, with a cell of the study's that is on the same design."""
    if matching := [cell for cell in cells if _has(cell, figure.settings)]:
        yield from zip(matching, matching, strict=True)
    elif "estimator" in figure.settings:
        design = {name: value for name, value in figure.settings.items() if not _is_of_the_method(name)}
        twins = {cell.manifest.samples: cell for cell in cells if _has(cell, design)}
        yield from ((_rival(twin, figure), twin) for twin in twins.values())


def with_published(
    cells: Sequence[CellSummary], path: str, everything: Sequence[CellSummary]
) -> list[CellSummary]:
    """The figures become measures with the suffix `_published`.

    `everything` has the study's other cells too.
    """
    found = {cell.manifest.id: cell for cell in cells}
    last_on = {cell.manifest.samples: position for position, cell in enumerate(cells)}
    order = {name: position for position, name in enumerate(found)}
    figures = read_published(path, [cell.manifest for cell in everything])

    def is_shown(place: CellSummary, twin: CellSummary) -> bool:
        return place.manifest.id in found if place.was_run else twin.manifest.samples in last_on

    for figure in figures:
        for place, twin in _places(figure, everything):
            if not is_shown(place, twin):
                continue
            name, source = place.manifest.id, (figure.source,) if figure.source else ()
            cell, key = found.get(name, place), _key(figure, path, everything, twin)
            if cell.measures.get(key, figure.measure).value != figure.measure.value:
                raise InputError(
                    f"published={path}: line {figure.line} gives a cell its second {figure.metric}; "
                    "add a column for the setting that tells them apart"
                )
            found[name] = cell._replace(
                measures=cell.measures | {key: figure.measure}, sources=cell.sources + source
            )
            order.setdefault(name, last_on[twin.manifest.samples])
    if left := [figure.line for figure in figures if not any(_places(figure, everything))]:
        log.warning(
            "published=%s: %d line(s) match no cell; the first is line %d", path, len(set(left)), left[0]
        )
    return sorted(found.values(), key=lambda cell: order[cell.manifest.id])


def _key(
    figure: PublishedFigure, path: str, cells: Sequence[CellSummary], twin: CellSummary
) -> tuple[str, str]:
    alike = [cell for cell in cells if cell.manifest.samples == twin.manifest.samples]
    try:
        meant = quantities("metric", figure.metric, cells)
    except InputError as error:
        raise InputError(f"published={path}, line {figure.line}: {error}") from None
    estimands = {estimand for quantity in meant for cell in alike for estimand in quantity.estimands_in(cell)}
    if len(estimands) > 1:
        raise InputError(
            f"published={path}, line {figure.line}: {figure.metric} of which estimand? Add a column "
            f"estimand, with one of {', '.join(sorted(estimands)[:6])}"
        )
    return min(estimands, default=meant[0].estimand or "curve"), meant[0].metric + PUBLISHED
