import math

import numpy as np
import pytest
from helpers import LITERATURE

import regiv
from regiv.core.grids import quadrature_weights


def assert_mean(values, expected):
    """Within 4.5 standard errors, column by column."""
    assert np.all(
        np.abs(values.mean(axis=0) - expected) <= 4.5 * values.std(axis=0) / math.sqrt(len(values)) + 1e-12
    )


@pytest.mark.parametrize("J", [1, 2, 3, math.inf])
def test_sine_has_the_density_and_the_conditional_mean_of_its_series(J, rng):
    sample = regiv.Sine(J, noise=0).sample(200_000, rng)
    j = np.arange(1.0, min(J, 2000) + 1)
    integrals = np.sqrt(2) * (1 - (-1) ** j) / (j * np.pi)
    first = np.arange(1.0, 5)
    products = 2 * np.sin(np.pi * np.outer(sample.z, first)) * np.sin(np.pi * np.outer(sample.w, first))
    assert_mean(products, first**-3 * (first <= J) / (j**-3 @ integrals**2))
    basis = np.sin(np.pi * np.outer(sample.w[:500], j))
    np.testing.assert_allclose(
        sample.y[:500], basis @ ((-1) ** j * j**-9) / (basis @ (j**-3 * integrals)), atol=1e-4
    )
    assert len(np.unique(sample.z)) == sample.n


def test_sine_truth():
    truth = regiv.Sine(1).truth()
    np.testing.assert_allclose(truth.phi_1, -np.sqrt(2) * np.sin(np.pi * truth.grid), atol=1e-12)
    assert np.abs(truth.phi - truth.phi_1).max() == pytest.approx(0.0235, abs=1e-4)
    np.testing.assert_allclose(truth.derivative, np.gradient(truth.phi, truth.grid, edge_order=2), atol=3e-3)


@pytest.mark.parametrize("design", [*LITERATURE, regiv.DiscreteInstrument()], ids=str)
def test_scalar_designs_match_their_truth(design, rng):
    sample, truth = design.sample(200_000, rng), design.truth()
    assert_mean(np.column_stack([sample.z < truth.grid[0], sample.z > truth.grid[-1]]), 0.05)
    regiv.check(regiv.Cell(design))


@pytest.mark.parametrize(
    ("design", "phi"),
    [
        (regiv.NeweyPowell(), lambda z: np.log(np.abs(z - 1) + 1) * np.sign(z - 1)),
        (regiv.ChenChristensen(), lambda z: np.log(np.abs(16 * z - 8) + 1) * np.sign(16 * z - 8)),
        (regiv.Darolles("kink"), lambda z: np.exp(-np.abs(z))),
        (regiv.Centorrino("square"), lambda z: np.sqrt(2) * z**2),
        (regiv.DiscreteInstrument(), lambda z: 0.5 * np.sin(1.5 * np.pi * z)),
    ],
)
def test_instruments_are_valid_and_regressors_endogenous(design, phi, rng):
    sample, truth = design.sample(100_000, rng), design.truth()
    u, w = sample.y - phi(sample.z), sample.w.reshape(sample.n, -1)
    np.testing.assert_allclose(truth.phi, phi(truth.grid), atol=1e-12)
    assert_mean(u[:, None] * np.hstack([w**0, w, w**2]), 0)
    assert abs(np.corrcoef(u, sample.z)[0, 1]) > 0.25
    assert_mean((phi(sample.z + 1e-5) - phi(sample.z - 1e-5)) / 2e-5, truth.functionals["average_derivative"])


def test_a_discrete_instrument_cannot_tell_phi_from_phi_1(rng):
    design = regiv.DiscreteInstrument(values=3)
    sample, truth = design.sample(100_000, rng), design.truth()
    phi_1 = np.polynomial.Polynomial.fit(truth.grid, truth.phi_1, 2)
    assert_mean((sample.y - phi_1(sample.z))[:, None] * (sample.w[:, None] == [0, 0.5, 1]), 0)
    assert np.abs(truth.phi - truth.phi_1).max() > 0.1


@pytest.mark.parametrize("draw", ["observations", "moments"])
def test_bridge_has_the_stated_operator_and_moment(draw, rng):
    design = regiv.BrownianBridge(points=31, draw=draw)
    truth, weights = design.truth(), quadrature_weights(np.linspace(0, 1, 31))
    j = np.arange(1, 4)
    cosines, sines = (
        np.sqrt(2) * f(np.pi * np.outer(truth.grid, j)) * weights[:, None] for f in (np.cos, np.sin)
    )
    moments = []
    for _ in range(400):
        sample = design.sample(300, rng)
        z, w, u = sample.z @ cosines, sample.w @ sines, sample.y - sample.z @ (weights * truth.phi)
        moments.append(np.column_stack([z * w, u[:, None] * w, u * (sample.z @ weights), u**2]).mean(axis=0))
    assert_mean(np.array(moments), [0.081057, 0.020264, 0, 0, 0, 0, 0.12, 1])
    assert np.std(moments, axis=0)[-1] == pytest.approx(math.sqrt(2 / 300), rel=4.5 / math.sqrt(800))
    np.testing.assert_allclose(truth.phi_1 @ cosines, [1, 1 / 8, 0], atol=1e-12)


def test_the_printed_example_estimates_the_level_as_exactly_zero(rng):
    design = regiv.BrownianBridge(J=math.inf, s0=0, t0=0, m1=0)
    truth = design.truth()
    estimator = regiv.Spectral(regiv.Covariance(), tuning=regiv.Fixed(1e-5))
    estimate = estimator.fit(design.sample(200, rng), regiv.Request(truth.grid))
    assert abs(truth.integrals["mu"] @ estimate.curve) < 1e-12
    assert design.limit_laws(200, 1e-5) == {}


def test_hall_horowitz_is_exogenous():
    assert regiv.check(regiv.Cell(regiv.HallHorowitz()))[-1] == "y - <z, phi> is uncorrelated with w"
