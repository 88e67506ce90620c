"""Reproduces Table 1 and Figure 1 of Babii and Florens, and sets the table beside the published values.

examples:
  regiv paper
  regiv paper tuning=auto out=results/paper_auto

settings (any other of `regiv run` works too):
  replications=5000  seed=1  jobs=N  out=results/paper
  tuning=residual      among 21 values of alpha from 0.01 to 1; also auto, loo, rate or fixed

Writes table1.csv, table1.md, table1.tex, figure1.pdf and figure1.png."""

from collections.abc import Sequence

from regiv.cli import arguments
from regiv.cli.run import run


def main(items: Sequence[str]) -> int:
    return run(arguments.parse("paper", ["experiment=paper", *items], text=arguments.OF_A_STUDY))
