"""Nothing fails for being slow, nothing slow holds up the rest, and no slow replication is wasted."""

from pathlib import Path

import pytest
from helpers import counts, start, wait_until

import regiv

pytestmark = [pytest.mark.usefixtures("no_drawing", "no_fork", "impatience"), pytest.mark.processes]

RUN = "run dgp=newey_powell estimator=slow n=30"
IMPATIENT = {
    "regiv.core.waiting.FIRST_NOTICE_SECONDS": 0.3,
    "regiv.simulate.schedule.LEAST_PATIENCE": 0.5,
    "regiv.simulate.dry_run.SLOW_SECONDS": 0.1,
    "regiv.simulate.dry_run._LONGEST_WARM_UP": 0.15,
    "regiv.simulate.reuse.SLOW_SECONDS": 0.1,
}


@pytest.fixture
def impatience(monkeypatch):
    for name, seconds in IMPATIENT.items():
        monkeypatch.setattr(name, seconds)


def slow(cli, statement):
    """estimator=slow runs the statement, and notes each call in calls.txt."""
    cli.write("conf/estimator/slow.yaml", "_target_: slow.Slow")
    source = f"""
        import functools, os, time
        @functools.cache
        def compile_once(seconds):
            time.sleep(seconds)
        class Slow:
            def fit(self, sample, request):
                with open("calls.txt", "a") as file:
                    print(sample.y[0], file=file)
                {statement}
                return sample.y[0] + 0 * request.grid
    """
    cli.write("slow.py", source)


def calls():
    return Path("calls.txt").read_text().split()


def first_outcome(replication):
    return regiv.sample(regiv.Cell("newey_powell", 30), replication).y[0]


def test_a_slow_replication_is_computed_once(cli):
    slow(cli, "time.sleep(0.2)")
    assert counts(cli(f"{RUN} replications=3").out) == (3, 0)
    assert len(calls()) == len(set(calls())) == 3
    # Only the check of what is stored repeats one.
    assert counts(cli(f"{RUN} replications=5").out) == (2, 3)
    assert len(calls()) == 6


def test_check_tests_whether_slow_code_repeats(cli):
    slow(cli, "time.sleep(0.2); sample.y[0] = time.time() % 1")
    assert "estimator=slow is not repeatable" in cli("check dgp=newey_powell estimator=slow").err


def test_a_first_call_that_compiles_fails_in_no_worker(cli):
    slow(cli, "compile_once(1.5); time.sleep(0.01)")
    status, out, err = cli(f"{RUN} replications=60 jobs=2")
    assert (status, counts(out), "put off" in err) == (0, (60, 0), False)
    assert len(calls()) == 60


def test_a_few_slow_samples_count_and_come_last(cli):
    slow(cli, f"sample.y[0] == {first_outcome(7)} and time.sleep(1.2)")
    status, out, err = cli(f"{RUN} replications=30 jobs=1")
    assert (status, counts(out)) == (0, (30, 0))
    assert "Replication 7 of" in err
    assert "Still waiting for replication 7 of" in err
    assert float(calls()[-1]) == first_outcome(7)


@pytest.mark.parametrize("slow_part", ["design", "estimator"])
def test_a_task_whose_samples_prove_slow_stores_what_it_has(slow_part, cli, monkeypatch):
    """linear_iv has batches, which must end early too. Both cells still get every replication, once."""
    monkeypatch.setattr("regiv.simulate.schedule.TASK_SECONDS", 0.1)
    monkeypatch.setattr("regiv.simulate.schedule._SECONDS_A_CELL", 0)
    monkeypatch.setattr("regiv.simulate.schedule.Schedule._size", lambda *_: 1000)
    cli.write("conf/dgp/uneven.yaml", "_target_: uneven.draw")
    source = """
        import os, time, regiv
        def wait(sample, part):
            if os.environ.get("SLOW_PART") == part and sample.extra["is_slow"]:
                time.sleep(0.25)
        def draw(n, rng):
            design = regiv.NeweyPowell()
            drawn = design.sample(n, rng)
            sample = regiv.Sample(drawn.y, drawn.z, drawn.w, extra={"is_slow": rng.random() < 0.2})
            wait(sample, "design")
            return sample, design.truth()
    """
    cli.write("uneven.py", source)
    slow(cli, "import uneven; uneven.wait(sample, 'estimator')")
    run = "run -m dgp=uneven estimator=linear_iv,slow n=30 replications=50 jobs=1"
    assert counts(cli(f"{run} out=quick").out) == (100, 0)
    monkeypatch.setenv("SLOW_PART", slow_part)
    assert counts(cli(f"{run} out=uneven").out) == (100, 0)
    assert Path("uneven/summary.csv").read_text() == Path("quick/summary.csv").read_text()
    cells = regiv.load("uneven").stored.values()
    ends = [{chunk["replication"][-1] for chunk in cell.chunks()} for cell in cells]
    monkeypatch.delenv("SLOW_PART")
    cell = regiv.Cell("uneven", 30)
    slow_ones = {own for own in range(2, 50) if regiv.sample(cell, own).extra["is_slow"]}
    assert len(slow_ones) > 2
    assert ends[0] == ends[1] >= slow_ones


@pytest.mark.parametrize("endless", [0, 7])
def test_the_others_are_stored_while_one_never_ends(endless, cli):
    slow(cli, f"sample.y[0] == {first_outcome(endless)} and time.sleep(999)")
    script = f"""
        import sys, regiv.simulate.dry_run as dry_run
        dry_run.LEAST_PATIENCE = dry_run.LEAST_FIRST_PATIENCE = 1.0
        from regiv.cli.main import main
        main("{RUN} replications=20 jobs=1".split())
    """
    cli.write("impatient.py", script)
    process = start("impatient.py", cwd=cli.path)

    def stored():
        names = [path.name.split("-") for path in Path("results/run").glob("cells/*/0*.parquet")]
        return {k for first, stop, _ in names for k in range(int(first), int(stop))}

    try:
        wait_until(lambda: len(stored()) == 19)
    finally:
        process.terminate()
        process.communicate()
    assert set(range(20)) - stored() == {endless}
    assert regiv.load("results/run").failed == 0


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("import regiv", "import regiv; time.sleep(0.6)", "the import of my_design"),
        ("import regiv", "import regiv; time.sleep(0.6)", "a worker to import my_design"),
        ("return regiv.Truth", "time.sleep(0.6); return regiv.Truth", "truth() of dgp=mine"),
    ],
)
def test_a_run_says_what_it_waits_for(old, new, what, cli):
    cli.design()
    design = Path("my_design.py")
    design.write_text("import time\n" + design.read_text().replace(old, new))
    status, _, err = cli("run dgp=mine estimator=linear_iv replications=3")
    assert (status, f"Still waiting for {what}" in err) == (0, True)


def test_a_truth_that_ends_its_process_is_named(cli):
    cli.design(top="import os")
    design = Path("my_design.py")
    design.write_text(design.read_text().replace("return regiv.Truth", "os.abort(); return regiv.Truth"))
    assert "dgp=mine: truth() did not finish. Crash" in cli("run dgp=mine").err
