"""The unit of work: a range of samples, each drawn once, with all the cells that see them.

A cell's rows are those that it would have by itself. So a batch in which anything fails or warns is shared no
further, and is estimated again one sample at a time, which alone can tell the replication that did.
"""

import contextvars
import faulthandler
import functools
import math
import os
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Hashable, Sequence
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from regiv.core.cache import Stopwatch
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import InputError, describe_error
from regiv.estimators.batch import Batch
from regiv.pipeline.stages import Pipeline
from regiv.results.store.columns import Chunk, functional_column, select, truth_column
from regiv.results.store.rows import ChunkBuilder, Row, as_row, truth_row
from regiv.simulate.samples import Draw, EstimandsChanged, Samples
from regiv.simulate.steps import Report
from regiv.simulate.streams import next_global_draws, seed_global_generators, seeded, stream
from regiv.simulate.true_sums import true_sums


class Job(NamedTuple):
    """What a worker needs for a cell. Of the truth it has only the grid and the functionals' weights.

    shares: cells for which this is equal may be handed one batch. has_users_code: in it or in its design.
    """

    pipeline: Pipeline
    shares: str
    has_users_code: bool
    batch_size: int


class Computed(NamedTuple):
    """A cell's replications. `seconds` is what one would take by itself, with its draw.

    refusal: the whole message of the last one that failed as bad input.
    """

    chunk: Chunk
    seconds: float
    refusal: str | None

    @property
    def replications(self) -> int:
        return len(self.chunk["replication"])


def python_signal_handlers() -> set[CodeType]:
    handlers = map(signal.getsignal, signal.valid_signals())
    return {handler.__code__ for handler in handlers if hasattr(handler, "__code__")}  # type: ignore[union-attr]


def reraise_unless_a_failure(error: BaseException, handlers: set[CodeType]) -> None:
    """A handler raises inside whatever is running, as submitit's does at a time limit. A lack of memory may
    be the machine's, which is for the caller to find out.
    """
    if isinstance(error, MemoryError):
        raise MemoryError from None
    if any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__)):
        raise error


def _cpu_of_other_programs() -> float:
    """Of those that this process has started and waited for, as an estimator that calls R does."""
    times = os.times()
    return times.children_user + times.children_system


def _rows_of(job: Job, key: str, batch: Batch, replications: Sequence[int]) -> list[tuple[list[int], Row]]:
    """The row of each stack, with its replications."""
    streams = [functools.partial(stream, key, replication, "estimator") for replication in replications]
    before = _cpu_of_other_programs() if job.has_users_code else 0.0
    with Stopwatch() as stopwatch:
        estimates = job.pipeline.run(batch, streams)
    of_others = _cpu_of_other_programs() - before if job.has_users_code else 0.0
    seconds = (stopwatch.seconds + of_others) / len(replications)
    return [
        ([replications[own] for own in positions], as_row(estimate, seconds))
        for positions, estimate in estimates
    ]


def _true_values(samples: Samples, job: Job, truth: Truth) -> Row:
    """Those that are this replication's own."""
    row = truth_row(truth, samples.truth or truth)
    if truth_column("phi") in row:
        row |= {functional_column(name, "true"): own for name, own in true_sums(truth, job.pipeline).items()}
    return row


def draw_by_itself(contents: Sequence[Samples], replication: int, report: Report) -> Draw:
    report(replication, None)
    return contents[0].draw_by_itself(replication)


def replicate_by_itself(contents: Sequence[Any], replication: int, report: Report) -> Row:
    """Its error is raised, and a crash shows where it was. The row has no time, which is never the same."""
    samples, job = contents
    if job.has_users_code:
        faulthandler.enable(2)
    sample, truth = draw_by_itself(contents, replication, report)
    batch = Batch([sample])
    report(replication, 0)
    estimate = functools.partial(_rows_of, job, samples.key, batch, [replication])
    ((_, row),) = (
        seeded(samples.key, replication, "estimator", estimate) if job.has_users_code else estimate()
    )
    del row["seconds"]
    return row | (_true_values(samples, job, truth) if truth else {})


def _record_every_warning() -> None:
    warnings.resetwarnings()
    warnings.simplefilter("always")


class _Unit:
    """`builders` has one for each cell. With `seeding`, each step first seeds the global generators.

    A `run` ends early once it has taken `most_seconds`. `last` is the replication that it ended with.
    """

    def __init__(
        self,
        samples: Samples,
        jobs: Sequence[Job],
        replications: Sequence[int],
        report: Report,
        most_seconds: float,
    ) -> None:
        self._samples, self._jobs, self._report = samples, jobs, report
        self._most_seconds, self.last = most_seconds, replications[-1]
        self._handlers, self._at_once = python_signal_handlers(), samples.at_once
        self._keeps_samples = any(job.pipeline.reads_the_batch for job in jobs)
        sharing: dict[tuple[Hashable, int], list[int]] = {}
        for cell, job in enumerate(jobs):
            sharing.setdefault((job.shares, job.batch_size), []).append(cell)
        self._groups = [(size, cells) for (_, size), cells in sharing.items()]
        self.builders = [ChunkBuilder(replications) for _ in jobs]
        self.refusals: list[str | None] = [None] * len(jobs)
        self.drawing_seconds: dict[int, float] = {}
        self.waited: list[dict[int, float]] = [{} for _ in jobs]
        """Each cell's wall time, by the first replication of a batch."""
        self.seeding = False
        self._true_rows: dict[int, list[Row]] = {}
        self._warned: dict[int, str] = {}

    def run(self, replications: Sequence[int]) -> None:
        for builder in self.builders:
            builder.clear(replications)
        most = max(size for size, _ in self._groups)
        self._deadline, self._is_cut_short = time.perf_counter() + self._most_seconds, False
        with warnings.catch_warnings(record=True) as self._caught:
            _record_every_warning()
            self._filters = list(warnings.filters)
            for start in range(0, len(replications), most):
                self._run_block(replications[start : start + most])
                if self._is_cut_short:
                    break

    def _cuts_short_at(self, replication: int) -> bool:
        """Only once, so that the other cells still catch up with those that have come so far."""
        if self._is_cut_short or time.perf_counter() < self._deadline:
            return False
        self.last, self._is_cut_short = replication, True
        return True

    def _run_block(self, replications: Sequence[int]) -> None:
        self.last = replications[-1]
        drawn: dict[int, Sample] = {}
        for start in range(0, len(replications), self._at_once):
            drawn |= self._draw(together := replications[start : start + self._at_once])
            if self._cuts_short_at(together[-1]):
                break
        sound, samples = list(drawn), list(drawn.values())
        for size, cells in self._groups:
            for start in range(0, len(sound), size):
                batch = slice(start, start + size)
                self._estimate_sharing(cells, sound[batch], samples[batch])
                if self._cuts_short_at(sound[batch][-1]):
                    del sound[batch.stop :], samples[batch.stop :]
                    break
        while self._true_rows:
            replication, true_rows = self._true_rows.popitem()
            for builder, true_row in zip(self.builders, true_rows, strict=True):
                if not builder.has_failed(replication):
                    builder.add([replication], true_row)
        while self._warned:
            replication, warning = self._warned.popitem()
            for builder in self.builders:
                builder.add([replication], {"warning": warning})

    def _draw(self, replications: Sequence[int]) -> dict[int, Sample]:
        """Those that succeed."""
        first, samples, failure = replications[0], {}, None
        self._report(first, None)
        if self.seeding:
            seed_global_generators(self._samples.key, first, "design")
        start = time.perf_counter()
        try:
            for replication, (sample, truth) in zip(
                replications, self._samples.draw(replications), strict=True
            ):
                if truth:
                    self._true_rows[replication] = [
                        _true_values(self._samples, job, truth) for job in self._jobs
                    ]
                samples[replication] = self._samples.kept(sample) if self._keeps_samples else sample
        except (Exception, SystemExit) as error:
            reraise_unless_a_failure(error, self._handlers)
            failure = error
        self.drawing_seconds[first] = time.perf_counter() - start
        if len(replications) > 1 and (failure is not None or self._caught):
            self._caught.clear()
            return {own: sample for alone in replications for own, sample in self._draw([alone]).items()}
        if failure is not None:
            for cell in range(len(self._jobs)):
                self._fail(cell, first, failure)
        if self._caught:
            self._warned[first] = self._first_warning()
        return samples

    def _estimate_sharing(self, cells: list[int], replications: list[int], samples: list[Sample]) -> None:
        batch = None
        for cell in cells:
            if batch is None:
                batch = Batch(
                    list(map(Sample.copy, samples)) if self._jobs[cell].pipeline.users_parts else samples
                )
            if not self._estimate(cell, batch, replications):
                batch = None
                if len(samples) > 1:
                    self.builders[cell].clear(replications)
                    for replication, sample in zip(replications, samples, strict=True):
                        self._estimate_sharing([cell], [replication], [sample])

    def _estimate(self, cell: int, batch: Batch, replications: list[int]) -> bool:
        """Whether nothing failed or warned. If anything did, it is recorded for the first replication."""
        first, builder, succeeded = replications[0], self.builders[cell], True
        self._report(first, cell)
        if self.seeding:
            seed_global_generators(self._samples.key, first, "estimator")
        start = time.perf_counter()
        try:
            # In a context of its own, which is where numpy keeps what `np.seterr` says.
            context = contextvars.copy_context()
            for own, row in context.run(_rows_of, self._jobs[cell], self._samples.key, batch, replications):
                builder.add(own, row)
        except (Exception, SystemExit) as error:
            reraise_unless_a_failure(error, self._handlers)
            self._fail(cell, first, error)
            succeeded = False
        self.waited[cell][first] = time.perf_counter() - start
        if self._caught:
            builder.add([first], {"warning": self._first_warning()})
            succeeded = False
        # One cell's code might have silenced the others' warnings, or turned them into errors.
        if warnings.filters != self._filters:
            _record_every_warning()
        return succeeded

    def _fail(self, cell: int, replication: int, error: BaseException) -> None:
        if isinstance(error, EstimandsChanged):
            raise error
        self.builders[cell].add([replication], {"error": describe_error(error)})
        if isinstance(error, InputError):
            self.refusals[cell] = str(error)

    def _first_warning(self) -> str:
        first = self._caught[0]
        self._caught.clear()
        return describe_error(first.message if isinstance(first.message, Warning) else Warning(first.message))


def _run_seeded(unit: _Unit, replications: Sequence[int]) -> None:
    """Code that imports PyTorch only as it runs has found it unseeded, and runs again."""
    had_torch, unit.seeding = "torch" in sys.modules, True
    unit.run(replications)
    if not had_torch and "torch" in sys.modules:
        unit.run(replications)


def _run_seeding_if_needed(unit: _Unit, key: str, replications: Sequence[int]) -> None:
    """Seeding the global generators costs more than a quick replication, and few use them. So the first of
    such replications, and then the rest, are tried without it.
    """
    for part in filter(None, [replications[:1], replications[1:]]):
        if not unit.seeding:
            seed_global_generators(key, -1, "nobody")
            untouched = next_global_draws()
            seed_global_generators(key, -1, "nobody")
            unit.run(part)
            unit.seeding = next_global_draws() != untouched
        if unit.seeding:
            _run_seeded(unit, part)


def replicate(
    samples: Samples,
    jobs: Sequence[Job],
    replications: Sequence[int],
    report: Report,
    are_quick: bool = False,
    most_seconds: float = math.inf,
) -> list[Computed]:
    """A replication that fails is recorded with its error, and never replaced by another.

    After `most_seconds` it gives the first replications alone, so that they are not kept from the store.
    """
    unit = _Unit(samples, jobs, replications, report, most_seconds)
    if not any(job.has_users_code for job in jobs):
        unit.run(replications)
    elif are_quick:
        _run_seeding_if_needed(unit, samples.key, replications)
    else:
        _run_seeded(unit, replications)
    computed, count = [], replications.index(unit.last) + 1
    for builder, refusal, waited in zip(unit.builders, unit.refusals, unit.waited, strict=True):
        # The rows' CPU time counts shared work, and the wall time counts waiting. Scheduling needs both.
        estimating = max(float(np.nansum(builder.chunk.get("seconds", 0.0))), sum(waited.values()))
        seconds = sum(unit.drawing_seconds.values()) + estimating
        computed.append(Computed(select(builder.chunk, slice(count)), seconds / count, refusal))
    return computed
