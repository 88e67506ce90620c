"""Which tables a study gets."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from regiv.reporting.presentation import Presentation
from regiv.reporting.quantities import PUBLISHED, Quantity, baseline_names, main_metrics, quantities
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.pivot import note, pivot
from regiv.reporting.tables.table import Table
from regiv.reporting.text import joined
from regiv.results.labels import varying
from regiv.results.measures.ratios import RELATIVE
from regiv.results.measures.summary import CellSummary

_OF_ESTIMATES = ("median_bias", "median_absolute_error", "interdecile_range", "bias", "empirical_se", "rmse")
_OF_INTERVALS = ("coverage", "median_length", "unbounded", "model_se", "rejection_rate", "missing_se")
_OF_BANDS = ("coverage", "width", "unbounded", "missing")
_SUMMARY_ONLY = ("_identified", "at_edge", "directions", "roughness", "bend", "borrowed", "median_linf")
_ON_REQUEST = ("median_l2", "median_alpha", "squared_bias", "variance")
_OF_VECTORS = ("mse", "squared_bias", "variance", "coverage", "interval_length", "missing")
# A longer vector's entries are in summary.csv alone.
_MOST_ENTRIES = 3
_IF_NOT_ZERO = ("unbounded", "missing")


def _of(estimand: str | None, metrics: Iterable[str], cells: Sequence[CellSummary]) -> list[Quantity]:
    def is_worth_showing(quantity: Quantity) -> bool:
        return not quantity.metric.endswith(_IF_NOT_ZERO) or any(
            (m := quantity.of(c)) and m.value for c in cells
        )

    return list(filter(is_worth_showing, (Quantity(metric, estimand) for metric in metrics)))


def _standard(
    cells: Sequence[CellSummary], presentation: Presentation
) -> Iterator[tuple[str, str, Sequence[CellSummary], list[Quantity]]]:
    """Each table's name, title, cells and columns."""
    found = dict.fromkeys(key for cell in cells for key in cell.measures)
    published = [(e, metric.removesuffix(PUBLISHED)) for e, metric in found if metric.endswith(PUBLISHED)]
    own_names = {name for cell in cells for name in cell.better}
    of_curves = [
        m for e, m in found if e == "curve" and (m in own_names or not m.endswith((RELATIVE, PUBLISHED)))
    ]
    bands = [metric.removesuffix("_width") for metric in of_curves if metric.endswith("_width")]
    of_bands = [f"{band}_{measure}" for band in bands for measure in _OF_BANDS]
    hidden = {*of_bands, *(name for name in _ON_REQUEST if name not in own_names)}
    errors = [
        m for m in of_curves if m not in hidden and not m.removesuffix("_missing").endswith(_SUMMARY_ONLY)
    ]

    def also_published(estimand: str, *elsewhere: str) -> list[str]:
        return [metric for own, metric in published if own == estimand and metric not in elsewhere]

    errors += also_published("curve", *of_bands)
    title = "Mean integrated squared error (L2) and mean largest error (Linf)"
    yield "errors", title if "l2" in errors else "Statistics", cells, _of("curve", errors, cells)
    for name, words, is_derivative in [("bands", "", False), ("derivative", " for the derivative", True)]:
        own = [metric for metric in of_bands if metric.startswith("derivative") == is_derivative]
        # By default the derivative has no bound, and a table of infinities would say no more.
        shares = [
            m.value
            for c in cells
            for (_, k), m in c.measures.items()
            if k in own and k.endswith("_unbounded")
        ]
        if not (is_derivative and shares and min(shares) == 1):
            yield name, f"Confidence bands{words}", cells, _of("curve", own, cells)
    truths = [cell.manifest.truth for cell in cells]
    for vector in dict.fromkeys(name for truth in truths for name in truth.vectors):
        title = joined("Errors in ", presentation.name(vector), ", summed over its entries")
        if (vector, "coverage") in found:
            title = joined(title, "; and the mean coverage and length of their intervals")
        yield vector, title, cells, _of(vector, [*_OF_VECTORS, *also_published(vector)], cells)
    long = tuple(
        f"{name}[" for truth in truths for name, own in truth.vectors.items() if len(own) > _MOST_ENTRIES
    )
    for functional in dict.fromkeys(name for truth in truths for name in truth.scalar_estimands):
        if functional.startswith(long) and not also_published(functional):
            continue
        called = presentation.name(functional)
        laws = [metric for estimand, metric in found if estimand == functional and metric.startswith("ks_")]
        with_intervals = [
            cell for cell in cells if (functional, "coverage") in cell.measures or not cell.was_run
        ]
        estimates = _of(
            functional, [*_OF_ESTIMATES, *also_published(functional, *_OF_INTERVALS), "missing"], cells
        )
        intervals = _of(functional, _OF_INTERVALS, cells)
        yield functional, joined("Estimates of ", called), cells, estimates
        yield f"{functional}-intervals", joined("Intervals for ", called), with_intervals, intervals
        distances = joined("KS distances of ", called, " from its limit laws")
        yield f"{functional}-laws", distances, cells, _of(functional, laws, cells)
    if tested := [cell for cell in cells if cell.tests]:
        tests = list(dict.fromkeys(test for cell in tested for test in cell.tests))
        metrics = ("rejection_rate", "size", "size_adjusted_power", "missing")
        one_each = max(len(cell.tests) for cell in tested) == 1
        columns = [q for test in ([None] if one_each else tests) for q in _of(test, metrics, tested)]
        yield "tests", joined("Tests: ", joined(*map(presentation.name, tests), by=", ")), tested, columns


def standard_tables(cells: Sequence[CellSummary], presentation: Presentation) -> list[Table]:
    if presentation.show:
        shown = [quantity for name in presentation.show for quantity in quantities("show", name, cells)]
        known = {key for cell in cells for key in cell.measures}
        others = {metric for estimand, metric in known if Quantity(metric, estimand) not in shown}
        is_ambiguous = any(own.estimand and own.metric in others for own in shown)
        return pivot("results", "Simulation results", cells, shown, presentation, is_ambiguous)
    return [table for parts in _standard(cells, presentation) for table in pivot(*parts, presentation)]


def differences_table(
    cells: Sequence[CellSummary], differences: pd.DataFrame, presentation: Presentation
) -> list[Table]:
    """The errors of the curve, or with none of each estimand; and the user's own metrics."""
    manifests = {cell.manifest.id: cell.manifest for cell in cells}
    own_names = {name for cell in cells for name in cell.better if not name.endswith(_SUMMARY_ONLY)}
    is_main = differences["metric"].isin(main_metrics(cells))
    is_own = differences["metric"].isin(own_names) & (differences["estimand"] == "curve")
    of_vectors = tuple(f"{name}[" for manifest in manifests.values() for name in manifest.truth.vectors)
    is_an_entry = differences["estimand"].astype(str).str.startswith(of_vectors)
    shown = differences[((is_main & ~is_an_entry) | is_own) & differences["cell"].isin(manifests)]
    entries: dict[tuple[str, str], dict[Quantity, Entry]] = {}
    for row in shown[shown["baseline"].isin(manifests)].to_dict("records"):
        of_pair = entries.setdefault((row["cell"], row["baseline"]), {})
        of_pair[Quantity(row["metric"], row["estimand"])] = Entry(
            row["value"], row["mcse"], presentation.digits
        )
    if not entries:
        return []
    names, columns = varying(list(manifests.values())), list({q: 0 for own in entries.values() for q in own})
    of_baselines = baseline_names((manifests[cell], manifests[base]) for cell, base in entries)
    rows: list[Row] = [
        [
            *(presentation.value(manifests[cell], name) for name in names),
            presentation.label(manifests[base], of_baselines),
            *(own.get(quantity, "") for quantity in columns),
        ]
        for (cell, base), own in entries.items()
    ]
    headings = [quantity.heading(presentation, quantity.estimand != "curve") for quantity in columns]
    header = [("", heading) for heading in (*map(presentation.name, names), "baseline", *headings)]
    are_errors = all(own.loss(cell, 1.0) == 1 for own in columns for cell in cells if own.of(cell))
    reading = "; negative is better" if are_errors else ""
    caption = f"Differences from the baseline, paired on the same samples{reading}."
    words = note(cells, presentation.mcse)
    return [Table(caption, header, rows, len(names) + 1, words, "differences", presentation.mcse)]
