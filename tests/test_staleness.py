"""Results are reused only while they are reproduced, and `verify` says whether they are."""

import json
import math
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import Mean, Normal, counts, start

import regiv
from regiv.simulate.agreement import disagreements

RUN = "run dgp=newey_powell estimator=flat n=30 replications=8 jobs=1"

pytestmark = [pytest.mark.usefixtures("no_drawing", "no_fork"), pytest.mark.processes]


def flat(cli, level, top="", settings=""):
    """Writes estimator=flat, a constant curve at this level."""
    cli.write("conf/estimator/flat.yaml", f"_target_: flat.Flat\n{settings}")
    cli.write(
        "flat.py",
        f"import importlib, os, pathlib\nimport numpy as np\n{top}\nclass Flat:\n"
        "    def __init__(self, **settings):\n        vars(self).update(settings)\n"
        f"    def fit(self, sample, request):\n        return {level} + 0 * request.grid\n",
    )


def stored_level(folder="results/run"):
    results = regiv.load(folder)
    return set(results.curves(results.cells[0].manifest.id)[1].ravel())


NOTEBOOK = """
    import importlib, pathlib, numpy as np, regiv, mymod

    def run(estimator):
        cell = regiv.Cell(regiv.Sine(), 20, estimator=estimator)
        print(*set(regiv.run(cell, "out", replications=9, jobs=JOBS).curves(cell)[1].ravel()))

    def closure(options):
        class Flat:
            def fit(self, sample, request):
                return options["level"] + 0 * request.grid
        return Flat()

    for level in (1, 2):
        exec(f"class A:\\n def fit(self, sample, request, *, level={level}): return level + 0 * request.grid")
        exec(f"class B:\\n def fit(self, sample, request, p=(0, {level})): return p[1] + 0 * request.grid")
        average = [np.mean, np.median][level - 1]
        exec("class C:\\n def fit(self, sample, request): return average([-1, 2, 2]) + 0 * request.grid")
        mymod.K = level
        exec("class D:\\n def fit(self, sample, request): return mymod.K + 0 * request.grid")
        for estimator in (A(), B(), C(), D(), mymod.Flat(), closure({"level": level})):
            run(estimator)

    path = pathlib.Path("mymod.py")
    path.write_text(path.read_text().replace("K = 0", "K = 300"))
    run(mymod.Flat())
    importlib.reload(mymod)
    run(mymod.Flat())
"""


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_every_kind_of_edit_in_a_session_is_recomputed(jobs, cli):
    cli.write(
        "mymod.py",
        "K = 0\nclass Flat:\n    def fit(self, sample, request):\n        return K + 0 * request.grid",
    )
    cli.write("notebook.py", NOTEBOOK.replace("JOBS", str(jobs)))
    out, err = start("notebook.py", cwd=cli.path).communicate()
    assert list(map(float, out.split())) == [1] * 6 + [2] * 6 + [300] * 2, err
    assert err.count("mymod.py has changed since it was imported") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("level", "settings", "file"),
    [
        ("np.loadtxt(os.path.expanduser(self.path))", "path: ~/level.txt", "level.txt"),
        ("np.loadtxt(self.folder + '/level.txt')", "folder: a", "a/level.txt"),
        (
            "np.loadtxt(self.first) + 0 * np.loadtxt(self.second)",
            "first: a/level.txt\nsecond: b/level.txt",
            "a/level.txt",
        ),
        ("np.loadtxt('unnamed.txt')", "", "unnamed.txt"),
        ("importlib.import_module('help' + self.rest).K", "rest: er", "helper.py"),
    ],
    ids=["home", "folder", "same base name", "no setting", "importlib"],
)
def test_an_edit_to_a_file_that_the_estimator_reads_is_recomputed(level, settings, file, cli, monkeypatch):
    monkeypatch.setenv("HOME", str(cli.path))
    flat(cli, level, settings=settings)
    cli.write("b/level.txt", "7")
    for value, computed in [(1, 8), (1, 0), (2, 8), (1, 0)]:
        cli.write(file, f"K = {value}" if file.endswith(".py") else str(value))
        assert counts(cli(RUN).out) == (computed, 8 - computed)
        assert stored_level() == {value}


@pytest.mark.slow
def test_an_environment_variable_reaches_workers_that_outlive_a_run(cli, monkeypatch):
    flat(cli, "float(os.environ['LEVEL'])")
    for value in "12":
        monkeypatch.setenv("LEVEL", value)
        _, _, err = cli(f"{RUN} jobs=2")
        assert stored_level() == {float(value)}
    assert "this changed: what a stored replication gives" in err
    assert len(regiv.load("results/run", superseded=True).cells) == 2


@pytest.mark.slow
def test_comments_docstrings_and_layout_change_nothing(cli):
    flat(cli, "0.5")
    cli(RUN)
    flat(cli, "(0.5)", top="# A remark.\n")
    cli.write(
        "flat.py",
        '"""About it."""\n'
        + (cli.path / "flat.py").read_text().replace("request):\n", 'request):\n        "Fits."\n'),
    )
    assert counts(cli(RUN).out) == (0, 8)

    for docstring in ("", "'Fits.'; "):
        namespace = {"__name__": "__main__"}
        exec(
            f"class Flat:\n def fit(self, sample, request): {docstring}return 0.5 + 0 * request.grid",
            namespace,
        )
        regiv.run(regiv.Cell(Normal(), estimator=namespace["Flat"]()), "script", replications=2)
    assert len(regiv.load("script", superseded=True).cells) == 1


def test_another_processors_last_digits_are_no_difference():
    def chunk(curve, **others):
        return {"replication": np.array([4]), "error": [None], "curve": np.array([curve]), **others}

    stored = chunk([0, 1, np.inf], alpha=np.array([np.nan]))
    assert disagreements(stored, chunk([1e-6, 1 + 1e-6, np.inf])) == {}
    assert disagreements(stored, chunk([0, 1.001, np.inf])) == {4: "curve"}
    assert disagreements(stored, chunk([0, 1, np.inf], alpha=np.array([1.0]))) == {4: "alpha"}
    assert disagreements(stored, chunk([0, 1, np.inf]) | {"error": ["ValueError: no"]}) == {4: "error"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("level", "top"),
    [
        ("np.random.default_rng().random()", ""),
        ("next(CALLS)", "import itertools\nCALLS = itertools.count()"),
    ],
    ids=["unseeded", "stateful"],
)
def test_an_estimator_that_is_not_repeatable_is_named_and_not_recomputed(level, top, cli):
    flat(cli, level, top)
    assert "estimator=flat is not repeatable" in cli.refuses("check dgp=newey_powell estimator=flat")
    for computed in (8, 0, 0):
        status, out, err = cli(RUN)
        assert (status, counts(out)[0]) == (0, computed)
        assert "not repeatable" in err
        assert "1 of the cells is not repeatable" in " ".join(out.split())
    cli("report results/run")
    assert "not repeatable. One replication" in (cli.path / "results/run/report.html").read_text()
    status, out, _ = cli("verify results/run")
    assert (status, "the cell is not repeatable" in out) == (1, True)


@pytest.mark.slow
def test_one_that_is_found_out_later_is_recomputed_once(cli):
    flat(cli, "np.random.default_rng().random() * os.path.exists('loose')")
    cli(RUN)
    cli.write("loose", "")
    assert [counts(cli(RUN).out)[0] for _ in range(3)] == [8, 0, 0]


@pytest.mark.slow
def test_an_edited_metric_is_not_published_unasked(cli):
    cli.write("conf/metric/mine.yaml", "_target_: score.Score")
    for value, asked in [(1, " metric=mine"), (2, ""), (2, " metric=mine")]:
        cli.write("score.py", f"class Score:\n    def __call__(self, curve, truth):\n        return {value}")
        cli(f"run n=30 replications=3{asked}")
        published = pd.read_csv("results/run/summary.csv").query("metric == 'mine'")["value"]
        assert list(published) == [value] * bool(asked)


def test_stored_metrics_survive_a_smaller_run_and_a_merge(tmp_path):
    cell, first = regiv.Cell(Normal(), 9, estimator=Mean()), {"first": lambda curve, truth: curve[0]}
    regiv.run(cell, tmp_path / "b", replications=20, metrics=first)
    regiv.run(cell, tmp_path / "b", replications=5, metrics={"last": lambda curve, truth: curve[-1]})
    regiv.run(cell, tmp_path / "b", replications=5, metrics=first)
    regiv.run(cell, tmp_path / "a", replications=10)
    assert regiv.load(tmp_path / "a", tmp_path / "b").replications()["first"].notna().sum() == 20
    assert {"first", "last"} <= set(regiv.load(tmp_path / "b", replications=5).replications())


@pytest.mark.slow
def test_verify_tells_agreement_differences_and_versions(cli):
    flat(cli, "0.5 + 0.1 * (sample.y[0] == np.loadtxt('odd.txt'))")
    cli.write("odd.txt", "0")
    cli("run -m dgp=newey_powell estimator=flat,guided n=30 replications=40 jobs=1")
    status, out, _ = cli("verify results/run")
    assert (status, out.count("5 replications agree"), "No version differs" in out) == (0, 2, True)

    cli.write("odd.txt", repr(float(regiv.sample(regiv.Cell("newey_powell", 30), 17).y[0])))
    for manifest in cli.path.glob("results/run/cells/*/manifest.json"):
        content = json.loads(manifest.read_text())
        content["versions"]["numpy"] = content["code"]["numpy"] = "1.26"
        manifest.write_text(json.dumps(content))
    before = sorted(cli.path.rglob("*"))
    status, out, _ = cli("verify results/run replications=all")
    assert status == 1
    assert "estimator=flat: 1 of 40 replications differ; the first is 17, in curve" in out
    assert f"stored: numpy 1.26 then, {np.__version__} now\n1 of 2 cells agree" in out
    assert sorted(cli.path.rglob("*")) == before

    (cli.path / "conf/estimator/flat.yaml").unlink()
    assert "not verified: estimator=flat: there is no such option" in cli("verify results/run").out


@pytest.mark.slow
def test_cells_from_python_are_rebuilt_from_their_settings_or_given(tmp_path):
    built_in = [
        regiv.Cell(regiv.Sine(math.inf), 30, tuning=regiv.Fixed(0.1)),
        regiv.Cell(regiv.BrownianBridge(points=22), 50, interval=None),
        regiv.Cell("stress", 60, estimator="guided", roughness=2, level=0.9),
    ]
    cells = [*built_in, regiv.Cell(Normal(0.3), 9, estimator=Mean())]
    regiv.run(cells, tmp_path, replications=6)
    verdicts = regiv.verify(tmp_path)
    assert [verdict.agrees for verdict in verdicts] == [True, True, True, False], verdicts
    assert "regiv.verify(folder, cells)" in verdicts[-1].finding
    assert all(verdict.agrees for verdict in regiv.verify(tmp_path, cells, replications=math.inf))


def test_verify_runs_no_code_that_only_a_manifest_names(cli):
    cli("run n=30 replications=2")
    (manifest,) = cli.path.glob("results/run/cells/*/manifest.json")
    command = ["dgp.J={_target_:os.mkdir,path:ran}"]
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"command": command}))
    assert cli("verify results/run").status == 1
    assert not (cli.path / "ran").exists()


@pytest.mark.slow
def test_an_edit_to_a_function_before_a_reload_is_one_code_for_all_replications(cli, monkeypatch):
    flat(cli, "1")
    monkeypatch.syspath_prepend(cli.path)
    cell = regiv.Cell("sine", 20, estimator="flat")
    flat(cli, "22")
    regiv.run(cell, "out", replications=4, jobs=1)
    regiv.run(cell, "out", replications=8, jobs=2)
    del sys.modules["flat"]
    assert (stored_level("out"), len(regiv.load("out", superseded=True).cells)) == ({22}, 1)
