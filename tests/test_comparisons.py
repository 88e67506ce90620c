"""What tables compare: the best, ratios to a baseline, published figures; and how they name things."""

import numpy as np
import pandas as pd
import pytest

import regiv
from regiv.results.labels import show

GRID = np.linspace(0, 1, 5)
pytestmark = pytest.mark.slow


def level(n, rng):
    y = 1 + rng.standard_normal(n)
    return regiv.Sample(y), regiv.Truth(GRID, np.ones(5), functionals={"beta1": 1.0, "beta2": 2.0})


def shrunk(sample, request, by=1.0, rows=None):
    mean = by * sample.y[:rows].mean()
    return regiv.Estimate(
        np.full(5, mean), alpha=sample.y[0] ** 2, functionals={"beta1": mean, "beta2": 2 * mean}
    )


def fit_of(curve, truth):
    return 1 - np.mean((curve - truth.phi) ** 2)


def fit_without_direction(curve, truth):
    return fit_of(curve, truth)


fit_of.better = "higher"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    cells = regiv.sweep(
        dgp=level, n=[10, 40], estimator=shrunk, **{"estimator.by": [1, 0.5], "estimator.rows": [None, 8]}
    )
    out, metrics = tmp_path_factory.mktemp("study"), {"r2": fit_of, "mse": fit_without_direction}
    regiv.run(cells, out, replications=500, jobs=1, metrics=metrics)
    return regiv.load(out)


def column(table, position):
    return [row[table.stubs + position] for row in table.rows]


def test_the_best_follows_a_metrics_stored_direction_and_is_none_without_one(results):
    (table,) = regiv.tables(
        results, where={"n": 40}, show=["l2", "r2", "curve.mse", "median_alpha"], best=True
    )
    bold = [[entry.best for entry in column(table, k)] for k in range(4)]
    assert bold == [[True, False, False, False]] * 2 + [[False] * 4] * 2
    assert column(table, 3)[0].value == pytest.approx(
        results.replications().query("n == 40")["alpha"].median()
    )


@pytest.mark.parametrize(
    ("metric", "number", "statistic", "tolerance"),
    [
        ("l2", "l2", np.mean, 0.1),
        ("beta1.rmse", "beta1", lambda x, axis: np.sqrt(np.mean((x - 1) ** 2, axis)), 0.1),
        ("beta1.empirical_se", "beta1", np.std, 0.1),
        ("variance", "beta1", np.var, 0.1),
        ("median_l2", "l2", np.median, 0.35),
    ],
)
def test_a_ratio_and_its_error_are_a_paired_bootstraps(results, metric, number, statistic, tolerance, rng):
    where = {"n": 10, "estimator.by": 1}
    (table,) = regiv.tables(results, where=where, show=[metric], relative=True)
    base, own = (
        group[number].to_numpy()
        for _, group in results.where(where).replications().groupby("cell", sort=False)
    )
    resamples = rng.integers(500, size=(2000, 500))
    first, second = column(table, 0)
    assert (first.value, second.value) == pytest.approx((1, statistic(own, 0) / statistic(base, 0)))
    expected = np.std(statistic(own[resamples], 1) / statistic(base[resamples], 1))
    assert second.error == pytest.approx(expected, rel=tolerance)
    assert table.header[-1][1].startswith("relative ")


def test_a_ratio_across_samples_has_independent_errors_and_a_bias_has_no_ratio(results):
    settings = {
        "where": {"estimator.by": 1, "estimator.rows": 8},
        "columns": [],
        "show": ["l2", "beta1.bias"],
    }
    (plain,), (table,) = (
        regiv.tables(results, **settings),
        regiv.tables(results, **settings, relative=True, baseline={"n": 10}),
    )
    (small, large), ratio = column(plain, 0), column(table, 0)[1]
    assert ratio.value == pytest.approx(large.value / small.value)
    assert ratio.error == pytest.approx(
        ratio.value * np.hypot(small.error / small.value, large.error / large.value)
    )
    assert column(table, 1) == column(plain, 1)
    assert "ratios to those of n=10" in table.note


@pytest.mark.parametrize(
    "text",
    [
        "n,estimator,estimator.by,estimator.rows,metric,value,source\n10,shrunk,1,8,l2,0.125,A\n10,deep,,,l2,0.5,B\n",
        "n;estimator;estimator.by;estimator.rows;l2;source\r\n10;shrunk;1,0;8;0,125;A\r\n10;deep;;;0,5;B\r\n",
    ],
    ids=["long", "wide"],
)
def test_published_figures_stand_beside_ours_and_a_rival_gets_a_row(results, text, tmp_path):
    (path := tmp_path / "theirs.csv").write_text(text)
    (table,) = regiv.tables(results, published=path, show=["l2"], columns=[])
    frame = table.frame()
    assert list(frame["published L2"]) == ["", "0.125", "", "", "0.5", "", "", "", ""]
    assert list(frame.loc[4, ["estimator", "n", "L2"]]) == ["deep", "10", ""]
    assert "Published figures are from A; B." in table.note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("T,metric,value\n10,l2,1\n", "no cell has the setting T"),
        ("n,metric,value\n10,l3,1\n", "line 2: metric=l3"),
        ("n,l2\n10,0.1*\n", "l2 is '0.1\\*' in line 2"),
        ("n,bias\n10,0.1\n", "of which estimand"),
        ("n,l2\n10,0.1\n10,0.2\n", "line 3 gives a cell its second l2"),
    ],
)
def test_a_published_file_that_is_unclear_is_refused(results, text, message, tmp_path):
    (path := tmp_path / "theirs.csv").write_text(text)
    with pytest.raises(regiv.InputError, match=message):
        regiv.tables(results, published=path)


def test_the_estimand_and_the_baseline_are_named_in_full(results):
    (table,) = regiv.tables(results, where={"n": 10}, show=["beta1.bias", "beta1.rmse"])
    assert [name for _, name in table.header[-2:]] == ["bias, beta1", "RMSE, beta1"]
    differences = regiv.tables(results, baseline={"estimator.rows": 8})[-1]
    assert set(differences.frame()["baseline"]) == {"estimator.by=1, estimator.rows=8"}
    assert "r2" in differences.frame()
    assert "negative is better" not in differences.caption


def test_a_hidden_baseline_is_named_and_a_published_figure_stays_absolute(results, tmp_path):
    (path := tmp_path / "theirs.csv").write_text(",N,Estimator.by,l2\n0,10,0.5,0.25\n")
    (table,) = regiv.tables(
        results, relative=True, show=["l2"], where={"estimator.by": 0.5, "n": 10}, published=path
    )
    assert "ratios to those of estimator.by=1" in table.note
    assert [name for _, name in table.header[-3:]] == ["relative L2", "L2", "published L2"]


def test_the_default_baseline_is_one_method_in_whatever_order_they_were_run(tmp_path):
    for n, factors in [(10, [1, 0.5]), (20, [0.5, 1]), (10, [0.2])]:
        regiv.run(
            regiv.sweep(dgp=level, n=n, estimator=shrunk, **{"estimator.by": factors}),
            tmp_path,
            replications=3,
        )
    assert (
        len({cell.baseline.settings["estimator.by"] for cell in regiv.load(tmp_path).relative().cells}) == 1
    )


def test_results_show_as_their_tables(results):
    assert "Mean integrated squared error" in repr(results.where({"n": 10}))
    assert "<table" in results._repr_html_()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.1000001, "0.1000001"),
        (0.1 + 0.2, "0.3"),
        (1 / 3, "0.333333"),
        (int(1e30), "1e+30"),
        (10**7, "10000000"),
    ],
)
def test_a_setting_shows_as_it_was_typed(value, text):
    assert show(value) == text


def test_any_character_in_a_name_compiles(pdflatex, tmp_path):
    codes = [*range(0xA0, 0x180), *range(0x391, 0x3FF), *range(0x2010, 0x20B0), *range(0x2190, 0x2300)]
    text = "".join(map(chr, codes)) + "β̂ x̄ Кириллица 漢字 😀"
    frame = pd.DataFrame({"Γ ≥ Δ": [text[k : k + 6] for k in range(0, len(text), 6)], "− ∞": 1.0})
    latex = regiv.Table.from_frame(frame, "σ₁² ≈ π").latex()
    assert r"$\Gamma$ $\geq$ $\Delta$" in latex
    (path := tmp_path / "page.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{latex}\end{{document}}", "utf-8"
    )
    assert not [line for line in pdflatex(path) if not line.startswith("Overfull")]
