"""What is learnt from a design before any cell on it is run: its truth, and one of its samples."""

import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from regiv.core.features import Offers, Operator
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Design, Truth
from regiv.core.validation import InputError, describe_error
from regiv.inference.estimate_checks import BUILT_IN_NAMES
from regiv.simulate.cell_settings import CellSettings
from regiv.simulate.execution.deaths import Died
from regiv.simulate.execution.payload import Payload, copy_of
from regiv.simulate.first_success import Success, first_successes
from regiv.simulate.identity.fingerprint import fingerprint
from regiv.simulate.identity.settings import describe, digest
from regiv.simulate.replicate import python_signal_handlers, reraise_unless_a_failure
from regiv.simulate.samples import Samples
from regiv.simulate.steps import Report, Step

Result = TypeVar("Result")

# Stands in for the data of a design that never draws any, so that its cells can record their failures.
_NO_SAMPLE = Sample(y=np.zeros(2), z=np.zeros(2))


class FirstDraw:
    """Works on copies, as code may change its own objects. `fatal` has the steps known to end a process."""

    def __init__(self, cell: CellSettings, report: Report, fatal: Mapping[Step, str]) -> None:
        self._name, self._report, self._fatal = cell.name, report, fatal
        self.design = copy_of(cell.design)
        self.truth = _truth(cell.name, self.design)
        self._samples = Samples(self.design, cell.n, cell.stream_key, self.truth.quadrature)
        self.samples = Payload(self._samples)
        start = time.perf_counter()
        self._drawn = self._first_success(self._samples.draw_by_itself, None)
        self.seconds = time.perf_counter() - start
        sample = self._drawn.result if self._drawn else None
        self.sample, self.fingerprint = sample or _NO_SAMPLE, fingerprint(sample, self.truth)
        self._offers: dict[tuple[type, str], Offers] = {}

    def offers(self, operator: Operator, grid: Array) -> Offers:
        def on(replication: int) -> Offers:
            is_drawn = self._drawn and self._drawn.replication == replication
            sample = self.sample.copy() if is_drawn else self._samples.draw_by_itself(replication)
            return copy_of(operator).features(sample, grid.copy()).offers

        if (key := (type(operator), digest([describe(operator), len(grid)]))) not in self._offers:
            found = self._first_success(on, 0) if self._drawn else None
            self._offers[key] = found.result if found else Offers()
        return self._offers[key]

    def _first_success(self, function: Callable[[int], Result], cell: int | None) -> Success[Result] | None:
        def attempt(_: list[int], replication: int) -> list[Result | InputError | Died | None]:
            if cause := self._fatal.get(step := Step(replication, cell)):
                return [Died(cause, step)]
            self._report(*step)
            return [_quietly(function, replication)]

        (success,) = first_successes([self._name], attempt)
        self._report(None, None)
        return success


def _quietly(function: Callable[[int], Result], replication: int) -> Result | InputError | None:
    handlers = python_signal_handlers()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(replication)
        except InputError as error:
            return error
        except (Exception, SystemExit) as error:
            reraise_unless_a_failure(error, handlers)
            return None


def _truth(name: str, design: Design) -> Truth:
    try:
        truth = design.truth()
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(
            f"{name}: truth() raised {describe_error(error)} ({place.filename}, line {place.lineno})"
        ) from error
    if not isinstance(truth, Truth):
        raise InputError(
            f"{name}: truth() returned {type(truth).__name__}; expected regiv.Truth(grid=, phi=)"
        )
    if taken := truth.functionals.keys() & BUILT_IN_NAMES:
        raise InputError(f"{name}: a functional may not be named {min(taken)}; rename it")
    return truth
