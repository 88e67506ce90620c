import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import start

import regiv
from regiv.cli.main import COMMANDS
from regiv.options import catalogue

pytestmark = pytest.mark.usefixtures("no_drawing")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run dgp.J=0", "dgp.J=0: expected a whole number of at least 1, or inf"),
        ("run dgp.J=1.5", "dgp.J=1.5"),
        ("run -m dgp.J=1,0", "dgp.J=0"),
        ("run n=1", "n=1: expected a whole number"),
        ("run n=1e12", "to 10,000,000"),
        ("run n=many", "n='many'"),
        ("run tuning=fixed tuning.alpha=-1", "tuning.alpha=-1"),
        ("run tuning=fixed", "needs a value for tuning.alpha"),
        ("run tuning.alpha=0.1", "it belongs to tuning=fixed"),
        ("run tuning=loo tuning.alpha_min=2 tuning.alpha_max=1", "must be below"),
        ("run replicatons=3", "did you mean replications?"),
        ("run +nn=3", "nn is not a setting; did you mean n?"),
        ("run +dgp.j=3", "did you mean dgp.J?"),
        ("run J=3", "did you mean dgp.J?"),
        ("run n.x=3", "n.x is not a setting"),
        ("run operator.bandwith_z=0.1", "did you mean bandwidth_z?"),
        ("run dgp=sin", "did you mean sine?"),
        ("run n=50,60", "needs `regiv run -m`"),
        ("run -m replications=5,6", "cannot be swept"),
        ("run -m n=range(10,100000)", "more than 10,000 cells"),
        ("run n=(", "cannot be read"),
        ("run n", "expected key=value"),
        ("run --fast", "--fast"),
        ("run jobs=0", "jobs=0"),
        ("run roughness=-1", "roughness=-1"),
        ("run roughness=design", "has no method roughness(n)"),
        ("run dgp=stress estimator=linear_iv roughness=1", "roughness= would have no effect"),
        ("run dgp=stress band=plug_in interval=none roughness=1", "roughness= would have no effect"),
        ("run dgp=brownian_bridge estimator=guided", "z is a curve or a vector here"),
        ("run estimator=guided estimator.knots=1", "estimator.knots=1"),
        ("run timeout=0", "timeout=0"),
        ("verify", "which results?"),
        ("verify here replications=some", "a whole number, or all"),
        ("run seed=-1", "seed=-1"),
        ("run replications=0", "replications=0"),
        ("run precision=2", "precision=2"),
        ("run rows=[nope]", "rows=nope"),
        ("run baseline={estimator:nope}", "baseline="),
        ("run estimator=landweber estimator.step=5", "estimator.step=5 is too long"),
        ("run dgp=brownian_bridge operator=density", "use operator=conditional, or covariance"),
        ("run dgp=brownian_bridge dgp.draw=moments", "holds moments"),
        ("run dgp=brownian_bridge interval=bias_aware", "needs a value for interval.bound"),
        ("run experiment=rates case=none", "there is no such case"),
        ("run hydra.run.dir=x", "hydra.run.dir"),
        ("run backend=dask", "needs a value for backend.address"),
        ("paper replications=-5", "replications=-5"),
        ("report nowhere", "nowhere holds no results"),
        ("report", "which results?"),
        ("sample replication=-1", "replication=-1"),
        ("sample out=x.txt", ".csv or .parquet"),
        ("list nope", "group='nope'"),
        ("rnu", "did you mean run?"),
    ],
)
def test_bad_input_gets_one_line_before_any_work(arguments, message, cli):
    assert message in cli.refuses(arguments)
    assert not list(cli.path.rglob("*.json"))


def test_an_unwritable_out_is_named(cli):
    cli.write("taken", "")
    assert "out=taken/run: cannot write there" in cli.refuses("run out=taken/run")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return regiv.Sample(y=z * np.nan, z=z, w=w)", "dgp=mine: y has NaN"),
        ("return regiv.Sample(y=z, z=z[1:], w=w)", "dgp=mine: z has shape (499,)"),
        ("return regiv.Sample(y=z[:, None], z=z, w=w)", "y has shape (500, 1)"),
        ("return regiv.Sample(y=z[:9], z=z[:9], w=w[:9])", "returned 9 rows for n=500"),
        ("return z, z, w", "returned ndarray, ndarray, ndarray"),
        ("return regiv.Sample(y=z, z=np.c_[z, z, w], w=w)", "grid's 11 points, but z has 3"),
        ("return (", "SyntaxError"),
    ],
)
@pytest.mark.parametrize("command", ["run", "check"])
def test_a_malformed_design_is_named(command, body, message, cli):
    cli.design(body)
    assert message in cli.refuses(f"{command} dgp=mine")


def test_check_notices_a_design_that_ignores_its_rng(cli):
    cli.design("return regiv.Sample(y=z + np.random.default_rng().random(n), z=z, w=w)")
    assert "different data for the same rng" in cli.refuses("check dgp=mine")


@pytest.mark.parametrize(
    ("file", "text", "arguments", "message"),
    [
        ("dgp/a.yml", "_target_: regiv.Sine", "dgp=a", "rename a.yml to a.yaml"),
        ("dgp/a.yaml", "J: 2", "dgp=a", "_target_"),
        ("dgp/a.yaml", "_target_: [", "dgp=a", "cannot be read"),
        ("dgp/a.yaml", "_target_: nowhere.Design", "dgp=a", "No module named 'nowhere'"),
        ("dgp/a.yaml", "_target_: regiv.Sine\nnoice: 1", "dgp=a", "did you mean noise?"),
        ("experiment/a.yaml", "n: 50", "experiment=a", "# @package _global_"),
        (
            "experiment/a.yaml",
            "# @package _global_\nreplication: 5",
            "experiment=a",
            "did you mean replications?",
        ),
        (
            "experiment/a.yaml",
            "# @package _global_\ncases: {x: dgp.K=1}",
            "experiment=a",
            "dgp.K is not a setting",
        ),
    ],
)
def test_mistakes_in_the_users_conf_are_named(file, text, arguments, message, cli):
    cli.write(f"conf/{file}", text)
    assert message in cli.refuses(f"run {arguments}")


@pytest.mark.slow
def test_a_sweep_gives_one_summary_and_no_litter(cli):
    status, out, _ = cli(
        "run dgp.J=1,inf -m n=50,80 replications=9 "
        "estimator=tikhonov,iterated_tikhonov estimator.iterations=3"
    )
    summary = pd.read_csv("results/run/summary.csv").query("metric == 'l2'")
    assert status == 0
    assert len(summary) == 8
    assert {"dgp", "estimator", "tuning", "operator", "n", "dgp.J", "replications", "failed", "mcse"} <= set(
        summary
    )
    assert set(summary["dgp.J"]) == {1, np.inf}
    assert set(summary["estimator.iterations"].dropna()) == {3}
    assert "Differences from the baseline" in out
    assert [path.name for path in cli.path.iterdir()] == ["results"]


def test_settings_of_the_default_operator_need_no_operator(cli):
    assert cli("run operator.bandwidth_z=0.2 n=50 replications=3 out=résultats(1)").status == 0
    assert regiv.load("résultats(1)").summary()["operator.bandwidth_z"][0] == 0.2


@pytest.mark.slow
def test_failures_set_the_status_and_the_printed_command_replays_them(cli):
    cli.design("assert u[0] < 1, 'a large first error'\nreturn regiv.Sample(y=z + u, z=z, w=w)")
    status, out, err = cli("run -m dgp=mine n=40,50 estimator=linear_iv replications=40")
    assert status == 1
    assert f"{regiv.load('results/run').cells[0].failed} of 40" in out
    status, _, traceback = cli(*shlex.split(err.splitlines()[-1].partition("traceback: regiv ")[2]))
    assert status == 1
    assert 'my_design.py", line' in traceback
    assert "AssertionError: a large first error" in traceback


def test_sample_writes_the_data_that_the_replication_saw(cli):
    cli("run dgp=darolles estimator=guided n=80 replications=8")
    assert cli("sample dgp=darolles n=80 replication=7 out=data/sample.csv").status == 0
    data = pd.read_csv("data/sample.csv")
    results = regiv.load("results/run")
    grid, curves = results.curves(results.summary()["cell"][0])
    np.testing.assert_allclose(regiv.fit(data["y"], data["z"], data[["w_1", "w_2"]]).predict(grid), curves[7])


def test_a_users_design_can_return_curves(cli):
    cli.design(
        """
        z = rng.standard_normal((n, 11)).cumsum(axis=1)
        grid = np.linspace(-1, 1, 11)
        return regiv.Sample(y=7 + np.trapezoid(z * grid, grid) + 0.01 * u, z=z, w=z + rng.random((n, 11)))
        """
    )
    assert cli("run dgp=mine replications=5").status == 0
    row = regiv.load("results/run").summary().iloc[0]
    assert (row["operator"], row["metric"]) == ("covariance", "l2")
    assert row["value"] < 1e-3


@pytest.mark.slow
def test_the_worked_example_runs_in_parallel_beside_a_users_own_dgp_and_results(cli):
    shutil.copytree(Path(__file__).parents[1] / "examples" / "own_study", cli.path, dirs_exist_ok=True)
    shutil.rmtree(cli.path / "results", ignore_errors=True)
    cli.write("dgp.py", "raise SystemExit('not ours')")
    cli.write("results/notes.txt", "mine")
    assert "is well formed" in cli("check dgp=mine").out
    assert "Demand with an endogenous price [conf/dgp/mine.yaml]" in cli("list").out
    process = start("-m", "regiv", "run", "experiment=demand", "replications=60", "jobs=2", cwd=cli.path)
    assert (process.communicate()[1], process.returncode) == ("", 0)
    summary = pd.read_csv("results/demand/summary.csv").set_index(["metric", "estimator", "dgp.strength"])[
        "value"
    ]
    assert summary["l2", "tikhonov", 0.8] < summary["l2", "tikhonov", 0.5] < summary["l2", "sieve", 0.5]
    assert summary["error_at_one", "sieve", 0.8] > 0
    assert Path("results/notes.txt").read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize("name", [path.stem for path in sorted(catalogue.BUILT_IN.glob("dgp/*.yaml"))])
def test_every_built_in_design_passes_its_check(name, cli):
    status, out, _ = cli(f"check dgp={name} n=200")
    assert (status, out.splitlines()[0]) == (0, f"dgp={name} is well formed:")
    assert "note:" not in out
    assert cli(f"run dgp={name} n=200 replications=2").status == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "table"),
    [
        ("coverage -m case=mixed,weak n=100", "coverage"),
        ("identified_set n=100", "identified_set"),
        ("tuning_rules n=50", "tuning_rules"),
        ("dependence n=200", "table"),
        ("stress -m case=linear_5,hidden_2 roughness=design", "stress"),
        ("benchmarks -m case=k1_abs,k1_sin,sigmoid_1000,r0.2_sin,newey_powell n=200", "benchmarks"),
    ],
)
def test_experiments_end_in_their_own_table(experiment, table, cli):
    assert cli(f"run experiment={experiment} replications=3 out=out").status == 0
    assert len(pd.read_csv(f"out/{table}.csv")) >= 2


@pytest.mark.slow
def test_this_repositorys_own_studies_run(cli):
    shutil.copytree(Path(__file__).parents[1] / "scripts", cli.path / "scripts")
    shutil.copytree(Path(__file__).parents[1] / "conf", cli.path / "conf")
    status, out, _ = cli("run experiment=auto_against_best case=newey_powell replications=3")
    assert status == 0
    assert "geometric mean" in " ".join(out.split())
    assert "L2 over that of Tikhonov" in cli("run experiment=held_out case=sorting_1 replications=2").out


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command, cli):
    assert command in cli("--help").out
    status, out, _ = cli(f"{command} --help")
    assert status == 0
    assert f"\n  regiv {command}" in out


def test_help_waits_for_no_large_library():
    program = "import sys; from regiv.cli.main import main; main(['run', '-h']); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()[-1].split()
    assert not {"pandas", "matplotlib", "hydra", "scipy.linalg"} & set(imported)


def test_each_slow_stage_of_a_sweep_shows_its_progress(cli, monkeypatch):
    monkeypatch.setattr("regiv.core.waiting.SECONDS_BEFORE_A_BAR", 0)
    assert not cli("run -m n=50,60 replications=2 out=piped").err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    err = cli("run -m n=50,60 replications=2").err
    assert all(f"{stage}:" in err for stage in ("Composing", "Building", "Planning", "Trying", "Recording"))


def test_list_gives_a_groups_settings(cli):
    assert "tuning.alpha=???" in cli("list tuning").out


@pytest.mark.slow
def test_importing_regiv_loads_neither_hydra_nor_matplotlib(tmp_path):
    code = "import sys, regiv; regiv.run, regiv.fit, regiv.load; "
    code += "print({'hydra', 'matplotlib'} & set(sys.modules))"
    assert start("-c", code, cwd=tmp_path).communicate() == ("set()\n", "")


def test_check_notices_a_truth_that_does_not_belong_to_the_sample(cli):
    cli.design("z = rng.standard_normal((n, 11))\nreturn regiv.Sample(y=z.sum(axis=1) + u, z=z)")
    assert "note: y - <z, phi> is correlated with w" in cli("check dgp=mine").out


@pytest.mark.processes
def test_workers_run_the_copy_of_regiv_that_the_command_runs(tmp_path):
    shutil.copytree(Path(regiv.__file__).parent, tmp_path / "regiv")
    with (tmp_path / "regiv" / "__init__.py").open("a") as file:
        file.write("\nimport os\nopen(f'{os.getpid()}.loaded', 'w').close()\n")
    (tmp_path / "mine.py").write_text("import regiv\nclass Mine(regiv.NeweyPowell): pass\n")
    (tmp_path / "conf" / "dgp").mkdir(parents=True)
    (tmp_path / "conf" / "dgp" / "mine.yaml").write_text("_target_: mine.Mine")
    subprocess.run([sys.executable, "-m", "regiv", "sample", "dgp=mine"], cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("*.loaded"))) > 1
