"""One specification serves a study and a fit, so a study can simulate whatever a fit reports."""

import inspect
import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from helpers import Location, measures

import regiv
from regiv.pipeline.specification import OF_A_FIT, SETTINGS

pytestmark = pytest.mark.usefixtures("no_drawing")


@dataclass(frozen=True)
class TwoInstruments:
    """phi is a sine, with a weight function too."""

    def sample(self, n, rng):
        first, second, v, e = rng.standard_normal((4, n))
        z = 0.6 * (first + second) + 0.5 * v
        return regiv.Sample(np.sin(z) + 0.3 * (v + e), z, np.column_stack([first, second]))

    def truth(self):
        grid = np.linspace(-1.5, 1.5, 31)
        return regiv.Truth(grid, np.sin(grid), functionals={"area": np.ones(31)})


@dataclass(frozen=True)
class OnTheRangeOfAFit(TwoInstruments):
    """A study judges a shape on the design's grid, and a fit between the 1% and 99% quantiles of z."""

    def truth(self):
        grid = np.linspace(-2.2, 2.2, 45)
        return regiv.Truth(grid, np.sin(grid))


@dataclass(frozen=True)
class Cubic:
    def fit(self, sample, request):
        curve = np.polynomial.Polynomial.fit(sample.z, sample.y, 3)(request.grid) + request.rng.random()
        sample.y[:] = 0
        return curve


@pytest.mark.parametrize("shape", [None, "increasing", "decreasing", "concave"])
@pytest.mark.parametrize("estimator", [None, "cutoff", "series", "linear_iv"])
def test_a_study_gives_the_shape_contrast_and_tests_of_a_fit(estimator, shape):
    shared = {"estimator": estimator, "shape": shape, "contrast": [-0.55, 1], "level": 0.9}
    design = OnTheRangeOfAFit() if shape == "concave" else TwoInstruments()
    cell = regiv.Cell(design, 300, **shared, bands=True, tests=True)
    row, sample = regiv.replay(cell, 2), regiv.sample(cell, 2)
    fit = regiv.fit(sample.y, sample.z, sample.w, **shared, at=cell.dgp.truth().grid)
    np.testing.assert_allclose(row["curve"], fit.curve["estimate"], atol=1e-9)
    contrast = [row[f"functional:contrast:{part}"] for part in ("estimate", "lower", "upper", "se")]
    np.testing.assert_allclose(contrast, fit.effects.set_index("name").loc["phi(1) - phi(-0.55)"])
    np.testing.assert_allclose(contrast, fit.contrast(-0.55, 1))
    p_values = fit.diagnostics.set_index("name")["p_value"]
    np.testing.assert_allclose([row[f"test:{name}:p_value"] for name in p_values.index], p_values)
    if shape == "increasing":
        assert row["functional:area:estimate"] == pytest.approx(np.trapezoid(row["curve"], dx=0.1), abs=1e-9)
        assert pickle.loads(pickle.dumps(fit)).contrast(0, 1).equals(fit.contrast(0, 1))


def test_a_users_estimator_is_asked_again_with_the_same_data_and_random_numbers():
    plain = regiv.replay(regiv.Cell(TwoInstruments(), estimator=Cubic(), contrast=[-1, 1], tests=True), 0)
    assert plain["functional:contrast:estimate"] == pytest.approx(plain["curve"][25] - plain["curve"][5])
    built_in = regiv.replay(regiv.Cell(TwoInstruments(), tests=True), 0)
    assert plain["test:exogeneity:p_value"] == built_in["test:exogeneity:p_value"]
    shaped = regiv.replay(regiv.Cell(TwoInstruments(), estimator=Cubic(), shape="increasing"), 0)
    assert np.diff(shaped["curve"]).min() > -1e-9
    assert shaped["curve"].mean() == pytest.approx(plain["curve"].mean(), abs=0.05)


@pytest.mark.slow
def test_the_command_line_reports_them_against_the_true_contrast(cli):
    command = (
        "run -m dgp=stress dgp.shape=sine estimator=guided shape=null,increasing contrast=[-0.5,1] tests=true"
    )
    assert cli(f"{command} n=200 replications=4").status == 0
    summary = pd.read_csv("results/run/summary.csv").set_index(["estimand", "metric"])["value"].sort_index()
    true = summary["contrast", "mean"].to_numpy() - summary["contrast", "bias"].to_numpy()
    np.testing.assert_allclose(true, [1.5 * (np.sin(1) + np.sin(0.5))] * 2, atol=1e-5)
    assert len(summary["linearity", "rejection_rate"]) == 2
    assert len(summary[[("curve", "shape_rejection_rate")]]) == 1
    assert cli("verify results/run").status == 0
    study = regiv.experiment(None, dgp="stress", contrast=[-0.5, 1], n=[200, 300])
    assert [cell.contrast for cell in study.cells] == [(-0.5, 1)] * 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            "dgp=stress contrast=[0,2]",
            "2 lies outside the design's grid; the nearest point of the grid is 1.6",
        ),
        ("dgp=stress dgp.shape=abs contrast=[0.03,0.8]", "too coarse"),
        ("dgp=stress contrast=[0,1,2]", "expected two points"),
        ("dgp=stress contrast=[[0,1],[1,1]]", "needs 1 value"),
        ("dgp=stress shape=rising", "expected one of"),
        ("dgp=stress model=linear", "use estimator=linear_iv alone"),
        ("dgp=stress model=nonparametric operator=covariance", "does not estimate model=nonparametric"),
        ("dgp=brownian_bridge model=nonparametric", "takes up to ten regressors"),
        ("dgp=brownian_bridge shape=convex", "shape= would have no effect"),
        ("dgp=brownian_bridge contrast=[0,1]", "contrast= would have no effect"),
        ("dgp=brownian_bridge tests=true", "z has too many columns, or too alike"),
    ],
)
def test_what_cannot_be_simulated_is_refused(settings, message, cli):
    assert message in cli.refuses(f"run n=100 replications=2 {settings}")


class Slope(TwoInstruments):
    def truth(self):
        return regiv.Truth(functionals={"beta": 0.6})


def test_a_study_with_no_curve_has_the_tests_and_any_model(tmp_path):
    cells = regiv.sweep(dgp=Slope(), n=200, estimator="linear_iv", model=[None, "linear"], tests=True)
    rows = regiv.run(cells, tmp_path, replications=3).replications()
    for column in ("beta", "beta.upper", "overidentification.p_value", "wald.p_value"):
        np.testing.assert_allclose(rows[column][:3], rows[column][3:])
    with pytest.raises(regiv.InputError, match="the design has no curve"):
        regiv.run(regiv.Cell(Location(), estimator="linear_iv", shape="convex"), tmp_path)


@pytest.mark.parametrize("regressors", [1, 2, 9])
def test_the_model_is_the_one_that_is_named_whatever_the_count_of_columns(regressors, rng):
    w = rng.standard_normal((60, regressors))
    z = w + 0.3 * rng.standard_normal((60, regressors))
    y = z.sum(axis=1) + rng.standard_normal(60)
    centred = w - w.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ z, centred.T @ y)
    linear = regiv.fit(y, z, w, model="linear")
    np.testing.assert_allclose(linear.effects["estimate"], slopes)
    assert linear.effects["name"].str.startswith("coefficient of").all()
    functional = regiv.fit(y, z, w, model="functional", tuning=regiv.Fixed(1e-12))
    np.testing.assert_allclose(functional.curve["estimate"], slopes, rtol=1e-6)
    for fit in (linear, functional, regiv.fit(y, z, w, operator="covariance")):
        np.testing.assert_allclose(np.diff(fit.predict(z[:2])), np.diff(z[:2] @ fit.curve["estimate"]))
        assert fit.summary()
        assert fit.table().latex()
        assert fit.plot().axes


@pytest.mark.slow
def test_the_command_takes_a_model(cli):
    cli("sample dgp=newey_powell n=100 out=sample.csv")
    assert "coefficient of z" in cli("fit sample.csv y=y z=z w=w model=linear").out
    assert cli("fit sample.csv y=y z=z w=w model=functional operator.standardise=true").status == 0
    assert "is for model=nonparametric" in cli.refuses(
        "fit sample.csv y=y z=z w=w model=linear estimator=guided"
    )


def test_the_automatic_interval_is_the_bootstrap_where_that_applies(cli):
    cli("run dgp=brownian_bridge dgp.points=22 n=50 interval.draws=199 replications=2")
    results = regiv.load("results/run")
    settings = results.manifests[0].settings
    assert (settings["interval"], settings["interval.draws"]) == ("bootstrap", 199)
    assert "coverage" in measures(results, "mu").index
    assert cli("run dgp=newey_powell n=50 interval=auto replications=2").status == 0
    with pytest.raises(regiv.InputError, match="interval= would have no effect"):
        regiv.run(regiv.Cell("newey_powell", interval="bootstrap"), "out")


def test_each_setting_is_a_keyword_and_is_in_every_help(cli):
    parameters = inspect.signature(regiv.Cell).parameters
    assert all(parameters[name].kind is inspect.Parameter.KEYWORD_ONLY for name in SETTINGS)
    for command, names, documented in [("run", SETTINGS, regiv.Cell), ("fit", OF_A_FIT, regiv.fit)]:
        text = cli(f"{command} --help").out
        assert all(f"  {name}=" in text and f" {name}=" in documented.__doc__ for name in names)
    with pytest.raises(regiv.InputError, match="did you mean level"):
        regiv.fit([1, 2], [1, 2], levle=0.9)


class OnItsGrid:
    """Like a discretised integral equation, its curve depends on the grid's spacing."""

    def fit(self, sample, request):
        return np.sin(request.grid) * len(request.grid) / 31


@pytest.mark.parametrize("points", [[-1, 0.5], [-0.95, 0.52]])
def test_the_contrast_of_an_estimator_that_depends_on_its_grid_is_that_of_its_curve(points):
    row = regiv.replay(regiv.Cell(TwoInstruments(), estimator=OnItsGrid(), contrast=points), 0)
    assert row["functional:contrast:estimate"] == pytest.approx(np.diff(np.sin(points))[0], abs=2e-3)


class WithNamesOfRegiv:
    def fit(self, sample, request):
        return regiv.Estimate(request.grid, functionals={"contrast": 99}, p_values={"exogeneity": 0.5})


@pytest.mark.parametrize("setting", [{"tests": True}, {"contrast": [0, 1]}])
def test_no_setting_replaces_what_an_estimator_returns(setting):
    with pytest.raises(ValueError, match="which the estimator also returns"):
        regiv.replay(regiv.Cell(TwoInstruments(), estimator=WithNamesOfRegiv(), **setting), 0)


def test_a_linear_model_of_many_regressors_has_its_tests_under_any_estimator(rng):
    w = rng.standard_normal((400, 10))
    z = w[:, :9] + rng.standard_normal((400, 9))
    y = z.sum(axis=1) + rng.standard_normal(400)
    usual, filtered = (regiv.fit(y, z, w, model="linear", estimator=name) for name in (None, "tikhonov"))
    assert usual.diagnostics["p_value"].notna().sum() == 11
    pd.testing.assert_frame_equal(filtered.diagnostics, usual.diagnostics)


def test_tables_name_the_shape_and_the_contrast(cli, tmp_path):
    study = ["dgp=sine", "n=100", "replications=3", "contrast=[0.2,0.5]"]
    cli("run", *study, "shape=increasing", "out=one")
    assert r"shape=increasing, contrast=\[0.2, 0.5\]" in (tmp_path / "one/table.md").read_text()
    cli("run", "-m", *study, "shape=null,increasing", "out=two")
    assert "| none " in (tmp_path / "two/table.md").read_text()
