"""Reads the manual's pages as a reader follows them: saves the files, and runs the commands and the code."""

import math
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/README.md")])
_NUMBER = re.compile(r"\d[\d,]*\.?\d*(?:e[-+]\d+)?")


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8"))


def _is_alike(shown, printed):
    """But for spacing, and for last digits that another processor may change."""
    if _NUMBER.sub("0", shown).split() != _NUMBER.sub("0", printed).split():
        return False
    pairs = zip(
        *([float(own.replace(",", "")) for own in _NUMBER.findall(line)] for line in (shown, printed)),
        strict=True,
    )
    return all(math.isclose(first, second, rel_tol=0.01) for first, second in pairs)


def follow(page, folder, shell):
    """A block that starts with a file's name in a comment is that file. A text block is part of what the
    commands before it print.
    """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*command):
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
        return done.stdout

    printed, code = "", []
    for language, text in blocks(page):
        if name := re.match(r"(?:# @package _global_\n)?# (\S+\.(?:py|yaml))\n", text):
            (path := folder / name[1]).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        elif language == "sh":
            printed = run(shell, "-e", "-c", text)
        elif language == "python":
            code.append(text)
        elif language == "text":
            lines = iter(printed.splitlines())
            for shown in filter(str.strip, text.splitlines()):
                assert any(_is_alike(shown, line) for line in lines), f"{shown}\nis not in\n{printed}"
    if code:
        run(sys.executable, "-c", "\n".join(code))
