"""Stored results as data frames."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from regiv.core.grids import Array
from regiv.core.validation import InputError, check_whole
from regiv.results.measures import comparisons
from regiv.results.measures.ratios import ratios
from regiv.results.measures.scores import Scores, score
from regiv.results.measures.summary import CellSummary, summarise
from regiv.results.selection import check_some_cell, counterparts, flat_settings, has_settings, share_draws
from regiv.results.store.cells import StoredCell, manifest_paths, read_manifest
from regiv.results.store.columns import Chunk, parse_column, public_name
from regiv.results.store.manifest import Manifest

GROUPS = ("dgp", "estimator", "tuning", "operator", "interval", "band")


def _frame(rows: list[dict[str, Any]], last: Sequence[str]) -> pd.DataFrame:
    """The groups' names first, then n and the other settings, then `last`."""
    names = dict.fromkeys(name for row in rows for name in row)
    first = [name for name in ("case", *GROUPS, "n") if name in names]
    settings = sorted(set(names) - {*first, *last, "cell"})
    return pd.DataFrame(rows, columns=[*first, *settings, "cell", *last])


class HasManifest(Protocol):
    """A `Cell`, as far as results need to know one."""

    def manifest(self) -> Manifest: ...


class Results:
    """Cells that have been run. Everything here is computed from the store; no estimator runs again.

    `regiv.run` and `regiv.load` make it from stored `cells`. `failed` counts the replications that failed.
    """

    def __init__(self, cells: Sequence[StoredCell]) -> None:
        self.stored = {cell.manifest.id: cell for cell in cells}

    def _find(self, cell: str | HasManifest) -> StoredCell:
        if isinstance(cell, str):
            found = [own for own in self.stored.values() if cell in (own.manifest.id, own.manifest.key)]
        else:
            manifest = cell.manifest()
            found = [own for own in self.stored.values() if own.manifest.is_the_same_cell(manifest)]
        if not found:
            raise InputError(f"these results do not hold {cell}; `summary()` lists those that they do")
        return max(found, key=lambda stored: stored.manifest.last_run)

    def scores(self, cell: str) -> Scores:
        return score(self.stored[cell])

    @functools.cached_property
    def cells(self) -> list[CellSummary]:
        return [summarise(cell.manifest, self.scores(name)) for name, cell in self.stored.items()]

    @property
    def manifests(self) -> list[Manifest]:
        return [cell.manifest for cell in self.stored.values()]

    def of(self, cells: Sequence[CellSummary]) -> "Results":
        """With these of its `cells` alone."""
        chosen = type(self)([self.stored[cell.manifest.id] for cell in cells])
        chosen.cells = list(cells)
        return chosen

    def where(self, settings: Mapping[str, Any]) -> "Results":
        """The cells that have these `settings`, such as {"dgp": "sine", "n": [100, 500]}."""
        check_some_cell("where", settings, self.manifests)
        return self.of([cell for cell in self.cells if has_settings(cell.manifest, settings)])

    def size_at(self, settings: Mapping[str, Any]) -> "Results":
        """With each test's `size` and `size_adjusted_power`, given the `settings` at which its null holds."""
        check_some_cell("size_at", settings, self.manifests)
        nulls, numbers, cells = counterparts(self.manifests, settings), self._recent_numbers(), []
        for cell in self.cells:
            own, added = cell.manifest, {}
            if cell.tests and (null := nulls.get(own.id)):
                added = comparisons.at_the_nulls_size(own, numbers(own.id), null, numbers(null.id))
            cells.append(cell._replace(measures=cell.measures | added))
        return self.of(cells)

    def relative(self, baseline: Mapping[str, Any] | None = None) -> "Results":
        """With each error and width also as a ratio to the baseline's, under the suffix `_relative`.

        The baseline is that of `differences`, or the cell that differs in the `baseline`'s settings alone.
        """
        check_some_cell("baseline", baseline, self.manifests)
        bases, numbers = comparisons.baselines(self.manifests, baseline), self._recent_numbers()
        by_id = {cell.manifest.id: cell for cell in self.cells}
        cells = []
        for name, cell in by_id.items():
            if base := bases.get(name):
                added = ratios(cell, numbers(name), by_id[base.id], numbers(base.id))
                cell = cell._replace(measures=cell.measures | added, baseline=base)
            cells.append(cell)
        return self.of(cells)

    def _recent_numbers(self) -> Callable[[str], Chunk]:
        """Neighbouring cells are mostly compared with the same one."""
        return functools.lru_cache(maxsize=4)(lambda cell: self.scores(cell).numbers)

    @property
    def failed(self) -> int:
        return sum(cell.failed for cell in self.cells)

    def summary(self) -> pd.DataFrame:
        """One row a cell and metric. Values are over the replications that succeeded."""
        rows = [
            flat_settings(cell.manifest)
            | {
                "replications": cell.replications,
                "failed": cell.failed,
                "warned": sum(cell.warnings.values()),
            }
            | {"estimand": estimand, "metric": metric, **measure._asdict()}
            for cell in self.cells
            for (estimand, metric), measure in cell.measures.items()
        ]
        return _frame(rows, ["replications", "failed", "warned", "estimand", "metric", "value", "mcse"])

    def timing(self) -> pd.DataFrame:
        """The estimator's mean `seconds` a replication, on whichever machines computed them."""
        rows = [
            flat_settings(cell.manifest) | {"seconds": cell.seconds.value, "mcse": cell.seconds.mcse}
            for cell in self.cells
        ]
        return _frame(rows, ["seconds", "mcse"])

    def replications(self) -> pd.DataFrame:
        """One row a replication. A failed one has its `error`, and NaN for its numbers."""
        settings = _frame([flat_settings(cell.manifest) for cell in self.stored.values()], [])
        frames = []
        for name in self.stored:
            scores = self.scores(name)
            shown = (k for k in scores.numbers if k != "seconds" and parse_column(k).family != "pseudovalue")
            frame = pd.DataFrame({public_name(column): scores.numbers[column] for column in shown})
            errors = pd.Series(
                scores.errors, name="error", index=np.array(list(scores.errors), int), dtype=object
            )
            frame = frame.set_index("replication").join(errors, how="outer").rename_axis("replication")
            frames.append(frame.reset_index().assign(cell=name))
        return settings.merge(pd.concat(frames), on="cell", suffixes=("", ".value"))

    def curves(self, cell: str | HasManifest) -> tuple[Array, Array]:
        """The grid and each replication's estimate on it, for a `Cell` or an entry of the `cell` column."""
        stored = self._find(cell)
        grid = stored.manifest.truth.grid
        blocks = [
            block.get("curve", np.full((len(block["replication"]), len(grid)), np.nan))
            for block in stored.blocks()
        ]
        return grid, np.vstack([np.empty((0, len(grid))), *blocks])

    def failures(self) -> pd.DataFrame:
        """One row a cell and distinct error."""
        rows = [
            flat_settings(cell.manifest) | {"error": error, "count": times, "first_replication": first}
            for cell in self.cells
            for error, times, first in cell.failures
        ]
        return _frame(rows, ["error", "count", "first_replication"])

    def differences(self, baseline: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Each cell less its baseline, paired over the samples that they share.

        The baseline is the first cell on the same samples that has these settings; by default, the first.
        Under `common_draws` they may be settings of the design.
        """
        check_some_cell("baseline", baseline, self.manifests)
        numbers, rows = self._recent_numbers(), []
        for name, base in comparisons.baselines(self.manifests, baseline).items():
            own = self.stored[name].manifest
            if base is own or not share_draws(own, base):
                continue
            known = flat_settings(own) | {"baseline": base.id}
            rows += [known | row for row in comparisons.paired(own, numbers(name), base, numbers(base.id))]
        return _frame(rows, ["baseline", "pairs", "estimand", "metric", "value", "mcse"])


def stored_cells(
    folders: Iterable[str | os.PathLike[str]], replications: int | None = None, superseded: bool = False
) -> list[StoredCell]:
    """Those in these folders, for `regiv.load`."""
    if replications is not None:
        check_whole("replications", replications, 1)
    cells: dict[str, StoredCell] = {}
    for folder in map(Path, folders):
        found = [(read_manifest(path), path.parent) for path in manifest_paths(folder)]
        if not found:
            raise InputError(f"{folder} holds no results; give the folder that was a run's out=")
        found.sort(key=lambda item: (-item[0].last_run, item[0].position))
        later: dict[str, list[Manifest]] = {}
        for manifest, path in found:
            # Cells of one run are all current, even if only their code tells them apart.
            newer = (own for own in later.get(manifest.key, ()) if own.last_run > manifest.last_run)
            if superseded or not any(map(manifest.is_the_same_cell, newer)):
                limit = None if replications is None else int(replications)
                cells.setdefault(manifest.id, StoredCell(manifest, [], limit)).folders.append(path)
            later.setdefault(manifest.key, []).append(manifest)
    return list(cells.values())
