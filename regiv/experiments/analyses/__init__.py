"""The tables and figures of named experiments. An experiment picks one with `analysis:`."""

from collections.abc import Callable, Sequence

from regiv.experiments.analyses import (
    benchmarks,
    best_alpha,
    coverage,
    identified_set,
    laws,
    paper,
    rates,
    stress,
)
from regiv.experiments.analyses.exhibit import Exhibit
from regiv.results.results import Results
from regiv.results.summary import CellSummary

ANALYSES: dict[str, Callable[[Results, Sequence[CellSummary]], Exhibit]] = {
    "paper": paper.table_and_figure,
    "tuning_rules": paper.tuning_rules,
    "laws": laws.analyse,
    "rates": rates.analyse,
    "coverage": coverage.analyse,
    "identified_set": identified_set.analyse,
    "best_alpha": best_alpha.analyse,
    "stress": stress.analyse,
    "benchmarks": benchmarks.analyse,
}
