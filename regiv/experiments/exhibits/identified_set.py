"""The estimated bound on the identified set's diameter, against the population's."""

from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.reporting.plots.diagnostic import plot_against_n, series_in_n
from regiv.reporting.plots.drawing import COLOURS, SHADE, legend_below, panels
from regiv.reporting.quantities import Quantity
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.pivot import entry, note
from regiv.reporting.tables.table import Table
from regiv.reporting.text import for_figure
from regiv.results.results import Results

_MEASURES = {
    "diameter_bound": "mean estimate",
    "diameter_bound_valid": "at or above it",
    "set_coverage": "set holds phi",
}


class DiameterBounds:
    def make(self, results: Results) -> Exhibit:
        cells = results.cells
        shown = [cell for cell in cells if ("curve", "diameter_bound_valid") in cell.measures]
        if not shown:
            return nothing_to_compare("identified_set", cells)
        figure, (bounds, sets) = panels(2, height=2.9)
        rows: list[Row] = []
        for index, (name, line) in enumerate(series_in_n(shown).items()):
            population = line[0].manifest.theory.bounds["diameter_bound"]
            plot_against_n(bounds, line, "diameter_bound", index, label=for_figure(name))
            bounds.axhline(population, color=COLOURS[index % len(COLOURS)], linestyle=":")
            rows += [
                [
                    name,
                    f"{cell.manifest.settings['n']:,}",
                    Entry(population, digits=4),
                    *(entry(cell, Quantity(metric)) for metric in _MEASURES),
                ]
                for cell in line
            ]
        bounds.set(title="Estimated bound; dotted, the population's", ylabel="Diameter")
        truth, spread, half_width = (
            line[-1].manifest.truth,
            line[-1].spread,
            line[-1].measures["curve", "diameter_bound"].value,
        )
        if spread:
            sets.fill_between(
                truth.grid,
                spread.mean - half_width,
                spread.mean + half_width,
                color=SHADE,
                label="Mean set estimate",
            )
        sets.plot(truth.grid, truth.phi, color="black", label=r"True $\varphi$")
        sets.set(title=for_figure(f"{name}, n={rows[-1][1]}"), xlabel="$z$", xmargin=0)
        legend_below(figure)
        header = [("", name) for name in ("design", "n", "population bound", *_MEASURES.values())]
        caption = "The bound on the diameter of the identified set."
        return Exhibit(
            "identified_set", [Table(caption, header, rows, 2, note(shown))], {"identified_set": figure}
        )
