"""What is learnt from a design before any cell on it is run: its truth, and one of its samples."""

import functools
import math
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from regiv.core.features import Offers, Operator
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.truth import Design, Truth
from regiv.core.validation import InputError, describe_error
from regiv.inference.estimate_checks import BUILT_IN_NAMES
from regiv.simulate.execution import sandbox
from regiv.simulate.execution.payload import Payload
from regiv.simulate.execution.worker import call
from regiv.simulate.first_success import first_successes
from regiv.simulate.identity.code import Code
from regiv.simulate.identity.fingerprint import fingerprint
from regiv.simulate.identity.settings import describe, digest
from regiv.simulate.replicate import Report, python_signal_handlers, reraise_unless_a_failure
from regiv.simulate.samples import Samples

Result = TypeVar("Result")

# Stands in for the data of a design that never draws any, so that its cells can record their failures.
_NO_SAMPLE = Sample(y=np.zeros(2), z=np.zeros(2))


class FirstDraw:
    """`name` is the design's, for messages. `run` is that of the other payloads, if there are any."""

    def __init__(
        self,
        name: str,
        design: Design,
        n: int,
        key: str,
        run: float | None = None,
        timeout: float | None = None,
    ) -> None:
        self._name, self._run, self._timeout = name, run or time.time(), timeout
        self.code, self.truth = Code([design]), _truth(name, design)
        self.samples = self.payload(Samples(design, n, key, self.truth.quadrature), self.code)
        drawn = self._first_success(Samples.draw_by_itself)
        self.sample, self.fingerprint = drawn or _NO_SAMPLE, fingerprint(drawn, self.truth)
        self._offers: dict[str, Offers] = {}

    def payload(self, content: object, code: Code) -> Payload:
        isolated = sandbox.AVAILABLE and (code.has_users_code or self._timeout is not None)
        return Payload(content, code.sources, self._run, isolated)

    def offers(self, operator: Operator, grid: Array) -> Offers:
        code = Code([operator])
        if (key := digest([describe(operator), code.digests, len(grid)])) not in self._offers:
            found = self._first_success(_offers, self.payload((operator, grid), code))
            self._offers[key] = found or Offers()
        return self._offers[key]

    def _first_success(self, function: Callable[..., Result], *others: Payload) -> Result | None:
        """Of `function(samples, the others' contents, replication)`."""

        def attempt(_: list[int], replication: int) -> list[Result | InputError | sandbox.Died | None]:
            try:
                payloads, limit = [self.samples, *others], self._timeout or math.inf
                return [call(functools.partial(_quietly, function), payloads, replication, [limit])]
            except (InputError, sandbox.Died) as error:
                return [error]

        (success,) = first_successes([self._name], attempt)
        return success.result if success else None


def _offers(samples: Samples, operator_and_grid: tuple[Operator, Array], replication: int) -> Offers:
    operator, grid = operator_and_grid
    return operator.features(samples.draw_by_itself(replication), grid.copy()).offers


def _quietly(
    function: Callable[..., Result], contents: Sequence[Any], replication: int, report: Report
) -> Result | None:
    report(replication, None)
    handlers = python_signal_handlers()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*contents, replication)
        except InputError as error:
            # A user's subclass might not come back from the sandbox.
            raise InputError(str(error)) from None
        except (Exception, SystemExit) as error:
            reraise_unless_a_failure(error, handlers)
            return None


def _truth(name: str, design: Design) -> Truth:
    try:
        truth = design.truth()
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:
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
