"""Sets up, then runs the tests. `--quick` leaves out the slow ones; other arguments go to pytest."""

import sys

from environment import run_module, set_up

arguments = ["-m=not slow" if argument == "--quick" else argument for argument in sys.argv[1:]]
set_up("[test]")
sys.exit(
    run_module("pytest", "--quiet", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *arguments)
)
