"""Which stored results a cell may reuse: those that it still reproduces.

No reading of code sees everything that a result depends on, such as an environment variable or a file
that no setting names. Results that are not reproduced are kept, and the cell starts a new generation.
"""

import contextlib
import dataclasses
import itertools
import time
from pathlib import Path

from regiv.core.validation import InputError
from regiv.results.store.cells import StoredCell, cell_folder, read_manifest
from regiv.results.store.columns import Chunk
from regiv.results.store.manifest import Manifest
from regiv.simulate.agreement import disagreements
from regiv.simulate.execution.sandbox import Died, is_a_death
from regiv.simulate.execution.worker import Member, attempt
from regiv.simulate.identity.settings import digest
from regiv.simulate.plan import Plan

BEHAVIOUR = "what a stored replication gives"

# One replication is always recomputed, and for users' code up to so many while that is quick.
_MOST_PROBES = 6
_PROBING_SECONDS = 0.02
_REPEATS = 5


def recompute(plan: Plan, replications: list[int], timeout: float) -> Chunk | None:
    """None if that ends the process."""
    (outcome,) = attempt(plan.samples, [Member(plan.job, timeout)], replications)
    return None if isinstance(outcome, Died) else outcome.chunk


def _generation(manifest: Manifest, number: int) -> Manifest:
    if not number:
        return manifest
    return dataclasses.replace(
        manifest, id=digest([manifest.id, number]), code=manifest.code | {BEHAVIOUR: str(number)}
    )


def _was_repeatable(folder: Path) -> bool:
    with contextlib.suppress(InputError, FileNotFoundError):
        return read_manifest(folder / "manifest.json").repeatable
    return True


def _first_difference(plan: Plan, stored: StoredCell, timeout: float) -> Chunk | None:
    """The fresh result of a stored replication that is not reproduced."""
    start = time.perf_counter()
    for old in stored.spread_out(_MOST_PROBES if plan.has_users_code else 1):
        if is_a_death(old["error"][0]):
            continue
        # A death now may be the machine's doing, so it is no evidence against what is stored.
        fresh = recompute(plan, old["replication"].tolist(), timeout)
        if fresh is not None and disagreements(old, fresh):
            return fresh
        if time.perf_counter() - start > _PROBING_SECONDS and not old["error"][0]:
            break
    return None


def is_repeatable(plan: Plan, fresh: Chunk, timeout: float) -> bool:
    repeats = (recompute(plan, fresh["replication"].tolist(), timeout) for _ in range(_REPEATS))
    return not any(again is not None and disagreements(fresh, again) for again in repeats)


def current_generation(plan: Plan, out: Path, timeout: float) -> Manifest:
    """The manifest under which the cell goes on in this folder."""
    repeatable = True
    for number in itertools.count():
        manifest = _generation(plan.manifest, number)
        folder = cell_folder(out, manifest)
        # Results that never repeat cannot be judged by repeating them.
        if not _was_repeatable(folder):
            return dataclasses.replace(manifest, repeatable=False)
        fresh = _first_difference(plan, StoredCell(manifest, [folder]), timeout)
        if fresh is None:
            break
        # If it has only now stopped repeating, something changed: it starts afresh, once.
        repeatable = repeatable and is_repeatable(plan, fresh, timeout)
    return dataclasses.replace(manifest, repeatable=repeatable)
