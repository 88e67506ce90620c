"""Errors and coverage over many designs, beside those of regiv 0.1.0 or of Tikhonov on the same samples."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.reporting.plots.drawing import COLOURS, MARKERS, legend_below, log_y, panels
from regiv.reporting.tables.pivot import replication_count
from regiv.reporting.tables.table import Table
from regiv.reporting.text import for_figure
from regiv.results.labels import setting
from regiv.results.measures.summary import CellSummary
from regiv.results.results import Results
from regiv.results.store.columns import metric_column

_DESIGN = ["confounding", "shape", "instrument", "strength", "noise", "n"]
# Widths are compared where the former band covered at least so often.
_COVERED = 0.9


@functools.cache
def _former() -> dict[tuple[object, ...], dict[str, float]]:
    """The figures of regiv 0.1.0 on dgp=stress, from 100 replications a cell."""
    rows = pd.read_csv(Path(__file__).with_name("stress_0.1.0.csv")).to_dict("records")
    return {tuple(row[name] for name in _DESIGN): {str(k): v for k, v in row.items()} for row in rows}


def _value(cell: CellSummary, estimand: str, metric: str) -> float:
    return cell.measures[estimand, metric].value if (estimand, metric) in cell.measures else math.nan


def _frame(results: Results, cells: Sequence[CellSummary]) -> pd.DataFrame:
    tikhonov = {c.manifest.samples: c for c in cells if setting(c.manifest, "estimator") == "tikhonov"}
    rows = []
    for cell in cells:
        settings = cell.manifest.settings
        design = {name: settings.get(f"dgp.{name}", settings.get(name)) for name in _DESIGN}
        former = _former().get(tuple(design.values()), {}) if settings["dgp"] == "stress" else {}
        peer = tikhonov.get(cell.manifest.samples)
        widths = results.scores(cell.manifest.id).numbers.get(
            metric_column("uniform_width"), np.array([math.nan])
        )
        l2 = _value(cell, "curve", "l2")
        rows.append(
            {"estimator": settings["estimator"], **design, "l2": l2}
            | {"l2_ratio": l2 / former.get("l2", _value(peer, "curve", "l2") if peer else math.nan)}
            | {
                "coverage": _value(cell, "curve", "uniform_coverage"),
                "former_coverage": former.get("coverage", math.nan),
            }
            | {"width": np.median(widths), "former_width": former.get("width", math.nan)}
            | {"unbounded": np.isinf(widths).mean()}
            | {"average_derivative_coverage": _value(cell, "average_derivative", "coverage")}
        )
    return pd.DataFrame(rows)


def _geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean())) if len(values) else math.nan


def _row(cells: pd.DataFrame) -> list[str]:
    bounded = cells[np.isfinite(cells["width"])]
    compared = bounded[bounded["former_coverage"] >= _COVERED]
    figures = [
        _geometric_mean(cells["l2_ratio"]),
        cells["l2_ratio"].max(),
        bounded["coverage"].min(),
        bounded["average_derivative_coverage"].min(),
        _geometric_mean(compared["width"] / compared["former_width"]),
    ]
    return [
        str(len(cells)),
        str(len(bounded)),
        *("" if math.isnan(value) else f"{value:.2f}" for value in figures),
    ]


def _figure(frame: pd.DataFrame, baseline: str) -> Figure:
    figure, (errors, coverage) = panels(2, height=3.2)
    kinds, estimators = list(frame["confounding"].unique()), list(frame["estimator"].unique())
    for index, name in enumerate(estimators):
        cells = frame[frame["estimator"] == name]
        places = cells["confounding"].map(kinds.index) + 0.5 * ((index + 0.5) / len(estimators) - 0.5)
        colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
        errors.plot(places, cells["l2_ratio"], marker, color=colour, alpha=0.7, label=for_figure(name))
        coverage.plot(
            places, cells["coverage"].where(np.isfinite(cells["width"])), marker, color=colour, alpha=0.7
        )
    errors.axhline(1, color="0.5", lw=0.8)
    errors.set_title(f"$L_2$ error over that of {baseline}")
    log_y(errors)
    coverage.axhline(0.95, color="0.5", lw=0.8)
    coverage.set(title="Coverage of the uniform band, where bounded", ylim=(-0.03, 1.03))
    for axes in (errors, coverage):
        axes.set_xticks(range(len(kinds)), [for_figure(str(kind)) for kind in kinds], rotation=35, ha="right")
    legend_below(figure)
    return figure


class ManyDesigns:
    def make(self, results: Results) -> Exhibit:
        cells = results.cells
        frame = _frame(results, cells)
        if frame["confounding"].isna().any() or frame["l2_ratio"].isna().all():
            return nothing_to_compare("stress", cells)
        baseline = "regiv 0.1.0" if frame["former_width"].notna().any() else "Tikhonov"
        rows = []
        for estimator, own in frame.groupby("estimator", sort=False):
            rows += [
                [str(estimator), str(kind), *_row(group)]
                for kind, group in own.groupby("confounding", sort=False)
            ]
            rows.append([str(estimator), "all", *_row(own)])
        header = [("", "estimator"), ("", "confounding"), ("cells", "all"), ("cells", "bounded")]
        header += [
            ("L2 ratio", "mean"),
            ("L2 ratio", "worst"),
            ("least coverage", "band"),
            ("least coverage", "slope"),
        ]
        words = (
            f"The ratio is L2 over that of {baseline}, as a geometric mean over the cells and at its worst. "
            "Over the cells whose band is bounded: the least coverage of the uniform band and of the average "
            "derivative's interval; and the band's median width over that of regiv 0.1.0, where that covered "
            f"{_COVERED:.0%}. {replication_count(cells)} replications a cell."
        )
        table = Table("Errors and coverage over many designs.", [*header, ("width", "ratio")], rows, 2, words)
        return Exhibit("stress", [table], {"stress": _figure(frame, baseline)}, frame)
