"""One copy of the user's code gives a cell all its results, and only a change that it reaches recomputes."""

import importlib
import json
import logging
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import Mean, Normal, counts, start

import regiv

pytestmark = [pytest.mark.usefixtures("no_drawing", "no_fork"), pytest.mark.processes]

FLAT = """
    import numpy as np
    class Estimator:
        def fit(self, sample, request):
            self.coef_ = LEVEL
            return np.full(len(request.grid), self.coef_)
"""
RUN = "run dgp=newey_powell estimator=flat n=30 replications=40 jobs=1"


@pytest.fixture
def imported(cli, monkeypatch):
    """Writes a module and imports it, as a notebook would."""
    monkeypatch.syspath_prepend(cli.path)
    names = []

    def write_and_import(name, text):
        cli.write(f"{name}.py", text)
        importlib.invalidate_caches()
        names.append(name)
        return importlib.import_module(name)

    yield write_and_import
    for name in names:
        sys.modules.pop(name, None)


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def in_a_notebook(text):
    namespace = {"__name__": "__main__"}
    exec(text, namespace)
    return namespace


def levels(results):
    return [sorted(set(results.curves(cell.manifest.id)[1][:, 0])) for cell in results.cells]


def write_flat(cli, level="0.5"):
    cli.write("conf/estimator/flat.yaml", "_target_: flat.Estimator")
    cli.write("flat.py", FLAT.replace("LEVEL", level))


@pytest.mark.parametrize(("old", "new"), [("SLOPE * z", "5 * SLOPE * z"), ("SLOPE = 1", "SLOPE = 5")])
def test_an_edit_without_a_reload_changes_the_samples_and_the_truth_alike(old, new, imported):
    design = """
        import numpy as np, regiv
        SLOPE = 1
        def phi(z):
            return SLOPE * z
        class Mine:
            def sample(self, n, rng):
                z, u = rng.standard_normal((2, n))
                return regiv.Sample(y=phi(z) + u / 100, z=z)
            def truth(self):
                return regiv.Truth(grid=[0, 1], phi=phi(np.array([0, 1])))
    """
    cell = regiv.Cell(imported("mine", design).Mine(), 50, estimator="linear_iv")
    regiv.run(cell, "out", replications=3)
    edit("mine.py", old, new)
    results = regiv.run(cell, "out", replications=3)
    assert results.replications()["l2"].max() < 1e-4
    assert results.manifests[0].truth.phi[1] == 5


def test_an_edit_between_runs_with_other_workers_never_mixes_versions(imported):
    cell = regiv.Cell(Normal(), 9, estimator=imported("flat", FLAT.replace("LEVEL", "1")).Estimator())
    regiv.run(cell, "out", replications=4)
    edit("flat.py", "= 1", "= 22")
    regiv.run(cell, "out", replications=4, jobs=1)
    regiv.run(cell, "out", replications=40, jobs=2)
    assert levels(regiv.load("out", superseded=True)) == [[22], [1]]


def test_an_edit_during_a_run_reaches_none_of_its_workers(cli):
    write_flat(cli, "0.5 + edit()")
    text = Path("flat.py").read_text()
    rewrite = (
        f"def edit():\n    open('flat.py', 'w').write({text.replace('0.5 + edit()', '9')!r})\n    return 0\n"
    )
    Path("flat.py").write_text(text + rewrite)
    cli(f"{RUN} jobs=2")
    assert levels(regiv.load("results/run")) == [[0.5]]


def test_an_estimator_that_sets_attributes_is_one_cell(imported):
    cell = regiv.Cell(
        Normal(), 9, estimator=imported("flat", FLAT.replace("LEVEL", "sample.y[0]")).Estimator()
    )
    for count in (5, 6, 7):
        regiv.run(cell, "out", replications=count, jobs=1)
    assert [own.replications for own in regiv.load("out", superseded=True).cells] == [7]


@pytest.mark.parametrize("package", ["", "methods."])
def test_classes_of_one_name_in_two_modules_are_two_cells(package, cli, monkeypatch):
    monkeypatch.syspath_prepend(cli.path)
    for level, name in enumerate(["one", "two"], 1):
        cli.write(f"{package.replace('.', '/')}{name}.py", FLAT.replace("LEVEL", str(level)))
    estimators = [importlib.import_module(f"{package}{name}").Estimator() for name in ("one", "two")]
    cells = regiv.sweep(dgp=Normal(), n=9, estimator=estimators)
    regiv.run(cells, "out", replications=3)
    stored = regiv.load("out")
    assert levels(stored) == [[1], [2]]
    assert set(stored.summary()["estimator"]) == {f"{package}one.estimator", f"{package}two.estimator"}
    assert [stored.curves(cell)[1][0, 0] for cell in cells] == [1, 2]
    assert [verdict.agrees for verdict in regiv.verify("out", cells)] == [True, True]
    cli("--version")


def test_a_change_of_indentation_that_few_samples_reach_is_recomputed(tmp_path):
    text = """
class Flat:
    def fit(self, sample, request):
        level = 0
        if sample.y[0] > 2.8:
            if sample.y[1] > 9:
                level += 1
                level += 2
        return level + 0 * request.grid
"""
    found = []
    for version in (text, text.replace("                level += 2", "            level += 2")):
        cell = regiv.Cell(Normal(), 9, estimator=in_a_notebook(version)["Flat"]())
        found += levels(regiv.run(cell, tmp_path, replications=200))
    assert found == [[0], [0, 2]]


def test_code_that_the_estimator_does_not_reach_changes_nothing(cli):
    write_flat(cli)
    cli(RUN)
    text = Path("flat.py").read_text()
    unused = (
        "import json\nLIMIT = 3\nclass Other:\n    def fit(self, sample, request):\n        return LIMIT\n"
    )
    Path("flat.py").write_text(unused + text + "def helper():\n    return Other()\n", newline="\r\n")
    assert counts(cli(RUN).out) == (0, 40)


def test_a_cell_depends_only_on_the_parts_of_regiv_that_it_uses(cli):
    write_flat(cli)
    shutil.copytree(Path(regiv.__file__).parent, "regiv", ignore=shutil.ignore_patterns("__pycache__"))
    script = """
        import regiv, flat
        cells = regiv.sweep(dgp="newey_powell", n=30, estimator=[flat.Estimator(), "linear_iv", "tikhonov"])
        print(*(manifest.id for manifest in regiv.run(cells, "out", replications=1).manifests))
    """
    cli.write("study.py", script)

    def identities():
        return np.array(start("study.py", cwd=cli.path).communicate()[0].split())

    before = identities()
    for path in Path("regiv").rglob("*.py"):
        path.write_text(f"# A remark.\n{path.read_text('utf-8')}", "utf-8", newline="\r\n")
    edit("regiv/estimators/guided/constants.py", "DECAY = 1.25", "DECAY = 1.2500001")
    # Tikhonov's band rests on the guided fit.
    assert list(identities() == before) == [True, True, False]


def test_a_scripts_estimator_may_log(cli):
    script = """
        import logging, regiv
        logging.basicConfig(filename="log.txt")
        log = logging.getLogger(__name__)
        class Flat:
            def fit(self, sample, request):
                log.debug("fitting")
                return 0 * request.grid
        print(regiv.run(regiv.Cell("sine", 20, estimator=Flat()), "out", replications=3).failed)
    """
    cli.write("study.py", script)
    assert start("study.py", cwd=cli.path).communicate() == ("0\n", "")


def test_what_cannot_be_sent_is_named(tmp_path):
    text = "import threading\nGUARD = threading.Lock()\nclass Flat:\n def fit(self, sample, request): GUARD"
    with pytest.raises(ValueError, match="Flat -> fit -> GUARD cannot be sent"):
        regiv.run(regiv.Cell(Normal(), estimator=in_a_notebook(text)["Flat"]()), tmp_path)


def test_a_run_whose_replications_fail_says_so(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("regiv"), "propagate", True)
    regiv.run(regiv.Cell(Normal(failure_rate=1), estimator=Mean()), tmp_path, replications=5)
    assert "5 of 5 replications failed. Replication 0: ZeroDivisionError: an unlucky draw" in caplog.text


def test_no_cells_are_refused(tmp_path):
    with pytest.raises(ValueError, match="cells is empty"):
        regiv.run([], tmp_path)


def test_results_are_kept_across_a_harmless_change_only_on_request(cli):
    write_flat(cli, "sample.y.mean()")
    cli(RUN)
    write_flat(cli, "sample.y.sum() / len(sample.y)")
    _, out, err = cli(f"{RUN} replications=50 reuse=checked")
    assert counts(out) == (10, 40)
    assert "Keeping the results of 1 cell(s), which still agree although this changed: flat" in err
    _, out, err = cli(f"{RUN} replications=60")
    assert (counts(out), err) == ((10, 50), "")
    new, old = regiv.load("results/run", superseded=True).manifests
    assert new.code["results kept from"] == old.id
    assert cli("verify results/run").status == 0

    write_flat(cli, "np.median(sample.y)")
    _, out, err = cli(f"{RUN} reuse=checked")
    assert (counts(out), "They no longer agree" in err) == ((40, 0), True)


def test_checked_reuse_takes_up_results_of_another_numpy_but_of_no_other_truth(cli):
    command = "run dgp=mine estimator=linear_iv replications=20 reuse=checked"
    cli.design()
    cli(command)
    (folder,) = Path("results/run/cells").iterdir()
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["code"]["numpy"], manifest["id"] = "1.26", "earlier"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    folder.rename(folder.with_name("earlier"))
    assert counts(cli(command).out) == (0, 20)
    edit("my_design.py", "phi=np.linspace(-1, 1, 11)", "phi=np.linspace(-2, 2, 11)")
    assert counts(cli(command).out) == (20, 0)


def test_a_library_that_pip_put_on_the_path_counts_by_its_version(cli, monkeypatch):
    cli.write("elsewhere/tools/__init__.py", "LEVEL = 0.5")
    cli.write("elsewhere/tools-1.0.dist-info/RECORD", "tools/__init__.py,,")
    cli.write("elsewhere/tools-1.0.dist-info/METADATA", "Name: tools\nVersion: 1.0")
    monkeypatch.syspath_prepend(cli.path / "elsewhere")
    write_flat(cli, "tools.LEVEL")
    edit("flat.py", "import numpy", "import tools, numpy")
    cli(RUN)
    assert regiv.load("results/run").manifests[0].code["tools (estimator)"] == "1.0"


REACHED = {
    "spline": (
        "from scipy.interpolate import CubicSpline\nS = CubicSpline([0, 1, 2], [0, 1, NUMBER])",
        "S(2)",
    ),
    "polars": ("import polars as pl\nE = pl.lit(0).clip(NUMBER, 9)", "pl.select(E).item()"),
    "tree": (
        "from sklearn.tree import DecisionTreeRegressor\nT = DecisionTreeRegressor().fit([[0]], [NUMBER])",
        "T.predict([[0]])[0]",
    ),
    "query": ("import pandas as pd\nK = NUMBER", "pd.DataFrame({'a': [0]}).eval('a + @K')[0]"),
    "ufunc": ("U = np.frompyfunc(lambda x: NUMBER, 1, 1)", "U(0)"),
    "attribute": ("def f(): return f.k\nf.k = NUMBER", "f()"),
    "dispatch": (
        "import functools\n@functools.singledispatch\ndef f(x): pass\n"
        "@f.register\ndef _(x: int): return NUMBER",
        "f(0)",
    ),
    "subclass": ("class Base: pass\nclass Sub(Base): k = NUMBER", "Base.__subclasses__()[0].k"),
}


@pytest.mark.parametrize("kind", REACHED)
def test_the_identity_has_what_libraries_objects_and_texts_hold_and_is_the_same_in_each_process(kind, cli):
    top, value = REACHED[kind]
    pytest.importorskip({"polars": "polars", "tree": "sklearn"}.get(kind, "numpy"))
    cli.write("conf/estimator/flat.yaml", "_target_: flat.Estimator")
    found = []
    for number in "112":
        # No replication reaches it, so recomputing one cannot show the change.
        fit = f"  def fit(self, sample, request): return ({value} if sample.n < 0 else 0) * request.grid"
        Path("flat.py").write_text(
            f"import numpy as np\n{top.replace('NUMBER', number)}\nclass Estimator:\n{fit}\n"
        )
        found.append(counts(cli(RUN).out))
    assert found == [(40, 0), (0, 40), (40, 0)]


SETTINGS = """
    import dataclasses, numpy as np, pandas as pd
    @dataclasses.dataclass
    class Config:
        k: float = 0
    config, K, LONG, SERIES = Config(), 0, np.zeros(200_000), pd.Series([0.0])
    def f():
        return 0
    class Estimator:
        k = 0
        def fit(self, sample, request):
            return np.full(len(request.grid), config.k + self.k + K + LONG[-1] + SERIES[0] + f())
"""


def level_of(module):
    cell = regiv.Cell(regiv.Sine(), 20, estimator=module.Estimator())
    return levels(regiv.run(cell, "out", replications=2))[0][0]


def test_attributes_and_large_values_that_the_session_set_reach_the_workers(imported):
    mine = imported("mine", SETTINGS)
    mine.config.k, mine.Estimator.k, mine.LONG, mine.SERIES = 1, 10, mine.LONG + 100, mine.SERIES + 1000
    assert level_of(mine) == 1111
    mine.f = in_a_notebook("f = lambda: 5")["f"]
    with pytest.raises(regiv.InputError, match=r"mine\.f was set to a function of this session"):
        level_of(mine)


def test_after_an_edit_new_assignments_count_and_an_old_imported_value_is_refused(imported, monkeypatch):
    mine = imported("mine", SETTINGS)
    assert level_of(mine) == 0
    edit("mine.py", "Config(), 0", "Config(), 2")
    assert level_of(mine) == 2
    with monkeypatch.context() as notebook:
        notebook.setattr(sys.modules["__main__"], "K", mine.K, raising=False)
        with pytest.raises(regiv.InputError, match="K has changed in"):
            level_of(mine)
    mine.K = 7
    assert level_of(mine) == 7


def test_a_named_file_that_changes_during_the_run_stops_it(tmp_path):
    class Rewriting:
        def __init__(self, path):
            self.path = path

        def fit(self, sample, request):
            Path(self.path).write_text("2")
            return 0 * request.grid

    (path := tmp_path / "level.txt").write_text("1")
    with pytest.raises(regiv.InputError, match=r"level\.txt, which a setting names, changed"):
        regiv.run(
            regiv.Cell(regiv.Sine(), 20, estimator=Rewriting(str(path))), tmp_path / "out", replications=9
        )
    assert not list((tmp_path / "out").rglob("*.parquet"))


def test_an_estimator_that_keeps_its_first_fit_is_not_repeatable(tmp_path):
    class Keeping:
        level = None

        def fit(self, sample, request):
            self.level = self.level or sample.y.mean()
            return self.level + 0 * request.grid

    cell = regiv.Cell(regiv.Sine(), 20, estimator=Keeping())
    assert not regiv.run(cell, tmp_path, replications=9).manifests[0].repeatable
    with pytest.raises(regiv.InputError, match="not repeatable"):
        regiv.check(cell)


def test_verify_finds_no_change_in_any_cell_of_an_unchanged_study(cli):
    cli.design()
    cli("run -m dgp=mine n=30,40 replications=3")
    assert "No version differs" in cli("verify results/run").out
