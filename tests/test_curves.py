"""Sobolev penalties and partial least squares."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

import regiv
from regiv.core.grids import quadrature_weights


def curves(rng, n, points):
    z = np.cumsum(rng.standard_normal((n, points)), axis=1)
    return z @ np.sin(np.arange(points) / 4) + rng.standard_normal(n), z


def squared_norm(order, grid):
    """The matrix of mean(phi)^2 + ... + mean((the last derivative)^2), by differences."""
    weights, derivative, total = quadrature_weights(grid, "trapezoid"), np.eye(len(grid)), 0
    for _ in range(order):
        mean = weights @ derivative / weights.sum()
        total, weights = total + np.outer(mean, mean), np.diff(grid)
        derivative = np.diff(derivative, axis=0) / (weights / np.ptp(grid))[:, None]
        grid = (grid[1:] + grid[:-1]) / 2
    return total + derivative.T * (weights / weights.sum()) @ derivative


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("n", [25, 80])
def test_a_sobolev_penalty_agrees_with_a_dense_solve(rng, order, n):
    (y, z), grid = curves(rng, n, 30), np.cumsum(rng.uniform(0.5, 1.5, 30))
    w, weights = z[:, ::3] + rng.standard_normal((n, 10)), quadrature_weights(grid, "trapezoid")
    fit = regiv.fit(y, z, w, grid=grid, operator=regiv.Covariance(smoothness=order), tuning=regiv.Fixed(0.3))
    plain = regiv.fit(y, z, w, grid=grid, operator=regiv.Covariance(), tuning=regiv.Fixed(0.3))
    operator = (w - w.mean(axis=0)).T @ (z * weights) / n
    moments = (w - w.mean(axis=0)).T @ y / n
    for found, penalty in [(plain, np.diag(weights)), (fit, squared_norm(order, grid))]:
        expected = np.linalg.solve(operator.T @ operator + 0.3 * penalty, operator.T @ moments)
        np.testing.assert_allclose(found.curve["estimate"], expected, rtol=1e-6, atol=1e-8)


def test_the_smoothness_that_the_data_choose_follows_phi(rng):
    z, grid, noise = rng.standard_normal((200, 40)), np.linspace(0, 1, 40), 0.05 * rng.standard_normal(200)
    chosen = [
        regiv.fit(z @ phi / 40 + noise, z, grid=grid, operator=regiv.Covariance(smoothness="auto"))
        for phi in (rng.standard_normal(40), 3 * grid**2 - grid)
    ]
    assert [fit.estimate.statistics["smoothness"] for fit in chosen] == [0, 2]


def test_chosen_smoothness_predicts_far_better_on_the_functional_model(tmp_path):
    design = regiv.FunctionalPLS()

    def prediction_error(smoothness):
        cell = regiv.Cell(design, 100, operator=regiv.Covariance(smoothness=smoothness))
        grid, estimates = regiv.run(cell, tmp_path, replications=30, jobs=1).curves(cell)
        fresh = design.sample(500, np.random.default_rng(0)).z
        return np.mean(np.trapezoid(fresh[:, None] * (estimates - design.truth().phi), grid) ** 2)

    assert prediction_error("auto") < 0.4 * prediction_error(0)


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize(("n", "components"), [(60, 1), (60, 4), (60, 15), (22, 6)])
def test_pls_is_scikit_learns(rng, standardise, n, components):
    y, z = curves(rng, n, 30)
    fit = regiv.fit(y, z, estimator=regiv.PLS(components, standardise))
    theirs = PLSRegression(components, scale=standardise).fit(z, y)
    np.testing.assert_allclose(fit.curve["estimate"], theirs.coef_[0], rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(fit.predict(z[:3] + 1), theirs.predict(z[:3] + 1), rtol=1e-6)


def test_pls_counts_its_components_by_cross_validation(rng):
    y, z = curves(rng, 100, 30)
    z, y = z - z.mean(axis=0), y - y.mean()
    fit, folds = regiv.fit(y, z, estimator="pls"), np.argsort(np.argsort(y)) % 5

    def loss(components, fold):
        # A row beside its mirror image has mean zero, so each fold keeps the whole sample's centring.
        kept = folds != fold
        theirs = PLSRegression(components, scale=False).fit(
            np.r_[z[kept], -z[kept]], np.r_[y[kept], -y[kept]]
        )
        return np.sum((theirs.predict(z[~kept]) - y[~kept]) ** 2)

    losses = [sum(loss(components, fold) for fold in range(5)) for components in range(1, 21)]
    assert fit.estimate.statistics["components"] == np.argmin(losses) + 1


def test_pls_with_instruments_ends_at_the_iv_estimate(rng):
    w, v = rng.standard_normal((2, 200, 4))
    z = w + v
    y = z @ [1, 2, 3, 4] + v.sum(axis=1)
    expected = np.linalg.solve((w - w.mean(axis=0)).T @ z, (w - w.mean(axis=0)).T @ y)
    np.testing.assert_allclose(regiv.fit(y, z, w, estimator=regiv.PLS(4)).curve["estimate"], expected)


def test_pls_with_instruments_stops_where_the_moments_are_noise(tmp_path):
    cells = regiv.sweep(dgp=regiv.BrownianBridge(), n=500, estimator=["tikhonov", "pls"], interval=None)
    errors = (
        regiv.run(cells, tmp_path, replications=20, jobs=1).replications().groupby("estimator")["l2"].mean()
    )
    assert errors["pls"] < 2 * errors["tikhonov"]


def test_a_smooth_penalty_keeps_the_interval_that_least_squares_gives(rng):
    y, z = curves(rng, 300, 20)
    fit = regiv.fit(y, z, operator=regiv.Covariance(smoothness=2), integral=[1, 10])
    smooth, plain = (
        fit.effects.iloc[-1],
        regiv.fit(y, z, estimator="linear_iv", integral=[1, 10]).effects.iloc[-1],
    )
    assert plain["lower"] - plain["se"] < smooth["lower"] <= plain["lower"] + 0.01 * plain["se"]


@pytest.mark.parametrize("exogenous", [True, False])
@pytest.mark.parametrize(
    ("n", "rank", "last_is_new", "most_kept"),
    [(300, 9, False, 9), (300, 50, False, 50), (300, 70, False, 100), (60, 9, False, 12), (60, 9, True, 60)],
)
def test_curves_of_any_rank_agree_with_a_dense_solve(n, rank, last_is_new, most_kept, exogenous, rng):
    scores = rng.standard_normal((n, rank)) / np.arange(1, rank + 1)
    z = scores @ rng.standard_normal((rank, 100))
    if last_is_new:
        # Two rows, so that centring leaves the earlier ones as they are.
        z[-2:] += np.outer([1, -1], rng.standard_normal(100))
    w = z if exogenous else (scores + 0.1 * rng.standard_normal((n, rank))) @ rng.standard_normal((rank, 100))
    y = z[:, 0] + rng.standard_normal(n)
    estimator = regiv.Spectral(regiv.Covariance(), tuning=regiv.Fixed(1e-4))
    estimate = estimator.fit(regiv.Sample(y, z, w, quadrature="sum"), regiv.Request(np.arange(100.0)))
    assert len(estimate.fitted.coefficients) <= most_kept
    a, b = z - z.mean(axis=0), w - w.mean(axis=0)
    k, r = b.T @ a / n, b.T @ y / n
    dense = np.linalg.lstsq(np.vstack([k, 1e-2 * np.eye(100)]), np.append(r, np.zeros(100)))[0]
    np.testing.assert_allclose(estimate.curve, dense, atol=1e-8 * np.abs(dense).max())


@pytest.mark.parametrize("stray", [0, 1e-6, 1])
def test_curves_of_a_low_rank_give_what_all_their_columns_do(stray, rng, monkeypatch):
    design = regiv.BrownianBridge()
    sample, truth = design.sample(300, rng), design.truth()
    # A row that the search for a basis passes over.
    sample.z[1] += stray * rng.standard_normal(len(truth.grid))
    estimator = regiv.Spectral(regiv.Covariance(), interval=regiv.Bootstrap())
    request = regiv.Request(truth.grid, {"mu": truth.functionals["mu"] / 100})
    reduced = estimator.fit(sample, request)
    assert len(reduced.fitted.coefficients) == (101 if stray else 21)
    monkeypatch.setattr("regiv.estimators.operators.covariance._LEAST_SAVING", 1000)
    whole = estimator.fit(sample, regiv.Request(request.grid, request.integrals))
    np.testing.assert_allclose(reduced.curve, whole.curve, atol=1e-9)
    np.testing.assert_allclose(reduced.intervals["mu"], whole.intervals["mu"], rtol=1e-7)


def test_columns_in_small_units_keep_their_digits(rng):
    x, y = rng.standard_normal((300, 12)), rng.standard_normal(300)
    units = rng.permutation(np.logspace(0, -5.5, 12))
    estimator = regiv.Spectral(regiv.Covariance(), regiv.Cutoff(), regiv.Fixed(1e-30))
    sample = regiv.Sample(y, x * units, intercept=False, quadrature="sum")
    curve = estimator.fit(sample, regiv.Request(np.arange(12.0))).curve
    np.testing.assert_allclose(curve * units, np.linalg.lstsq(x, y)[0], atol=1e-12)


def test_a_column_in_units_that_would_drown_the_others_is_refused(rng):
    z = rng.standard_normal((300, 40))
    y = z[:, 1] + 0.1 * rng.standard_normal(300)
    z[:, 4] *= 1e7
    with pytest.raises(regiv.InputError, match=r"column 5 varies .* operator\.standardise=true"):
        regiv.fit(y, z)
    assert regiv.fit(y, z, operator=regiv.Covariance(standardise=True)).curve["estimate"][1] == pytest.approx(
        1, abs=0.05
    )
    assert regiv.fit(y, z * np.exp(-np.arange(40.0)) / z.std(axis=0)).curve["estimate"][1] > 2


@pytest.mark.parametrize(("rows", "size"), [(slice(1, None, 15), 1e7), (slice(None), 1e13)])
def test_so_is_one_that_is_large_in_few_rows_or_by_far_more(rows, size, rng):
    z = rng.standard_normal((300, 40))
    z[rows, 4] *= size
    with pytest.raises(regiv.InputError, match="column 5 varies"):
        regiv.fit(z[:, 1] + 0.1 * rng.standard_normal(300), z)
