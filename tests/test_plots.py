"""What plots show, users' own exhibits, and what is drawn again."""

import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import Average, Location, Mean, Normal
from scipy import stats

import regiv
from regiv.reporting.plots import drawing

CENTRES = [0, 0.2, 0.5]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    cells = regiv.sweep(dgp=list(map(Location, CENTRES)), n=[16, 64], estimator=[Average(), Average(0.1)])
    return regiv.run(cells, tmp_path_factory.mktemp("study"), replications=1000)


def test_a_line_plot_has_the_summarys_values_and_errors_in_the_panels_asked_for(results):
    figure = regiv.plot(results, x="dgp.centre", y="rmse", by="estimator.shift", columns=["n"])
    summary = results.summary().query("metric == 'rmse'")
    assert [axes.get_title() for axes in figure.axes] == ["n=16", "n=64"]
    assert figure.axes[0].get_gridspec().get_geometry() == (1, 2)
    for axes, (_, panel) in zip(figure.axes, summary.groupby("n"), strict=True):
        for (line, _, (bars,)), (_, own) in zip(
            axes.containers, panel.groupby("estimator.shift"), strict=True
        ):
            assert line.get_xydata().astype(float) == pytest.approx(own[["dgp.centre", "value"]].to_numpy())
            assert np.ptp(bars.get_segments(), axis=1)[:, 1] == pytest.approx(3.92 * own["mcse"].to_numpy())
    stacked = regiv.plot(results, x="dgp.centre", y="rmse", by="estimator.shift", rows=["n"])
    assert stacked.axes[0].get_gridspec().get_geometry() == (2, 1)


def test_a_power_curve_is_the_tests_rejection_rate_over_its_size(results):
    (axes,) = regiv.plot(results, kind="power", where={"n": 64}).axes
    shifts = 8 * np.array(CENTRES)
    exact = stats.norm.sf(1.96 - shifts) + stats.norm.sf(1.96 + shifts)
    assert axes.containers[0][0].get_ydata().astype(float) == pytest.approx(exact, abs=0.055)
    assert axes.lines[-1].get_ydata() == pytest.approx([0.05, 0.05])


def test_boxes_and_densities_are_of_the_replications(results):
    one = results.where({"n": 16, "dgp.centre": 0.5, "estimator.shift": 0})
    (boxes,), (densities,) = (regiv.plot(one, kind=kind).axes for kind in ("box", "density"))
    heights = np.unique(np.concatenate([line.get_ydata() for line in boxes.lines]))
    assert heights == pytest.approx(one.replications()["centre"].quantile([0.05, 0.25, 0.5, 0.75, 0.95]))
    x, y = densities.lines[0].get_data()
    assert y == pytest.approx(stats.norm.pdf(x, 0.5, 0.25), abs=0.25)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"x": "dgp.center"}, "dgp.centre"),
        ({"y": "l2"}, "no cell has that metric"),
        ({"kind": "pie"}, "density"),
        ({"kind": "box", "y": "rmse"}, "not a number that each replication has"),
        ({"kind": "curves"}, "no cell has a curve"),
    ],
)
def test_a_bad_plot_is_named(results, settings, message):
    with pytest.raises(regiv.InputError, match=message):
        regiv.plot(results, **settings)


def test_figures_and_tables_show_in_a_notebook_and_ignore_a_matplotlibrc(results, tmp_path):
    with matplotlib.rc_context({"figure.autolayout": True, "text.usetex": True}):
        figure = regiv.plot(results, where={"n": 16}, labels={"dgp.centre": r"$\mu$ in \$"})
        figure.savefig(tmp_path / "mine.pdf")
        assert figure._repr_png_().startswith(b"\x89PNG")
    assert b"/Type3" not in (tmp_path / "mine.pdf").read_bytes()
    assert "<table" in regiv.tables(results)[0]._repr_html_()


@pytest.mark.slow
def test_a_users_exhibit_and_a_plot_reach_the_folder_and_the_page(cli):
    cli.write("conf/exhibit/worst.yaml", "_target_: mine.Worst\ncolumn: linf\n")
    cli.write(
        "mine.py",
        """
        import regiv

        class Worst:
            def __init__(self, column):
                self.column = column

            def make(self, results):
                worst = results.replications().groupby("n", as_index=False)[self.column].max()
                return regiv.Table.from_frame(worst, "The worst replication", digits=9)
        """,
    )
    assert cli("run -m n=50,80 replications=5").status == 0
    assert cli("report results/run exhibit=worst plot={x:n,y:linf}").status == 0
    worst = regiv.load("results/run").replications().groupby("n")["linf"].max()
    assert list(pd.read_csv("results/run/worst.csv")["linf"]) == pytest.approx(list(worst))
    page = Path("results/run/report.html").read_text()
    assert "The worst replication" in page
    assert ">Plot</h" in page
    assert Path("results/run/plot.pdf").read_bytes().startswith(b"%PDF")
    assert "KeyError" in cli.refuses("report results/run exhibit=worst exhibit.column=nothing")


@pytest.mark.slow
def test_only_what_changed_is_drawn_again(cli, monkeypatch):
    def drawn(command):
        figures.clear()
        assert cli(command).status == 0
        return len(figures)

    def save(figure, add):
        figures.append(figure)
        for suffix in (".png", ".pdf"):
            add(suffix, str(id(figure)).encode())

    figures = []
    monkeypatch.setattr(drawing, "save", save)
    command = "run -m n=50,80 replications=5 plot={x:n,y:l2}"
    assert [drawn(command), drawn(command)] == [2, 0]
    assert drawn(command.replace("y:l2", "y:linf")) == 1
    assert drawn(command.replace("=5 ", "=6 ")) == 2
    Path("results/run/bands.pdf").unlink()
    assert drawn(command.replace("=5 ", "=6 ")) == 1


@pytest.mark.slow
def test_a_large_sweep_is_drawn_in_part_and_says_so(tmp_path):
    results = regiv.run(regiv.sweep(dgp=Normal(), n=range(5, 65), estimator=Mean()), tmp_path, replications=2)
    figures = regiv.figures(results)
    assert all(figure.get_figheight() < 10 for figure in figures.values())
    assert [name for name in figures if name.startswith("bands")] == ["bands", "bands-2"]
    assert figures["bands"].get_suptitle().startswith("24 of 60 cells")


@pytest.mark.slow
def test_the_simulation_section_compiles_as_it_is(cli, pdflatex):
    example = Path(__file__).parents[1] / "examples" / "simulation_section"
    shutil.copytree(example, cli.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("results"))
    for name, replications in [("curves", 6), ("slope", 150), ("power", 100)]:
        status, _, err = cli(f"run experiment={name} replications={replications} jobs=1")
        assert (status, "left out" in err) == (0, False)
    assert not pdflatex(cli.path / "section.tex", passes=2)
