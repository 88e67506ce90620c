"""The truth and each method's estimates, as curves or as slices of a function of several regressors."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.sample import as_columns
from regiv.reporting.plots.drawing import COLOURS, SHADE, Drawing, drawable, look
from regiv.reporting.plots.panels import Panel, Trace, arranged, grouped, methods
from regiv.reporting.presentation import Presentation
from regiv.reporting.text import Label, for_figure, joined
from regiv.results.measures.summary import CellSummary

_MOST_OVERLAID = 4
# Slices are taken where the other regressors are at about these quantiles of the grid.
_QUANTILES = (0.15, 0.5, 0.85)
_FEWEST_POINTS = 3

Positions = NDArray[np.intp] | slice
_ALL, _Z = slice(None), Label.of_known_maths("z")


def _true_curve(everyone: Sequence[Trace]) -> tuple[Array, bool]:
    """And whether it is the mean of many."""
    spreads = [cell.spread for _, _, (cell, *_) in everyone if cell.spread]
    if spreads and spreads[0].mean_truth is not None:
        return spreads[0].mean_truth, True
    return everyone[0].cells[0].manifest.truth.phi, False


def paint_curves(
    axes: Axes, everyone: Sequence[Trace], axis: int = 0, points: Positions = _ALL, name: str = _Z
) -> None:
    """At these `points` of the grid, along this `axis` of it."""
    truth, (phi, is_random) = everyone[0].cells[0].manifest.truth, _true_curve(everyone)
    x = as_columns(truth.grid)[points, axis]
    spread_label = "5% to 95% of errors, added to it" if is_random else "5% to 95% of estimates"
    axes.set(xlabel=for_figure(name), xmargin=0)
    axes.plot(x, phi[points], color="black", label=r"Mean true $\varphi$" if is_random else r"True $\varphi$")
    if truth.phi_1 is not None and not is_random and np.abs(truth.phi_1 - phi).max() > 0.02 * np.ptp(phi):
        colour = "0.4" if everyone[0].label else COLOURS[1]
        axes.plot(x, truth.phi_1[points], ":", color=colour, label=r"Identified part $\varphi_1$")
    for number, label, (cell, *_) in everyone:
        if not cell.spread:
            continue
        x = as_columns(cell.manifest.truth.grid)[points, axis]
        mean, lower, upper = drawable(axes, np.array(cell.spread[:3])[:, points])
        colour, dashes = look(number)["color"], look(number + 1)["linestyle"]
        axes.plot(x, mean, color=colour, linestyle=dashes, label=for_figure(label) or "Mean estimate")
        if label:
            axes.fill_between(x, lower, upper, facecolor=(colour, 0.13), edgecolor=(colour, 0.7), lw=0.4)
        else:
            axes.fill_between(x, lower, upper, color=SHADE, lw=0, label=spread_label)
    if everyone[0].label:
        axes.fill_between([], [], [], color="0.85", lw=0, label=spread_label)


def _paint_against_the_truth(axes: Axes, everyone: Sequence[Trace]) -> None:
    """For scattered points, which have no slices."""
    phi, _ = _true_curve(everyone)
    axes.plot(*[[phi.min(), phi.max()]] * 2, color="black", label="No error")
    for number, label, (cell, *_) in everyone:
        if cell.spread:
            style: dict[str, Any] = look(number, linestyle="none", markersize=1.5, alpha=0.6)
            axes.plot(
                phi, drawable(axes, cell.spread.mean), label=for_figure(label) or "Mean estimate", **style
            )
    axes.set(xlabel=r"True $\varphi$ at a point of the grid", ylabel="Mean estimate")


def slices(grid: Array) -> tuple[int, list[NDArray[np.intp]]]:
    """The first regressor along which the grid has lines of points, and a few of those lines in order."""
    for axis in range(grid.shape[1]):
        others = np.delete(grid, axis, axis=1)
        values, line, counts = np.unique(others, axis=0, return_inverse=True, return_counts=True)
        if not len(long := np.flatnonzero(counts >= max(_FEWEST_POINTS, counts.max() / 2))):
            continue
        wanted = np.quantile(values[long], _QUANTILES, axis=0, method="nearest")
        distances = np.abs(values[long] - wanted[:, None]) / (np.ptp(values, axis=0) + 1e-300)
        chosen = long if len(long) <= len(_QUANTILES) else long[distances.sum(axis=2).argmin(axis=1)]
        lines = [np.flatnonzero(line.ravel() == own) for own in dict.fromkeys(chosen)]
        return axis, [points[np.argsort(grid[points, axis])] for points in lines]
    return 0, []


def _sliced(presentation: Presentation, panel: Panel) -> list[Panel]:
    grid = panel.series[0].cells[0].manifest.truth.grid
    names = [
        presentation.name(f"z{k + 1}", Label.of_known_maths(f"z_{{{k + 1}}}")) for k in range(grid.shape[1])
    ]
    (axis, lines), found = slices(grid), list[Panel]()
    for points in lines:
        fixed = [
            joined(name, f"\u00a0=\u00a0{at:.3g}") for name, at in zip(names, grid[points[0]], strict=True)
        ]
        del fixed[axis]
        where = joined(*fixed, by=", ") if len(fixed) <= 4 else f"slice {len(found) + 1}"
        paint = functools.partial(paint_curves, axis=axis, points=points, name=names[axis])
        found.append(
            Panel(joined(*filter(None, [panel.title, where]), by="; "), panel.series, paint, len(found))
        )
    return found or [panel._replace(paint=_paint_against_the_truth)]


def band_figures(
    cells: Sequence[CellSummary],
    presentation: Presentation,
    name: str = "bands",
    by: Sequence[str] | None = None,
) -> dict[str, Drawing]:
    """A few methods share a panel, unless they are laid out."""
    paint = functools.partial(paint_curves, name=presentation.name("z", _Z))
    drawings: dict[str, Drawing] = {}
    for dimensions, split in [(1, None), (2, functools.partial(_sliced, presentation))]:
        if own := [cell for cell in cells if cell.spread and cell.manifest.truth.grid.ndim == dimensions]:
            series = methods(own, [*presentation.rows, *(presentation.columns or ())]) if by is None else by
            if by is None and len(grouped(own, series)) > _MOST_OVERLAID:
                series = []
            own_name = f"{name}-slices" if drawings else name
            drawings |= arranged(own_name, own, presentation, paint, series, split=split)
    return drawings
