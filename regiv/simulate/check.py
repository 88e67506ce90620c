"""Is a design well formed?"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from regiv.core.sample import Sample, as_columns
from regiv.core.truth import Truth
from regiv.core.validation import InputError, describe_error
from regiv.inference.covariance import errors_of
from regiv.pipeline.defaults import model_of
from regiv.simulate.cell import Cell
from regiv.simulate.dry_run import dry_runs
from regiv.simulate.execution.workers import Workers
from regiv.simulate.identity.settings import describe
from regiv.simulate.plan import prepare
from regiv.simulate.replay import replay_in, sample_in
from regiv.simulate.samples import Samples
from regiv.simulate.steps import Report

_EXOGENEITY_DRAWS = 20


def _same(first: Sample, second: Sample) -> bool:
    return all(
        np.array_equal(getattr(first, name), getattr(second, name)) for name in ("y", "z", "instruments")
    )


def _use(contents: Sequence[Samples], _: None, report: Report) -> tuple[bool, list[Sample]]:
    """Whether the design changes itself; and the samples of replications 0, 1 and 0 again."""
    (samples,) = contents
    before = describe(samples.design)
    samples.design.truth()
    drawn = list(map(samples.draw_by_itself, (0, 1, 0)))
    return describe(samples.design) != before, drawn


def check(cell: Cell) -> list[str]:
    """Raises an InputError for the `cell`'s first fault; otherwise returns what was checked, a line each."""
    with Workers() as workers:
        return _check(workers, cell)


def _check(workers: Workers, cell: Cell) -> list[str]:
    try:
        (plan,) = prepare([cell], workers)
        (dry_run,) = dry_runs(workers, [plan], math.inf, is_thorough=True)
        if dry_run.sound != 0:
            replay_in(workers, plan, 0)
        samples = workers.payload(Samples(cell.dgp, cell.n, cell.settings().stream_key))
        has_changed, (first, other, again) = workers.call(_use, [samples])
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"a replication raised {describe_error(error)}; `regiv run ... replay=0` shows where"
        ) from error
    if has_changed:
        raise InputError("sample() or truth() changes the design's attributes; keep no state between calls")
    if not _same(first, again):
        raise InputError("sample() gives different data for the same rng; draw from its rng argument alone")
    if _same(first, other):
        raise InputError("sample() gives the same data for every rng; draw from its rng argument")
    if not dry_run.repeatable:
        raise InputError(
            f"estimator={plan.manifest.settings['estimator']} is not repeatable: one sample gave two "
            "results; "
            "take its random numbers, or its library's seed, from request.rng, and keep no state between fits"
        )
    settings, truth = plan.manifest.settings, plan.manifest.truth
    return [
        f"sample() gives finite y {first.y.shape}, z {first.z.shape} and w {first.instruments.shape}",
        "the sample depends on rng, and on nothing else",
        f"truth() gives {f'phi on {len(truth.grid)} points' if truth.has_curve else 'no curve'}"
        + "".join(f", and {name}" for name in truth.functionals),
        f"estimator={settings['estimator']} fits it"
        + (f" with operator={settings['operator']}" if "operator" in settings else ""),
        "the estimate is repeatable",
        "it can be sent to workers",
        *(
            _exogeneity(workers, cell, truth, first)
            if model_of(cell, first.regressor_count).has_coefficients
            else ()
        ),
    ]


def _exogeneity(workers: Workers, cell: Cell, truth: Truth, first: Sample) -> Iterator[str]:
    """A truth that does not belong to the sample is the commonest silent mistake in a design."""
    if not truth.has_curve or first.controls is not None or first.represents:
        return
    sums = variances = np.zeros(())
    for replication in range(_EXOGENEITY_DRAWS):
        data = sample_in(workers, cell, replication)
        residuals, w = data.y - as_columns(data.z) @ (truth.weights * truth.phi), as_columns(data.instruments)
        scores = data.weigh(residuals - data.mean(residuals))[:, None] * data.weigh(w - data.mean(w))
        sums = sums + scores.sum(axis=0)
        variances = variances + errors_of(data).variances(scores[part] for part in data.parts(w.shape[1]))
    largest = np.max(np.abs(sums) / np.maximum(np.sqrt(variances), 1e-9))
    if largest > 6:
        yield (
            f"note: y - <z, phi> is correlated with w (t = {largest:.0f}). Unless that is meant, check "
            "that y integrates z * phi over the grid or sums it, as Truth.quadrature says"
        )
    else:
        yield "y - <z, phi> is uncorrelated with w"
