import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regiv
from regiv import LimitLaw

LEVELS = np.array([0.01, 0.1, 0.5, 0.9, 0.99])


@pytest.mark.parametrize(
    ("law", "exact", "tolerance"),
    [
        (LimitLaw.gaussian(4), stats.norm(scale=0.25), 1e-6),
        (LimitLaw.chi_square([2] * 5), stats.chi2(5, scale=2), 1e-5),
        (LimitLaw.chi_square([1] * 800), stats.chi2(800), 1e-4),
        (LimitLaw.chi_square([1, 1, -1, -1]) + LimitLaw(shift=3), stats.laplace(3, 2), 1e-4),
        (LimitLaw.chi_square([1, 1]) + LimitLaw.gaussian(2), stats.exponnorm(4, scale=0.5), 1e-5),
        (3 * LimitLaw.chi_square([1, 1]), stats.expon(scale=6), 1e-4),
    ],
)
def test_cdf_and_quantiles_match_closed_forms(law, exact, tolerance):
    np.testing.assert_allclose(law.cdf(exact.ppf(LEVELS)), LEVELS, atol=tolerance)
    np.testing.assert_allclose(exact.cdf(law.quantile(LEVELS)), LEVELS, atol=tolerance)
    assert (law.mean, law.std) == pytest.approx((exact.mean(), exact.std()))


def test_the_bridges_laws_have_the_derived_constants():
    laws = regiv.BrownianBridge().limit_laws(10_000, 5e-6)
    scaled = 0.05 * laws["chi_square"]
    assert (scaled.mean, scaled.std) == pytest.approx((0.0042088, 0.0033240), abs=1e-7)
    assert (max(scaled.weights), min(scaled.weights)) == pytest.approx((0.00180128, -0.00045033), abs=1e-8)
    np.testing.assert_allclose(scaled.quantile([0.025, 0.5, 0.975]), [-0.00025, 0.00352, 0.01265], atol=6e-5)
    assert 0.05 * laws["printed"].mean == pytest.approx(0.0194070, abs=1e-7)
    assert 1 / laws["gaussian"].sd == pytest.approx(24.739, abs=1e-3)
    extreme = regiv.BrownianBridge(J=0, mu_terms=math.inf).limit_laws(1, 1.0)["chi_square"]
    assert (extreme.mean, extreme.std) == pytest.approx((0.061599, 0.062033), abs=1e-6)


def test_the_kernel_laws_have_the_derived_constants():
    laws = regiv.Independent().limit_laws(1, 1.0, 0.05, 0.1)
    assert laws["printed"].mean == pytest.approx(1.6926, abs=1e-4)
    assert laws["chi_square"].mean == pytest.approx(0.5232 * 1.7996, rel=2e-3)


def distances(cli, arguments):
    assert cli(f"run {arguments} replications=2000 jobs=1 out=out").status == 0
    return regiv.load("out").summary().set_index(["case", "metric"])["value"]


@pytest.mark.slow
def test_each_regime_follows_its_own_law_and_not_the_others(cli, no_drawing):
    ks = distances(cli, "experiment=limit_laws dgp.points=22")
    for case, law in [
        ("gaussian",) * 2,
        ("mixed", "mixture"),
        ("chi_square",) * 2,
        ("null_space", "chi_square"),
    ]:
        assert ks[case, f"ks_{law}"] <= 0.045
    assert min(ks["mixed", "ks_gaussian"], ks["mixed", "ks_chi_square"]) > 0.06
    assert ks["null_space", "ks_printed"] > 0.9


@pytest.mark.slow
def test_both_extreme_cases_follow_their_laws(cli, no_drawing):
    ks = distances(cli, "experiment=extreme")
    assert max(ks["functional", "ks_chi_square"], ks["kernel", "ks_chi_square"]) <= 0.045
    assert ks["kernel", "ks_printed"] > 0.2


@pytest.mark.slow
def test_tikhonov_saturates_and_its_iterate_does_not(cli, no_drawing):
    assert (
        cli("run -m experiment=rates case=beta4_tikhonov,beta4_iterated replications=200 jobs=1").status == 0
    )
    summary = regiv.load("results/rates").summary().query("metric == 'l2_identified'")
    slopes = {
        case: np.polyfit(np.log(s["n"]), np.log(s["value"]), 1)[0] for case, s in summary.groupby("case")
    }
    assert slopes == pytest.approx({"beta4_tikhonov": -0.41, "beta4_iterated": -0.84}, abs=0.06)
    assert f"{slopes['beta4_tikhonov']:.3f}"[:5] in (cli.path / "results/rates/rates.md").read_text()


@pytest.mark.slow
def test_the_kernel_estimators_risk_falls_at_least_as_fast_as_its_bounds(cli, no_drawing):
    assert (
        cli("run -m experiment=kernel_rates n=250,1000,4000 dgp.J=2,inf replications=40 jobs=1").status == 0
    )
    table = pd.read_csv("results/kernel_rates/kernel_rates.csv")
    # By hand from the paper's exponents, with kappa = 2/15 and 2/5.
    assert list(table["L2 slope bound"]) == pytest.approx([-4 / 15, -11 / 45, 0, 0], abs=1e-3)
    assert set(table["L2 slope falls"]) | set(table["Linf slope falls"]) == {"faster"}


@pytest.mark.slow
def test_a_severely_ill_posed_risk_falls_as_a_power_of_log_n_for_every_filter(cli, no_drawing):
    assert cli("run experiment=severe replications=20 jobs=1").status == 0
    table = pd.read_csv("results/severe/severe.csv", index_col="filter").drop(columns="on log log n falls")
    slopes = table.map(lambda entry: float(str(entry).lstrip("'").split()[0]))
    assert len(slopes) == 4
    assert slopes["on log log n measured"].between(-2.5, -2).all()
    assert (slopes["on log n larger n"] > 0.75 * slopes["on log n smaller n"]).all()
