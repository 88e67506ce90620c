"""Opens stored results."""

import dataclasses
import logging
import os
from collections.abc import Iterator, Mapping, Sequence

from regiv.core.sample import Sample
from regiv.core.validation import InputError
from regiv.reporting.displayed import DisplayedResults
from regiv.results.labels import labels
from regiv.results.measures.user_metrics import Metric, store_metrics
from regiv.results.results import Results, stored_cells
from regiv.results.store.cells import StoredCell
from regiv.results.store.manifest import BEHAVIOUR, OF_THE_ESTIMATOR, Manifest
from regiv.simulate.execution.workers import Workers
from regiv.simulate.identity.libraries import is_library
from regiv.simulate.plan import prepare
from regiv.simulate.planner import DESIGNS_DATA
from regiv.simulate.redraw import drawn_again

log = logging.getLogger("regiv")

_OF_A_DESIGN = ("dgp", "n", "seed", "common_draws")


def _samples_of(stored: StoredCell, replications: Sequence[int]) -> Iterator[Sample]:
    """From the design that is here, if that is as it was."""
    manifest, remedy = (
        stored.manifest,
        "give the metric to regiv.run with its script's cells, which refits none",
    )
    # Here, since Hydra is slow to import and nothing else in opening results needs it.
    from regiv.experiments.verify import rebuild
    from regiv.options import composing

    with Workers() as workers:
        try:
            with composing.session() as composer:
                (plan,) = prepare([rebuild(composer, remedy, manifest)], workers)
            if changes := _changes_to_the_design(manifest, plan.manifest):
                raise InputError(f"this has changed since: {changes}. Run the study again with the metric")
        except InputError as error:
            raise InputError(f"a metric needs the samples of {labels([manifest])[0]}, but {error}") from None
        yield from drawn_again(workers, plan, replications)


def _changes_to_the_design(stored: Manifest, now: Manifest) -> str:
    """A new release of regiv or of a library counts only if it changes the first sample."""
    changes = {name for name in now.changes_since(stored) if not name.endswith(OF_THE_ESTIMATOR)}
    own = [name for name in changes - {"regiv", BEHAVIOUR} if name == DESIGNS_DATA or not is_library(name)]
    return ", ".join(sorted(own))


def _number_the_versions(cells: Sequence[StoredCell]) -> None:
    """A cell that was not run again after its design changed must not pass for one on the same samples."""

    def design_of(manifest: Manifest) -> str:
        return repr([item for item in manifest.settings.items() if item[0].partition(".")[0] in _OF_A_DESIGN])

    versions: dict[str, dict[str | None, int]] = {}
    for manifest in sorted((cell.manifest for cell in cells), key=lambda own: own.last_run):
        known = versions.setdefault(design_of(manifest), {})
        known.setdefault(manifest.code.get(DESIGNS_DATA), len(known) + 1)
    if all(len(known.keys() - {None}) < 2 for known in versions.values()):
        return
    log.warning(
        "Some cells were run before their design changed; `design_version` tells them apart, oldest first."
    )
    for cell in cells:
        version = versions[design_of(cell.manifest)][cell.manifest.code.get(DESIGNS_DATA)]
        cell.manifest = dataclasses.replace(
            cell.manifest, settings=cell.manifest.settings | {"design_version": version}
        )


def load(
    *folders: str | os.PathLike[str],
    replications: int | None = None,
    superseded: bool = False,
    metrics: Mapping[str, Metric] | None = None,
) -> Results:
    """Open the results in one or more `folders`; no code is run from them.

    replications: use only the first so many. superseded: also give the cells that were computed before
    their code changed. metrics: further metrics by name, computed from the stored estimates. For one that
    takes the sample, that is drawn again by the design of the same name, built in or under ./conf.
    """
    cells = stored_cells(folders, replications, superseded)
    store_metrics(cells, metrics or {}, _samples_of)
    _number_the_versions(cells)
    return DisplayedResults(cells)
