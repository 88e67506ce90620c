"""The error of a tuning rule against that of the best fixed alpha, which only hindsight can find."""

import statistics

from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.reporting.plots.drawing import COLOURS, legend_below, log_y, panels
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.pivot import note
from regiv.reporting.tables.table import Table
from regiv.reporting.text import for_figure
from regiv.results.labels import labels, setting
from regiv.results.measures.summary import CellSummary
from regiv.results.results import Results


def _l2(cell: CellSummary) -> float:
    return cell.measures["curve", "l2"].value


def _alpha(cell: CellSummary) -> float:
    return float(cell.manifest.settings["tuning.alpha"])


class BestAlpha:
    def make(self, results: Results) -> Exhibit:
        """Cells on the same samples are grouped: those with tuning=fixed, one with auto, and linear IV."""
        cells = results.cells
        groups: dict[str, dict[str, list[CellSummary]]] = {}
        for cell in cells:
            kind = setting(cell.manifest, "tuning") or setting(cell.manifest, "estimator")
            groups.setdefault(cell.manifest.samples, {}).setdefault(kind, []).append(cell)
        designs = [group for group in groups.values() if {"auto", "fixed"} <= group.keys()]
        if not designs:
            return nothing_to_compare("best_alpha", cells)
        figure, all_axes = panels(len(designs), height=2.1)
        rows: list[Row] = []
        ratios = []
        for group, name, axes in zip(
            designs, labels([g["auto"][0].manifest for g in designs]), all_axes, strict=True
        ):
            auto, fixed, linear = (
                group["auto"][0],
                sorted(group["fixed"], key=_alpha),
                group.get("linear_iv", [])[:1],
            )
            best = min(fixed, key=_l2)
            ratios.append(_l2(auto) / _l2(best))
            errors = [Entry(*cell.measures["curve", "l2"]) for cell in [auto, best, *linear]]
            ratio = Entry(ratios[-1], digits=2)
            rows.append([name, *errors[:2], f"{_alpha(best):g}", ratio, errors[2] if linear else ""])
            axes.loglog(
                [_alpha(cell) for cell in fixed], [_l2(cell) for cell in fixed], "k", label=r"Fixed $\alpha$"
            )
            axes.axhline(_l2(auto), color=COLOURS[0], linestyle="--", label="auto")
            for cell in linear:
                axes.axhline(_l2(cell), color=COLOURS[1], linestyle=":", label="Linear IV")
            axes.set(title=for_figure(name, 25), xlabel=r"$\alpha$", ylabel="$L_2$ error")
            log_y(axes)
        legend_below(figure)
        caption = "L2 error of tuning=auto against the best fixed alpha, on the same samples."
        words = f"The geometric mean of the ratios is {statistics.geometric_mean(ratios):.2f}. {note(cells)}"
        header = [("", name) for name in ("design", "auto", "best fixed", "its alpha", "ratio", "linear IV")]
        return Exhibit("best_alpha", [Table(caption, header, rows, note=words)], {"best_alpha": figure})
