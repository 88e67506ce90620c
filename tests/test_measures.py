from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regiv import LimitLaw
from regiv.results.measures import performance

DATA = Path(__file__).parent / "data"
ESTIMATES = pd.read_csv(DATA / "rsimsum_input.csv").sort_values("rep").groupby(["method", "n"])
RSIMSUM = pd.read_csv(DATA / "rsimsum_output.csv").set_index(["method", "n", "stat"]).sort_index()


@pytest.mark.parametrize(("method", "n"), list(ESTIMATES.groups))
def test_measures_match_rsimsum(method, n):
    estimates, se = ESTIMATES.get_group((method, n))[["estimate", "se"]].to_numpy().T
    lower, upper = stats.norm.interval(0.95, estimates, se)
    errors, model = performance.of_errors(estimates - 0.5), performance.model_se(estimates, se)
    with_their_mcse = {
        "bias": errors["bias"],
        "mse": errors["mse"],
        "modelse": model["model_se"],
        "cover": performance.proportion((lower <= 0.5) & (upper >= 0.5)),
        "power": performance.rejection_rate(lower, upper),
    }
    for name, measure in with_their_mcse.items():
        assert measure == pytest.approx(tuple(RSIMSUM.loc[(method, n, name)]), abs=1e-10)
    # For these, rsimsum's Monte Carlo errors assume normal estimates.
    baseline = ESTIMATES.get_group(("mean", n))["estimate"].to_numpy()
    for name, measure in {
        "empse": performance.empirical_se(estimates),
        "relerror": model["model_se_error"],
        "relprec": performance.relative_precision(estimates, baseline),
    }.items():
        assert measure.value == pytest.approx(RSIMSUM.loc[(method, n, name), "est"], abs=1e-10)


@pytest.mark.parametrize(
    "measure",
    [
        lambda x, y: performance.empirical_se(x),
        lambda x, y: performance.of_errors(x - 0.5)["rmse"],
        lambda x, y: performance.relative_precision(x, x + y),
        lambda x, y: performance.model_se(x, np.sqrt(x + y))["model_se_error"],
    ],
)
def test_monte_carlo_errors_are_right_for_skewed_estimates(measure, rng):
    values, errors = np.array([measure(*rng.exponential(size=(2, 3000))) for _ in range(600)]).T
    assert errors.mean() == pytest.approx(values.std(), rel=4 / np.sqrt(2 * 600))


def test_ks_distance_matches_scipy(rng):
    values = rng.standard_normal(300) + 0.1
    assert performance.ks_distance(values, LimitLaw(sd=1)).value == pytest.approx(
        stats.kstest(values, "norm").statistic, abs=1e-6
    )
