"""The ways in which a replication can end its process, and how they are stored."""

import re
import signal

from regiv.simulate.steps import Step


class Died(Exception):
    """`from_outside`: whether the machine, and not the code, may have been the cause."""

    def __init__(self, cause: str, step: Step, from_outside: bool = False) -> None:
        super().__init__(cause)
        self.cause, (self.replication, self.cell), self.from_outside = cause, step, from_outside


class Stalled(Died):
    """It was stopped for holding up other replications, and is to run again after them with no such limit."""

    def __init__(self, seconds: float, step: Step) -> None:
        super().__init__(f"Stalled: it ran for {seconds:.0f} s", step)
        self.seconds = seconds


def timeout_message(seconds: float) -> str:
    return f"Timeout: the replication took more than {seconds:g} s"


def timed_out_before(seconds: float, error: str) -> bool:
    """Whether a stored error is a timeout with a shorter limit than this."""
    limit = re.fullmatch(timeout_message(0).replace("0", "(.+)"), error)
    return limit is not None and float(limit[1]) < float(f"{seconds:g}")


def out_of_memory(step: Step) -> Died:
    return Died("MemoryError: the replication ran out of memory", step, from_outside=True)


def crash(status: int, step: Step) -> Died:
    """From a process's exit status, which is negative for a signal."""
    if status >= 0:
        return Died(f"Crash: the replication ended its process, with status {status}", step)
    name = signal.Signals(-status).name
    if name == "SIGKILL":
        return Died("Crash: the process was killed, most likely for lack of memory", step, from_outside=True)
    # Nobody's code asks for these.
    is_the_machines = name in ("SIGTERM", "SIGHUP", "SIGXCPU")
    return Died(f"Crash: the process ended with {name}", Step(None, step.cell) if is_the_machines else step)


def cannot_be_repeated(error: str | None) -> bool:
    """Whether a stored error is one that regiv recorded from outside the replication."""
    return (error or "").startswith(("Timeout: the ", "Crash: the ", "MemoryError: the ", "Copies: the "))
