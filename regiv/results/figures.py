"""The standard figures of a study."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from regiv.results.drawing import COLOURS, MARKERS, SHADE, legend_below, log_y, panels, plain
from regiv.results.labels import label, labels, varying
from regiv.results.results import Results
from regiv.results.summary import CellSummary, targets

_PANELS_A_PAGE = 12
_ZIPPER_INTERVALS = 500


def _pages(name: str, count: int) -> dict[str, slice]:
    starts = range(0, count, _PANELS_A_PAGE)
    return {
        name + (f"-{page + 1}" if page else ""): slice(start, start + _PANELS_A_PAGE)
        for page, start in enumerate(starts)
    }


def band_figure(cells: Sequence[CellSummary], titles: Sequence[str], across: int = 3) -> Figure:
    figure, all_axes = panels(len(cells), across)
    first_of_design: dict[str, Axes] = {}
    for cell, title, axes in zip(cells, titles, all_axes, strict=True):
        truth = cell.manifest.truth
        axes.set(title=title, xlabel="$z$", xmargin=0)
        if (first := first_of_design.setdefault(cell.manifest.settings["dgp"], axes)) is not axes:
            axes.sharey(first)
        axes.plot(truth.grid, truth.phi, color="black", label=r"True $\varphi$")
        if truth.phi_1 is not None and np.abs(truth.phi_1 - truth.phi).max() > 0.02 * np.ptp(truth.phi):
            axes.plot(truth.grid, truth.phi_1, ":", color=COLOURS[1], label=r"Identified part $\varphi_1$")
        if cell.spread:
            mean, lower, upper = cell.spread
            axes.plot(truth.grid, mean, "--", color=COLOURS[0], label="Mean estimate")
            axes.fill_between(truth.grid, lower, upper, color=SHADE, lw=0, label="5% to 95% of estimates")
    legend_below(figure, 4 if len(cells) > 1 else 2)
    return figure


def band_figures(cells: Sequence[CellSummary]) -> dict[str, Figure]:
    """Surfaces over two regressors are not drawn."""
    curves = [cell for cell in cells if cell.manifest.truth.grid.ndim == 1]
    titles = [plain(title, 25) for title in labels([cell.manifest for cell in curves])]
    return {
        name: band_figure(curves[page], titles[page]) for name, page in _pages("bands", len(curves)).items()
    }


def series_in_n(cells: Sequence[CellSummary]) -> dict[str, list[CellSummary]]:
    """Cells that differ in n alone, in order of n."""
    names = varying([cell.manifest for cell in cells], ["n"])[1:] or ["dgp"]
    series: dict[str, list[CellSummary]] = {}
    for cell in cells:
        series.setdefault(label(cell.manifest, names), []).append(cell)
    return {name: sorted(line, key=lambda cell: cell.manifest.settings["n"]) for name, line in series.items()}


def plot_against_n(axes: Axes, line: Sequence[CellSummary], metric: str, index: int, **style: str) -> None:
    values, errors = np.array([cell.measures["curve", metric] for cell in line]).T
    sizes = [cell.manifest.settings["n"] for cell in line]
    colour, marker = COLOURS[index % len(COLOURS)], MARKERS[(index + index // len(COLOURS)) % len(MARKERS)]
    axes.set(xscale="log", xlabel="$n$")
    axes.errorbar(sizes, values, 1.96 * errors, color=colour, marker=marker).lines[0].set(**style)
    axes.xaxis.set_minor_formatter(NullFormatter())
    if max(sizes) < 100 * min(sizes):
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])


def error_figure(cells: Sequence[CellSummary]) -> dict[str, Figure]:
    usable = [cell for cell in cells if cell.measures["curve", "l2"].value > 0]
    lines = {name: line for name, line in series_in_n(usable).items() if len(line) > 1}
    if not lines:
        return {}
    figure, all_axes = panels(2, height=2.6 + 0.1 * len(lines))
    for axes, metric, title in zip(all_axes, ["l2", "linf"], ["$L_2$", r"$L_\infty$"], strict=True):
        for index, (name, line) in enumerate(lines.items()):
            plot_against_n(axes, line, metric, index, label=plain(name, 50))
        axes.set_title(f"{title} error against $n$")
        log_y(axes)
    legend_below(figure, 2)
    return {"error_against_n": figure}


def alpha_figure(cells: Sequence[CellSummary]) -> dict[str, Figure]:
    boxes = [
        dict(
            zip(("whislo", "q1", "med", "q3", "whishi"), cell.alpha_quantiles, strict=True),
            label=plain(name, 60),
        )
        for cell, name in zip(cells, labels([cell.manifest for cell in cells]), strict=True)
        if cell.alpha_quantiles is not None and np.ptp(cell.alpha_quantiles) > 0
    ]
    if not boxes:
        return {}
    figure = Figure(figsize=(6.5, 1 + 0.32 * len(boxes)), layout="constrained")
    axes = figure.add_subplot()
    axes.bxp(boxes[::-1], showfliers=False, orientation="horizontal", widths=0.5)
    axes.set(xscale="log", xlabel=r"Chosen $\alpha$: quartiles, and the 5% and 95% quantiles")
    return {"chosen_alpha": figure}


def zipper_figures(results: Results) -> dict[str, Figure]:
    """Intervals ranked by how far the truth lies from their middle; those that miss it gather at the top."""
    names = labels([cell.manifest for cell in results.cells])
    shown = [
        (cell, estimand, name)
        for cell, name in zip(results.cells, names, strict=True)
        for estimand, metric in cell.measures
        if metric == "coverage" and estimand != "curve"
    ]
    figures = {}
    for page_name, page in _pages("zipper", len(shown)).items():
        figure, all_axes = panels(len(shown[page]))
        for (cell, estimand, name), axes in zip(shown[page], all_axes, strict=True):
            numbers = results.scores(cell.manifest.id).numbers
            lower, upper = (
                numbers[f"functional:{estimand}:{end}"][:_ZIPPER_INTERVALS] for end in ("lower", "upper")
            )
            lower, upper = lower[~np.isnan(lower)], upper[~np.isnan(lower)]
            bounded = np.isfinite(upper - lower)
            lower, upper, target = lower[bounded], upper[bounded], targets(cell.manifest, estimand)[""]
            distance = np.abs(lower + upper - 2 * target) / np.maximum(upper - lower, 1e-300)
            centile = 100 * (distance.argsort().argsort() + 1 + np.sum(~bounded)) / len(bounded)
            for part, colour, word in [
                (distance <= 1, COLOURS[5], "Covers"),
                (distance > 1, COLOURS[1], "Misses"),
            ]:
                axes.hlines(centile[part], lower[part], upper[part], colour, lw=0.6, label=word)
            axes.axvline(target, color="black", lw=0.8, label="True value")
            axes.set(title=plain(name, 25), xlabel=plain(estimand), ylabel="Centile", ylim=(0, 101))
        legend_below(figure)
        figures[page_name] = figure
    return figures
