"""The manual's commands run as they are written, print what it says, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess

import pytest
from manual import PAGES, ROOT, blocks, follow

SHELLS = ["bash", "zsh"]
_COMMAND = re.compile(r"(?m)(?:^ *|`)regiv ((?:run|fit|report|paper|check|sample|verify) [^`#\n]*=[^`#\n]*)")


def named(page):
    return str(page.relative_to(ROOT))


def require(shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")


@pytest.mark.processes
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=named)
def test_a_reader_can_follow_the_page(page, tmp_path):
    require("bash")
    follow(page, tmp_path, "bash")


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_hands_on_every_command_as_it_is_written(shell, tmp_path):
    require(shell)
    texts = (
        path.read_text("utf-8").replace("\\\n    ", "") for path in [*PAGES, *ROOT.glob("regiv/cli/*.py")]
    )
    commands = [
        re.sub(r'   .*|"{3}', "", own) for text in texts for own in _COMMAND.findall(text) if "..." not in own
    ]
    assert len(commands) > 50
    script = "\n".join(f"printf '%s\\n' {command}" for command in commands)
    printed = subprocess.run(
        [shell, "-e", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert printed.stdout.splitlines() == [word for command in commands for word in shlex.split(command)]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_code_names_only_pages_that_exist():
    sources = [*ROOT.glob("regiv/**/*.py"), *ROOT.glob("scripts/*.py"), ROOT / "pyproject.toml"]
    names = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert names
    assert [name for name in names if not (ROOT / name).exists()] == []
