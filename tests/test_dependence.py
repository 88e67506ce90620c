"""Coverage where rows depend on each other, beside what ignoring that gives."""

from dataclasses import dataclass

import numpy as np
import pytest
from helpers import assert_rate, measures, slack

import regiv

CLUSTERS = {"cluster_size": 20, "within": 0.6}
SERIES = {"autocorrelation": 0.7}


def study(tmp_path, count, design, **settings):
    return regiv.run(regiv.Cell(design, 1000, **settings), tmp_path, replications=count, jobs=1)


@pytest.mark.slow
@pytest.mark.parametrize("dependence", [CLUSTERS, SERIES], ids=["clusters", "series"])
def test_the_slope_and_the_band_cover_only_if_the_dependence_is_declared(dependence, tmp_path):
    declared = study(tmp_path, 200, regiv.NeweyPowell(**dependence))
    assert measures(declared).loc["uniform_coverage", "value"] >= 0.9
    assert np.isfinite(measures(declared).loc["uniform_width", "value"])
    assert measures(declared, "average_derivative").loc["coverage", "value"] >= 0.9
    ignored = study(tmp_path, 200, regiv.NeweyPowell(**dependence, declared=False))
    assert measures(ignored, "average_derivative").loc["coverage", "value"] < 0.88


@dataclass(frozen=True)
class Line:
    """newey_powell's shocks with phi(z) = z, so that linear IV's interval is exact."""

    shocks: regiv.NeweyPowell

    def sample(self, n, rng):
        sample = self.shocks.sample(n, rng)
        u = sample.y - np.sign(sample.z - 1) * np.log1p(np.abs(sample.z - 1))
        return regiv.Sample(sample.z + u, sample.z, sample.w, cluster=sample.cluster, lags=sample.lags)

    def truth(self):
        grid = np.linspace(-2, 2, 9)
        return regiv.Truth(grid, grid, functionals={"average_derivative": 1.0})


@pytest.mark.slow
@pytest.mark.parametrize("level", [0.7, 0.95])
@pytest.mark.parametrize(
    "dependence",
    [{}, CLUSTERS, SERIES, {"cluster_size": 125, "within": 0.2}],
    ids=["none", "50", "series", "8"],
)
def test_linear_iv_covers_at_its_level(dependence, level, tmp_path):
    design = Line(regiv.NeweyPowell(**dependence))
    results = study(tmp_path, 600, design, estimator="linear_iv", level=level)
    assert_rate(measures(results, "average_derivative").loc["coverage", "value"], level, 600)


@pytest.mark.slow
@pytest.mark.parametrize("dependence", [CLUSTERS, SERIES], ids=["clusters", "series"])
@pytest.mark.parametrize("interval", ["bootstrap", "plug_in", "rank_bootstrap", "rank_cutoff"])
def test_a_functionals_intervals_cover(interval, dependence, tmp_path):
    design = regiv.BrownianBridge(m0=0.02, terms=6, points=8, **dependence)
    assert_rate(
        measures(study(tmp_path, 200, design, interval=interval), "mu").loc["coverage", "value"], 0.95, 200
    )


def test_the_bias_aware_interval_and_the_set_estimate_widen(rng):
    request = regiv.Request(np.linspace(0, 1, 8), {"mu": np.ones(8) / 8})
    estimator = regiv.Spectral(regiv.Covariance(), tuning=regiv.Fixed(1e-4), interval=regiv.BiasAware(1.5))
    errors, bounds = [], []
    for declared in (True, False):
        bridge = regiv.BrownianBridge(terms=6, points=8, **CLUSTERS, declared=declared)
        errors.append(
            estimator.fit(bridge.sample(4000, np.random.default_rng(1)), request).intervals["mu"].se
        )
        scalar = regiv.NeweyPowell(**CLUSTERS, declared=declared).sample(4000, np.random.default_rng(1))
        bounds.append(regiv.IdentifiedSet.estimate(scalar, np.array([-1.0, 1.0]), 5).diameter_bound)
    assert errors[0] > 2 * errors[1]
    assert bounds[0] > bounds[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "dependence", [CLUSTERS, SERIES, {"cluster_size": 125, "within": 1}], ids=["50", "series", "8 whole"]
)
def test_dependence_is_not_mistaken_for_relevance(dependence, rng):
    def share_called_relevant(declared):
        design = regiv.NeweyPowell(strength=0, **dependence, declared=declared)
        samples = (design.sample(1000, rng) for _ in range(100))
        return np.mean([regiv.Conditional().features(s, np.zeros(2)).slopes.identified for s in samples])

    assert share_called_relevant(True) <= 0.01 + slack(0.01, 100)
    assert share_called_relevant(False) > 0.05


@pytest.mark.parametrize(("dependence", "expected"), [(CLUSTERS, [0.6, 0.6, 0]), (SERIES, [0.7, 0.49, 0])])
def test_the_designs_have_the_stated_dependence(dependence, expected, rng):
    w = regiv.NeweyPowell(**dependence).sample(200_000, rng).w.reshape(-1, 40)
    np.testing.assert_allclose(
        w[:, 0] @ w[:, [0, 1, 2, 30]] / len(w), [1, *expected], atol=5 / np.sqrt(len(w))
    )


def test_settings_of_dependence_leave_other_streams_alone():
    assert regiv.sample(regiv.Cell(regiv.NeweyPowell())).y[0] == pytest.approx(-0.6419103540109239, rel=1e-12)
