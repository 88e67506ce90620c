import math
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from helpers import Mean, Normal, measures
from pandas.testing import assert_frame_equal

import regiv

CELL = regiv.Cell(Normal(), 25, estimator=Mean())


def chunks(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("cells/*/0*.parquet")}


def same(first, second):
    assert_frame_equal(first.summary(), second.summary(), check_exact=True)


@pytest.mark.slow
def test_measures_and_bands_match_closed_forms(tmp_path):
    results = regiv.run(CELL, tmp_path, replications=12_000, jobs=1)
    curve, level = measures(results), measures(results, "level")
    for row, expected in [
        (curve.loc["l2"], 1 / 25),
        (curve.loc["linf"], math.sqrt(2 / math.pi) / 5),
        (level.loc["bias"], 0),
        (level.loc["empirical_se"], 1 / 5),
    ]:
        assert row["value"] == pytest.approx(expected, abs=4 * row["mcse"])
    assert curve.loc["l2", "mcse"] == pytest.approx(math.sqrt(2 / 12_000) / 25, rel=0.07)
    _, curves = results.curves(results.summary()["cell"][0])
    np.testing.assert_allclose(
        results.cells[0].spread[1:3], np.quantile(curves, [0.05, 0.95], axis=0), atol=2e-3
    )


@pytest.mark.slow
def test_workers_and_other_cells_change_no_result(tmp_path):
    cells = regiv.sweep(dgp=[regiv.Sine(), regiv.BrownianBridge(points=25), regiv.NeweyPowell()], n=[60, 90])
    serial = regiv.run(cells, tmp_path / "one", replications=40, jobs=1)
    same(serial, regiv.run(cells, tmp_path / "two", replications=40, jobs=2))
    alone = regiv.run(cells[1], tmp_path / "alone", replications=40, jobs=1).replications()
    among = serial.replications().query("dgp == 'sine' and n == 90")
    np.testing.assert_array_equal(alone["l2"], among["l2"])


def test_the_seed_n_and_the_design_each_change_the_stream():
    cells = [CELL, regiv.Cell(Normal(), 25, seed=2), regiv.Cell(Normal(), 26), regiv.Cell(Normal(1e-9), 25)]
    draws = [regiv.sample(cell, index).y[0] for cell in cells for index in (0, 1)]
    assert len(set(draws)) == 8
    assert regiv.sample(regiv.Cell(Normal(), 25.0), 1).y[0] == draws[1]


@pytest.mark.slow
def test_raising_and_lowering_the_count_does_only_what_is_missing(tmp_path):
    few = regiv.run(CELL, tmp_path / "grown", replications=1000, jobs=1).summary()
    before = chunks(tmp_path / "grown")
    grown = regiv.run(CELL, tmp_path / "grown", replications=5000, jobs=1)
    same(grown, regiv.run(CELL, tmp_path / "direct", replications=5000, jobs=1))
    after = chunks(tmp_path / "grown")
    assert before.items() < after.items()
    assert all(int(path.name[:9]) >= 1000 for path in after.keys() - before.keys())
    assert_frame_equal(
        regiv.run(CELL, tmp_path / "grown", replications=1000).summary(), few, check_exact=True
    )
    assert chunks(tmp_path / "grown") == after
    assert len(regiv.load(tmp_path / "grown").replications()) == 5000
    assert_frame_equal(regiv.load(tmp_path / "direct", replications=1000).summary(), few, check_exact=True)


@pytest.mark.parametrize(
    "spoil",
    [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:900] + bytes([b[900] ^ 1]) + b[901:]],
    ids=["truncated", "empty", "one bit"],
)
def test_a_damaged_chunk_is_never_used_and_is_recomputed(spoil, tmp_path):
    regiv.run(CELL, tmp_path, replications=100, jobs=1)
    victim = max(chunks(tmp_path), key=lambda path: path.stat().st_size)
    expected = regiv.run(CELL, tmp_path, replications=200, jobs=1).summary()
    victim.write_bytes(spoil(victim.read_bytes()))
    assert regiv.load(tmp_path).cells[0].replications < 200
    assert_frame_equal(
        regiv.run(CELL, tmp_path, replications=200, jobs=1).summary(), expected, check_exact=True
    )


def test_failures_are_recorded_and_replayable(tmp_path):
    cell = regiv.Cell(Normal(failure_rate=0.3), 25, estimator=Mean())
    results = regiv.run(cell, tmp_path, replications=200, jobs=1)
    rows = results.replications()
    failed = rows[rows["error"].notna()]
    assert list(rows["replication"]) == list(range(200))
    assert len(failed) == results.failed == pytest.approx(60, abs=26)
    assert set(failed["error"]) == {"ZeroDivisionError: an unlucky draw"}
    assert failed["l2"].isna().all()
    assert measures(results).loc["l2", "value"] == pytest.approx(rows["l2"].mean())
    with pytest.raises(ZeroDivisionError):
        regiv.replay(cell, failed["replication"].iloc[3])


@dataclass(frozen=True)
class Moody:
    def fit(self, sample, request):
        if sample.y[1] > 1:
            warnings.warn("a large value", stacklevel=1)
        return np.full(3, np.inf if sample.y[0] > 2 else 1.0)


def test_non_finite_estimates_fail_and_warnings_are_counted(tmp_path):
    cell = regiv.Cell(Normal(), 25, estimator=Moody())
    row = regiv.run(cell, tmp_path, replications=80, jobs=1).summary().iloc[0]
    y = np.array([regiv.sample(cell, index).y for index in range(80)])
    assert (row["failed"], row["warned"]) == (np.sum(y[:, 0] > 2), np.sum(y[:, 1] > 1))


@dataclass(frozen=True)
class Awkward(regiv.Sine):
    """Fails now and then, and writes every sample into one buffer."""

    buffer = np.empty((3, 50))

    def sample(self, n, rng):
        fresh = super().sample(n, rng)
        if fresh.z[0] < self.noise:
            raise ValueError("too near the edge")
        self.buffer[:] = fresh.y, fresh.z, fresh.w
        return regiv.Sample(*self.buffer)


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0, 0.2])
def test_batches_give_what_single_replications_do(noise, tmp_path):
    cell = regiv.Cell(Awkward(noise=noise), 50, tuning=regiv.Fixed(0.1))
    results = regiv.run(cell, tmp_path, replications=70, jobs=1)
    _, curves = results.curves(results.summary()["cell"][0])
    for index, error in results.replications()["error"][::9].items():
        if pd.isna(error):
            np.testing.assert_array_equal(curves[index], regiv.replay(cell, index)["curve"])
    assert bool(results.failed) == bool(noise)


@pytest.mark.slow
def test_a_cell_in_which_everything_fails_stops_early(tmp_path):
    cells = regiv.sweep(dgp=[Normal(1.0), Normal()], n=25, estimator=Mean())
    results = regiv.run(cells, tmp_path, replications=3000, jobs=1)
    assert [(cell.replications, cell.failed) for cell in results.cells] == [(50, 50), (3000, 0)]
    assert results.summary()["value"][:2].isna().all()
    assert len(results.replications()) == 3050


@pytest.mark.slow
def test_precision_stops_at_one_count_whatever_the_workers_or_the_history(tmp_path):
    serial = regiv.run(CELL, tmp_path / "a", precision=0.02, jobs=1)
    l2 = measures(serial).loc["l2"]
    assert 0.017 < l2["mcse"] / l2["value"] <= 0.02
    same(serial, regiv.run(CELL, tmp_path / "b", precision=0.02, jobs=2))
    regiv.run(CELL, tmp_path / "a", replications=9000, jobs=1)
    same(serial, regiv.run(CELL, tmp_path / "a", precision=0.02, jobs=1))
    assert regiv.run(CELL, tmp_path / "c", precision=0.02, replications=700).cells[0].replications == 700


def test_differences_are_paired(tmp_path):
    results = regiv.run(
        regiv.sweep(dgp=Normal(), n=[25, 30], estimator=[Mean(), Mean(0.9)]), tmp_path, replications=300
    )
    l2 = (
        results.replications()
        .query("n == 25")
        .pivot(index="replication", columns="estimator.shrink", values="l2")
    )
    row = results.differences().query("n == 25 and metric == 'l2'").squeeze()
    assert (row["value"], row["mcse"]) == pytest.approx(((l2[0.9] - l2[1]).mean(), (l2[0.9] - l2[1]).sem()))
    reverse = results.differences({"estimator.shrink": 0.9}).query("n == 25 and metric == 'l2'").squeeze()
    assert reverse["value"] == pytest.approx(-row["value"])
    precision = results.differences().query("metric == 'relative_precision'")["value"]
    np.testing.assert_allclose(precision, 100 / 0.81 - 100)


def test_a_new_metric_redoes_nothing_and_is_kept(tmp_path):
    regiv.run(CELL, tmp_path, replications=50)
    before = chunks(tmp_path)
    regiv.run(CELL, tmp_path, replications=50, metrics={"first": lambda curve, truth: curve[0]})
    rows = regiv.load(tmp_path).replications()
    assert chunks(tmp_path) == before
    np.testing.assert_allclose(rows["first"], rows["level"])
    regiv.run(CELL, tmp_path, replications=60)
    assert "first" not in regiv.load(tmp_path).replications()


def test_folders_from_different_machines_are_read_together(tmp_path):
    other = regiv.Cell(Normal(), 30, estimator=Mean())
    regiv.run(CELL, tmp_path / "a", replications=70)
    regiv.run([CELL, other], tmp_path / "b", replications=120)
    same(regiv.load(tmp_path / "a", tmp_path / "b"), regiv.load(tmp_path / "b"))
