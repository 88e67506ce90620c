"""The standard tables of a study, with any settings as rows and columns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from regiv.core.validation import InputError, suggest
from regiv.results.labels import label, labels, setting, shared, varying
from regiv.results.manifest import Manifest
from regiv.results.measures import Measure
from regiv.results.summary import CellSummary
from regiv.results.table import Table, with_mcse

ERRORS = {"l2": "L2", "linf": "Linf"}
_FUNCTIONAL = {
    "bias": "bias",
    "empirical_se": "empirical SE",
    "rmse": "RMSE",
    "model_se": "model SE",
    "coverage": "coverage",
    "interval_length": "length",
    "rejection_rate": "rejects 0",
    "missing": "missing",
    "missing_se": "missing SE",
}
_SUMMARY_ONLY = ("_identified", "at_edge", "directions", "roughness", "bend", "borrowed")


class Layout(NamedTuple):
    """Settings that vary and are not named here become further rows."""

    rows: Sequence[str] = ()
    columns: Sequence[str] | None = None

    def check(self, manifests: Sequence[Manifest]) -> None:
        known = {name for manifest in manifests for name in manifest.settings}
        for side, names in self._asdict().items():
            for name in names or ():
                if name not in known:
                    raise InputError(
                        f"{side}={name}: no cell has that setting; {suggest(name, sorted(known))}"
                    )


def replication_count(cells: Sequence[CellSummary]) -> str:
    fewest, most = min(cell.replications for cell in cells), max(cell.replications for cell in cells)
    return f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"


def note(cells: Sequence[CellSummary]) -> str:
    count = replication_count(cells)
    failed = sum(cell.failed for cell in cells)
    lost = f" {failed:,} failed, and values are over the rest." if failed else ""
    unrepeatable = sum(not cell.manifest.repeatable for cell in cells)
    varies = f" {unrepeatable} of the cells {'is' if unrepeatable == 1 else 'are'} not repeatable." * bool(
        unrepeatable
    )
    return f"{count} replications a cell; Monte Carlo standard errors in parentheses.{lost}{varies}"


def pivot(
    title: str, cells: Sequence[CellSummary], estimand: str, metrics: Mapping[str, str], layout: Layout
) -> Table | None:
    """None where no cell has any of the metrics."""
    metrics = {
        m: name for m, name in metrics.items() if any((estimand, m) in cell.measures for cell in cells)
    }
    cells = [cell for cell in cells if any((estimand, metric) in cell.measures for metric in metrics)]
    if not cells:
        return None
    manifests = [cell.manifest for cell in cells]
    sizes = len({manifest.settings["n"] for manifest in manifests})
    fits_across = sizes > 1 and sizes * len(metrics) <= 6 and "n" not in layout.rows
    across = ["n"] * fits_across if layout.columns is None else list(layout.columns)
    down = [name for name in varying(manifests, [*layout.rows, *across]) if name not in across] or ["dgp"]
    counted = any(cell.failed for cell in cells)
    entries: dict[tuple[str, ...], dict[str, list[str]]] = {}
    for cell in cells:
        values = [with_mcse(m) if (m := cell.measures.get((estimand, metric))) else "" for metric in metrics]
        row = entries.setdefault(tuple(setting(cell.manifest, name) for name in down), {})
        row[label(cell.manifest, across)] = values + [f"{cell.failed} of {cell.replications}"] * counted
    groups = list(dict.fromkeys(label(manifest, across) for manifest in manifests))
    names = [*metrics.values(), *["failed"] * counted]
    header = [(group, name) for group in groups for name in names]
    if len(names) == len(across) == 1:
        title += f", by {across[0]}"
        header = [("", group.removeprefix(f"{across[0]}=")) for group in groups]
    common = shared(manifests)
    return Table(
        f"{title}{f' ({common})' if common else ''}. {note(cells)}",
        [("", name) for name in down] + header,
        [
            [*stub, *(value for group in groups for value in row.get(group, [""] * len(names)))]
            for stub, row in entries.items()
        ],
        len(down),
    )


def standard_tables(cells: Sequence[CellSummary], layout: Layout) -> list[Table]:
    found = dict.fromkeys(key for cell in cells for key in cell.measures)
    of_curves = [metric for estimand, metric in found if estimand == "curve"]
    bands = [metric.removesuffix("_width") for metric in of_curves if metric.endswith("_width")]
    of_bands = {
        f"{band}_{measure}": f"{band} {measure}"
        for band in bands
        for measure in ("coverage", "width", "missing")
    }
    of_derivatives = {
        m: name.removeprefix("derivative_") for m, name in of_bands.items() if m.startswith("derivative")
    }
    others = {m: m for m in of_curves if m not in ERRORS | of_bands and not m.endswith(_SUMMARY_ONLY)}
    title = "Mean integrated squared error (L2) and mean largest error (Linf)"
    tables = [
        pivot(title, cells, "curve", ERRORS | others, layout),
        pivot(
            "Confidence bands",
            cells,
            "curve",
            {m: of_bands[m] for m in of_bands if m not in of_derivatives},
            layout,
        ),
        pivot("Confidence bands for the derivative", cells, "curve", of_derivatives, layout),
    ]
    for functional in dict.fromkeys(estimand for estimand, _ in found if estimand != "curve"):
        distances = {m: m.removeprefix("ks_") for e, m in found if e == functional and m.startswith("ks_")}
        tables += [
            pivot(f"Estimates of {functional}", cells, functional, _FUNCTIONAL, layout),
            pivot(f"KS distances of {functional} from its limit laws", cells, functional, distances, layout),
        ]
    return [table for table in tables if table]


def differences_table(cells: Sequence[CellSummary], differences: pd.DataFrame) -> list[Table]:
    manifests = {cell.manifest.id: cell.manifest for cell in cells}
    names = dict(zip(manifests, labels(list(manifests.values())), strict=True))
    errors = differences[(differences["estimand"] == "curve") & differences["metric"].isin(ERRORS)]
    rows: dict[str, list[str]] = {}
    for row in errors.to_dict("records"):
        cell, base = manifests[row["cell"]], manifests[row["baseline"]]
        stub = [names[cell.id], label(base, varying([cell, base]))]
        rows.setdefault(cell.id, stub).append(with_mcse(Measure(row["value"], row["mcse"])))
    caption = "Each cell less its baseline, paired on the same samples; negative is better."
    header = [("", name) for name in ("cell", "baseline", *ERRORS.values())]
    return [Table(caption, header, list(rows.values()), 2)] if rows else []
