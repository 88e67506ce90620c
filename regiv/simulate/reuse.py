"""Which stored results a cell may reuse: those that it still reproduces.

No reading of code sees everything that a result depends on, such as an environment variable or a file
that no setting names. Results that are not reproduced are kept, and the cell starts a new generation.
"""

import contextlib
import dataclasses
import itertools
import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from regiv.core.validation import InputError
from regiv.core.waiting import waiting_for
from regiv.results.store.cells import StoredCell, cell_folder, manifest_paths, read_manifest
from regiv.results.store.columns import Chunk
from regiv.results.store.manifest import BEHAVIOUR, KEPT_FROM, Manifest
from regiv.simulate.agreement import disagreements
from regiv.simulate.dry_run import SLOW_SECONDS, DryRun
from regiv.simulate.execution.deaths import Died, cannot_be_repeated
from regiv.simulate.execution.process import Limits
from regiv.simulate.execution.tasks import Member, attempt
from regiv.simulate.execution.workers import Workers
from regiv.simulate.identity.settings import digest
from regiv.simulate.planner import DESIGNS_DATA, Plan

log = logging.getLogger("regiv")

# One replication is always recomputed, and for users' code up to so many while that is quick.
_MOST_PROBES, _PROBING_SECONDS = 6, 0.02
# More of them, and for longer, before results are kept across a change.
_MOST_CHECKS, _CHECKING_SECONDS = 20, 2.0
_REPEATS = 5


class Recomputer:
    """Of one cell's stored replications. `dry_run` is what a slow one showed, so it needs no other."""

    def __init__(self, workers: Workers, plan: Plan, timeout: float = math.inf) -> None:
        self._workers, self._plan, self._member = workers, plan, Member(plan.job, Limits(timeout))
        self.dry_run: DryRun | None = None

    def recompute(self, replications: list[int]) -> Chunk | None:
        """None if that ends the process."""
        with waiting_for(
            lambda: f"replication {replications[0]} of {self._plan.name}, to check what is stored"
        ):
            (outcome,) = attempt(self._workers, self._plan.samples, [self._member], replications)
        if isinstance(outcome, Died):
            return None
        if outcome.seconds > SLOW_SECONDS and not outcome.chunk["error"][0] and len(replications) == 1:
            (sound,) = replications
            self.dry_run = DryRun(sound, outcome.seconds, outcome.seconds, computed={sound: outcome.chunk})
        return outcome.chunk

    def compare(self, stored: StoredCell, count: int, seconds: float) -> tuple[int, Chunk | None]:
        """How many replications agreed, and the fresh result of the first that did not."""
        start, agreed = time.perf_counter(), 0
        for old in stored.spread_out(count):
            # A death now may be the machine's doing, so it is no evidence against what is stored.
            if (
                cannot_be_repeated(old["error"][0])
                or (fresh := self.recompute(old["replication"].tolist())) is None
            ):
                continue
            if disagreements(old, fresh):
                return agreed, fresh
            agreed += 1
            if time.perf_counter() - start > seconds and not old["error"][0]:
                break
        return agreed, None

    def is_repeatable(self, fresh: Chunk) -> bool:
        repeats = (
            self.recompute(fresh["replication"].tolist()) for _ in range(1 if self.dry_run else _REPEATS)
        )
        return not any(again is not None and disagreements(fresh, again) for again in repeats)

    def current_generation(self, out: Path) -> Manifest:
        """The manifest under which the cell goes on in this folder."""
        repeatable, count = True, _MOST_PROBES if self._plan.has_users_code else 1
        for number in itertools.count():
            manifest = _generation(self._plan.manifest, number)
            folder = cell_folder(out, manifest)
            recorded = _recorded(folder) or manifest
            if KEPT_FROM in recorded.code:
                manifest = _kept_from(manifest, recorded.code[KEPT_FROM])
            # Results that never repeat cannot be judged by repeating them.
            if not recorded.repeatable:
                return dataclasses.replace(manifest, repeatable=False)
            _, fresh = self.compare(StoredCell(manifest, [folder]), count, _PROBING_SECONDS)
            if fresh is None:
                break
            # If it has only now stopped repeating, something changed: it starts afresh, once.
            repeatable = repeatable and self.is_repeatable(fresh)
        return dataclasses.replace(manifest, repeatable=repeatable)

    def keep_checked(self, stored: StoredCell, earlier: StoredCell) -> bool:
        """Copies an `earlier` version's results, if its truth and some replications agree."""
        if earlier.manifest.code.get(DESIGNS_DATA) != stored.manifest.code[DESIGNS_DATA]:
            return False
        agreed, differing = self.compare(earlier, _MOST_CHECKS, _CHECKING_SECONDS)
        if differing is not None or not agreed:
            return False
        stored.manifest = _kept_from(stored.manifest, earlier.manifest.id)
        stored.record()
        for chunk in earlier.chunks():
            stored.append(chunk)
        return True


def _generation(manifest: Manifest, number: int) -> Manifest:
    if not number:
        return manifest
    return dataclasses.replace(
        manifest, id=digest([manifest.id, number]), code=manifest.code | {BEHAVIOUR: str(number)}
    )


def _kept_from(manifest: Manifest, earlier: str) -> Manifest:
    return dataclasses.replace(manifest, code=manifest.code | {KEPT_FROM: earlier})


def _recorded(folder: Path) -> Manifest | None:
    with contextlib.suppress(InputError, FileNotFoundError):
        return read_manifest(folder / "manifest.json")
    return None


def earlier_versions(out: Path, manifests: Sequence[Manifest]) -> dict[str, StoredCell]:
    """By id, for each of these cells that has one: the other version of it that was run last."""
    by_key: dict[str, list[Manifest]] = {}
    for old in filter(None, (_recorded(path.parent) for path in manifest_paths(out) if manifests)):
        by_key.setdefault(old.key, []).append(old)
    found = {}
    for manifest in manifests:
        others = (old for old in by_key.get(manifest.key, ()) if old.id != manifest.id)
        if last := max(filter(manifest.is_the_same_cell, others), key=lambda old: old.last_run, default=None):
            found[manifest.id] = StoredCell(last, [cell_folder(out, last)])
    return found


def log_changes(message: str, pairs: Sequence[tuple[Manifest, Manifest]]) -> None:
    """`pairs` are of a cell and its earlier version. The `message` takes a count and what changed."""
    for changed, count in Counter(", ".join(sorted(new.changes_since(old))) for new, old in pairs).items():
        log.warning(message, count, changed)
