"""Every operator crossed with every filter, against dense linear algebra on the same features."""

from fractions import Fraction

import numpy as np
import pytest
from helpers import FILTERS, fitted_by

import regiv

CASES = {
    "density": (regiv.Sine(), regiv.Density()),
    "covariance": (regiv.BrownianBridge(points=25), regiv.Covariance()),
    "conditional": (regiv.NeweyPowell(), regiv.Conditional()),
}


def dense(spectral_filter, operator, moment, alpha):
    gram, target = operator.T @ operator, operator.T @ moment
    phi = np.zeros(len(gram))
    if isinstance(spectral_filter, regiv.Landweber):
        for _ in range(round(1 / alpha)):
            phi += 0.5 / np.linalg.norm(operator, 2) ** 2 * (target - gram @ phi)
    elif isinstance(spectral_filter, regiv.Cutoff):
        phi = np.linalg.pinv(operator, rcond=np.sqrt(alpha) / np.linalg.norm(operator, 2)) @ moment
    else:
        for _ in range(getattr(spectral_filter, "iterations", 1)):
            phi = np.linalg.solve(alpha * np.eye(len(gram)) + gram, target + alpha * phi)
    return phi


@pytest.mark.parametrize("spectral_filter", FILTERS, ids=str)
@pytest.mark.parametrize("case", CASES)
def test_filter_agrees_with_a_dense_computation(case, spectral_filter, rng):
    design, operator = CASES[case]
    sample, grid = design.sample(150, rng), design.truth().grid
    y, a, b = (np.asarray(part, float) for part in operator.features(sample, grid).rows(slice(None))[:3])
    k = b.T @ a / 150
    alpha = 0.02 if isinstance(spectral_filter, regiv.Landweber) else 2e-3 * np.linalg.norm(k, 2) ** 2
    solution = fitted_by(regiv.Spectral(operator, spectral_filter, regiv.Fixed(alpha)), sample, grid)
    # The density operator sums in single precision.
    tolerance = 2e-5 if case == "density" else 1e-10
    np.testing.assert_allclose(
        solution.coefficients, dense(spectral_filter, k, b.T @ y / 150, alpha), atol=tolerance
    )


@pytest.mark.parametrize("small", [0.3, 1e-9, 1e-15, 1e-20, 0.0])
def test_gains_match_exact_arithmetic_near_zero(small):
    alpha, step, value = Fraction(1, 100), Fraction(1, 2), Fraction(small)
    iterated = sum(alpha**j / (alpha + value) ** (j + 1) for j in range(3))
    landweber = step * sum((1 - step * value) ** j for j in range(100))
    eigenvalues = np.array([1.0, small])
    assert regiv.IteratedTikhonov(3).gain(eigenvalues, 0.01)[1] == pytest.approx(float(iterated), rel=1e-13)
    assert regiv.Landweber(0.5).gain(eigenvalues, 0.01)[1] == pytest.approx(float(landweber), rel=1e-13)


def test_qualification_of_iterated_tikhonov_is_twice_the_iterations():
    eigenvalues, alpha = np.geomspace(1, 1e-8, 500), 1e-3
    remainder = 1 - regiv.IteratedTikhonov(3).gain(eigenvalues, alpha) * eigenvalues
    assert np.max(remainder * eigenvalues**3) <= alpha**3
    assert np.max(remainder * eigenvalues**4) > 100 * alpha**4


def test_a_diverging_step_is_an_error():
    with pytest.raises(regiv.InputError, match=r"estimator.step=0.6 is too long"):
        regiv.Landweber(0.6).gain(np.array([2.0, 1.0]), 0.1)
