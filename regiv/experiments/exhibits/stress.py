"""Coverage over many designs, and errors beside those of Tikhonov on the same samples."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.reporting.plots.drawing import legend_below, log_y, look, panels
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.pivot import replication_count
from regiv.reporting.tables.table import Table
from regiv.reporting.text import for_figure
from regiv.results.labels import setting
from regiv.results.measures.summary import CellSummary
from regiv.results.results import Results
from regiv.results.store.columns import metric_column

_DESIGN = ["confounding", "shape", "instrument", "strength", "noise", "n"]


def _value(cell: CellSummary, estimand: str, metric: str) -> float:
    return cell.measures[estimand, metric].value if (estimand, metric) in cell.measures else math.nan


def _is_tikhonov(cell: CellSummary) -> bool:
    return setting(cell.manifest, "estimator") == "tikhonov"


def _frame(results: Results) -> pd.DataFrame:
    tikhonov = {c.manifest.samples: _value(c, "curve", "l2") for c in results.cells if _is_tikhonov(c)}
    rows = []
    for cell in results.cells:
        settings, l2 = cell.manifest.settings, _value(cell, "curve", "l2")
        baseline = math.nan if _is_tikhonov(cell) else tikhonov.get(cell.manifest.samples, math.nan)
        numbers = results.scores(cell.manifest.id).numbers
        widths = numbers.get(metric_column("uniform_width"), np.array([math.nan]))
        rows.append(
            {
                "estimator": settings["estimator"],
                **{name: settings.get(f"dgp.{name}", settings.get(name)) for name in _DESIGN},
                "groups": settings.get("dgp.groups"),
                "l2": l2,
                "l2_ratio": l2 / baseline,
                "coverage": _value(cell, "curve", "uniform_coverage"),
                "width": np.median(widths),
                "unbounded": np.isinf(widths).mean(),
                "directions": _value(cell, "curve", "directions"),
                "average_derivative_coverage": _value(cell, "average_derivative", "coverage"),
            }
        )
    return pd.DataFrame(rows)


def _entries(cells: pd.DataFrame, with_ratios: bool) -> Row:
    ratios = [np.exp(np.log(cells["l2_ratio"]).mean()), cells["l2_ratio"].max()] if with_ratios else []
    coverages = cells[["coverage", "average_derivative_coverage"]].min()
    figures = [*ratios, *coverages, cells["unbounded"].mean()]
    return [
        Entry(len(cells), digits=0),
        *("" if math.isnan(value) else Entry(value, digits=2) for value in figures),
    ]


def _kinds(frame: pd.DataFrame) -> pd.Series:
    return frame["confounding"].where(frame["groups"].isna(), "grouped")


def _table(frame: pd.DataFrame, with_ratios: bool, replications: str) -> Table:
    rows: list[Row] = [
        [str(estimator), str(kind), *_entries(cells, with_ratios)]
        for estimator, own in frame.groupby("estimator", sort=False)
        for kind, cells in [*own.groupby(_kinds(own), sort=False), ("all", own)]
    ]
    header = [("", "estimator"), ("", "confounding"), ("", "cells")]
    notes = []
    if with_ratios:
        header += [("L2 ratio", "mean"), ("L2 ratio", "worst")]
        notes.append(
            "The ratio is L2 over that of Tikhonov on the same samples, as a geometric mean over the cells "
            "and at its worst."
        )
    header += [("least coverage", "band"), ("least coverage", "slope"), ("", "unbounded")]
    notes.append(
        "The least coverage is that of the uniform band and of the average derivative's interval, over the "
        f"cells. An unbounded band always covers, so the last column gives their share. "
        f"{replications} replications a cell."
    )
    caption = "Errors and coverage over many designs." if with_ratios else "Coverage over many designs."
    return Table(caption, header, rows, 2, " ".join(notes))


def _plot_by_confounding(axes: Axes, frame: pd.DataFrame, values: pd.Series) -> None:
    """The estimators that have `values` stand side by side, each with one look in every panel."""
    kinds, estimators = list(_kinds(frame).unique()), list(frame["estimator"].unique())
    shown = list(frame["estimator"][values.notna()].unique())
    for position, name in enumerate(shown):
        own = frame["estimator"] == name
        places = _kinds(frame)[own].map(kinds.index) + 0.5 * ((position + 0.5) / len(shown) - 0.5)
        style = look(estimators.index(name), linestyle="none", alpha=0.7, label=for_figure(name))
        axes.plot(places, values[own], **style)
    axes.set_xticks(range(len(kinds)), [for_figure(str(kind)) for kind in kinds], rotation=35, ha="right")
    axes.set_xlim(-0.5, len(kinds) - 0.5)


def _figure(frame: pd.DataFrame, with_ratios: bool) -> Figure:
    figure, all_axes = panels(2, height=3.2) if with_ratios else panels(1)
    if with_ratios:
        errors = all_axes[0]
        _plot_by_confounding(errors, frame, frame["l2_ratio"])
        errors.axhline(1, color="0.5", lw=0.8)
        errors.set_title("$L_2$ error over that of Tikhonov")
        log_y(errors)
    coverage = all_axes[-1]
    _plot_by_confounding(coverage, frame, frame["coverage"].where(np.isfinite(frame["width"])))
    coverage.axhline(0.95, color="0.5", lw=0.8)
    coverage.set(title="Coverage of the uniform band, where bounded", ylim=(-0.03, 1.03))
    legend_below(figure)
    return figure


class ManyDesigns:
    def make(self, results: Results) -> Exhibit:
        frame = _frame(results)
        with_ratios = bool(frame["l2_ratio"].notna().any())
        if frame["confounding"].isna().any() or not (with_ratios or frame["coverage"].notna().any()):
            return nothing_to_compare("stress", results.cells)
        table = _table(frame, with_ratios, replication_count(results.cells))
        return Exhibit("stress", [table], {"stress": _figure(frame, with_ratios)}, frame)
