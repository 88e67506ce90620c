"""An option by its name, as on the command line."""

from typing import Any

import yaml

from regiv.core.validation import check_choice
from regiv.options import catalogue

PARTS = ("dgp", "estimator", "tuning", "operator", "interval", "band")


def option(group: str, name: str, /, **settings: Any) -> Any:
    """The object that `GROUP=NAME GROUP.SETTING=VALUE` gives on the command line.

    group: such as "dgp" or "tuning". name: of an option that is built in, or under ./conf.
    settings: replace those of its file, as in `option("tuning", "fixed", alpha=0.1)`.
    """
    check_choice("group", group, [*PARTS, "metric", "backend"])
    catalogue.check_option(group, name)
    # Here, since Hydra is slow to import.
    from regiv.options import building, composing

    path = catalogue.options(group)[name]
    if path.is_relative_to(catalogue.BUILT_IN):
        # These refer to no other file, and reading one is a hundred times as fast as composing it.
        node = yaml.safe_load(path.read_text("utf-8"))
    else:
        with composing.session() as composer:
            node = composer.expand([f"{group}={name}"])[0].config.get(group)
    return building.build(group, name, (node or {}) | settings)
