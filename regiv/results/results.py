"""Stored results as data frames."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from regiv.core.data import Metric
from regiv.core.grids import Array
from regiv.core.validation import InputError, check_whole
from regiv.results import measures
from regiv.results.manifest import Manifest
from regiv.results.scores import Scores, score
from regiv.results.store import Columns, StoredCell, manifest_paths, read_manifest
from regiv.results.summary import CellSummary, summarise

GROUPS = ("dgp", "estimator", "tuning", "operator", "interval", "band")


def _flat_settings(manifest: Manifest) -> dict[str, Any]:
    """As table cells: JSON has no infinity, and a cell holds no list."""
    return {
        name: json.dumps(value) if isinstance(value, list | dict) else math.inf if value == "inf" else value
        for name, value in manifest.settings.items()
    } | {"cell": manifest.id}


def _has_settings(manifest: Manifest, wanted: Mapping[str, Any] | None) -> bool:
    return all(_flat_settings(manifest).get(name) == value for name, value in (wanted or {}).items())


def check_baseline(manifests: Sequence[Manifest], baseline: Mapping[str, Any] | None) -> None:
    if not isinstance(baseline, Mapping | None) or not any(_has_settings(m, baseline) for m in manifests):
        raise InputError(f"baseline={baseline}: expected some cell's settings, such as {{estimator:cutoff}}")


def _frame(rows: list[dict[str, Any]], last: Sequence[str]) -> pd.DataFrame:
    """The groups' names first, then n and the other settings, then `last`."""
    names = dict.fromkeys(name for row in rows for name in row)
    first = [name for name in ("case", *GROUPS, "n") if name in names]
    settings = sorted(set(names) - {*first, *last, "cell"})
    return pd.DataFrame(rows, columns=[*first, *settings, "cell", *last])


class Keyed(Protocol):
    """A `Cell`, as far as results need to know one."""

    def key(self) -> str: ...


class Results:
    """Cells that have been run. Everything here is computed from the store; no estimator runs again.

    `regiv.run` and `regiv.load` make it from stored `cells` and any further `metrics`. `failed` counts the
    replications that failed.
    """

    def __init__(self, cells: Sequence[StoredCell], metrics: Mapping[str, Metric] | None = None) -> None:
        self.stored = {cell.manifest.id: cell for cell in cells}
        # Users' metrics are computed now, and read back from the store after that.
        for cell in cells if metrics else ():
            score(cell, metrics)

    def _find(self, cell: str | Keyed) -> StoredCell:
        name = cell if isinstance(cell, str) else cell.key()
        found = [
            stored for stored in self.stored.values() if name in (stored.manifest.id, stored.manifest.key)
        ]
        if not found:
            raise InputError(f"these results do not hold {cell}; `summary()` lists those that they do")
        return max(found, key=lambda stored: stored.manifest.last_run)

    def scores(self, cell: str) -> Scores:
        return score(self.stored[cell])

    @cached_property
    def cells(self) -> list[CellSummary]:
        return [summarise(cell.manifest, self.scores(name)) for name, cell in self.stored.items()]

    @property
    def failed(self) -> int:
        return sum(cell.failed for cell in self.cells)

    def summary(self) -> pd.DataFrame:
        """One row a cell and metric. Values are over the replications that succeeded."""
        rows = [
            _flat_settings(cell.manifest)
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

    def replications(self) -> pd.DataFrame:
        """One row a replication. A failed one has its `error`, and NaN for its numbers."""
        settings = _frame([_flat_settings(cell.manifest) for cell in self.stored.values()], [])
        frames = []
        for name in self.stored:
            scores = self.scores(name)
            frame = pd.DataFrame({_public_name(column): values for column, values in scores.numbers.items()})
            errors = pd.Series(
                scores.errors, name="error", index=np.array(list(scores.errors), int), dtype=object
            )
            frame = frame.set_index("replication").join(errors, how="outer").rename_axis("replication")
            frames.append(frame.reset_index().assign(cell=name))
        return settings.merge(pd.concat(frames), on="cell", suffixes=("", ".value"))

    def curves(self, cell: str | Keyed) -> tuple[Array, Array]:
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
            _flat_settings(cell.manifest) | {"error": error, "count": times, "first_replication": first}
            for cell in self.cells
            for error, times, first in cell.failures
        ]
        return _frame(rows, ["error", "count", "first_replication"])

    def differences(self, baseline: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Each cell less its baseline, paired over the samples that they share.

        The baseline is the first cell on the same samples that has these settings; by default, the first.
        """
        check_baseline([cell.manifest for cell in self.cells], baseline)
        groups: dict[str, list[Manifest]] = {}
        for cell in self.cells:
            groups.setdefault(cell.manifest.samples, []).append(cell.manifest)
        rows = []
        for group in groups.values():
            base = next((m for m in group if _has_settings(m, baseline)), None)
            if base is None or len(group) == 1:
                continue
            theirs = self.scores(base.id).numbers
            for manifest in group:
                if manifest is not base:
                    known = _flat_settings(manifest) | {"baseline": base.id}
                    rows += [known | row for row in _paired(self.scores(manifest.id).numbers, theirs)]
        return _frame(rows, ["baseline", "pairs", "estimand", "metric", "value", "mcse"])


def _public_name(column: str) -> str:
    return column.split(":", 1)[-1].removesuffix(":estimate").replace(":", ".")


def _paired(ours: Columns, theirs: Columns) -> Iterator[dict[str, Any]]:
    shared, here, there = np.intersect1d(ours["replication"], theirs["replication"], True, True)
    for column in ours if len(shared) > 1 else ():
        if column not in theirs:
            continue
        first, second, name = ours[column][here], theirs[column][there], _public_name(column)
        both = ~(np.isnan(first) | np.isnan(second))
        first, second = first[both], second[both]
        if len(first) < 2:
            continue
        if column.startswith("metric:") and np.isfinite([first, second]).all():
            estimand, found = "curve", {name: measures.mean(first - second)}
        elif column.endswith(":estimate"):
            precision = measures.relative_precision(first, second)
            estimand, found = name, {"bias": measures.mean(first - second), "relative_precision": precision}
        else:
            continue
        for metric, measure in found.items():
            yield {"pairs": len(first), "estimand": estimand, "metric": metric, **measure._asdict()}


def load(
    *folders: str | os.PathLike[str],
    replications: int | None = None,
    superseded: bool = False,
    metrics: Mapping[str, Metric] | None = None,
) -> Results:
    """Open the results in one or more `folders`; no code is run from them.

    replications: use only the first so many. superseded: also give the cells that were computed before
    their code changed. metrics: further metrics by name, computed from the stored curves.
    """
    if replications is not None:
        check_whole("replications", replications, 1)
    cells: dict[str, StoredCell] = {}
    for folder in map(Path, folders):
        found = [(read_manifest(path), path.parent) for path in manifest_paths(folder)]
        if not found:
            raise InputError(f"{folder} holds no results; give the folder that was a run's out=")
        found.sort(key=lambda item: (-item[0].last_run, item[0].position))
        seen: set[str] = set()
        for manifest, path in found:
            if superseded or manifest.key not in seen:
                limit = None if replications is None else int(replications)
                cells.setdefault(manifest.id, StoredCell(manifest, [], limit)).folders.append(path)
            seen.add(manifest.key)
    return Results(list(cells.values()), metrics)
