import dataclasses

import numpy as np
import pytest
from helpers import FILTERS, LITERATURE, curve, fitted_by

import regiv
from regiv.estimators.tuning.leave_one_out import criterion

ALPHAS = np.array([0.5, 0.05, 0.005])


@pytest.mark.parametrize("spectral_filter", FILTERS, ids=str)
@pytest.mark.parametrize(("p", "q"), [(4, 7), (7, 4), (30, 25), (4, None), (30, None)])
def test_loo_agrees_with_refitting_from_the_data(p, q, spectral_filter, rng):
    n, grid = 18, np.arange(float(p))
    y, z = 3 + rng.standard_normal(n), 1 + rng.standard_normal((n, p))
    w = rng.standard_normal((n, q)) if q else None
    expected = []
    for alpha in ALPHAS:
        errors = np.empty(n)
        for i, keep in enumerate(~np.eye(n, dtype=bool)):
            others = regiv.Sample(y[keep], z[keep], None if w is None else w[keep])
            phi = curve(others, grid, regiv.Covariance(), spectral_filter, regiv.Fixed(alpha))
            errors[i] = y[i] - y[keep].mean() - (z[i] - z[keep].mean(axis=0)) @ phi
        if w is None:
            expected.append(errors @ errors)
        else:
            products = (w - w.mean(axis=0)) @ (w - w.mean(axis=0)).T
            expected.append(errors @ (products - np.diag(products.diagonal())) @ errors)
    problem = fitted_by(regiv.Spectral(regiv.Covariance()), regiv.Sample(y, z, w), grid).problem
    np.testing.assert_allclose(criterion(problem, spectral_filter, ALPHAS), expected, rtol=1e-7)


def test_loo_and_residual_on_the_density_operator_agree_with_dense_solves(rng):
    n, grid, candidates = 40, np.linspace(0, 1, 101), np.geomspace(1, 0.01, 21)
    for _ in range(3):
        sample = regiv.Sine().sample(n, rng)
        y, a, b = (np.asarray(x, float) for x in regiv.Density().features(sample, grid).rows(slice(None))[:3])
        k, r, identity, products = b.T @ a / n, b.T @ y / n, np.eye(a.shape[1]), b @ b.T * (1 - np.eye(n))
        left_out, residual = [], []
        for alpha in candidates:
            errors = np.empty(n)
            for i in range(n):
                k_i, r_i = (n * k - np.outer(b[i], a[i])) / (n - 1), (n * r - y[i] * b[i]) / (n - 1)
                errors[i] = y[i] - a[i] @ np.linalg.solve(alpha * identity + k_i.T @ k_i, k_i.T @ r_i)
            left_out.append(errors @ products @ errors)
            once = np.linalg.solve(alpha * identity + k.T @ k, k.T @ r)
            twice = np.linalg.solve(alpha * identity + k.T @ k, k.T @ r + alpha * once)
            residual.append(np.sum((r - k @ twice) ** 2) / alpha)
        for rule, values in [(regiv.LeaveOneOut, left_out), (regiv.Residual, residual)]:
            fitted = fitted_by(regiv.Spectral(regiv.Density(), tuning=rule(0.01, 1, 21)), sample, grid)
            assert fitted.alpha == pytest.approx(candidates[np.argmin(values)])
            assert fitted.statistics["at_edge"] == (np.argmin(values) in (0, 20))


@pytest.mark.parametrize("spectral_filter", FILTERS, ids=str)
@pytest.mark.parametrize(
    "tuning", [regiv.Auto(), regiv.Rate(), regiv.Residual(), regiv.LeaveOneOut()], ids=str
)
def test_default_candidates_do_not_depend_on_units(tuning, spectral_filter, rng):
    design = regiv.BrownianBridge(terms=4, points=9)
    sample, grid = design.sample(120, rng), design.truth().grid
    rescaled = dataclasses.replace(sample, y=1e3 * sample.y, z=1e-2 * sample.z, w=50 * sample.w)
    plain, other = (curve(s, grid, regiv.Covariance(), spectral_filter, tuning) for s in (sample, rescaled))
    np.testing.assert_allclose(other / 1e5, plain, atol=1e-8)


def test_rate_is_scale_times_a_power_of_n(rng):
    estimator = regiv.Spectral(regiv.Density(), tuning=regiv.Rate(3, 0.25))
    assert fitted_by(estimator, regiv.Sine().sample(81, rng), np.linspace(0, 1, 5)).alpha == pytest.approx(1)


def errors_of_auto_and_the_best_alpha(design, operator, n, replications, rng):
    truth, auto, fixed = design.truth(), [], []
    alphas = np.geomspace(1e-8, 10, 37)[:, None]
    for _ in range(replications):
        solution = fitted_by(regiv.Spectral(operator), design.sample(n, rng), truth.grid)
        problem, to_curve = solution.problem, solution.problem.features.at(truth.grid)
        auto.append(np.mean((to_curve(solution.coefficients) - truth.phi) ** 2))
        curves = (
            to_curve.offset
            + (problem.s * problem.c / (alphas + problem.s**2)) @ (to_curve.penalised @ problem.V).T
        )
        fixed.append(np.mean((curves - truth.phi) ** 2, axis=1))
    return np.mean(auto), np.mean(fixed, axis=0).min()


@pytest.mark.slow
def test_auto_is_near_the_best_fixed_alpha_on_the_designs_of_the_literature(rng):
    errors = np.array(
        [errors_of_auto_and_the_best_alpha(d, regiv.Conditional(), 500, 150, rng) for d in LITERATURE]
    )
    ratios = errors[:, 0] / errors[:, 1]
    assert ratios.max() <= 2.2
    assert np.exp(np.log(ratios).mean()) <= 1.5
    assert errors[0, 0] <= 0.025


@pytest.mark.parametrize(
    ("design", "n"),
    [(regiv.HallHorowitz(), 200), (regiv.BrownianBridge(points=22), 5000)],
    ids=["regression", "iv"],
)
def test_auto_is_near_the_best_fixed_alpha_on_curves(design, n, rng):
    auto, best = errors_of_auto_and_the_best_alpha(design, regiv.Covariance(), n, 100, rng)
    assert auto <= 2.2 * best


def test_auto_copes_with_data_that_have_no_noise(rng):
    z = rng.standard_normal((40, 5))
    np.testing.assert_allclose(
        curve(regiv.Sample(z.sum(axis=1), z), np.arange(5.0), regiv.Covariance()), 1, atol=0.05
    )


@pytest.mark.parametrize("cluster", [None, np.arange(300) // 2])
def test_auto_fits_no_rounding_errors_where_kernels_see_few_values(cluster, rng):
    """K has rank two. Another order of the rows changes only its rounding errors."""
    for _ in range(10):
        sample, order = regiv.NeweyPowell(2).sample(300, rng), rng.permutation(300)
        data = {"y": sample.y, "z": sample.z, "w": sample.w > 0}
        data |= {} if cluster is None else {"cluster": cluster}
        first, second = (
            regiv.Spectral(regiv.Density()).fit(
                regiv.Sample(**{name: own[rows] for name, own in data.items()}),
                regiv.Request(np.array([0.0, 1.0])),
            )
            for rows in (slice(None), order)
        )
        assert first.fitted.identification.directions == 2
        np.testing.assert_allclose(first.curve, second.curve, atol=0.01)


@pytest.mark.parametrize("unit", [1e12, 1e20])
def test_auto_on_kernels_does_not_depend_on_the_units(unit, rng):
    sample, grid = regiv.NeweyPowell().sample(300, rng), np.linspace(-2, 2, 9)
    usual, scaled = (
        regiv.Spectral(regiv.Density()).fit(
            regiv.Sample(own * sample.y, own * sample.z, own * sample.w), regiv.Request(own * grid)
        )
        for own in (1, unit)
    )
    np.testing.assert_allclose(scaled.curve / unit, usual.curve, atol=1e-4)
