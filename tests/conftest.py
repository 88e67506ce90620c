import re
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from regiv.cli.main import main


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """Tests run side by side, and idle BLAS threads spin. The variable is for child processes."""
    with threadpool_limits(limits=1), pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(20)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Folder:
    """A user's working folder, in which commands run inside the test's own process."""

    def __init__(self, path, capsys):
        self.path, self._capsys = path, capsys

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def design(self, sample="return regiv.Sample(y=z + u, z=z, w=w)", top=""):
        """Writes dgp=mine, whose sample() ends in the given statement."""
        self.write("conf/dgp/mine.yaml", "_target_: my_design.Mine\nstrength: 0.8\n")
        source = """
            from dataclasses import dataclass
            import numpy as np
            import regiv
            TOP

            @dataclass(frozen=True)
            class Mine:
                strength: float

                def sample(self, n, rng):
                    w, v, u = rng.standard_normal((3, n))
                    z = self.strength * w + v
                    SAMPLE

                def truth(self):
                    return regiv.Truth(grid=np.linspace(-1, 1, 11), phi=np.linspace(-1, 1, 11))
        """
        body = textwrap.indent(textwrap.dedent(sample), " " * 8).strip()
        self.write("my_design.py", textwrap.dedent(source).replace("TOP", top).replace("SAMPLE", body))

    def __call__(self, *arguments):
        words = arguments[0].split() if len(arguments) == 1 else list(map(str, arguments))
        path, handler, bytecode = list(sys.path), signal.getsignal(signal.SIGTERM), sys.dont_write_bytecode
        self._capsys.readouterr()
        try:
            return Outcome(main(words), *self._capsys.readouterr())
        finally:
            sys.path[:], sys.dont_write_bytecode = path, bytecode
            signal.signal(signal.SIGTERM, handler)
            for name, module in list(sys.modules.items()):
                places = [vars(module).get("__file__") or "", *map(str, vars(module).get("__path__") or ())]
                if any(place.startswith(str(self.path)) for place in places):
                    del sys.modules[name]

    def refuses(self, *arguments):
        """The one line of a command that must end as bad input."""
        status, _, err = self(*arguments)
        assert status == 2, err
        assert len(err.splitlines()) == 1, err
        return err


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Folder(tmp_path, capsys)


@pytest.fixture
def no_drawing(monkeypatch):
    """Rendering is most of a small command's time, and tests of its own cover it."""
    monkeypatch.setattr("regiv.reporting.plots.drawing.save", lambda figure, add: None)


@pytest.fixture
def no_fork(monkeypatch):
    """As on Windows."""
    monkeypatch.delattr("os.fork", raising=False)


@pytest.fixture
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not distributed with regiv")
    return folder


@pytest.fixture
def pdflatex():
    """Compiles a document, and gives what LaTeX could not fit or find."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def complaints(path, passes=1):
        for _ in range(passes):
            command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", path.name]
            done = subprocess.run(command, cwd=path.parent, capture_output=True, check=False)
        log = path.with_suffix(".log").read_text("latin-1")
        assert done.returncode == 0, log[-3000:]
        return re.findall(r"^(?:Overfull|.*Float too large|.*multiply defined).*", log, re.MULTILINE) + (
            re.findall(r".*undefined references.*", log) if passes > 1 else []
        )

    return complaints
