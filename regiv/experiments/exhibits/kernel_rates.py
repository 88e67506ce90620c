"""The kernel estimator's risk on the paper's design, against the bounds of its Section 3.3.2."""

from typing import Any

from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.experiments.exhibits.slopes import against_the_bound, log_slope, sizes
from regiv.reporting.plots.diagnostic import plot_against_n, series_in_n
from regiv.reporting.plots.drawing import legend_below, log_y, look, panels
from regiv.reporting.tables.entries import Entry
from regiv.reporting.tables.pivot import note
from regiv.reporting.tables.table import Table
from regiv.reporting.text import Label, for_figure
from regiv.results.labels import setting
from regiv.results.results import Results

_NORMS = {"l2_identified": ("L2", "$L_2$ risk"), "linf_identified": ("Linf", r"$L_\infty$ risk")}
# Silverman's bandwidth is n to the minus this.
_BANDWIDTH = 1 / 5
# The density vanishes at the edges of its square with a kink, and the kernel reaches over them.
_HOLDER = 1


def bound_slopes(settings: dict[str, Any]) -> dict[str, float]:
    """The exponent of n in each bound's slowest term, less logarithms, for alpha ~ n^-kappa.

    With singular values j^-3 and coefficients j^-6, phi has any smoothness beta below 11/6. With finitely
    many terms it has any at all, of which Tikhonov's filter can use 2.
    """
    kappa, beta = settings["tuning.exponent"], 11 / 6 if settings["dgp.J"] == "inf" else 2
    of_moments = max(_BANDWIDTH - 1, -2 * _HOLDER * _BANDWIDTH)
    of_operator = 2 * _BANDWIDTH - 1
    return {
        "l2_identified": max(kappa + of_moments, of_operator, -kappa * beta),
        "linf_identified": max(kappa + of_moments / 2, (kappa + of_operator) / 2, -kappa * beta / 2),
    }


def _is_covered(settings: dict[str, Any]) -> bool:
    wanted = {"dgp": "sine", "estimator": "tikhonov", "tuning": "rate", "operator": "density"}
    wanted_too = {"operator.bandwidth_z": None, "operator.bandwidth_w": None}
    return all(settings.get(name) == value for name, value in (wanted | wanted_too).items())


class KernelRates:
    def make(self, results: Results) -> Exhibit:
        covered = [cell for cell in results.cells if _is_covered(cell.manifest.settings)]
        lines = [line for line in series_in_n(covered).values() if len(line) > 1]
        if not lines:
            return nothing_to_compare("kernel_rates", results.cells)
        kappas = list(dict.fromkeys(line[0].manifest.settings["tuning.exponent"] for line in lines))
        terms = list(dict.fromkeys(setting(line[0].manifest, "dgp.J") for line in lines))
        figure, all_axes = panels(2 * len(kappas), across=2)
        rows: list[list[Entry | str]] = []
        for line in lines:
            settings, J = line[0].manifest.settings, setting(line[0].manifest, "dgp.J")
            kappa, index = settings["tuning.exponent"], terms.index(J)
            rows.append([f"{kappa:.3f}", J])
            for axes, (metric, (_, title)) in zip(
                all_axes[2 * kappas.index(kappa) :], _NORMS.items(), strict=False
            ):
                slope, bound = log_slope(line, metric), bound_slopes(settings)[metric]
                rows[-1] += [Entry(*slope, digits=3), Entry(bound, digits=3), against_the_bound(slope, bound)]
                plot_against_n(axes, line, metric, index, label=for_figure(f"J = {J}"))
                through_the_first = (
                    line[0].measures["curve", metric].value * (sizes(line) / sizes(line)[0]) ** bound
                )
                axes.plot(sizes(line), through_the_first, ":", color=look(index)["color"])
                axes.set(ylabel=title, title=rf"$\alpha\propto n^{{-{kappa:.3g}}}$")
        for axes in all_axes:
            log_y(axes)
        all_axes[-1].plot([], [], "k:", label="The bound's slope")
        legend_below(figure)
        parts = ("measured", "bound", "falls")
        header = [("", Label(r"$\kappa$")), ("", "J")]
        header += [(f"{norm} slope", part) for norm, _ in _NORMS.values() for part in parts]
        words = (
            "The risk is against phi_1, with Silverman's bandwidths and alpha proportional to n to the minus "
            "kappa. The bounds are upper bounds, so the simulation may fall faster, and one that rises "
            f"says nothing. {note(covered)}"
        )
        table = Table("Slope of the kernel estimator's log risk on log n.", header, rows, 2, words)
        return Exhibit("kernel_rates", [table], {"kernel_rates": figure})
