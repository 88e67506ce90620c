"""Hands the unfinished cells on each design and n to Slurm as one job, through submitit."""

import contextlib
import importlib.util
import logging
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from regiv.core.validation import InputError, RunStopped
from regiv.options.composing import Composer, quoted
from regiv.simulate.execution.backends import Local
from regiv.simulate.execution.sources import Source
from regiv.simulate.execution.workers import Workers
from regiv.simulate.runner import Goal, complete
from regiv.simulate.work import Work, on_the_same_samples

Launcher = Callable[[Workers, Sequence[Work], Goal, int | None], int]

# The settings that submitit takes for any cluster; the others are Slurm's own.
_GENERAL = (
    "timeout_min",
    "cpus_per_task",
    "gpus_per_node",
    "tasks_per_node",
    "mem_gb",
    "nodes",
    "name",
    "stderr_to_stdout",
)
# These would start copies of a job, which all do the same work.
_COPIES = ("tasks_per_node", "nodes", "ntasks", "ntasks_per_node")
_USUAL_ARRAY_SIZE = 1001
_LONGEST_PAUSE = 30


@dataclass(frozen=True)
class _Job:
    goal: Goal
    cores: int
    sources: Mapping[str, Source]

    def __call__(self, work: Sequence[Work]) -> int:
        before = sum(item.computed for item in work)
        with self.goal.workers(self.sources) as workers:
            complete(workers, work, self.goal, Local(self.cores))
        return sum(item.computed for item in work) - before

    def checkpoint(self, work: Sequence[Work]) -> Any:
        """What submitit requeues after a preemption or, given `max_num_timeout`, a time limit."""
        import submitit

        return submitit.helpers.DelayedSubmission(self, work)


def _slurm(*command: str) -> str | None:
    """None where Slurm does not answer."""
    # A user's defaults for these commands, such as SQUEUE_STATES, would hide jobs from them.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
    answer = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    return None if answer.returncode else answer.stdout


def _largest_array() -> int:
    settings = _slurm("scontrol", "show", "config") or ""
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", settings)
    return max(min(map(int, limits), default=_USUAL_ARRAY_SIZE), 1)


def _wait(jobs: Sequence[Any], on_slurm: bool, leaving: int = 0) -> None:
    """Until no more than `leaving` of them are still to end.

    Not submitit's wait, which needs Slurm's accounting to notice a job that died without a word.
    """
    started = time.monotonic()
    while len(waiting := [job for job in jobs if not job.paths.result_pickle.exists()]) > leaving:
        if not on_slurm:
            waiting = [job for job in waiting if not job.done()]
        elif (
            queue := _slurm("squeue", "--me", "--all", "--noheader", "--array", "--format=%i %A")
        ) is not None:
            queued = set(queue.split())
            waiting = [job for job in waiting if job.job_id in queued]
        if len(waiting) <= leaving:
            return
        time.sleep(min(0.2 + (time.monotonic() - started) / 20, _LONGEST_PAUSE))


def _computed(job: Any) -> int | None:
    """None for a job that did not finish."""
    with contextlib.suppress(Exception):
        return int(job.result()) if job.paths.result_pickle.exists() else None
    return None


def _run_jobs(
    cluster: str, settings: dict[str, Any], pending: Sequence[Sequence[Work]], job: _Job, at_once: int
) -> int:
    import submitit

    logging.getLogger("submitit").setLevel(logging.CRITICAL)
    on_slurm, folder = cluster == "slurm", settings.pop("submitit_folder")
    requeues = {"slurm_max_num_timeout": settings.pop("max_num_timeout")} if on_slurm else {}
    executor = submitit.AutoExecutor(folder, cluster, **requeues)
    named = {key if key in _GENERAL else f"{cluster}_{key}": value for key, value in settings.items()}
    size = _largest_array() if on_slurm else 1
    jobs: list[Any] = []
    try:
        executor.update_parameters(**{key: value for key, value in named.items() if value is not None})
        for start in range(0, len(pending), size):
            _wait(jobs, on_slurm, leaving=at_once - 1)
            jobs += executor.map_array(job, pending[start : start + size])
        _wait(jobs, on_slurm)
    except BaseException as error:
        if on_slurm and jobs:
            _slurm("scancel", *dict.fromkeys(item.job_id.partition("_")[0] for item in jobs))
        for item in () if on_slurm else jobs:
            item.cancel(check=False)
        if isinstance(error, Exception):
            raise InputError(f"the jobs could not be submitted: {str(error)[:300]}") from None
        raise
    counts = list(map(_computed, jobs))
    if unfinished := counts.count(None):
        raise RunStopped(
            f"{unfinished} of {len(jobs)} jobs did not finish, as at a time limit; their logs are under "
            f"{folder.removesuffix('/%j')}"
        )
    return sum(filter(None, counts))


def _check_one_task(settings: dict[str, Any]) -> None:
    for prefix, own in [("", settings), ("additional_parameters.", settings.get("additional_parameters"))]:
        for key, value in (own or {}).items():
            if key.replace("-", "_") in _COPIES and value not in (None, 1, "1"):
                raise InputError(
                    f"hydra.launcher.{prefix}{key}={value}: a job is one task on one node; give it more "
                    "workers with hydra.launcher.cpus_per_task, or use backend=dask across nodes"
                )


def launch(composer: Composer, overrides: Sequence[str], out: Path) -> Launcher | None:
    """None where Hydra's basic launcher is chosen: the cells then share this machine's workers."""
    for item in overrides:
        if item.startswith("hydra") and not item.startswith(("hydra/launcher=", "hydra.launcher.")):
            raise InputError(
                f"{item}: of Hydra's own settings only hydra/launcher and hydra.launcher.* apply"
            )
        if item.startswith("hydra/launcher=submitit") and not importlib.util.find_spec("submitit"):
            raise InputError(f"{item} needs submitit; install regiv with its extra [slurm]")
    # An entry of one of the launcher's dictionaries is new, as Hydra sees it.
    overrides = [f"++{item}" if item.partition("=")[0].count(".") > 2 else item for item in overrides]
    if (name := composer.compose(overrides).hydra.runtime.choices["hydra/launcher"]) == "basic":
        return None
    logs = quoted(str(out.resolve() / "launcher"))
    settings = composer.launcher([*overrides, f"hydra.sweep.dir={logs}"])
    clusters = {"SlurmLauncher": "slurm", "LocalLauncher": "local"}
    if (cluster := clusters.get(settings.pop("_target_").rpartition(".")[2])) is None:
        raise InputError(
            f"hydra/launcher={name}: expected submitit_slurm or submitit_local; or use backend=dask"
        )
    _check_one_task(settings)
    if cluster == "slurm" and not shutil.which("sbatch"):
        raise InputError(f"hydra/launcher={name} needs Slurm, and there is no sbatch on this machine")

    def run_jobs(workers: Workers, work: Sequence[Work], goal: Goal, jobs: int | None) -> int:
        workers.rest()
        unfinished = [item for item in work if item.missing() or goal.precision]
        pending = [[unfinished[cell] for cell in cells] for cells in on_the_same_samples(unfinished)]
        # A job must keep to the cores that it was given, not those that its node has.
        cores = settings.get("cpus_per_task") or 1
        if cluster == "slurm":
            cores, at_once = jobs or cores, len(pending)
        else:
            # This machine has no queue, and submitit starts whatever it is given at once.
            allowed = int(jobs) if jobs and jobs > 0 else joblib.cpu_count()
            cores = min(cores, allowed)
            at_once = allowed // cores
        return (
            _run_jobs(cluster, dict(settings), pending, _Job(goal, cores, workers.sources), at_once)
            if pending
            else 0
        )

    return run_jobs
