"""The coverage and length of each kind of interval."""

from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.reporting.plots.drawing import COLOURS, MARKERS, legend_below, panels
from regiv.reporting.presentation import Presentation
from regiv.reporting.quantities import Quantity
from regiv.reporting.tables.pivot import pivot
from regiv.reporting.text import for_figure
from regiv.results.labels import label, setting, varying
from regiv.results.results import Results


class Coverage:
    def make(self, results: Results) -> Exhibit:
        cells = results.cells
        functional = next((e for cell in cells for e, metric in cell.measures if metric == "coverage"), "")
        shown = [cell for cell in cells if (functional, "coverage") in cell.measures]
        if not shown:
            return nothing_to_compare("coverage", cells)
        layout = Presentation(columns=["interval"])
        tables = pivot(
            "rates", f"Coverage of {functional}", shown, [Quantity("coverage", functional)], layout
        )
        lengths_of = [Quantity("interval_length", functional)]
        tables += pivot("lengths", "Mean length of the intervals", shown, lengths_of, layout)
        names = varying([cell.manifest for cell in shown], ["interval"])[1:] or ["dgp"]
        cases = list(dict.fromkeys(label(cell.manifest, names) for cell in shown))
        methods = list(dict.fromkeys(setting(cell.manifest, "interval") for cell in shown))
        figure, (covers, lengths) = panels(2, height=0.8 + 0.42 * len(cases))
        for cell in shown:
            method = methods.index(setting(cell.manifest, "interval"))
            height = cases.index(label(cell.manifest, names)) + 0.7 * ((method + 0.5) / len(methods) - 0.5)
            colour, marker = COLOURS[method % len(COLOURS)], MARKERS[method % len(MARKERS)]
            for axes, metric in [(covers, "coverage"), (lengths, "interval_length")]:
                value = cell.measures[functional, metric].value
                axes.plot(value, height, marker, color=colour, label=for_figure(methods[method]))
        covers.axvline(
            shown[0].manifest.settings.get("level", 0.95), color="0.4", lw=0.8, label="Nominal level"
        )
        covers.set(xlabel="Coverage", xlim=(-0.03, 1.03))
        lengths.set(xlabel="Mean length", xscale="log")
        for axes, ticks in [(covers, [for_figure(case, 24) for case in cases]), (lengths, [""] * len(cases))]:
            axes.set_yticks(range(len(cases)), ticks)
            axes.set_ylim(len(cases) - 0.5, -0.5)
            for stripe in range(0, len(cases), 2):
                axes.axhspan(stripe - 0.5, stripe + 0.5, color="0.95", lw=0)
        legend_below(figure, 3)
        return Exhibit("coverage", tables, {"coverage": figure})
