"""Honest bands: the worst case against brute force, and coverage where identification is weak or fails."""

import math
import re

import numpy as np
import pytest
from helpers import assert_rate, measures, slack
from scipy.stats import foldnorm, norm

import regiv
from regiv.inference.bands.worst_case_bias import ridge_error
from regiv.inference.critical_values import bias_aware_half_width


def study(tmp_path, count, design, n, **settings):
    return regiv.run(regiv.Cell(design, n, **settings), tmp_path, replications=count, jobs=1)


def words(result):
    return " ".join(result.summary().split())


@pytest.mark.parametrize("critical", [0.3, 1.96, 3.5])
def test_the_half_width_of_a_biased_normal_is_its_quantile(critical):
    biases = np.array([0, 0.01, 0.3, 1, 4, 50])
    expected = 2 * foldnorm.ppf(1 - 2 * norm.sf(critical), biases / 2)
    np.testing.assert_allclose(bias_aware_half_width(biases, np.full(6, 2.0), critical), expected, rtol=1e-6)


@pytest.mark.parametrize("axis", [None, 0], ids=["curve", "derivative"])
def test_the_worst_bias_is_the_norm_of_the_peano_kernel(axis, rng):
    """With a binary instrument the estimate is a weighted sum of y, whose bias has a closed form."""
    sample, points = (
        regiv.Stress(instrument="binary", strength=0.7).sample(300, rng),
        np.array([-1.5, 0.1, 0.9]),
    )
    z, w = 3 * sample.z + 1, sample.w - sample.w.mean()
    slope = w / (w @ z)
    weights = slope * np.ones((3, 1)) if axis == 0 else 1 / 300 + np.outer(points - z.mean(), slope)
    t, step = np.linspace(z.min(), z.max(), 20_001, retstep=True)
    target = points[:, None] > t if axis == 0 else np.maximum(points[:, None] - t, 0)
    kernel = weights @ np.maximum(z[:, None] - t, 0) - target
    expected = 0.7 * np.sqrt(np.ptp(z) * step * (kernel**2).sum(axis=1))

    class Recording(regiv.Honest):
        def bands(self, fitted, linear_map, request):
            found[linear_map.is_derivative] = ridge_error(fitted.pilot, linear_map, 0.7, 2).bias
            return super().bands(fitted, linear_map, request)

    found = {}
    request = regiv.Request(points, methods=regiv.Methods(Recording()), roughness=0.7)
    regiv.Guided().fit(regiv.Sample(sample.y, z, sample.w), request)
    np.testing.assert_allclose(found[axis == 0], expected, rtol=0.01)


def test_a_surfaces_roughness_is_its_mean_squared_second_derivatives(rng):
    z = rng.standard_normal((400, 2))
    z = (z - z.mean(axis=0)) / z.std(axis=0)
    features = regiv.Conditional(evenness=1).features(regiv.Sample(z[:, 0] * z[:, 1], z), z[:2])
    points = rng.uniform(z.min(axis=0), z.max(axis=0), (2000, 2))
    linear_map = features.at(points)
    coefficients = np.linalg.lstsq(linear_map.penalised, points.prod(axis=1) - linear_map.offset)[0]
    roughness = np.linalg.norm(np.linalg.solve(features.roughness_axes, coefficients))
    # The spline nearest to z1 z2 ripples a little between its knots.
    assert math.sqrt(2) <= roughness <= 1.1 * math.sqrt(2)


@pytest.mark.slow
@pytest.mark.parametrize("estimator", ["guided", "tikhonov"])
@pytest.mark.parametrize(
    ("design", "n", "least_finite"),
    [
        (regiv.Stress("cubic", "normal", "hidden", 0.7, 0.5), 2000, 0.9),
        (regiv.Stress("sine", "normal", "hidden", 0.85, 0.2), 1000, 0.9),
        (regiv.Stress("hinge", "normal", "selection", 0.85, 0.2), 1000, 0.9),
        (regiv.Sine(math.inf), 5000, 0),
        (regiv.Stress("cubic", "normal", "heteroskedastic", 0.3, 0.2), 1000, 0),
    ],
    ids=str,
)
def test_the_default_band_covers_whatever_the_confounding(design, n, least_finite, estimator, tmp_path):
    operator = None if estimator == "guided" else "conditional"
    results = study(tmp_path, 40, design, n, estimator=estimator, operator=operator)
    assert measures(results).loc["uniform_coverage", "value"] >= 0.9
    if "average_derivative" in design.truth().functionals:
        assert measures(results, "average_derivative").loc["coverage", "value"] >= 0.9
    assert np.isfinite(results.replications()["uniform_width"]).mean() >= least_finite


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "n", "roughness", "least_finite"),
    [
        (regiv.Stress("square", "binary", "hidden", 0.3, 0.2), 1000, "design", 0.95),
        (regiv.Stress("cubic", "normal", "hidden", 0.5, 1), 1000, "design", 0.95),
        (regiv.Stress("wave", "three", "square", 0.85, 0.2), 500, "design", 0.95),
        # In some of its samples the instrument is too weak to bound the slope.
        (regiv.Sine(math.inf), 500, 10.6, 0.8),
        (regiv.ChenChristensen(), 500, 55, 0.95),
    ],
    ids=str,
)
def test_a_true_bound_covers_the_curve_and_its_derivative(design, n, roughness, least_finite, tmp_path):
    rows = study(tmp_path, 80, design, n, estimator="guided", roughness=roughness).replications()
    for band in ("uniform", "derivative_uniform"):
        # An infinite band covers whatever phi is.
        finite = np.isfinite(rows[f"{band}_width"])
        assert finite.mean() >= least_finite
        assert rows.loc[finite, f"{band}_coverage"].mean() >= 0.95 - slack(0.95, finite.sum())


@pytest.mark.slow
@pytest.mark.parametrize("level", [0.7, 0.95])
def test_a_bound_of_zero_is_exact_for_a_line(level, tmp_path):
    results = study(
        tmp_path, 400, regiv.Stress("linear", "binary", strength=0.7), 300, roughness=0, level=level
    )
    assert_rate(measures(results).loc["uniform_coverage", "value"], level, 400)
    assert_rate(measures(results, "average_derivative").loc["coverage", "value"], level, 400)


def test_the_printed_bound_is_the_one_that_the_slope_rests_on_where_there_is_no_band(rng, monkeypatch):
    # The doubly robust interval, which the default also holds, rests on no bound.
    monkeypatch.setattr("regiv.inference.bands.honest.doubly_robust_interval", lambda *_: (np.inf, -np.inf))
    sample = regiv.Stress("square", strength=0.2).sample(600, rng)
    default = regiv.fit(sample.y, sample.z, sample.w)
    assert np.isinf(default.curve["upper"]).all()
    printed = float(re.search(r"at most (\d+\.?\d*)", words(default))[1])
    less, more = (regiv.fit(sample.y, sample.z, sample.w, roughness=k * printed) for k in (0.95, 1.05))
    assert less.effects["upper"][0] < default.effects["upper"][0] < more.effects["upper"][0]
    assert np.isfinite(more.curve[["upper", "derivative_upper"]]).all(axis=None)


def covers(fit, phi):
    curve = fit.curve
    return np.isfinite(curve["upper"]).all() and phi(curve["z"]).between(curve["lower"], curve["upper"]).all()


@pytest.mark.parametrize("strength", [0.85, 1], ids=["instrumented", "exogenous"])
def test_the_default_band_covers_a_kink_where_there_is_no_confounding(strength, rng):
    def fit():
        w, v, e = rng.standard_normal((3, 3000))
        z = strength * w + math.sqrt(1 - strength**2) * v
        return regiv.fit(np.abs(z) + 0.1 * e, z, w if strength < 1 else None, at=np.linspace(-1, 1, 21))

    assert np.mean([covers(fit(), np.abs) for _ in range(20)]) >= 0.95 - slack(0.95, 20)


def test_the_default_band_covers_a_ripple_that_the_confounding_hides(rng):
    """E[cos 3Z | W] = exp(-4.5 var V) cos(3 E[Z | W]), which is under a sixth of the ripple."""

    def fit():
        w, v, e = rng.standard_normal((3, 3000))
        y = 0.7 * w + 0.4 * math.exp(-4.5 * 0.51) * np.cos(2.1 * w) + 0.1 * e
        return regiv.fit(y, 0.7 * w + math.sqrt(0.51) * v, w, at=np.linspace(-1.5, 1.5, 31))

    covered = [covers(fit(), lambda z: z + 0.4 * np.cos(3 * z)) for _ in range(20)]
    assert np.mean(covered) >= 0.95 - slack(0.95, 20)


def test_the_default_band_of_a_surface_covers_under_hidden_confounding(rng):
    points = np.array([[-1, -1], [-1, 1], [0, 0], [1, 0], [1, 1]])
    for _ in range(5):
        w, v = rng.standard_normal((2, 2000, 2))
        y = 0.64 * w.prod(axis=1) + 0.3 * rng.standard_normal(2000)
        curve = regiv.fit(y, 0.8 * w + 0.6 * v, w, at=points).curve
        assert np.isfinite(curve["upper"]).all()
        assert (curve["z"] * curve["z2"]).between(curve["lower"], curve["upper"]).all()


def test_the_sensitivity_is_what_fits_under_those_bounds_give(rng):
    sample = regiv.Stress("sine", strength=0.4).sample(800, rng)

    def fit(**settings):
        return regiv.fit(sample.y, sample.z, sample.w, contrast=[-1, 1], **settings)

    frame = fit().sensitivity
    for bound in frame["roughness"].unique()[[0, 3, 5]]:
        given, rows = fit(roughness=bound), frame[frame["roughness"] == bound].set_index("name")
        effects = given.effects.set_index("name")[["lower", "upper"]]
        np.testing.assert_allclose(rows.loc[effects.index, ["lower", "upper"]], effects)
        width = np.median(given.curve["upper"] - given.curve["lower"])
        assert rows.loc["uniform band", "width"] == pytest.approx(width)
    for position, first in enumerate(frame["includes_zero_from"].dropna().unique()):
        below, above = (fit(roughness=k * first).effects["lower"][position] for k in (0.99, 1.01))
        assert above < 0 < below


def test_without_a_band_the_summary_leads_with_the_slope_and_the_figure_draws_assumptions(rng):
    sample = regiv.Stress("sine", strength=0.2).sample(800, rng)
    fit = regiv.fit(sample.y, sample.z, sample.w)
    text = words(fit)
    assert text.index("The data bound the average derivative") < text.index("which the data do not bound")
    assert not re.search(r"\binf\b", text)
    labels = [label for label in fit.plot().axes[0].get_legend_handles_labels()[1] if "Assuming" in label]
    assert ["the regression's" in label for label in labels] == [False, True, False]


@pytest.mark.parametrize("estimator", ["guided", "tikhonov"])
@pytest.mark.parametrize(
    ("values", "z_values", "bounded"), [(2, 99, False), (4, 99, False), (5, 99, True), (3, 3, True)]
)
def test_an_instrument_of_few_values_gets_no_band_unless_it_identifies_phi(
    values, z_values, bounded, estimator, rng
):
    w, (v, e) = rng.integers(values, size=900), rng.standard_normal((2, 900))
    z = w + v if z_values == 99 else np.clip(np.round(w + v / 2), 0, 2)
    result = regiv.fit(z**2 / 2 + v + e, z, w, estimator=estimator)
    assert np.isfinite(result.curve["upper"]).all() == np.isfinite(result.effects["upper"][0]) == bounded
    assert ("Linear IV, which takes phi to be a line" in result.summary()) != bounded
    if not bounded:
        suggested = float(re.search(r"try roughness=(\d+\.?\d*)", words(result))[1])
        assert 0.5 < suggested < 3
        assert np.isfinite(regiv.fit(z**2 / 2 + v + e, z, w, roughness=suggested).curve["upper"]).all()


def test_curves_get_a_band_only_with_a_bound_and_it_covers_a_rough_phi(rng):
    grid, j = np.linspace(0, 1, 101), np.arange(40)
    phi, basis = np.sin(8 * np.pi * grid), np.cos(np.pi * np.outer(j, grid)) / (1 + j[:, None]) ** 2
    for instrumented in (False, True):
        w, v = rng.standard_normal((2, 400, 40)) @ basis
        z = w + instrumented * v
        y = np.trapezoid(z * phi, grid) + 0.05 * rng.standard_normal(400) + instrumented * v[:, 30]
        default = regiv.fit(y, z, w, grid=grid)
        assert np.isinf(default.curve["upper"]).all()
        assert "try roughness=" in words(default)
        band = regiv.fit(y, z, w, grid=grid, roughness=(8 * np.pi) ** 2 / np.sqrt(2)).curve
        assert np.all((-np.inf < band["lower"]) & (band["lower"] < phi) & (phi < band["upper"]))


def test_no_bound_on_roughness_makes_up_for_an_unidentified_level(rng):
    sample = regiv.BrownianBridge().sample(500, rng)
    result = regiv.fit(sample.y, sample.z, sample.w, grid=np.linspace(0, 1, 101), roughness=20)
    assert np.isinf(result.curve["upper"]).all()


def tied(rng):
    w, v, e = rng.standard_normal((3, 2000))
    z = np.maximum(norm.cdf((w + 0.5 * v) / 1.118) - 0.96, 0) / 0.04
    return z, w, 0.1 * (0.5 * v + 0.87 * e), lambda z: 4 * (z - 0.5) ** 2


def strong(rng, zeros=0.0):
    w, v, e = rng.standard_normal((3, 2000))
    w *= rng.random(2000) >= zeros
    return 3 * w + v, w, 0.5 * v + 0.5 * e, np.sin


@pytest.mark.parametrize("estimator", ["guided", "tikhonov"])
@pytest.mark.parametrize(
    "draw", [tied, strong, lambda rng: strong(rng, 0.5)], ids=["tied", "strong", "half zero"]
)
def test_ties_and_very_strong_instruments(draw, estimator, rng):
    covered = []
    for _ in range(12):
        z, w, u, phi = draw(rng)
        curve = regiv.fit(phi(z) + u, z, w, estimator=estimator).curve
        covered.append(phi(curve["z"]).between(curve["lower"], curve["upper"]).all())
        if draw is tied:
            assert np.mean((curve["estimate"] - phi(curve["z"])) ** 2) < 0.02
    assert sum(covered) >= 11


@pytest.mark.parametrize("tuning", [regiv.Auto(), regiv.Fixed(1e6)], ids=str)
def test_estimate_standard_error_and_interval_agree(tuning, rng):
    sample = regiv.Centorrino("wave").sample(1000, rng)
    result = regiv.fit(sample.y, sample.z, sample.w, controls=rng.random(1000), tuning=tuning)
    effects, curve = result.effects, result.curve
    np.testing.assert_allclose(effects["upper"] - effects["lower"], 2 * 1.96 * effects["se"], rtol=0.001)
    assert effects["estimate"].between(effects["lower"], effects["upper"], inclusive="neither").all()
    margin = np.minimum(curve["upper"] - curve["estimate"], curve["estimate"] - curve["lower"])
    assert np.all(margin > 0.01)
