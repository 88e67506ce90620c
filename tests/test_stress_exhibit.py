"""The exhibit of errors and coverage over many designs."""

import numpy as np
import pandas as pd
import pytest

import regiv


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    designs = [regiv.Stress(confounding="linear"), regiv.Stress(confounding="hidden")]
    cells = regiv.sweep(dgp=designs, n=300, estimator=["guided", "tikhonov"], roughness=2)
    return regiv.run(cells, tmp_path_factory.mktemp("stress"), replications=3)


@pytest.mark.slow
def test_errors_are_over_tikhonovs_on_the_same_samples(results, tmp_path, no_drawing):
    table = regiv.report(results, tmp_path, exhibit="stress")[-1].frame().set_index("estimator")
    cells = pd.read_csv(tmp_path / "stress.csv").set_index("estimator")
    l2 = results.summary().query("metric == 'l2'").set_index("estimator")["value"]
    ratios = l2["guided"].to_numpy() / l2["tikhonov"].to_numpy()
    assert cells["l2_ratio"]["guided"].to_numpy() == pytest.approx(ratios)
    assert table["L2 ratio mean"]["guided"].tolist() == [
        f"{x:.2f}" for x in (*ratios, np.sqrt(ratios.prod()))
    ]
    assert cells["l2_ratio"]["tikhonov"].isna().all()
    assert table["L2 ratio mean"]["tikhonov"].tolist() == [""] * 3
    assert cells["unbounded"].tolist() == [0] * 4


@pytest.mark.parametrize("estimator", ["guided", "tikhonov"])
def test_one_estimator_alone_has_its_coverage(results, estimator):
    alone = results.where({"estimator": estimator})
    frame = regiv.tables(alone, exhibit="stress")[-1].frame()
    coverage = alone.summary().query("metric == 'uniform_coverage'")["value"].tolist()
    assert frame["least coverage band"].tolist() == [f"{x:.2f}" for x in (*coverage, min(coverage))]
    assert not [name for name in frame if "ratio" in name]
    (axes,) = regiv.figures(alone, exhibit="stress")["stress"].axes
    assert list(axes.lines[0].get_ydata()) == coverage
