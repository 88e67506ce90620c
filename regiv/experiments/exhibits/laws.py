"""Simulated estimates of a functional against its limit laws."""

import numpy as np

from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.reporting.plots.drawing import COLOURS, SHADE, legend_below, panels
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.pivot import note
from regiv.reporting.tables.table import Table
from regiv.reporting.text import for_figure
from regiv.results.labels import labels
from regiv.results.measures.targets import law_centre
from regiv.results.results import Results
from regiv.results.store.columns import functional_column

_DRAWN = {
    "gaussian": ("Gaussian", COLOURS[0], "--"),
    "chi_square": ("Weighted chi-square", COLOURS[1], "-."),
    "mixture": ("Mixture", "black", "-"),
    "printed": ("Chi-square as printed", COLOURS[2], ":"),
}


class Laws:
    def make(self, results: Results) -> Exhibit:
        cells = results.cells
        shown = [
            (cell, functional, name)
            for cell, name in zip(cells, labels([cell.manifest for cell in cells]), strict=True)
            for functional in cell.manifest.theory.laws
            if (functional, "mean") in cell.measures
        ]
        if not shown:
            return nothing_to_compare("laws", cells)
        laws = list(
            dict.fromkeys(
                law for cell, functional, _ in shown for law in cell.manifest.theory.laws[functional]
            )
        )
        figure, all_axes = panels(2 * len(shown), across=2, height=2.1)
        rows: list[Row] = []
        for (cell, functional, name), histogram, quantiles in zip(
            shown, all_axes[::2], all_axes[1::2], strict=True
        ):
            distances = [cell.measures.get((functional, f"ks_{law}")) for law in laws]
            rows.append([name, *(Entry(*distance) if distance else "" for distance in distances)])
            numbers = results.scores(cell.manifest.id).numbers
            errors = numbers[functional_column(functional, "estimate")]
            errors = errors - law_centre(cell.manifest.truth, numbers, functional)
            low, high = np.quantile(errors, [0.002, 0.995])
            edges = np.linspace(low - 0.1 * (high - low), high + 0.1 * (high - low), 46)
            heights = np.histogram(errors, edges)[0] / (len(errors) * np.diff(edges))
            histogram.stairs(heights, edges, fill=True, color=SHADE, label="Simulated")
            fine, levels = np.linspace(edges[0], edges[-1], 200), np.linspace(0.01, 0.99, 99)
            simulated = np.quantile(errors, levels)
            quantiles.axline((low, low), slope=1, color="0.7", lw=3)
            for key, law in cell.manifest.theory.laws[functional].items():
                if key in _DRAWN:
                    title, colour, dashes = _DRAWN[key]
                    density = np.diff(law.cdf(fine)) / np.diff(fine)
                    histogram.plot((fine[1:] + fine[:-1]) / 2, density, dashes, color=colour, label=title)
                    quantiles.plot(simulated, law.quantile(levels), dashes, color=colour)
            histogram.set(title=for_figure(name), ylim=(0, 1.35 * heights.max()), ylabel="Density", xmargin=0)
            histogram.set_xlabel(r"$\langle\hat\varphi-\varphi_1,\mu\rangle$")
            quantiles.set(
                xlim=edges[[0, -1]], ylim=edges[[0, -1]], xlabel="Simulated quantile", ylabel="Law's quantile"
            )
            for axes in (histogram, quantiles):
                axes.ticklabel_format(scilimits=(-2, 3), useMathText=True)
        legend_below(figure, 3)
        noise = 1.36 / min(cell.replications for cell in cells) ** 0.5
        table = Table(
            "Kolmogorov-Smirnov distance between the simulated error of the functional and each law.",
            [("", name) for name in ["case", *laws]],
            rows,
            note=f"Noise alone stays below {noise:.3f} in 95% of studies. {note(cells)}",
        )
        return Exhibit("laws", [table], {"laws": figure})
