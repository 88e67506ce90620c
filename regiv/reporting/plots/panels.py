"""Arranges cells in a figure: into series, panels and pages, and no more than a person can read."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regiv.reporting.plots.drawing import Drawing, legend_below, panels, say_what_is_left_out, spread_over
from regiv.reporting.presentation import Presentation
from regiv.reporting.text import for_figure
from regiv.results.labels import setting, telling_apart
from regiv.results.measures.summary import CellSummary

_MOST_ACROSS, _MOST_DOWN, _PANELS_A_PAGE, _MOST_PAGES, _MOST_SERIES = 4, 4, 12, 2, 8
_PARTS_ACROSS = 3


class Trace(NamedTuple):
    """`number` picks its look, which is the same in every panel."""

    number: int
    label: str
    cells: list[CellSummary]


Painter = Callable[[Axes, Sequence[Trace]], None]


class Panel(NamedTuple):
    """Those of one design that have the same `part` share their vertical axis."""

    title: str
    series: list[Trace]
    paint: Painter
    part: int = 0


def grouped(cells: Sequence[CellSummary], names: Sequence[str]) -> dict[tuple[str, ...], list[CellSummary]]:
    groups: dict[tuple[str, ...], list[CellSummary]] = {}
    for cell in cells:
        groups.setdefault(tuple(setting(cell.manifest, name) for name in names), []).append(cell)
    return groups


def methods(cells: Sequence[CellSummary], given: Sequence[str]) -> list[str]:
    """The settings, besides those `given`, in which cells on the same samples differ."""
    manifests = [cell.manifest for cell in cells]
    samples = len({manifest.samples for manifest in manifests})
    return [
        name
        for name in telling_apart(manifests, given)
        if len({(manifest.samples, setting(manifest, name)) for manifest in manifests}) > samples
    ]


def _places(
    cells: Sequence[CellSummary], rows: Sequence[str], columns: Sequence[str]
) -> tuple[list[list[CellSummary]], int]:
    """The cells of each place in the grid, row by row, and its width. What cannot be a grid is wrapped."""
    groups, down, across = grouped(cells, [*rows, *columns]), grouped(cells, rows), grouped(cells, columns)
    places = [groups.get(row + column, []) for row in down for column in across]
    is_grid = len(across) <= _MOST_ACROSS and (len(across) > 1 or len(down) <= 3)
    if is_grid and len(places) <= _PANELS_A_PAGE * _MOST_PAGES:
        return places, len(across)
    return list(filter(None, places)), 3


def arranged(
    name: str,
    cells: Sequence[CellSummary],
    presentation: Presentation,
    paint: Painter,
    by: Sequence[str],
    x: str | None = None,
    split: Callable[[Panel], list[Panel]] | None = None,
) -> dict[str, Drawing]:
    """A series for each value of `by`. Settings that vary and are not `x` or `by` get a panel each.

    `split` turns each panel into a row of them.
    """
    inside = [*by, *filter(None, [x])]
    rows, columns = (
        [n for n in own or () if n not in inside] for own in (presentation.rows, presentation.columns)
    )
    others = telling_apart([cell.manifest for cell in cells], [*inside, *rows, *columns])
    if columns:
        rows += others
    elif rows:
        columns = others
    else:
        rows, columns = others[:-1], others[-1:]
    places, across = _places(cells, rows, columns)
    all_series = list(grouped(cells, by))
    numbers = {key: number for number, key in enumerate(spread_over(all_series, _MOST_SERIES))}

    def panel(own: list[CellSummary]) -> Panel:
        series = [
            Trace(numbers[key], presentation.label(same[0].manifest, by, ("case", "estimator")), same)
            for key, same in grouped(own, by).items()
            if key in numbers
        ]
        return Panel(presentation.label(own[0].manifest, [*rows, *columns]) if own else "", series, paint)

    most = _PANELS_A_PAGE * _MOST_PAGES
    if split:
        wholes = list(map(panel, spread_over(list(filter(None, places)), most // _PARTS_ACROSS)))
        parts = [split(whole) for whole in wholes if whole.series]
        across = max(map(len, parts))
        shown = [own for row in parts for own in [*row, *[panel([])] * (across - len(row))]]
        across = across if across > 1 else _PARTS_ACROSS
    else:
        shown = wholes = list(map(panel, spread_over(places, most)))
    a_page = across * min(_MOST_DOWN, _PANELS_A_PAGE // across)
    counts = sum(len(series.cells) for own in wholes for series in own.series), len(cells)
    pages = [shown[start : start + a_page] for start in range(0, len(shown), a_page)]
    return {
        (f"{name}-{index + 1}" if index else name): Drawing(
            [
                presentation.labels,
                x,
                counts,
                across,
                [(p.title, [(*s[:2], contents(s.cells)) for s in p.series]) for p in page],
            ],
            functools.partial(_page, page, across, counts),
        )
        for index, page in enumerate(pages)
    }


def contents(cells: Sequence[CellSummary]) -> list[object]:
    """What stands for all that is stored of these cells."""
    return [(cell.manifest.id, cell.manifest.settings, cell.replications, cell.measures) for cell in cells]


def _page(page: Sequence[Panel], across: int, counts: tuple[int, int]) -> Figure:
    across = min(across, len(page))
    figure, all_axes = panels(len(page), across, height=2.3 if len(page) <= 2 * across else 1.9)
    across = all_axes[0].get_gridspec().ncols  # type: ignore[union-attr]
    first_of_kind: dict[tuple[str, int], Axes] = {}
    kinds = {(s.cells[0].manifest.settings["dgp"], panel.part) for panel in page for s in panel.series}
    for index, (panel, axes) in enumerate(zip(page, all_axes, strict=True)):
        if not panel.series:
            axes.set_axis_off()
            continue
        kind = panel.series[0].cells[0].manifest.settings["dgp"], panel.part
        if (first := first_of_kind.setdefault(kind, axes)) is not axes:
            axes.sharey(first)
        panel.paint(axes, panel.series)
        axes.set_title(for_figure(panel.title, math.ceil(80 / across)))
        if index % across:
            axes.set_ylabel("")
            axes.tick_params(labelleft=len(kinds) > 1)
    say_what_is_left_out(figure, *counts, "cells")
    legend_below(figure)
    return figure
