"""The self-contained page of a study."""

import base64
import datetime
import shlex
from collections.abc import Sequence

from matplotlib.figure import Figure

from regiv.experiments.analyses.exhibit import Exhibit
from regiv.results.drawing import render
from regiv.results.figures import alpha_figure, error_figure, zipper_figures
from regiv.results.labels import labels, shared, show
from regiv.results.manifest import NOT_REPEATABLE, Manifest
from regiv.results.results import Results


def replay_command(manifest: Manifest, replication: int) -> str:
    if not manifest.command:
        return f"regiv.replay(cell, {replication})"
    return shlex.join(["regiv", "run", *manifest.command, f"replay={replication}"])


def all_figures(results: Results, exhibits: Sequence[Exhibit]) -> dict[str, Figure]:
    own = {name: figure for exhibit in exhibits for name, figure in exhibit.figures.items()}
    return own | error_figure(results.cells) | alpha_figure(results.cells) | zipper_figures(results)


def report_page(results: Results, exhibits: Sequence[Exhibit]) -> str:
    import jinja2

    cells = results.cells
    manifests = [cell.manifest for cell in cells]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("regiv.experiments", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("page.html.jinja").render(
        title=shared(manifests),
        failed=results.failed,
        cells=list(zip(labels(manifests), cells, strict=True)),
        tables=[table for exhibit in exhibits for table in exhibit.tables],
        figures={
            name.replace("_", " ").capitalize(): base64.b64encode(render(figure, "png", 150)).decode()
            for name, figure in all_figures(results, exhibits).items()
        },
        show=show,
        not_repeatable=NOT_REPEATABLE,
        replay=replay_command,
        date=lambda seconds: f"{datetime.datetime.fromtimestamp(seconds, datetime.UTC):%Y-%m-%d %H:%M} UTC",
    )
