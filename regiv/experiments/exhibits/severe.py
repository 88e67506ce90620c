"""The logarithmic rate of the severely ill-posed case, on the bridge with fading correlations."""

import numpy as np

from regiv.core.grids import Array
from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.experiments.exhibits.slopes import against_the_bound, log_slope, sizes
from regiv.reporting.plots.diagnostic import series_in_n
from regiv.reporting.plots.drawing import legend_below, log_y, look, panels
from regiv.reporting.tables.entries import Entry
from regiv.reporting.tables.pivot import note
from regiv.reporting.tables.table import Table
from regiv.reporting.text import for_figure
from regiv.results.results import Results

_RISK = "l2_identified"


def _log_log(n: Array) -> Array:
    return np.log(np.log(n))


class Severe:
    def make(self, results: Results) -> Exhibit:
        """log(1 / s_j^2) grows as j, so coefficients j^-a have any smoothness beta below 2 a - 1."""
        covered = [
            cell
            for cell in results.cells
            if cell.manifest.settings.get("dgp.decay") and ("curve", _RISK) in cell.measures
        ]
        lines = {name: line for name, line in series_in_n(covered).items() if len(line) > 2}
        if not lines:
            return nothing_to_compare("severe", results.cells)
        figure, (by_power, by_logarithm) = panels(2, height=2.7)
        rows: list[list[Entry | str]] = []
        for index, (name, line) in enumerate(lines.items()):
            name = name.replace("estimator=", "")
            beta, slope = 2 * line[0].manifest.settings["dgp.a"] - 1, log_slope(line, _RISK, _log_log)
            halves = line[: len(line) // 2 + 1], line[len(line) // 2 :]
            rows.append(
                [name, Entry(*slope, digits=3), Entry(-beta, digits=3), against_the_bound(slope, -beta)]
            )
            rows[-1] += [Entry(*log_slope(half, _RISK), digits=3) for half in halves]
            n, risks = sizes(line), np.array([cell.measures["curve", _RISK].value for cell in line])
            by_power.plot(n, risks, label=for_figure(name), **look(index))
            by_logarithm.plot(n, risks * np.log(n) ** beta, **look(index))
        by_power.set(xscale="log", xlabel="$n$", title="$L_2$ risk")
        log_y(by_power)
        by_logarithm.set(xscale="log", xlabel="$n$", title=r"The same times $\log^\beta n$, which is bounded")
        by_logarithm.set_ylim(bottom=0)
        legend_below(figure)
        header = [("", "filter"), *(("on log log n", part) for part in ("measured", "bound", "falls"))]
        header += [("on log n", "smaller n"), ("on log n", "larger n")]
        words = (
            "The paper's upper bound is log n to the minus beta, so the simulation may fall faster. A power "
            f"of n would have the same slope on log n over the smaller and the larger sizes. {note(covered)}"
        )
        table = Table("Slope of log L2 risk in a severely ill-posed design.", header, rows, note=words)
        return Exhibit("severe", [table], {"severe": figure})
