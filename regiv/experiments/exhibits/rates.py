"""The slope of log risk on log n, against what theory predicts for the Brownian-bridge design."""

import math
from typing import Any

import numpy as np

from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.experiments.exhibits.slopes import log_slope
from regiv.reporting.plots.diagnostic import plot_against_n, series_in_n
from regiv.reporting.plots.drawing import COLOURS, log_y, panels
from regiv.reporting.tables.entries import Entry
from regiv.reporting.tables.pivot import note
from regiv.reporting.tables.table import Table
from regiv.reporting.text import for_figure
from regiv.results.measures.summary import CellSummary
from regiv.results.results import Results

_NORMS = {"l2_identified": ("L2", "$L_2$ risk"), "linf_identified": ("Linf", r"$L_\infty$ risk")}


def _smoothness(settings: dict[str, Any]) -> float:
    return float(settings["dgp.a"] - 0.5) / 2


def predicted_slopes(settings: dict[str, Any]) -> dict[str, tuple[float, float]]:
    """For each norm, the slope of this design's risk and that of the paper's bound, for alpha ~ n^-kappa.

    With singular values j^-2 and coefficients j^-a, the filter keeps about alpha^(-1/4) terms. The variance
    is then alpha^(-3/4) / n, and the bias is the tail of the coefficients unless the filter saturates first.
    """
    qualifications = {"tikhonov": 2, "iterated_tikhonov": 2 * settings.get("estimator.iterations", 1)}
    qualification = qualifications.get(settings["estimator"], math.inf)
    kappa, b = settings["tuning.exponent"], min(_smoothness(settings), qualification)
    largest_bias = min((settings["dgp.a"] - 1) / 4, qualification / 2)
    return {
        "l2_identified": (max(-kappa * b, 0.75 * kappa - 1), max(-kappa * b, kappa - 1)),
        "linf_identified": (
            max(-kappa * largest_bias, 0.375 * kappa - 0.5),
            max(-kappa * b / 2, kappa - 0.5),
        ),
    }


class Rates:
    def make(self, results: Results) -> Exhibit:
        cells = results.cells
        covered = [
            cell
            for cell in cells
            if {"dgp.a", "tuning.exponent"} <= cell.manifest.settings.keys()
            and ("curve", "l2_identified") in cell.measures
        ]
        lines = {name: line for name, line in series_in_n(covered).items() if len(line) > 1}
        if not lines:
            return nothing_to_compare("rates", cells)
        families: dict[str, dict[str, list[CellSummary]]] = {}
        for name, line in lines.items():
            families.setdefault(name.split("_")[0], {})[name] = line
        figure, all_axes = panels(2 * len(families), across=2, height=2.4)
        rows: dict[str, list[Entry | str]] = {name: [name] for name in lines}
        for position, family in enumerate(families.values()):
            for axes, (metric, (_, title)) in zip(all_axes[2 * position :], _NORMS.items(), strict=False):
                for index, (name, line) in enumerate(family.items()):
                    predicted, bound = predicted_slopes(line[0].manifest.settings)[metric]
                    rows[name] += [
                        Entry(*log_slope(line, metric)),
                        Entry(predicted, digits=3),
                        Entry(bound, digits=3),
                    ]
                    plot_against_n(axes, line, metric, index, label=for_figure(name), linestyle="none")
                    sizes = np.array([float(cell.manifest.settings["n"]) for cell in line])
                    risks = [cell.measures["curve", metric].value for cell in line]
                    level = np.exp(np.mean(np.log(risks) - predicted * np.log(sizes)))
                    axes.plot(sizes, level * sizes**predicted, color=COLOURS[index % len(COLOURS)], lw=0.8)
                axes.set_ylabel(title)
                log_y(axes)
            all_axes[2 * position].legend(
                fontsize=8, handletextpad=0.1, labelspacing=0.2, borderpad=0, loc="lower left"
            )
        figure.suptitle("Points are simulated; lines have the predicted slope", fontsize=10)
        parts = ("measured", "predicted", "bound")
        header = [("", "case"), *((f"{norm} slope", part) for norm, _ in _NORMS.values() for part in parts)]
        words = (
            "Against phi_1: measured, predicted for this design as n grows, and that of the paper's upper "
            f"bound. {note(covered)}"
        )
        table = Table("Slope of log risk on log n.", header, list(rows.values()), note=words)
        return Exhibit("rates", [table], {"rates": figure})
