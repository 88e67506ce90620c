"""Is a design well formed?"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from regiv.core.sample import Sample, as_columns
from regiv.core.validation import InputError, NoBuiltInEstimator, describe_error
from regiv.inference.covariance import errors_of
from regiv.inference.estimate import Estimate, Request
from regiv.pipeline.defaults import model_of
from regiv.pipeline.plain_estimators import as_estimator
from regiv.results.store.rows import truth_row
from regiv.simulate.cell import Cell
from regiv.simulate.dry_run import dry_runs
from regiv.simulate.execution.workers import Workers
from regiv.simulate.identity.settings import describe
from regiv.simulate.plan import prepare
from regiv.simulate.planner import Plan
from regiv.simulate.replay import replay_in
from regiv.simulate.replicate import draw_by_itself
from regiv.simulate.samples import Draw, Samples
from regiv.simulate.steps import Report

_EXOGENEITY_DRAWS = 20


def _same(first: Sample, second: Sample) -> bool:
    return all(itertools.starmap(np.array_equal, itertools.zip_longest(first.numbers(), second.numbers())))


def _no_estimate(sample: Sample, request: Request) -> Estimate:
    return Estimate()


def _use(contents: Sequence[Samples], _: None, report: Report) -> tuple[bool, list[Draw]]:
    """Whether the design changes itself; and the draws of replications 0, 1 and 0 again."""
    (samples,) = contents
    before = describe(samples.design)
    if hasattr(samples.design, "truth"):
        samples.design.truth()
    drawn = list(map(samples.draw_by_itself, (0, 1, 0)))
    return describe(samples.design) != before, drawn


def check(cell: Cell) -> list[str]:
    """Raises an InputError for the `cell`'s first fault; otherwise returns what was checked, a line each."""
    with Workers() as workers:
        try:
            return _check(workers, cell, has_estimator=True)
        except NoBuiltInEstimator:
            alone = Cell(
                cell.dgp,
                cell.n,
                cell.seed,
                estimator=as_estimator(_no_estimate),
                names={"dgp": cell.names.get("dgp", "")},
            )
            return _check(workers, alone, has_estimator=False)


def _check(workers: Workers, cell: Cell, has_estimator: bool) -> list[str]:
    try:
        (plan,) = prepare([cell], workers)
        (dry_run,) = dry_runs(workers, [plan], math.inf, is_thorough=True)
        if dry_run.sound != 0:
            replay_in(workers, plan, 0)
        samples = workers.payload(Samples(cell.dgp, cell.n, cell.settings().stream_key))
        has_changed, ((first, own), (other, others), (again, own_again)) = workers.call(_use, [samples])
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
    if own and own_again and truth_row(own, own_again):
        raise InputError("sample() gives different truths for the same rng; draw from its rng argument alone")
    if _same(first, other):
        raise InputError("sample() gives the same data for every rng; draw from its rng argument")
    if not dry_run.repeatable:
        raise InputError(
            f"estimator={plan.manifest.settings['estimator']} is not repeatable: one sample gave two "
            "results; "
            "take its random numbers, or its library's seed, from request.rng, and keep no state between fits"
        )
    settings, truth = plan.manifest.settings, plan.manifest.truth
    shapes = {"y": first.y, **({"z": first.z, "w": first.instruments} if first.regressor_count else {})}
    estimands = [
        f"{name} with {len(truth.vectors[name])} entries" if name in truth.vectors else name
        for name in truth.functionals
    ]
    fitted = [
        f"estimator={settings['estimator']} fits it"
        + (f" with operator={settings['operator']}" if "operator" in settings else ""),
        "the estimate is repeatable",
    ]
    has_coefficients = model_of(cell, first.regressor_count, truth.grid).has_coefficients
    return [
        "sample() gives finite "
        + ", ".join(f"{name} {values.shape}" for name, values in shapes.items())
        + (f"; and the extra {', '.join(map(str, first.extra))}" if first.extra else ""),
        "the sample depends on rng, and on nothing else",
        f"the truth has {f'phi on {len(truth.grid)} points' if truth.has_curve else 'no curve'}"
        + "".join(f", and {name}" for name in estimands),
        *(["the truth changes between replications"] if own and others and truth_row(own, others) else []),
        *(
            fitted
            if has_estimator
            else ["no estimator was tried, since the built-in filters cannot fit it; give estimator="]
        ),
        "it can be sent to workers",
        *(_exogeneity(workers, plan, first) if has_coefficients else ()),
    ]


def _exogeneity(workers: Workers, plan: Plan, first: Sample) -> Iterator[str]:
    """A truth that does not belong to the sample is the commonest silent mistake in a design."""
    truth = plan.manifest.truth
    if len(truth.grid) != first.regressor_count or first.controls is not None or first.represents:
        return
    sums = variances = np.zeros(())
    for replication in range(_EXOGENEITY_DRAWS):
        data, own = workers.call(draw_by_itself, [plan.samples], replication)
        residuals, w = (
            data.y - as_columns(data.z) @ (truth.weights * (own or truth).phi),
            as_columns(data.instruments),
        )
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
