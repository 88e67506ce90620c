"""Sieve two-stage least squares."""

import numpy as np
import pytest
from helpers import measures, slack
from linearmodels.iv import IV2SLS
from npiv import npiv

import regiv

DESIGN = regiv.ChenChristensen()
GRID = DESIGN.truth().grid


@pytest.mark.parametrize(("segments", "w_segments"), [(1, 4), (4, 8)])
def test_a_fixed_dimension_gives_the_curve_of_pynpiv(segments, w_segments, rng):
    sample = DESIGN.sample(800, rng)
    theirs = npiv(
        sample.y,
        sample.z[:, None],
        sample.w[:, None],
        X_eval=GRID[:, None],
        J_x_segments=segments,
        K_w_segments=w_segments,
        ucb_h=False,
        ucb_deriv=False,
    )
    ours = regiv.Series(segments, w_segments).fit(sample, regiv.Request(GRID)).curve
    assert ours == pytest.approx(np.ravel(theirs["h"]), abs=1e-6)


def test_one_segment_is_two_stage_least_squares_on_powers_with_controls_and_weights(rng):
    (w, v, x), weights = rng.standard_normal((3, 500)), rng.uniform(1, 3, 500)
    z = w + v + x
    y = np.sin(z) + x + v
    sample = regiv.Sample(y=y, z=z, w=w, controls=x[:, None], weights=weights)
    ours = regiv.Series(1, 1).fit(sample, regiv.Request(np.array([-1.0, 0, 2])))
    exogenous = np.column_stack([np.ones(500), x - np.average(x, weights=weights)])
    powers = z[:, None] ** [1, 2, 3], w[:, None] ** [1, 2, 3, 4]
    constant, control, *others = IV2SLS(y, exogenous, *powers, weights=weights).fit().params
    assert ours.curve == pytest.approx(np.polynomial.Polynomial([constant, *others])([-1, 0, 2]))
    assert ours.functionals["control_1"] == pytest.approx(control)


def test_the_chosen_dimension_grows_only_where_the_curve_needs_it(rng):
    def chosen(phi, n):
        s, v, e = rng.standard_normal((3, n))
        z = np.tanh(s + 0.1 * v)
        sample = regiv.Sample(y=phi(z) + 0.1 * v + 0.3 * e, z=z, w=np.tanh(s))
        return (
            regiv.Series()
            .fit(sample, regiv.Request(np.zeros(2), stream=lambda: rng, methods=regiv.Methods()))
            .statistics["segments"]
        )

    assert np.median([chosen(np.square, 2000) for _ in range(9)]) == 1
    assert chosen(lambda z: np.sin(9 * z), 2000) >= 8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("dgp=hall_horowitz", "one scalar regressor"),
        ("dgp=stress dgp.instrument=binary estimator.segments=2", "cannot move all"),
        ("estimator.w_segments=4", "needs estimator.segments"),
    ],
)
def test_what_it_cannot_fit_is_named(cli, settings, message):
    assert message in cli(f"check estimator=series {settings}").err


@pytest.mark.slow
def test_its_slope_has_a_finite_interval_that_covers(tmp_path):
    results = regiv.run(regiv.Cell(DESIGN, 500, estimator="series"), tmp_path, replications=60)
    found = measures(results, "average_derivative")["value"]
    assert found["unbounded"] == 0
    assert found["coverage"] >= 0.95 - slack(0.95, 60)
