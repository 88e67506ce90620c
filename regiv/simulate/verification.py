"""Recomputes stored replications, and says whether they agree."""

import math
import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from regiv.core.validation import InputError, check_whole
from regiv.results.labels import labels
from regiv.results.results import load
from regiv.results.store.cells import StoredCell
from regiv.results.store.manifest import Manifest
from regiv.simulate.agreement import disagreements
from regiv.simulate.cell import Cell
from regiv.simulate.execution.sandbox import is_a_death
from regiv.simulate.execution.worker import close_sandbox
from regiv.simulate.plan import Plan, prepare
from regiv.simulate.reuse import BEHAVIOUR, is_repeatable, recompute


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
    differing = {name for name, _ in stored.code.items() ^ now.code.items()} - {BEHAVIOUR}
    return versions + sorted(
        name for name in differing if stored.versions.get(name) == now.versions.get(name)
    )


def _compare(stored: StoredCell, plan: Plan, count: float) -> tuple[bool, str]:
    compared, differing, repeatable = 0, dict[int, str](), True
    for old in stored.blocks() if count == math.inf else stored.spread_out(int(count)):
        # Running those again would only end a process again, or wait for ever.
        replications = [
            int(r) for r, error in zip(old["replication"], old["error"], strict=True) if not is_a_death(error)
        ]
        if not replications:
            continue
        fresh = recompute(plan, replications, math.inf)
        found = {replications[0]: "ending its process"} if fresh is None else disagreements(old, fresh)
        if found and not differing and (again := recompute(plan, [min(found)], math.inf)):
            repeatable = is_repeatable(plan, again, math.inf)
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


def verify_stored(
    folder: str | os.PathLike[str], rebuild: Callable[[Manifest], Cell], replications: float
) -> list[Verdict]:
    """`rebuild` gives the cell of a manifest, or raises an InputError that says why it cannot."""
    check_whole("replications", replications, 1, infinite=True)
    cells, verdicts = list(load(folder).stored.values()), []
    try:
        for stored, name in zip(cells, labels([cell.manifest for cell in cells]), strict=True):
            try:
                (plan,) = prepare([rebuild(stored.manifest)])
                if plan.manifest.key != stored.manifest.key:
                    raise InputError(
                        "its settings now give another cell; a default or a file under conf/ differs"
                    )
            except InputError as error:
                verdicts.append(Verdict(name, False, f"not verified: {error}", []))
            else:
                verdicts.append(
                    Verdict(
                        name, *_compare(stored, plan, replications), _changes(stored.manifest, plan.manifest)
                    )
                )
    finally:
        close_sandbox()
    return verdicts


def among(cells: Iterable[Cell]) -> Callable[[Manifest], Cell]:
    by_key = {cell.key(): cell for cell in cells}

    def find(manifest: Manifest) -> Cell:
        if manifest.key not in by_key:
            raise InputError("it is not among the cells given")
        return by_key[manifest.key]

    return find
