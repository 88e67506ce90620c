"""One replication: its sample, and its estimate as a row of the store."""

import dataclasses
import functools
import signal
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regiv.core.sample import Sample
from regiv.core.truth import Design
from regiv.core.validation import InputError, describe_error
from regiv.estimators.batch import batch_size, fit_together
from regiv.estimators.spectral import Spectral
from regiv.inference.estimate import Estimate, Estimator, Request
from regiv.inference.estimate_checks import checked
from regiv.simulate.streams import (
    keeping_global_generators,
    next_global_draws,
    seed_global_generators,
    stream,
)

Row = dict[str, Any]
Chunk = dict[str, NDArray[Any]]
Report = Callable[[int], None]
"""Is told of each replication as it starts."""


def _drawn(design: Design, n: int, key: str, replication: int) -> Sample:
    sample = design.sample(n, stream(key, replication))
    if not isinstance(sample, Sample):
        raise InputError(f"sample() returned {type(sample).__name__}; expected regiv.Sample(y=, z=, w=)")
    if sample.n != n:
        raise InputError(f"sample() returned {sample.n} rows for n={n}")
    return sample


def draw(design: Design, n: int, key: str, replication: int) -> Sample:
    with keeping_global_generators():
        seed_global_generators(key, replication, "design")
        return _drawn(design, n, key, replication).copy()


def python_signal_handlers() -> set[CodeType]:
    handlers = map(signal.getsignal, signal.valid_signals())
    return {handler.__code__ for handler in handlers if hasattr(handler, "__code__")}  # type: ignore[union-attr]


def reraise_a_signal(error: BaseException, handlers: set[CodeType]) -> None:
    """A handler raises inside whatever is running, as submitit's does at a time limit. That is no failure."""
    if any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__)):
        raise error


def _row(estimate: Estimate, seconds: float) -> Row:
    """Under the names that docs/format.md gives."""
    row: Row = {"alpha": estimate.alpha, "seconds": seconds}
    if len(estimate.curve):
        row["curve"] = estimate.curve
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
    for name, value in estimate.p_values.items():
        row[f"test:{name}:p_value"] = value
    return row


def as_chunk(replications: Sequence[int], rows: list[Row]) -> Chunk:
    columns: Chunk = {"replication": np.array(replications)}
    for name in ("error", "warning"):
        columns[name] = np.array([row.pop(name, None) for row in rows], dtype=object)
    for name, example in {name: value for row in rows for name, value in row.items()}.items():
        absent = np.full(np.shape(example), np.nan)
        columns[name] = np.array([row.get(name, absent) for row in rows])
    return columns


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
    has_users_code: bool
    """Such code may keep an array, change one in place, or use the global generators."""

    def replicate_by_itself(self, replication: int) -> Row:
        """Without its time, which is never the same twice."""
        with keeping_global_generators():
            row = self._replicate(replication, seeding=True)
        del row["seconds"]
        return row

    def _replicate(self, replication: int, seeding: bool) -> Row:
        if seeding:
            seed_global_generators(self.key, replication, "design")
        sample = self._sample(replication)
        if seeding:
            seed_global_generators(self.key, replication, "estimator")
        request, start = self._request(replication), time.perf_counter()
        answer = self.estimator.fit(sample, request)
        seconds = time.perf_counter() - start
        return _row(checked(answer, self.request), seconds)

    def _sample(self, replication: int) -> Sample:
        sample = _drawn(self.design, self.n, self.key, replication)
        if self.quadrature:
            sample = dataclasses.replace(sample, quadrature=self.quadrature)
        return sample.copy() if self.has_users_code else sample

    def _request(self, replication: int) -> Request:
        asked = self.request
        grid, integrals = asked.grid, asked.integrals
        if self.has_users_code:
            grid, integrals = grid.copy(), {name: weights.copy() for name, weights in integrals.items()}
        own_stream = functools.partial(stream, self.key, replication, "estimator")
        # Not dataclasses.replace, which takes twice as long.
        return Request(
            grid,
            integrals,
            own_stream,
            asked.level,
            asked.methods,
            asked.roughness,
            asked.lipschitz,
            asked.estimands,
        )

    def _together(
        self, estimator: Spectral, replications: Sequence[int], report: Report, handlers: set[CodeType]
    ) -> list[Row] | None:
        """None if anything fails or warns: only one at a time can tell which replication did."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                samples = []
                for replication in replications:
                    report(replication)
                    samples.append(self._sample(replication))
                requests, start = list(map(self._request, replications)), time.perf_counter()
                estimates = fit_together(estimator, samples, requests)
                seconds = (time.perf_counter() - start) / len(samples)
                rows = [_row(checked(estimate, self.request), seconds) for estimate in estimates]
            except (Exception, SystemExit) as error:
                reraise_a_signal(error, handlers)
                return None
        return None if caught else rows

    def _one_at_a_time(
        self, replications: Sequence[int], report: Report, handlers: set[CodeType], seeding: bool
    ) -> list[Row]:
        rows = []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for replication in replications:
                report(replication)
                try:
                    rows.append(self._replicate(replication, seeding))
                except MemoryError:
                    # That may be the machine's failure, which is for the caller to find out.
                    raise MemoryError from None
                except (Exception, SystemExit) as error:
                    reraise_a_signal(error, handlers)
                    rows.append({"error": describe_error(error)})
                if caught:
                    rows[-1]["warning"] = f"{caught[0].category.__name__}: {caught[0].message}"[:300]
                    caught.clear()
        return rows

    def _rows(self, replications: Sequence[int], report: Report, handlers: set[CodeType]) -> list[Row]:
        if not isinstance(self.estimator, Spectral) or (size := batch_size(self.estimator, self.n)) == 1:
            return self._one_at_a_time(replications, report, handlers, seeding=False)
        rows: list[Row] = []
        for start in range(0, len(replications), size):
            batch = replications[start : start + size]
            together = self._together(self.estimator, batch, report, handlers) if len(batch) > 1 else None
            rows += together or self._one_at_a_time(batch, report, handlers, seeding=False)
        return rows

    def run(self, replications: Sequence[int], report: Report = lambda replication: None) -> Chunk:
        """A replication that fails is recorded with its error, and never replaced by another."""
        handlers = python_signal_handlers()
        if not self.has_users_code:
            return as_chunk(replications, self._rows(replications, report, handlers))
        # Seeding the global generators costs more than a quick replication, and few use them. So the
        # first replication, and then the rest, are tried without it.
        rows: list[Row] = []
        seeding = False
        with keeping_global_generators():
            for part in filter(None, [replications[:1], replications[1:]]):
                if not seeding:
                    seed_global_generators(self.key, -1, "nobody")
                    untouched = next_global_draws()
                    seed_global_generators(self.key, -1, "nobody")
                    found = self._rows(part, report, handlers)
                    seeding = next_global_draws() != untouched
                rows += self._one_at_a_time(part, report, handlers, seeding) if seeding else found
        return as_chunk(replications, rows)
