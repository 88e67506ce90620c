import json
import shutil
import signal
from pathlib import Path

import pytest
import slurm
from helpers import chunks_after_the_dry_run, counts, start, wait_until

import regiv

RUN = "run -m dgp=mine estimator=linear_iv n=30,40 replications=200"

pytestmark = pytest.mark.processes


@pytest.fixture
def study(cli, no_drawing):
    cli.write(
        "slow.py",
        "import functools, os\n@functools.cache\ndef pause():\n    return float(os.getenv('PAUSE', 0))",
    )
    cli.design(
        "from slow import pause\ntime.sleep(pause())\nreturn regiv.Sample(y=z + u, z=z, w=w)",
        top="import time",
    )
    assert cli(f"{RUN} jobs=1 out=local").status == 0
    return cli


def summary(study, folder):
    return (study.path / folder / "summary.csv").read_bytes()


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """A scheduler and two workers on loopback, in a folder from which the design cannot be imported."""
    elsewhere = tmp_path_factory.mktemp("cluster")
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    contact = ["--scheduler-file", str(elsewhere / "scheduler.json")]
    with monkeypatch.context() as patch:
        patch.setenv("PAUSE", "0.01")
        patch.setenv("DASK_LOGGING__DISTRIBUTED", "error")
        processes = [start("-m", "dask", "scheduler", "--port", "0", *loopback, *contact, cwd=elsewhere)]
        worker = ["-m", "dask", "worker", "--no-nanny", "--nthreads", "1", *loopback, *contact]
        processes += [start(*worker, cwd=elsewhere) for _ in range(2)]
    try:
        wait_until(
            lambda: (elsewhere / "scheduler.json").exists() and (elsewhere / "scheduler.json").read_text()
        )
        yield json.loads((elsewhere / "scheduler.json").read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def test_dask_gives_the_local_result_though_a_worker_is_killed(cluster, study):
    address, (scheduler, *workers) = cluster
    on_dask = [*RUN.split(), "backend=dask", f"backend.address={address}", "out=dask"]
    process = start("-m", "regiv", *on_dask, cwd=study.path)
    wait_until(lambda: chunks_after_the_dry_run(study.path / "dask") or process.poll() is not None)
    workers[0].kill()
    assert process.poll() is None
    assert (process.communicate(timeout=90)[1], process.returncode) == ("", 0)
    assert summary(study, "dask") == summary(study, "local")

    # The surviving worker has the old text loaded, and must not go on using it.
    design = study.path / "my_design.py"
    design.write_text(design.read_text().replace("z + u", "z + 2 * u"))
    assert study(*on_dask, "replications=10").status == study(f"{RUN} replications=10 out=local").status == 0
    assert summary(study, "dask") == summary(study, "local")

    # One worker of one thread is still the cluster, and a crash there is the replication's own.
    study.design(
        "open(f'{HOME}/ran-{os.getppid()}', 'w')\nu[0] > 2 and os.abort()\nreturn regiv.Sample(y=z + u, "
        "z=z, w=w)",
        top=f"import os\nHOME = '{study.path}'",
    )
    status, _, err = study(*on_dask, "replications=100")
    assert (status, "Crash: the process ended with SIGABRT" in err) == (1, True)
    assert (study.path / f"ran-{workers[1].pid}").exists()

    study.design("time.sleep(0.02)\nreturn regiv.Sample(y=z + u, z=z, w=w)", top="import time")
    process = start("-m", "regiv", *on_dask, "out=lost", cwd=study.path)
    wait_until(lambda: chunks_after_the_dry_run(study.path / "lost"))
    scheduler.kill()
    _, err = process.communicate(timeout=90)
    assert (process.returncode, len(err.splitlines())) == (3, 1), err
    assert "the connection to the dask scheduler" in err


EXAMPLES = {
    "airline_demand": "experiment=airline n=300",
    "random_coefficients": "experiment=prediction n=50",
    "two_sample": "experiment=power dgp.shift=0",
}


def assert_the_examples_agree(cli, where):
    for name, settings in EXAMPLES.items():
        shutil.copytree(Path(__file__).parents[1] / "examples" / name, cli.path, dirs_exist_ok=True)
        assert cli(f"run {settings} replications=12 out={name} {where}").status == 0
        assert cli(f"run {settings} replications=12 out={name}_here jobs=1").status == 0
        assert summary(cli, name) == summary(cli, f"{name}_here")


@pytest.mark.usefixtures("no_drawing")
def test_functions_regressors_and_random_truths_run_on_dask(cluster, cli):
    assert_the_examples_agree(cli, f"backend=dask backend.address={cluster[0]}")


@pytest.mark.usefixtures("no_drawing")
@pytest.mark.skipif(not slurm.is_available(), reason="needs Slurm and munge, and root to start them")
def test_functions_regressors_and_random_truths_run_on_slurm(cli, monkeypatch):
    with slurm.running(monkeypatch):
        assert_the_examples_agree(cli, "hydra/launcher=submitit_slurm")


def test_a_task_that_keeps_killing_dask_workers_is_named(study, monkeypatch):
    from distributed import LocalCluster

    study.design(
        "os.getenv('IN_WORKER') and os.kill(os.getppid(), 9)\nreturn regiv.Sample(y=z + u, z=z, w=w)",
        top="import os",
    )
    settings = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(
        **settings, env={"IN_WORKER": "1"}, scheduler_kwargs={"allowed_failures": 1}
    ) as cluster:
        process = start(
            "-m",
            "regiv",
            *RUN.split(),
            "backend=dask",
            f"backend.address={cluster.scheduler_address}",
            cwd=study.path,
        )
        _, err = process.communicate(timeout=90)
    assert (process.returncode, len(err.splitlines())) == (3, 1), err
    assert "workers keep dying on replications" in err
    assert regiv.load("results/run").failed == 0


def test_submitit_gives_the_local_result_and_launches_nothing_twice(study):
    launched = f"{RUN} hydra/launcher=submitit_local hydra.launcher.timeout_min=2 out=jobs"
    status, out, err = study(launched)
    assert status == 0, err
    assert counts(out) == (400, 0)
    assert summary(study, "jobs") == summary(study, "local")
    logs = set(study.path.glob("jobs/launcher/.submitit/*/*.out"))
    assert len(logs) == 2
    assert counts(study(launched).out) == (0, 400)
    assert set(study.path.glob("jobs/launcher/.submitit/*/*.out")) == logs


@pytest.mark.skipif(not slurm.is_available(), reason="needs Slurm and munge, and root to start them")
def test_slurm_runs_more_cells_than_an_array_takes_and_resumes_after_a_time_limit(study, monkeypatch):
    study.design(
        "n == 35 and os.getenv('SLURM_JOB_ID') and next(CALLS) > 10 and "
        "time.sleep(float(os.environ['PAUSE']))\nreturn "
        "regiv.Sample(y=z + u, z=z, w=w)",
        top="import itertools, os, time; CALLS = itertools.count()",
    )
    sweep = "run -m dgp=mine estimator=linear_iv n=range(35,29,-1) replications=200"
    on_slurm = (
        f"{sweep} out=slurm hydra/launcher=submitit_slurm hydra.launcher.name=${{hydra:runtime.choices.dgp}}"
    )
    on_slurm += " +hydra.launcher.additional_parameters.mail_type=END"
    assert study(f"{sweep} out=local").status == 0
    with slurm.running(monkeypatch):
        # Slurm warns a job this long before its limit, and looks every half minute.
        monkeypatch.setenv("PAUSE", "2")
        status, _, err = study(f"{on_slurm} hydra.launcher.timeout_min=1 hydra.launcher.signal_delay_s=10")
        assert (status, len(err.splitlines())) == (3, 1), err
        assert "1 of 6 jobs did not finish" in err
        cut_off = regiv.load("slurm").cells[0]
        assert (0 < cut_off.replications < 200, cut_off.failed) == (True, 0)
        script = next(Path("slurm/launcher/.submitit").rglob("*.sh")).read_text()
        assert "--mail-type=END" in script
        assert "--job-name=mine" in script

        process = start("-m", "regiv", *on_slurm.split(), cwd=study.path)
        # Not the queue, where the job that was cut off may linger.
        logs = Path("slurm/launcher")
        wait_until(lambda: sum("Loading pickle" in log.read_text() for log in logs.rglob("*.out")) == 7)
        assert "mine" in slurm.ask("squeue", "--states=RUNNING")
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1].startswith("regiv: interrupted"), process.returncode) == (
            True,
            130,
        )
        wait_until(lambda: not slurm.ask("squeue", "--noheader", "--states=RUNNING,PENDING"), 5)

        monkeypatch.setenv("PAUSE", "0")
        assert study(on_slurm).status == 0
    assert summary(study, "slurm") == summary(study, "local")
    # Each job is sent its own cell alone, whether it is one of six or by itself.
    sizes = [path.stat().st_size for path in Path("slurm/launcher").rglob("*_submitted.pkl")]
    assert (len(sizes), max(sizes) < 1.1 * min(sizes)) == (8, True)
