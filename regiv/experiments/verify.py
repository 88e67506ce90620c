"""From a stored manifest back to its cell, to verify it or to draw its samples again."""

import functools
import os
from collections.abc import Iterable

from regiv.core.validation import InputError
from regiv.experiments import sweep_points
from regiv.options import catalogue, composing
from regiv.results.store.manifest import Manifest
from regiv.simulate.cell import Cell
from regiv.simulate.verification import Verdict, among, verify_stored


def _overrides(manifest: Manifest, remedy: str) -> list[str]:
    """The command that ran it; or, for a cell from Python, its settings."""
    if manifest.command:
        return manifest.command
    settings = {key: value for key, value in manifest.settings.items() if key != "case"}
    for group in settings.keys() & catalogue.GROUPS:
        if settings[group] not in catalogue.options(group):
            raise InputError(
                f"it was run from Python, and there is no option {group}={settings[group]}; {remedy}"
            )
    if (
        "operator" in settings
        and "interval" not in settings
        and manifest.truth.integrals
        and not settings["bands"]
    ):
        settings["interval"] = "none"
    return [f"{key}={composing.as_override(value, sweep=False)}" for key, value in settings.items()]


def rebuild(composer: composing.Composer, remedy: str, manifest: Manifest) -> Cell:
    """`remedy` is for a cell that was run from Python, on a design or an estimator that is no option."""
    overrides = sweep_points.of_cells(sweep_points.split(_overrides(manifest, remedy), "hydra.", "hydra/")[1])
    if any("_target_" in item or "${" in item for item in overrides):
        raise InputError("its stored command names code to run, and only the options that are here are run")
    return sweep_points.single_cell(composer, overrides)


def verify(
    folder: str | os.PathLike[str], cells: Iterable[Cell] | None = None, *, replications: float = 5
) -> list[Verdict]:
    """Recompute replications of every cell in `folder`, and give a `Verdict` for each. It runs their code.

    cells: those that were run; by default they are rebuilt from the options built in and under ./conf.
    replications: how many of each cell, spread over those stored; `math.inf` for all.
    """
    if cells is not None:
        return verify_stored(folder, among(cells), replications)
    with composing.session() as composer:
        remedy = "call regiv.verify(folder, cells) with its script's cells"
        return verify_stored(folder, functools.partial(rebuild, composer, remedy), replications)
