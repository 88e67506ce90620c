"""Lists every option, built in or under ./conf, a line each.

examples:
  regiv list
  regiv list dgp      one group, with each option's settings and their defaults"""

import textwrap
from collections.abc import Sequence

from regiv.cli import arguments
from regiv.core.validation import check_choice
from regiv.options import catalogue, composing
from regiv.options.building import parameters


def main(items: Sequence[str]) -> int:
    groups = arguments.parse("list", items, keys=()).words
    for group in groups:
        check_choice("group", group, catalogue.GROUPS)
    with composing.session() as composer:
        for group in groups or catalogue.GROUPS:
            for name, path in catalogue.options(group).items():
                origin = "" if path.is_relative_to(catalogue.BUILT_IN) else f" [conf/{group}/{name}.yaml]"
                if catalogue.hides_built_in(group, name):
                    origin += ", in place of the built-in one"
                text = catalogue.description(path)
                print(f"{f'{group}={name}':30} {f'{text}{origin}'.strip()}")
                if groups and group != "experiment":
                    node = composer.expand([f"{group}={name}"])[0].config.get(group) or {}
                    settings = [
                        f"{group}.{key}={node.get(key, '???' if p.default is p.empty else p.default)}"
                        for key, p in parameters(group, name, node).items()
                    ]
                    line = " ".join(settings).replace("=None", "=null")
                    print(
                        *textwrap.wrap(line, 110, initial_indent="    ", subsequent_indent="    "),
                        "",
                        sep="\n",
                    )
    return 0
