"""Makes .venv with regiv installed in it. The set-up scripts need nothing but Python 3.11 or newer."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run_module(*arguments):
    return subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT)


def set_up(extras=""):
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    print("Installing into .venv ...", flush=True)
    if status := run_module("pip", "install", "--quiet", "--editable", f".{extras}"):
        sys.exit(status)
