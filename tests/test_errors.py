"""Weights, clusters and lags, against dense formulas and linearmodels."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from helpers import curve
from linearmodels.iv import IV2SLS
from pandas.testing import assert_frame_equal

import regiv
from regiv.inference.covariance import errors_of
from regiv.inference.student import second_and_fourth_powers

N = 600


@pytest.fixture
def data(rng):
    village = rng.integers(40, size=N)
    w, other, x, v, e = rng.standard_normal((5, N)) + rng.standard_normal((5, 40))[:, village]
    z = w + 0.5 * other + 0.3 * x + v
    columns = {"y": np.sin(z / 2) + x + 0.3 * (v + e), "z": z, "w": w, "other": other, "x": x}
    return pd.DataFrame(columns).assign(
        village=village, weight=rng.uniform(0.2, 3, N), year=1400 + np.arange(N)
    )


def fit(data, **settings):
    columns = {key: data[name] for key, name in settings.items() if key in ("weights", "cluster", "time")}
    return regiv.fit(data["y"], data["z"], data[["w", "other"]], controls=data["x"], **settings | columns)


def assert_same(first, second, rtol=1e-7):
    assert_frame_equal(first.curve, second.curve, rtol=rtol, atol=1e-8)
    assert_frame_equal(first.effects, second.effects, rtol=rtol)


@pytest.mark.parametrize("size", [7, 256, N])
@pytest.mark.parametrize("kind", ["independent", "clustered", "serial"])
def test_covariances_agree_with_dense_formulas_in_blocks_of_any_size(kind, size, rng):
    scores, cluster = rng.standard_normal((N, 3)), rng.choice(9, N, p=[0.6] + [0.05] * 8)
    settings, kernel = {
        "independent": ({}, np.eye(N)),
        "clustered": ({"cluster": cluster}, (cluster[:, None] == cluster) * 9 / 8 * (N - 1) / N),
        "serial": ({"lags": 11}, np.maximum(1 - np.abs(np.arange(N)[:, None] - np.arange(N)) / 12, 0)),
    }[kind]
    sample = regiv.Sample(scores[:, 0], scores[:, 1], **settings)
    (order,) = sample.parts(1)
    blocks = np.split(scores[order], range(size, N, size))
    np.testing.assert_allclose(errors_of(sample).covariance(blocks), scores.T @ kernel @ scores)
    np.testing.assert_allclose(errors_of(sample).variances(blocks), np.diag(scores.T @ kernel @ scores))
    signed = scores * np.sign(scores[:, :1])
    assert (
        np.linalg.eigvalsh(errors_of(sample).largest_covariance(blocks) - signed.T @ kernel @ signed / 1.13)[
            0
        ]
        > 0
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", ["robust", "clustered", "kernel"])
def test_linear_iv_agrees_with_linearmodels(kind, weighted, data):
    ours, theirs, factor = {
        "robust": ({}, {}, 1),
        "clustered": ({"cluster": "village"}, {"clusters": data["village"]}, 40 / 39 * (N - 1) / N),
        "kernel": ({"lags": 6}, {"kernel": "bartlett", "bandwidth": 6}, 1),
    }[kind]
    weights = {"weights": "weight"} if weighted else {}
    expected = IV2SLS(
        data["y"],
        data[["x"]].assign(constant=1),
        data["z"],
        data[["w", "other"]],
        weights=data["weight"] if weighted else None,
    ).fit(cov_type=kind, **theirs)
    effects = fit(data, estimator="linear_iv", **ours, **weights).effects
    assert list(effects["name"]) == ["average derivative in z", "coefficient of x"]
    np.testing.assert_allclose(effects["estimate"], expected.params[["z", "x"]], rtol=1e-9)
    np.testing.assert_allclose(effects["se"], expected.std_errors[["z", "x"]] * np.sqrt(factor), rtol=1e-9)


def test_equal_clusters_give_a_mean_students_interval(rng):
    sample = regiv.Sample(*rng.standard_normal((2, 60)), cluster=np.arange(60) % 6)
    student = errors_of(sample).student([np.ones((60, 1))])
    assert 1.959964 * student.stretch(1.959964) == pytest.approx(2.570582, rel=0.02)


@pytest.mark.parametrize("estimator", ["guided", "tikhonov", "linear_iv"])
def test_equal_weights_single_rows_and_no_lags_change_nothing(estimator, data):
    plain = fit(data, estimator=estimator)
    for settings in [{"weights": "one"}, {"cluster": "year"}, {"lags": 0}]:
        assert_same(fit(data.assign(one=1.0), estimator=estimator, **settings), plain, rtol=1e-12)


def test_the_scale_of_weights_the_names_of_clusters_and_the_order_of_rows_do_not_matter(data):
    changed = data.assign(weight=1e6 * data["weight"], village=data["village"].map("v{}".format))
    shuffled = changed.sample(frac=1, random_state=0)
    for settings in [{"weights": "weight", "cluster": "village"}, {"time": "year"}]:
        assert_same(fit(shuffled, **settings), fit(data, **settings), rtol=1e-5)


def test_a_row_of_no_weight_is_dropped(data):
    result = fit(data.assign(weight=data["weight"] * (data.index > 9)), weights="weight")
    assert (result.n, result.dropped) == (N - 10, 10)
    assert_same(result, fit(data[10:], weights="weight"))


@pytest.mark.parametrize(
    ("design", "operator", "tolerance"),
    [
        (regiv.Sine(), regiv.Density(bandwidth_z=0.1, bandwidth_w=0.1, project=True), 1e-5),
        (regiv.BrownianBridge(points=22), regiv.Covariance(standardise=True), 1e-9),
        # Repeating rows moves the knots, and nothing else.
        (regiv.Darolles(), regiv.Conditional(knots=60, resolution=4), 2e-4),
    ],
)
def test_whole_weights_give_the_curve_of_repeated_rows(design, operator, tolerance, rng):
    sample, grid, counts = design.sample(400, rng), design.truth().grid, rng.integers(1, 5, 400)
    repeated = dataclasses.replace(
        sample, **{name: getattr(sample, name).repeat(counts, 0) for name in "yzw"}
    )
    weighted = dataclasses.replace(sample, weights=counts)
    expected, found, unweighted = (
        curve(s, grid, operator, tuning=regiv.Fixed(0.01)) for s in (repeated, weighted, sample)
    )
    np.testing.assert_allclose(found, expected, atol=tolerance)
    assert np.abs(unweighted - expected).max() > 10 * tolerance


@pytest.mark.parametrize("settings", [{"cluster": "village", "weights": "weight"}, {"lags": 300}], ids=str)
def test_blocks_that_cut_through_clusters_and_windows_change_nothing(settings, data, monkeypatch):
    whole = fit(data, **settings)
    monkeypatch.setattr("regiv.core.blocks._NUMBERS_A_BLOCK", 1)
    assert_same(fit(data, **settings), whole, rtol=1e-6)


def test_copies_of_a_row_in_one_cluster_add_no_information(rng):
    sample = regiv.NeweyPowell().sample(400, rng)
    operator = regiv.Conditional(resolution=4)
    once = regiv.fit(sample.y, sample.z, sample.w, operator=operator)
    copies = [np.tile(values, 9) for values in (sample.y, sample.z, sample.w)]
    clustered = regiv.fit(*copies, cluster=np.tile(np.arange(400), 9), operator=operator)
    ignored = regiv.fit(*copies, operator=operator)
    noise = [result.identification.noise_levels[:4] for result in (once, clustered, ignored)]
    np.testing.assert_allclose(noise[1], noise[0], rtol=0.15)
    assert np.all(noise[2] < 0.4 * noise[0])
    assert ignored.alpha < clustered.alpha == pytest.approx(once.alpha, rel=0.7)


@pytest.mark.parametrize("control", ["one village", "every village"])
def test_a_coefficient_that_rests_on_one_cluster_gets_no_bound(control, data):
    dummies = data["village"] == 3 if control == "one village" else data["village"].astype("category")
    result = regiv.fit(data["y"], data["z"], data["w"], controls=dummies, cluster=data["village"])
    assert np.isfinite(result.effects["upper"][0])
    assert np.isinf(result.effects["upper"][1:]).all()
    assert "too few clusters" in result.summary()


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("1970-01-31", periods=N, freq="MS"),
        pd.date_range("1970-01-31", periods=N, freq="D").strftime("%Y-%m-%d"),
        pd.period_range("1870Q1", periods=N, freq="Q"),
        pd.period_range("1870Q1", periods=N, freq="Q").astype(str),
        [f"{1960 + t // 12}m{t % 12 + 1}" for t in range(N)],
        [str(t) for t in range(N)],
    ],
    ids=["dates", "iso", "periods", "quarters", "months", "numerals"],
)
def test_times_sort_in_time_order_however_they_are_written(times, data):
    shuffled = data.assign(when=times).sample(frac=1, random_state=0)
    assert_same(
        fit(shuffled, time="when", lags=4, estimator="linear_iv"), fit(data, lags=4, estimator="linear_iv")
    )


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (
            lambda d: fit(d.assign(weight=[1, -2, *d["weight"][2:]]), weights="weight"),
            r"negative \(-2\) at row 1",
        ),
        (lambda d: fit(d.assign(weight=0), weights="weight"), "a positive weight"),
        (lambda d: fit(d.assign(weight="heavy"), weights="weight"), "'weight' should be numeric"),
        (lambda d: fit(d.assign(village="a"), cluster="village"), "at least two clusters"),
        (lambda d: fit(d.assign(village=["Ur", *["ur"] * (N - 1)]), cluster="village"), "both 'Ur' and 'ur'"),
        (lambda d: fit(d.assign(village=1e17 + d["village"]), cluster="village"), "last digits are lost"),
        (lambda d: fit(d, cluster=["village", "year"]), "cluster must be one column"),
        (
            lambda d: fit(d.assign(year=[*d["year"][:-1], 1402]), time="year"),
            "repeats 1402 at row 2 and row 599",
        ),
        (
            lambda d: fit(d.assign(year="01/02/2024"), time="year"),
            "such as '01/02/2024', in which the day or the month",
        ),
        (lambda d: fit(d, cluster="village", lags=2), "cluster or lags, not both"),
        (lambda d: fit(d, cluster="village", time="year"), "cluster or time, not both"),
        (lambda d: fit(d, lags=-1), "lags=-1"),
        (lambda d: fit(d, lags=N), "from 0 to 300"),
        (lambda d: fit(d, lags="many"), "a whole number, or auto"),
        (lambda d: fit(d, cluster="village", tuning="loo"), "loo needs independent rows"),
        (lambda d: regiv.Sample(d["y"], d["z"], weights=-d["weight"]), "negative value"),
        (lambda d: regiv.Sample(d["y"], d["z"], weights=d["weight"][1:]), r"expected \(600,\)"),
        (lambda d: regiv.Sample(d["y"], d["z"], cluster=np.ones(N)), "at least two clusters"),
        (lambda d: regiv.Sample(d["y"], d["z"], cluster=np.full(N, np.nan)), "cluster has NaN"),
    ],
)
def test_bad_sampling_settings_are_named(attempt, message, data):
    with pytest.raises(regiv.InputError, match=message):
        attempt(data)


@pytest.mark.parametrize(
    ("words", "settings", "said"),
    [
        ("", {}, "with independent rows"),
        (
            "cluster=village weights=weight",
            {"cluster": "village", "weights": "weight"},
            "40 clusters, clustered by village; sampling weights weight",
        ),
        ("time=year", {"lags": 32}, "over 32 lags (Bartlett weights), in order of year"),
        ("time=year lags=3", {"lags": 3}, "over 3 lags"),
    ],
)
def test_the_command_takes_columns_and_says_which_errors_it_assumed(
    words, settings, said, data, cli, no_drawing
):
    data.sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    assert said in cli(f"fit data.csv y=y z=z w=[w,other] controls=x {words}").out
    assert_frame_equal(pd.read_csv("results/fit/curve.csv"), fit(data, **settings).curve, rtol=1e-5)


def test_a_designs_clusters_are_written_with_its_sample(cli):
    assert cli("sample dgp=newey_powell n=60 dgp.cluster_size=20 dgp.within=0.5 out=s.csv").status == 0
    assert list(pd.read_csv("s.csv")["cluster"].value_counts()) == [20, 20, 20]


@pytest.mark.parametrize("values", [3, 40])
def test_the_effective_rows_are_those_of_the_weights_written_out(values, rng):
    features, loadings = rng.standard_t(2, (60, 4)), rng.standard_normal((4, values))
    h = features @ loadings
    sums = second_and_fourth_powers([features[:25], features[25:]], loadings)
    np.testing.assert_allclose(sums, [(h**2).sum(axis=0), (h**4).sum(axis=0)], rtol=1e-9)
