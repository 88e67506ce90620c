"""The figures that only a report's page shows."""

import functools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from regiv.reporting.plots.drawing import (
    COLOURS,
    Drawing,
    StyledFigure,
    drawable,
    legend_below,
    log_y,
    look,
    panels,
    say_what_is_left_out,
    spread_over,
)
from regiv.reporting.text import for_figure
from regiv.results.labels import label, labels, varying
from regiv.results.measures.performance import overflowing
from regiv.results.measures.summary import CellSummary, given
from regiv.results.measures.targets import is_random, targets
from regiv.results.results import Results
from regiv.results.store.columns import functional_column

_MOST_LINES, _MOST_BOXES, _MOST_ZIPPERS = 8, 24, 12
_ZIPPER_INTERVALS = 500


def series_in_n(cells: Sequence[CellSummary]) -> dict[str, list[CellSummary]]:
    """Cells that differ in n alone, in order of n."""
    names = varying([cell.manifest for cell in cells], ["n"])[1:] or ["dgp"]
    series: dict[str, list[CellSummary]] = {}
    for cell in cells:
        series.setdefault(label(cell.manifest, names), []).append(cell)
    return {name: sorted(line, key=lambda cell: cell.manifest.settings["n"]) for name, line in series.items()}


def plot_against_n(axes: Axes, line: Sequence[CellSummary], metric: str, index: int, **style: str) -> None:
    values, errors = drawable(axes, [cell.measures["curve", metric] for cell in line]).T
    sizes = [cell.manifest.settings["n"] for cell in line]
    axes.set(xscale="log", xlabel="$n$")
    axes.errorbar(sizes, values, 1.96 * errors, **look(index, linestyle="-")).lines[0].set(**style)
    axes.xaxis.set_minor_formatter(NullFormatter())
    if max(sizes) < 100 * min(sizes):
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])


def _errors_against_n(all_lines: dict[str, list[CellSummary]]) -> Figure:
    lines = dict(spread_over(list(all_lines.items()), _MOST_LINES))
    figure, all_axes = panels(2, height=2.6 + 0.1 * len(lines))
    for axes, metric, title in zip(all_axes, ["l2", "linf"], ["$L_2$", r"$L_\infty$"], strict=True):
        for index, (name, line) in enumerate(lines.items()):
            plot_against_n(axes, line, metric, index, label=for_figure(name, 50))
        axes.set_title(f"{title} error against $n$")
        log_y(axes)
    say_what_is_left_out(figure, len(lines), len(all_lines), "lines")
    legend_below(figure, 2)
    return figure


def _chosen_alphas(named: Sequence[tuple[CellSummary, str]]) -> Figure:
    shown = spread_over(named, _MOST_BOXES)
    figure = StyledFigure(figsize=(6.5, 1 + 0.32 * len(shown)), layout="constrained")
    axes = figure.add_subplot()
    boxes = [
        dict(
            zip(("whislo", "q1", "med", "q3", "whishi"), drawable(axes, quantiles), strict=True),
            label=for_figure(name, 60),
        )
        for cell, name in shown
        if (quantiles := cell.alpha_quantiles) is not None
    ]
    axes.bxp(boxes[::-1], showfliers=False, orientation="horizontal", widths=0.5)
    axes.set(xscale="log", xlabel=r"Chosen $\alpha$: quartiles, and the 5% and 95% quantiles")
    say_what_is_left_out(figure, len(boxes), len(named), "cells")
    return figure


def _zippers(results: Results, all_named: Sequence[tuple[CellSummary, str, str]]) -> Figure:
    """Intervals ranked by how far the truth lies from their middle; those that miss it gather at the top."""
    named = spread_over(all_named, _MOST_ZIPPERS)
    figure, all_axes = panels(len(named))
    for (cell, estimand, name), axes in zip(named, all_axes, strict=True):
        numbers = results.scores(cell.manifest.id).numbers
        true, is_an_error = targets(cell.manifest.truth, numbers, estimand)[""], is_random(numbers, estimand)
        lower, upper = (
            given(numbers[functional_column(estimand, end)] - (true if is_an_error else 0))[
                :_ZIPPER_INTERVALS
            ]
            for end in ("lower", "upper")
        )
        bounded, target = np.isfinite(lower) & np.isfinite(upper), 0.0 if is_an_error else float(true)
        lower, upper = drawable(axes, [lower[bounded], upper[bounded]])
        with overflowing():
            distance = np.abs(lower + upper - 2 * target) / np.maximum(upper - lower, 1e-300)
        centile = 100 * (distance.argsort().argsort() + 1 + np.sum(~bounded)) / len(bounded)
        for part, colour, word in [
            (distance <= 1, COLOURS[5], "Covers"),
            (distance > 1, COLOURS[1], "Misses"),
        ]:
            axes.hlines(centile[part], lower[part], upper[part], colour, lw=0.6, label=word)
        if len(lower):
            # A few intervals can be a thousand times as long as the rest.
            low, high = (
                min(float(np.quantile(lower, 0.05)), target),
                max(float(np.quantile(upper, 0.95)), target),
            )
            margin = (high - low) / 4 or 1
            axes.set_xlim(low - margin, high + margin)
        axes.axvline(target, color="black", lw=0.8, label="True value")
        axes.set(
            title=for_figure(name, 25),
            xlabel=for_figure(f"{estimand} less its true value" if is_an_error else estimand),
            ylabel="Centile",
            ylim=(0, 101),
        )
    say_what_is_left_out(figure, len(named), len(all_named), "panels")
    legend_below(figure)
    return figure


def diagnostic_figures(results: Results) -> dict[str, Drawing]:
    named = list(zip(results.cells, labels(results.manifests), strict=True))
    with_errors = [cell for cell in results.cells if cell.spread and cell.measures["curve", "l2"].value > 0]
    lines = {name: line for name, line in series_in_n(with_errors).items() if len(line) > 1}
    tuned = [(c, name) for c, name in named if c.alpha_quantiles is not None and np.ptp(c.alpha_quantiles)]
    with_intervals = [
        (cell, estimand, name)
        for cell, name in named
        for estimand, metric in cell.measures
        if metric == "coverage" and estimand != "curve" and estimand not in cell.manifest.truth.vectors
    ]
    makers = {
        "error_against_n": functools.partial(_errors_against_n, lines),
        "chosen_alpha": functools.partial(_chosen_alphas, tuned),
        "zipper": functools.partial(_zippers, results, with_intervals),
    }
    return {name: Drawing(None, make) for name, make in makers.items() if make.args[-1]}
