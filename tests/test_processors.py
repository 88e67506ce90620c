"""Another processor rounds otherwise and may turn any eigenvector round. No result may depend on that."""

import numpy as np
import pytest
from helpers import fitted_by

import regiv
from regiv.estimators.series import _contrasts
from regiv.estimators.tuning.candidates import best_candidate
from regiv.simulate.identity.fingerprint import fingerprint


@pytest.fixture
def turn_eigenvectors(monkeypatch):
    eigh, rng = np.linalg.eigh, np.random.default_rng(0)

    def turned(matrix):
        values, vectors = eigh(matrix)
        return values, vectors * rng.choice([-1, 1], size=values.shape)[..., None, :]

    return lambda: monkeypatch.setattr(np.linalg, "eigh", turned)


@pytest.mark.parametrize(
    "settings",
    [
        {"dgp": "brownian_bridge", "interval": "bootstrap"},
        {"dgp": "printed_bridge", "interval": "rank_bootstrap"},
        {"dgp": "independent", "interval": "bootstrap"},
        {"dgp": "darolles", "estimator": "guided"},
        {"dgp": "newey_powell", "estimator": "series"},
    ],
    ids=lambda settings: settings["dgp"],
)
def test_a_study_verifies_whatever_the_signs_of_eigenvectors(settings, turn_eigenvectors, tmp_path):
    cell = regiv.Cell(n=200, **settings)
    regiv.run(cell, tmp_path, replications=4, jobs=1)
    turn_eigenvectors()
    (verdict,) = regiv.verify(tmp_path, [cell])
    assert verdict.agrees, verdict.finding


def test_so_do_the_draws_that_choose_a_series_dimension(turn_eigenvectors):
    sample = regiv.sample(regiv.Cell("newey_powell", 500), 0)

    def draws():
        fits = [fitted_by(regiv.Series(segments), sample, np.zeros(2)) for segments in (1, 2, 4)]
        return _contrasts(fits, np.linspace(-1, 1, 9), np.random.default_rng(0))[1]

    before = draws()
    turn_eigenvectors()
    assert draws() == pytest.approx(before, rel=1e-5)


@pytest.mark.parametrize("least", [0.3, -0.3])
def test_a_tie_but_for_rounding_goes_to_the_larger_alpha(least):
    criterion = np.array([1, least, np.nextafter(least, -1), 1])
    assert best_candidate(np.array([8.0, 4, 2, 1]), criterion).alpha == 4


def test_rounding_does_not_change_a_fingerprint_of_round_numbers():
    def of(rounding):
        # One of its sums is 125.21475, halfway between two numbers of seven digits.
        grid = np.linspace(0.05, 0.95, 101) * (1 + rounding)
        return fingerprint(None, regiv.Truth(grid=grid, phi=grid, functionals={"zero": rounding}))

    assert of(1e-15) == of(-1e-15) == of(0) != of(1e-5)
