"""Python does what the command line does, and the manual's examples run."""

import inspect
import re
from pathlib import Path

import hydra
import numpy as np
import pandas as pd
import pytest
from helpers import measures
from hydra.core.global_hydra import GlobalHydra

import regiv

DOCS = Path(__file__).parents[1] / "docs"


def test_options_go_by_name(cli):
    by_name = regiv.Cell("sine", estimator="cutoff", tuning="loo", operator="density", interval="none")
    by_object = regiv.Cell(
        regiv.Sine(),
        estimator=regiv.Cutoff(),
        tuning=regiv.LeaveOneOut(),
        operator=regiv.Density(),
        interval=None,
    )
    assert by_name.manifest().id == by_object.manifest().id
    assert regiv.option("dgp", "printed_bridge", rho=0.5) == regiv.BrownianBridge(
        J=np.inf, s0=0, t0=0, mu_terms=np.inf, rho=0.5
    )
    cli.write("conf/tuning/small.yaml", "_target_: regiv.Fixed\nalpha: 1e-3")
    assert regiv.Cell("sine", tuning="small").tuning == regiv.Fixed(0.001)
    for attempt, message in [
        (lambda: regiv.Cell("sin"), "did you mean sine"),
        (lambda: regiv.Cell("sine", tuning="fixed"), "needs a value for tuning.alpha"),
        (lambda: regiv.Cell("sine", tuning=0.1), "tuning: float has no method choose"),
        (lambda: regiv.option("dgp", "sine", j=1), "not a setting of dgp=sine"),
    ]:
        with pytest.raises(regiv.InputError, match=message):
            attempt()


def test_a_sweep_takes_any_sequence_and_results_take_a_cell(tmp_path):
    cells = regiv.sweep(dgp="sine", n=(50, 60), seed=np.array([1, 2]), estimator="cutoff")
    assert [(cell.n, cell.seed) for cell in cells] == [(50, 1), (50, 2), (60, 1), (60, 2)]
    regiv.run(cells[:3], tmp_path, replications=3)
    results = regiv.load(tmp_path)
    np.testing.assert_array_equal(results.curves(cells[2])[1][1], regiv.replay(cells[2], 1)["curve"])
    with pytest.raises(regiv.InputError, match="do not hold"):
        results.curves(cells[3])


@pytest.mark.slow
def test_an_experiment_gives_the_commands_files_tables_and_figures(cli, no_drawing):
    assert cli("run -m experiment=paper dgp.J=1,inf n=50,60 replications=9 out=command").status == 0
    results = regiv.experiment("paper", "dgp.J=1,inf", n=[50, 60], replications=9, out="python").run()
    for name in ("summary.csv", "table1.tex"):
        assert Path("python", name).read_bytes() == Path("command", name).read_bytes()
    assert regiv.tables(results)[0].latex() == Path("command/table1.tex").read_text()
    assert len(regiv.figures(results)["figure1"].axes) == 4


def test_a_program_that_uses_hydra_itself_keeps_its_state(tmp_path):
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        theirs = GlobalHydra.instance().hydra
        assert len(regiv.experiment("paper").cells) == 6
        assert GlobalHydra.instance().hydra is theirs


def example(heading):
    section = (DOCS / "extending.md").read_text().split(f"## {heading}\n")[1]
    return (
        "from dataclasses import dataclass\nimport numpy as np\nimport regiv\n" + section.split("```")[1][6:]
    )


@pytest.mark.slow
def test_a_band_method_is_one_class_and_one_file_in_a_users_folder(cli, no_drawing):
    cli.write("my_band.py", example("A band or an interval"))
    cli.write("conf/band/simulated.yaml", "_target_: my_band.Simulated\ndraws: 4000")
    command = "run -m dgp=newey_powell dgp.cluster_size=2 estimator=linear_iv band=simulated,plug_in"
    assert cli(f"{command} replications=20 jobs=2").status == 0
    widths = regiv.load("results/run").summary().query("metric == 'uniform_width'").set_index("band")["value"]
    assert widths["simulated"] == pytest.approx(widths["plug_in"], rel=0.03)
    assert widths["simulated"] != widths["plug_in"]
    cli("sample dgp=newey_powell out=sample.csv")
    assert cli("fit sample.csv y=y z=z w=w band=simulated").status == 0
    assert pd.read_csv("results/fit/curve.csv")["upper"].notna().all()


@pytest.mark.parametrize(
    ("heading", "group", "name"),
    [("An operator", "operator", "Cosines"), ("A tuning rule", "tuning", "Discrepancy")],
)
def test_the_manuals_operator_and_tuning_rule_work(heading, group, name, cli, no_drawing):
    cli.write("mine.py", example(heading))
    cli.write(f"conf/{group}/mine.yaml", f"_target_: mine.{name}")
    assert cli(f"run {group}=mine n=2000 bands=true replications=5").status == 0
    assert measures(regiv.load("results/run")).loc["l2", "value"] < 0.1


@pytest.mark.parametrize("name", regiv.__all__)
def test_every_public_name_documents_its_parameters_and_is_in_the_reference(name):
    public = getattr(regiv, name)
    text = vars(public).get("__doc__") or public.__doc__
    assert text
    assert not text.startswith(f"{name}(")
    made_by_regiv = name in ("Fit", "InputError", "Errors") or getattr(public, "_is_protocol", False)
    for parameter in () if made_by_regiv else inspect.signature(public).parameters:
        assert re.search(rf"\b{parameter}\b", text), parameter
    assert re.search(rf"`{name}\b", (DOCS / "python.md").read_text())


def test_no_package_hides_a_public_name():
    packages = {path.parent.name for path in Path(regiv.__file__).parent.glob("*/__init__.py")}
    assert "simulate" in packages
    assert packages.isdisjoint(regiv.__all__)
