"""Functions of three to ten regressors."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import regiv
from regiv.estimators.operators.products.basis import Categories, Marginal, Products
from regiv.estimators.operators.products.evidence import Regression, posterior
from regiv.estimators.operators.products.prior import hyperprior

POINTS = np.array(list(itertools.product([-1, 0, 1], [-1, 1], [0, 1])), float)
Z, W = ["price", "age", "kids"], ["cost", "age", "kids"]


def phi(z):
    price, age, kids = np.transpose(z)
    return np.sin(price) + 0.5 * age**2 + kids * price


def market(rng, n=600):
    cost, age, v, e, x = rng.standard_normal((5, n))
    data = pd.DataFrame({"cost": cost, "age": age, "kids": rng.integers(0, 2, n), "x": x})
    data["price"] = cost + 0.7 * v
    return data.assign(y=phi(data[Z].to_numpy()) + v + 0.2 * e)


def error(fit):
    return np.mean((fit.predict(POINTS) - phi(POINTS)) ** 2)


def test_the_evidence_and_its_gradient_agree_with_a_dense_normal(rng):
    x, y, variances = rng.standard_normal((25, 4)), rng.standard_normal((25, 2)), np.array([0.1, 2, 0.5, 1])

    def deviance(log_variances, log_noise):
        covariance = x * np.exp(log_variances) @ x.T + np.exp(log_noise) * np.eye(25)
        return -2 * multivariate_normal.logpdf(y.T, cov=covariance).sum() - 50 * np.log(2 * np.pi)

    found, logs = posterior(Regression(x.T @ x, x.T @ y, np.sum(y**2), 25), variances, 0.7), np.log(variances)
    covariance, noise = np.linalg.inv(x.T @ x / 0.7 + np.diag(1 / variances)), np.log(0.7)
    np.testing.assert_allclose(found.mean, covariance @ x.T @ y / 0.7)
    np.testing.assert_allclose(found.root.T @ found.root, covariance)
    assert found.deviance == pytest.approx(deviance(logs, noise))
    slopes = [(deviance(logs + h, noise) - deviance(logs - h, noise)) / 2e-5 for h in 1e-5 * np.eye(4)]
    np.testing.assert_allclose(found.by_log_variance, slopes, atol=1e-6)
    assert found.by_log_noise == pytest.approx(
        (deviance(logs, noise + 1e-5) - deviance(logs, noise - 1e-5)) / 2e-5
    )


def test_the_terms_are_the_most_likely_of_the_whole_tensor_product(rng):
    marginals = [Marginal(rng.standard_normal(200), None, 8, 0.0) for _ in range(2)]
    marginals.append(Categories(rng.integers(0, 3, 200), None))
    parameters = hyperprior(3).mean + 0.3 * rng.standard_normal(12)
    every = np.array(list(itertools.product(*(range(len(own.loadings)) for own in marginals))))[1:]
    expected = np.sort(Products(marginals, every).loadings @ parameters)[-20:]
    chosen = Products.most_likely(marginals, parameters, 20)
    np.testing.assert_allclose(np.sort(chosen.loadings @ parameters), expected)


def test_a_variables_functions_are_orthonormal_under_its_weights(rng):
    values, weights = rng.exponential(size=300), rng.random(300)
    marginal = Marginal(values, weights / weights.mean(), 8, 0.0)
    functions = marginal.at(values, np.arange(len(marginal.loadings)))
    gram = functions * weights @ functions.T / weights.sum()
    np.testing.assert_allclose(gram, np.eye(len(gram)), atol=1e-6)


@pytest.mark.parametrize("estimator", ["guided", "tikhonov", "cutoff"])
def test_it_finds_what_a_regression_misses(rng, estimator):
    data = market(rng, 1500)
    fit = regiv.fit("y", Z, W, data=data, model="nonparametric", estimator=estimator)
    regression = regiv.fit("y", Z, data=data, model="nonparametric", estimator=estimator)
    assert error(fit) < error(regression) / 4


def test_the_average_derivatives_are_those_of_the_predictions_and_have_no_bounds(rng):
    data = market(rng)
    fit, z = regiv.fit("y", Z, W, data=data, model="nonparametric"), data[Z].to_numpy()
    rises = [
        fit.predict(z + h, extrapolate=True) - fit.predict(z - h, extrapolate=True) for h in 1e-5 * np.eye(3)
    ]
    np.testing.assert_allclose(fit.effects["estimate"], np.mean(rises, axis=1) / 2e-5, atol=1e-6)
    assert np.isinf(fit.effects[["lower", "upper"]]).all(axis=None)
    assert np.isinf(fit.curve["upper"]).all()
    with pytest.raises(regiv.InputError, match="roughness"):
        regiv.fit("y", Z, W, data=data, model="nonparametric", roughness=1)


def test_units_and_the_order_of_rows_do_not_matter(rng):
    data = market(rng)
    changed = data.assign(y=1e3 * data.y + 1e6, price=data.price / 100 + 5, cost=7 * data.cost).iloc[::-1]
    plain, other = (regiv.fit("y", Z, W, data=own, model="nonparametric") for own in (data, changed))
    moved = POINTS * [0.01, 1, 1] + [5, 0, 0]
    np.testing.assert_allclose((other.predict(moved) - 1e6) / 1e3, plain.predict(POINTS), atol=1e-3)


def test_controls_and_fixed_effects_are_taken_out_exactly(rng):
    data = market(rng).assign(shop=rng.integers(0, 6, 600))
    shifted = data.assign(y=data.y + 40 * data.x + 30 * data.shop)
    plain = regiv.fit("y", Z, W, data=data, model="nonparametric", controls=["x", "C(shop)"])
    other = regiv.fit("y", Z, W, data=shifted, model="nonparametric", controls="x", absorb="shop")
    np.testing.assert_allclose(np.diff(other.predict(POINTS)), np.diff(plain.predict(POINTS)), atol=0.01)
    assert other.effects["estimate"].iloc[3] == pytest.approx(
        40 + plain.effects["estimate"].iloc[3], abs=0.01
    )


def test_weights_undo_a_selection_on_the_outcome(rng):
    data = market(rng, 5000)
    chance = np.where(data.y > phi(data[Z].to_numpy()), 1, 0.2)
    data = data.assign(weight=1 / chance)[rng.random(5000) < chance]
    weighted = regiv.fit("y", Z, W, data=data, model="nonparametric", weights="weight")
    assert error(weighted) < error(regiv.fit("y", Z, W, data=data, model="nonparametric")) / 5


def test_copies_of_a_row_in_one_cluster_tell_no_more_than_the_row(rng):
    data = market(rng, 300).reset_index()
    copies = pd.concat([data] * 8, ignore_index=True)
    once, clustered, ignored = (
        regiv.fit("y", Z, W, data=own, model="nonparametric", cluster=cluster).predict(POINTS)
        for own, cluster in [(data, None), (copies, "index"), (copies, None)]
    )
    assert np.std(clustered - once) < np.std(ignored - once) / 3


def test_an_instrument_may_be_labels(rng):
    data = market(rng, 1500)
    data["port"] = pd.qcut(data.cost, 8, labels=list("hcafbegd")).astype(str)
    assert error(regiv.fit("y", Z, ["port", "age", "kids"], data=data, model="nonparametric")) < 0.08


def test_where_control_functions_are_wrong_the_instrument_prevails():
    design, guided, unaided = regiv.NoControlFunction(), [], []
    truth = design.truth()
    for seed in range(3):
        sample = design.sample(1000, np.random.default_rng(seed))
        fitted = regiv.fit(sample.y, sample.z, sample.w, model="nonparametric").estimate.fitted
        for errors, own in [(guided, fitted), (unaided, fitted.instrument_only)]:
            errors.append(np.mean((own.value(own.features.at(truth.grid)) - truth.phi) ** 2))
    assert np.mean(guided) < min(1.5 * np.mean(unaided), 1.48 / 3)


def test_a_binary_second_regressor_is_drawn_as_two_curves(rng):
    data = market(rng)
    fit = regiv.fit("y", ["price", "kids"], ["cost", "kids"], data=data)
    axes = fit.plot(alone=True).axes[0]
    curves = [line for line in axes.lines if line.get_label().startswith("kids")]
    assert [curve.get_label() for curve in curves] == ["kids = 0", "kids = 1"]
    for kids, curve in enumerate(curves):
        price = curve.get_xdata()
        expected = fit.predict(np.column_stack([price, np.full(len(price), kids)]))
        np.testing.assert_allclose(curve.get_ydata(), expected)


def test_the_command_writes_a_column_for_each_regressor(cli, rng):
    market(rng).to_csv("market.csv", index=False)
    _, out, _ = cli("fit market.csv y=y z=[price,age,kids] w=[cost,age,kids] model=nonparametric")
    assert {"z", "z2", "z3", "instrument_only"} <= set(pd.read_csv("results/fit/curve.csv"))
    assert " inf" not in out


def by_state(rng):
    data, state = market(rng, 2000), np.arange(2000) % 20
    data = data.assign(state=state, age=rng.standard_normal(20)[state])
    return data.assign(y=data.price + 0.5 * data.age - data.kids + data.x + rng.standard_normal(20)[state])


def test_a_regressor_that_is_set_by_cluster_does_not_shrink_the_others_slopes(rng):
    fit = regiv.fit("y", Z, W, data=by_state(rng), model="nonparametric", cluster="state")
    linear = fit.linear["2SLS"].iloc[[0, 2]]
    assert ((fit.effects["estimate"][[0, 2]] - linear["estimate"]).abs() < 1.5 * linear["se"]).all()


def test_such_a_regressor_is_named_and_its_slope_is_not_wild(rng):
    fits = [regiv.fit("y", Z, W, data=by_state(rng), model="nonparametric") for _ in range(3)]
    assert max(abs(fit.effects["estimate"][1]) for fit in fits) < 4
    assert "age takes only 20 scattered values" in " ".join(fits[0].summary().split())
    years = rng.integers(0, 40, 2000)
    for column in (years, years**2, np.log1p(years)):
        assert not regiv.fit(rng.standard_normal(2000), column).variables.doubts


def test_an_exogenous_regressor_is_known_in_other_units(rng):
    data = market(rng)
    plain, other = (
        regiv.fit("y", Z, w, data=data, model="nonparametric")
        for w in (W, ["cost", "I(3*age+1)", "I(1-kids)"])
    )
    assert "Taken as endogenous: price." in other.summary()
    np.testing.assert_allclose(other.predict(POINTS), plain.predict(POINTS), atol=0.01)


def test_a_useless_instrument_is_not_offered_as_a_check(rng):
    summary = regiv.fit("y", Z, ["x", "age", "kids"], data=market(rng), model="nonparametric").summary()
    assert "means little" in " ".join(summary.split())
    assert "Compare it" not in summary
