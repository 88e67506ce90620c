"""Objects as plain settings, in one normal form, so that a cell has one identity however it was typed."""

import dataclasses
import dis
import functools
import hashlib
import json
import math
import os
import re
from collections.abc import Mapping
from numbers import Integral, Real
from types import CodeType, FunctionType
from typing import Any

import cloudpickle
import numpy as np

from regiv.core.adapters import Adapter, origin_of

_JUMPS = {*dis.hasjrel, *dis.hasjabs}


def digest(value: object) -> str:
    """Of bytes, or of anything that JSON can hold."""
    content = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:16]


def option_name(part: object) -> str:
    if isinstance(part, Adapter):
        return part.label
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", getattr(part, "__name__", type(part).__name__)).lower()
    return {"leave_one_out": "loo", "deep_gmm": "deepgmm"}.get(name, name)


def attributes(part: object) -> dict[str, Any]:
    if isinstance(part, Adapter):
        return part.settings
    if dataclasses.is_dataclass(part):
        return {field.name: getattr(part, field.name) for field in dataclasses.fields(part) if field.init}
    names = getattr(type(part), "__slots__", None) or ()
    slots = {name: getattr(part, name) for name in names if hasattr(part, name)}
    return {
        name: value
        for name, value in (dict(getattr(part, "__dict__", {})) | slots).items()
        if not isinstance(getattr(type(part), name, None), functools.cached_property)
    }


def describe(part: object) -> dict[str, Any]:
    """A field marked `neutral` counts only where it is not at its default."""
    fields = dataclasses.fields(part) if dataclasses.is_dataclass(part) else ()
    unset = [f.name for f in fields if f.metadata.get("neutral") and getattr(part, f.name) == f.default]
    return {"class": origin_of(part).__qualname__} | {
        name: normal(value) for name, value in attributes(part).items() if name not in unset
    }


def _instructions(code: CodeType) -> list[Any]:
    """Tells apart the lambdas among settings. Random streams depend on it, so it must not change."""
    steps = (step for step in dis.get_instructions(code) if step.opname != "NOP")
    return [[step.opname, None if step.opcode in _JUMPS else normal(step.argval)] for step in steps]


def normal(value: Any) -> Any:
    """2.0 is 2, infinity is "inf", and what JSON cannot hold is a digest."""
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Real):
        number = float(value)
        if isinstance(value, Integral) or number.is_integer():
            return math.floor(value)
        return number if math.isfinite(number) else str(number)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(key): normal(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(normal, value), key=str)
    if isinstance(value, list | tuple):
        return [normal(item) for item in value]
    if isinstance(value, np.ndarray | np.generic) and value.size <= 20:
        return normal(value.tolist())
    if isinstance(value, CodeType):
        return digest(_instructions(value))
    if isinstance(value, FunctionType) and "<" in value.__qualname__:
        # A lambda's name does not say which one it is.
        enclosed = [cell.cell_contents for cell in value.__closure__ or () if cell.cell_contents is not value]
        return (
            f"{value.__name__} "
            f"{digest(normal([value.__code__, value.__defaults__, value.__kwdefaults__, enclosed]))}"
        )
    if isinstance(value, type | FunctionType):
        return f"{value.__module__}.{value.__qualname__}"
    if dataclasses.is_dataclass(value):
        return describe(value)
    return f"{type(value).__name__} {_content_digest(value)}"


def _content_digest(value: object) -> str:
    # Here, since few settings need it and it would slow every worker's start.
    from joblib.hashing import NumpyHasher

    class Hasher(NumpyHasher):  # type: ignore[misc]
        def persistent_id(self, value: object) -> str | None:
            # A scipy distribution holds numpy's global generator, whose state differs in every process.
            return "generator" if isinstance(value, np.random.RandomState | np.random.Generator) else None

    try:
        return str(Hasher().hash(value))[:16]
    except Exception:
        return digest(bytes(cloudpickle.dumps(value)))


def flatten(parts: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """Each part under its option's name, and its public attributes under dotted names."""
    flat = {}
    for key, part in parts.items():
        if isinstance(part, bool | Real | str) or type(part) is tuple:
            flat[key] = normal(part)
            continue
        flat[key] = names.get(key) or option_name(part)
        flat |= {
            f"{key}.{name}": own.__name__ if isinstance(own, np.ufunc) else normal(own)
            for name, own in attributes(part).items()
            if name[0] != "_"
        }
    return flat
