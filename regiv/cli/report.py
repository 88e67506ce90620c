"""Makes tables, figures and one self-contained report.html from stored replications. Nothing is refitted.

examples:
  regiv report results/run
  regiv report results/run rows=estimator columns=dgp.J 'show=[l2,linf]' digits=3 best=true
  regiv report results/run 'plot={x:n,y:l2,by:estimator}'
  regiv report results/run results/paper out=together

what to read:
  out=DIR                        by default the first folder
  replications=N                 use only the first so many
  superseded=true                include cells that were computed before their code changed
  metric=[NAME] exhibit=[NAME]   metrics, tables and figures of your own

what to show (by default as the experiment that was run said; experiment=NAME reads its file afresh):
  where={dgp:sine,n:[100,500]}   the cells
  show=[l2,coverage]             the metrics, as summary.csv names them; also seconds
  rows=[...] columns=[...]       the settings that lay out tables and panels
  digits=3  best=true  mcse=beside|below|none  caption=TEXT
  labels={l2:MISE}               words or $maths$ for settings, values and metrics; quote as {l2:"Error (L2)"}
  baseline={estimator:cutoff}    what the paired differences and the ratios are taken from
  relative=true                  errors and widths as ratios to the baseline's
  published=FILE.csv             others' figures, beside your own
  size_at={dgp.beta:0}           where the null holds, for size-adjusted power
  plot={x:n,y:l2,by:estimator}   with kind: line, box, density, power or curves; log: x, y, xy or none

In a shell, quote any setting that has brackets or braces."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from regiv.cli import arguments
from regiv.cli.output import show
from regiv.core.validation import InputError, check_choice
from regiv.experiments import sweep_points
from regiv.experiments.load import load
from regiv.experiments.publish import report
from regiv.options import composing
from regiv.reporting.presentation import SETTINGS

_KEYS = ("replications", "superseded", "metric", "exhibit", "experiment", *SETTINGS)


def _nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    """plot.x=n is plot={x:n}."""
    nested = {key: value for key, value in settings.items() if "." not in key}
    for key in settings.keys() - nested.keys():
        outer, _, inner = key.partition(".")
        nested[outer] = {**(nested.get(outer) or {}), inner: settings[key]}
    return nested


def main(items: Sequence[str]) -> int:
    given = arguments.parse("report", items, text=arguments.OF_A_STUDY, keys=_KEYS)
    if not given.words:
        raise InputError("which results? Give their folder, as in `regiv report results/run`")
    with composing.session() as composer:
        settings = _nested(composer.single_values(sweep_points.of_cells(given.overrides)))
        settings |= given.of_the_study()
        exhibits = settings.pop("exhibit", [])
        if experiment := settings.pop("experiment", None):
            settings = dict.fromkeys(SETTINGS) | composer.of_experiment(experiment, SETTINGS) | settings
            chosen = composer.compose([f"experiment={experiment}"]).hydra.runtime.choices.get("exhibit")
            if chosen:
                exhibits.append(chosen)
        metrics = sweep_points.several(composer, "metric", settings.pop("metric", []), given.overrides)
        makers = sweep_points.several(composer, "exhibit", exhibits, given.overrides)
    superseded, replications = settings.pop("superseded", False), settings.pop("replications", None)
    check_choice("superseded", superseded, [False, True])
    out = Path(settings.pop("out", given.words[0])).expanduser()
    results = load(*given.words, replications=replications, superseded=superseded, metrics=metrics)
    status = show(results, report(results, out, exhibit=makers, **settings))
    print(f"The report is {out / 'report.html'}")
    return status
