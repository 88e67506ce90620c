"""Against a separate implementation of the paper's study, and against the paper."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

REFERENCE = pd.read_csv(Path(__file__).parent / "data" / "sine_errors.csv")


@pytest.mark.slow
@pytest.mark.parametrize("settings", REFERENCE["settings"].unique())
def test_every_reference_error_is_matched(settings, cli, no_drawing):
    assert cli(f"run -m dgp.J=1,2,inf n=100,500 replications=1000 jobs=1 {settings}").status == 0
    ours = pd.read_csv("results/run/summary.csv").rename(columns={"dgp.J": "J"})
    both = REFERENCE[REFERENCE["settings"] == settings].merge(
        ours, on=["J", "n", "metric"], suffixes=("", "_ours")
    )
    assert len(both) == 24
    assert np.all(np.abs(both["value"] - both["value_ours"]) <= 4 * np.hypot(both["mcse"], both["mcse_ours"]))


@pytest.mark.slow
def test_paper_is_near_the_published_table(cli):
    status, out, _ = cli("paper jobs=1")
    table = pd.read_csv("results/paper/table1.csv")
    assert status == 0
    assert list(table.columns) == ["J", "n", "metric", "value", "mcse", "published"]
    assert len(table) == 12
    assert np.all(
        np.abs(table["value"] / table["published"] - 1) <= table["metric"].map({"l2": 0.25, "linf": 0.12})
    )
    assert "among 21 log-spaced values from 0.01 to 1" in " ".join(out.split())
    assert Path("results/paper/figure1.pdf").read_bytes().startswith(b"%PDF")
    assert Path("results/paper/figure1.png").read_bytes().startswith(b"\x89PNG")
    assert r"\toprule" in Path("results/paper/table1.tex").read_text()


@pytest.mark.slow
def test_auto_is_below_the_published_table(cli, no_drawing):
    status, out, _ = cli("paper tuning=auto replications=500 jobs=1")
    table = pd.read_csv("results/paper/table1.csv")
    assert (status, len(table)) == (0, 12)
    assert np.all(table["value"] < table["published"])
    assert "tuning=auto" in out
