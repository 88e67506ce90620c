import contextlib
import dataclasses

import numpy as np
import pytest
from helpers import curve
from scipy.stats import norm

import regiv
from regiv.inference.problem import Problem


def on_a_fine_grid(sample, alpha, low=0.0, high=1.0):
    """The paper's estimator by the midpoint rule on 1,000 points, evaluated through its kernel form."""
    nodes = (np.arange(1000) + 0.5) / 1000

    def bumps(x, points):
        return norm.pdf(points, x[:, None], 1.06 * x.std(ddof=1) * len(x) ** -0.2)

    a, b = bumps(sample.z, low + (high - low) * nodes), bumps(sample.w, nodes)
    z_gram, w_gram = a @ a.T * (high - low) / 1000 / sample.n, b @ b.T / 1000 / sample.n
    weights = np.linalg.solve(alpha * np.eye(sample.n) + w_gram @ z_gram, w_gram @ sample.y) / sample.n
    return weights @ bumps(sample.z, np.linspace(low, high, 101))


@pytest.mark.parametrize("n", [20, 100, 500, 1200])
def test_density_quadrature_is_accurate(n, rng):
    sample = regiv.Sine().sample(n, rng)
    fast = curve(sample, np.linspace(0, 1, 101), regiv.Density(), tuning=regiv.Fixed(0.01))
    np.testing.assert_allclose(fast, on_a_fine_grid(sample, 0.01), atol=3e-4)


def test_density_integrates_over_the_range_of_data_that_leave_the_unit_interval(rng):
    sample = regiv.Sine().sample(200, rng)
    moved = dataclasses.replace(sample, z=4 * sample.z - 1)
    fast = curve(moved, np.linspace(-1, 3, 101), regiv.Density(), tuning=regiv.Fixed(0.01))
    np.testing.assert_allclose(fast, on_a_fine_grid(moved, 0.01, -1, 3), atol=3e-4)


class OfMinusY(regiv.Density):
    def features(self, sample, grid):
        return super().features(regiv.Sample(-sample.y, sample.z, sample.w), grid)


class Negated(regiv.Spectral):
    def fit(self, sample, request):
        return -super().fit(sample, request).curve


@pytest.mark.parametrize(
    "own", [{"operator": OfMinusY()}, {"estimator": Negated(regiv.Density())}], ids="".join
)
def test_a_batch_does_not_skip_what_a_subclass_overrides(own, tmp_path):
    def curves(name, **settings):
        results = regiv.run(regiv.Cell("sine", 60, **settings), tmp_path / name, replications=12, jobs=1)
        return results.curves(results.cells[0].manifest.id)[1]

    np.testing.assert_allclose(curves("own", **own), -curves("usual"), atol=1e-9)


@pytest.mark.parametrize(("n", "p", "q"), [(60, 8, 12), (60, 12, 5), (20, 50, 70), (20, 50, 6)])
def test_covariance_on_uneven_grids_agrees_with_a_dense_solve(n, p, q, rng):
    z_grid, w_grid = np.sort(rng.random(p)), np.sort(rng.random(q))
    y, z, w = 5 + rng.standard_normal(n), 3 + rng.standard_normal((n, p)), rng.standard_normal((n, q))
    dz, dw = np.trapezoid(np.eye(p), z_grid), np.trapezoid(np.eye(q), w_grid)
    centred_w = w - w.mean(axis=0)
    kernel, moment = centred_w.T @ z / n, centred_w.T @ y / n
    adjoint = kernel.T * dw
    expected = np.linalg.solve(1e-3 * np.eye(p) + adjoint @ (kernel * dz), adjoint @ moment)
    sample = regiv.Sample(y, z, w, w_grid=w_grid)
    np.testing.assert_allclose(
        curve(sample, z_grid, regiv.Covariance(), tuning=regiv.Fixed(1e-3)), expected, atol=1e-9
    )


@pytest.mark.parametrize("intercept", [True, False])
def test_covariance_of_plain_vectors_tends_to_least_squares(intercept, rng):
    y, z, x = 2 + rng.standard_normal(80), 1 + rng.standard_normal((80, 5)), rng.standard_normal(80)
    expected = np.linalg.lstsq(np.column_stack([z, x, *[np.ones(80)] * intercept]), y)[0][:5]
    sample = regiv.Sample(y, z, controls=x, intercept=intercept)
    np.testing.assert_allclose(
        curve(sample, np.arange(5.0), regiv.Covariance(), tuning=regiv.Fixed(1e-12)), expected
    )


def test_standardising_frees_the_fit_from_each_columns_units(rng):
    z, units = rng.standard_normal((50, 6)), 10.0 ** np.arange(6)
    y, operator = z.sum(axis=1) + rng.standard_normal(50), regiv.Covariance(standardise=True)
    plain, rescaled = (curve(regiv.Sample(y, z * u), np.arange(6.0), operator) for u in (1, units))
    np.testing.assert_allclose(rescaled * units, plain)


def two_stage_least_squares(y, regressors, instruments):
    fitted = instruments @ np.linalg.lstsq(instruments, regressors)[0]
    return np.linalg.lstsq(fitted, y)[0]


@pytest.mark.parametrize(("values", "alpha"), [(2, 1e-6), (5, 1e9)])
def test_conditional_is_linear_iv_with_a_binary_instrument_or_a_large_alpha(values, alpha, rng):
    w, (x, v) = rng.integers(values, size=400), rng.standard_normal((2, 400))
    z = w + 0.5 * x + v
    y = np.sin(z) + x + v
    level, slope, control = two_stage_least_squares(
        y, np.column_stack([np.ones(400), z, x]), np.column_stack([w[:, None] == np.arange(values), x])
    )
    grid = np.linspace(0, 2, 5)
    fitted = curve(regiv.Sample(y, z, w, controls=x), grid, regiv.Conditional(), tuning=regiv.Fixed(alpha))
    np.testing.assert_allclose(fitted, level + slope * grid + control * x.mean(), atol=1e-6)


def test_linear_iv_is_two_stage_least_squares(rng):
    sample, grid = regiv.Darolles().sample(200, rng), np.array([-0.3, 0.4])
    ones = np.ones((200, 1))
    level, slope = two_stage_least_squares(sample.y, np.c_[ones, sample.z], np.c_[ones, sample.w])
    np.testing.assert_allclose(regiv.LinearIV().fit(sample, regiv.Request(grid)).curve, level + slope * grid)


@pytest.mark.parametrize(
    ("design", "operator", "interval"),
    [
        (regiv.Sine(), regiv.Density(project=True), None),
        (regiv.BrownianBridge(points=25), regiv.Covariance(), regiv.RankCutoff()),
        (regiv.Darolles(), regiv.Conditional(), None),
    ],
)
def test_working_in_blocks_of_rows_changes_nothing(design, operator, interval, rng, monkeypatch):
    sample, truth = design.sample(900, rng), design.truth()
    estimator = regiv.Spectral(operator, interval=interval, bands=True)
    whole = estimator.fit(sample, regiv.Request(truth.grid, truth.integrals))
    monkeypatch.setattr("regiv.core.blocks._NUMBERS_A_BLOCK", 1)
    blocked = estimator.fit(sample, regiv.Request(truth.grid, truth.integrals))
    np.testing.assert_allclose(blocked.curve, whole.curve, atol=1e-5)
    np.testing.assert_allclose(blocked.bands["uniform"][:2], whole.bands["uniform"][:2], rtol=1e-3)
    np.testing.assert_allclose(list(blocked.intervals.values()), list(whole.intervals.values()), rtol=1e-6)


def test_a_design_may_give_a_text_instrument(rng):
    sample, grid = regiv.DiscreteInstrument(3).sample(200, rng), np.linspace(0.2, 0.8, 5)
    named = dataclasses.replace(sample, w=np.array(["low", "middle", "high"])[(2 * sample.w).astype(int)])
    np.testing.assert_allclose(*(curve(s, grid, regiv.Conditional()) for s in (named, sample)))


class Ridge:
    """Relative to the largest eigenvalue, which it takes to be the first number that it is given."""

    def gain(self, eigenvalues, alpha):
        return 1 / (alpha * float(eigenvalues[0]) / eigenvalues.max() + eigenvalues)


def test_a_users_filter_is_handed_one_spectrum_at_a_time(rng):
    sample, grid = regiv.Sine().sample(80, rng), np.linspace(0, 1, 11)
    own, usual = (
        curve(sample, grid, regiv.Density(), f, regiv.Residual()) for f in (Ridge(), regiv.Tikhonov())
    )
    np.testing.assert_allclose(own, usual)


@pytest.mark.parametrize("bandwidths", [(0.03, 0.2), (0.2, 0.03), (0.3, 0.3)])
def test_the_kernels_decomposition_is_their_singular_value_decomposition(bandwidths, rng):
    operator = regiv.Density(bandwidth_z=bandwidths[0], bandwidth_w=bandwidths[1])
    features = operator.features(regiv.Sine(np.inf).sample(300, rng), np.linspace(0, 1, 5))
    problem, (_, a, b, *_) = Problem(features), features.rows(slice(None))
    k = b.T.astype(float) @ a.astype(float) / 300
    rounding = 1e-6 * problem.s[0]
    np.testing.assert_allclose(problem.s[: min(k.shape)], np.linalg.svd(k).S, atol=rounding)
    np.testing.assert_allclose(problem.U * problem.s @ problem.V.T, k, atol=rounding)
    for basis in problem.U, problem.V:
        np.testing.assert_allclose(basis @ basis.T, np.eye(len(basis)), atol=1e-12)


@pytest.mark.parametrize(("step", "is_refused"), [(8.0, True), (1.0, True), (0.5, False), (0.01, False)])
def test_kernels_refuse_a_discrete_regressor(step, is_refused, rng):
    """The bandwidth is about 0.3. Without ripples the estimate of a line rises everywhere."""
    w = rng.standard_normal(3000)
    z = step * np.floor((w + rng.standard_normal(3000)) / step)
    refusal = (
        pytest.raises(regiv.InputError, match="z is discrete") if is_refused else contextlib.nullcontext()
    )
    with refusal:
        estimate = regiv.Spectral(regiv.Density()).fit(
            regiv.Sample(z, z, w), regiv.Request(np.linspace(-1, 1, 41))
        )
        assert (np.diff(estimate.curve) > 0).all()
