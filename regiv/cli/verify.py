"""Recomputes stored replications with the code that is here, and says whether they agree.

examples:
  regiv verify results/paper
  regiv verify results/run replications=all

Run it where the study was run, beside its conf/ and its modules. Unlike `regiv report`, it runs them.

settings: replications=5     how many of each cell, spread over those stored; or all

Exit status: 0 if every cell agrees, 1 if one differs or cannot be rebuilt."""

import math
from collections.abc import Sequence

from regiv.cli import arguments
from regiv.core.validation import InputError
from regiv.experiments.verify import verify


def main(items: Sequence[str]) -> int:
    given = arguments.parse("verify", items, text=("replications",), keys=())
    if len(given.words) != 1:
        raise InputError("which results? Give one folder, as in `regiv verify results/run`")
    count = given.text.get("replications", "5")
    if count != "all" and not count.isdecimal():
        raise InputError(f"replications={count}: expected a whole number, or all")
    verdicts = verify(given.words[0], replications=math.inf if count == "all" else int(count))
    for verdict in verdicts:
        print(f"{verdict.name}: {verdict.finding}")
    changes = list(dict.fromkeys(change for verdict in verdicts for change in verdict.changes))
    print(f"Not as when they were stored: {'; '.join(changes)}" if changes else "No version differs.")
    agreeing = sum(verdict.agrees for verdict in verdicts)
    print(f"{agreeing} of {len(verdicts)} cells agree.")
    return int(agreeing < len(verdicts))
