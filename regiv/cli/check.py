"""Checks that a design is well formed: shapes, finite values, use of its rng, and that it can be fitted.

examples:
  regiv check dgp=mine
  regiv check dgp=mine dgp.strength=0.2 n=100 estimator=my_estimator"""

from collections.abc import Sequence

from regiv.cli import arguments
from regiv.experiments import sweep_points
from regiv.options import composing
from regiv.simulate.check import check


def main(items: Sequence[str]) -> int:
    given = arguments.parse("check", items, keys=(*sweep_points.CELL_KEYS, "experiment", "case"))
    with composing.session() as composer:
        cell = sweep_points.single_cell(composer, given.overrides)
    findings = check(cell)
    print(f"dgp={cell.names['dgp']} is well formed:", *findings, sep="\n  ")
    return 0
