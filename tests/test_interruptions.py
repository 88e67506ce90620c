"""Real processes, really killed."""

import errno
import os
import signal
import time

import psutil
import pytest
from helpers import chunks_after_the_dry_run, start, wait_until

import regiv

pytestmark = [pytest.mark.processes, pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")]

# The pause changes how long a replication takes, and not its result.
SLOW = "time.sleep(float(os.environ.get('PAUSE', 0)))\nreturn regiv.Sample(y=z + u, z=z, w=w)"
RUN = "run -m dgp=mine estimator=linear_iv n=30,40 replications=300"


@pytest.fixture
def study(cli, no_drawing, monkeypatch):
    cli.design(SLOW, top="import os, time")
    monkeypatch.setenv("PAUSE", "0.004")
    return cli


def chunks(folder):
    return set(folder.glob("out/cells/*/0*.parquet"))


def assert_ends_as_if_undisturbed(study, monkeypatch):
    finished = chunks(study.path)
    monkeypatch.delenv("PAUSE")
    assert study(f"{RUN} jobs=1 out=out").status == study(f"{RUN} jobs=1 out=calm").status == 0
    assert (study.path / "out/summary.csv").read_bytes() == (study.path / "calm/summary.csv").read_bytes()
    assert finished <= chunks(study.path)


def assert_all_end(processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(gone, processes)), 10)


def start_run(study):
    process = start("-m", "regiv", *RUN.split(), "jobs=2", "out=out", cwd=study.path)
    wait_until(lambda: chunks_after_the_dry_run(study.path / "out"))
    return process, psutil.Process(process.pid).children(recursive=True)


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_signal_loses_nothing_and_leaves_no_worker(number, status, study, monkeypatch):
    monkeypatch.setenv("PAUSE", "0.02")
    process, children = start_run(study)
    # A terminal sends Ctrl-C to the whole group.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    _, err = process.communicate(timeout=30)
    assert process.returncode == status
    if number != signal.SIGKILL:
        assert err == "regiv: interrupted. Finished replications are stored; the same command resumes.\n"
    assert len(children) >= 2
    assert_all_end(children)
    assert_ends_as_if_undisturbed(study, monkeypatch)


def test_a_killed_worker_is_replaced(study, monkeypatch):
    process, children = start_run(study)
    children[0].kill()
    _, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (0, "")
    assert_all_end(children)
    assert_ends_as_if_undisturbed(study, monkeypatch)


def test_two_runs_can_share_a_folder(study, monkeypatch):
    both = [start("-m", "regiv", *RUN.split(), f"jobs={jobs}", "out=out", cwd=study.path) for jobs in (1, 2)]
    assert [(process.communicate(timeout=90)[1], process.returncode) for process in both] == [("", 0)] * 2
    assert_ends_as_if_undisturbed(study, monkeypatch)


def test_a_full_disk_stops_the_run_and_spoils_nothing(study, monkeypatch):
    def fsync(descriptor):
        if chunks(study.path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        status, _, err = study(f"{RUN} jobs=1 out=out")
    assert status == 3
    assert "No space left on device" in err
    assert not list(study.path.rglob("*.tmp"))
    assert_ends_as_if_undisturbed(study, monkeypatch)


def test_twenty_kills_at_random_moments_change_nothing(study, rng, monkeypatch):
    script = """
        import sys
        import regiv, my_design
        estimators = [regiv.LinearIV(), regiv.LinearIV(robust=True)]
        cells = regiv.sweep(dgp=my_design.Mine(0.8), n=[30, 40], estimator=estimators)
        cells.append(regiv.Cell(cells[0].dgp, 30, operator="density", tuning="residual"))
        run = regiv.run
        print(flush=True)
        run(cells, sys.argv[1], replications=600, jobs=1)
    """
    study.write("study.py", script)
    for index, pause in enumerate(rng.uniform(0, 0.5, 20)):
        before, process = chunks(study.path), start("study.py", "out", cwd=study.path)
        process.stdout.readline()
        # However slowly this machine starts a run, some kills come while it is storing.
        wait_until(lambda before=before, at_once=index % 3: at_once or chunks(study.path) > before)
        time.sleep(pause)
        process.kill()
        process.communicate()
        assert process.returncode == -signal.SIGKILL
    assert len({path.parent for path in chunks(study.path)}) >= 3
    monkeypatch.delenv("PAUSE")
    for folder in ("out", "calm"):
        assert start("study.py", folder, cwd=study.path).communicate()[1] == ""
    assert regiv.load("out").summary().to_csv() == regiv.load("calm").summary().to_csv()
