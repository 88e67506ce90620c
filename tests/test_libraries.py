"""Designs and estimators built on other libraries, with their threads, processes and generators."""

import importlib.util
import textwrap
from pathlib import Path

import psutil
import pytest
from helpers import counts, start

import regiv

pytestmark = [pytest.mark.usefixtures("no_drawing", "no_fork"), pytest.mark.processes]

RUN = "run dgp=mine estimator=linear_iv n=30"
OWN_GENERATORS = {
    "a module's generator": ("G = np.random.default_rng(0)", "u = G.standard_normal(n)", "own generator"),
    "a seed in every draw": ("", "np.random.seed(0); u = np.random.randn(n)", "same sample"),
}


def needs(library):
    return pytest.mark.skipif(not importlib.util.find_spec(library), reason=f"{library} is not installed")


@pytest.mark.parametrize(("top", "draw", "cause"), OWN_GENERATORS.values(), ids=OWN_GENERATORS)
@pytest.mark.parametrize("seconds", [0, 0.3])
def test_replications_that_would_be_copies_stop_their_cell_alone(top, draw, cause, seconds, cli, monkeypatch):
    monkeypatch.setattr("regiv.simulate.copies.SLOW_SECONDS", 0.2)
    monkeypatch.setattr("regiv.simulate.copies._ENOUGH", 4)
    cli.design(f"{draw}; time.sleep({seconds})\nreturn regiv.Sample(y=u, z=u + u**2)", f"import time\n{top}")
    status, _, err = cli("run -m dgp=mine,newey_powell estimator=linear_iv n=30 replications=30")
    copies, sound = regiv.load("results/run").cells
    assert (status, copies.replications, copies.failed, sound.replications) == (1, 1, 1, 30)
    assert "Copies: the design" in err
    assert cause in copies.failures[0][0]


class OneDataSet:
    def sample(self, n, rng):
        return regiv.Sample(y=range(n), z=range(n))

    def truth(self):
        return regiv.Truth(functionals={"mean": 0.0})


class RareEvents(OneDataSet):
    def sample(self, n, rng):
        return regiv.Sample(y=rng.random(n) < 1e-4, z=range(n))


class Resampling:
    def fit(self, sample, request):
        return regiv.Estimate(functionals={"mean": request.rng.choice(sample.y, len(sample.y)).mean()})


@pytest.mark.parametrize("design", [OneDataSet(), RareEvents()])
def test_equal_samples_need_not_be_copies(design, tmp_path):
    (cell,) = regiv.run(regiv.Cell(design, 50, estimator=Resampling()), tmp_path, replications=30).cells
    assert (cell.replications, cell.failed) == (30, 0)


def test_an_estimators_own_workers_end_with_the_run(cli):
    cli.design(
        "print(*Parallel(2)(delayed(os.getpid)() for _ in 'ab'), file=open('children', 'a'))\n"
        "return regiv.Sample(y=z + u, z=z, w=w)",
        top="import os\nfrom joblib import Parallel, delayed",
    )
    assert cli(f"{RUN} replications=3").status == 0
    children = [int(pid) for pid in set(Path("children").read_text().split())]
    alive = [psutil.Process(pid) for pid in children if psutil.pid_exists(pid)]
    assert children
    assert all(child.status() == "zombie" for child in psutil.wait_procs(alive, timeout=2)[1])


@needs("torch")
@pytest.mark.parametrize("top", ["import torch\ntorch.manual_seed(0)", ""])
def test_pytorchs_global_generator_gives_distinct_and_repeatable_replications(top, cli):
    cli.design("import torch\ny, z = torch.randn(2, n).numpy()\nreturn regiv.Sample(y=y, z=z)", top)
    assert counts(cli(f"{RUN} replications=100 jobs=1").out) == (100, 0)
    assert counts(cli(f"{RUN} replications=300 jobs=2").out) == (200, 100)
    assert regiv.load("results/run").replications()["l2"].nunique() == 300
    assert cli("verify results/run").status == 0


# Each is a function `mean(values)`, with something that its module does as it is imported.
LIBRARIES = {
    "polars": """
        import polars as pl
        pl.DataFrame({"x": range(9999)}).write_csv(f"{os.getpid()}.csv")
        TABLE = pl.read_csv(f"{os.getpid()}.csv")
        def mean(values):
            return pl.DataFrame({"x": values}).lazy().select(pl.mean("x")).collect().item() + TABLE["x"][0]
    """,
    "sklearn": """
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import GridSearchCV
        def mean(values):
            search = GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2, n_jobs=2)
            return search.fit(np.zeros((len(values), 1)), values).best_estimator_.intercept_
    """,
    "jax": """
        import jax
        compiled = jax.jit(lambda values: values.mean())
        def mean(values):
            return float(compiled(values))
    """,
    "torch": """
        import torch
        def mean(values):
            return float((torch.ones(64, len(values)).double() @ torch.tensor(values))[0]) / len(values)
    """,
}
CLASSES = """
class Mine:
    def sample(self, n, rng):
        y = rng.standard_normal(n) + mean(np.ones(4))
        return regiv.Sample(y=y, z=y)
    def truth(self):
        return regiv.Truth(functionals={"mean": mean(np.ones(4))})
class Average:
    def fit(self, sample, request):
        return regiv.Estimate(functionals={"mean": mean(sample.y)})
"""
each_library = pytest.mark.parametrize("library", [pytest.param(own, marks=needs(own)) for own in LIBRARIES])


def source(library):
    return f"import os, numpy as np, regiv\n{textwrap.dedent(LIBRARIES[library])}{CLASSES}"


def assert_the_means_are_right(out):
    (cell,) = regiv.load(out, superseded=True).cells
    assert (cell.replications, cell.failed, cell.manifest.repeatable) == (12, 0, True)
    assert regiv.load(out).replications()["mean"].to_numpy() == pytest.approx([1] * 12, abs=0.05)


@each_library
def test_a_library_runs_from_the_command_line(library, cli):
    cli.write("mine.py", source(library))
    cli.write("conf/dgp/mine.yaml", "_target_: mine.Mine")
    cli.write("conf/estimator/average.yaml", "_target_: mine.Average")
    command = "-m regiv run dgp=mine estimator=average n=10000 replications=12 jobs=2"
    process = start(*command.split(), cwd=cli.path)
    err = process.communicate(timeout=120)[1]
    assert process.returncode == 0, err
    assert_the_means_are_right("results/run")


@needs("ipykernel")
@each_library
def test_a_library_runs_in_a_jupyter_kernel_that_has_used_it(library, cli):
    from jupyter_client.manager import run_kernel

    run = "regiv.run(regiv.Cell(Mine(), 10000, estimator=Average()), 'out', replications={}, jobs={})"
    with run_kernel(kernel_name="python3", cwd=cli.path) as kernel:
        for code in (
            source(library),
            "mean(np.ones(4))",
            run.format(6, 1),
            "mean(np.ones(5))",
            run.format(12, 2),
        ):
            reply = kernel.execute_interactive(code, timeout=120)["content"]
            assert reply["status"] == "ok", reply["traceback"]
    assert_the_means_are_right("out")
