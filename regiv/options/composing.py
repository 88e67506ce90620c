"""From overrides to resolved configurations, through Hydra's composition and its sweep grammar.

@hydra.main is not used: it would compose every point of a sweep afresh, run each as a job of its own,
write into the working folder, and accept a misspelt key once it has a `+`.
"""

import contextlib
import copy
import functools
import itertools
import logging
import math
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, cast

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, FloatRange, Glob, Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError
from yaml.reader import ReaderError

from regiv.core.validation import InputError, suggest
from regiv.core.waiting import with_progress
from regiv.options import catalogue
from regiv.options.building import parameters
from regiv.pipeline.specification import DEFAULTS, VALUES

log = logging.getLogger("regiv")

MAX_CELLS = 10_000
_STUDY = catalogue.BUILT_IN / "study"
_DEFAULTS = {name: DEFAULTS[name] for name in VALUES}


class Value(NamedTuple):
    text: str
    value: Any


class Point(NamedTuple):
    """One point of a sweep. `command` is the overrides that give it alone."""

    config: dict[str, Any]
    names: dict[str, str]
    command: list[str]


@contextlib.contextmanager
def session() -> Iterator["Composer"]:
    # Hydra has one global state, which a calling program, or an outer session, may be using.
    state = GlobalHydra.instance()
    outer = state.hydra
    state.clear()
    try:
        with hydra.initialize_config_dir(str(_STUDY), "regiv", version_base="1.3"):
            yield Composer()
    finally:
        GlobalHydra.instance().hydra = outer


def as_override(value: Any, sweep: bool = True) -> str:
    """A Python value in the command line's grammar; a list is a sweep, unless told otherwise."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{as_override(item, False)}" for key, item in value.items()) + "}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        items = ",".join(as_override(item, False) for item in value)
        # The grammar has no other way to write a sweep of nothing, which `Composer.parse` refuses by name.
        return (items or "range(0,0)") if sweep else f"[{items}]"
    return "null" if value is None else str(value)


@contextlib.contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (YAMLError, UnicodeError) as error:
        # Python's error names no file, and YAML's does not name the cause.
        if isinstance(error, UnicodeError | ReaderError) and (complaints := catalogue.wrongly_encoded()):
            raise InputError(f"{'; '.join(complaints)}; save YAML files as UTF-8") from None
        raise InputError(f"a YAML file under ./conf cannot be read: {error}") from None
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(str(error).split("\n\n")[0].split("Config search path")[0]) from None


@contextlib.contextmanager
def _resolving(composed: DictConfig) -> Iterator[None]:
    """So that ${hydra:...} refers to this configuration."""
    holder = HydraConfig.instance()
    outer = holder.cfg
    try:
        with _one_line_errors():
            holder.set_config(composed)
            yield
    finally:
        holder.cfg = outer


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _plain(node: object, resolve: bool = False) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(node, resolve=resolve))


@functools.cache
def _built_in_owner(group: str, setting: str) -> str | None:
    """Cached, since a sweep asks again at every point whose option lacks the setting."""
    for name, path in catalogue.options(group).items():
        if path.is_relative_to(catalogue.BUILT_IN) and setting in parameters(
            group, name, _plain(OmegaConf.load(path))
        ):
            return name
    return None


def _remedy(group: str, setting: str, known: Iterable[str]) -> str:
    if owner := _built_in_owner(group, setting):
        return f"it belongs to {group}={owner}"
    return suggest(f"{group}.{setting}", [f"{group}.{name}" for name in known])


def _decimal_range(start: float, stop: float | None = None, step: float = 1) -> ChoiceSweep:
    """In place of Hydra's range(), which adds up binary fractions and so misses 0 and overshoots its stop.

    It is a list, since Hydra sorts a range by turning it round, which can give other values.
    """
    ends = (0, start, step) if stop is None else (start, stop, step)
    is_whole = all(isinstance(number, int) for number in ends)
    values = range(*map(int, ends)) if is_whole else FloatRange(*(Decimal(str(number)) for number in ends))
    return ChoiceSweep(list=list(itertools.islice(values, MAX_CELLS + 1)))


def _texts(override: Override) -> list[str]:
    """Of each of its values."""
    if isinstance(pattern := override.value(), Glob):
        # Hydra would look in the primary configuration's folder alone, which has no options.
        return pattern.filter(sorted(catalogue.options(override.key_or_group)))
    if override.is_sweep_override():
        return list(override.sweep_string_iterator())
    return [override.get_value_element_as_str()]


class Composer:
    def __init__(self) -> None:
        self._parser = OverridesParser.create()
        self._parser.functions.functions["range"] = _decimal_range
        self._usual = _DEFAULTS | _plain(OmegaConf.load(_STUDY / "study.yaml"))
        self._mentioned: set[tuple[str, str]] = set()
        self._composed: dict[tuple[str, ...], DictConfig] = {}
        self._plain: dict[int, dict[str, Any]] = {}

    def compose(self, overrides: Iterable[str]) -> DictConfig:
        key = tuple(sorted(overrides))
        if key not in self._composed:
            folders = [folder for folder in (catalogue.user_folder(), catalogue.BUILT_IN) if folder.is_dir()]
            search = [f"hydra.searchpath=[{','.join(quoted(f'file://{folder}') for folder in folders)}]"]
            with _one_line_errors():
                self._composed[key] = hydra.compose("study", [*search, *key], return_hydra_config=True)
        return self._composed[key]

    def launcher(self, overrides: Iterable[str]) -> dict[str, Any]:
        composed = self.compose(overrides)
        with _resolving(composed):
            return _plain(composed.hydra.launcher, resolve=True)

    def of_experiment(self, name: str | None, keys: Iterable[str]) -> dict[str, Any]:
        """Those of these settings that an experiment's own file changes."""
        composed = self.compose([f"experiment={name}"] if name else [])
        with _resolving(composed):
            own = _plain(OmegaConf.masked_copy(composed, [key for key in keys if key in composed]))
            changed = [key for key, value in own.items() if value != self._usual.get(key)]
            values = {key: composed[key] for key in changed}
            return {k: OmegaConf.to_object(v) if OmegaConf.is_config(v) else v for k, v in values.items()}

    def parse(self, overrides: Iterable[str]) -> dict[str, list[Value]]:
        """Each key's values; a later override of a key replaces an earlier one."""
        parsed = {}
        for text in overrides:
            try:
                override = self._parser.parse_override(text.lstrip("+"))
                if override.is_delete() or (
                    override.is_sweep_override() and not override.is_discrete_sweep()
                ):
                    raise HydraException
                texts = _texts(override)
                values = [self._parser.parse_override(f"key={item}").value() for item in texts]
            except HydraException:
                raise InputError(
                    f"{text} cannot be read; expected key=value or key=a,b; quote other text as \"key='...'\""
                ) from None
            if not values:
                raise InputError(
                    f"{override.key_or_group} is swept over no values; a range() ends before its stop and "
                    "needs a negative step to count down, and a glob() must match an option"
                )
            parsed[override.key_or_group] = [Value(*pair) for pair in zip(texts, values, strict=True)]
            for value in values if override.key_or_group in catalogue.GROUPS else ():
                for name in value if isinstance(value, list) else [value]:
                    if name is not None:
                        catalogue.check_option(override.key_or_group, str(name))
        return parsed

    def single_values(self, overrides: Iterable[str]) -> dict[str, Any]:
        """For a command's own settings, where a,b is the list [a,b] and not a sweep."""
        return {
            key: values[0].value if len(values) == 1 else [item.value for item in values]
            for key, values in self.parse(overrides).items()
        }

    def expand(self, overrides: Sequence[str], multirun: bool = False) -> list[Point]:
        """The command line's overrides win over an experiment's cases, and those over its sweep."""
        given = self.parse(overrides)
        for key, values in given.items():
            if len(values) > 1 and (key == "experiment" or not multirun):
                remedy = (
                    "run one experiment at a time" if key == "experiment" else "a sweep needs `regiv run -m`"
                )
                raise InputError(
                    f"{key}={','.join(value.text for value in values[:5])} lists several values; {remedy}"
                )
        base = self.compose(f"experiment={value.text}" for value in given.get("experiment", ()))
        swept = self.parse(
            f"{key}={value}" for key, value in (base.hydra.sweeper.get("params") or {}).items()
        )
        cases: dict[Any, str] = _plain(base.cases) if base.cases else {None: ""}
        chosen = [value.text for value in given.pop("case", ())]
        for name in chosen:
            if name not in cases:
                raise InputError(f"case={name}: there is no such case; {suggest(name, filter(None, cases))}")
        points: list[Point] = []
        unused: dict[str, str] = {}
        used: set[str] = set()
        for case in chosen or cases:
            axes = swept | self.parse(shlex.split(str(cases[case]))) | given
            if len(points) + math.prod(map(len, axes.values())) > MAX_CELLS:
                raise InputError(f"the sweep has more than {MAX_CELLS:,} cells, which is the limit; split it")
            for combination in with_progress(list(itertools.product(*axes.values())), "cells", "Composing"):
                point, skipped = self._point(dict(zip(axes, combination, strict=True)), case)
                points.append(point)
                unused |= skipped
                used |= axes.keys() - skipped.keys()
        for key, complaint in unused.items():
            # An experiment's setting may rightly lapse when the command line picks another option or case.
            if key not in used and (key in given or not (chosen or key.partition(".")[0] in given)):
                raise InputError(complaint)
        return list({tuple(point.command): point for point in points}.values())

    def _point(self, values: Mapping[str, Value], case: str | None) -> tuple[Point, dict[str, str]]:
        """Also returns a complaint for each setting that this point's options do not have."""
        groups = {key: value for key, value in values.items() if key in catalogue.GROUPS}
        composed = self.compose(
            f"{key}={value.text}" for key, value in groups.items() if value.value is not None
        )
        choices = composed.hydra.runtime.choices
        names = {group: str(choices[group]) for group in catalogue.GROUPS if choices.get(group)}
        for group, name in names.items():
            catalogue.check_option(group, name)
            if (group, name) not in self._mentioned and catalogue.hides_built_in(group, name):
                log.warning(
                    "Using your conf/%s/%s.yaml in place of the built-in option of that name.", group, name
                )
            self._mentioned.add((group, name))
        if id(composed) not in self._plain:
            self._plain[id(composed)] = {key: own for key, own in _plain(composed).items() if key != "hydra"}
        config = _DEFAULTS | copy.deepcopy(self._plain[id(composed)])
        skipped = {}
        for key, (_, value) in values.items():
            if key in groups:
                continue
            if complaint := self._complaint(key, config, names):
                skipped[key] = complaint
                continue
            *parents, last = key.split(".")
            node = config
            for parent in parents:
                node = node.setdefault(parent, {})
                if not isinstance(node, dict):
                    raise InputError(f"{key} is not a setting; {parent} has no parts")
            node[last] = copy.deepcopy(value)
        self._check_top_level(config, names)
        if "${" in repr(config):
            with _resolving(composed):
                config = _plain(OmegaConf.create(config), resolve=True)
        command = [f"{key}={value.text}" for key, value in values.items() if key not in skipped]
        if case is not None:
            names["case"] = str(case)
            command.append(f"case={case}")
        return Point(
            config, names, sorted(command, key=lambda item: not item.startswith("experiment="))
        ), skipped

    def _complaint(self, key: str, config: Mapping[str, Any], names: Mapping[str, str]) -> str | None:
        """Why this point cannot take the key, if it cannot."""
        group, _, path = key.partition(".")
        if group not in config.keys() | catalogue.GROUPS:
            inside = [f"{g}.{name}" for g in names for name in parameters(g, names[g], config.get(g) or {})]
            meant = next((name for name in inside if name.endswith(f".{key}")), key)
            return f"{key} is not a setting; {suggest(meant, [*config, 'operator', 'case', *inside])}"
        if group not in names:
            return None
        setting, known = path.partition(".")[0], parameters(group, names[group], config.get(group) or {})
        if catalogue.takes(known, setting):
            return None
        return f"{key} is not a setting of {group}={names[group]}; {_remedy(group, setting, known)}"

    def _check_top_level(self, config: Mapping[str, Any], names: Mapping[str, str]) -> None:
        known = {*self._usual, *catalogue.GROUPS} - {"experiment"}
        if "experiment" in config:
            raise InputError(
                f"conf/experiment/{names['experiment']}.yaml must start with the line `# @package _global_`"
            )
        for group in ("metric", "exhibit"):
            if config.get(group) and group not in names:
                remedy = "write `metrics: [first, second]`" if group == "metric" else "give exhibit= a list"
                raise InputError(f"an experiment's defaults take one {group}; for several, {remedy}")
        for key in config.keys() - known:
            if f"${{{key}" not in repr(config):
                raise InputError(
                    f"{key}, in experiment={names.get('experiment')}, is not a setting; {suggest(key, known)}"
                )
