"""Intervals, bands and the identified set. Tolerances are 3.5 binomial standard errors."""

import dataclasses
import functools
import math
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import assert_rate, measures, slack
from scipy.optimize import minimize
from scipy.special import owens_t
from scipy.stats import norm

import regiv
from regiv.inference.critical_values import uniform_critical_value
from regiv.inference.functionals.bootstrap import Bootstrap

REGIMES = {"gaussian": {"m0": 0.02}, "mixed": {}, "chi_square": {"m1": 0.05}}
WEAK = {"rho2": 0.1, "phi2": 0.7}


def coverage(tmp_path, interval, count, tuning=None, **design):
    cell = regiv.Cell(
        regiv.BrownianBridge(points=22, **design),
        2000,
        tuning=tuning or regiv.Rate(0.005, 0.75),
        interval=interval,
    )
    return measures(regiv.run(cell, tmp_path, replications=count, jobs=1), "mu").loc["coverage", "value"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("interval", "regime", "expected"),
    [
        (regiv.PlugIn(), "gaussian", 0.951),
        (regiv.PlugIn(), "chi_square", 0.639),
        (regiv.Bootstrap(), "gaussian", 0.941),
        (regiv.Bootstrap(), "mixed", 0.966),
        (regiv.Bootstrap(), "chi_square", 0.987),
        (regiv.RankBootstrap(), "mixed", 0.948),
        (regiv.RankCutoff(), "chi_square", 0.958),
    ],
)
def test_coverage_matches_a_separate_implementation(interval, regime, expected, tmp_path):
    tolerance = math.hypot(slack(expected, 300), slack(expected, 2000))
    assert coverage(tmp_path, interval, 300, **REGIMES[regime]) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("interval", ["plug_in", "bootstrap", "rank_bootstrap", "rank_cutoff"])
def test_intervals_follow_a_lower_level_in_the_gaussian_regime(interval, tmp_path):
    design = regiv.BrownianBridge(terms=6, points=8, m0=0.02)
    cell = regiv.Cell(design, 2000, tuning=regiv.Rate(0.005, 0.75), interval=interval, level=0.6)
    assert_rate(
        measures(regiv.run(cell, tmp_path, replications=300, jobs=1), "mu").loc["coverage", "value"], 0.6, 300
    )


@dataclass(frozen=True)
class Treatment:
    """With a binary regressor nothing is regularised, so bands are exact."""

    def sample(self, n, rng):
        w, (v, e) = rng.integers(2, size=n), rng.standard_normal((2, n))
        z = 1.0 * (2 * w + v > 1)
        return regiv.Sample(y=z + 0.6 * v + 0.8 * e, z=z, w=w)

    def truth(self):
        grid = np.linspace(0, 1, 21)
        return regiv.Truth(grid, grid, functionals={"average_derivative": 1.0})


@pytest.mark.slow
@pytest.mark.parametrize(("level", "count"), [(0.8, 500), (0.95, 1500)])
@pytest.mark.parametrize("estimator", ["tikhonov", "linear_iv"])
def test_exact_bands_cover_at_their_level_and_no_more(estimator, level, count, tmp_path):
    cell = regiv.Cell(Treatment(), 400, estimator=estimator, bands=True, level=level)
    results = regiv.run(cell, tmp_path, replications=count, jobs=1)
    for metric in ("uniform_coverage", "pointwise_coverage"):
        assert_rate(measures(results).loc[metric, "value"], level, count)
    assert_rate(measures(results, "average_derivative").loc["coverage", "value"], level, count)


@pytest.mark.slow
def test_the_default_interval_covers_when_alpha_is_tuned_for_the_curve(tmp_path):
    assert coverage(tmp_path, regiv.Bootstrap(), 400, regiv.Auto()) >= 0.95 - slack(0.95, 400)


@pytest.mark.parametrize(
    "stress",
    [
        {"m1": 0.05, "heteroskedastic": True},
        {"J": math.inf, "mu_terms": math.inf},
        WEAK,
        WEAK | {"m0": 0, "m1": 0, "m2": 1},
        {"level": 0.5},
    ],
)
def test_the_bias_aware_interval_survives_every_stress(stress, tmp_path):
    assert coverage(tmp_path, regiv.BiasAware(1.5), 100, **stress) >= 0.95


def test_the_plug_in_interval_is_the_sandwich_of_a_dense_computation(rng):
    n, (y, *_), z, w = (
        90,
        rng.standard_normal((1, 90)),
        rng.standard_normal((90, 4)),
        rng.standard_normal((90, 6)),
    )
    k, mu = w.T @ z / n, np.array([1.0, -2, 0, 3])
    resolvent = np.linalg.inv(0.01 * np.eye(4) + k.T @ k)
    phi = resolvent @ k.T @ w.T @ y / n
    se = np.linalg.norm((y - z @ phi) * (w @ k @ resolvent @ mu)) / n
    estimator = regiv.Spectral(regiv.Covariance(), tuning=regiv.Fixed(0.01), interval=regiv.PlugIn())
    estimate = estimator.fit(
        regiv.Sample(y, z, w, intercept=False), regiv.Request(np.arange(4.0), {"mu": mu}, level=0.9)
    )
    assert estimate.intervals["mu"] == pytest.approx((*norm.interval(0.9, phi @ mu, se), se))


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [regiv.NeweyPowell(), regiv.ChenChristensen(), regiv.Darolles("kink"), regiv.Centorrino("wave")],
    ids=str,
)
def test_bands_and_the_average_derivative_cover(design, tmp_path):
    results = regiv.run(regiv.Cell(design), tmp_path, replications=150, jobs=1)
    found = measures(results)
    assert found.loc["uniform_coverage", "value"] >= 0.95 - slack(0.95, 150)
    assert found.loc["pointwise_coverage", "value"] >= 0.9
    assert measures(results, "average_derivative").loc["coverage", "value"] >= 0.95 - slack(0.95, 150)
    assert "l2_identified" not in found.index
    if design == regiv.NeweyPowell():
        # R's npiv has 1.12. The median, since the few samples with one clear direction have very wide bands.
        assert results.replications()["uniform_width"].median() <= 1.12
        assert found.loc["derivative_uniform_width", "value"] == math.inf


def test_the_critical_value_bounds_the_simulated_one_closely(rng):
    grid = np.linspace(0, 1, 101)
    correlation = np.exp(-0.5 * ((grid[:, None] - grid) / 0.15) ** 2)
    paths = rng.multivariate_normal(0 * grid, correlation, 40_000, method="eigh")
    exceeded = np.mean(
        np.abs(paths).max(axis=1) > uniform_critical_value(np.ones(101), correlation.diagonal(1), 0.95)
    )
    assert 0.04 <= exceeded <= 0.05 + slack(0.05, 40_000)
    assert uniform_critical_value(np.ones(10), np.ones(9), 0.95) == pytest.approx(norm.ppf(0.975))


@pytest.mark.parametrize(("J", "share"), [(1, 1 / 3), (2, 1 / (1 + math.pi))])
def test_the_diameter_bound_stays_above_the_closed_form(J, share, tmp_path):
    results = regiv.run(regiv.Cell(regiv.Sine(J), 2000, lipschitz=7), tmp_path, replications=30, jobs=1)
    assert results.cells[0].manifest.theory.bounds["diameter_bound"] == pytest.approx(14 * share, rel=1e-6)
    bounds = results.replications()["diameter_bound"]
    assert (bounds >= 14 * share).mean() >= 0.95
    assert bounds.max() < 5.2


def test_the_statistic_crosses_its_critical_value_at_the_bound(rng):
    found = regiv.IdentifiedSet.estimate(regiv.Sine(2).sample(3000, rng), np.array([0.0, 1.0]), 7)
    bound = found.diameter_bound
    assert found.statistic(bound) == pytest.approx(found.critical_value, rel=1e-4)
    assert found.statistic(0.9 * bound) < found.critical_value < found.statistic(1.1 * bound)

    gram, steps = found.operator.T @ found.operator, 20 * np.diff(np.eye(21), axis=0)
    limits = {"type": "ineq", "fun": lambda t: 14 / bound - 1 - np.r_[steps @ t, -steps @ t]}
    by_another_solver = min(
        minimize(
            lambda t: t @ gram @ t / 3000,
            np.ones(21),
            jac=lambda t: 2 * gram @ t / 3000,
            bounds=[(1, 1) if knot == peak else (-1, 1) for knot in range(21)],
            constraints=limits,
            tol=1e-12,
        ).fun
        for peak in range(21)
    )
    assert 3000 * by_another_solver == pytest.approx(found.critical_value, rel=1e-3)


def test_linear_iv_follows_the_level(tmp_path):
    cell = regiv.Cell(regiv.NeweyPowell(), 100, estimator=regiv.LinearIV(), level=0.8)
    row = regiv.run(cell, tmp_path, replications=1).replications().iloc[0]
    expected = norm.interval(0.8, row["average_derivative"], row["average_derivative.se"])
    assert (row["average_derivative.lower"], row["average_derivative.upper"]) == pytest.approx(expected)
    sample = regiv.sample(cell)
    effect = regiv.fit(sample.y, sample.z, sample.w, estimator=regiv.LinearIV(), level=0.8).effects.iloc[0]
    assert (effect["lower"], effect["upper"]) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["bootstrap", "rank_bootstrap", "rank_cutoff"])
def test_a_functionals_interval_with_controls_is_that_of_the_data_net_of_them(name, rng):
    design = regiv.BrownianBridge()
    sample, truth, x = design.sample(400, rng), design.truth(), rng.standard_normal((400, 2))
    net = [own - x @ np.linalg.lstsq(x, own)[0] for own in (sample.y, sample.z, sample.w)]
    estimator = regiv.Spectral(
        regiv.Covariance(), tuning=regiv.Fixed(1e-3), interval=regiv.Cell(design, 400, interval=name).interval
    )
    with_them, without = (
        estimator.fit(own, regiv.Request(truth.grid, truth.integrals)).intervals["mu"]
        for own in (dataclasses.replace(sample, controls=x), regiv.Sample(*net, intercept=False))
    )
    np.testing.assert_allclose(with_them, without, rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-25, 1e-10, 1e14, 1e25])
@pytest.mark.parametrize("operator", [regiv.Covariance(), regiv.Density()], ids=repr)
def test_the_bootstrap_does_not_depend_on_the_unit_of_y(operator, unit, rng):
    design = regiv.NeweyPowell() if operator == regiv.Density() else regiv.BrownianBridge()
    sample, draws = design.sample(300, rng), 20_000
    request = functools.partial(regiv.Request, design.truth().grid, {"mean": np.full(101, 1 / 101)})
    estimator = regiv.Spectral(operator, interval=Bootstrap(draws))
    usual, scaled = (
        estimator.fit(dataclasses.replace(sample, y=own * sample.y), request()).intervals["mean"]
        for own in (1, unit)
    )
    # The draws are turned another way. A 2.5% quantile of normal ones has the error 2.7 se / sqrt(draws).
    np.testing.assert_allclose(
        np.divide(scaled, unit), usual, atol=3.5 * 2.7 * usual.se * math.sqrt(2 / draws)
    )


@pytest.mark.parametrize("level", [1e-6, 0.1, 0.5, 0.95, 1 - 1e-12])
@pytest.mark.parametrize("points", [1, 2, 50, 5000])
@pytest.mark.parametrize("least", [0.0, 0.999, 1.0])
def test_the_uniform_critical_value_solves_its_equation(least, points, level, rng):
    correlations = rng.uniform(least, 1, points - 1)
    (k,) = uniform_critical_value(np.ones(points), correlations, level)
    crossings = 4 * owens_t(k, np.tan(np.arccos(correlations) / 2)).sum()
    assert 2 * norm.sf(k) + crossings == pytest.approx(1 - level, rel=1e-8, abs=0)
