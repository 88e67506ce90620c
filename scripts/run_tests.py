"""Sets up, then runs the tests. Arguments go to pytest."""

import sys

from environment import run_module, set_up

set_up("[test]")
sys.exit(
    run_module(
        "pytest", "--quiet", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *sys.argv[1:]
    )
)
