"""By default a run starts as many workers as its work can use. The times here are made up, not measured."""

import contextlib
from dataclasses import dataclass, field

import pytest
from pandas.testing import assert_frame_equal

import regiv
from regiv.simulate.work import Work

DRY_RUN_SECONDS = 0.01


@dataclass
class Pretending:
    """The default backend, on which a sample seems to take these seconds, by the position of its cell."""

    seconds: dict[int, float]
    opened: list[int] = field(default_factory=list)

    @contextlib.contextmanager
    def open(self, seconds, workers):
        with regiv.Local().open(seconds, workers) as pool:

            def run(tasks):
                # One at a time, or they would all be done before the first of their times was known.
                for task in tasks:
                    (finished,) = pool.run(iter([task]))
                    yield finished._replace(seconds=self.seconds[next(iter(finished.outcomes))])

            self.opened.append(pool.workers)
            yield pool._replace(run=run)


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    monkeypatch.setattr(Work, "seconds", DRY_RUN_SECONDS)


def workers_of(cells, seconds, out, replications=600):
    backend = Pretending(dict(enumerate(seconds)))
    results = regiv.run(cells, out, replications=replications, backend=backend)
    return backend.opened, results


def slopes(*sizes):
    return regiv.sweep(dgp="newey_powell", n=list(sizes), estimator="linear_iv")


def test_work_that_batches_make_short_stays_in_the_calling_process(tmp_path):
    assert workers_of(slopes(50), [DRY_RUN_SECONDS / 10], tmp_path)[0] == [1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seconds", "expected"), [([0.002, 0.002], [1, 2]), ([0.0001, 0.01], [1, 3]), ([0.002, 0.01], [1, 2, 3])]
)
def test_work_that_proves_long_gets_more_workers_and_the_same_results(seconds, expected, tmp_path):
    opened, results = workers_of(slopes(50, 60), seconds, tmp_path / "default")
    assert opened == expected
    alone = regiv.run(slopes(50, 60), tmp_path / "alone", replications=600, jobs=1)
    assert_frame_equal(results.summary(), alone.summary(), check_exact=True)


@pytest.mark.slow
def test_work_without_batches_has_its_workers_from_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(Work, "seconds", 0.2)
    cell = regiv.Cell("newey_powell", 50, estimator="series", bands=False)
    assert workers_of(cell, [0.2], tmp_path / "series", replications=30)[0] == [3]
    monkeypatch.setattr(Work, "seconds", 1.0)
    assert workers_of(slopes(50), [1.0], tmp_path / "slow", replications=10)[0] == [3]
