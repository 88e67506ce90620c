"""Integrals and other weighted sums of phi."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.integrate import quad

import regiv
from regiv.inference.weighted_sums import integral


@pytest.fixture
def sample(rng):
    return regiv.Stress("sine", strength=0.9).sample(1000, rng)


def test_an_integral_is_that_of_the_predictions(sample):
    fit = regiv.fit(sample.y, sample.z, sample.w, integral=[-0.5, 1.2])
    found = fit.effects.iloc[-1]
    assert found["estimate"] == pytest.approx(quad(lambda z: fit.predict([z])[0], -0.5, 1.2)[0], abs=1e-6)
    assert -np.inf < found["lower"] < 1.5 * (np.cos(0.5) - np.cos(1.2)) < found["upper"] < np.inf
    backward = regiv.fit(sample.y, sample.z, sample.w, integral=[1.2, -0.5]).effects.iloc[-1]
    assert backward["lower"] == pytest.approx(-found["upper"])


def test_a_contrast_is_a_functional(sample):
    fit = regiv.fit(sample.y, sample.z, sample.w)
    np.testing.assert_allclose(fit.functional([-1, 0.5], [-1, 1]), fit.contrast(-1, 0.5))
    np.testing.assert_allclose(fit.functional([-1, 0.5], [-3, 3]), 3 * fit.contrast(-1, 0.5))


def test_a_lines_integral_has_the_textbook_standard_error(sample):
    fit = regiv.fit(sample.y, sample.z, sample.w, estimator="linear_iv", integral=[0, 2])
    x, w = (np.column_stack([np.ones(1000), own]) for own in (sample.z, sample.w))
    influence = np.linalg.solve(w.T @ x, w.T)
    residuals = sample.y - x @ influence @ sample.y
    found, weights = fit.effects.iloc[-1], np.array([2, 2]) @ influence
    assert found["estimate"] == pytest.approx(weights @ sample.y)
    assert found["se"] == pytest.approx(np.linalg.norm(weights * residuals), rel=0.01)


def test_a_surface_is_integrated_over_a_box_or_along_one_side(rng):
    z = rng.uniform(0, 2, (800, 2))
    y = z[:, 0] * z[:, 1] + 0.01 * rng.standard_normal(800)
    for corners, expected in [([[0.5, 0.5], [1.5, 1]], 1 * 0.375), ([[0.5, 1.5], [1.5, 1.5]], 1 * 1.5)]:
        found = regiv.fit(y, z, integral=corners).effects.iloc[-1]
        assert found["estimate"] == pytest.approx(expected, abs=0.005)


def test_lags_add_up_to_a_cumulative_effect(rng):
    data = pd.DataFrame(rng.standard_normal((300, 4)), columns=["lag0", "lag1", "lag2", "lag3"])
    data["y"] = data @ [1, 0.5, 0.2, 0.1] + rng.standard_normal(300)
    fit = regiv.fit("y", "lag*", data=data, integral=[1, 3])
    # In these regressors, the first one's coefficient is the sum of the first three lags'.
    again = regiv.fit("y", ["lag0", "I(lag1-lag0)", "I(lag2-lag0)", "lag3"], data=data).effects.iloc[0]
    for found in (fit.effects.iloc[-1], fit.functional(["lag0", "lag1", "lag2"], [1, 1, 1])):
        for column in ("estimate", "lower", "upper"):
            assert found[column] == pytest.approx(again[column])


def test_a_study_knows_the_true_integral_and_covers_it(tmp_path):
    cell = regiv.Cell(regiv.Stress("square", strength=0.9), 1000, estimator="guided", integral=[-1, 1.5])
    rows = regiv.run(cell, tmp_path, replications=40, jobs=1).replications()
    true = (1 + 1.5**3) / 3 / 1.4
    assert np.isfinite(rows["integral.upper"]).all()
    assert ((rows["integral.lower"] < true) & (true < rows["integral.upper"])).mean() > 0.85
    summary = regiv.load(tmp_path).summary().set_index(["estimand", "metric"])["value"]
    assert summary["integral", "bias"] == pytest.approx(rows["integral.value"].mean() - true, abs=1e-3)


@pytest.mark.parametrize(
    ("points", "weights", "message"),
    [([0, 99], [1, 1], "outside"), ([0, 1], [1], "one for each of 2 points"), ([0], [np.nan], "weights")],
)
def test_bad_functionals_are_refused(sample, points, weights, message):
    with pytest.raises(regiv.InputError, match=message):
        regiv.fit(sample.y, sample.z, sample.w).functional(points, weights)


def test_residuals_are_net_of_controls_and_fixed_effects(rng):
    w, v, x = rng.standard_normal((3, 300))
    shop, z = rng.integers(0, 5, 300), w + v
    y = z + x + shop + v
    fit = regiv.fit(y, z, w, controls=x, absorb=shop, estimator="linear_iv")
    regressors, instruments = (np.column_stack([own, x, np.eye(5)[shop]]) for own in (z, w))
    expected = y - regressors @ np.linalg.solve(instruments.T @ regressors, instruments.T @ y)
    np.testing.assert_allclose(fit.residuals, expected, atol=1e-8)


def test_a_fit_is_drawn_on_axes_of_ones_own(sample):
    fit, figure = regiv.fit(sample.y, sample.z, sample.w), Figure()
    left, right = figure.subplots(1, 2)
    assert fit.plot(ax=right) is figure
    assert not left.lines
    assert any(np.array_equal(line.get_ydata(), fit.curve["estimate"]) for line in right.lines)


def test_residuals_go_with_the_rows_that_they_are_of(rng):
    data = pd.DataFrame(rng.standard_normal((60, 2)), rng.permutation(60), ["y", "z"]).rename_axis("id")
    data["t"] = rng.permutation(60)
    data.loc[7, "y"] = np.nan
    fit = regiv.fit("y", "z", data=data, time="t", where="z > -1", estimator="linear_iv")
    used = data[data.z > -1].dropna()
    pd.testing.assert_series_equal(fit.residuals, used.y - fit.predict(used.z), check_names=False)


@pytest.mark.parametrize("count", [3, 4, 10])
def test_an_integral_in_many_dimensions_is_accurate(count):
    points, weights = integral(np.array([[-1.0] * count + [5], [2.0] * count + [5]]))
    assert weights @ np.abs(points[:, 0] * points[:, 1]) * points[0, -1] == pytest.approx(
        5 * 2.5**2 * 3 ** (count - 2), rel=0.02 if count == 3 else 0.002
    )


def test_weights_go_by_their_labels_and_an_unknown_column_is_named(rng):
    data = pd.DataFrame(rng.standard_normal((50, 4)), columns=list("yabc"))
    fit = regiv.fit("y", list("abc"), data=data)
    found = fit.functional(["a", "b"], pd.Series({"b": 1, "a": 0}))
    assert found["estimate"] == pytest.approx(fit.effects["estimate"][1])
    with pytest.raises(regiv.InputError, match="no column 'q'"):
        fit.functional(["q"], [1])
