"""A few slopes, with very many instruments."""

import numpy as np
import pandas as pd
import pytest

import regiv


@pytest.mark.parametrize(("n", "m", "rival"), [(120, 80, 0.101), (120, 160, 0.198)])
def test_the_default_fit_beats_ridge_jackknife_iv_and_covers(rng, n, m, rival):
    samples = (regiv.ManyInstruments(m).sample(n, rng) for _ in range(60))
    first = pd.DataFrame(regiv.fit(own.y, own.z, own.w).effects.iloc[0] for own in samples)
    assert np.sqrt(np.mean((first["estimate"] - 1) ** 2)) < rival
    assert np.isfinite(first["upper"]).all()
    assert ((first["lower"] < 1) & (first["upper"] > 1)).mean() > 0.95 - 3 * np.sqrt(0.05 * 0.95 / 60)


@pytest.mark.parametrize("m", [60, 100, 300])
def test_three_strong_instruments_are_found_among_many_that_are_set_by_cluster(rng, m):
    w, (v, e), group = rng.standard_normal((100, m)), rng.standard_normal((2, 100)), np.arange(400) % 100
    z = (w[:, :3].sum(axis=1) + v)[group] + 0.3 * rng.standard_normal(400)
    y = z + (v + 0.3 * e)[group]
    many, known = (
        regiv.fit(y, z, own[group], cluster=group, model="linear").effects.iloc[0] for own in (w, w[:, :3])
    )
    assert many["estimate"] == pytest.approx(known["estimate"], abs=known["se"])
    assert many["upper"] - many["lower"] < 1.3 * (known["upper"] - known["lower"])


def test_many_faint_instruments_add_up(rng):
    estimates = []
    for _ in range(20):
        w, (v, e) = rng.standard_normal((400, 200)), rng.standard_normal((2, 400))
        z = w.sum(axis=1) / np.sqrt(200) + v
        estimates.append(regiv.fit(z + v + 0.3 * e, z, w).effects["estimate"].iloc[0])
    # Two-stage least squares is off by a third.
    assert np.mean(estimates) == pytest.approx(1, abs=3 * np.std(estimates) / np.sqrt(20))
    assert np.std(estimates) < 0.15


def test_irrelevant_instruments_that_outnumber_the_rows_give_no_bound(rng):
    w, (z, e) = rng.standard_normal((100, 300)), rng.standard_normal((2, 100))
    effect = regiv.fit(5 * z + e, z, w).effects.iloc[0]
    assert (effect["lower"], effect["upper"]) == (-np.inf, np.inf)
    assert effect["estimate"] == pytest.approx(5, abs=0.5)


def test_the_instruments_units_and_order_do_not_matter(rng):
    sample = regiv.ManyInstruments(160).sample(120, rng)
    other = (sample.w * 10 ** rng.uniform(-3, 3, 160) + 7)[:, ::-1]
    pd.testing.assert_frame_equal(*(regiv.fit(sample.y, sample.z, w).effects for w in (sample.w, other)))


def test_many_dummies_among_the_controls_are_as_good_as_absorbed_ones(rng):
    w, (v, e), group = rng.standard_normal((600, 60)), rng.standard_normal((2, 600)), np.arange(600) % 200
    z = 0.06 * w.sum(axis=1) + v
    absorbed = regiv.fit(z + v + 0.3 * e, z, w, absorb=group).effects.iloc[0]
    controlled = regiv.fit(z + v + 0.3 * e, z, w, controls=np.eye(200)[group, 1:]).effects.iloc[0]
    assert controlled["estimate"] == pytest.approx(absorbed["estimate"], abs=0.005)


def judges(rng, count, n):
    judge, (v, e) = np.arange(n) % count, rng.standard_normal((2, n))
    jail = 1.0 * (rng.standard_normal(count)[judge] + v > 0)
    return pd.DataFrame({"y": jail + v + e, "jail": jail, "judge": judge})


@pytest.mark.parametrize("model", ["nonparametric", "linear"])
def test_clustering_by_judge_leaves_the_estimate_and_says_why_it_has_no_bounds(rng, model):
    fit = regiv.fit("y", "jail", "C(judge)", data=judges(rng, 40, 4000), cluster="judge", model=model)
    assert fit.effects["estimate"][0] == pytest.approx(1, abs=0.25)
    assert fit.effects["upper"][0] == np.inf
    assert "fit each cluster by itself" in " ".join(fit.summary().split())


@pytest.mark.parametrize("model", ["nonparametric", "linear"])
def test_there_may_be_hundreds_of_judges(rng, model):
    effect = regiv.fit("y", "jail", "C(judge)", data=judges(rng, 300, 3000), model=model).effects.iloc[0]
    assert 0.5 < effect["lower"] < 1 < effect["upper"] < 1.5


@pytest.mark.parametrize("n", [30, 200, 20_000])
def test_a_redundant_instrument_changes_nothing(n, rng):
    for _ in range(20 if n < 1000 else 3):
        w1, w2, v, e = rng.standard_normal((4, n))
        z = w1 + 0.3 * w2 + v
        y, estimator, request = z + v / 2 + e, regiv.LinearIV(), regiv.Request(np.array([0.0, 1.0]))
        for own, redundant in [([w1, w2], own) for own in (w1, -2 * w1, w1 - w1.mean(), w2 - w1)] + [
            ([w1], w1)
        ]:
            expected = estimator.fit(regiv.Sample(y, z, np.column_stack(own)), request)
            found = estimator.fit(regiv.Sample(y, z, np.column_stack([*own, redundant])), request)
            np.testing.assert_allclose(
                *(fit.intervals["average_derivative"] for fit in (found, expected)), 1e-6
            )
