"""A plain function or another library's object, with its settings, in the place of a class of the user's.

Identity, names and workers treat `func` as they treat a part's class, and `settings` as its attributes.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from regiv.core.validation import InputError, suggest

_BY_POSITION = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_COLLECTING = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Adapter:
    func: Any
    settings: dict[str, Any]
    takes_any_setting = False

    @property
    def origin(self) -> Any:
        """The function or the class that defines it."""
        return self.func

    @property
    def label(self) -> str:
        """What tables call it."""
        return str(self.origin.__name__).strip("<>")

    def label_apart_from(self, settings: Mapping[str, Any]) -> str:
        """For a sweep of these settings, which tables show by themselves."""
        return self.label

    def replace(self, settings: Mapping[str, Any]) -> Self:
        raise NotImplementedError


def origin_of(part: object) -> Any:
    return part.origin if isinstance(part, Adapter) else type(part)


def name_of(part: object) -> str:
    return part.label if isinstance(part, Adapter) else type(part).__name__


def is_function(part: object) -> bool:
    """Also one that is decorated, or given settings by `functools.partial`."""
    bare = part.func if isinstance(part, functools.partial) else part
    return callable(bare) and hasattr(bare, "__qualname__") and not isinstance(bare, type)


class FunctionAdapter(Adapter):
    """The function's first parameters are the `arguments` that regiv passes, and the rest its settings."""

    group: ClassVar[str]
    arguments: ClassVar[tuple[str, ...]]
    options: ClassVar[tuple[str, ...]]
    """The optional members of such a class, which a function may have as its attributes."""

    def __init__(self, function: Callable[..., Any], settings: Mapping[str, Any] | None = None) -> None:
        given, holders = dict(settings or {}), [function]
        if isinstance(function, functools.partial):
            if function.args:
                raise InputError(f"{self.group}: give functools.partial its settings by keyword")
            given, function = function.keywords | given, function.func
        self.func, self.settings = function, {}
        for holder in [function, *holders]:
            vars(self).update({name: getattr(holder, name) for name in self.options if hasattr(holder, name)})
        parameters = self._further_parameters()
        self.takes_any_setting = any(own.kind is own.VAR_KEYWORD for own in parameters)
        self.settings = {own.name: own.default for own in parameters if own.kind not in _COLLECTING}
        for name in given:
            if not (name in self.settings or self.takes_any_setting):
                remedy = suggest(name, self.settings)
                raise InputError(f"{self.group}.{name} is not a setting of {self._name}; {remedy}")
        self.settings |= given

    @property
    def _name(self) -> str:
        return f"{self.group}={self.label}"

    def _further_parameters(self) -> list[inspect.Parameter]:
        parameters = list(inspect.signature(self.func).parameters.values())
        if parameters and parameters[0].kind is inspect.Parameter.VAR_POSITIONAL:
            return parameters
        passed = [
            own
            for own, usual in zip(parameters, self.arguments, strict=False)
            if own.kind in _BY_POSITION and (own.default is own.empty or own.name == usual)
        ]
        if len(passed) < len(self.arguments):
            raise InputError(f"{self._name} must take ({', '.join(self.arguments)}), and then any settings")
        return parameters[len(passed) :]

    def check_complete(self) -> None:
        for name, value in self.settings.items():
            if value is inspect.Parameter.empty:
                raise InputError(f"{self._name} needs a value for {self.group}.{name}=")

    def replace(self, settings: Mapping[str, Any]) -> Self:
        changed = type(self)(self.func, {**self.settings, **settings})
        vars(changed).update({name: vars(self)[name] for name in self.options if name in vars(self)})
        return changed


class FunctionDesign(FunctionAdapter):
    group, arguments = "dgp", ("n", "rng")
    options = ("default_operator", "max_n", "roughness", "theory")

    def sample(self, n: int, rng: np.random.Generator) -> Any:
        return self.func(n, rng, **self.settings)


def as_design(part: Any) -> Any:
    """Anything but a function is left as it is."""
    return FunctionDesign(part) if is_function(part) else part
