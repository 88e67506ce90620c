"""From a resolved configuration to objects."""

import inspect
import math
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

import hydra.utils
from hydra._internal.utils import _locate

from regiv.core.adapters import FunctionDesign, is_function
from regiv.core.validation import InputError, describe_error, suggest
from regiv.core.waiting import waiting_for
from regiv.options.catalogue import takes
from regiv.pipeline.plain_estimators import FunctionEstimator

_ARGUMENTS: dict[str, list[tuple[str, ...]]] = {
    "dgp": [FunctionDesign.arguments],
    "estimator": [FunctionEstimator.arguments],
    "metric": [("estimate", "sample", "truth"), ("curve", "truth")],
}


def _root_cause(error: BaseException) -> BaseException:
    while error.__cause__ is not None:
        error = error.__cause__
    return error


def _complaint(group: str, name: str, error: BaseException) -> InputError:
    cause = _root_cause(error)
    if isinstance(cause, InputError):
        return cause
    frames = [
        frame for frame in traceback.extract_tb(cause.__traceback__) if not frame.filename.startswith("<")
    ]
    in_users_code = frames and "hydra" not in frames[-1].filename and "importlib" not in frames[-1].filename
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if in_users_code else ""
    return InputError(f"{group}={name} cannot be built: {describe_error(cause)}{place}")


def _target(group: str, name: str, node: Mapping[str, Any]) -> Callable[..., Any]:
    # Only now, so that nothing in the working folder is imported unless an option names it; and last, so
    # that a user's dgp.py or results/ shadows nothing.
    if not str(node["_target_"]).startswith("regiv.") and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        # Not hydra.utils.get_object, which logs a traceback besides raising.
        is_imported = str(node["_target_"]).rpartition(".")[0] in sys.modules
        with nullcontext() if is_imported else waiting_for(lambda: f"the import of {node['_target_']}"):
            target: Callable[..., Any] = _locate(node["_target_"])
    except (Exception, SystemExit) as error:
        raise _complaint(group, name, error) from None
    return target


def _passed_arguments(group: str, target: Callable[..., Any], node: Mapping[str, Any]) -> int:
    """How many of its first parameters regiv passes, if the target is itself the design, estimator or metric.

    Any other function is called with the settings, as a class is, and returns the option's object.
    """
    if group not in _ARGUMENTS or not is_function(target):
        return 0
    names = list(inspect.signature(target).parameters)
    for usual in _ARGUMENTS[group]:
        first = names[: len(usual)]
        is_named_so = len(first) == len(usual) and any(a == b for a, b in zip(first, usual, strict=True))
        if is_named_so and node.keys().isdisjoint(first):
            return len(usual)
    return 0


def parameters(group: str, name: str, node: Mapping[str, Any]) -> dict[str, inspect.Parameter]:
    """The settings that an option takes; `**` stands for any other."""
    if "_target_" not in node:
        return {}
    target = _target(group, name, node)
    signature = list(inspect.signature(target).parameters.values())[_passed_arguments(group, target, node) :]
    return {
        "**" if p.kind is p.VAR_KEYWORD else p.name: p for p in signature if p.kind is not p.VAR_POSITIONAL
    }


def _typed(value: Any, parameter: inspect.Parameter | None) -> Any:
    """YAML reads inf as text, and the command line reads 1e3 as a float."""
    annotation = str(parameter.annotation) if parameter else ""
    if (
        isinstance(value, str)
        and value.lower().lstrip(".") in ("inf", "infinity")
        and "str" not in annotation
    ):
        return math.inf
    if isinstance(value, float) and value.is_integer() and "int" in annotation:
        return int(value)
    return value


def build(group: str, name: str, node: Mapping[str, Any] | None) -> Any:
    """The object of one option, or None for an option that is left out or empty."""
    if not node and (not name or group == "interval"):
        return None
    if not node or "_target_" not in node:
        raise InputError(f"conf/{group}/{name}.yaml needs a line such as `_target_: my_module.my_function`")
    known = parameters(group, name, node)
    settings = {key: _typed(value, known.get(key)) for key, value in node.items() if not key.startswith("_")}
    for key in settings:
        if not takes(known, key):
            raise InputError(f"{group}.{key} is not a setting of {group}={name}; {suggest(key, known)}")
    for key, parameter in known.items():
        required = parameter.default is parameter.empty and key != "**" and not node.get("_partial_")
        if settings.get(key) == "???" or (required and key not in settings):
            is_plain = (
                group in _ARGUMENTS and key in list(known)[:2] and is_function(_target(group, name, node))
            )
            hint = (
                f"; if regiv is to pass it, start with ({', '.join(_ARGUMENTS[group][0])})"
                if is_plain
                else ""
            )
            raise InputError(f"{group}={name} needs a value for {group}.{key}={hint}")
    nested = {key: value for key, value in settings.items() if key not in known and "**" not in known}
    own = {key: value for key, value in {**node, **settings}.items() if key not in nested}
    if _passed_arguments(group, _target(group, name, node), node):
        own["_partial_"] = True
    is_flat = not any(isinstance(value, Mapping | list) for value in settings.values())
    try:
        # Hydra's instantiate takes a millisecond, and has nothing to add for regiv's own flat options.
        if str(own["_target_"]).startswith("regiv.") and own.keys() == {"_target_", *settings} and is_flat:
            return _target(group, name, node)(**settings)
        built = hydra.utils.instantiate(own, _convert_="all")
        return built.set_params(**nested) if nested else built
    except Exception as error:
        raise _complaint(group, name, error) from None
