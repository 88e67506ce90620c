"""Every combination of some settings, as cells."""

import functools
import inspect
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

from regiv.core.adapters import Adapter, as_design
from regiv.core.validation import InputError, suggest
from regiv.options.catalogue import takes
from regiv.options.naming import option, settings_of
from regiv.pipeline.plain_estimators import as_estimator
from regiv.pipeline.specification import LISTS, PARTS
from regiv.simulate.cell import Cell
from regiv.simulate.identity.settings import attributes, option_name

_GROUPS = ("dgp", *PARTS)


def _varies(name: str, values: Any) -> bool:
    # A named tuple is one part, and so is a scikit-learn ensemble or pipeline, which can be iterated over.
    is_one_value = isinstance(values, str | Mapping) or hasattr(values, "_fields") or hasattr(values, "fit")
    return isinstance(values, Iterable) and not is_one_value and name not in ("command", *LISTS)


def _settings_of(part: Any) -> list[str]:
    """`**` stands for any other."""
    if isinstance(part, Adapter):
        return [*part.settings, *(["**"] if part.takes_any_setting else [])]
    return list(inspect.signature(type(part)).parameters) if part is not None else []


def _changed(group: str, part: Any, settings: Mapping[str, Any]) -> Any:
    if isinstance(part, str):
        return option(group, part, **settings)
    if isinstance(part, Adapter):
        return part.replace(settings)
    # Made anew, since the class may check its settings or work something out from them.
    kept, own = [name for name in _settings_of(part) if name not in settings], attributes(part)
    if lost := [name for name in kept if name not in own]:
        raise InputError(f"{group}: {type(part).__name__} does not keep {lost[0]}, so it cannot be swept")
    return type(part)(**{name: own[name] for name in kept}, **settings)


def _part(group: str, plain: Mapping[str, Any]) -> Any:
    """An option's name or an object; where none is given, the default."""
    given = plain.get(group, {"estimator": "tikhonov", "tuning": "auto", "interval": "auto"}.get(group))
    if given is None and group == "operator":
        return Cell(**plain).usual_operator()
    return as_design(given) if group == "dgp" else as_estimator(given) if group == "estimator" else given


class _Sweep:
    """A dotted setting applies to the cells whose part has it. `complaints` are for those that none has."""

    def __init__(self) -> None:
        self.used: set[str] = set()
        self.complaints: dict[str, str] = {}
        self._settings_of_option = functools.cache(settings_of)

    def cell(self, point: Mapping[str, Any]) -> tuple[Cell, list[str]]:
        """Also the dotted names that do not apply to it."""
        plain = {key: value for key, value in point.items() if "." not in key}
        names, skipped = {}, []
        for group in _GROUPS:
            prefix = f"{group}."
            given = {key.removeprefix(prefix): own for key, own in point.items() if key.startswith(prefix)}
            if not given:
                continue
            part = _part(group, plain)
            name = part if isinstance(part, str) else option_name(part)
            known = self._settings_of_option(group, part) if isinstance(part, str) else _settings_of(part)
            settings = {key: value for key, value in given.items() if takes(known, key)}
            for key in given.keys() - settings.keys():
                skipped.append(prefix + key)
                self.complaints[prefix + key] = (
                    f"{prefix}{key} is not a setting of {group}={name}; {suggest(key, known)}"
                )
            if settings:
                self.used.update(prefix + key for key in settings)
                plain[group] = _changed(group, part, settings)
                names[group] = part.label_apart_from(settings) if isinstance(part, Adapter) else name
        plain["names"] = names | dict(plain.get("names", {}))
        return Cell(**plain), skipped


def sweep(**settings: Any) -> list[Cell]:
    """Every combination of `Cell`'s `settings`; give a list, a tuple or an array for each one that varies.

    A part's own settings have the command line's dotted names, as in `**{"dgp.strength": [0.2, 0.8]}`, and
    apply to the cells whose part has them. A `contrast` or an `integral` is a list itself, and is not swept.
    """
    known = [*inspect.signature(Cell).parameters]
    for key in settings:
        if key not in known and not key.startswith(tuple(f"{group}." for group in _GROUPS)):
            remedy = suggest(key, known)
            raise InputError(
                f'{key} is not a setting; {remedy} For a design\'s own, write **{{"dgp.{key}": ...}}'
            )
    axes = {key: list(values) if _varies(key, values) else [values] for key, values in settings.items()}
    cells, own = dict[tuple[int | None, ...], Cell](), _Sweep()
    for positions in itertools.product(*(range(len(values)) for values in axes.values())):
        chosen = dict(zip(axes, positions, strict=True))
        cell, skipped = own.cell({key: axes[key][position] for key, position in chosen.items()})
        cells.setdefault(tuple(None if key in skipped else chosen[key] for key in axes), cell)
    for key in own.complaints.keys() - own.used:
        raise InputError(own.complaints[key])
    return list(cells.values())
