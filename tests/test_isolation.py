"""Replications cannot touch each other, and one that ends its process is a failure like any other."""

import os
import random
import shlex
import signal
from dataclasses import dataclass

import numpy as np
import pytest
import scipy.stats
from helpers import Mean, Normal, counts, measures

import regiv
from regiv.core.validation import RunStopped

pytestmark = [pytest.mark.usefixtures("no_drawing", "no_fork"), pytest.mark.processes]

FIXED = np.linspace(1, 3, 20)


class FixedRegressors(Normal):
    def sample(self, n, rng):
        return regiv.Sample(y=FIXED + rng.standard_normal(n), z=FIXED)


@dataclass(frozen=True)
class Slope:
    in_place: bool

    def fit(self, sample, request):
        z, grid = (sample.z, request.grid) if self.in_place else (sample.z.copy(), request.grid.copy())
        z /= 2
        grid += 1
        return grid * (z @ sample.y) / (z @ z)


def test_arrays_changed_in_place_touch_nothing_else(tmp_path):
    def spoil(curve, truth):
        curve -= truth.phi
        truth.phi[:] = 0
        return 0

    cells = regiv.sweep(dgp=FixedRegressors(), n=20, estimator=[Slope(True), Slope(False)])
    spoilt = regiv.run(
        cells, tmp_path / "both", replications=30, jobs=1, metrics={"spoil": spoil}
    ).replications()
    alone = regiv.run(cells[1], tmp_path / "alone", replications=30, jobs=1).replications()
    np.testing.assert_array_equal(spoilt[["l2", "level"]], np.tile(alone[["l2", "level"]], (2, 1)))
    assert FIXED[0] == 1


class Global(Normal):
    def sample(self, n, rng):
        # Now and then only, so that the first replications need not show it.
        y = 1 + (
            np.random.standard_normal(n) + random.random() if rng.random() < 0.5 else rng.standard_normal(n)
        )
        return regiv.Sample(y=y, z=y)


class Seeds(Mean):
    def fit(self, sample, request):
        np.random.seed(0)
        random.seed(0)
        return super().fit(sample, request)


@pytest.mark.slow
def test_the_global_generators_give_distinct_and_repeatable_replications(tmp_path):
    cells = regiv.sweep(dgp=Global(), n=9, estimator=[Seeds(), Mean()])
    before = np.random.get_state()[1].copy(), random.getstate()
    serial, parallel = (regiv.run(cells, tmp_path / str(jobs), replications=40, jobs=jobs) for jobs in (1, 2))
    levels = serial.replications()["level"].to_numpy().reshape(2, 40)
    assert len(set(levels[0])) == 40
    np.testing.assert_array_equal(levels[0], levels[1])
    np.testing.assert_array_equal(levels.ravel(), parallel.replications()["level"])
    np.testing.assert_allclose([regiv.sample(cells[0], k).y.mean() for k in range(40)], levels[0])
    assert all(cell.manifest.repeatable for cell in serial.cells)
    assert (before[0] == np.random.get_state()[1]).all()
    assert before[1] == random.getstate()


class QuasiRandom(Normal):
    def sample(self, n, rng):
        y = scipy.stats.qmc.Sobol(1, seed=rng).random(n)[:, 0]
        return regiv.Sample(y=y, z=y)


def test_a_design_may_hand_its_generator_to_scipy(tmp_path):
    results = regiv.run(regiv.Cell(QuasiRandom(), 8, estimator=Mean()), tmp_path, replications=5)
    assert results.replications()["level"].nunique() == 5


class Forgetful:
    def fit(self, sample, request):
        mean, curve = sample.y.mean(), np.ones(3)
        if sample.y[0] > 1.67:
            return regiv.Estimate(curve)
        interval = regiv.Interval(mean - 9, mean + 9, 0.2 if sample.y[1] > 1 else np.nan)
        bands = {"uniform": regiv.Band(curve - 1, curve + 1)}
        return regiv.Estimate(
            mean * curve, bands=bands, intervals={"level": interval}, statistics={"steps": 3}
        )


def test_what_is_left_out_is_counted_and_the_rest_is_measured(tmp_path):
    cell = regiv.Cell(Normal(), 25, estimator=Forgetful())
    results = regiv.run(cell, tmp_path, replications=100)
    y = np.array([regiv.sample(cell, k).y for k in range(100)])
    share = np.mean(y[:, 0] > 1.67)
    curve, level = measures(results)["value"], measures(results, "level")["value"]
    assert list(curve[["uniform_coverage", "uniform_width", "steps"]]) == [1, 2, 3]
    assert list(curve[["uniform_missing", "steps_missing"]]) == [share, share]
    assert list(level[["coverage", "model_se", "missing"]]) == pytest.approx([1, 0.2, share])
    assert level["missing_se"] == np.mean((y[:, 0] > 1.67) | (y[:, 1] <= 1))
    assert {"missing", "uniform missing"} <= {
        name for t in regiv.report(results, tmp_path) for name in t.frame()
    }


def fatal_design(cli, statement, replications):
    """dgp=mine runs this statement in those replications, which it knows by their first draws."""
    cli.design(
        f"if str(w[0]) in pathlib.Path('fatal.txt').read_text(): {statement}\nreturn regiv.Sample(y=w, "
        "z=z, w=w)",
        top="import ctypes, os, pathlib",
    )
    cli.write("fatal.txt", "")
    draws = []
    for replication in replications:
        cli(f"sample dgp=mine n=30 replication={replication} out=sample{replication}.csv")
        draws.append((cli.path / f"sample{replication}.csv").read_text().splitlines()[1].split(",")[0])
    cli.write("fatal.txt", " ".join(draws))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "settings", "message"),
    [
        ("os.abort()", "", "Crash: the process ended with SIGABRT"),
        ("ctypes.string_at(0)", "jobs=2", "Crash: the process ended with SIGSEGV"),
        (
            "os._exit(0)",
            "estimator=tikhonov operator=density",
            "Crash: the replication ended its process, with status 0",
        ),
        ("np.empty(2**45)", "", "MemoryError: the replication ran out of memory"),
        ("os.kill(os.getpid(), 9)", "", "Crash: the process was killed, most likely for lack of memory"),
        ("sum(range(10**15))", "timeout=0.3", "Timeout: the replication took more than 0.3 s"),
    ],
)
def test_a_replication_that_ends_its_process_is_a_named_failure(statement, settings, message, cli):
    fatal_design(cli, statement, [0, 37, 38])
    command = f"run dgp=mine estimator=linear_iv n=30 replications=60 {settings}"
    status, out, err = cli(command)
    rows = regiv.load("results/run").replications()
    assert (status, counts(out), len(rows)) == (1, (60, 0), 60)
    assert rows["error"].dropna().to_dict() == dict.fromkeys([0, 37, 38], message)
    status, _, replayed = cli(*shlex.split(err.splitlines()[-1].partition("traceback: regiv ")[2]))
    assert (status, message in replayed) == (1, True)
    assert counts(cli(command).out) == (0, 60)


@pytest.mark.slow
def test_a_longer_timeout_or_none_tries_again(cli):
    fatal_design(cli, "__import__('time').sleep(0.7)", [7])
    command = "run dgp=mine estimator=linear_iv n=30 replications=20"
    assert "1 with Timeout: the replication took more than 0.2 s" in cli(f"{command} timeout=0.2").err
    assert counts(cli(f"{command} timeout=0.2").out) == (0, 20)
    status, out, _ = cli(command)
    assert (status, counts(out)) == (0, (1, 19))


@pytest.mark.slow
def test_a_kill_from_outside_is_not_the_replications_failure(cli):
    fatal_design(cli, "os.path.exists('once') or (os.mkdir('once'), os.kill(os.getpid(), 9))", [37])
    assert cli("run dgp=mine estimator=linear_iv n=30 replications=60").status == 0
    assert (cli.path / "once").exists()


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_machine_that_kills_everything_stops_the_run_and_stores_no_failure(number, cli):
    fatal_design(cli, "open('hostile', 'w')", [37])
    design = cli.path / "my_design.py"
    design.write_text(
        design.read_text().replace(
            "return regiv.Sample",
            f"os.path.exists('hostile') and os.kill(os.getpid(), {number})\n        return regiv.Sample",
        )
    )
    status, _, err = cli("run dgp=mine estimator=linear_iv n=30 replications=60")
    assert (status, "workers keep dying" in err) == (3, True)
    assert regiv.load("results/run").failed == 0


@pytest.mark.slow
def test_a_cell_that_always_crashes_is_refused(cli):
    cli.design("os._exit(0)", top="import os")
    for command in ("run", "check"):
        assert "none of its first 8 replications finishes. Crash" in cli.refuses(f"{command} dgp=mine")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")
@pytest.mark.parametrize(
    "cell", [regiv.Cell("sine"), regiv.Cell(Normal(pause=0.001), estimator=Mean())], ids=["built in", "own"]
)
def test_an_exception_from_a_signal_handler_is_not_stored(cell, tmp_path):
    def time_limit(number, frame):
        if list(tmp_path.glob("cells/*/0*.parquet")):
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise RunStopped("out of time")

    previous = signal.signal(signal.SIGALRM, time_limit)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
        with pytest.raises(RunStopped, match="out of time"):
            regiv.run(cell, tmp_path, replications=30_000, jobs=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    (stored,) = regiv.load(tmp_path).cells
    assert (0 < stored.replications < 30_000, stored.failed) == (True, 0)
