"""Sets up, then reproduces the paper. Arguments go to `regiv paper`."""

import sys

from environment import run_module, set_up

set_up()
sys.exit(run_module("regiv", "paper", *sys.argv[1:]))
