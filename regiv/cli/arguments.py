"""Splitting a command's arguments."""

import argparse
import ast
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from regiv.core.validation import InputError, suggest

# The settings of a study that are read as text: the first three whole, and the others as lists of names.
OF_A_STUDY = ("out", "caption", "published", "rows", "columns", "show", "metric", "exhibit")

# The plain arguments of the commands that take any.
_WORDS = {
    "report": "DIR [DIR ...]",
    "verify": "DIR",
    "list": "[GROUP]",
    "fit": "FILE y=COLUMN z=COLUMN [w=COLUMN]",
}

# An apostrophe within a word opens no quotation.
_PIECE = re.compile(r""""[^"]*"|`[^`]*`|(?<!\w)'[^']*'|.""", re.DOTALL)


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" and text[0] not in text[1:-1]
    return text[1:-1] if is_quoted else text


class Arguments(NamedTuple):
    words: list[str]
    """Those that are not key=value."""
    text: dict[str, str]
    """Paths and column names, which may hold characters that Hydra's grammar refuses."""
    overrides: list[str]
    multirun: bool

    def names(self, key: str) -> list[str]:
        """`a`, `a,b` or `[a,b]`. A comma inside brackets or quotation marks belongs to a name."""
        text = self.text.get(key, "").strip()
        inside = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        names, depth = [""], 0
        for piece in _PIECE.findall(inside):
            depth += (piece in "([") - (piece in ")]")
            if piece == "," and depth <= 0:
                names.append("")
            else:
                names[-1] += piece
        return [_unquoted(name.strip()) for name in names if name.strip()]

    def of_the_study(self) -> dict[str, str | list[str]]:
        """`null` clears what an experiment has set."""
        whole = {key: text for key, text in self.text.items() if key in OF_A_STUDY[:3]}
        cleared = {
            key: "" if key in whole else list[str]()
            for key, text in self.text.items()
            if text == "null" and key in ("published", "show", "metric")
        }
        return {key: self.names(key) for key in self.text} | whole | cleared


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; settings are written key=value, see `{self.prog} --help`")


def _parser(command: str, manual: str | None = None) -> _Parser:
    sweeps, word = command == "run", _WORDS.get(command)
    parser = _Parser(
        prog=f"regiv {command}",
        usage=f"%(prog)s{' [-m]' if sweeps else ''}{f' {word}' if word else ''} [key=value ...]",
        description=manual,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("items", nargs="*", help=argparse.SUPPRESS)
    if sweeps:
        parser.add_argument(
            "-m", "--multirun", action="store_true", help="sweep every key that lists several values"
        )
    return parser


def help_of(command: str) -> str:
    """From the docstring of its module, which is read and not imported, since its libraries are slow."""
    manual = ast.get_docstring(ast.parse(Path(__file__).with_name(f"{command}.py").read_bytes())) or ""
    if "{specification}" in manual:
        from regiv.pipeline.specification import help_lines

        manual = manual.format(specification=help_lines(of_a_fit=command == "fit"))
    return _parser(command, manual).format_help()


def parse(
    command: str,
    arguments: Sequence[str],
    *,
    text: Collection[str] = ("out",),
    keys: Collection[str] | None = None,
) -> Arguments:
    """`keys` are the only settings besides `text`."""
    parser, word = _parser(command), _WORDS.get(command)
    parsed = parser.parse_intermixed_args(arguments)
    result = Arguments([], {}, [], getattr(parsed, "multirun", False))
    for item in parsed.items:
        key, equals, value = item.lstrip("+").partition("=")
        if not equals and not word:
            raise InputError(f"{item}: expected key=value; see `regiv {command} --help`")
        if not equals:
            result.words.append(item)
        elif key in text:
            if not value:
                raise InputError(f"{key}= has no value")
            result.text[key] = _unquoted(value)
        elif keys is None or key.partition(".")[0] in keys:
            result.overrides.append(item.lstrip("+"))
        else:
            raise InputError(f"{key} is not a setting of `regiv {command}`; {suggest(key, [*text, *keys])}")
    return result
