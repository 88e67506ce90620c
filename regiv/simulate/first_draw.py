"""What is learnt from a design before any cell on it is run: its truth, and one of its samples."""

import contextlib
import dataclasses
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np

from regiv.core.features import Offers, Operator
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import InputError, describe_error, place_of
from regiv.inference.estimate_checks import BUILT_IN_NAMES
from regiv.simulate.cell_settings import CellSettings
from regiv.simulate.execution.deaths import Died
from regiv.simulate.execution.payload import Payload, copy_of
from regiv.simulate.first_success import PATIENCE, Success, first_successes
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
        stated = _stated_truth(cell.name, self.design) if hasattr(self.design, "truth") else None
        self._samples = Samples(self.design, cell.n, cell.stream_key, stated)
        # With the design as it is before it has drawn anything.
        unused = copy_of(self._samples)
        start = time.perf_counter()
        self._drawn = self._first_success(self._samples.draw_by_itself, None)
        self.seconds = time.perf_counter() - start
        sample, own = self._drawn.result if self._drawn else (None, None)
        self.truth = stated or own or self._refuse_for_lack_of_a_truth()
        if taken := self.truth.functionals.keys() & BUILT_IN_NAMES:
            raise InputError(f"{cell.name}: a functional may not be named {min(taken)}; rename it")
        self.samples = Payload(dataclasses.replace(unused, truth=self.truth))
        self.sample, self.fingerprint = sample or _NO_SAMPLE, fingerprint(sample, own or self.truth)
        self._offers: dict[tuple[type, str], Offers] = {}

    def _refuse_for_lack_of_a_truth(self) -> NoReturn:
        if not self._drawn:
            with _naming_the_error(self._name, "sample()"):
                self._samples.draw_by_itself(min(set(range(PATIENCE)) - {step[0] for step in self._fatal}))
        raise InputError(
            f"{self._name} gives no truth; return regiv.Sample(...), regiv.Truth(...), or give a class the "
            "method truth(). A study of tests alone has an empty regiv.Truth()"
        )

    def offers(self, operator: Operator, grid: Array) -> Offers:
        def on(replication: int) -> Offers:
            is_drawn = self._drawn and self._drawn.replication == replication
            sample = self.sample.copy() if is_drawn else self._samples.draw_by_itself(replication).sample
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


@contextlib.contextmanager
def _naming_the_error(name: str, method: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        place = next((own for own in frames[::-1] if "site-packages" not in own.filename), frames[-1])
        raise InputError(f"{name}: {method} raised {describe_error(error)} ({place_of(place)})") from error


def _stated_truth(name: str, design: Any) -> Truth:
    with _naming_the_error(name, "truth()"):
        truth = design.truth()
    if not isinstance(truth, Truth):
        raise InputError(
            f"{name}: truth() returned {type(truth).__name__}; expected regiv.Truth(grid=, phi=)"
        )
    return truth.copy()
