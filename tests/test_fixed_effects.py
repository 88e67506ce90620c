"""Absorbed effects, against their dummies."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_rate, slack

import regiv
from regiv.core.fixed_effects import FixedEffects
from regiv.data.sampling import singletons


def dummies(codes):
    return np.hstack([np.eye(factor.max() + 1)[factor] for factor in codes.T])


def factors(kind, rng):
    n = 1500
    chain = np.arange(n)
    columns = {
        "one": [rng.integers(40, size=n)],
        "crossed": [rng.integers(200, size=n), rng.integers(90, size=n)],
        "three": [rng.integers(count, size=n) for count in (7, 100, 30)],
        "nested": [chain // 10, chain // 50],
        "apart": [chain // 10, chain % 3 + 3 * (chain > 699)],
        "chain": [chain // 4, (chain + 2) // 4],
    }[kind]
    return np.column_stack([np.unique(column, return_inverse=True)[1] for column in columns])


@pytest.mark.parametrize("kind", ["one", "crossed", "three", "nested", "apart", "chain"])
def test_effects_are_those_of_a_regression_on_dummies(kind, rng):
    codes = factors(kind, rng)
    weights, values = (
        rng.uniform(0.1, 3, len(codes)),
        rng.standard_normal((len(codes), 11)) * 10.0 ** np.arange(-5, 6),
    )
    effects, d, roots = FixedEffects(codes, weights), dummies(codes), np.sqrt(weights)[:, None]
    expected = values - d @ np.linalg.lstsq(roots * d, roots * values, rcond=1e-12)[0]
    found = effects.within(values.__getitem__)(slice(None)) - np.average(values, axis=0, weights=weights)
    np.testing.assert_allclose(found / values.std(axis=0), expected / values.std(axis=0), atol=1e-7)
    assert effects.count() == np.linalg.matrix_rank(d) - 1


@pytest.fixture
def panel(rng):
    n = 600
    unit, year = rng.integers(25, size=n), rng.integers(4, size=n)
    w, x, v, e = rng.standard_normal((4, n))
    effect = rng.standard_normal(25)[unit] + 0.5 * year
    z = w + 0.5 * v + 0.4 * effect
    columns = {
        "y": np.sin(z) + x + 3 * effect + 0.3 * (v + e),
        "z": z,
        "w": w + 0.2 * effect,
        "x": x + effect,
    }
    frame = pd.DataFrame(columns).assign(unit=unit, year=year, weight=rng.uniform(1, 3, n))
    return frame.assign(**{f"c{k}": rng.standard_normal(n) + effect for k in range(12)})


@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [
        ({"estimator": "linear_iv"}, 1e-8),
        ({"estimator": regiv.Series(2)}, 1e-6),
        ({"tuning": regiv.Fixed(0.01)}, 1e-6),
        ({"z": "c*", "w": None, "tuning": regiv.Fixed(0.01)}, 1e-8),
        # It weighs its evidence by residuals, whose leverage dummies give row by row.
        ({}, 0.01),
    ],
    ids=["linear", "series", "tikhonov", "curves", "guided"],
)
def test_absorbing_is_the_same_as_dummies(settings, tolerance, panel):
    common = {"y": "y", "z": "z", "w": "w", "data": panel, "weights": "weight"} | settings
    absorbed = regiv.fit(**common, controls="x", absorb=["unit", "year"])
    explicit = regiv.fit(**common, controls=["x", "unit", "year"], categorical=["unit", "year"])
    np.testing.assert_allclose(absorbed.curve["estimate"], explicit.curve["estimate"], atol=tolerance)
    ours, theirs = (
        fit.effects.set_index("name").loc["coefficient of x", "estimate"] for fit in (absorbed, explicit)
    )
    assert ours == pytest.approx(theirs, abs=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("clustered", [False, True])
def test_two_periods_keep_the_coverage_though_the_effects_take_half_of_the_rows(clustered, rng):
    def covers():
        unit = np.arange(300) // 2
        (w, v, e), effect = rng.standard_normal((3, 300)), rng.standard_normal(150)[unit]
        z = w + 0.5 * v + effect
        sample = regiv.Sample(
            y=z + v + e + effect, z=z, w=w, absorb=unit, cluster=unit if clustered else None
        )
        lower, upper, _ = (
            regiv.LinearIV().fit(sample, regiv.Request(np.arange(2.0))).intervals["average_derivative"]
        )
        return lower < 1 < upper

    assert_rate(np.mean([covers() for _ in range(600)]), 0.95, 600)


@pytest.mark.slow
def test_the_band_covers_the_curve_at_the_samples_mean_effect(rng):
    def covers():
        unit = np.arange(600) // 3
        (w, v, e), effect = rng.standard_normal((3, 600)), rng.standard_normal(200)[unit]
        z = w + 0.5 * v + 0.5 * effect
        curve = regiv.fit(np.sin(z) + 0.3 * (v + e) + effect, z, w, absorb=unit).curve
        truth = np.sin(curve["z"]) + effect.mean()
        return ((curve["lower"] < truth) & (truth < curve["upper"])).all() and np.isfinite(
            curve["lower"]
        ).all()

    assert np.mean([covers() for _ in range(60)]) >= 0.95 - slack(0.95, 60)


def test_singletons_are_those_that_dropping_one_by_one_finds(rng):
    frame = left = pd.DataFrame(rng.integers(150, size=(260, 2)))
    while (alone := ~(left.duplicated(0, keep=False) & left.duplicated(1, keep=False))).any():
        left = left[~alone]
    assert 0 < len(left) < 200
    assert list(frame.index[~singletons(frame)]) == list(left.index)


def test_singletons_are_counted_and_change_nothing(panel):
    more = pd.concat([panel, panel[:3].assign(unit=[100, 101, 102], y=50.0)], ignore_index=True)
    plain, other = (regiv.fit("y", "z", "w", data=data, absorb="unit") for data in (panel, more))
    pd.testing.assert_frame_equal(plain.curve, other.curve)
    assert "25 levels of unit; 3 singletons dropped" in other.summary()
    assert (other.n, other.dropped) == (600, 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"controls": ["x", "unit / 7"]}, "controls: column 'unit / 7' is absorbed by the effects of unit"),
        ({"w": "unit**2"}, "w: column 'unit\\*\\*2' is absorbed"),
        ({"absorb": "x"}, "600 of the 600 rows are alone"),
        ({"operator": "density"}, "absorb= needs operator=conditional"),
        ({"lipschitz": 3}, "no controls or fixed effects"),
        ({"tuning": "loo"}, "no fixed effects"),
    ],
)
def test_what_the_effects_rule_out_is_named(settings, message, panel):
    with pytest.raises(regiv.InputError, match=message):
        regiv.fit(**{"y": "y", "z": "z", "w": "w", "data": panel, "absorb": "unit"} | settings)


def test_a_design_can_have_effects(cli, no_drawing):
    cli.design(
        "unit = np.arange(n) // 2\nreturn regiv.Sample(y=z + 0.1 * u + 99 * (unit % 2 - 0.5), z=z, w=w, "
        "absorb=unit)"
    )
    assert cli("run dgp=mine n=200 replications=5").status == 0
    assert regiv.load("results/run").replications()["l2"].max() < 0.01
