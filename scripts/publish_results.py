"""Sets up, then remakes every table and figure under results/. It takes about six minutes on two cores."""

import sys

from environment import run_module, set_up

EXPERIMENTS = [
    "paper",
    "tuning_rules",
    "limit_laws",
    "extreme",
    "rates",
    "coverage",
    "identified_set",
    "auto_against_best",
    "bands",
    "dependence",
]

set_up()
for experiment in EXPERIMENTS:
    if status := run_module("regiv", "run", f"experiment={experiment}"):
        sys.exit(status)
