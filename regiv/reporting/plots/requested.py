"""Plots of a metric against a setting, and of the replications themselves."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter
from numpy.typing import ArrayLike, NDArray

from regiv.core.grids import Array
from regiv.core.validation import InputError, suggest
from regiv.reporting.plots.curves import band_figures
from regiv.reporting.plots.drawing import Drawing, drawable, log_y, look, spread_over
from regiv.reporting.plots.panels import Painter, Trace, arranged, grouped, methods
from regiv.reporting.presentation import Plot, Presentation, is_a_number
from regiv.reporting.quantities import as_presented, baseline_of, in_words, main_metrics, quantities
from regiv.reporting.text import NORMS, Label, for_figure, joined
from regiv.results.labels import setting, telling_apart
from regiv.results.measures.ratios import RELATIVE
from regiv.results.measures.summary import CellSummary
from regiv.results.measures.targets import first_targets
from regiv.results.results import Results
from regiv.results.store.columns import functional_column, public_name, test_column

_GUIDE: dict[str, Any] = {"color": "0.55", "lw": 0.7, "zorder": 0}
_MOST_TICKS = 8
# Values that span such a ratio get a logarithmic axis.
_WIDE = 30

Values = Callable[[CellSummary], Array]


def _axis_label(text: str) -> str:
    return for_figure(Label(NORMS[text]) if text in NORMS else text, 32)


def _has_a_place(name: str, values: ArrayLike) -> NDArray[np.bool_]:
    """An infinite width or bound has none on an axis, but a squared error that overflowed is at its end."""
    is_squared = name.removesuffix("_identified") in ("l2", "median_l2", "mse")
    return np.asarray(~np.isnan(values) if is_squared else np.isfinite(values))


def _is_logarithmic(plot: Plot, axis: str, values: Sequence[float]) -> bool:
    finite = [value for value in values if math.isfinite(value)]
    if not finite or min(finite) <= 0:
        return False
    return axis in plot.log if plot.log else max(finite) >= _WIDE * min(finite)


class _Positions:
    """Where a setting's values go along the horizontal axis: at their numbers, or else evenly."""

    def __init__(
        self, cells: Sequence[CellSummary], x: str, plot: Plot, presentation: Presentation, evenly: bool
    ) -> None:
        self._x, self._title = x, presentation.name(x)
        of_value = {value: same[0].manifest for (value,), same in grouped(cells, [x]).items()}
        values = sorted(of_value, key=float) if all(map(is_a_number, of_value)) else list(of_value)
        self._names = [presentation.value(of_value[value], x) for value in values]
        self.are_numbers = not evenly and all(is_a_number(value) and "inf" not in value for value in values)
        self._places = {value: float(value if self.are_numbers else k) for k, value in enumerate(values)}
        self._is_log = self.are_numbers and _is_logarithmic(plot, "x", list(self._places.values()))

    def of(self, cell: CellSummary) -> float:
        return self._places[setting(cell.manifest, self._x)]

    def shift(self, series: Trace, everyone: Sequence[Trace]) -> float:
        """Side by side within a category."""
        place = [own.number for own in everyone].index(series.number)
        return 0.0 if self.are_numbers else 0.75 * ((place + 0.5) / len(everyone) - 0.5)

    def mark(self, axes: Axes) -> None:
        axes.set_xlabel(_axis_label(self._title))
        ticks = list(zip(self._places.values(), self._names, strict=True))
        if self._is_log:
            axes.set_xscale("log")
            axes.xaxis.set_minor_formatter(NullFormatter())
        if not self.are_numbers or (self._is_log and len(ticks) <= 5):
            places, names = zip(*spread_over(ticks, _MOST_TICKS), strict=True)
            slanted: dict[str, Any] = {"rotation": 35, "ha": "right"} if sum(map(len, names)) > 24 else {}
            axes.set_xticks(places, [for_figure(name, 18) for name in names], **slanted)


def _lines(
    cells: Sequence[CellSummary], x: str, plot: Plot, presentation: Presentation, name: str
) -> Painter:
    shown = [as_presented(own, cells, presentation) for own in quantities("plot.y", name, cells)]
    positions = _Positions(cells, x, plot, presentation, False)
    everything = [measure.value for quantity in shown for cell in cells if (measure := quantity.of(cell))]
    is_power = plot.kind == "power"
    is_log = _is_logarithmic(plot, "y", everything) and bool(plot.log or shown[0].guide(cells[0]) is None)
    title = _axis_label(shown[0].heading(presentation, with_estimand=len(shown) == 1))
    if shown[0].metric.endswith(RELATIVE):
        title += "\n" + _axis_label(joined("(over ", baseline_of(cells, presentation), ")"))

    def paint(axes: Axes, everyone: Sequence[Trace]) -> None:
        for series in everyone:
            for index, quantity in enumerate(shown):
                points = [(positions.of(cell), *m) for cell in series.cells if (m := quantity.of(cell))]
                if not (
                    points := sorted(point for point in points if _has_a_place(quantity.metric, point[1]))
                ):
                    continue
                places, values, errors = drawable(axes, points).T
                style = look(series.number * len(shown) + index)
                style |= {} if positions.are_numbers else {"linestyle": "none"}
                style |= {"marker": "none"} if len(points) > 25 else {}
                words = [series.label, presentation.name(quantity.estimand or "") if len(shown) > 1 else ""]
                label = for_figure(joined(*filter(None, words), by=", "))
                places += positions.shift(series, everyone)
                axes.errorbar(places, values, 1.96 * errors, elinewidth=0.8, label=label, **style)
        if (ideal := shown[0].guide(everyone[0].cells[0])) is not None and not is_log:
            axes.axhline(ideal, **_GUIDE)
        axes.set_ylabel(title)
        positions.mark(axes)
        if is_log:
            log_y(axes)
        elif is_power:
            axes.set_ylim(0, 1.02)

    return paint


def _replicated(results: Results, name: str | None) -> tuple[str, Values]:
    """A number that each replication has, under its name in `Results.replications`."""

    def columns(cell: CellSummary) -> dict[str, Array]:
        numbers = results.scores(cell.manifest.id).numbers
        return {public_name(column): own for column, own in numbers.items()}

    known: dict[str, None] = {}
    for same in grouped(results.cells, ["dgp", "estimator"]).values():
        known |= dict.fromkeys(columns(same[0]))
    first = results.cells[0]
    usual = [
        "l2",
        *(public_name(functional_column(name, "squared_error")) for name in first.manifest.truth.vectors),
        *first.manifest.truth.functionals,
        *(public_name(test_column(test)) for test in first.tests),
        "alpha",
    ]
    chosen = name or next(filter(known.__contains__, usual))
    if chosen not in known:
        raise InputError(
            f"plot.y={chosen}: it is not a number that each replication has; {suggest(chosen, known)}"
        )

    def values(cell: CellSummary) -> Array:
        own = columns(cell).get(chosen, np.empty(0))
        return own[_has_a_place(chosen, own)]

    return chosen, values


def _true_values(name: str, everyone: Sequence[Trace]) -> list[tuple[CellSummary, float]]:
    """None for a truth that is random."""
    cells = [cell for series in everyone for cell in series.cells if name not in cell.random_estimands]
    cells = [cell for cell in cells if name in cell.manifest.truth.scalar_estimands]
    return [(cell, first_targets(cell.manifest.truth, name)[""]) for cell in cells]


def _boxes(results: Results, x: str, plot: Plot, presentation: Presentation) -> Painter:
    (name, values), positions = (
        _replicated(results, plot.y),
        _Positions(results.cells, x, plot, presentation, True),
    )

    def paint(axes: Axes, everyone: Sequence[Trace]) -> None:
        ends = []
        for series in everyone:
            colour, label = look(series.number)["color"], for_figure(series.label)
            for cell in series.cells:
                if not len(own := drawable(axes, values(cell))):
                    continue
                quantiles = np.quantile(own, [0.05, 0.25, 0.5, 0.75, 0.95])
                ends += [quantiles[0], quantiles[-1]]
                axes.bxp(
                    [dict(zip(("whislo", "q1", "med", "q3", "whishi"), quantiles, strict=True))],
                    positions=[positions.of(cell) + positions.shift(series, everyone)],
                    widths=0.6 / len(everyone),
                    showfliers=False,
                    patch_artist=True,
                    manage_ticks=False,
                    label=label,
                    boxprops={"facecolor": (colour, 0.35), "edgecolor": colour, "lw": 0.8},
                    medianprops={"color": colour},
                    whiskerprops={"color": colour},
                    capprops={"color": colour},
                )
        for cell, true in _true_values(name, everyone):
            axes.hlines(
                true, positions.of(cell) - 0.5, positions.of(cell) + 0.5, label="True value", **_GUIDE
            )
        heading = _axis_label(presentation.name(name, in_words(name)))
        axes.set_ylabel(f"{heading}\n(quartiles; 5% and 95%)")
        positions.mark(axes)
        if _is_logarithmic(plot, "y", ends):
            log_y(axes)

    return paint


def density(values: Array, edges: Array) -> Array:
    """A Gaussian kernel's at the middle of each bin, with Silverman's bandwidth from the quartiles.

    Values beyond the edges count in the total, so heavy tails neither stretch the axis nor raise the curve.
    """
    step, spread = edges[1] - edges[0], float(np.ptp(np.quantile(values, [0.25, 0.75])))
    bandwidth = max(0.9 * spread / 1.349 * len(values) ** -0.2, step)
    margin = min(math.ceil(4 * bandwidth / step), 10 * len(edges))
    wider = edges[0] + step * np.arange(-margin, len(edges) + margin)
    heights = np.histogram(values, wider)[0] / (len(values) * step)
    smooth: Array = scipy.ndimage.gaussian_filter1d(heights, bandwidth / step, mode="constant")
    return smooth[margin:-margin]


def _densities(results: Results, plot: Plot, presentation: Presentation) -> Painter:
    name, values = _replicated(results, plot.y)

    def paint(axes: Axes, everyone: Sequence[Trace]) -> None:
        drawn = [
            (series, own) for series in everyone if len(own := drawable(axes, values(series.cells[0]))) > 1
        ]
        if not drawn:
            return
        least, first, third, most = np.array([np.quantile(own, [0, 0.25, 0.75, 1]) for _, own in drawn]).T
        low = np.maximum(first - 2.2 * (third - first), least).min()
        high = np.minimum(third + 2.2 * (third - first), most).max()
        # Adding 1 would not change a huge number.
        edges = np.linspace(low, high if high > low else low + max(1, abs(low) / 1000), 301)
        for series, own in drawn:
            style = look(series.number, marker="none", label=for_figure(series.label))
            axes.plot((edges[1:] + edges[:-1]) / 2, density(own, edges), **style)
        for true in {true for _, true in _true_values(name, everyone)}:
            axes.axvline(true, label="True value", **_GUIDE)
        axes.set(xlabel=_axis_label(presentation.name(name, in_words(name))), ylabel="Density", xmargin=0)

    return paint


def _usual_x(cells: Sequence[CellSummary], taken: Sequence[str]) -> str:
    """The setting with the most numbers for values, or else any that varies."""

    def merit(name: str) -> tuple[bool, int]:
        values = [value for (value,) in grouped(cells, [name])]
        return all(map(is_a_number, values)), len(values)

    return max(telling_apart([cell.manifest for cell in cells], taken), key=merit, default="estimator")


def plotted(name: str, results: Results, plot: Plot, presentation: Presentation) -> dict[str, Drawing]:
    cells = [cell for cell in results.cells if cell.succeeded]
    if not cells:
        return {}
    if plot.kind == "curves":
        if not (drawings := band_figures(cells, presentation, name, plot.by)):
            raise InputError("plot.kind=curves: no cell has a curve")
        return drawings
    laid_out = [*presentation.rows, *(presentation.columns or ())]
    x = None if plot.kind == "density" else plot.x or _usual_x(cells, plot.by or ())
    by = plot.by
    if by is None:
        by = (
            methods(cells, [x] if x else [])
            or telling_apart(results.manifests, [*filter(None, [x]), *laid_out])[:1]
        )
    if x is None:
        paint = _densities(results.of(cells), plot, presentation)
    elif plot.kind == "box":
        paint = _boxes(results.of(cells), x, plot, presentation)
    else:
        metric = plot.y or ("rejection_rate" if plot.kind == "power" else main_metrics(cells)[0])
        paint = _lines(cells, x, plot, presentation, metric)
    # Times differ from one run to the next.
    times = [cell.seconds for cell in cells] if plot.y == "seconds" else None
    return {
        page: drawing._replace(shows=[plot, presentation.relative, times, drawing.shows])
        for page, drawing in arranged(name, cells, presentation, paint, by, x).items()
    }
