"""One table of metrics, with any settings as its rows and columns."""

import dataclasses
import math
from collections.abc import Iterator, Sequence

from regiv.reporting.presentation import Presentation
from regiv.reporting.quantities import PUBLISHED, Quantity, as_presented, baseline_of
from regiv.reporting.tables.entries import DAGGER, Entry, Row
from regiv.reporting.tables.table import Table
from regiv.reporting.text import joined
from regiv.results.labels import setting, shared, varying
from regiv.results.measures.ratios import RELATIVE
from regiv.results.measures.summary import CellSummary

_MOST_ACROSS = 6


def replication_count(cells: Sequence[CellSummary]) -> str:
    fewest, most = min(cell.replications for cell in cells), max(cell.replications for cell in cells)
    return f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"


def note(cells: Sequence[CellSummary], mcse: str | None = None) -> str:
    errors = "" if mcse == "none" else "; Monte Carlo standard errors in parentheses"
    sentences = [f"{replication_count(cells)} replications a cell{errors}."]
    if failed := sum(cell.failed for cell in cells):
        sentences.append(f"{failed:,} failed, and values are over the rest.")
    if count := sum(not cell.manifest.repeatable for cell in cells):
        sentences.append(f"{count} of the cells {'is' if count == 1 else 'are'} not repeatable.")
    return " ".join(sentences)


def entry(cell: CellSummary, quantity: Quantity, digits: int | None = None) -> Entry | str:
    """Empty where the cell does not have it."""
    if (measure := quantity.of(cell)) is None:
        return ""
    return Entry(*measure, digits, dagger=quantity.may_not_exist(cell) and not math.isnan(measure.value))


def _with_the_best(
    entries: Row, cells: Sequence[CellSummary], quantity: Quantity, rivals: Sequence[str]
) -> Row:
    """The best among those with equal `rivals`. A moment that may not exist cannot be the best."""
    losses: dict[str, dict[int, float]] = {}
    for index, (own, cell, group) in enumerate(zip(entries, cells, rivals, strict=True)):
        if isinstance(own, Entry) and not math.isnan(loss := round(quantity.loss(cell, own.value), 12)):
            losses.setdefault(group, {})[index] = math.inf if own.dagger else loss
    best: set[int] = set()
    for of_group in losses.values():
        if (least := min(of_group.values())) < max(of_group.values()):
            best |= {index for index, loss in of_group.items() if loss == least}
    return [
        dataclasses.replace(own, best=index in best) if isinstance(own, Entry) else own
        for index, own in enumerate(entries)
    ]


def _across(cells: Sequence[CellSummary], metrics: int, presentation: Presentation) -> list[str]:
    if presentation.columns is not None:
        return list(presentation.columns)
    sizes = len({cell.manifest.settings["n"] for cell in cells})
    return ["n"] if sizes > 1 and sizes * metrics <= _MOST_ACROSS and "n" not in presentation.rows else []


def _comparisons(
    cells: Sequence[CellSummary], shown: Sequence[Quantity], presentation: Presentation
) -> Iterator[str]:
    """The sentences that say what relative and published figures are."""
    if any(quantity.metric.endswith(RELATIVE) for quantity in shown):
        yield joined("Relative figures are ratios to those of ", baseline_of(cells, presentation), ".")
    sources = dict.fromkeys(source for cell in cells for source in cell.sources)
    if sources and any(quantity.metric.endswith(PUBLISHED) for quantity in shown):
        yield f"Published figures are from {'; '.join(sources).rstrip('.')}."


def _columns_for(
    quantity: Quantity, cells: Sequence[CellSummary], presentation: Presentation
) -> list[Quantity]:
    """A published figure is no ratio, so the study's own stands beside it as it is."""
    own, published = (
        as_presented(quantity, cells, presentation),
        quantity._replace(metric=quantity.metric + PUBLISHED),
    )
    return [own, quantity, published] if any(map(published.of, cells)) else [own]


def pivot(
    name: str,
    title: str,
    cells: Sequence[CellSummary],
    shown: Sequence[Quantity],
    presentation: Presentation,
    names_estimands: bool = False,
) -> list[Table]:
    """No table where no cell has any of them. Settings that vary and are not laid out become further rows."""
    shown = [own for quantity in shown for own in _columns_for(quantity, cells, presentation)]
    shown = [quantity for quantity in dict.fromkeys(shown) if any(quantity.of(cell) for cell in cells)]
    cells = [cell for cell in cells if any(quantity.of(cell) for quantity in shown)]
    if not cells:
        return []
    manifests, across = [cell.manifest for cell in cells], _across(cells, len(shown), presentation)
    down = [x for x in varying(manifests, [*presentation.rows, *across]) if x not in across] or ["dgp"]
    stubs = [tuple(setting(manifest, x) for x in down) for manifest in manifests]
    groups = [tuple(setting(manifest, x) for x in across) for manifest in manifests]

    columns: list[Row] = [
        [entry(cell, quantity, presentation.digits) for cell in cells] for quantity in shown
    ]
    estimands = {quantity.estimand for quantity in shown} - {None, "curve"}
    headings = [own.heading(presentation, names_estimands or len(estimands) > 1) for own in shown]
    notes = [note(cells, presentation.mcse), *_comparisons(cells, shown, presentation)]
    if any(isinstance(own, Entry) and own.dagger for column in columns for own in column):
        notes.append(f"{DAGGER} The estimates have such heavy tails that this moment may not exist.")
    if presentation.best:
        has_rivals = len({manifest.samples for manifest in manifests}) < len(manifests)
        rivals = [manifest.samples for manifest in manifests] if has_rivals else list(map(str, groups))
        columns = [_with_the_best(c, cells, q, rivals) for c, q in zip(columns, shown, strict=True)]
        notes.append(f"The best {'on the same samples' if has_rivals else 'in its column'} is in bold.")
    if any(cell.failed for cell in cells):
        columns.append([f"{cell.failed} of {cell.replications}" if cell.was_run else "" for cell in cells])
        headings.append("failed")

    of_group = dict(zip(groups, manifests, strict=True))
    if len(headings) == len(across) == 1:
        title = joined(title, ", by ", presentation.name(across[0]))
        header = [(headings[0], presentation.value(manifest, across[0])) for manifest in of_group.values()]
    else:
        header = [(presentation.label(m, across), heading) for m in of_group.values() for heading in headings]
    entries = dict(zip(zip(stubs, groups, strict=True), zip(*columns, strict=True), strict=True))
    of_stub = dict(zip(stubs, manifests, strict=True))
    rows = [
        [presentation.value(of_stub[stub], x) for x in down]
        + [own for group in of_group for own in entries.get((stub, group), [""] * len(headings))]
        for stub in _nested(list(of_stub), len(presentation.rows))
    ]
    if not presentation.caption and (common := presentation.label(manifests[0], shared(manifests))):
        notes.insert(0, joined("For ", common, "."))
    return [
        Table(
            presentation.caption or joined(title, "."),
            [("", presentation.name(x)) for x in down] + header,
            rows,
            len(down),
            joined(*notes, by=" "),
            name,
            presentation.mcse,
        )
    ]


def _nested(stubs: list[tuple[str, ...]], asked: int) -> list[tuple[str, ...]]:
    """Rows in the order of the settings that were asked for, and each one's values as they were swept."""
    orders = [{value: k for k, value in enumerate(dict.fromkeys(own))} for own in zip(*stubs, strict=True)]
    return sorted(stubs, key=lambda stub: [order[x] for order, x in zip(orders[:asked], stub, strict=False)])
