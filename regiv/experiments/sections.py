"""The tables and figures that a study's results and settings call for."""

import contextlib
import logging
import re
import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from regiv.core.validation import InputError, describe_error, place_of
from regiv.experiments.exhibits.exhibit import Exhibit, ExhibitMaker
from regiv.experiments.published import with_published
from regiv.options import catalogue
from regiv.options.naming import built_in_option
from regiv.reporting.plots.curves import band_figures
from regiv.reporting.plots.drawing import Drawing
from regiv.reporting.plots.panels import contents
from regiv.reporting.plots.requested import plotted
from regiv.reporting.presentation import Presentation, check_file_name
from regiv.reporting.tables.standard import differences_table, standard_tables
from regiv.reporting.tables.table import Table
from regiv.results.results import Results

log = logging.getLogger("regiv")


class Section(NamedTuple):
    """`tables` are by the ends of their files' names, and `drawings` by their whole names."""

    name: str
    tables: dict[str, Table]
    drawings: dict[str, Drawing]
    frame: pd.DataFrame | None = None


def _named(tables: Sequence[Table], prefix: str) -> dict[str, Table]:
    """Each under a name of its own that suits a file, and with that name in its LaTeX label."""
    named: dict[str, Table] = {}
    for position, table in enumerate(tables, start=1):
        name = re.sub(r"[^A-Za-z0-9_-]", "-", table.name)[:60] or (str(position) if len(tables) > 1 else "")
        while name.lower() in map(str.lower, named):
            name += f"-{position}"
        named[name] = table._replace(name=f"{prefix}-{name}".rstrip("-"))
    return named


def _prefix(results: Results) -> str:
    """So that the labels of two studies in one paper differ."""
    latest = max(results.manifests, key=lambda manifest: manifest.last_run)
    experiments = [item.partition("=")[2] for item in latest.command if item.startswith("experiment=")]
    return str((experiments or [latest.settings["dgp"]])[0])


def _as_section(exhibit: Exhibit, prefix: str, shows: object) -> Section:
    def ready(figure: Figure) -> Drawing:
        return Drawing(shows, lambda: figure)

    tables = _named(exhibit.tables, prefix if prefix == exhibit.name else f"{prefix}-{exhibit.name}")
    return Section(exhibit.name, tables, {k: ready(v) for k, v in exhibit.figures.items()}, exhibit.frame)


def _asked_for(name: str, maker: ExhibitMaker, results: Results) -> Exhibit:
    try:
        made = maker.make(results)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[:2][-1]
        raise InputError(
            f"exhibit={name} raised {describe_error(error)} ({place_of(place)}). Stored replications are kept"
        ) from error
    stem = name.rpartition("/")[2]
    if isinstance(made, Table | Figure):
        made = Exhibit(stem, [made]) if isinstance(made, Table) else Exhibit(stem, figures={stem: made})
    if not isinstance(made, Exhibit):
        raise InputError(
            f"exhibit={name} returned {type(made).__name__}; expected a Table, a figure or an Exhibit"
        )
    for file_name in (made.name, *made.figures):
        check_file_name(f"exhibit={name}", file_name)
    return made


@contextlib.contextmanager
def _where_possible(name: str) -> Iterator[None]:
    """One of an experiment's several tables or plots may not suit a run of only some of its cells."""
    try:
        yield
    except InputError as error:
        if name == "plot":
            raise
        log.warning("%s is left out: %s", name, error)


def _tables(everything: Results, presentation: Presentation) -> list[Table]:
    cells = everything.where(presentation.where).cells
    if presentation.published:
        cells = with_published(cells, presentation.published, everything.cells)
    return standard_tables(cells, presentation)


def _own_tables(results: Results, presentation: Presentation) -> list[Table]:
    found: list[Table] = []
    for name, own in presentation.own_tables.items():
        with _where_possible(name):
            tables = _tables(results, own)
            found += [t._replace(name=name if len(tables) == 1 else f"{name}-{t.name}") for t in tables]
    return found


def _own_plots(results: Results, presentation: Presentation) -> dict[str, Drawing]:
    drawings: dict[str, Drawing] = {}
    for name, (plot, own) in presentation.own_plots.items():
        with _where_possible(name):
            drawings |= plotted(name, results.where(own.where), plot, own)
    return drawings


def report_sections(
    everything: Results,
    presentation: Presentation,
    makers: Mapping[str, ExhibitMaker],
    differences: pd.DataFrame,
    standard: bool,
) -> list[Section]:
    """A built-in experiment's own exhibit stands in for the standard one, unless that is asked for."""
    results, prefix, sections, shown = everything.where(presentation.where), _prefix(everything), [], 0
    for name in catalogue.built_in("exhibit"):
        # They leave out cells in which everything failed; the standard tables do not.
        own = [cell for cell in results.cells if cell.manifest.analysis == name and cell.succeeded]
        if own and name not in makers:
            exhibit = built_in_option("exhibit", name).make(results.of(own))
            sections.append(_as_section(exhibit, prefix, contents(own)))
            shown += len(own)
    if standard or presentation.asks_for_tables or presentation.tables or shown < len(results.cells):
        tables = _own_tables(everything, presentation) or _tables(everything, presentation)
        if not presentation.relative and (
            presentation.baseline or not (presentation.tables or presentation.show)
        ):
            tables += differences_table(results.cells, differences, presentation)
        sections.append(Section("table", _named(tables, prefix), band_figures(results.cells, presentation)))
    sections.append(Section("plots", {}, _own_plots(everything, presentation)))
    sections += [
        _as_section(_asked_for(name, maker, results), prefix, None) for name, maker in makers.items()
    ]
    return sections
