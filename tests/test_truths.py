"""Random truths, vectors, functions of many regressors and extra data, against sums worked out by hand."""

import itertools

import numpy as np
import pytest
from helpers import assert_rate, measures

import regiv
from regiv.reporting.plots.curves import slices

GRID = np.linspace(0, 1, 11)
CUBE = np.array(list(itertools.product(np.linspace(-1, 1, 5), [0.0, 1, 2], [-1.0, 1])))
pytestmark = pytest.mark.slow


def random_line(n, rng):
    slope, z = 10 * rng.standard_normal(), rng.standard_normal(n)
    sample = regiv.Sample(slope * z + rng.standard_normal(n), z, extra={"slope": slope})
    functionals = {"slope": slope, "area": np.ones(11)}
    return sample, regiv.Truth(GRID, slope * GRID, functionals=functionals)


def through_the_origin(sample, request, bias=0.0):
    slope, se = sample.z @ sample.y / (sample.z @ sample.z) + bias, (sample.z @ sample.z) ** -0.5
    curve, half = slope * request.grid, 1.96 * se
    return regiv.Estimate(
        curve,
        functionals={"slope": slope},
        intervals={"slope": regiv.Interval(slope - half, slope + half, se)},
        bands={"uniform": regiv.Band(curve - half * request.grid, curve + half * request.grid)},
    )


def test_each_replication_is_measured_against_its_own_truth(tmp_path):
    cell = regiv.Cell(random_line, 50, estimator=through_the_origin, contrast=[0.2, 0.6])
    results = regiv.run(cell, tmp_path, replications=400, jobs=1)
    rows = results.replications()
    assert [regiv.sample(cell, k).extra["slope"] for k in (0, 7)] == list(rows["slope.true"][[0, 7]])
    errors, slope = rows["slope"] - rows["slope.true"], measures(results, "slope")["value"]
    np.testing.assert_allclose(rows["l2"], errors**2 * np.trapezoid(GRID**2, GRID))
    assert [slope["bias"], slope["empirical_se"]] == pytest.approx([errors.mean(), errors.std()])
    assert measures(results, "area").loc["rmse", "value"] == pytest.approx(slope["rmse"] / 2)
    assert measures(results, "contrast").loc["rmse", "value"] == pytest.approx(0.4 * slope["rmse"])
    assert_rate(slope["coverage"], 0.95, 400)
    assert measures(results).loc["uniform_coverage", "value"] == slope["coverage"]
    assert abs(slope["model_se_error"]) < 15
    spread = results.cells[0].spread
    assert spread.upper[-1] - spread.mean_truth[-1] == pytest.approx(np.quantile(errors, 0.95))
    assert [verdict.agrees for verdict in regiv.verify(tmp_path, [cell])] == [True]
    regiv.report(regiv.load(tmp_path), tmp_path)
    assert regiv.load(tmp_path).summary().equals(results.summary())


def test_squared_bias_and_variance_add_up_and_have_the_jackknifes_errors(tmp_path):
    cell = regiv.sweep(dgp=random_line, n=50, estimator=through_the_origin, **{"estimator.bias": 0.2})
    results = regiv.run(cell, tmp_path, replications=300, jobs=1)
    rows, found = results.replications(), measures(results)
    errors, scale = (rows["slope"] - rows["slope.true"]).to_numpy(), np.trapezoid(GRID**2, GRID)
    for name, statistic in [("squared_bias", lambda e: e.mean() ** 2), ("variance", np.var)]:
        left_out = [scale * statistic(np.delete(errors, k)) for k in range(300)]
        assert found.loc[name, "value"] == pytest.approx(scale * statistic(errors))
        assert found.loc[name, "mcse"] == pytest.approx(np.sqrt(299) * np.std(left_out), rel=0.02)
    assert found.loc[["squared_bias", "variance"], "value"].sum() == pytest.approx(found.loc["l2", "value"])


def growing(n, rng):
    beta, z = rng.standard_normal(n // 20), rng.standard_normal((n, n // 20))
    return regiv.Sample(z @ beta + rng.standard_normal(n), z), regiv.Truth(functionals={"beta": beta})


def least_squares(sample, request):
    z = np.column_stack([sample.z, np.ones(sample.n)])
    return regiv.Estimate(functionals={"beta": np.linalg.lstsq(z, sample.y)[0][:-1]})


def test_a_vector_has_its_entries_and_a_joint_error(tmp_path):
    cells = regiv.sweep(dgp=growing, n=[40, 100], estimator=[least_squares, "linear_iv"])
    results = regiv.run(cells, tmp_path, replications=300, jobs=1)
    summary = results.summary().set_index(["n", "estimator", "estimand", "metric"]).sort_index()
    for n, count in [(40, 2), (100, 5)]:
        own, built_in = summary.loc[n, "least_squares"], summary.loc[n, "linear_iv"]
        value, error = own.loc[("beta", "mse"), ["value", "mcse"]]
        assert value == pytest.approx(count / (n - count - 2), abs=3.5 * error)
        assert value == pytest.approx(sum(own["value"][f"beta[{k}]", "mse"] for k in range(count)))
        assert value == pytest.approx(own["value"]["beta", "squared_bias"] + own["value"]["beta", "variance"])
        assert built_in["value"]["beta", "mse"] == pytest.approx(value)
        assert 0.9 < built_in["value"]["beta", "coverage"] < 0.97
    assert [table.name for table in regiv.tables(results)] == [
        "growing-beta",
        "growing-tests",
        "growing-differences",
    ]
    regiv.report(results, tmp_path, plot={"kind": "box", "x": "n"})


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (lambda rng: regiv.Truth(np.sort(rng.random(4)), np.zeros(4)), "grid changes"),
        (lambda rng: regiv.Truth(functionals={"b": np.ones(rng.integers(1, 99))}), "changes its length"),
        (lambda rng: regiv.Truth(GRID, GRID, functionals={"b": rng.random(11)}), "weight function"),
    ],
    ids=["grid", "length", "weights"],
)
def test_what_is_estimated_may_not_change_between_replications(truth, message, tmp_path):
    def design(n, rng):
        return regiv.Sample(rng.random(n)), truth(rng)

    with pytest.raises(regiv.InputError, match=message):
        regiv.run(regiv.Cell(design, 9, estimator=lambda sample, request: regiv.Estimate()), tmp_path, jobs=1)


def test_an_estimate_of_the_wrong_length_is_refused(tmp_path):
    def with_the_intercept(sample, request):
        return regiv.Estimate(functionals={"beta": np.zeros(3)})

    with pytest.raises(regiv.InputError, match=r"has shape \(3,\); expected \(2,\)"):
        regiv.run(regiv.Cell(growing, 40, estimator=with_the_intercept), tmp_path, jobs=1)


def plane(n, rng):
    z = rng.standard_normal((n, 3))
    return regiv.Sample(z @ [1, 2, 3] + rng.standard_normal(n), z), regiv.Truth(CUBE, CUBE @ [1, 2, 3])


def test_a_function_of_three_regressors_is_scored_and_drawn_in_slices(tmp_path):
    cell = regiv.Cell(plane, 60, estimator="linear_iv")
    results, sample = regiv.run(cell, tmp_path, replications=10, jobs=1), regiv.sample(cell, 3)
    *slopes, level = np.linalg.lstsq(np.column_stack([sample.z, np.ones(60)]), sample.y)[0]
    expected = np.mean((CUBE @ slopes + level - CUBE @ [1, 2, 3]) ** 2)
    assert results.replications()["l2"][3] == pytest.approx(expected)
    panels = regiv.figures(results, labels={"z2": "age"})["bands"].axes
    assert [axes.get_title().replace("\u00a0", " ") for axes in panels] == [
        f"age = {age}, $z_{{3}}$ = {third}" for age, third in [(0, -1), (1, -1), (2, 1)]
    ]
    np.testing.assert_allclose(panels[2].lines[0].get_ydata(), np.linspace(-1, 1, 5) + 7)
    assert regiv.run(regiv.Cell(plane, 60), tmp_path, replications=2, jobs=1).failures().empty


def test_slices_are_found_in_any_order_of_the_grid_and_not_in_scattered_points(rng):
    grid = rng.permutation(CUBE)
    axis, lines = slices(grid)
    assert (axis, [list(grid[line, 0]) for line in lines]) == (0, [list(np.linspace(-1, 1, 5))] * 3)
    assert slices(grid[:, ::-1])[0] == 1
    assert slices(rng.random((50, 3)))[1] == []


def test_extra_data_are_each_estimators_own_and_count_as_the_sample(tmp_path):
    def design(n, rng):
        return regiv.Sample(np.zeros(n), extra={"other": rng.standard_normal(3)}), regiv.Truth()

    def spoiler(sample, request, copy=0):
        first, sample.extra["other"][:] = sample.extra["other"][0], 99
        return regiv.Estimate(statistics={"first": first})

    cells = regiv.sweep(dgp=design, n=5, estimator=spoiler, **{"estimator.copy": [0, 1]})
    firsts = regiv.run(cells, tmp_path, replications=6, jobs=1).replications()["first"]
    assert (
        list(firsts[:6])
        == list(firsts[6:])
        == [regiv.sample(cells[0], k).extra["other"][0] for k in range(6)]
    )
    assert "the sample depends on rng, and on nothing else" in regiv.check(cells[0])


def test_a_metric_sees_what_was_estimated_drawn_and_true_and_nothing_is_refitted(tmp_path):
    def counting(sample, request):
        with (tmp_path / "fits").open("a") as file:
            file.write(".")
        if sample.y[0] > 8:
            raise ValueError("unlucky")
        return through_the_origin(sample, request)

    def mismatch(estimate, sample, truth):
        again = through_the_origin(sample, regiv.Request(truth.grid))
        gaps = [
            estimate.curve - again.curve,
            estimate.bands["uniform"].upper - again.bands["uniform"].upper,
            np.subtract(estimate.intervals["slope"], again.intervals["slope"]),
            truth.phi - sample.extra["slope"] * truth.grid,
            [truth.functionals["slope"] - sample.extra["slope"]],
        ]
        sample.y[:], truth.phi[:], estimate.curve[:] = 0, 0, 0
        return np.abs(np.concatenate(gaps)).max()

    cells = regiv.sweep(dgp=random_line, n=20, estimator=[counting, through_the_origin])
    assert regiv.run(cells, tmp_path / "out", replications=60, jobs=1).failed > 3
    fits = len((tmp_path / "fits").read_text())
    metrics = {"a": mismatch, "b": mismatch, "end": lambda curve, truth: abs(curve - truth.phi)[-1]}
    rows = regiv.run(cells, tmp_path / "out", replications=60, metrics=metrics).replications()
    # A run recomputes up to six, to check what is stored.
    assert len((tmp_path / "fits").read_text()) <= fits + 6
    assert rows[["a", "b"]].max().max() < 1e-12
    assert rows["a"].isna().equals(rows["error"].notna())
    np.testing.assert_allclose(rows["end"], rows["linf"])
    with pytest.raises(regiv.InputError, match=r"give the metric to regiv\.run"):
        regiv.load(tmp_path / "out", metrics={"c": mismatch})


@pytest.mark.usefixtures("no_drawing")
def test_a_report_draws_the_samples_again_unless_the_design_has_changed(cli):
    cli.design()
    cli.write("scores.py", "def mean_y(estimate, sample, truth):\n    return sample.y.mean()\n")
    cli.write("conf/metric/mean_y.yaml", "_target_: scores.mean_y\n")
    assert cli("run dgp=mine estimator=linear_iv n=30 replications=5 metric=mean_y out=one").status == 0
    assert cli("run dgp=mine estimator=linear_iv n=30 replications=5 out=two").status == 0
    assert cli("report two metric=mean_y").status == 0
    assert (cli.path / "one/summary.csv").read_text() == (cli.path / "two/summary.csv").read_text()
    cli.design("return regiv.Sample(y=z + u + (u[0] > 9), z=z, w=w)")
    assert "this has changed since: my_design" in cli.refuses("report two metric=mean_y")
