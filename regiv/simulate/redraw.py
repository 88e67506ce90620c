"""The samples of stored replications, drawn again for the metrics that see them."""

import time
from collections.abc import Iterator, Sequence

from regiv.core.sample import Sample
from regiv.core.validation import InputError, describe_error
from regiv.core.waiting import waiting_for
from regiv.simulate.execution.deaths import Died
from regiv.simulate.execution.workers import Workers
from regiv.simulate.planner import Plan
from regiv.simulate.replicate import draw_by_itself
from regiv.simulate.samples import Samples
from regiv.simulate.steps import Report

# A worker returns what it has drawn in so long, which bounds the memory that samples take.
_SECONDS, _MOST = 0.05, 500


def _some(contents: Sequence[Samples], replications: Sequence[int], report: Report) -> list[Sample]:
    """Of the first few of these replications."""
    start, samples = time.perf_counter(), []
    for replication in replications:
        samples.append(draw_by_itself(contents, replication, report).sample)
        if time.perf_counter() - start > _SECONDS:
            break
    return samples


def drawn_again(workers: Workers, plan: Plan, replications: Sequence[int]) -> Iterator[Sample]:
    done = 0
    while done < len(replications):
        try:
            with waiting_for(lambda: f"the samples of {plan.name}, for its metrics"):
                samples = workers.call(_some, [plan.samples], replications[done : done + _MOST])
        except Exception as error:
            cause = error.cause if isinstance(error, Died) else describe_error(error)
            raise InputError(f"{plan.name}: a sample cannot be drawn again for a metric: {cause}") from error
        done += len(samples)
        yield from samples
