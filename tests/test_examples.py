"""The examples of studies that are not the paper's, run as their READMEs say."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import assert_rate, counts
from jupyter_client.manager import run_kernel

EXAMPLES = Path(__file__).parents[1] / "examples"
pytestmark = pytest.mark.slow


def run_the_readme(cli, name, settings):
    """Then its sample is written, and it is verified and resumed. Gives the values of the summary."""
    shutil.copytree(EXAMPLES / name, cli.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("results"))
    check, run = re.findall(r"(?m)^    regiv (.*)", (cli.path / "README.md").read_text())
    assert "is well formed" in cli(check).out
    assert cli(check.replace("check", "sample")).status == 0
    assert cli(f"{run} {settings} out=out").status == 0
    assert cli("verify out replications=2").status == 0
    assert counts(cli(f"{run} {settings} out=out").out)[0] == 0
    return pd.read_csv("out/summary.csv")


def test_the_airline_demand_with_a_scikit_learn_rival(cli):
    summary = run_the_readme(cli, "airline_demand", "n=1000 replications=8")
    l2 = summary.query("metric == 'l2'").set_index("estimator")["value"]
    assert l2["sieve"] < l2["boosting"] / 1.5
    assert (cli.path / "out/bands.pdf").exists()


def test_random_coefficients_scored_by_prediction(cli):
    summary = run_the_readme(cli, "random_coefficients", "-m n=50,100 replications=30")
    scores = summary.query("metric == 'r_squared'").groupby("estimator")["value"].mean()
    assert 2 / 3 > scores["ridge"] > scores["least_squares"] > 0
    assert summary.groupby("n")["estimand"].nunique().to_dict() == {50: 25 + 2, 100: 50 + 2}
    assert len(pd.read_csv("results/sample.csv").columns) == 1 + 250 + 1 + 250


def test_a_two_sample_test(cli):
    summary = run_the_readme(cli, "two_sample", "-m dgp.shift=0,1 replications=400")
    sizes = summary.query("metric == 'size'").groupby("estimator")["value"].first()
    assert_rate(sizes["welch"], 0.05, 400)
    assert sizes["student"] > 0.1
    assert len(pd.read_csv("results/sample-controls.csv")) == 1500


def test_the_notebook_shows_a_bar_a_table_and_a_plot(tmp_path):
    notebook = json.loads((EXAMPLES / "notebook" / "study.ipynb").read_text())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    messages = []
    with run_kernel(kernel_name="python3", cwd=tmp_path) as kernel:
        for code in [*cells, "results"]:
            reply = kernel.execute_interactive(code, timeout=120, output_hook=messages.append)["content"]
            assert reply["status"] == "ok", reply["traceback"]
    table, plot, results = (own["content"]["data"] for own in messages if own["msg_type"] == "execute_result")
    assert "squared bias" in table["text/html"]
    assert "image/png" in plot
    assert "least_squares" in results["text/html"]
    assert any("replications/s" in own["content"].get("text", "") for own in messages)
