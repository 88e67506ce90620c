"""The `regiv` command: picks the subcommand, and turns errors into one line and an exit status."""

import atexit
import gc
import importlib
import importlib.metadata
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType

from regiv.cli.arguments import help_of
from regiv.core.validation import InputError, RunStopped, suggest

COMMANDS = {
    "paper": "reproduce the paper's Table 1 and Figure 1",
    "run": "run a cell, a sweep (-m) or an experiment; run it again to resume or extend it",
    "report": "tables, figures and report.html from stored replications",
    "verify": "recompute stored replications, and say whether they agree",
    "list": "every design, estimator, tuning rule and experiment, yours included",
    "check": "is a design well formed?",
    "sample": "write one replication's data",
    "fit": "fit the estimator to a file of your own",
}
_KEPT = "Finished replications are stored; the same command resumes"


def _usage() -> str:
    commands = "\n".join(f"  {name:8}{purpose}" for name, purpose in COMMANDS.items())
    return (
        "usage: regiv COMMAND [key=value ...]\n\n"
        "Monte Carlo studies and regularised estimation for linear models that may not be identified.\n\n"
        f"{commands}\n\n`regiv COMMAND --help` gives its settings and examples."
    )


def _terminate(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt(number)


def _stop(message: object, status: int) -> int:
    print("regiv:", " ".join(str(message).split()), file=sys.stderr)
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help", "help", "--version"):
        print(f"regiv {importlib.metadata.version('regiv')}" if command == "--version" else _usage())
        return 0
    if command not in COMMANDS:
        return _stop(f"there is no command {command!r}; {suggest(command, COMMANDS)}", 2)
    if {"-h", "--help"} & set(rest):
        print(help_of(command), end="")
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column's name may have letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("regiv").handlers = [logging.StreamHandler()]
    logging.getLogger("regiv").propagate = False
    signal.signal(signal.SIGTERM, _terminate)
    resumes = f" {_KEPT}." if command in ("run", "paper") else ""
    if command != "fit":
        # A study uses one BLAS thread in each process. Any others would only spin as they start.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Arrow's own allocator takes fresh pages for what the system's would reuse.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        # Imports make many objects and no garbage; not scanning them saves a fifth of the start-up.
        atexit.register(gc.freeze)
        gc.disable()
        module = importlib.import_module(f"regiv.cli.{command}")
        gc.freeze()
        gc.enable()
        # Cached bytecode can outlive an edit made within the same second, and it litters the user's folder.
        sys.dont_write_bytecode = True
        return int(module.main(rest))
    except InputError as error:
        return _stop(error, 2)
    except KeyboardInterrupt as interrupt:
        return _stop(f"interrupted.{resumes}", 128 + (interrupt.args or [signal.SIGINT])[0])
    except BrokenPipeError:
        return 128 + 13
    except (OSError, MemoryError, RunStopped) as error:
        return _stop(f"stopped: {str(error) or 'out of memory'}.{resumes}", 3)
