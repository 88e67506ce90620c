"""One replication: its random stream, its sample, and its estimate as a row of the store."""

import dataclasses
import functools
import hashlib
import itertools
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence
from numpy.typing import NDArray

from regiv.core.data import Design, Sample
from regiv.core.validation import InputError, describe_error
from regiv.estimators.spectral import Spectral
from regiv.inference.estimate import Estimate, Estimator, Request
from regiv.inference.validity import checked

Row = dict[str, Any]


class _Seed(ISpawnableSeedSequence):
    """A generator's state as a hash of a label. numpy's own SeedSequence takes four times as long."""

    def __init__(self, label: str) -> None:
        self._label, self._children = label, itertools.count()

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> NDArray[Any]:
        return np.frombuffer(hashlib.shake_128(self._label.encode()).digest(8 * n_words), dtype, n_words)

    def spawn(self, n_children: int) -> list["_Seed"]:
        return [_Seed(f"{self._label}/{next(self._children)}") for _ in range(n_children)]


def stream(key: str, replication: int, user: str = "design") -> np.random.Generator:
    """`key` stands for the seed, the design and n; nothing else may enter."""
    return np.random.Generator(np.random.PCG64(_Seed(f"{key}/{replication}/{user}")))  # type: ignore[arg-type]


def draw(design: Design, n: int, key: str, replication: int) -> Sample:
    sample = design.sample(n, stream(key, replication))
    if not isinstance(sample, Sample):
        raise InputError(f"sample() returned {type(sample).__name__}; expected regiv.Sample(y=, z=, w=)")
    if sample.n != n:
        raise InputError(f"sample() returned {sample.n} rows for n={n}")
    return sample


def with_quadrature(sample: Sample, quadrature: str | None) -> Sample:
    return dataclasses.replace(sample, quadrature=quadrature) if quadrature else sample


def _row(estimate: Estimate) -> Row:
    """Under the names that docs/format.md gives."""
    row: Row = {"curve": estimate.curve, "alpha": estimate.alpha}
    for name, value in estimate.functionals.items():
        row[f"functional:{name}:estimate"] = value
    for name, interval in estimate.intervals.items():
        for part, value in zip(interval._fields, interval, strict=True):
            row[f"functional:{name}:{part}"] = value
    for name, band in estimate.bands.items():
        column = f"band:{name}:{band.of}:{band.kind}"
        row[f"{column}:lower"], row[f"{column}:upper"] = band.lower, band.upper
    for name, value in estimate.statistics.items():
        row[f"metric:{name}"] = value
    return row


@dataclass(frozen=True, eq=False)
class Job:
    """All that a worker needs for a cell. Of the truth it has only the grid and the functionals' weights."""

    design: Design
    estimator: Estimator
    n: int
    key: str
    quadrature: str | None
    request: Request
    """Each replication's, but for its random stream."""

    def replicate(self, replication: int) -> Row:
        request = self._request(replication)
        return _row(checked(self.estimator.fit(self._sample(replication), request), request))

    def _sample(self, replication: int) -> Sample:
        return with_quadrature(draw(self.design, self.n, self.key, replication), self.quadrature)

    def _request(self, replication: int) -> Request:
        own_stream = functools.partial(stream, self.key, replication, "estimator")
        asked = self.request
        # Not dataclasses.replace, which takes twice as long.
        return Request(
            asked.grid,
            asked.integrals,
            own_stream,
            asked.level,
            asked.methods,
            asked.roughness,
            asked.lipschitz,
        )

    def _together(self, estimator: Spectral, replications: range) -> list[Row] | None:
        """None if anything fails or warns: only one at a time can tell which replication did."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                samples, requests = (
                    list(map(self._sample, replications)),
                    list(map(self._request, replications)),
                )
                rows = list(map(_row, map(checked, estimator.fit_together(samples, requests), requests)))
            except (Exception, SystemExit):
                return None
        # A design that refills one buffer has overwritten all but the last of these samples.
        reused = any(
            map(np.may_share_memory, *((s.y, s.z, s.instruments) for s in (samples[0], samples[-1])))
        )
        return None if caught or reused else rows

    def _one_at_a_time(self, replications: range) -> list[Row]:
        rows = []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for replication in replications:
                try:
                    rows.append(self.replicate(replication))
                except MemoryError:
                    # That is the machine's failure, not the replication's: it must not be stored for good.
                    raise
                except (Exception, SystemExit) as error:
                    rows.append({"error": describe_error(error)})
                if caught:
                    rows[-1]["warning"] = f"{caught[0].category.__name__}: {caught[0].message}"[:300]
                    caught.clear()
        return rows

    def run(self, replications: range) -> dict[str, NDArray[Any]]:
        """One chunk. A replication that fails is recorded with its error, and never replaced by another."""
        rows: list[Row] = []
        if isinstance(self.estimator, Spectral) and (size := self.estimator.batch_size(self.n)) > 1:
            for start in range(0, len(replications), size):
                batch = replications[start : start + size]
                together = self._together(self.estimator, batch) if len(batch) > 1 else None
                rows += together or self._one_at_a_time(batch)
        else:
            rows = self._one_at_a_time(replications)
        columns: dict[str, NDArray[Any]] = {"replication": np.array(replications)}
        for name in ("error", "warning"):
            columns[name] = np.array([row.pop(name, None) for row in rows], dtype=object)
        for name, example in {name: value for row in rows for name, value in row.items()}.items():
            absent = np.full(np.shape(example), np.nan)
            columns[name] = np.array([row.get(name, absent) for row in rows])
        return columns
