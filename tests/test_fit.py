import os

import numpy as np
import pandas as pd
import pytest
from helpers import start
from pandas.testing import assert_frame_equal

import regiv


@pytest.fixture
def data(rng):
    n = 400
    w, other, x, v, e = rng.standard_normal((5, n))
    region = rng.choice(["north", "south", "east"], n)
    z = w + 0.5 * other + (region == "south") + 0.3 * x + 0.6 * v
    y = np.sin(z) + 0.5 * x + 0.2 * v + 0.2 * e
    return pd.DataFrame({"y": y, "z": z, "w": w, "other": other, "x": x, "region": region})


def fit(data, instruments=("w", "other", "region"), **settings):
    return regiv.fit(data["y"], data["z"], data[list(instruments)], controls=data["x"], **settings)


def test_the_curve_and_the_controls_are_recovered(data):
    result = fit(data, at=[-1, 0, 1, 2])
    truth = np.sin([-1, 0, 1, 2]) + 0.5 * data["x"].mean()
    assert list(result.curve.columns[:4]) == ["z", "estimate", "lower", "upper"]
    np.testing.assert_allclose(result.curve["estimate"], truth, atol=0.15)
    assert np.all((result.curve["lower"] < truth) & (truth < result.curve["upper"]))
    derivative, control = result.effects.to_dict("records")
    assert derivative["lower"] < np.cos(data["z"]).mean() < derivative["upper"]
    assert control["lower"] < 0.5 < control["upper"] < control["lower"] + 0.3
    np.testing.assert_allclose(result.predict([1, 1], controls=[0, 2]) @ [-1, 1], 2 * control["estimate"])
    slopes = (result.predict(result.curve["z"] + 1e-5) - result.predict(result.curve["z"] - 1e-5)) / 2e-5
    np.testing.assert_allclose(result.curve["derivative"], slopes, atol=1e-5)


@pytest.mark.parametrize("instruments", [["w"], ["region"], ["w", "other", "region"]], ids=str)
@pytest.mark.parametrize("sign", [1, -1])
def test_units_origins_and_the_order_of_rows_do_not_matter(instruments, sign, data):
    changed = data.assign(
        y=1e6 + 1e3 * data["y"],
        z=5 + sign * 1e-3 * data["z"],
        w=np.exp(sign * data["w"]),
        other=data["other"] ** 3,
        x=1e4 - 20 * data["x"],
        region=data["region"].map({"north": "c", "south": "a", "east": "b"}),
    ).sample(frac=1, random_state=1)
    plain, other = fit(data, instruments).curve, fit(changed, instruments[::-1]).curve[::sign]
    for column in ("estimate", "lower", "upper"):
        np.testing.assert_allclose((other[column] - 1e6) / 1e3, plain[column], atol=1e-6)


def test_two_regressors(rng):
    w, v = rng.standard_normal((2, 3000, 2))
    z = w + 0.5 * v
    y = z[:, 0] ** 2 / 2 + z[:, 0] * z[:, 1] / 2 - z[:, 1] + 0.3 * v.sum(axis=1)
    result = regiv.fit(y, z, w, at=[[0, 0], [1, 1], [-1, 1]])
    np.testing.assert_allclose(result.curve["estimate"], [0, 0, -1], atol=0.15)
    np.testing.assert_allclose(result.effects["estimate"], [0, -1], atol=0.1)
    assert len(result.plot().axes) == 3
    assert "need two relevant instruments" in " ".join(regiv.fit(y, z, w[:, 0]).summary().split())


def test_an_irrelevant_instrument_is_reported_and_gets_no_band(rng):
    design = regiv.Sine(1)
    for _ in range(20):
        sample = design.sample(500, rng)
        result = regiv.fit(sample.y, sample.z, sample.w)
        assert "irrelevant" in result.summary()
        assert np.isinf(result.curve[["lower", "upper"]]).all(axis=None)
        assert np.ptp(result.curve["estimate"]) < 0.5


@pytest.mark.parametrize("values", [2, 3, 4])
def test_a_discrete_instrument_pins_down_one_direction_fewer_than_its_values(values, rng):
    sample = regiv.DiscreteInstrument(values).sample(30_000, rng)
    assert regiv.fit(sample.y, sample.z, sample.w).identification.directions == values - 1


def test_a_binary_regressor_and_a_heavy_tailed_one(rng):
    w, v = rng.standard_normal((2, 2000))
    treated, income = (w + v > 0).astype(float), np.exp(10 + w + 0.5 * v)
    assert regiv.fit(2 * treated + v, treated, w).effects["estimate"][0] == pytest.approx(2, abs=0.3)
    at = np.exp([9.0, 10, 11])
    np.testing.assert_allclose(
        regiv.fit(np.log(income) + 0.2 * v, income, w).predict(at), [9, 10, 11], atol=0.15
    )


def test_the_set_estimate_surrounds_the_fit(data):
    result = regiv.fit(data["y"], data["z"], data["w"], lipschitz=5)
    assert 0 < result.diameter_bound <= 10
    np.testing.assert_allclose(result.curve["set_upper"] - result.curve["estimate"], result.diameter_bound)


def test_another_estimator_can_be_fitted(data):
    result = regiv.fit(data["y"], data["z"], data["w"], estimator=regiv.LinearIV())
    slope = data["y"].cov(data["w"]) / data["z"].cov(data["w"])
    assert np.diff(result.predict([0, 1]))[0] == pytest.approx(slope) == result.effects["estimate"][0]


def test_rows_with_a_missing_value_are_dropped_and_counted(data):
    holes = data.copy()
    holes.loc[3, "y"], holes.loc[5, "region"], holes.loc[9, "x"] = np.nan, None, np.nan
    result = fit(holes)
    assert (result.n, result.dropped) == (397, 3)
    assert_frame_equal(result.curve, fit(data.drop([3, 5, 9])).curve)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda d: fit(d.assign(z=1.0)), "z: column 'z' is constant"),
        (lambda d: fit(d.assign(region="north")), "w: column 'region' is constant"),
        (lambda d: fit(d.assign(region=["North", *d["region"][1:]])), "both 'North' and 'north'"),
        (lambda d: fit(d.assign(x=np.nan)), "column 'x' has no values"),
        (lambda d: fit(d[:12]), "too few rows: 12"),
        (lambda d: fit(d.assign(y=[*d["y"][:-1], "abc"])), "row 399 has the text 'abc'"),
        (lambda d: fit(d.assign(w=[*d["w"][:-1], "1.2.3"])), "column 'w' should be numeric"),
        (lambda d: fit(d.assign(z=[np.inf, *d["z"][1:]])), "infinite at row 0"),
        (lambda d: fit(d.assign(x=2 * d["z"])), "z is a combination of the controls"),
        (lambda d: fit(d, at=[0, 99]), "z=99 is outside the data's range"),
        (lambda d: fit(d).predict([99]), "z=99 is outside the data's range"),
        (lambda d: fit(d, level=95), "level=95"),
        (lambda d: regiv.fit(d["y"], d["z"][1:]), "y has 400, z has 399"),
        (lambda d: regiv.fit(d["y"], d["z"][::-1]), "different indexes"),
        (lambda d: regiv.fit(d["y"], d["z"], controls=d[["x", "x"]]), "collinear"),
        (lambda d: regiv.fit("y", "z"), "expected the data"),
    ],
)
def test_bad_data_get_a_message_that_names_the_cause(attempt, message, data):
    with pytest.raises(regiv.InputError, match=message):
        attempt(data)


@pytest.mark.slow
def test_the_command_predicts_each_row_of_a_test_file(cli, rng):
    z = pd.DataFrame(rng.standard_normal((120, 200)).cumsum(axis=1)).add_prefix("x_")
    frame = z.assign(y=3 + z.mean(axis=1) + 0.1 * rng.standard_normal(120))
    frame[:100].to_csv("train.csv", index=False)
    test = frame[100:][frame.columns[::-1]].copy()
    test.iloc[4, 7] = np.nan
    test.to_csv("test.csv", index=False)
    assert "Predicted 19 of the 20 rows" in cli("fit train.csv y=y z=x_* test=test.csv out=out").out
    errors = pd.read_csv("out/predictions.csv")["prediction"] - test["y"].to_numpy()
    assert list(errors.isna()).index(True) == 4
    assert errors.abs().max() < 0.5
    assert {"curve.csv", "fit.pdf", "fit.png", "summary.txt"} <= set(os.listdir("out"))
    assert "includes the outcome" in cli.refuses("fit train.csv y=y z=*")
    assert "would overwrite" in cli.refuses("fit out/curve.csv y=estimate z=z out=out")


def test_engel(real_data, cli, no_drawing):
    assert cli("fit", real_data / "engel95.csv", "y=food", "z=logexp", "w=logwages").status == 0
    ours, peers = pd.read_csv("results/fit/curve.csv"), pd.read_csv(real_data / "engel_food_peer_fits.csv")
    estimate = np.interp(peers["logexp"], ours["z"], ours["estimate"])
    assert np.all((peers["R_npiv_lo95"] < estimate) & (estimate < peers["R_npiv_hi95"]))


def test_card(real_data, cli, no_drawing):
    out = cli(
        "fit",
        real_data / "card1995.csv",
        "y=lwage",
        "z=educ",
        "w=nearc4",
        "at=[8,12,16,18]",
        "estimator=tikhonov",
    ).out
    np.testing.assert_allclose(
        pd.read_csv("results/fit/curve.csv")["estimate"], [5.27, 6.02, 6.78, 7.15], atol=0.005
    )
    assert "A binary instrument identifies a slope and no curvature" in out


@pytest.mark.parametrize("tuning", [None, regiv.LeaveOneOut()], ids=["default", "loo"])
def test_tecator(tuning, real_data):
    data = pd.read_csv(real_data / "tecator.csv")
    spectra = data.filter(like="x_")
    prediction = regiv.fit(data["fat"][:172], spectra[:172], tuning=tuning).predict(spectra[172:])
    assert np.sqrt(np.mean((prediction - data["fat"][172:]) ** 2)) <= 2.3


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="reads peak memory from /proc")
@pytest.mark.parametrize(
    ("shape", "clusters"), [((200, 20_000), 0), ((200_000, 100), 0), ((1_000_000, 1), 300_000)], ids=str
)
def test_large_fits_stay_under_a_gigabyte(shape, clusters, tmp_path):
    code = f"""
import numpy as np, regiv
rng = np.random.default_rng(0)
w, z = rng.standard_normal({shape}), rng.standard_normal({shape})
z += w
cluster = rng.integers({clusters}, size=len(z)) if {clusters} else None
regiv.fit(z[:, 0] + rng.standard_normal(len(z)), z, w, cluster=cluster)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    out, err = start("-c", code, cwd=tmp_path).communicate()
    assert err == ""
    assert int(out) * 1024 < 1e9
