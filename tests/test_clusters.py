import json

import pytest
from helpers import counts, start, wait_until

RUN = "run -m dgp=mine estimator=linear_iv n=30,40 replications=200"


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
        yield json.loads((elsewhere / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def test_dask_gives_the_local_result_though_a_worker_is_killed(cluster, study):
    address, workers = cluster
    on_dask = [*RUN.split(), "backend=dask", f"backend.address={address}", "out=dask"]
    process = start("-m", "regiv", *on_dask, cwd=study.path)
    wait_until(lambda: list(study.path.glob("dask/cells/*/0*.parquet")) or process.poll() is not None)
    workers[0].kill()
    assert process.poll() is None
    assert (process.communicate(timeout=90)[1], process.returncode) == ("", 0)
    assert summary(study, "dask") == summary(study, "local")

    # The surviving worker has the old text loaded, and must not go on using it.
    design = study.path / "my_design.py"
    design.write_text(design.read_text().replace("z + u", "z + 2 * u"))
    assert study(*on_dask, "replications=10").status == study(f"{RUN} replications=10 out=local").status == 0
    assert summary(study, "dask") == summary(study, "local")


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
