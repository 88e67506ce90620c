"""What several test files share."""

import math
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
from scipy import special

import regiv

_COUNTS = re.compile(r"^([\d,]+) replications computed and ([\d,]+) reused", re.MULTILINE)

FILTERS = [regiv.Tikhonov(), regiv.IteratedTikhonov(3), regiv.Landweber(), regiv.Cutoff()]
LITERATURE = [
    regiv.NeweyPowell(),
    regiv.ChenChristensen(),
    regiv.Darolles("square"),
    regiv.Darolles("kink"),
    regiv.Centorrino("square"),
    regiv.Centorrino("wave"),
]


def curve(sample, grid, operator, spectral_filter=None, tuning=None):
    estimator = regiv.Spectral(operator, spectral_filter or regiv.Tikhonov(), tuning or regiv.Auto())
    return estimator.fit(sample, regiv.Request(grid)).curve


def fitted_by(estimator, sample, grid):
    return estimator.fit(sample, regiv.Request(grid, methods=regiv.Methods())).fitted


def measures(results, estimand="curve"):
    """For a study of one cell, `value` and `mcse` by metric."""
    summary = results.summary()
    return summary[summary["estimand"] == estimand].set_index("metric")


def slack(share, count):
    """3.5 binomial standard errors."""
    return 3.5 * math.sqrt(share * (1 - share) / count)


def assert_rate(found, expected, count):
    assert abs(found - expected) <= slack(expected, count)


def counts(out):
    """The replications that a command computed and reused."""
    return tuple(int(number.replace(",", "")) for number in _COUNTS.search(out).groups())


def start(*arguments, cwd):
    """Python in a process group of its own."""
    return subprocess.Popen(
        [sys.executable, *arguments],
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts a background job with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


def chunks_after_the_dry_run(out):
    return [path for path in out.glob("cells/*/0*.parquet") if int(path.name[:9]) > 1]


@dataclass(frozen=True)
class Normal:
    """Y is normal with mean 1 and phi is that constant, so every measure has a closed form."""

    failure_rate: float = 0.0
    pause: float = 0.0

    def sample(self, n, rng):
        if self.pause:
            time.sleep(self.pause)
        y = 1 + rng.standard_normal(n)
        if rng.random() < self.failure_rate:
            raise ZeroDivisionError("an unlucky draw")
        return regiv.Sample(y=y, z=y)

    def truth(self):
        return regiv.Truth(grid=np.linspace(0, 1, 3), phi=np.ones(3), functionals={"level": np.ones(3)})


@dataclass(frozen=True)
class Mean:
    shrink: float = 1.0

    def fit(self, sample, request):
        return np.full(len(request.grid), self.shrink * sample.y.mean())


@dataclass(frozen=True)
class Location:
    """No curve: Y is normal, or Cauchy, about `centre`."""

    centre: float = 0.0
    heavy: bool = False

    def sample(self, n, rng):
        y = self.centre + (rng.standard_cauchy(n) if self.heavy else rng.standard_normal(n))
        return regiv.Sample(y=y, z=y)

    def truth(self):
        return regiv.Truth(functionals={"centre": self.centre})


@dataclass(frozen=True)
class Average:
    """With the exact normal interval and test, unless it believes in a `variance` other than 1."""

    shift: float = 0.0
    variance: float = 1.0

    def fit(self, sample, request):
        mean, se = sample.y.mean() + self.shift, math.sqrt(self.variance / len(sample.y))
        reach = special.ndtri(0.5 + request.level / 2) * se
        return regiv.Estimate(
            functionals={"centre": mean},
            intervals={"centre": regiv.Interval(mean - reach, mean + reach, se)},
            p_values={"zero": 2 * special.ndtr(-abs(mean) / se)},
        )


def work_for(seconds):
    """Of CPU time."""
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
