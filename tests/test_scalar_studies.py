"""Studies with no curve: estimands, intervals and tests."""

import math
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from helpers import Average, Location, Mean, Normal, assert_rate, measures, work_for
from linearmodels.iv import IV2SLS
from scipy import stats

import regiv
from regiv.results.measures import performance as formulas


def power(shift, level=0.95):
    critical = stats.norm.ppf(0.5 + level / 2)
    return stats.norm.sf(critical - shift) + stats.norm.sf(critical + shift)


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_every_measure_matches_its_closed_form(level, tmp_path):
    cell = regiv.Cell(Location(0.3), 25, estimator=Average(shift=0.1), level=level)
    results = regiv.run(cell, tmp_path, replications=4000)
    found = pd.concat([measures(results, "centre").drop("rejection_rate"), measures(results, "zero")])
    for metric, expected in {
        "median_bias": 0.1,
        "median_absolute_error": stats.foldnorm.median(0.5, scale=0.2),
        "interdecile_range": 0.4 * stats.norm.ppf(0.9),
        "quantile_10": 0.4 + 0.2 * stats.norm.ppf(0.1),
        "coverage": 1 - power(0.5, level),
        "rejection_rate": power(2, level),
    }.items():
        assert abs(found.loc[metric, "value"] - expected) < 3.5 * found.loc[metric, "mcse"] < 0.04, metric
    assert found.loc["median_length", "value"] == pytest.approx(0.4 * stats.norm.ppf(0.5 + level / 2))
    assert found.loc["unbounded", "value"] == 0
    assert "l2" not in set(results.summary()["metric"])


@pytest.mark.parametrize("draw", ["standard_normal", "standard_cauchy", "standard_exponential"])
def test_medians_and_their_errors_agree_with_a_bootstrap(draw, rng):
    """Over ten studies, since a quantile's bootstrap error is itself noisy."""
    ratios = []
    for values, noise in getattr(rng, draw)((10, 2, 500)):
        other = values + 0.5 * noise
        picks = rng.integers(500, size=(1000, 500))
        low, median, high = np.quantile(values[picks], [0.1, 0.5, 0.9], axis=1)
        pairs = [
            (formulas.quantile(values, 0.5), median),
            (formulas.quantile(values, 0.9), high),
            (formulas.quantile_gap(values, 0.9, values, 0.1), high - low),
            (formulas.quantile_gap(values, 0.5, other, 0.5), median - np.median(other[picks], axis=1)),
        ]
        assert pairs[0][0].value == pytest.approx(np.median(values))
        assert pairs[2][0].value == pytest.approx(np.ptp(np.quantile(values, [0.1, 0.9])))
        ratios.append([measure.mcse / resampled.std() for measure, resampled in pairs])
    assert np.abs(np.array(ratios)[:, 0] - 1).max() < 0.1
    assert np.mean(ratios, axis=0) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("paired", [False, True])
def test_the_error_of_size_adjusted_power_allows_for_its_simulated_critical_value(paired, rng):
    def once():
        null, other = rng.standard_normal((2, 1500))
        p_values = stats.norm.sf([1.5 + (null if paired else other), null])
        return formulas.size_adjusted_power(*p_values, 0.05, paired)

    values, errors = np.array([once() for _ in range(600)]).T
    assert values.mean() == pytest.approx(stats.norm.sf(stats.norm.isf(0.05) - 1.5), abs=0.006)
    assert errors.mean() == pytest.approx(values.std(), rel=4 / math.sqrt(2 * 600))


@pytest.mark.slow
def test_an_oversized_test_has_the_power_of_the_exact_one_once_adjusted(tmp_path):
    cells = regiv.sweep(dgp=[Location(0), Location(0.4)], n=25, estimator=[Average(), Average(variance=0.4)])
    summary = regiv.run(cells, tmp_path, replications=3000).size_at({"dgp.centre": 0}).summary()
    found = summary[summary["estimand"] == "zero"].set_index(["metric", "dgp.centre", "estimator.variance"])
    value, mcse = found["value"], found["mcse"]
    assert_rate(value["size", 0.4, 0.4], 2 * stats.norm.sf(1.96 * math.sqrt(0.4)), 3000)
    assert value["size", 0.4, 0.4] == value["rejection_rate", 0, 0.4]
    assert value["size_adjusted_power", 0.4, 0.4] == value["size_adjusted_power", 0.4, 1]
    assert abs(value["size_adjusted_power", 0.4, 1] - power(2)) < 3.5 * mcse["size_adjusted_power", 0.4, 1]


def test_differences_are_paired(tmp_path):
    cells = regiv.sweep(dgp=Location(), n=25, estimator=[Average(), Average(shift=0.05)])
    results = regiv.run(cells, tmp_path, replications=500)
    found, rows = results.differences().set_index("metric"), results.replications()
    first, second = (own for _, own in rows.groupby("estimator.shift"))
    rejects = (second["zero.p_value"].to_numpy() <= 0.05) * 1.0 - (first["zero.p_value"].to_numpy() <= 0.05)
    assert tuple(found.loc["median_bias", ["value", "mcse"]]) == pytest.approx((0.05, 0), abs=1e-6)
    assert tuple(found.loc["rejection_rate", ["value", "mcse"]]) == pytest.approx(
        (rejects.mean(), stats.sem(rejects))
    )
    assert found.loc["median_absolute_error", "value"] == pytest.approx(
        second["centre"].abs().median() - first["centre"].abs().median()
    )


@pytest.mark.parametrize("heavy", [False, True])
def test_precision_stops_a_scalar_study_even_where_moments_do_not_exist(heavy, tmp_path):
    cell = regiv.Cell(Location(heavy=heavy), 9, estimator=Average())
    found = measures(regiv.run(cell, tmp_path, precision=0.04), "centre").loc["median_absolute_error"]
    assert found["mcse"] / found["value"] <= 0.04
    assert 500 < found["replications"] < 8000


def test_a_moment_that_may_not_exist_is_marked_and_never_the_best(tmp_path):
    cells = regiv.sweep(dgp=[Location(), Location(heavy=True)], n=9, estimator=Average())
    results = regiv.run(cells, tmp_path, replications=1000)
    (table,) = regiv.tables(results, show=["bias", "median_bias"], best=True)
    assert [["†" in entry for entry in row[1:]] for row in table.rows] == [[False, False], [True, False]]
    assert "may not exist" in table.note
    assert not [line for line in table.markdown().splitlines() if "†**" in line]


class SometimesUnbounded:
    def fit(self, sample, request):
        half_width = math.inf if sample.y[0] > 0.5 else 1 + abs(sample.y[1])
        return regiv.Estimate(intervals={"centre": regiv.Interval(-half_width, half_width)})


def test_unbounded_intervals_are_a_share_and_leave_the_median_length_finite(tmp_path):
    cell = regiv.Cell(Location(), 4, estimator=SometimesUnbounded())
    results = regiv.run(cell, tmp_path, replications=201)
    first, second = np.array([regiv.sample(cell, k).y[:2] for k in range(201)]).T
    found = measures(results, "centre")["value"]
    assert found["unbounded"] == np.mean(first > 0.5)
    assert found["median_length"] == pytest.approx(
        np.median(np.where(first > 0.5, np.inf, 2 + 2 * abs(second)))
    )
    (table,) = regiv.tables(results, show=["coverage"], digits=3)
    assert table.rows[0][-1] == "1.000 (0.007)"


@dataclass(frozen=True)
class Linear:
    names: tuple = ("beta",)

    def sample(self, n, rng):
        w, (v, e) = rng.standard_normal((n, 2)), rng.standard_normal((2, n))
        z = w.sum(axis=1) + v
        return regiv.Sample(y=0.1 * z + v + e, z=z, w=w)

    def truth(self):
        return regiv.Truth(functionals=dict.fromkeys(self.names, 0.1))


@pytest.mark.parametrize("tested", [None, 0.1])
def test_linear_iv_gives_the_designs_slope_and_its_wald_test(tested, tmp_path):
    cell = regiv.Cell(Linear(("gamma",)), 200, estimator=regiv.LinearIV(tested=tested))
    row, sample = regiv.run(cell, tmp_path, replications=2).replications().iloc[1], regiv.sample(cell, 1)
    theirs = IV2SLS(sample.y, np.ones(200), sample.z, sample.w).fit()
    slope, se = theirs.params.iloc[-1], theirs.std_errors.iloc[-1]
    assert row["gamma"] == pytest.approx(slope)
    assert row["wald.p_value"] == pytest.approx(2 * stats.norm.sf(abs(slope - (tested or 0)) / se))


class Gives:
    def __init__(self, **parts):
        self.parts = parts

    def fit(self, sample, request):
        return regiv.Estimate(**self.parts)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (regiv.Cell(Linear(("a", "b")), 50, estimator="linear_iv"), "which of a, b are the slopes"),
        (regiv.Cell(Location(), 9, estimator=Gives(p_values={"t": 1.5})), "between 0 and 1"),
        (regiv.Cell(Location(), 9, estimator=Gives(functionals={"center": 1.0})), "use the same names"),
        (regiv.Cell(Location(), 9, estimator=Mean()), "the design has no curve"),
    ],
)
def test_an_answer_that_does_not_suit_the_design_is_named(cell, message):
    with pytest.raises(regiv.InputError, match=message):
        regiv.check(cell)


def test_common_draws_share_random_numbers_across_settings_and_not_otherwise(tmp_path):
    def errors(**settings):
        cells = regiv.sweep(dgp=[Location(0), Location(5)], n=9, estimator=Average(), **settings)
        results = regiv.run(cells, tmp_path, replications=20)
        rows = results.replications()
        return (rows["centre"] - rows["dgp.centre"]).to_numpy().reshape(2, 20), results

    (apart, separate), (together, common) = errors(), errors(common_draws=True)
    assert together[0] == pytest.approx(together[1])
    assert len(np.unique(together[0])) == 20
    assert not np.isclose(apart[0], apart[1]).any()
    assert separate.differences({"dgp.centre": 0}).empty
    assert common.differences({"dgp.centre": 0}).set_index("metric").loc["mse", "mcse"] < 1e-12


@dataclass(frozen=True)
class Works(Mean):
    seconds: float = 0.0

    def fit(self, sample, request):
        work_for(self.seconds)
        return super().fit(sample, request)


@pytest.mark.slow
def test_times_are_the_estimators_and_stay_out_of_the_summary(tmp_path, no_drawing):
    cells = regiv.sweep(dgp=Normal(), n=9, estimator=Works(seconds=0.01))
    for name in "ab":
        regiv.report(regiv.run(cells, tmp_path / name, replications=5), tmp_path / name)
    assert pd.read_csv(tmp_path / "a" / "timing.csv").loc[0, "seconds"] >= 0.01
    assert (tmp_path / "a" / "summary.csv").read_bytes() == (tmp_path / "b" / "summary.csv").read_bytes()


def sleeps(sample, request):
    time.sleep(0.05)
    return Mean().fit(sample, request)


def calls_a_program(sample, request):
    subprocess.run([sys.executable, "-Sc", "import time\nwhile time.process_time() < 0.05: pass"], check=True)
    return Mean().fit(sample, request)


def test_times_count_other_programs_and_no_waiting(tmp_path):
    cells = regiv.sweep(dgp=Normal(), n=9, estimator=[sleeps, calls_a_program])
    times = regiv.run(cells, tmp_path, replications=3, jobs=1).timing().set_index("estimator")["seconds"]
    assert times["sleeps"] < 0.03 < times["calls_a_program"]
