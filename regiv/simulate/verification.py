"""Recomputes stored replications, and says whether they agree."""

import math
import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from regiv.core.validation import InputError, check_whole
from regiv.results.labels import labels
from regiv.results.results import stored_cells
from regiv.results.store.cells import StoredCell
from regiv.results.store.manifest import BEHAVIOUR, Manifest
from regiv.simulate.agreement import disagreements
from regiv.simulate.cell import Cell
from regiv.simulate.execution.deaths import cannot_be_repeated
from regiv.simulate.execution.workers import Workers
from regiv.simulate.plan import prepare
from regiv.simulate.reuse import Recomputer


class Verdict(NamedTuple):
    """What `regiv.verify` found for one cell.

    name: the cell's. agrees: whether every replication that was recomputed did.
    finding: that in words, with the first difference. changes: the versions and the code that differ.
    """

    name: str
    agrees: bool
    finding: str
    changes: list[str]


def _changes(stored: Manifest, now: Manifest) -> list[str]:
    versions = [
        f"{name} {stored.versions.get(name)} then, {version} now"
        for name, version in now.versions.items()
        if version != stored.versions.get(name)
    ]
    differing = now.changes_since(stored) - {BEHAVIOUR}
    return versions + sorted(
        name for name in differing if stored.versions.get(name) == now.versions.get(name)
    )


def _compare(stored: StoredCell, recomputer: Recomputer, count: float) -> tuple[bool, str]:
    compared, differing, repeatable = 0, dict[int, str](), True
    for old in stored.blocks() if count == math.inf else stored.spread_out(int(count)):
        # Running those again would only end a process again, or wait for ever.
        replications = [
            int(r)
            for r, error in zip(old["replication"], old["error"], strict=True)
            if not cannot_be_repeated(error)
        ]
        if not replications:
            continue
        fresh = recomputer.recompute(replications)
        found = {replications[0]: "ending its process"} if fresh is None else disagreements(old, fresh)
        if found and not differing and (again := recomputer.recompute([min(found)])):
            repeatable = recomputer.is_repeatable(again)
        compared, differing = compared + len(replications), differing | found
    if not differing:
        return (
            compared > 0,
            f"{compared:,} replications agree" if compared else "nothing is stored to compare",
        )
    first = min(differing)
    finding = (
        f"{len(differing):,} of {compared:,} replications differ; the first is {first}, in {differing[first]}"
    )
    return False, finding if repeatable else f"{finding}; the cell is not repeatable"


def _verdict(
    workers: Workers, stored: StoredCell, name: str, rebuild: Callable[[Manifest], Cell], count: float
) -> Verdict:
    try:
        (plan,) = prepare([rebuild(stored.manifest)], workers)
        if plan.manifest.key != stored.manifest.key:
            raise InputError("its settings now give another cell; a default or a file under conf/ differs")
    except InputError as error:
        return Verdict(name, False, f"not verified: {error}", [])
    agrees, finding = _compare(stored, Recomputer(workers, plan), count)
    return Verdict(name, agrees, finding, _changes(stored.manifest, plan.manifest))


def verify_stored(
    folder: str | os.PathLike[str], rebuild: Callable[[Manifest], Cell], replications: float
) -> list[Verdict]:
    """`rebuild` gives the cell of a manifest, or raises an InputError that says why it cannot."""
    check_whole("replications", replications, 1, infinite=True)
    cells = stored_cells([folder])
    with Workers() as workers:
        names = labels([cell.manifest for cell in cells])
        return [
            _verdict(workers, cell, name, rebuild, replications)
            for cell, name in zip(cells, names, strict=True)
        ]


def among(cells: Iterable[Cell]) -> Callable[[Manifest], Cell]:
    """A class may have moved, as from a notebook to a module, so its module decides only among equals."""
    listed, by_key = list(cells), dict[str, list[Manifest]]()
    with Workers() as workers:
        for plan in prepare(listed, workers):
            by_key.setdefault(plan.manifest.key, []).append(plan.manifest)

    def find(manifest: Manifest) -> Cell:
        if manifest.key not in by_key:
            raise InputError("it is not among the cells given")
        alike = by_key[manifest.key]
        return listed[
            max(alike, key=lambda own: (own.id == manifest.id, manifest.is_the_same_cell(own))).position
        ]

    return find
