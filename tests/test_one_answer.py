"""A study and `regiv.fit` give one answer, and no setting is ignored."""

from dataclasses import dataclass

import numpy as np
import pytest
from helpers import Normal, measures
from pandas.testing import assert_frame_equal

import regiv

pytestmark = pytest.mark.usefixtures("no_drawing")


@dataclass(frozen=True)
class Five:
    with_band: bool = True

    def fit(self, sample, request):
        five = np.full(len(request.grid), 5.0)
        return regiv.Estimate(five, bands={"uniform": (five - 0.1, five + 0.1)}) if self.with_band else five


def test_a_users_estimator_shows_its_own_band_or_none(rng):
    sample = regiv.NeweyPowell().sample(200, rng)
    banded, bare = (regiv.fit(sample.y, sample.z, sample.w, estimator=Five(band)) for band in (True, False))
    np.testing.assert_allclose(
        banded.curve[["lower", "estimate", "upper"]].drop_duplicates(), [[4.9, 5, 5.1]]
    )
    assert list(bare.curve) == ["z", "estimate"]
    assert "gives no uniform band" in bare.summary()
    for result in (banded, bare):
        assert np.isnan(result.alpha)
        assert "alpha" not in result.summary()
        assert "the estimator's own" in result.summary()
        np.testing.assert_array_equal(result.predict([1, np.nan, 0]), [5, np.nan, 5])
        assert len(result.plot().axes) == 2


@pytest.mark.parametrize("estimator", ["guided", "tikhonov", "cutoff", "linear_iv"])
def test_a_study_and_a_fit_agree(estimator):
    cell = regiv.Cell(
        regiv.NeweyPowell(cluster_size=5, within=0.3), estimator=estimator, bands=True, level=0.9
    )
    row, sample, grid = regiv.replay(cell, 3), regiv.sample(cell, 3), cell.dgp.truth().grid
    result = regiv.fit(
        sample.y, sample.z, sample.w, cluster=sample.cluster, estimator=estimator, level=0.9, at=grid
    )
    np.testing.assert_allclose(result.curve["estimate"], row["curve"], atol=1e-10)
    np.testing.assert_allclose(result.curve["pointwise_upper"], row["band:pointwise:curve:pointwise:upper"])
    stored = [row[f"functional:average_derivative:{part}"] for part in ("estimate", "lower", "upper", "se")]
    np.testing.assert_allclose(result.effects.iloc[0, 1:].to_numpy(float), stored)


def test_a_whole_spectral_estimator_follows_the_cells_level():
    def band(estimator):
        row = regiv.replay(regiv.Cell(regiv.NeweyPowell(), estimator=estimator, level=0.5), 0)
        return row["band:uniform:curve:uniform:upper"]

    np.testing.assert_array_equal(
        band(regiv.Spectral(regiv.Conditional(), bands=True)), band(regiv.Tikhonov())
    )


@pytest.mark.parametrize("interval", [regiv.PlugIn(), regiv.RankCutoff(), regiv.BiasAware(1.5)], ids=str)
def test_the_estimate_is_the_one_that_its_interval_is_built_on(interval, tmp_path):
    cell = regiv.Cell(regiv.BrownianBridge(points=22, m0=0.02), interval=interval)
    rows = regiv.run(cell, tmp_path, replications=20, jobs=1).replications()
    np.testing.assert_allclose(rows["mu"], (rows["mu.lower"] + rows["mu.upper"]) / 2)


@dataclass(frozen=True)
class Passing:
    inner: object

    def features(self, sample, grid):
        return self.inner.features(sample, grid)


@pytest.mark.parametrize(
    ("design", "operator"),
    [
        (regiv.DiscreteInstrument(), regiv.Conditional()),
        (regiv.Sine(), regiv.Density()),
        (regiv.BrownianBridge(points=22), regiv.Covariance()),
    ],
)
def test_an_operator_that_passes_calls_on_gives_the_same_results(design, operator, tmp_path):
    plain, passed = (
        regiv.run(regiv.Cell(design, 200, operator=o), tmp_path, replications=5).summary()
        for o in (operator, Passing(operator))
    )
    assert_frame_equal(
        *(frame[["estimand", "metric", "value"]] for frame in (plain, passed)), check_exact=True
    )
    sample = regiv.sample(regiv.Cell(design, 200))
    fits = (regiv.fit(sample.y, sample.z, sample.w, operator=o) for o in (operator, Passing(operator)))
    assert_frame_equal(*(result.curve for result in fits))


@pytest.mark.parametrize(
    ("settings", "has", "lacks"),
    [
        ("interval=none", "uniform_coverage", "coverage"),
        ("bands=false interval=plug_in", "coverage", "uniform_coverage"),
        ("estimator=linear_iv", "coverage", "uniform_coverage"),
        ("estimator=linear_iv bands=true interval=none", "uniform_coverage", "coverage"),
        ("estimator=linear_iv band=plug_in", "uniform_coverage", "at_edge"),
        ("-m estimator=linear_iv,tikhonov lipschitz=3", "set_coverage", "l2_identified"),
    ],
)
def test_settings_of_inference_are_obeyed(settings, has, lacks, cli):
    assert cli(f"run dgp=newey_powell n=100 replications=2 {settings}").status == 0
    metrics = set(regiv.load("results/run").summary()["metric"])
    assert has in metrics
    assert lacks not in metrics


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("estimator=linear_iv bands=true lipschitz=3", "lipschitz= would have no effect"),
        ("estimator=linear_iv tuning=fixed tuning.alpha=1", "tuning= would have no effect"),
        ("estimator=linear_iv operator.knots=9", "operator= would have no effect"),
        ("interval=bootstrap", "interval= would have no effect"),
        ("interval=rank_cutoff", "is for integrals of phi under operator=covariance or density"),
        ("dgp=sine interval=plug_in", "the design has no functional"),
        ("band=plug_in bands=false", "band= would have no effect"),
    ],
)
def test_a_setting_that_no_cell_can_obey_is_refused(settings, message, cli):
    assert message in cli.refuses(f"run dgp=newey_powell n=100 replications=2 {settings}")


def test_python_refuses_the_same(tmp_path, rng):
    sample = regiv.NeweyPowell().sample(50, rng)
    with pytest.raises(regiv.InputError, match="bands= would have no effect"):
        regiv.run(regiv.Cell(Normal(), estimator=Five(), bands=True), tmp_path)
    with pytest.raises(regiv.InputError, match="tuning= would have no effect"):
        regiv.fit(sample.y, sample.z, sample.w, estimator="linear_iv", tuning="loo")


@dataclass(frozen=True)
class Reports:
    name: str

    def fit(self, sample, request):
        curve = np.ones(3)
        return regiv.Estimate(curve, bands={"boot": regiv.Band(curve, curve)}, statistics={self.name: 7})


@pytest.mark.parametrize("name", ["l2", "linf_identified", "alpha", "boot_coverage", "level"])
def test_a_statistic_cannot_replace_a_built_in_measure(name, tmp_path):
    with pytest.raises(regiv.InputError, match=f"statistic {name} has the name of a built-in"):
        regiv.run(regiv.Cell(Normal(), estimator=Reports(name)), tmp_path, replications=2)


@pytest.mark.parametrize("name", ["l2", "boot_width", "steps"])
def test_nor_can_a_metric(name, tmp_path):
    with pytest.raises(regiv.InputError, match=f"metric={name} has the name of a built-in"):
        regiv.run(
            regiv.Cell(Normal(), estimator=Reports("steps")),
            tmp_path,
            replications=2,
            metrics={name: lambda *_: 0},
        )


class OneBandManyNames:
    def fit(self, sample, request):
        ends = np.array([0, 0, 2]), np.array([2, 2, 3])
        bands = {name: regiv.Band(*ends) for name in ("boot_pointwise", "pointwise_boot", "boot")}
        bands["a:b"] = regiv.Band(*ends, kind="pointwise")
        bands["not_pointwise"] = regiv.Band(*ends, kind="uniform")
        return regiv.Estimate(np.ones(3), bands=bands)


def test_a_band_says_what_kind_it_is_and_is_in_the_table(tmp_path):
    results = regiv.run(regiv.Cell(Normal(), estimator=OneBandManyNames()), tmp_path, replications=2)
    expected = {"boot_pointwise": 2 / 3, "pointwise_boot": 2 / 3, "a:b": 2 / 3, "boot": 0, "not_pointwise": 0}
    (table,) = (table for table in regiv.tables(results) if table.caption.startswith("Confidence bands"))
    for name, coverage in expected.items():
        assert measures(results).loc[f"{name}_coverage", "value"] == pytest.approx(coverage)
        assert {f"{name} coverage", f"{name} width"} <= set(table.frame())


@dataclass(frozen=True)
class OnAGrid:
    start: float
    quadrature: str

    def sample(self, n, rng):
        z = rng.standard_normal((n, 5))
        return regiv.Sample(y=z.sum(axis=1) if self.quadrature == "sum" else np.trapezoid(z), z=z)

    def truth(self):
        ones = np.ones(5)
        return regiv.Truth(
            self.start + np.arange(5), ones, functionals={"total": ones}, quadrature=self.quadrature
        )


@pytest.mark.parametrize("start", [0, 0.5])
@pytest.mark.parametrize(("quadrature", "total"), [("sum", 5), ("trapezoid", 4)])
def test_a_design_says_whether_its_grid_is_summed_or_integrated(start, quadrature, total, tmp_path):
    cell = regiv.Cell(OnAGrid(start, quadrature), 50, tuning=regiv.Fixed(1e-10))
    regiv.run(cell, tmp_path, replications=3)
    results = regiv.load(tmp_path)
    assert measures(results).loc["l2", "value"] < 1e-12
    assert measures(results, "total").loc[["mean", "bias"], "value"].tolist() == pytest.approx(
        [total, 0], abs=1e-6
    )
    assert regiv.check(cell)[-1] == "y - <z, phi> is uncorrelated with w"
    sample = regiv.sample(cell)
    result = regiv.fit(
        sample.y, sample.z, grid=cell.dgp.truth().grid, quadrature=quadrature, tuning=cell.tuning
    )
    np.testing.assert_allclose(result.curve["estimate"], 1, atol=1e-6)
