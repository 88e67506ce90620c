"""The self-contained page of a study."""

import base64
import datetime
import shlex
from collections.abc import Mapping, Sequence

from regiv.reporting.tables.table import Table
from regiv.results.labels import label, labels, shared, show
from regiv.results.results import Results
from regiv.results.store.manifest import NOT_REPEATABLE, Manifest


def replay_command(manifest: Manifest, replication: int) -> str:
    if not manifest.command:
        return f"regiv.replay(cell, {replication})"
    return shlex.join(["regiv", "run", *manifest.command, f"replay={replication}"])


def report_page(results: Results, tables: Sequence[Table], images: Mapping[str, bytes]) -> str:
    import jinja2

    cells = results.cells
    manifests = [cell.manifest for cell in cells]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("regiv.reporting", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("page.html.jinja").render(
        title=label(manifests[0], shared(manifests)),
        failed=results.failed,
        cells=list(zip(labels(manifests), cells, strict=True)),
        tables=tables,
        figures={
            name.replace("_", " ").capitalize(): base64.b64encode(image).decode()
            for name, image in images.items()
        },
        show=show,
        not_repeatable=NOT_REPEATABLE,
        replay=replay_command,
        date=lambda seconds: f"{datetime.datetime.fromtimestamp(seconds, datetime.UTC):%Y-%m-%d %H:%M} UTC",
    )
