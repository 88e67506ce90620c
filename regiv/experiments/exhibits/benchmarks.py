"""Outside benchmarks, beside the figures of their authors. docs/guided.md gives the sources."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.reporting.quantities import Quantity
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.pivot import note
from regiv.reporting.tables.table import Table
from regiv.results.labels import setting
from regiv.results.measures import performance
from regiv.results.measures.performance import Measure
from regiv.results.measures.summary import CellSummary
from regiv.results.results import Results
from regiv.results.store.columns import metric_column

# Each has the digits that its authors give.
_DEEPGMM: dict[str, Row] = {
    "k1_abs": [Entry(0.011, digits=3), Entry(0.013, digits=3)],
    "k1_linear": [Entry(0.001, digits=3), Entry(0.007, digits=3)],
    "k1_sin": [Entry(0.006, digits=3), Entry(0.010, digits=3)],
    "k1_step": [Entry(0.020, digits=3), Entry(0.031, digits=3)],
    **{f"k2_{phi}": ["", ""] for phi in ("abs", "linear", "sin", "step")},
}
_SIGMOID = {"sigmoid_1000": [Entry(-1.21, digits=2)], "sigmoid_5000": [Entry(-1.39, digits=2)]}
# Coverage and RMSE.
_AVERAGE_DERIVATIVE = {
    "r0.2_abs": (0.95, 0.082),
    "r0.2_quadratic": (0.93, 0.125),
    "r0.2_sigmoid": (0.95, 0.065),
    "r0.2_sin": (0.95, 0.065),
    "r0.5_abs": (0.95, 0.033),
    "r0.5_quadratic": (0.94, 0.040),
    "r0.5_sigmoid": (0.95, 0.025),
    "r0.5_sin": (0.95, 0.024),
}
_LITERATURE = (
    "newey_powell",
    "chen_christensen",
    "darolles_square",
    "darolles_kink",
    "centorrino_square",
    "centorrino_wave",
)
_FAVOURABLE = "The confounding is linear, which favours the guided estimator."


def _table(
    name: str,
    title: str,
    cells: Sequence[CellSummary],
    measure: Callable[[CellSummary], Measure | None],
    others: Sequence[str],
    figures: Mapping[str, Row],
) -> list[Table]:
    """A row for each case in `figures`, which holds those of the `others`."""
    shown = [cell for cell in cells if setting(cell.manifest, "case") in figures]
    entries = {(setting(c.manifest, "case"), setting(c.manifest, "estimator")): measure(c) for c in shown}
    cases, estimators = (list(dict.fromkeys(key[side] for key in entries)) for side in (0, 1))
    rows: list[Row] = [
        [
            case,
            *(Entry(*m) if (m := entries.get((case, name))) else "" for name in estimators),
            *figures[case],
        ]
        for case in cases
    ]
    header = [("", name) for name in ("case", *estimators, *others)]
    return [Table(title, header, rows, note=f"{_FAVOURABLE} {note(shown)}", name=name)] if rows else []


class Benchmarks:
    def make(self, results: Results) -> Exhibit:
        cells = results.cells

        def stored(estimand: str, metric: str) -> Callable[[CellSummary], Measure | None]:
            return Quantity(metric, estimand).of

        def log_error(cell: CellSummary) -> Measure:
            return performance.mean(np.log10(results.scores(cell.manifest.id).numbers[metric_column("l2")]))

        tables = _table(
            "deepgmm",
            "DeepGMM's designs: the squared error at fresh draws of Z, over var(Y). The others' figures are "
            "for the one data set of Zhang and others (2023), and MMR-IV's come from a summary of their "
            "table.",
            cells,
            stored("curve", "l2"),
            ["MMR-IV", "kernel IV"],
            _DEEPGMM,
        )
        tables += _table(
            "sigmoid",
            "The sigmoid of Singh, Sahani and Gretton (2019): the mean log10 of the squared error on [0, 1], "
            "beside their stored results.",
            cells,
            log_error,
            ["kernel IV"],
            _SIGMOID,
        )
        for side, (metric, name, digits) in enumerate([("coverage", "coverage", 2), ("rmse", "RMSE", 3)]):
            tables += _table(
                metric,
                f"The average derivative's {name}, beside the stored results of Bennett, Kallus, Mao, Newey, "
                "Syrgkanis and Uehara, who evaluate on half the sample.",
                cells,
                stored("average_derivative", metric),
                ["theirs"],
                {case: [Entry(both[side], digits=digits)] for case, both in _AVERAGE_DERIVATIVE.items()},
            )
        tables += _table(
            "literature",
            "L2 on the designs of the literature.",
            cells,
            stored("curve", "l2"),
            [],
            dict.fromkeys(_LITERATURE, ()),
        )
        return Exhibit("benchmarks", tables, {}) if tables else nothing_to_compare("benchmarks", cells)
