import csv
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import Mean, Normal
from pandas.testing import assert_frame_equal

import regiv
from regiv.reporting.tables.entries import Entry
from regiv.results.store.manifest import FORMAT

STORED = Path(__file__).parent / "data" / "format1"
HOSTILE = r"=1+1 <script>x</script> $\input{a}_b & 100% |*"


@pytest.mark.slow
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_study_stored_in_each_format_opens_whole(version, tmp_path):
    stored = STORED.with_name(f"format{version}")
    results = regiv.load(stored)
    regiv.report(results, tmp_path)
    then, now = (pd.read_csv(folder / "summary.csv") for folder in (stored, tmp_path))
    keys = ["cell", "estimand", "metric"]
    assert_frame_equal(then[keys].merge(now, on=keys)[then.columns], then, rtol=1e-9)
    rows = results.replications()
    assert (len(rows), rows["error"].notna().sum()) == (
        then.groupby("cell")["replications"].first().sum(),
        results.failed,
    )
    assert results.failed > 0


def test_a_later_format_is_refused_by_name(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    manifest = next(tmp_path.glob("cells/*/manifest.json"))
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(regiv.InputError, match=r"format 99.*upgrade regiv"):
        regiv.load(tmp_path)
    manifest.write_text("{")
    with pytest.raises(regiv.InputError, match="is damaged"):
        regiv.load(tmp_path)


def test_users_text_stays_text_everywhere(tmp_path):
    cells = [
        regiv.Cell(Normal(rate), 9, estimator=Mean(), names={"dgp": f"{HOSTILE}{rate}"}) for rate in (0, 0.5)
    ]
    regiv.report(regiv.run(cells, tmp_path, replications=20), tmp_path)
    assert "<script>" not in (tmp_path / "report.html").read_text()
    assert r"\$\textbackslash{}input\{a\}\_b \& 100\%" in (tmp_path / "table.tex").read_text()
    assert r"\<script\>" in (tmp_path / "table.md").read_text()
    for name in ("summary.csv", "table.csv", "failures.csv"):
        cells = [cell for row in csv.reader((tmp_path / name).read_text().splitlines()) for cell in row]
        assert f"'{HOSTILE}0.5" in cells
        assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.slow
def test_the_report_is_complete_self_contained_and_needs_no_design(cli):
    cli.design("assert u[0] < 1.5\nreturn regiv.Sample(y=z + u, z=z, w=w)")
    cli("run -m dgp=mine,newey_powell n=80,120 replications=30")
    (cli.path / "my_design.py").write_text("raise SystemExit('a report must not import this')")
    status, out, _ = cli("report results/run rows=[n] columns=[dgp]")
    page = Path("results/run/report.html").read_text()
    assert status == 1
    assert re.search(r"dgp=mine .* dgp=newey_powell", out)
    for heading in ("Bands", "Error against n", "Chosen alpha", "Zipper", "Settings and provenance"):
        assert f">{heading}</h" in page
    assert "replay=" in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))


@pytest.mark.parametrize(
    ("measure", "text"),
    [
        ((0.032874, 0.00031), "0.03287 (0.00031)"),
        ((1234.5, 25), "1234 (25)"),
        ((1.0, 0.0), "1 (0)"),
        ((float("nan"),), "n/a"),
    ],
)
def test_values_are_shown_to_the_digits_of_their_error(measure, text):
    assert str(Entry(*measure)) == text


def test_rows_name_every_setting_that_differs(tmp_path):
    cells = [regiv.Cell(Normal(), 9, estimator=Mean()), regiv.Cell(Normal(1e-9), 10, estimator=Mean(0.5))]
    (table, *_) = regiv.report(regiv.run(cells, tmp_path, replications=3), tmp_path, columns=[])
    assert [name for _, name in table.header[: table.stubs]] == ["dgp.failure_rate", "n", "estimator.shrink"]
