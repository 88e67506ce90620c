"""Runs a cell, a sweep or an experiment. The same command again computes only what is missing.

examples:
  regiv run dgp=sine dgp.J=2 n=500 estimator=tikhonov tuning=fixed tuning.alpha=0.01
  regiv run -m dgp.J=1,2,inf n=100,500 estimator=tikhonov,cutoff
  regiv run experiment=limit_laws

what to simulate (each can be swept; `regiv list` names the options, `regiv list dgp` their settings):
  dgp=sine  n=500  seed=1  estimator=tikhonov  tuning=auto  operator=  interval=bootstrap
  bands=true|false     confidence bands; on by default for operator=conditional
  level=0.95           of bands and intervals
  lipschitz=C          add the set estimate
  experiment=NAME      a named study; case=NAME picks one of its cases

how much, and where:
  replications=1000
  precision=0.01       until the Monte Carlo error of L2 is 1% of it; replications (100000) is then the cap
  jobs=N               processes; by default as many cores as the work can use
  backend=dask backend.address=tcp://HOST:8786    or    hydra/launcher=submitit_slurm
  out=DIR              by default results/run, or results/NAME for an experiment

what to show:
  rows=[dgp.J] columns=[n]       the layout of the tables
  metric=[NAME]                  metrics of your own
  baseline={estimator:cutoff}    what the paired differences are taken from
  replay=17                      run only that replication, with a full traceback

Exit status: 0, or 1 if replications failed, 2 for bad input, 3 if the machine stopped the run."""

import sys
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from regiv.cli import arguments
from regiv.cli.launching import launch
from regiv.cli.output import show
from regiv.core.validation import InputError, check_choice, check_whole
from regiv.experiments import points
from regiv.experiments.analyses import ANALYSES
from regiv.experiments.publish import publish
from regiv.options import composing
from regiv.results.layout import Layout
from regiv.results.results import Results, check_baseline
from regiv.results.scores import check_metrics
from regiv.simulate.backends import Local
from regiv.simulate.cell import Cell
from regiv.simulate.plan import prepare, replay
from regiv.simulate.runner import Goal, complete, open_work

TEXT = ("out", "rows", "columns", "metric")
_SHARED = ("replications", "precision", "jobs", "backend", "out", "rows", "columns", "baseline", "replay")


def main(items: Sequence[str]) -> int:
    return run(arguments.parse("run", items, __doc__, text=TEXT, sweeps=True))


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def run(given: arguments.Arguments) -> int:
    started = time.perf_counter()
    for_hydra, overrides = points.split(given.overrides, "hydra.", "hydra/")
    for_metrics, overrides = points.split(overrides, "metric.", "metric/")
    with composing.session() as composer:
        swept = composer.expand(overrides, given.multirun)
        first, config = swept[0], dict(swept[0].config)
        for key in _SHARED:
            if any(point.config[key] != config[key] for point in swept):
                raise InputError(f"{key} cannot be swept; it applies to the whole study")
        check_choice("analysis", config["analysis"], [None, *ANALYSES])
        cells = [points.cell(composer, point) for point in swept]
        if config["replay"] is not None:
            return _replay(cells, config["replay"])
        config |= {key: given.names(key) for key in ("rows", "columns") if key in given.text}
        out = Path(
            given.text.get("out") or config["out"] or f"results/{first.names.get('experiment', 'run')}"
        )
        out = out.expanduser()
        goal = Goal(config["replications"], config["precision"])
        local = Local(config["jobs"])
        backend = (
            local if first.names["backend"] == "local" and config["jobs"] else points.part(first, "backend")
        )
        metrics = points.metrics(composer, given.names("metric"), for_metrics)
        if "metric" in first.names and not metrics:
            metrics = {first.names["metric"]: points.part(first, "metric")}
        layout = Layout(_listed(config["rows"]), _listed(config["columns"]))
        plans = prepare(cells)
        layout.check([plan.manifest for plan in plans])
        check_baseline([plan.manifest for plan in plans], config["baseline"])
        for plan in plans:
            check_metrics(plan.manifest.truth, metrics)
        experiment = [item for item in first.command if item.startswith("experiment=")]
        launcher = launch(composer, [*experiment, *for_hydra], out)
        work = open_work(plans, out, goal)
        computed = launcher(work, goal, config["jobs"]) if launcher else 0
    computed += complete(work, goal, backend)
    results = Results([item.stored for item in work], metrics)
    status = show(results, publish(results, out, layout, config["baseline"]))
    stored = sum(cell.replications for cell in results.cells)
    print(
        f"{computed:,} replications computed and {stored - computed:,} reused, "
        f"in {time.perf_counter() - started:.1f} s. Tables and figures are in {out}"
    )
    return status


def _replay(cells: Sequence[Cell], replication: int) -> int:
    if len(cells) > 1:
        raise InputError(
            f"replay= needs one cell, not {len(cells)}; for example {' '.join(cells[0].command)}"
        )
    check_whole("replay", replication, 0)
    prepare(cells)
    try:
        row = replay(cells[0], replication)
    except (Exception, SystemExit):
        traceback.print_exc(file=sys.stderr)
        return 1
    print(f"Replication {replication} succeeded, with alpha = {row['alpha']:g}.")
    return 0
