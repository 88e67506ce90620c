"""An option by its name, as on the command line."""

from collections.abc import Mapping
from typing import Any

import yaml

from regiv.core.validation import check_choice
from regiv.options import catalogue
from regiv.pipeline.specification import PARTS


def option(group: str, name: str, /, **settings: Any) -> Any:
    """The object that `GROUP=NAME GROUP.SETTING=VALUE` gives on the command line.

    group: such as "dgp" or "tuning". name: of an option that is built in, or under ./conf.
    settings: replace those of its file, as in `option("tuning", "fixed", alpha=0.1)`.
    """
    # Here, since Hydra is slow to import.
    from regiv.options import building

    return building.build(group, name, _node(group, name) | settings)


def settings_of(group: str, name: str) -> list[str]:
    """Those that an option takes; `**` stands for any other."""
    from regiv.options import building

    return list(building.parameters(group, name, _node(group, name)))


def _node(group: str, name: str) -> dict[str, Any]:
    check_choice("group", group, [own for own in catalogue.GROUPS if own != "experiment"])
    catalogue.check_option(group, name)
    if catalogue.options(group)[name].is_relative_to(catalogue.BUILT_IN):
        return _built_in_node(group, name)
    from regiv.options import composing

    with composing.session() as composer:
        return composer.expand([f"{group}={name}"])[0].config.get(group) or {}


def _built_in_node(group: str, name: str) -> dict[str, Any]:
    # These refer to no other file, and reading one is a hundred times as fast as composing it.
    return yaml.safe_load(catalogue.built_in(group)[name].read_text("utf-8")) or {}


def named_parts(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The objects of those parts of a cell or a fit that are given as options' names."""
    names = {group: settings.get(group) for group in ("dgp", *PARTS)}
    return {group: option(group, name) for group, name in names.items() if isinstance(name, str)}


def built_in_option(group: str, name: str, /, **settings: Any) -> Any:
    """Even where ./conf has a file of that name."""
    from regiv.options import building

    return building.build(group, name, _built_in_node(group, name) | settings)
