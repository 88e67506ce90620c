"""Outside benchmarks, beside the figures of their authors. docs/methods/evidence.md has the sources."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from regiv.dgp.functional_pls import FunctionalPLS
from regiv.experiments.exhibits.exhibit import Exhibit, nothing_to_compare
from regiv.reporting.quantities import Quantity
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.pivot import note
from regiv.reporting.tables.table import Table
from regiv.results.labels import setting
from regiv.results.measures import performance
from regiv.results.measures.performance import Measure
from regiv.results.measures.summary import CellSummary, given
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
# Kernel IV, and the best method of the design's authors.
_MANY_REGRESSORS: dict[str, Row] = {
    "demand_1_1000": ["5,213", "1,121"],
    "demand_1_5000": ["3,011", "260"],
    "demand_158_1000": ["0.349", "0.544"],
    "demand_158_5000": ["0.206", "0.091"],
    "agmm_5": ["0.096", "0.022"],
    "agmm_10": ["0.164", "0.050"],
    "no_control_function_1000": ["1.48", ""],
    "no_control_function_5000": ["0.875", ""],
}
# Ridge jackknife IV, and regularised LIML.
_MANY_INSTRUMENTS: dict[str, Row] = {
    "instruments_120_80": ["0.101", "0.069"],
    "instruments_120_160": ["0.198", "0.957"],
    "instruments_240_80": ["0.048", "0.043"],
    "instruments_240_160": ["0.063", "0.047"],
}
_FAVOURABLE = "The confounding is linear, which favours the guided estimator."


def _place(cell: CellSummary) -> tuple[str, str]:
    """Its row and its column. Some cases only add a column to another's row."""
    case = setting(cell.manifest, "case")
    if case.endswith("_regression"):
        return case.removesuffix("_regression"), "plain regression"
    if case.endswith("_smooth"):
        return case.removesuffix("_smooth"), f"smoothness {setting(cell.manifest, 'operator.smoothness')}"
    return case, setting(cell.manifest, "estimator")


def _table(
    name: str,
    title: str,
    cells: Sequence[CellSummary],
    measure: Callable[[CellSummary], Measure | None],
    others: Sequence[str],
    figures: Mapping[str, Row],
    remark: str = _FAVOURABLE,
) -> list[Table]:
    """A row for each case in `figures`, which holds those of the `others`."""
    shown = [cell for cell in cells if _place(cell)[0] in figures]
    entries = {_place(cell): measure(cell) for cell in shown}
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
    return [Table(title, header, rows, note=f"{remark} {note(shown)}", name=name)] if rows else []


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
        tables += _table(
            "regressors",
            "Three to ten regressors: the squared error. A case names its noise and n, or its regressors.",
            cells,
            stored("curve", "l2"),
            ["kernel IV", "authors' best"],
            _MANY_REGRESSORS,
            "The authors' best is DFIV (Xu and others 2021) on demand, and the neural AGMM (Dikkala and "
            "others 2020) on agmm. Their figures at a noise of 1 are stored ones; the rest come from their "
            "code or a reimplementation, and were not rerun here. At a noise of 1 the instrument hardly "
            "matters.",
        )

        def prediction_error(cell: CellSummary) -> Measure:
            truth, design = cell.manifest.truth, FunctionalPLS(cell.manifest.settings["dgp.model"])
            errors = (results.curves(cell.manifest.id)[1] - truth.phi) * truth.weights
            return performance.mean(given(((errors @ design.loadings.T) ** 2).sum(axis=1)))

        for name, words, measure in [
            ("prediction", "the squared error of predictions for fresh curves", prediction_error),
            ("curves", "the L2 error of phi", stored("curve", "l2")),
        ]:
            tables += _table(
                name,
                f"The three models of Babii, Carrasco and Tsafack: {words}.",
                cells,
                measure,
                [],
                dict.fromkeys(("curve_1", "curve_2", "curve_3"), ()),
                "One direction of phi is not identified, and each norm fills it in differently.",
            )
        for metric, words, others in [
            ("rmse", "RMSE", ["ridge JIVE", "regularised LIML"]),
            ("coverage", "coverage", []),
        ]:
            tables += _table(
                f"instruments-{metric}",
                f"Many instruments: the first slope's {words}. A case names its n and its instruments.",
                cells,
                stored("beta1", metric),
                others,
                {case: figures[: len(others)] for case, figures in _MANY_INSTRUMENTS.items()},
                "The design and any others' figures are those stored in metricshilab/many_IV_est_compare. "
                "Only four instruments matter, which favours a first stage that selects.",
            )
        return Exhibit("benchmarks", tables, {}) if tables else nothing_to_compare("benchmarks", cells)
