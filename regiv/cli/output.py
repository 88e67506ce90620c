"""What `run`, `paper` and `report` print."""

import sys
from collections import Counter
from collections.abc import Sequence

from regiv.reporting.html import replay_command
from regiv.reporting.tables.table import Table
from regiv.results.labels import labels
from regiv.results.results import Results

_MOST_ROWS = 80


def show(results: Results, tables: Sequence[Table]) -> int:
    """Returns the exit status."""
    for table in tables:
        print(table._replace(rows=table.rows[:_MOST_ROWS]).text(), flush=True)
        if len(table.rows) > _MOST_ROWS:
            print(f"The files have all {len(table.rows):,} rows.\n")
    warned: Counter[str] = Counter()
    for cell, name in zip(results.cells, labels([cell.manifest for cell in results.cells]), strict=True):
        warned.update(cell.warnings)
        if cell.failures:
            error, times, first = cell.failures[0]
            print(
                f"{name}: {cell.failed:,} of {cell.replications:,} replications failed; "
                f"{times:,} with {error}\n"
                f"  To see its traceback: {replay_command(cell.manifest, first)}",
                file=sys.stderr,
            )
    if warned:
        commonest = max(warned, key=warned.__getitem__)
        print(
            f"{sum(warned.values()):,} replications warned; {warned[commonest]:,} with {commonest}",
            file=sys.stderr,
        )
    return int(results.failed > 0)
