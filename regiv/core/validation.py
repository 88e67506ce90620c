"""The errors that users see, and the checks of settings."""

import dataclasses
import difflib
import math
from collections.abc import Iterable
from numbers import Real
from traceback import FrameSummary
from typing import Any


class InputError(ValueError):
    """Something the user gave is wrong. The message names the value and the remedy, in one line."""


class NoBuiltInEstimator(InputError):
    """The data are sound, but only an estimator of the user's own can take them."""


class RunStopped(RuntimeError):
    """The machine, not the input, ended a run. What was finished is stored."""


def describe_error(error: BaseException) -> str:
    """One short line that can be stored, for an error or a warning."""
    try:
        message = str(error)
    except Exception:
        message = "(its __str__ raised)"
    line = " ".join(f"{type(error).__name__}: {message}".split())
    # UTF-8 has no code for a surrogate, which is how Python reads an undecodable byte of a file's name.
    return line.encode(errors="backslashreplace").decode()[:300]


def place_of(frame: FrameSummary) -> str:
    """A script's or a notebook's function has lost its file on its way to a worker."""
    return f"{frame.name if frame.filename.startswith('<') else frame.filename}, line {frame.lineno}"


def when_set(default: Any) -> Any:
    """A dataclass's setting that enters identities and random streams only where it is not this default."""
    return dataclasses.field(default=default, metadata={"neutral": True})


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def check_whole(
    name: str, value: float, minimum: int, maximum: float = math.inf, *, infinite: bool = False
) -> None:
    if infinite and value == math.inf:
        return
    if not (_is_number(value) and minimum <= value <= maximum and float(value).is_integer()):
        expected = f"of at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum:,}"
        raise InputError(
            f"{name}={value!r}: expected a whole number {expected}{', or inf' if infinite else ''}"
        )


def check_number(
    name: str, value: float, low: float = -math.inf, high: float = math.inf, *, closed: bool = False
) -> None:
    """Require a finite number between the bounds, which it may equal if `closed`."""
    if (
        _is_number(value)
        and math.isfinite(value)
        and (low <= value <= high if closed else low < value < high)
    ):
        return
    above, below = ("at least", "at most") if closed else ("above", "below")
    bounds = [f" {word} {bound:g}" for word, bound in [(above, low), (below, high)] if math.isfinite(bound)]
    raise InputError(f"{name}={value!r}: expected a finite number{' and'.join(bounds)}")


def check_positive(name: str, value: float | None) -> None:
    """Require a positive number, or None for a setting that is left to its default."""
    if value is not None:
        check_number(name, value, 0)


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"{name}={value!r}: expected one of {', '.join(map(str, allowed))}")


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else a list of them."""
    names = list(known)
    if nearest := difflib.get_close_matches(word, names, n=1):
        return f"did you mean {nearest[0]}?"
    if not names:
        return "there are none"
    return f"choose from {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}"
