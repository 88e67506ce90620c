"""A study's tables and figures: as files in a folder, or as objects."""

import dataclasses
import functools
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from regiv.core.validation import InputError
from regiv.experiments.exhibits.exhibit import ExhibitMaker
from regiv.experiments.sections import Section, report_sections
from regiv.options.naming import option
from regiv.reporting.html import report_page
from regiv.reporting.outputs import Outputs
from regiv.reporting.plots import drawing
from regiv.reporting.plots.diagnostic import diagnostic_figures
from regiv.reporting.plots.requested import plotted
from regiv.reporting.presentation import Plot, Presentation
from regiv.reporting.tables.table import Table
from regiv.results.results import Results
from regiv.results.store.files import as_csv, check_writable
from regiv.simulate.identity.settings import digest, option_name

log = logging.getLogger("regiv")

Exhibits = Sequence[ExhibitMaker | str] | Mapping[str, ExhibitMaker] | ExhibitMaker | str


@functools.cache
def _drawing_code() -> str:
    package = Path(__file__).parent.parent
    paths = sorted(
        path for name in ("results", "reporting", "experiments") for path in (package / name).rglob("*.py")
    )
    return digest([matplotlib.__version__, *(path.read_text("utf-8") for path in paths)])


def _checked(results: Results, presentation: Presentation) -> Results:
    presentation.check(results.manifests)
    results = results.size_at(presentation.size_at) if presentation.size_at else results
    return results.relative(presentation.baseline) if presentation.asks_for_ratios else results


def _add(section: Section, outputs: Outputs) -> None:
    files = {}
    if tables := list(section.tables.values()):
        latex = {name: table.latex() for name, table in section.tables.items()}
        files[f"{section.name}.csv"] = as_csv(tables[0].frame() if section.frame is None else section.frame)
        files[f"{section.name}.md"] = "\n".join(table.markdown() for table in tables)
        files[f"{section.name}.tex"] = "\n".join(latex.values())
        files |= {f"{section.name}-{name}.tex": text for name, text in latex.items() if name}
    for name in [*files, *(f"{name}.png" for name in section.drawings)]:
        if name in outputs:
            raise InputError(f"two tables or figures would be written as {name}; rename yours")
    for name, text in files.items():
        outputs.add(name, text)
    for name, (shows, make) in section.drawings.items():
        if shows is None or not outputs.reuse([f"{name}.png", f"{name}.pdf"], repr([_drawing_code(), shows])):
            drawing.save(make(), outputs.under(name))


def _drawings(
    results: Results, presentation: Presentation, sections: Sequence[Section]
) -> dict[str, drawing.Drawing]:
    own = {name: item for section in sections for name, item in section.drawings.items()}
    return own | diagnostic_figures(results.where(presentation.where))


def publish(
    results: Results,
    out: Path,
    presentation: Presentation,
    exhibits: Mapping[str, ExhibitMaker],
    page: bool = False,
) -> list[Table]:
    """Returns the tables worth showing first: an experiment's own, or else the standard ones."""
    results, outputs = _checked(results, presentation), Outputs(out)
    differences = results.differences(presentation.baseline)
    for name, frame in [
        ("summary", results.summary()),
        ("differences", differences),
        ("failures", results.failures()),
        ("timing", results.timing()),
    ]:
        outputs.add(f"{name}.csv", as_csv(frame))
    with drawing.style():
        sections = report_sections(results, presentation, exhibits, differences, standard=page)
        shown = [table for section in sections for table in section.tables.values()]
        for section in sections:
            _add(section, outputs)
        if page:
            images = {
                name: outputs[f"{name}.png"]
                if f"{name}.png" in outputs
                else drawing.render(make(), "png", 150)
                for name, (_, make) in _drawings(results, presentation, sections).items()
            }
            outputs.add("report.html", report_page(results, shown, images))
    outputs.commit()
    return shown


def _presentation(results: Results, settings: Mapping[str, Any]) -> Presentation:
    """Over the settings of the experiment that was run last."""
    latest = max(results.manifests, key=lambda manifest: manifest.last_run)
    stored = dict(latest.presentation)
    if "published" not in settings and not os.path.exists(path := str(stored.get("published") or ".")):
        log.warning("The study's published figures are left out, since %s is not here.", path)
        del stored["published"]
    return Presentation.of(settings, stored)


def _makers(exhibits: Exhibits) -> dict[str, ExhibitMaker]:
    if isinstance(exhibits, Mapping):
        return dict(exhibits)
    makers: dict[str, ExhibitMaker] = {}
    for own in exhibits if isinstance(exhibits, Sequence) and not isinstance(exhibits, str) else [exhibits]:
        makers |= {own: option("exhibit", own)} if isinstance(own, str) else {option_name(own): own}
    return makers


def _sections(results: Results, presentation: Presentation, exhibit: Exhibits) -> list[Section]:
    results = _checked(results, presentation)
    return report_sections(
        results, presentation, _makers(exhibit), results.differences(presentation.baseline), True
    )


def report(
    results: Results, out: str | os.PathLike[str], *, exhibit: Exhibits = (), **settings: Any
) -> list[Table]:
    """Write every table and figure of these `results` into `out`, with report.html, and return the tables.

    exhibit: further ones, as objects or by name.
    settings: those of `regiv report`, such as `where={"n": 500}`, `show=["l2"]`, `rows`, `columns`,
    `digits`, `best`, `mcse`, `labels`, `baseline`, `relative`, `published`, `size_at` and `plot`;
    see docs/exhibits.md.
    """
    check_writable(Path(out))
    return publish(results, Path(out), _presentation(results, settings), _makers(exhibit), page=True)


def tables(results: Results, *, exhibit: Exhibits = (), **settings: Any) -> list[Table]:
    """The tables that `report` would write for these `results`, `exhibit` and `settings`."""
    with drawing.style():
        sections = _sections(results, _presentation(results, settings), exhibit)
    return [table for section in sections for table in section.tables.values()]


def figures(results: Results, *, exhibit: Exhibits = (), **settings: Any) -> dict[str, Figure]:
    """The figures that `report` would draw for these `results`, `exhibit` and `settings`, by name."""
    presentation = _presentation(results, settings)
    with drawing.style():
        drawings = _drawings(results, presentation, _sections(results, presentation, exhibit))
        return {name: make() for name, (_, make) in drawings.items()}


def plot(results: Results, **settings: Any) -> Figure:
    """One figure of these `results`, as in `plot(results, x="dgp.strength", y="l2", by="estimator")`.

    settings: `kind` (line, box, density, power or curves), `x`, `y`, `by` and `log`; and of those of
    `report`, `where`, `rows`, `columns`, `labels`, `baseline`, `relative` and `size_at`.
    """
    own = Plot(**{f.name: settings.pop(f.name) for f in dataclasses.fields(Plot) if f.name in settings})
    presentation = _presentation(results, settings | {"plot": dataclasses.asdict(own)})
    pages = plotted("plot", _checked(results, presentation).where(presentation.where), own, presentation)
    if len(pages) != 1:
        raise InputError(
            "that takes more than a page; choose cells with where=" if pages else "nothing succeeded"
        )
    with drawing.style():
        return pages["plot"].make()
