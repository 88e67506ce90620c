"""A column that holds only rounding errors counts as the constant that it is."""

import numpy as np
import pandas as pd
import pytest

import regiv

N = 600
FIRM, YEAR = np.arange(N) % 30, np.arange(N) // 7 % 5
STANDARDISED = [
    {"model": "linear"},
    {"estimator": regiv.PLS(3, standardise=True)},
    {"operator": regiv.Covariance(standardise=True)},
]


def total_of_shares(rng):
    total = rng.dirichlet(np.ones(5), N).sum(axis=1)
    assert np.ptp(total) > 0
    return total


def idle_column(kind, rng):
    """With the settings under which nothing is left of it."""
    of_the_firm = rng.standard_normal(30)[FIRM]
    return {
        "total": (total_of_shares(rng), {}),
        "one effect": (of_the_firm, {"absorb": FIRM}),
        "two effects": (of_the_firm, {"absorb": np.c_[FIRM, YEAR]}),
        "control": (of_the_firm, {"controls": 1 + 3 * of_the_firm}),
    }[kind]


@pytest.mark.parametrize("method", STANDARDISED, ids=["default", "pls", "operator"])
@pytest.mark.parametrize("kind", ["total", "one effect", "two effects", "control"])
def test_standardising_gives_it_no_effect(kind, method, rng):
    z, (idle, settings) = rng.standard_normal((N, 60)), idle_column(kind, rng)
    y = z[:, 0] + rng.standard_normal(N)
    found, expected = (
        regiv.fit(y, np.c_[z, last], **method, **settings).curve["estimate"] for last in (idle, np.zeros(N))
    )
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("kind", ["total", "two effects", "control"])
def test_it_is_no_instrument(kind, rng):
    w, (idle, settings) = rng.standard_normal((N, 2)), idle_column(kind, rng)
    z = w @ rng.standard_normal((2, 3)) + rng.standard_normal((N, 3))
    y = z.sum(axis=1) + rng.standard_normal(N)
    method = {"model": "functional", "operator": regiv.Covariance(True), "tuning": regiv.Fixed(1e-4)}
    found, expected = (regiv.fit(y, z, own, **method, **settings).curve for own in (np.c_[w, idle], w))
    np.testing.assert_allclose(found["estimate"], expected["estimate"], atol=1e-9)


def test_a_curve_may_be_pinned_at_zero_and_a_vectors_column_that_small_is_refused(rng):
    grid = np.linspace(0, 1, 30)
    z = rng.standard_normal((N, 10)) @ np.sin(np.pi * np.outer(np.arange(1, 11), grid))
    y, operator = z[:, 9] + rng.standard_normal(N), regiv.Covariance(standardise=True)
    found, expected = (regiv.fit(y, own, grid=grid, operator=operator) for own in (z, z * (grid < 1)))
    np.testing.assert_allclose(found.curve["estimate"], expected.curve["estimate"], atol=1e-9)
    with pytest.raises(regiv.InputError, match="z: column 30 varies less than 1e-13 times"):
        regiv.fit(y, z, operator=operator)


def test_without_an_intercept_a_constant_column_is_a_regressor(rng):
    z = np.c_[np.full(N, 2.0), rng.standard_normal((N, 2))]
    y = z.sum(axis=1) + rng.standard_normal(N)
    estimator = regiv.Spectral(regiv.Covariance(standardise=True), tuning=regiv.Fixed(1e-12))
    estimate = estimator.fit(regiv.Sample(y, z, intercept=False), regiv.Request(np.arange(3.0)))
    np.testing.assert_allclose(estimate.curve, np.linalg.lstsq(z, y)[0])


@pytest.mark.parametrize("role", ["y", "z", "w", "controls"])
def test_a_fit_refuses_it_in_any_role(role, rng):
    columns = dict(zip(["y", "z", "w", "controls"], rng.standard_normal((4, N)), strict=True))
    with pytest.raises(regiv.InputError, match=f"{role}: column '{role}' is constant"):
        regiv.fit(**columns | {role: total_of_shares(rng)})


@pytest.mark.parametrize("role", ["z", "controls"])
@pytest.mark.parametrize("estimator", [regiv.Guided(), regiv.LinearIV(), regiv.Series()], ids=repr)
def test_so_does_an_estimator_in_a_study(estimator, role, rng):
    columns = dict(zip(["y", "z", "w", "controls"], rng.standard_normal((4, N)), strict=True))
    with pytest.raises(regiv.InputError, match="is constant"):
        estimator.fit(regiv.Sample(**columns | {role: total_of_shares(rng)}), regiv.Request(np.arange(2.0)))


@pytest.mark.parametrize("role", ["z", "w"])
@pytest.mark.parametrize("kind", ["total", "one effect", "control"])
def test_curves_of_which_nothing_is_left_are_refused(kind, role, rng):
    (idle, settings), (z, w) = idle_column(kind, rng), rng.standard_normal((2, N, 20))
    curves = {"z": z, "w": w, role: np.outer(idle, np.arange(1, 21))}
    sample = regiv.Sample(rng.standard_normal(N), **curves, **settings)
    with pytest.raises(regiv.InputError, match=f"{role} is .*, so.* cannot explain"):
        regiv.Spectral(regiv.Covariance()).fit(sample, regiv.Request(np.linspace(0, 1, 20)))


def test_series_refuses_a_z_that_is_among_the_controls(rng):
    y, z, w = rng.standard_normal((3, N))
    with pytest.raises(regiv.InputError, match="z is a combination of the controls"):
        regiv.fit(y, z, w, controls=1 + 3 * z, estimator="series")


@pytest.mark.parametrize("estimator", ["tikhonov", "pls"])
@pytest.mark.parametrize("kind", ["total", "two effects", "control"])
def test_in_large_units_it_neither_counts_nor_drowns_the_others(kind, estimator, rng):
    z, (idle, settings) = 0.01 * rng.standard_normal((N, 3)), idle_column(kind, rng)
    y = 100 * z[:, 0] + rng.standard_normal(N)
    found, expected = (
        regiv.fit(y, np.c_[z, last], estimator=estimator, **settings).curve["estimate"]
        for last in (1e13 * idle, np.zeros(N))
    )
    np.testing.assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("absorb", [FIRM, np.c_[FIRM, YEAR]], ids=["one", "two"])
@pytest.mark.parametrize("between", [1e4, 3e6])
def test_an_instrument_may_vary_far_more_between_the_levels_than_within(between, absorb, rng):
    w, other, v, e = rng.standard_normal((4, N))
    z = w + 0.3 * other + v
    found, expected = (
        regiv.fit(z + v + e, z, np.c_[own, other], absorb=absorb, model="linear").effects[["estimate", "se"]]
        for own in (w + between * rng.standard_normal(30)[FIRM], w)
    )
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_a_summary_names_a_constant_among_a_few_regressors(rng):
    z = np.c_[rng.standard_normal((N, 2)), total_of_shares(rng)]
    assert "'z3' is constant" in regiv.fit(z[:, 0] + rng.standard_normal(N), z).summary()


@pytest.mark.parametrize("term", ["center(total)", "scale(total)", "poly(total,1)"])
def test_centring_does_not_make_it_a_variable(term, rng):
    frame = pd.DataFrame(rng.standard_normal((N, 3)), columns=["y", "z", "w"]).assign(
        total=total_of_shares(rng)
    )
    with pytest.raises(regiv.InputError, match="constant"):
        regiv.fit("y", "z", "w", controls=term, data=frame)
