"""The paper's Table 1 and Figure 1, beside the published values."""

import math
from typing import Any

import pandas as pd

from regiv.experiments.exhibits.exhibit import Exhibit
from regiv.reporting.plots.curves import band_figures, paint_curves
from regiv.reporting.plots.drawing import legend_below, panels
from regiv.reporting.plots.panels import Trace
from regiv.reporting.presentation import Presentation
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.pivot import note
from regiv.reporting.tables.table import Table
from regiv.results.labels import label, setting, show, varying
from regiv.results.measures.summary import CellSummary
from regiv.results.results import Results

ERRORS = {"l2": "L2", "linf": "Linf"}
# Babii and Florens, Table 1, by (J, n).
PUBLISHED = {
    ("1", 100): {"l2": 0.0378, "linf": 0.3295},
    ("2", 100): {"l2": 0.0345, "linf": 0.3199},
    ("inf", 100): {"l2": 0.0311, "linf": 0.3109},
    ("1", 500): {"l2": 0.0162, "linf": 0.2156},
    ("2", 500): {"l2": 0.0130, "linf": 0.2054},
    ("inf", 500): {"l2": 0.0107, "linf": 0.1974},
}


def _place(cell: CellSummary) -> tuple[str, int]:
    return setting(cell.manifest, "dgp.J"), cell.manifest.settings["n"]


def _method(cell: CellSummary) -> dict[str, Any]:
    return {name: value for name, value in cell.manifest.settings.items() if name not in ("dgp.J", "n")}


def _published(place: tuple[str, int], metric: str) -> float:
    return PUBLISHED.get(place, {}).get(metric, math.nan)


def _four_places(value: float) -> Entry | str:
    return "" if math.isnan(value) else Entry(value, digits=4)


def _entry(cell: CellSummary | None, metric: str) -> Entry | str:
    """To the published table's four places, with the error rounded to the nearest and not up."""
    if cell is None:
        return ""
    value, mcse = cell.measures["curve", metric]
    return Entry(value, round(mcse, 4), digits=4)


def _how_alpha_was_chosen(settings: dict[str, Any]) -> str:
    rule = settings.get("tuning")
    if rule is None:
        return "there is no alpha to choose"
    given = {name: show(value) for name, value in settings.items() if name.startswith("tuning.") and value}
    names = {
        "residual": "the residual rule of Feve and Florens (2010)",
        "loo": "leave-one-out cross-validation",
    }
    if rule in names and len(given) == 3:
        return (
            f"alpha is chosen in each sample by {names[rule]}, among {given['tuning.points']} "
            f"log-spaced values from {given['tuning.alpha_min']} to {given['tuning.alpha_max']}"
        )
    return "alpha is chosen by " + ", ".join([f"tuning={rule}", *(f"{k}={v}" for k, v in given.items())])


class TableAndFigure:
    def make(self, results: Results) -> Exhibit:
        """Where the folder holds several methods, this is for the first: the one that was run last."""
        cells = results.cells
        method = _method(cells[0])
        by_place = {_place(cell): cell for cell in cells if _method(cell) == method}
        terms = list(dict.fromkeys(J for J, _ in by_place))
        sizes = sorted({n for _, n in by_place})
        frame = pd.DataFrame(
            {"J": J, "n": n, "metric": metric, **cell.measures["curve", metric]._asdict()}
            | {"published": _published((J, n), metric)}
            for (J, n), cell in by_place.items()
            for metric in ERRORS
        )
        rows: list[Row] = []
        for J in terms:
            places = [((J, n), metric) for n in sizes for metric in ERRORS]
            ours = [_entry(by_place.get(p), m) for p, m in places]
            rows += [
                [J, "regiv", *ours],
                ["", "published", *(_four_places(_published(p, m)) for p, m in places)],
            ]
        caption = (
            "Mean integrated squared error (L2) and mean largest error (Linf), beside Table 1 of Babii and "
            "Florens."
        )
        words = f"The estimator is {method['estimator']}, and {_how_alpha_was_chosen(method)}. "
        words += note(list(by_place.values()))
        header = [("", "J"), ("", ""), *((f"n={n}", name) for n in sizes for name in ERRORS.values())]
        ends = dict.fromkeys([terms[0], terms[-1]])
        drawn = [(J, n) for J in ends for n in sizes if (J, n) in by_place]
        titles = [
            f"({chr(ord('a') + index)}) $n = {n}$, $J = "
            + (r"\infty" if J == "inf" else J if J.isdigit() else "?")
            + "$"
            for index, (J, n) in enumerate(drawn)
        ]
        figure, all_axes = panels(len(drawn), across=2)
        for place, title, axes in zip(drawn, titles, all_axes, strict=True):
            paint_curves(axes, [Trace(0, "", [by_place[place]])])
            # Left to find a title's height, matplotlib measures every label again.
            axes.set_title(title, y=1)
            axes.sharey(all_axes[0])
            if len(drawn) % 2 == 0:
                axes.label_outer()
        legend_below(figure)
        return Exhibit("table1", [Table(caption, header, rows, 2, words)], {"figure1": figure}, frame)


class TuningRules:
    def make(self, results: Results) -> Exhibit:
        cells = results.cells
        rule_settings = varying([cell.manifest for cell in cells], ["dgp.J", "n"])[2:] or ["tuning"]
        rules: dict[str, dict[tuple[str, int], CellSummary]] = {}
        for cell in cells:
            rules.setdefault(label(cell.manifest, rule_settings), {})[_place(cell)] = cell
        rows: list[Row] = [
            [
                *(str(place[1]), place[0], name, _four_places(_published(place, metric))),
                *(_entry(own.get(place), metric) for own in rules.values()),
            ]
            for metric, name in ERRORS.items()
            for place in sorted(dict.fromkeys(map(_place, cells)), key=lambda place: place[1])
        ]
        header = [("", name) for name in ("n", "J", "error", "published", *rules)]
        caption = "Errors on the paper's design under each rule for alpha, on the same samples."
        largest = [cell for cell in cells if _place(cell) == _place(cells[-1])]
        figures = {
            name: drawing.make()
            for name, drawing in band_figures(largest, Presentation(), "tuning_rules_bands", by=[]).items()
        }
        return Exhibit("tuning_rules", [Table(caption, header, rows, 3, note(cells))], figures)
