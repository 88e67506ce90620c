"""Writes a study's tables and figures into a folder."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from regiv.experiments.analyses import ANALYSES
from regiv.experiments.analyses.exhibit import Exhibit
from regiv.experiments.page import all_figures, report_page
from regiv.results import drawing
from regiv.results.figures import band_figures
from regiv.results.files import as_csv, check_writable
from regiv.results.layout import Layout, differences_table, standard_tables
from regiv.results.outputs import Outputs
from regiv.results.results import Results
from regiv.results.table import Table


def _exhibits(results: Results, layout: Layout, differences: pd.DataFrame, standard: bool) -> list[Exhibit]:
    """An experiment's own, and the standard one where it is asked for or nothing else shows some cell."""
    cells, exhibits = results.cells, []
    for name, analyse in ANALYSES.items():
        if own := [cell for cell in cells if cell.manifest.analysis == name and cell.spread]:
            exhibits.append(analyse(results, own))
    laid_out = layout.rows or layout.columns is not None
    # An experiment's own exhibit leaves out cells in which everything failed; the standard tables do not.
    if standard or laid_out or not all(cell.manifest.analysis in ANALYSES and cell.spread for cell in cells):
        shown = standard_tables(cells, layout) + differences_table(cells, differences)
        exhibits.append(Exhibit("table", shown, band_figures(cells)))
    return exhibits


def publish(
    results: Results,
    out: Path,
    layout: Layout,
    baseline: Mapping[str, Any] | None,
    page: bool = False,
) -> list[Table]:
    """Returns the tables worth showing first: an experiment's own, or else the standard ones."""
    cells = results.cells
    layout.check([cell.manifest for cell in cells])
    differences, outputs = results.differences(baseline), Outputs(out)
    for name, frame in [
        ("summary", results.summary()),
        ("differences", differences),
        ("failures", results.failures()),
    ]:
        outputs.add(f"{name}.csv", as_csv(frame))
    with drawing.style():
        exhibits = _exhibits(results, layout, differences, standard=page)
        for exhibit in exhibits:
            _add(exhibit, outputs)
        if page:
            outputs.add("report.html", report_page(results, exhibits))
    outputs.commit()
    return [table for exhibit in exhibits for table in exhibit.tables]


def _add(exhibit: Exhibit, outputs: Outputs) -> None:
    outputs.add(
        f"{exhibit.name}.csv", as_csv(exhibit.tables[0].frame() if exhibit.frame is None else exhibit.frame)
    )
    outputs.add(f"{exhibit.name}.md", "\n".join(table.markdown() for table in exhibit.tables))
    outputs.add(f"{exhibit.name}.tex", "\n".join(table.latex() for table in exhibit.tables))
    for name, figure in exhibit.figures.items():
        drawing.save(figure, outputs.under(name))


def report(
    results: Results,
    out: str | os.PathLike[str],
    *,
    rows: Sequence[str] = (),
    columns: Sequence[str] | None = None,
    baseline: Mapping[str, Any] | None = None,
) -> list[Table]:
    """Write every table and figure of these `results` into `out`, with report.html, and return the tables.

    rows, columns: the settings that lay the tables out, such as "dgp.J".
    baseline: the settings of the cell that paired differences are taken from.
    """
    check_writable(Path(out))
    return publish(results, Path(out), Layout(rows, columns), baseline, page=True)


def tables(
    results: Results,
    *,
    rows: Sequence[str] = (),
    columns: Sequence[str] | None = None,
    baseline: Mapping[str, Any] | None = None,
) -> list[Table]:
    """The tables that `report` would write for these `results`, `rows`, `columns` and `baseline`."""
    layout = Layout(rows, columns)
    layout.check([cell.manifest for cell in results.cells])
    exhibits = _exhibits(results, layout, results.differences(baseline), standard=True)
    return [table for exhibit in exhibits for table in exhibit.tables]


def figures(results: Results) -> dict[str, Figure]:
    """The matplotlib figures that `report` would draw for these `results`, by name."""
    with drawing.style():
        return all_figures(results, _exhibits(results, Layout(), results.differences(), standard=True))
