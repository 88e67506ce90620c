"""The guided estimator: its algebra against dense computations, and its errors in seeded studies."""

import dataclasses
import itertools

import numpy as np
import pandas as pd
import pytest
from guided_from_the_manual import guided
from helpers import fitted_by, measures
from scipy.special import softmax
from scipy.stats import multivariate_normal

import regiv
from regiv.estimators.guided import control_function
from regiv.estimators.guided.mixture import updated

NO_BANDS = regiv.Methods()


def errors(design, n, count, rng, *estimators):
    truth = design.truth()
    request = regiv.Request(truth.grid, methods=NO_BANDS)
    samples = [design.sample(n, rng) for _ in range(count)]
    return [np.mean([(e.fit(s, request).curve - truth.phi) ** 2 for s in samples]) for e in estimators]


def test_the_regressions_posterior_agrees_with_a_dense_one(rng):
    x, y = rng.standard_normal((30, 7)), rng.standard_normal(30)
    regression = control_function._Regression(x.T @ x, x.T @ y, 1.0, 0.0, 1.0)
    gammas, scales = np.array([[0.5, 0, 2], [0, 1, 0]]), np.array([0.01, 3])
    likelihoods, means, squares = [], [], []
    for gamma, scale in itertools.product(gammas, scales):
        prior = np.diag([*[scale] * 4, *gamma])
        marginal = x @ prior @ x.T + np.eye(30)
        gain = prior @ x.T @ np.linalg.inv(marginal)
        likelihoods.append(multivariate_normal.pdf(y, cov=marginal))
        means.append((gain @ y)[:4])
        squares.append((prior - gain @ x @ prior)[:4, :4] + np.outer(means[-1], means[-1]))
    mean, covariance = control_function._posterior(regression, gammas, scales)
    np.testing.assert_allclose(mean, np.average(means, axis=0, weights=likelihoods))
    np.testing.assert_allclose(covariance + np.outer(mean, mean), np.average(squares, 0, likelihoods))


def test_the_mixtures_posterior_agrees_with_importance_sampling_from_the_prior(rng):
    known = control_function.ControlFunctionEstimate(
        np.array([1.0, -0.5]), np.array([[0.2, 0.1], [0.1, 0.3]]), 0.0, 1.0, 1.0, np.zeros(2)
    )
    operator, c, noise = np.array([[0.8, 0.3]]), np.array([-0.2]), np.array([0.25])
    mixture = updated(known.mean, known.covariance, 0.5, operator, c, noise)
    shares = rng.random((400_000, 1)) < 2 / 3
    variances = rng.choice([0, 0.01, 0.1, 1, 10], shares.shape, p=np.array([4, 1, 1, 1, 1]) / 8)
    estimates = rng.multivariate_normal(known.mean, known.covariance, len(shares))
    deviations = np.sqrt(0.5 * variances) * rng.standard_normal((len(shares), 2))
    theta = shares * estimates + deviations
    weights = softmax(-0.5 * (c - theta @ operator[0]) ** 2 / noise)
    np.testing.assert_allclose(mixture.average(mixture.means), weights @ theta, atol=0.01)


def test_the_slope_is_the_instruments_alone(rng):
    sample = regiv.Stress("wave", "binary", "selection").sample(500, rng)
    result = regiv.fit(sample.y, sample.z, sample.w)
    residuals = sample.y - result.predict(sample.z)
    assert [residuals[sample.w == k].mean() for k in (0, 1)] == pytest.approx([0, 0], abs=1e-10)
    tilted = regiv.fit(
        sample.y + 5 * (sample.z - pd.Series(sample.z).groupby(sample.w).transform("mean")),
        sample.z,
        sample.w,
    )
    line = np.polyfit(result.curve["z"], result.curve["instrument_only"], 1)
    np.testing.assert_allclose(np.polyfit(tilted.curve["z"], tilted.curve["instrument_only"], 1), line)


@pytest.mark.parametrize(
    ("cell", "most"),
    [
        (("linear", "bump", "normal", 0.7, 0.2, 1000), 0.02),
        (("square", "wave", "three", 0.85, 0.2, 1000), 0.08),
        (("switching", "sine", "three", 0.5, 0.2, 300), 0.4),
        (("heteroskedastic", "cubic", "normal", 0.3, 0.2, 1000), 0.1),
        (("selection", "linear", "normal", 0.7, 0.2, 300), 4),
        (("hidden", "wave", "normal", 0.7, 0.2, 1000), 1.15),
    ],
    ids=str,
)
def test_errors_against_tikhonovs_on_the_same_samples(cell, most, rng):
    confounding, shape, instrument, strength, noise, n = cell
    design = regiv.Stress(shape, instrument, confounding, strength, noise)
    guided, tikhonov = errors(design, n, 30, rng, regiv.Guided(), regiv.Spectral(regiv.Conditional()))
    assert guided <= most * tikhonov


@pytest.mark.slow
def test_newey_powell(rng):
    assert errors(regiv.NeweyPowell(), 500, 300, rng, regiv.Guided())[0] <= 0.014


@pytest.mark.slow
def test_a_misleading_regression_washes_out(rng):
    design = regiv.Stress("sine", "normal", "selection", strength=0.7, noise=1)
    estimators = regiv.Guided(), regiv.Spectral(regiv.Conditional())
    small, large = errors(design, 500, 20, rng, *estimators), errors(design, 30_000, 5, rng, *estimators)
    assert large[0] < small[0] / 10
    assert large[0] < 2 * large[1]


def test_a_skewed_regressor_has_its_curvature_in_its_bulk(rng):
    w, v, e = rng.standard_normal((3, 2000))
    for sign in (1, -1):
        z, at = sign * np.exp(w + 0.5 * v), np.array([0.2, 1, 4, 8])
        result = regiv.fit(np.log(sign * z) + 0.2 * v + 0.1 * e, z, w)
        np.testing.assert_allclose(result.predict(sign * at), np.log(at), atol=0.1)


def test_dependent_rows_count_for_less_in_the_regression_too(rng):
    sample = regiv.Stress("linear").sample(200, rng)
    copies = regiv.Sample(*(np.tile(values, 16) for values in (sample.y, sample.z, sample.w)))
    clustered = dataclasses.replace(copies, cluster=np.tile(np.arange(200), 16))
    once, declared, ignored = (
        fitted_by(regiv.Guided(resolution=4), s, np.zeros(2)).pilot.roughness
        for s in (sample, clustered, copies)
    )
    assert once / 2 < declared < 2 * once
    assert ignored > 5 * once


def test_the_summary_and_the_figure_show_what_is_borrowed(rng):
    weak, strong = (regiv.Stress("square", strength=r, noise=0.2).sample(2000, rng) for r in (0.15, 0.9))
    borrowing, identified = (regiv.fit(s.y, s.z, s.w) for s in (weak, strong))
    assert borrowing.estimate.statistics["borrowed"] > 0.5
    assert identified.estimate.statistics["borrowed"] < 0.02
    assert identified.estimate.statistics["bend"] == pytest.approx(np.sqrt(2) / 1.4, rel=0.15)
    assert "accounts for 100% of that shape" in " ".join(identified.summary().split())
    drawn = {line.get_label().split(" (")[0]: line.get_ydata() for line in borrowing.plot().axes[0].lines}
    np.testing.assert_array_equal(drawn["Instrument only"], borrowing.curve["instrument_only"])


@pytest.mark.parametrize("instrument", ["normal", "three", "v_shaped", "spreading"])
@pytest.mark.parametrize("confounding", ["square", "switching", "heteroskedastic", "selection", "hidden"])
def test_the_stress_designs_have_valid_instruments_and_the_stated_slope(confounding, instrument, rng):
    design = regiv.Stress("hinge", instrument, confounding)
    sample = design.sample(100_000, rng)
    u = sample.y - 1.7 * np.maximum(sample.z - 0.3, 0)
    terms = np.column_stack([u, u * sample.w, u * np.abs(sample.w), 1.7 * (sample.z > 0.3)])
    expected = [0, 0, 0, design.truth().functionals["average_derivative"]]
    assert np.all(np.abs(terms.mean(axis=0) - expected) < 4.5 * terms.std(axis=0) / np.sqrt(len(u)))
    if confounding == "hidden":
        groups = pd.Series(sample.z).groupby(sample.w.round(1))
        assert abs(np.corrcoef(sample.y, sample.z - groups.transform("mean"))[0, 1]) < 0.02


@pytest.mark.parametrize(
    "design", [regiv.DeepGMM("sin"), regiv.DeepGMM("step", 2, 1.5), regiv.Bennett("quadratic", 0.5)], ids=str
)
def test_the_benchmarks_are_in_units_of_y(design, rng):
    sample, truth = design.sample(400_000, rng), design.truth()
    assert sample.y.std() == pytest.approx(1, abs=0.01)
    share = 0.0005 if isinstance(design, regiv.DeepGMM) else 0.05
    assert np.mean(sample.z < truth.grid[0]) == pytest.approx(share, rel=0.3)


@pytest.mark.slow
def test_two_regressors_with_controls_in_a_study(tmp_path):
    class Surface:
        def sample(self, n, rng):
            w, v = rng.standard_normal((2, n, 2))
            z, x = 0.7 * w + 0.7 * v, rng.standard_normal(n)
            y = np.sin(2 * z[:, 0]) + z[:, 0] * z[:, 1] / 2 + x - x.mean() + 0.3 * v.sum(axis=1)
            return regiv.Sample(y + 0.2 * rng.standard_normal(n), z, w, controls=x)

        def truth(self):
            grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 5)] * 2), axis=-1).reshape(-1, 2)
            return regiv.Truth(
                grid, np.sin(2 * grid[:, 0]) + grid.prod(axis=1) / 2, functionals={"control_1": 1.0}
            )

    guided, tikhonov = (
        regiv.run(regiv.Cell(Surface(), 1000, estimator=name), tmp_path, replications=15, jobs=1)
        for name in ("guided", "tikhonov")
    )
    assert measures(guided).loc["l2", "value"] < 0.2 * measures(tikhonov).loc["l2", "value"]
    assert measures(guided).loc["uniform_coverage", "value"] == 1
    assert abs(measures(guided, "control_1").loc["bias", "value"]) < 0.02


@pytest.mark.parametrize("controls", [0, 2])
@pytest.mark.parametrize("kind", ["strong", "moderate", "skewed", "discrete", "several"])
def test_it_is_what_the_manual_says(kind, controls, rng):
    w, x = rng.standard_normal((500, 3 if kind == "several" else 1)), rng.standard_normal((500, controls))
    w = np.digitize(w, [-1, 0, 1]) if kind == "discrete" else w
    v, e = rng.standard_normal((2, 500))
    z = (0.35 if kind in ("moderate", "several") else 1) * w.sum(axis=1) + v + x.sum(axis=1) / 3
    z = np.exp(z / 2) if kind == "skewed" else z
    y, points, x = (
        np.sin(z) + v / 2 + e / 2 + x.sum(axis=1),
        np.quantile(z, [0.1, 0.5, 0.9]),
        x if controls else None,
    )
    found = regiv.fit(y, z, w, controls=x, at=points).curve["estimate"]
    np.testing.assert_allclose(found, guided(y, z, w, points, x), atol=1e-8)
