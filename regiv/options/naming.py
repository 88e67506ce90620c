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
    check_choice("group", group, [own for own in catalogue.GROUPS if own != "experiment"])
    catalogue.check_option(group, name)
    if catalogue.options(group)[name].is_relative_to(catalogue.BUILT_IN):
        return built_in_option(group, name, **settings)
    # Here, since Hydra is slow to import.
    from regiv.options import building, composing

    with composing.session() as composer:
        node = composer.expand([f"{group}={name}"])[0].config.get(group)
    return building.build(group, name, (node or {}) | settings)


def named_parts(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The objects of those parts of a cell or a fit that are given as options' names."""
    names = {group: settings.get(group) for group in ("dgp", *PARTS)}
    return {group: option(group, name) for group, name in names.items() if isinstance(name, str)}


def built_in_option(group: str, name: str, /, **settings: Any) -> Any:
    """Even where ./conf has a file of that name."""
    from regiv.options import building

    # These refer to no other file, and reading one is a hundred times as fast as composing it.
    node = yaml.safe_load(catalogue.built_in(group)[name].read_text("utf-8"))
    return building.build(group, name, (node or {}) | settings)
