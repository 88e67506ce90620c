"""Sets up, then runs the tests but those that start many processes.

`--quick` leaves out all the slow ones, and `--all` none. Other arguments go to pytest.
"""

import sys

from environment import run_module, set_up

TIERS = {"--quick": "-m=not slow and not processes", "--all": "-m="}

arguments = ["-m=not processes", *(TIERS.get(argument, argument) for argument in sys.argv[1:])]
set_up("[test]")
sys.exit(
    run_module("pytest", "--quiet", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *arguments)
)
