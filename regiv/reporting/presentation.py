"""What a study's tables and figures show, and how."""

import dataclasses
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from regiv.core.validation import InputError, check_choice, check_whole, suggest
from regiv.reporting.text import Label, joined
from regiv.results.labels import setting
from regiv.results.measures.ratios import RELATIVE
from regiv.results.selection import check_names, check_some_cell
from regiv.results.store.manifest import Manifest

KINDS = ("line", "box", "density", "power", "curves")
_MCSE_PLACES = ("beside", "below", "none")
_OF_A_TABLE = (
    "caption",
    "where",
    "show",
    "rows",
    "columns",
    "digits",
    "best",
    "mcse",
    "relative",
    "published",
)


def _names(option: str, value: Any) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value
    if not (isinstance(names, Sequence) and all(isinstance(name, str) for name in names)):
        raise InputError(f"{option}={value}: expected a name or a list of names, as in [dgp.J,n]")
    return tuple(names)


def _mapping(option: str, value: Any, keys: Sequence[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{option}={value}: expected names with their values, as in {{name:value}}")
    for key in value:
        if keys and key not in keys:
            raise InputError(f"{key} is not a setting of {option}; {suggest(str(key), keys)}")
    return {str(key): item for key, item in value.items() if item is not None}


def _label(text: Any) -> Label:
    return text if isinstance(text, Label) else Label(str(text))


def check_file_name(option: str, name: str) -> None:
    if not re.fullmatch(r"\w[\w-]{0,80}", name):
        raise InputError(f"{option}: {name!r} names a file; use letters, digits, _ and -")


@dataclass(frozen=True)
class Plot:
    """What is left out is chosen from the settings that vary."""

    kind: str = "line"
    x: str | None = None
    y: str | None = None
    by: Sequence[str] | None = None
    log: str | None = None

    def __post_init__(self) -> None:
        check_choice("plot.kind", self.kind, KINDS)
        check_choice("plot.log", self.log, [None, "x", "y", "xy", "none"])
        for name in ("x", "y"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"plot.{name}={getattr(self, name)}: expected one name")
        if self.by is not None:
            vars(self)["by"] = _names("plot.by", self.by)


@dataclass(frozen=True)
class Presentation:
    """docs/exhibits.md describes each setting."""

    where: Mapping[str, Any] = field(default_factory=dict)
    show: Sequence[str] = ()
    rows: Sequence[str] = ()
    columns: Sequence[str] | None = None
    digits: int | None = None
    best: bool = False
    mcse: str | None = None
    caption: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    baseline: Mapping[str, Any] | None = None
    relative: bool = False
    published: str | None = None
    size_at: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    plot: Mapping[str, Any] = field(default_factory=dict)
    plots: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Mapping[str, Any], stored: Mapping[str, Any]) -> "Presentation":
        """These settings over an experiment's, to whose labels they add. None stands for a default."""
        labels = [_mapping("labels", own.get("labels") or {}) for own in (stored, settings)]
        return cls(**_mapping("a report", {**stored, **settings, "labels": labels[0] | labels[1]}, SETTINGS))

    def __post_init__(self) -> None:
        checked = vars(self)
        for name in ("show", "rows", "columns"):
            checked[name] = None if checked[name] is None else _names(name, checked[name])
        for name in ("where", "labels", "size_at", "tables", "plot", "plots"):
            checked[name] = _mapping(name, checked[name])
        if self.digits is not None:
            check_whole("digits", self.digits, 0, 12)
            checked["digits"] = int(self.digits)
        check_choice("best", self.best, [False, True])
        check_choice("relative", self.relative, [False, True])
        if not isinstance(self.published, str | os.PathLike | None):
            raise InputError(f"published={self.published}: expected the name of a CSV file")
        checked["published"] = os.fspath(self.published) if self.published else None
        check_choice("mcse", self.mcse, [None, *_MCSE_PLACES])
        checked["labels"] = {name: _label(text) for name, text in self.labels.items()}
        checked["caption"] = None if self.caption is None else _label(self.caption)
        for name in [*self.own_tables, *self.own_plots]:
            check_file_name("tables and plots", name)

    def _with(self, settings: Mapping[str, Any]) -> "Presentation":
        where = {**self.where, **_mapping("where", settings.get("where", {}))}
        changed = {**settings, "where": where, "tables": {}, "plot": {}, "plots": {}}
        return dataclasses.replace(self, **changed)

    @cached_property
    def own_tables(self) -> dict[str, "Presentation"]:
        return {
            name: self._with(_mapping(f"tables.{name}", settings, _OF_A_TABLE))
            for name, settings in self.tables.items()
        }

    @cached_property
    def own_plots(self) -> dict[str, tuple[Plot, "Presentation"]]:
        of_a_plot, plots = [item.name for item in dataclasses.fields(Plot)], {}
        for name, given in {**({"plot": self.plot} if self.plot else {}), **self.plots}.items():
            option = "plot" if name == "plot" else f"plots.{name}"
            settings = _mapping(option, given, [*of_a_plot, "where", "rows", "columns", "relative"])
            plot = Plot(**{key: settings.pop(key) for key in of_a_plot if key in settings})
            plots[name] = plot, self._with(settings)
        return plots

    @property
    def asks_for_tables(self) -> bool:
        return any(getattr(self, name) != getattr(Presentation(), name) for name in _OF_A_TABLE)

    @property
    def asks_for_ratios(self) -> bool:
        parts = [self, *self.own_tables.values(), *(own for _, own in self.own_plots.values())]
        names = [
            *(name for own in parts for name in own.show),
            *(plot.y or "" for plot, _ in self.own_plots.values()),
        ]
        return any(own.relative for own in parts) or any(name.endswith(RELATIVE) for name in names)

    def check(self, manifests: Sequence[Manifest]) -> None:
        """All that can be found before there are results."""
        for name in ("where", "baseline", "size_at"):
            check_some_cell(name, getattr(self, name), manifests)
        for own in [self, *self.own_tables.values(), *(own for _, own in self.own_plots.values())]:
            check_names("rows", own.rows, manifests)
            check_names("columns", own.columns or (), manifests)
            check_names("where", list(own.where), manifests)
        for plot, _ in self.own_plots.values():
            check_names("plot.x", [plot.x] if plot.x else [], manifests)
            check_names("plot.by", plot.by or (), manifests)

    def name(self, name: str, default: str | None = None) -> str:
        """Of a setting, a metric or an estimand."""
        return self.labels.get(name, name if default is None else default)

    def _own_value(self, name: str, value: str) -> str | None:
        return self.labels.get(f"{name}={value}", None if is_a_number(value) else self.labels.get(value))

    def value(self, manifest: Manifest, name: str) -> str:
        value = setting(manifest, name)
        return self._own_value(name, value) or value

    def label(self, manifest: Manifest, names: Sequence[str], bare: Sequence[str] = ("case",)) -> str:
        """`name=value` for each; the value alone where it has a label of its own or the name is `bare`."""
        values = {name: value for name in names if (value := setting(manifest, name))}
        return joined(
            *(
                self._own_value(name, value) or (value if name in bare else self._equation(name, value))
                for name, value in values.items()
            ),
            by=", ",
        )

    def _equation(self, name: str, value: str) -> str:
        return joined(self.labels[name], " = ", value) if name in self.labels else f"{name}={value}"


def is_a_number(text: str) -> bool:
    return re.fullmatch(r"-?(inf|[\d.]+(e[-+]?\d+)?)", text) is not None


SETTINGS = tuple(item.name for item in dataclasses.fields(Presentation))
