"""No command destroys a file that regiv did not write, and a folder shows its last command alone."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import Mean, Normal, start

import regiv

SMALL = "n=30 replications=2"


@pytest.fixture(autouse=True)
def quick_figures(monkeypatch):
    monkeypatch.setattr(
        "regiv.reporting.plots.drawing.render", lambda figure, kind, dpi=0: str(len(figure.axes)).encode()
    )


def names(folder):
    return {path.name for path in Path(folder).iterdir() if path.is_file() and path.name[0] != "."}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("sample n=30 out=paper/data.csv", "data.csv"),
        (f"run {SMALL} out=paper", "table.tex"),
        ("report stored out=paper", "report.html"),
        ("fit sample.csv y=y z=z w=w out=paper", "summary.txt"),
    ],
)
def test_a_users_file_is_kept_and_a_command_works_twice(command, file, cli):
    cli(f"run {SMALL} out=stored")
    cli("sample dgp=newey_powell n=50 out=sample.csv")
    kept = Path("paper", file).with_suffix(f".kept{Path(file).suffix}")
    cli.write(f"paper/{file}", "mine")
    status, _, err = cli(command)
    assert (status, kept.read_text()) == (0, "mine")
    assert f"it is kept as {kept.name}" in err
    before = names("paper")
    assert (cli(command)[::2], names("paper")) == ((0, ""), before)
    cli.write(f"paper/{file}", "edited by hand")
    cli(command)
    assert kept.with_stem(f"{kept.stem}-2").read_text() == "edited by hand"
    assert kept.read_text() == "mine"


@pytest.mark.parametrize("file", ["summary.txt", "curve.csv", "predictions.csv"])
def test_a_commands_input_survives_in_its_own_folder(file, cli):
    cli("sample dgp=newey_powell n=50 out=sample.csv")
    Path("f").mkdir()
    shutil.copy("sample.csv", f"f/{file}")
    assert "would overwrite" in cli.refuses(f"fit f/{file} y=y z=z w=w test=sample.csv out=f")
    assert Path("f", file).read_bytes() == Path("sample.csv").read_bytes()


@pytest.mark.slow
def test_only_the_last_commands_outputs_stay(cli):
    cli("sample dgp=newey_powell n=50 out=sample.csv")
    cli("fit sample.csv y=y z=z w=w test=sample.csv out=f")
    cli("fit sample.csv y=y z=z w=w out=f")
    tables = {"curve.csv", "effects.csv", "diagnostics.csv", "identification.csv", "table.tex"}
    assert names("f") == tables | {"sensitivity.csv", "summary.txt", "fit.pdf", "fit.png", "curve.pdf"}

    cli(f"run {SMALL} out=fresh")
    cli("run -m n=range(30,43) replications=2")
    cli("report results/run")
    cli.write("results/run/notes.txt", "mine")
    cli.write("results/run/bands-2.pdf", "annotated")
    assert {"bands-2.png", "report.html"} <= names("results/run")
    assert cli(f"run {SMALL}").err == ""
    assert names("results/run") == names("fresh") | {"notes.txt", "bands-2.pdf"}


def test_a_ledger_from_elsewhere_deletes_nothing_outside_its_folder(cli):
    cli(f"run {SMALL} out=theirs")
    shutil.copy("theirs/table.md", "mine.md")
    ledger = json.loads(Path("theirs/.regiv-outputs.json").read_text())
    cli.write("theirs/.regiv-outputs.json", json.dumps(ledger | {"../mine.md": ledger["table.md"]}))
    assert cli("report theirs").status == 0
    assert Path("mine.md").exists()


@pytest.mark.slow
def test_a_report_runs_nothing_in_the_folder(cli):
    cli(f"run {SMALL} out=theirs")
    for name in ("hydra_plugins/x.py", "bottleneck.py", "tabulate.py"):
        cli.write(f"theirs/{name}", "open('ran', 'w')")
    process = start("-m", "regiv", "report", ".", cwd=cli.path / "theirs")
    assert (process.communicate()[1], process.returncode) == ("", 0)
    assert not Path("theirs/ran").exists()


@pytest.mark.slow
def test_a_users_option_wins_over_a_built_in_one_and_the_run_says_so(cli):
    cli.write("conf/estimator/guided.yaml", "_target_: regiv.IteratedTikhonov\niterations: 7")
    status, _, err = cli("run -m estimator=guided n=30,40 replications=2")
    assert (status, err) == (
        0,
        "Using your conf/estimator/guided.yaml in place of the built-in option of that name.\n",
    )
    assert set(pd.read_csv("results/run/summary.csv")["estimator.iterations"]) == {7}
    assert "in place of the built-in one" in cli("list estimator").out


def test_hydras_choices_can_name_the_folder(cli):
    cli.write("conf/experiment/mine.yaml", "# @package _global_\nout: by/${hydra:runtime.choices.dgp}")
    assert cli(f"run experiment=mine dgp=darolles {SMALL}").status == 0
    assert cli(f"run {SMALL} out=by/${{hydra:runtime.choices.dgp}}").status == 0
    assert {path.name for path in Path("by").iterdir()} == {"darolles", "sine"}


@pytest.mark.parametrize(
    ("sweep", "expected"),
    [("sort(range(1.3,0,-0.5))", [0.3, 0.8, 1.3]), ("sort(range(1,6,2),reverse=true)", [5, 3, 1])],
)
def test_a_sorted_range_keeps_its_values(sweep, expected):
    assert [cell.dgp.noise for cell in regiv.experiment(None, f"dgp.noise={sweep}").cells] == expected


def test_sizes_past_the_limits_are_refused_at_once(cli, rng):
    assert "dgp.points=100000000: expected a whole number from 22 to 50,000" in cli.refuses(
        "run dgp=brownian_bridge dgp.points=1e8"
    )
    with pytest.raises(regiv.InputError, match="1,000,000 points; the limit is 50,000"):
        regiv.Truth(np.arange(1e6), np.zeros(10**6))
    controls = pd.DataFrame(rng.integers(200, size=(5000, 20))).astype("category")
    with pytest.raises(regiv.InputError, match="controls make 3,980 columns"):
        regiv.fit(*rng.standard_normal((3, 5000)), controls=controls)


@pytest.mark.parametrize(
    "change",
    [
        {"settings": []},
        {"settings": {}},
        {"last_run": "today"},
        {"format": "2"},
        {"command": [1]},
        {"theory": {"laws": {}, "bounds": {"l2": "x"}}},
        {"truth": {"grid": [0, 1], "phi": [0, 1]}},
        {"id": None},
    ],
    ids=str,
)
def test_a_malformed_manifest_is_named(change, cli):
    regiv.run(regiv.Cell(Normal(), 9, estimator=Mean()), "out", replications=2)
    (manifest,) = Path("out").glob("cells/*/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    assert "manifest.json is damaged" in cli.refuses("report out")
