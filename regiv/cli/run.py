"""Runs a Monte Carlo study. The same command again computes only what is missing.

A cell is one design (dgp), one estimator and one sample size n. With -m, the study has a cell for every
combination of the values listed. An experiment is a named study. phi is the curve that is estimated.

examples:
  regiv run dgp=sine dgp.J=2 n=500 estimator=tikhonov tuning=fixed tuning.alpha=0.01
  regiv run -m dgp.J=1,2,inf n=100,500 estimator=tikhonov,cutoff
  regiv run experiment=limit_laws

what to simulate (each can be swept; `regiv list` names the options, `regiv list dgp` their settings):
  dgp=sine  n=500  seed=1  estimator=tikhonov
{specification}
  roughness=design   the design's own bound
  common_draws=true  the same random numbers across the design's settings
  experiment=NAME    a named study; case=NAME picks one of its cases

how much, and where:
  replications=1000
  precision=0.01       go on until the mean error is known to 1%, with at most 100000 replications
  timeout=SECONDS      after which one replication counts as failed; by default none does
  reuse=checked        keep stored results across a harmless change of code, if those recomputed agree
  jobs=N               processes; by default as many cores as the work can use
  backend=dask backend.address=tcp://HOST:8786    or    hydra/launcher=submitit_slurm
  out=DIR              by default results/run, or results/NAME for an experiment

what to show:
  rows=[dgp.J] columns=[n]       and the other settings of `regiv report`, for tables and plots
  metric=[NAME] exhibit=[NAME]   metrics, tables and figures of your own
  replay=17                      run only that replication, with a full traceback

In a shell, quote any setting that has brackets or braces.
Exit status: 0, or 1 if replications failed, 2 for bad input, 3 if the machine stopped the run."""

import sys
import time
import traceback
from collections.abc import Sequence

from regiv.cli import arguments
from regiv.cli.output import show
from regiv.cli.slurm import launch
from regiv.core.validation import InputError, check_whole
from regiv.experiments import sweep_points
from regiv.experiments.publish import publish
from regiv.experiments.study import compose_study
from regiv.options import catalogue, composing
from regiv.simulate.cell import Cell
from regiv.simulate.execution.serve import WorkerTraceback
from regiv.simulate.plan import prepare
from regiv.simulate.replay import replay_in
from regiv.simulate.runner import Goal, complete, results_of


def main(items: Sequence[str]) -> int:
    return run(arguments.parse("run", items, text=arguments.OF_A_STUDY))


def run(given: arguments.Arguments) -> int:
    started = time.perf_counter()
    for_hydra, overrides = sweep_points.split(given.overrides, "hydra.", "hydra/")
    literal = given.of_the_study()
    with composing.session() as composer:
        study, first = compose_study(composer, overrides, given.multirun, literal)
        if first.config["replay"] is not None:
            return _replay(study.cells, first.config["replay"], study.goal)
        options = [
            item
            for item in first.command
            if item.partition("=")[0] in catalogue.GROUPS and item[-5:] != "=null"
        ]
        launcher = launch(composer, [*options, *for_hydra], study.out)
    with study.goal.workers() as workers:
        work = study.open(workers)
        computed = launcher(workers, work, study.goal, first.config["jobs"]) if launcher else 0
        complete(workers, work, study.goal, study.backend)
        results = results_of(workers, work, study.metrics)
    computed += sum(item.computed for item in work)
    status = show(results, publish(results, study.out, study.presentation, study.exhibits))
    stored = sum(cell.replications for cell in results.cells)
    print(
        f"{computed:,} replications computed and {stored - computed:,} reused, "
        f"in {time.perf_counter() - started:.1f} s. Tables and figures are in {study.out}"
    )
    return status


def _replay(cells: Sequence[Cell], replication: int, goal: Goal) -> int:
    if len(cells) > 1:
        raise InputError(
            f"replay= needs one cell, not {len(cells)}; for example {' '.join(cells[0].command)}"
        )
    check_whole("replay", replication, 0)
    with goal.workers() as workers:
        (plan,) = prepare(cells, workers, timeout=goal.seconds_allowed)
        try:
            row = replay_in(workers, plan, replication, goal.seconds_allowed)
        except (Exception, SystemExit) as error:
            # Of an error in a worker, only the worker's own traceback is of interest.
            where = (
                error.__cause__ if isinstance(error.__cause__, WorkerTraceback) else traceback.format_exc()
            )
            print(str(where).strip(), file=sys.stderr)
            return 1
    print(f"Replication {replication} succeeded, with alpha = {row['alpha']:g}.")
    return 0
