"""Plain functions and scikit-learn regressors as designs and estimators, and sweeps of their settings."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from helpers import counts
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LassoCV, LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import regiv

GRID = np.linspace(-1, 1, 9)
pytestmark = pytest.mark.usefixtures("no_drawing")


def bent(n, rng, bend=1.0, noise=0.5):
    z, e = rng.standard_normal((2, n))
    return regiv.Sample(z + bend * z**2 + noise * e, z), regiv.Truth(GRID, GRID + bend * GRID**2)


def polynomial(sample, request, degree=2):
    return np.polyval(np.polyfit(sample.z, sample.y, degree), request.grid)


@dataclass(frozen=True)
class Polynomial:
    degree: int = 2

    def fit(self, sample, request):
        return polynomial(sample, request, self.degree)


def l2(results):
    return results.summary().query("metric == 'l2'")


@pytest.mark.slow
def test_a_function_a_class_and_a_regressor_that_do_the_same_give_the_same(tmp_path):
    rivals = [polynomial, Polynomial(), make_pipeline(PolynomialFeatures(2), LinearRegression())]
    found = l2(regiv.run(regiv.sweep(dgp=bent, n=50, estimator=rivals), tmp_path, replications=20, jobs=1))
    assert list(found["estimator"].str.split(".").str[-1])[2] == "PolynomialFeatures + LinearRegression"
    assert list(found["dgp"]) == ["bent"] * 3
    np.testing.assert_allclose(found["value"], found["value"].iloc[0], rtol=1e-9)


def test_a_setting_gives_one_cell_however_it_is_given():
    by_partial = regiv.Cell(
        functools.partial(bent, bend=2.0), estimator=functools.partial(polynomial, degree=3)
    )
    (swept,) = regiv.sweep(dgp=bent, estimator=polynomial, **{"dgp.bend": 2, "estimator.degree": [3]})
    assert by_partial.manifest().id == swept.manifest().id
    assert swept.manifest().settings.items() >= {"dgp": "bent", "dgp.bend": 2, "dgp.noise": 0.5}.items()
    assert regiv.Cell(bent, estimator=polynomial).manifest().key != swept.manifest().key


def test_dotted_names_reach_options_and_classes_and_lapse_where_they_do_not_apply():
    settings = {"dgp.J": [1, 2], "estimator.degree": [1, 3], "tuning.alpha": 0.1}
    cells = regiv.sweep(dgp="sine", estimator=["cutoff", Polynomial()], tuning="fixed", **settings)
    assert [(cell.dgp.J, getattr(cell.estimator, "degree", None)) for cell in cells] == [
        (J, degree) for degrees in ([None], [1, 3]) for J in (1, 2) for degree in degrees
    ]
    assert {cell.tuning.alpha for cell in cells} == {0.1}
    (own,) = regiv.sweep(dgp="newey_powell", **{"operator.knots": 7})
    assert own.operator == regiv.Conditional(knots=7)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dgp.bent": 1}, "dgp.bent is not a setting of dgp=bent; did you mean bend"),
        ({"bend": [1, 2]}, '"dgp.bend"'),
        ({"dgp": functools.partial(bent, bnd=1)}, "did you mean bend"),
        ({"dgp": lambda n: None}, r"must take \(n, rng\)"),
        ({"dgp": lambda n, rng, scale: None}, "needs a value for dgp.scale"),
        ({"estimator": lambda sample, degree=1: None}, r"must take \(sample, request\)"),
        ({"estimator": Ridge(), "estimator.alpah": 1}, "did you mean alpha"),
    ],
)
def test_a_mistake_in_a_function_or_a_setting_is_named(settings, message):
    with pytest.raises(regiv.InputError, match=message):
        regiv.sweep(**{"dgp": bent} | settings)


@pytest.mark.slow
def test_a_regressor_is_named_by_what_differs_and_is_repeatable_without_a_seed(tmp_path):
    forest = RandomForestRegressor(n_estimators=3).fit(GRID[:, None], GRID)
    cells = regiv.sweep(
        dgp=bent, n=40, estimator=[forest, Ridge(alpha=2)], **{"estimator.max_depth": [None, 2]}
    )
    one, two = (regiv.run(cells, tmp_path / str(jobs), replications=8, jobs=jobs) for jobs in (1, 2))
    assert list(l2(one)["estimator"]) == ["RandomForestRegressor(n_estimators=3)"] * 2 + ["Ridge(alpha=2)"]
    pd.testing.assert_frame_equal(one.summary(), two.summary())
    assert all(manifest.repeatable for manifest in one.manifests)
    assert l2(one)["value"].nunique() == 3


def test_a_regressor_takes_weights_and_controls_and_gives_coefficients(rng):
    def design(n, rng):
        z, x, weights = rng.standard_normal((n, 3)), 2 + rng.standard_normal(n), rng.random(n)
        sample = regiv.Sample(z.sum(axis=1) + x + rng.standard_normal(n), z, controls=x, weights=weights)
        return sample, regiv.Truth(functionals={"beta": np.ones(3)})

    cell = regiv.Cell(design, 60, estimator=LinearRegression())
    sample = regiv.sample(cell)
    columns = np.column_stack([sample.z, sample.controls, np.ones(60)]) * np.sqrt(sample.weights)[:, None]
    expected = np.linalg.lstsq(columns, sample.y * np.sqrt(sample.weights))[0][:3]
    np.testing.assert_allclose(regiv.replay(cell, 0)["functional:beta:estimate"], expected)
    with pytest.raises(regiv.InputError, match="is not linear in z"):
        regiv.replay(regiv.Cell(design, 60, estimator=RandomForestRegressor(3)), 0)


def test_a_fit_takes_a_function_and_a_regressor(rng):
    sample, _ = bent(80, rng)
    rivals = (polynomial, make_pipeline(PolynomialFeatures(2), LinearRegression()))
    first, second = (regiv.fit(sample.y, sample.z, estimator=own) for own in rivals)
    np.testing.assert_allclose(first.curve["estimate"], second.curve["estimate"], atol=1e-9)
    assert "polynomial" in first.summary()
    assert "LinearRegression" in second.summary()


SOURCE = """
    import numpy as np
    import regiv

    def line(n, rng, slope=1.0):
        z, e = rng.standard_normal((2, n))
        return regiv.Sample(slope * z + e, z), regiv.Truth([0.0, 0.5], [0, slope / 2])

    def factory(slope):
        return lambda n, rng: line(n, rng, slope)

    def shrunk(sample, request, *, by):
        return request.grid * (sample.z @ sample.y) / (sample.z @ sample.z) * by
"""


@pytest.mark.slow
def test_functions_from_yaml_resume_and_recompute_only_where_their_code_changed(cli):
    cli.write("mine.py", SOURCE)
    cli.write("conf/dgp/line.yaml", "_target_: mine.line\n")
    cli.write("conf/dgp/made.yaml", "_target_: mine.factory\nslope: 3\n")
    cli.write("conf/estimator/shrunk.yaml", "_target_: mine.shrunk\nby: 0.5\n")
    command = "run -m dgp=line,made dgp.slope=2 estimator=shrunk,linear_iv n=30 jobs=1 replications="
    assert counts(cli(command + "5").out) == (20, 0)
    assert counts(cli(command + "6").out) == (4, 20)
    assert cli("verify results/run").status == 0
    assert "dgp.slope=1.0" in cli("list dgp").out
    assert "dgp.rng" not in cli("list dgp").out
    cli.write("mine.py", SOURCE.replace("* by", "* by * 1.1"))
    assert counts(cli(command + "6").out) == (12, 12)
    assert "did you mean dgp.slope" in cli.refuses("run dgp=line dgp.slop=2")


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (lambda n, rng: bent(n, rng)[0], "gives no truth"),
        (lambda n, rng: bent(n, rng)[::-1], "returned Truth, Sample"),
        (lambda n, rng: 1 / 0, r"sample\(\) raised ZeroDivisionError.*, line \d+"),
    ],
    ids=["no truth", "order", "raises"],
)
def test_a_design_without_a_truth_is_refused_with_the_cause(design, message, tmp_path):
    with pytest.raises(regiv.InputError, match=message):
        regiv.run(regiv.Cell(design, 20), tmp_path, jobs=1)


def sparse(n, rng):
    z, beta = np.column_stack([np.ones(n), rng.standard_normal((n, 7))]), np.array([4, 3, 0, 0, 2, 0, 0, 0])
    sample = regiv.Sample(z @ beta + rng.standard_normal(n), z, weights=1 + rng.random(n))
    return sample, regiv.Truth(functionals={"beta": beta})


@pytest.mark.slow
def test_a_lassos_zeros_stay_exact_and_its_intercept_and_alpha_are_kept():
    cell = regiv.Cell(sparse, 40, estimator=LassoCV(alphas=[0.3, 0.4], cv=2))
    for replication in range(12):
        sample, row = regiv.sample(cell, replication), regiv.replay(cell, replication)
        own = LassoCV(alphas=[0.3, 0.4], cv=2).fit(sample.z, sample.y, sample.relative_weights)
        np.testing.assert_allclose(
            row["functional:beta:estimate"], [own.intercept_, *own.coef_[1:]], rtol=1e-8
        )
        assert row["alpha"] == own.alpha_


def test_a_search_over_a_pipeline_takes_weights():
    search = GridSearchCV(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [0.1, 1]}, cv=2)
    row = regiv.replay(regiv.Cell(sparse, 200, estimator=search), 0)
    np.testing.assert_allclose(row["functional:beta:estimate"], [4, 3, 0, 0, 2, 0, 0, 0], atol=0.3)


def test_a_swept_parameter_is_not_in_a_regressors_name():
    pipeline = make_pipeline(PolynomialFeatures(3), Ridge(2))
    settings = {"estimator.polynomialfeatures__degree": 5, "estimator.ridge": [Ridge(7), LinearRegression()]}
    names = [cell.names["estimator"] for cell in regiv.sweep(dgp=bent, estimator=pipeline, **settings)]
    assert names == ["PolynomialFeatures + Ridge(alpha=7)", "PolynomialFeatures + LinearRegression"]


@pytest.mark.slow
def test_an_experiment_has_several_metrics_and_sweeps_a_pipeline_from_yaml(cli):
    cli.write("mine.py", SOURCE + "\n    def end(curve, truth):\n        return curve[-1]\n")
    cli.write("conf/dgp/line.yaml", "_target_: mine.line\n")
    cli.write(
        "conf/estimator/pipe.yaml",
        "_target_: sklearn.pipeline.Pipeline\nsteps: [[ridge, {_target_: sklearn.linear_model.Ridge}]]\n",
    )
    for name in ("first", "second"):
        cli.write(f"conf/metric/{name}.yaml", "_target_: mine.end\n")
    head = "# @package _global_\ndefaults:\n  - override /dgp: line\n"
    cli.write("conf/experiment/listed.yaml", head + "  - override /metric: [first, second]\n")
    assert "metrics: [first, second]" in cli.refuses("run experiment=listed")
    cli.write("conf/experiment/both.yaml", head + "metrics: [first, second]\n")
    assert (
        cli("run -m experiment=both estimator=pipe estimator.ridge__alpha=0,1e9 replications=3").status == 0
    )
    summary = pd.read_csv("results/both/summary.csv").query("metric in ['first', 'second']")
    np.testing.assert_allclose(summary["value"], [0.5, 0.5, 0, 0], atol=0.15)


@pytest.mark.slow
def test_a_report_tells_apart_cells_from_before_and_after_a_design_changed(cli):
    cli.design()
    assert cli("run -m dgp=mine estimator=linear_iv,tikhonov n=40 replications=3 bands=false").status == 0
    cli.design("return regiv.Sample(y=z + 2 * u, z=z, w=w)")
    assert cli("run dgp=mine estimator=linear_iv n=40 replications=3 bands=false").status == 0
    assert "before their design changed" in cli("report results/run").err
    table = pd.read_csv("results/run/table.csv")
    assert dict(zip(table["estimator"], table["design_version"], strict=True)) == {
        "linear_iv": 2,
        "tikhonov": 1,
    }
