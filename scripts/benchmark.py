"""Speed and memory, each as a ratio within one run. Needs Linux or macOS.

usage: python scripts/benchmark.py [NAME ...]

The names are paper, workers, framework, sharing, sweep, commands, scaling, effects, reading, options, loop,
fit, panel and curves. The last three need the extra [bench].
"""

import compileall
import contextlib
import io
import math
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
import plain
import pyarrow.csv
from threadpoolctl import threadpool_limits

import regiv
from regiv.options import catalogue

ROUNDS = 5
# Of a difference between two times, for it to be measured well.
_LEAST_SECONDS = 0.4


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def command(arguments, files=None):
    """A whole regiv process in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).with_name("trivial.py"), folder)
        for name, text in (files or {}).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        return command_in(folder, arguments)


def command_in(folder, arguments, **environment):
    """CPU counts every process; memory is the largest one's."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "regiv", *arguments.split()],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if status:
        sys.exit(f"regiv {arguments} failed")
    return Cost(
        wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    )


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def paper():
    rng = np.random.default_rng(0)

    def plain_replications(count):
        for J in (1, 2, math.inf):
            for n in (100, 500) * (count // 6):
                plain.estimate(*plain.draw(J, n, rng))

    # In turns, so that a busy spell of the machine slows all three alike.
    rounds = [
        (cpu_seconds(plain_replications, 900) / 900, command("paper"), command("paper jobs=1"))
        for _ in range(ROUNDS)
    ]
    yardsticks, *runs = zip(*rounds, strict=True)
    yardstick = statistics.median(yardsticks)
    print(f"plain version: {1e3 * yardstick:.2f} ms of CPU a replication")
    for name, cost in zip(["regiv paper", "regiv paper jobs=1"], map(median, runs), strict=True):
        each = cost.cpu / 30_000
        print(
            f"{name}: {cost.wall:.1f} s, {cost.megabytes:.0f} MB, {1e3 * each:.3f} ms of CPU a replication, "
            f"1/{yardstick / each:.1f} of the plain version's"
        )


def workers():
    rounds = [[command(f"paper replications=50000 jobs={jobs}") for jobs in (1, 2)] for _ in range(3)]
    one, two = map(median, zip(*rounds, strict=True))
    print(
        f"300,000 replications: {one.wall:.0f} s with one worker, {two.wall:.0f} s with two, "
        f"{one.wall / two.wall:.2f} times as fast; largest process {max(one.megabytes, two.megabytes):.0f} MB"
    )


def framework():
    files = {
        "conf/dgp/trivial.yaml": "_target_: trivial.Trivial",
        "conf/estimator/line.yaml": "_target_: trivial.Line",
    }
    small, large = (
        median(
            [
                command(f"run dgp=trivial estimator=line n=10 jobs=1 replications={count}", files)
                for _ in range(3)
            ]
        )
        for count in (50_000, 500_000)
    )
    print(f"trivial design: {1e6 * large.cpu / 500_000:.0f} µs of CPU a replication, everything included")
    print(
        f"500,000 against 50,000 replications: {large.wall / small.wall:.1f} times the time, "
        f"{large.megabytes / small.megabytes:.2f} times the memory ({large.megabytes:.0f} MB)"
    )


def fit():
    from npiv import npiv

    design, rng = regiv.NeweyPowell(), np.random.default_rng(0)
    grid = design.truth().grid

    def ours(sample):
        regiv.fit(sample.y, sample.z, sample.w)

    def theirs(sample):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            npiv(sample.y, sample.z[:, None], sample.w[:, None], X_eval=grid[:, None])

    warm_up = design.sample(200, rng)
    ours(warm_up)
    theirs(warm_up)
    for n in (500, 5000):
        samples = [design.sample(n, rng) for _ in range(10)]
        mine, peer = np.mean([[cpu_seconds(f, sample) for f in (ours, theirs)] for sample in samples], axis=0)
        print(f"n={n}: regiv.fit {1e3 * mine:.1f} ms, pynpiv {1e3 * peer:.0f} ms, {peer / mine:.0f} times")


def fit_and_summarise(n):
    design, rng = regiv.NeweyPowell(), np.random.default_rng(0)

    def once(sample):
        regiv.fit(sample.y, sample.z, sample.w).summary()

    once(design.sample(500, rng))
    return cpu_seconds(once, design.sample(n, rng))


def scaling():
    def in_a_fresh_process(n):
        """In a used one, the smaller fit alone would find its memory already provided by the system."""
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply(fit_and_summarise, [n])

    small, large = np.median([[in_a_fresh_process(n) for n in (10**5, 10**6)] for _ in range(ROUNDS)], axis=0)
    print(f"A fit and its summary, n=1,000,000: {large:.1f} s, {large / small:.1f} times that of n=100,000")


def panel_data(n):
    rng = np.random.default_rng(0)
    unit, (w, v, e) = rng.integers(n // 10, size=n), rng.standard_normal((3, n))
    effect = rng.standard_normal(n)[unit]
    z = w + v + effect
    return pd.DataFrame(
        {"y": np.sin(z) + v + e + effect, "z": z, "w": w, "unit": unit, "year": rng.integers(20, size=n)}
    )


def effects():
    def cost(n):
        with tempfile.TemporaryDirectory() as folder:
            panel_data(n).to_csv(Path(folder, "panel.csv"))
            return command_in(
                folder, "fit panel.csv y=y z=z w=w absorb=[unit,year] cluster=unit", OPENBLAS_NUM_THREADS="1"
            )

    small, large = cost(250_000), cost(1_000_000)
    print(
        f"regiv fit on 1,000,000 rows with 100,000 levels: {large.cpu:.0f} s, {large.megabytes:.0f} MB, "
        f"{large.cpu / small.cpu:.1f} times as long as on a quarter of each"
    )


def reading():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((400_000, 12))).add_prefix("x")
    names = ["x2", "x5", "x9"]
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "data.csv"), index=False)
        options = pyarrow.csv.ConvertOptions(include_columns=names)
        ours, theirs = (
            min(timeit.repeat(read, number=1, repeat=ROUNDS))
            for read in (
                lambda: regiv.read(path, names),
                lambda: pyarrow.csv.read_csv(path, convert_options=options),
            )
        )
    print(f"3 of 12 columns of 400,000 rows: {1e3 * ours:.0f} ms, {ours / theirs:.2f} times pyarrow's time")


def sharing():
    filters = "tikhonov,iterated_tikhonov,landweber,cutoff"
    for design, count in [("sine tuning=residual", 20_000), ("newey_powell", 500)]:
        run = f"run -m dgp={design} replications={count} jobs=1"
        one, four = (command(f"{run} estimator={names}") for names in ("tikhonov", filters))
        print(
            f"dgp={design}: four filters take {four.cpu:.1f} s of CPU, {four.cpu / one.cpu:.1f} times one's"
        )


def sweep():
    with tempfile.TemporaryDirectory() as folder:
        sizes = "n=range(100,300,2) replications=20"
        for index, cells in enumerate(["dgp.J=1,2", "dgp=newey_powell estimator=tikhonov,cutoff"]):
            _, *reruns = (command_in(folder, f"run -m {cells} {sizes} out=sweep{index}") for _ in range(3))
            print(f"rerunning 200 finished cells, {cells}: {median(reruns).cpu:.1f} s of CPU")
        command_in(folder, f"run -m dgp.J=range(1,11) estimator=tikhonov,cutoff {sizes} out=large")
        cost = command_in(folder, "report large")
        print(f"a report on 2,000 cells: {cost.wall:.1f} s, {cost.megabytes:.0f} MB")


def commands():
    with tempfile.TemporaryDirectory() as folder:
        for arguments in [
            "run --help",
            "list",
            "check dgp=newey_powell",
            "sample dgp=newey_powell out=small.csv",
            "sample dgp=newey_powell n=400000 out=large.csv",
            "fit small.csv y=y z=z w=w",
            "fit large.csv y=y z=z w=w",
            "run replications=10",
            "report results/run",
            "verify results/run",
        ]:
            cost = command_in(folder, arguments, OPENBLAS_NUM_THREADS="1")
            print(f"regiv {arguments}: {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB")


def replication_seconds(**settings):
    """The CPU time that one more replication adds to a study, storage included."""
    with tempfile.TemporaryDirectory() as folder:

        def run(count):
            regiv.run(regiv.Cell(**settings), Path(folder, str(count)), replications=count, jobs=1)

        run(2)
        few = cpu_seconds(run, 3)
        for more in 4 ** np.arange(1, 8):
            if (added := cpu_seconds(run, 3 + int(more)) - few) > _LEAST_SECONDS:
                break
        return added / more


def options():
    """Every built-in design, estimator and tuning rule, at two sizes."""
    on = {"pls": "hall_horowitz"}
    rules = {name: name for name in catalogue.built_in("tuning")} | {"fixed": regiv.Fixed(0.01)}
    cells = {f"dgp={name}": {"dgp": name} for name in catalogue.built_in("dgp")}
    for name in catalogue.built_in("estimator"):
        design = on.get(name, "newey_powell")
        cells[f"dgp={design} estimator={name}"] = {"dgp": design, "estimator": name}
    cells |= {f"dgp=sine tuning={name}": {"dgp": "sine", "tuning": rule} for name, rule in rules.items()}
    print("| ms of CPU a replication | n = 200 | n = 5,000 |\n|---|---|---|")
    for name, settings in cells.items():
        small, large = (1e3 * replication_seconds(n=n, **settings) for n in (200, 5000))
        print(f"| `{name}` | {small:.3g} | {large:.3g} |", flush=True)


def loop():
    design, rng = regiv.NeweyPowell(), np.random.default_rng(0)

    def slope_and_error():
        sample = design.sample(500, rng)
        y, z, w = (own - own.mean() for own in (sample.y, sample.z, sample.w))
        slope = w @ y / (w @ z)
        return slope, np.linalg.norm(w * (y - slope * z)) / abs(w @ z)

    theirs = cpu_seconds(joblib.Parallel(1), (joblib.delayed(slope_and_error)() for _ in range(5000))) / 5000
    ours = replication_seconds(dgp=design, n=500, estimator="linear_iv")
    print(
        f"a study of linear_iv: {1e3 * ours:.2f} ms a replication, {ours / theirs:.0f} times a joblib loop's"
    )


def side_by_side(name, ours, peer, theirs):
    ours(), theirs()
    mine, other = np.median([[cpu_seconds(ours), cpu_seconds(theirs)] for _ in range(ROUNDS)], axis=0)
    print(f"{name}: {1e3 * mine:.3g} ms, {mine / other:.2f} times {peer}'s")


def panel():
    from pyfixest import feols

    warnings.filterwarnings("ignore", ".* singleton fixed effect")
    for n in (10_000, 400_000):
        data = panel_data(n)
        side_by_side(
            f"linear_iv on {n:,} rows, with two fixed effects and clusters",
            partial(
                regiv.fit, *"yzw", data=data, absorb=["unit", "year"], cluster="unit", estimator="linear_iv"
            ),
            "pyfixest",
            partial(feols, "y ~ 1 | unit + year | z ~ w", data, vcov={"CRV1": "unit"}),
        )


def curves():
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.linear_model import RidgeCV

    rng = np.random.default_rng(0)
    for shape in [(200, 5000), (20_000, 100)]:
        z = rng.standard_normal(shape).cumsum(axis=1)
        y, size = z[:, 50] + rng.standard_normal(len(z)), "{:,} rows by {:,} columns".format(*shape)
        ridge, pls = RidgeCV(np.geomspace(1, 1e8, 30)), PLSRegression(10, scale=False)
        side_by_side(f"tikhonov on {size}", partial(regiv.fit, y, z), "RidgeCV", partial(ridge.fit, z, y))
        ours = partial(regiv.fit, y, z, estimator=regiv.PLS(10))
        side_by_side(f"pls on {size}", ours, "PLSRegression", partial(pls.fit, z, y))


if __name__ == "__main__":
    # A child's peak memory starts at this process's, so those that hold large data here come last.
    benchmarks = {
        function.__name__: function
        for function in (
            paper,
            workers,
            framework,
            sharing,
            sweep,
            commands,
            scaling,
            effects,
            reading,
            options,
            loop,
            fit,
            panel,
            curves,
        )
    }
    if not set(sys.argv[1:]) <= benchmarks.keys():
        sys.exit(__doc__)
    # As pip leaves an installed package, whether or not this Python caches bytecode.
    compileall.compile_dir(Path(regiv.__file__).parent, quiet=1)
    for name, benchmark in benchmarks.items():
        if name in (sys.argv[1:] or benchmarks):
            with threadpool_limits(limits=1):
                benchmark()
