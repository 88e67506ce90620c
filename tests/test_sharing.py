"""Cells on one design share its samples and their decomposition, and none of them can tell."""

import math
import sys
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from helpers import FILTERS, Mean, Normal, work_for
from pandas.testing import assert_frame_equal

import regiv


def tally(folder, name):
    with open(Path(folder, name), "a") as file:
        file.write(".")


def tallied(folder, name):
    return Path(folder, name).stat().st_size


@dataclass(frozen=True)
class Counted(regiv.NeweyPowell):
    folder: str = ""

    def sample(self, n, rng):
        tally(self.folder, "draws")
        return super().sample(n, rng)


@dataclass(frozen=True)
class CountedOperator:
    folder: str

    def features(self, sample, grid):
        tally(self.folder, "features")
        return regiv.Conditional().features(sample, grid)


def test_four_estimators_draw_each_sample_once(tmp_path):
    estimators = ["tikhonov", "guided", "linear_iv", Mean()]
    cells = regiv.sweep(dgp=Counted(folder=str(tmp_path)), n=40, estimator=estimators, bands=False)
    assert len(regiv.run(cells, tmp_path, replications=100, jobs=1).replications()) == 400
    assert 100 <= tallied(tmp_path, "draws") <= 105


def test_filters_share_the_features_of_a_users_operator(tmp_path):
    operator = CountedOperator(str(tmp_path))
    cells = regiv.sweep(dgp="newey_powell", n=40, estimator=FILTERS, operator=operator, bands=False)
    regiv.run(cells, tmp_path, replications=30, jobs=1)
    assert 30 <= tallied(tmp_path, "features") <= 34


@pytest.mark.parametrize(("design", "others"), [("sine", []), ("newey_powell", ["guided"])])
def test_more_cells_need_no_more_decompositions(design, others, tmp_path, monkeypatch):
    calls = []

    def counted(decompose):
        return lambda matrix: calls.append(matrix.shape[:-2]) or decompose(matrix)

    for name in ("svd", "eigh"):
        monkeypatch.setattr(np.linalg, name, counted(getattr(np.linalg, name)))

    def decompositions(name, estimators):
        calls.clear()
        cells = regiv.sweep(dgp=design, n=60, estimator=estimators)
        regiv.run(cells, tmp_path / name, replications=6, jobs=1)
        return sum(map(math.prod, calls))

    assert decompositions("many", FILTERS + others) == decompositions("one", FILTERS[0]) > 0


def rows(results, cell):
    key = cell.manifest().key
    (stored,) = (own for own in results.stored.values() if own.manifest.key == key)
    (block,) = stored.blocks()
    return {name: values.tolist() for name, values in block.items() if name != "seconds"}


class Vandal:
    """Changes all that it can reach, as an estimator, a tuning rule and a band method."""

    def fit(self, sample, request):
        sample.y[:], request.grid[:] = 0, 0
        warnings.simplefilter("ignore")
        np.seterr(all="raise")
        return request.grid

    def choose(self, problem, spectral_filter):
        problem.c[:], problem.features.sample.y[:] = 1, 0
        return regiv.Choice(1.0)

    def bands(self, fitted, linear_map, request):
        fitted.problem.V[:] = 0
        return regiv.Bands(*[regiv.Band(request.grid, request.grid)] * 2)


class Touchy(Mean):
    def fit(self, sample, request):
        return super().fit(sample, request) + 1 / (1 + np.exp(1e4 * abs(sample.y[0])))


@dataclass(frozen=True)
class Erratic(regiv.Sine):
    """Some draws fail and some warn. Others overflow in the features, or leave nothing to estimate."""

    def sample(self, n, rng):
        sample, kind = super().sample(n, rng), rng.integers(8)
        if kind == 0:
            raise ValueError("an unlucky draw")
        if kind == 1:
            warnings.warn("an odd draw", stacklevel=1)
        z = 0 * sample.z if kind == 2 else sample.z
        return regiv.Sample(sample.y * (1e39 if kind == 3 else 1), z, sample.w)


@pytest.mark.slow
@pytest.mark.parametrize(
    "design", [Erratic(), regiv.NeweyPowell(cluster_size=3, within=0.3)], ids=["own", "clustered"]
)
def test_a_cell_is_the_same_alone_with_others_and_added_later(design, tmp_path):
    settings = [
        {"estimator": Vandal()},
        {"tuning": Vandal()},
        {"band": Vandal()},
        {"estimator": Touchy()},
        {"tuning": "residual"},
        {"estimator": "cutoff", "tuning": "residual", "roughness": 3},
        {"estimator": "landweber", "level": 0.8, "contrast": [0.3, 0.6]},
        {"estimator": "guided", "shape": "increasing", "tests": True},
        {"estimator": "guided", "roughness": 3},
        {"estimator": "linear_iv", "tests": True},
        {"operator": regiv.Conditional(evenness=0.4)},
    ]
    cells = [regiv.Cell(design, 45, **own) for own in settings]
    together = regiv.run(cells, tmp_path / "together", replications=14, jobs=1)
    regiv.run(cells[::-2], tmp_path / "later", replications=5, jobs=1)
    later = regiv.run(cells, tmp_path / "later", replications=14, jobs=1)
    assert_frame_equal(together.summary(), later.summary(), check_exact=True)
    for cell in cells[3:]:
        alone = regiv.run(cell, tmp_path / "alone", replications=14, jobs=1)
        np.testing.assert_equal(rows(together, cell), rows(alone, cell))
    assert together.cells[3].warnings
    assert bool(together.cells[4].failed) == isinstance(design, Erratic)


@dataclass(frozen=True)
class Fatal(Mean):
    statement: str = ""

    def fit(self, sample, request):
        if sample.y[0] > 2.3:
            exec(self.statement)
        return super().fit(sample, request)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is forked")
def test_a_crash_or_a_timeout_fails_one_cell_alone(tmp_path):
    estimators = [Mean(), Fatal(1, "import os; os.abort()"), Mean(0.5), Fatal(1, "while True: pass")]
    cells = regiv.sweep(dgp=Normal(), n=9, estimator=estimators)
    results = regiv.run(cells, tmp_path, replications=20, timeout=0.2, jobs=1)
    fatal = sum(regiv.sample(cells[0], k).y[0] > 2.3 for k in range(20))
    assert fatal
    assert [(cell.replications, cell.failed) for cell in results.cells] == [(20, 0), (20, fatal)] * 2
    assert [cell.failures[0].error.split(":")[0] for cell in results.cells[1::2]] == ["Crash", "Timeout"]


@dataclass(frozen=True)
class Slow(Mean):
    folder: str = ""

    def fit(self, sample, request):
        with open(Path(self.folder, "seen"), "a") as file:
            print(len(list(Path(self.folder).glob("cells/*/0*.parquet"))), file=file)
        time.sleep(0.03)
        return super().fit(sample, request)


def test_quick_cells_are_stored_before_a_slow_one_on_their_samples_starts(tmp_path, monkeypatch):
    monkeypatch.setattr("regiv.simulate.work.TASK_SECONDS", 0.025)
    cells = regiv.sweep(dgp=Normal(), n=9, estimator=[Slow(1, str(tmp_path)), Mean()])
    regiv.run(cells, tmp_path, replications=3, jobs=1)
    # Each cell's dry run has a file, and the third is the rest of the quick cell.
    assert int((tmp_path / "seen").read_text().split()[-1]) == 3


@dataclass(frozen=True)
class Pausing:
    def features(self, sample, grid):
        work_for(0.02)
        return regiv.Density().features(sample, grid)


def test_each_cells_time_counts_the_work_that_it_shares(tmp_path):
    cells = regiv.sweep(dgp="sine", n=30, estimator=FILTERS[:2], operator=Pausing())
    assert regiv.run(cells, tmp_path, replications=3, jobs=1).timing()["seconds"].min() >= 0.02


@pytest.mark.slow
def test_stored_studies_of_the_built_in_methods_are_still_reproduced():
    verdicts = regiv.verify(Path(__file__).parent / "data" / "reproduced")
    assert [verdict.finding for verdict in verdicts] == ["2 replications agree"] * 12
