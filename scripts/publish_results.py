"""Sets up, then remakes every table and figure under results/. It takes about half an hour on two cores."""

import sys

from environment import run_module, set_up

EXPERIMENTS = [
    "paper",
    "tuning_rules",
    "limit_laws",
    "extreme",
    "rates",
    "kernel_rates",
    "severe",
    "coverage",
    "identified_set",
    "auto_against_best",
    "bands",
    "dependence",
    "stress",
    "stress roughness=design estimator=guided out=results/stress_bounded",
    "held_out",
    "hidden",
    "held_out_hidden",
    "held_out_regressors",
    "held_out_instruments",
    "benchmarks",
    "misleading",
    "diagnostics",
    "shapes",
]

set_up()
for experiment in EXPERIMENTS:
    if status := run_module("regiv", "run", *f"experiment={experiment}".split()):
        sys.exit(status)
