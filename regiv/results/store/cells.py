"""One folder a cell: a manifest, and Parquet chunks that appear whole or not at all.

Nothing is locked and no chunk is changed. A replication's result depends on its index alone, so runs that
overlap write the same numbers, and a reader takes each index once.
"""

import contextlib
import functools
import hashlib
import io
import logging
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from regiv.core.grids import Array
from regiv.core.validation import InputError
from regiv.results.store import migration
from regiv.results.store.columns import Chunk, metric_column, names_in, select
from regiv.results.store.files import write_atomically
from regiv.results.store.manifest import Manifest

log = logging.getLogger("regiv")

_CHUNK_NAME = re.compile(r"(\d{9})-(\d{9})-[0-9a-f]{8}\.parquet")
_TEXT = ("error", "warning", "better")


def _to_parquet(columns: Mapping[str, NDArray[Any]]) -> bytes:
    arrays = {
        name: pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        if values.ndim == 2
        else pa.array(values, pa.string() if name in _TEXT else None)
        for name, values in columns.items()
    }
    buffer = io.BytesIO()
    # Estimates are noise to a compressor, which would only cost time.
    pq.write_table(
        pa.table(arrays),
        buffer,
        compression="none",
        use_dictionary=[name for name in _TEXT if name in arrays],
        write_statistics=False,
        write_page_checksum=True,
    )
    return buffer.getvalue()


def _from_parquet(content: bytes) -> Chunk:
    table = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read(use_threads=False)
    return {
        name: column.combine_chunks().flatten().to_numpy(zero_copy_only=False).reshape(len(table), -1)
        if pa.types.is_fixed_size_list(column.type)
        else column.to_numpy()
        for name, column in zip(table.column_names, table.columns, strict=True)
    }


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def _sound_content(path: Path) -> bytes | None:
    """None if the chunk's bytes do not match the checksum in its name, or another run has set it aside."""
    with contextlib.suppress(FileNotFoundError):
        content = path.read_bytes()
        if path.stem.endswith(_checksum(content)):
            return content
    return None


def concatenate(pieces: list[Chunk]) -> Chunk:
    """A column that some pieces lack, as where every replication failed, is NaN there."""
    shapes = {name: values.shape[1:] for piece in pieces for name, values in piece.items()}
    return {
        name: np.concatenate(
            [
                piece[name] if name in piece else np.full((len(piece["replication"]), *shape), np.nan)
                for piece in pieces
            ]
        )
        for name, shape in shapes.items()
    }


class SavedMetric(NamedTuple):
    """`better` is "higher", "lower" or None."""

    values: Array
    better: str | None


class StoredCell:
    """A cell's replications, in one folder or, where several machines computed them, in several."""

    def __init__(self, manifest: Manifest, folders: Iterable[Path], limit: int | None = None) -> None:
        self.manifest, self.folders, self.limit = manifest, list(folders), limit
        self.metrics: list[str] | None = None
        """Which of the users' stored metrics to give; by default all."""

    def record(self) -> None:
        self.folders[0].mkdir(parents=True, exist_ok=True)
        write_atomically(self.folders[0] / "manifest.json", self.manifest.to_json())

    def append(self, chunk: Chunk) -> None:
        content, (first, last) = _to_parquet(chunk), chunk["replication"][[0, -1]]
        write_atomically(self.folders[0] / f"{first:09}-{last + 1:09}-{_checksum(content)}.parquet", content)

    def _files(self) -> list[tuple[int, int, Path]]:
        paths = (path for folder in self.folders for path in folder.glob("*.parquet"))
        return sorted(
            (int(m[1]), int(m[2]), path) for path in paths if (m := _CHUNK_NAME.fullmatch(path.name))
        )

    def set_aside_damaged(self) -> None:
        for start, _, path in self._files():
            if (self.limit is None or start < self.limit) and _sound_content(path) is None:
                log.warning("%s is damaged; its replications will be computed again", path)
                with contextlib.suppress(FileNotFoundError):
                    path.replace(path.with_suffix(".damaged"))

    def set_aside_failures(self, is_outdated: Callable[[str], bool]) -> None:
        """Those that are stored by themselves, as a timeout is, and whose error this picks."""
        for start, stop, path in self._files():
            chunk = self._read(path) if stop == start + 1 else None
            if chunk and is_outdated(chunk["error"][0] or ""):
                path.replace(path.with_suffix(".superseded"))

    def _read(self, path: Path) -> Chunk | None:
        if (content := _sound_content(path)) is None:
            return None
        chunk = {migration.column_name(k, self.manifest.format): v for k, v in _from_parquet(content).items()}
        if "curve" in chunk and chunk["curve"].shape[1:] != self.manifest.truth.grid.shape[:1]:
            raise InputError(
                f"{path.with_name('manifest.json')} is damaged: its grid is not that of the chunks"
            )
        return chunk

    def spread_out(self, count: int) -> Iterator[Chunk]:
        """Up to so many replications, one at a time: the first, the last, and then some between them."""
        if not (files := self._files()):
            return
        wanted = np.linspace(files[0][0], max(stop for _, stop, _ in files) - 1, count).round()
        read = functools.lru_cache(maxsize=2)(self._read)
        for replication in dict.fromkeys(map(int, [*wanted[:1], *wanted[::-1]])):
            start, _, path = next((file for file in files if file[0] <= replication < file[1]), (0, 0, None))
            if path and (chunk := read(path)):
                yield select(chunk, slice(replication - start, replication - start + 1))

    def missing(self) -> list[range]:
        """The replications below `limit` that are not stored."""
        gaps, covered, limit = [], 0, self.limit or 0
        for start, stop, _ in self._files():
            gaps.append(range(covered, min(start, limit)))
            covered = max(covered, stop)
        return [gap for gap in [*gaps, range(covered, limit)] if gap]

    def holds(self, other: "StoredCell") -> bool:
        """Whether it has every replication that the `other` has."""
        spans = [range(start, stop) for start, stop, _ in other._files()]
        gaps = StoredCell(
            self.manifest, self.folders, max((span.stop for span in spans), default=0)
        ).missing()
        return not any(gap.start < span.stop and span.start < gap.stop for gap in gaps for span in spans)

    def chunks(self) -> Iterator[Chunk]:
        """The replications in order and each once, in runs of consecutive ones."""
        covered = 0
        for start, stop, path in self._files():
            first, last = max(start, covered), min(stop, self.limit or stop)
            if first >= last:
                continue
            if (chunk := self._read(path)) is None:
                log.warning("%s is damaged and left out; run the study again to replace it", path)
                continue
            covered = stop
            yield select(chunk, slice(first - start, last - start))

    def blocks(self) -> Iterator[Chunk]:
        """The replications in order, in blocks of one size, so that no result depends on the chunking."""
        truth = self.manifest.truth
        size = max(min(5000, 2**20 // max(len(truth.grid), len(truth.scalar_estimands), 1)), 100)
        held: list[Chunk] = []
        count = 0
        for chunk in self.chunks():
            held.append(chunk)
            count += len(chunk["replication"])
            while count >= size:
                joined = concatenate(held)
                yield select(joined, slice(size))
                held, count = [select(joined, slice(size, None))], count - size
        if count:
            yield concatenate(held)

    def save_metric(self, name: str, replications: NDArray[Any], values: Array, better: str | None) -> None:
        """Keep the values of a user's own metric, so that a later report has them without its code."""
        # What is saved may cover more replications than this run asked for.
        saved = self._saved_metrics(replications).get(name)
        if saved and saved.better == better and np.array_equal(saved.values, values, equal_nan=True):
            return
        column = metric_column(name)
        path = self.folders[0] / f"metric-{hashlib.sha256(column.encode()).hexdigest()[:16]}.parquet"
        directions = np.full(len(values), better, dtype=object)
        write_atomically(
            path, _to_parquet({"replication": replications, column: values, "better": directions})
        )

    def _saved_metrics(self, replications: NDArray[Any]) -> dict[str, SavedMetric]:
        found: dict[str, SavedMetric] = {}
        for path in (path for folder in self.folders for path in sorted(folder.glob("metric*.parquet"))):
            try:
                saved = select(_from_parquet(path.read_bytes()), slice(len(replications)))
            except (OSError, pa.ArrowException):
                # They are only a copy of what the metric gives on the stored estimates.
                continue
            if np.array_equal(saved["replication"], replications):
                better = saved["better"][0] if "better" in saved else None
                for name in names_in(saved, "metric"):
                    found.setdefault(name, SavedMetric(saved[metric_column(name)], better))
        return found

    def saved_metrics(self, replications: NDArray[Any]) -> dict[str, SavedMetric]:
        """Those that cover all of these replications. The first folder that has a metric gives it."""
        found = self._saved_metrics(replications)
        wanted = sorted(found) if self.metrics is None else self.metrics
        return {name: found[name] for name in wanted if name in found}


def read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.from_json(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is damaged; run its study again, which rewrites it and keeps the chunks"
        ) from None


def cell_folder(out: Path, manifest: Manifest) -> Path:
    return out / "cells" / manifest.id


def manifest_paths(out: Path) -> list[Path]:
    return sorted(out.glob("cells/*/manifest.json"))
