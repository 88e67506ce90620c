"""Values that are legal but unusual: huge, masked, oddly encoded, or a sweep's corner cases."""

import math
import os
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import regiv
from regiv.cli import slurm
from regiv.core.validation import InputError, describe_error
from regiv.inference.estimate_checks import checked
from regiv.options import composing
from regiv.reporting.plots import drawing
from regiv.reporting.tables.entries import Entry
from regiv.results.measures import performance
from regiv.simulate.runner import Goal

GRID = np.linspace(0, 1, 3)
REQUEST = regiv.Request(GRID, estimands=("level",))
COUNT = 12


@dataclass(frozen=True)
class Flat:
    def sample(self, n, rng):
        return regiv.Sample(*rng.standard_normal((2, n)))

    def truth(self):
        return regiv.Truth(GRID, np.zeros(3), functionals={"level": 0.0})


@dataclass(frozen=True)
class Erratic:
    """Everything that it gives is of this `size` in about one sample in six."""

    size: str

    def fit(self, sample, request):
        value = float(self.size) if sample.y[0] > 1 else float(sample.y.mean())
        curve, reach = np.full(3, value), abs(value) / 2
        return regiv.Estimate(
            curve,
            alpha=reach,
            bands={"uniform": regiv.Band(-np.abs(curve), np.abs(curve))},
            functionals={"level": value},
            intervals={"level": regiv.Interval(-reach, abs(value), reach)},
            statistics={"spread": value},
        )


@pytest.mark.slow
@pytest.mark.parametrize("size", [1e80, -1e200, sys.float_info.max])
def test_a_huge_estimate_is_shown(size, tmp_path):
    cells = [regiv.Cell(Flat(), n, estimator=Erratic(str(own))) for own in (1.0, size) for n in (5, 10)]
    results = regiv.run(cells, tmp_path, replications=COUNT, jobs=1)
    summary = results.summary()
    assert not summary[["failed", "warned"]].any(axis=None)
    own = results.where({"estimator.size": str(size), "n": 10})
    share = float((own.replications()["level"] == size).mean())
    assert 0 < share < 0.5
    found = own.cells[0].measures
    assert found["level", "bias"].value == pytest.approx(share * size)
    assert found["level", "rmse"].value == pytest.approx(math.sqrt(share) * abs(size))
    assert [found["level", "mse"].value, found["curve", "l2"].value] == pytest.approx(
        [share * size * size] * 2
    )
    differences = results.differences().query("cell == @own.manifests[0].id").set_index("metric")["value"]
    assert differences["linf"] == pytest.approx(share * abs(size))
    assert list(differences[["l2", "mse"]]) == pytest.approx([share * size * size] * 2)

    text = "".join(table.markdown() for table in regiv.report(results, tmp_path, best=True))
    assert f"{share * size:.3e}" in text
    assert "0" * 20 not in text
    assert (tmp_path / "report.html").exists()
    for settings in [
        {"y": "l2"},
        {"y": "linf"},
        {"y": "bias"},
        {"y": "median"},
        {"kind": "box", "y": "linf"},
        {"kind": "box", "y": "level"},
        {"kind": "density", "y": "level"},
    ]:
        drawing.render(regiv.plot(results, **settings), "png", 30)
    (axes,) = regiv.plot(results, y="l2").axes
    assert axes.get_ylim()[1] >= 1e100
    assert [text.get_text() for text in axes.texts] == ["Values are cut off at ±1e100"]


@pytest.mark.parametrize("unit", [1e80, 1e200, 1e307])
def test_measures_follow_the_units_of_the_estimates(unit, rng):
    estimates, errors = rng.standard_normal(30), rng.uniform(1, 2, 30)

    def measured(x, se):
        return [
            performance.mean(x),
            performance.empirical_se(x),
            performance.quantile(x, 0.5),
            performance.quantile_gap(x, 0.9, x, 0.1),
            performance.of_errors(x)["rmse"],
            performance.model_se(x, se)["model_se"],
        ], [performance.model_se(x, se)["model_se_error"], performance.relative_precision(x, se)]

    (sizes, ratios), usual = measured(unit * estimates, unit * errors), measured(estimates, errors)
    np.testing.assert_allclose(np.divide(sizes, unit), usual[0])
    np.testing.assert_allclose(ratios, usual[1])


def test_a_huge_error_of_a_small_value_has_an_exponent():
    assert Entry(0.25, 3e75) == Entry(0.25, 3e75, digits=2) == "2.500e-01 (3.0e+75)"
    assert Entry(0.25, math.inf) == "2.500e-01 (inf)"


def answers(values):
    return {
        "bare curve": values,
        "curve": regiv.Estimate(values),
        "band": regiv.Estimate(GRID, bands={"uniform": regiv.Band(values, GRID + 1)}),
        "functional": regiv.Estimate(functionals={"level": values[1]}),
    }


@pytest.mark.parametrize("part", answers(GRID))
def test_a_masked_estimate_is_a_failure(part):
    with pytest.raises(FloatingPointError, match="masked"):
        checked(answers(np.ma.masked_equal(GRID, 0.5))[part], REQUEST)
    assert type(checked(answers(np.ma.masked_equal(GRID, 7))[part], REQUEST).curve) is np.ndarray


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, [1.0, 2.0, 3.0]) for name in ("y", "z", "w", "controls", "w_grid", "weights")),
        *((name, labels) for name in ("w", "cluster", "absorb") for labels in ([1, 2, 2], ["a", "b", "b"])),
    ],
)
def test_a_sample_refuses_masked_entries(name, values):
    with pytest.raises(InputError, match=f"^{name} has masked"):
        regiv.Sample(**{"y": GRID, "z": GRID, name: np.ma.array(values, mask=[0, 1, 0])})
    sample = regiv.Sample(**{"y": GRID, "z": GRID, name: np.ma.array(values, mask=False)})
    assert type(getattr(sample, name)) is np.ndarray


@pytest.mark.parametrize("name", ["grid", "phi", "phi_1", "derivative", "weight", "number"])
def test_a_truth_refuses_masked_entries(name):
    values = np.ma.masked if name == "number" else np.ma.masked_equal(GRID, 0.5)
    given = {"functionals": {name: values}} if name in ("weight", "number") else {name: values}
    with pytest.raises(InputError, match=f"{name} has masked"):
        regiv.Truth(**{"grid": GRID, "phi": GRID, **given})


def test_any_error_can_be_described_and_stored():
    class Mute(Exception):
        def __str__(self):
            return self.missing

    assert describe_error(OSError("no caf\udce9 in é")).encode() == r"OSError: no caf\udce9 in é".encode()
    assert describe_error(Mute()).startswith("Mute: ")


@pytest.mark.parametrize("curve", [GRID, ()])
def test_numbers_by_name_may_be_a_series(curve):
    named = {"functionals": {"level": 1.0, "other": 2.0}, "statistics": {"a": 1.0, "b": 2.0}}
    for given in (named, named | {"p_values": {"zero": 0.0, "one": 0.5}}):
        series = {kind: pd.Series(own) for kind, own in given.items()}
        estimate = checked(regiv.Estimate(curve, **series), REQUEST)
        assert {kind: getattr(estimate, kind) for kind in given} == given
    assert regiv.Truth(functionals=pd.Series(named["functionals"])).functionals == named["functionals"]


def test_the_names_in_a_series_are_checked():
    with pytest.raises(InputError, match="test l2 has the name"):
        checked(regiv.Estimate(p_values=pd.Series({"l2": 0.5})), REQUEST)
    with pytest.raises(InputError, match="gives 0, 1 and no curve"):
        checked(regiv.Estimate(functionals=pd.Series([1.0, 2.0])), REQUEST)


@pytest.mark.parametrize(
    "sweep",
    ["estimator.x=range(5,1)", "n=sort(range(5,5))", "dgp.J=range(0.1,0.4,-0.1)", "estimator=glob(none*)"],
)
def test_an_empty_sweep_is_refused(cli, sweep):
    assert f"{sweep.partition('=')[0]} is swept over no values" in cli.refuses(f"run -m {sweep}")


def test_an_empty_list_is_an_empty_sweep():
    with pytest.raises(InputError, match=r"^n is swept over no values"):
        regiv.experiment(None, n=[])


def test_a_glob_finds_built_in_options_and_the_users(cli):
    cli.write("conf/estimator/little.yaml", "_target_: regiv.LinearIV")
    with composing.session() as composer:
        assert composer.single_values(["estimator=glob(li*)"]) == {"estimator": ["linear_iv", "little"]}


@pytest.mark.parametrize(
    ("sweep", "expected"),
    [
        ("range(-0.3,0.35,0.1)", [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]),
        ("range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
        ("range(start=0.3,stop=-0.1,step=-0.1)", [0.3, 0.2, 0.1, 0.0]),
        ("sort(range(0.1,0.4,0.1),reverse=true)", [0.3, 0.2, 0.1]),
        ("sort(range(3e-14,0,-1e-14))", [1e-14, 2e-14, 3e-14]),
        ("sort(range(10,1,-4))", [2, 6, 10]),
        ("'sort(range(1,3))'", ["sort(range(1,3))"]),
    ],
)
def test_a_range_has_the_decimals_that_were_written(cli, sweep, expected):
    text = f'# @package _global_\nhydra:\n  sweeper:\n    params:\n      dgp.J: "{sweep}"'
    cli.write("conf/experiment/mine.yaml", text)
    with composing.session() as composer:
        for override in (f"dgp.J={sweep}", "experiment=mine"):
            values = [point.config["dgp"]["J"] for point in composer.expand([override], multirun=True)]
            assert repr(values) == repr(expected)


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("utf-16", "is in UTF-16"), ("utf-16-le", "is in UTF-16"), ("latin-1", "is not in UTF-8")],
)
@pytest.mark.parametrize("group", ["dgp", "experiment"])
def test_a_file_in_another_encoding_is_named(cli, group, encoding, cause):
    cli.write(f"conf/{group}/sound.yaml", "# Café")
    text = "# Café\nn: 5" if encoding == "latin-1" else "# Cafe\nn: 5"
    (cli.path / f"conf/{group}/mine.yaml").write_text(text, encoding)
    message = cli.refuses(f"run {group}=mine")
    assert f"conf/{group}/mine.yaml {cause}" in message
    assert "sound" not in message


@pytest.mark.parametrize(
    ("launcher", "setting"),
    [
        ("local", "tasks_per_node"),
        ("slurm", "tasks_per_node"),
        ("slurm", "nodes"),
        ("slurm", "additional_parameters.ntasks"),
        ("slurm", "additional_parameters.ntasks-per-node"),
    ],
)
def test_a_job_of_several_tasks_is_refused(launcher, setting, tmp_path):
    overrides = [f"hydra/launcher=submitit_{launcher}", f"hydra.launcher.{setting}=2"]
    with composing.session() as composer, pytest.raises(InputError, match=f"{setting}=2: .*cpus_per_task"):
        slurm.launch(composer, overrides, tmp_path)


def test_the_users_filters_hide_no_job_from_the_wait_or_the_cancelling(tmp_path, monkeypatch):
    scripts = {
        # The job is pending when first asked for, and gone after that.
        "squeue": '[ -z "$SQUEUE_STATES$SQUEUE_PARTITION" ] && [ ! -e asked ] && echo 7_0 8; echo >> asked',
        "scancel": 'echo "$SCANCEL_STATE$SLURM_CONF"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for name in ("SQUEUE_STATES", "SQUEUE_PARTITION", "SCANCEL_STATE"):
        monkeypatch.setenv(name, "RUNNING")
    monkeypatch.setenv("SLURM_CONF", "kept")
    job = SimpleNamespace(job_id="7_0", paths=SimpleNamespace(result_pickle=tmp_path / "result"))
    slurm._wait([job], on_slurm=True)
    assert (tmp_path / "asked").read_text() == "\n\n"
    assert slurm._slurm("scancel", "7") == "kept\n"


@pytest.mark.parametrize(
    ("jobs", "cpus_per_task", "busiest"),
    [(1, "null", 1), (3, "null", 3), (None, "null", 4), (-1, "null", 4), (5, 2, 4), (1, 2, 1), (None, 8, 4)],
)
def test_local_jobs_keep_to_the_processes_allowed(jobs, cpus_per_task, busiest, tmp_path, monkeypatch):
    running, loads = [], []

    def submit(executor, job, pending):
        started = []
        for _ in pending:
            result = tmp_path / str(len(loads))
            paths = SimpleNamespace(result_pickle=result)
            started.append(SimpleNamespace(paths=paths, done=result.exists, result=lambda: 1))
            running.append((result, job.cores))
            loads.append(sum(cores for _, cores in running))
        return started

    monkeypatch.setattr("submitit.AutoExecutor.map_array", submit)
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)
    monkeypatch.setattr(slurm, "on_the_same_samples", lambda work: [[k] for k in range(len(work))])
    # A job ends whenever the command pauses.
    monkeypatch.setattr(slurm.time, "sleep", lambda seconds: running.pop()[0].touch())
    overrides = ["hydra/launcher=submitit_local", f"hydra.launcher.cpus_per_task={cpus_per_task}"]
    with composing.session() as composer:
        launcher = slurm.launch(composer, overrides, tmp_path)
        assert launcher(Goal().workers(), [SimpleNamespace(missing=lambda: 1)] * 6, Goal(), jobs) == 6
    assert max(loads) == busiest
