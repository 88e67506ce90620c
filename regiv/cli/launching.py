"""Hands cells to one of Hydra's launchers, such as submitit's for Slurm: one job for each unfinished cell."""

import functools
import importlib.util
from collections.abc import Callable, Sequence
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from regiv.core.validation import InputError, RunStopped
from regiv.options.composing import Composer
from regiv.simulate.backends import Local
from regiv.simulate.runner import Goal, Work, complete

Launcher = Callable[[Sequence[Work], Goal, int | None], int]


def _job(work: Sequence[Work], goal: Goal, jobs: int, config: DictConfig) -> int:
    return complete([work[config.job]], goal, Local(jobs))


def launch(composer: Composer, overrides: Sequence[str], out: Path) -> Launcher | None:
    """None where Hydra's basic launcher is chosen: the cells then share this machine's workers."""
    for item in overrides:
        if not item.startswith(("experiment=", "hydra/launcher=", "hydra.launcher.")):
            raise InputError(
                f"{item}: of Hydra's own settings only hydra/launcher and hydra.launcher.* apply"
            )
        if item.startswith("hydra/launcher=submitit") and not importlib.util.find_spec("submitit"):
            raise InputError(f"{item} needs submitit; install regiv with its extra [slurm]")
    if composer.compose(overrides).hydra.runtime.choices["hydra/launcher"] == "basic":
        return None
    logs = QuotedString(str(out.resolve() / "launcher"), Quote.single).with_quotes()
    config = composer.compose([*overrides, f"hydra.sweep.dir={logs}", "hydra.output_subdir=null"])

    def run_jobs(work: Sequence[Work], goal: Goal, jobs: int | None) -> int:
        pending = [item for item in work if item.missing() or goal.precision]
        if not pending:
            return 0
        # A job must keep to the cores that it was given, not those that its node has.
        cores = jobs or config.hydra.launcher.get("cpus_per_task") or 1
        context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(
            context, functools.partial(_job, pending, goal, cores), config
        )
        try:
            returns = launcher.launch([[f"+job={index}"] for index in range(len(pending))], 0)
            return sum(job.return_value for job in returns)
        except Exception as error:
            raise RunStopped(
                f"a launched job failed ({str(error)[:200]}); its log is under {out / 'launcher'}"
            ) from None

    return run_jobs
