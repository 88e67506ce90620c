"""The options that exist: the built-in ones, and those under ./conf."""

import functools
import itertools
from collections.abc import Collection
from pathlib import Path

from regiv.core.validation import InputError, suggest
from regiv.pipeline.specification import PARTS

BUILT_IN = Path(__file__).parent.parent / "conf"
GROUPS = ("dgp", *PARTS, "metric", "exhibit", "backend", "experiment")


def user_folder() -> Path:
    return Path.cwd() / "conf"


def _files(folder: Path, group: str) -> dict[str, Path]:
    paths = sorted((folder / group).rglob("*.yaml"))
    return {path.relative_to(folder / group).with_suffix("").as_posix(): path for path in paths}


@functools.cache
def built_in(group: str) -> dict[str, Path]:
    return _files(BUILT_IN, group)


def options(group: str) -> dict[str, Path]:
    return built_in(group) | _files(user_folder(), group)


def hides_built_in(group: str, name: str) -> bool:
    """The user's file then counts, so that a new release's option breaks nobody's study."""
    return all((folder / group / f"{name}.yaml").exists() for folder in (BUILT_IN, user_folder())) and not (
        user_folder().samefile(BUILT_IN)
    )


def check_option(group: str, name: str) -> None:
    if name not in options(group):
        misnamed = (user_folder() / group / f"{name}.yml").exists()
        remedy = f"rename {name}.yml to {name}.yaml" if misnamed else suggest(name, options(group))
        raise InputError(f"{group}={name}: there is no such option, built in or in ./conf/{group}/; {remedy}")


def takes(known: Collection[str], setting: str) -> bool:
    """`known` are the settings of an option. One such as ridge__alpha is of a part of a pipeline."""
    owner, is_nested, _ = setting.partition("__")
    return setting in known or "**" in known or bool(is_nested and (owner in known or "steps" in known))


def wrongly_encoded() -> list[str]:
    """A complaint for each YAML file under ./conf that is not in UTF-8."""
    complaints = []
    for path in filter(Path.is_file, sorted(user_folder().rglob("*.yaml"))):
        content, name = path.read_bytes(), path.relative_to(Path.cwd()).as_posix()
        # With or without a byte order mark, UTF-16 has a zero byte in each colon and line end.
        if b"\0" in content:
            complaints.append(f"{name} is in UTF-16")
        elif content.decode(errors="ignore").encode() != content:
            complaints.append(f"{name} is not in UTF-8")
    return complaints


def description(path: Path) -> str:
    """The first of a file's opening comments that is neither Hydra's header nor the file's own name."""
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    comments = itertools.takewhile(lambda line: line.startswith("#"), lines)
    return next(
        (line.lstrip("# ") for line in comments if "@package" not in line and ".yaml" not in line), ""
    )
