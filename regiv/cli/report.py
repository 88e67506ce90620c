"""Makes tables, figures and one self-contained report.html from stored replications. Nothing is rerun.

examples:
  regiv report results/run
  regiv report results/run rows=[estimator] columns=[dgp.J]
  regiv report from_laptop from_cluster out=together

settings:
  out=DIR                        by default the first folder
  rows=[...] columns=[...]       any settings that vary
  replications=N                 use only the first so many
  baseline={estimator:cutoff}    what the paired differences are taken from
  metric=[NAME]                  metrics of your own, computed from the stored curves
  superseded=true                include cells that were computed before their code changed"""

from collections.abc import Sequence
from pathlib import Path

from regiv.cli import arguments
from regiv.cli.output import show
from regiv.core.validation import InputError, check_choice
from regiv.experiments import points
from regiv.experiments.publish import report
from regiv.options import composing
from regiv.results.results import load


def main(items: Sequence[str]) -> int:
    keys = ("replications", "baseline", "superseded", "metric")
    given = arguments.parse(
        "report", items, __doc__, word="DIR [DIR ...]", text=("out", "rows", "columns", "metric"), keys=keys
    )
    if not given.words:
        raise InputError("which results? Give their folder, as in `regiv report results/run`")
    for_metrics, overrides = points.split(given.overrides, "metric.", "metric/")
    with composing.session() as composer:
        settings = composer.single_values(overrides)
        metrics = points.metrics(composer, given.names("metric"), for_metrics)
    superseded = settings.get("superseded", False)
    check_choice("superseded", superseded, [False, True])
    results = load(
        *given.words, replications=settings.get("replications"), superseded=superseded, metrics=metrics
    )
    out = Path(given.text.get("out", given.words[0])).expanduser()
    columns = given.names("columns") if "columns" in given.text else None
    status = show(
        results,
        report(results, out, rows=given.names("rows"), columns=columns, baseline=settings.get("baseline")),
    )
    print(f"The report is {out / 'report.html'}")
    return status
