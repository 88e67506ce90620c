import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import regiv

CLEAN = "id,y,z,w\n1,0.5,-1200.25,a\n2,,3,b\n3,1e-3,4.75,a\n"
EXPECTED = {"y": [0.5, np.nan, 0.001], "z": [-1200.25, 3, 4.75], "w": ["a", "b", "a"]}


def assert_reads_as_clean(path, **options):
    frame = regiv.read(path, ["y", "z", "w"], **options)
    np.testing.assert_array_equal(frame.iloc[:, :2].to_numpy(float).T, [EXPECTED["y"], EXPECTED["z"]])
    assert list(frame.iloc[:, 2]) == EXPECTED["w"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-1200.25", '"−1,200.25"'),
        CLEAN.replace("id,y,z,w", " ID, Y ,Z,W"),
        "\ufeff"
        + CLEAN.replace("id,y", "y,id")
        .replace("1,0.5", "0.5,1")
        .replace("2,,", ",2,")
        .replace("3,1e-3", "1e-3,3"),
        "Survey of 1995, wave 2; draft\n\n" + CLEAN,
        CLEAN.replace("3,b\n", "3,b,,\n   \n"),
        CLEAN.replace("\n2,", '\n"two, or\nso, maybe, not",'),
        CLEAN.replace(",a", ', "a"').replace("\n3,", '\n "3,0",'),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        *(CLEAN.replace("2,,", f"2,{missing},") for missing in (".", ".a", "NA", "#N/A", "NaN")),
    ],
)
def test_text_files_as_people_save_them(text, tmp_path):
    (tmp_path / "data.csv").write_bytes(text.encode())
    assert_reads_as_clean(tmp_path / "data.csv")


def test_stata_excel_and_parquet(tmp_path):
    frame = pd.DataFrame(EXPECTED)
    frame.to_stata(tmp_path / "data.dta")
    frame.to_parquet(tmp_path / "data.parquet")
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Data", startrow=3, startcol=1)
    for name in ("data.dta", "data.parquet", "data.xlsx"):
        assert_reads_as_clean(tmp_path / name)
    with pd.ExcelWriter(tmp_path / "data.xlsx", mode="a") as book:
        frame[:2].to_excel(book, sheet_name="Older")
    with pytest.raises(regiv.InputError, match="pick one with sheet="):
        assert_reads_as_clean(tmp_path / "data.xlsx")
    assert_reads_as_clean(tmp_path / "data.xlsx", sheet="Data")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN.replace("z", "zz"), "no column 'z'; did you mean zz?"),
        ("a.csv", CLEAN.replace("id", "y"), "more than one column answers to 'y'"),
        ("a.csv", CLEAN.replace("4.75", "4,75"), "line 4 has 5 fields"),
        ("a.csv", CLEAN + "Source: a survey\n", "line 5 has 1 fields"),
        ("a.csv", CLEAN + "Total,0.501,7,\n", "line 5 is labelled 'Total'"),
        ("a.csv", CLEAN.replace("a\n2", '"a\n2'), "stray quotation mark"),
        ("a.csv", "y;z;w\n1,234;2;a\n", "1,234 could be a decimal or a thousand"),
        ("a.csv", "y;z;w\n1,5;2.5;a\n", "has both 2.5 and 1,5"),
        ("a.csv", "y,z,w\n", "no rows"),
        ("a.csv", "", "empty"),
        ("a.csv", CLEAN.replace("a", "é").encode("cp1252"), "encoding=cp1252"),
        ("a.csv", CLEAN.encode("utf-16"), "encoding=utf-16"),
        ("a.xlsx", CLEAN, "cannot be read"),
        ("a.parquet", CLEAN, "cannot be read"),
        ("a.dta", CLEAN, "cannot be read"),
        ("a.sav", CLEAN, "cannot be read"),
        ("a.csv.gz", CLEAN, "cannot be read"),
        ("a.rds", b"\x1f\x8b", "the format .rds is not read"),
        ("a.dta.gz", b"\x1f\x8b", "unpack it first"),
        ("a.csv", CLEAN + "4,1,2,a\n" * 70 + '5,1,2,"a\n6,1,2,a\n', "stray quotation mark"),
        (
            "a.csv",
            CLEAN.replace("\n", ",\n").replace("id,y,z,w,", "id,y,z,w") + "4,1,2,5,a\n",
            "line 5 has 5 fields",
        ),
    ],
)
def test_doubtful_files_get_a_message_that_names_the_cause(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(regiv.InputError, match=message):
        regiv.read(tmp_path / name, ["y", "z", "w"])


def test_options_settle_what_is_doubtful(tmp_path):
    (tmp_path / "a.csv").write_bytes("y;é\n1,234;2\n".encode("cp1252"))
    for decimal, value in [(",", 1.234), (".", 1234)]:
        assert (
            regiv.read(tmp_path / "a.csv", ["y", "é"], decimal=decimal, encoding="cp1252")["y"].item()
            == value
        )


def test_the_command_names_the_line_of_a_typo(cli):
    cli("sample dgp=newey_powell n=50 out=data.csv")
    lines = (cli.path / "data.csv").read_text().splitlines()
    lines[30] = "1.0,2.O,3"
    cli.write("data.csv", "A title\n" + "\n".join(lines))
    assert "column 'z' should be numeric, but line 32 has the text '2.O'" in cli.refuses(
        "fit data.csv y=y z=z w=w"
    )
    assert "No such file" in cli.refuses("fit nothing.csv y=y z=z")
    assert "did you mean controls?" in cli.refuses("fit data.csv y=y z=z control=w")


@pytest.mark.slow
def test_a_very_wide_file(tmp_path, rng):
    frame = pd.DataFrame(rng.random((2, 10_000))).add_prefix("x_")
    frame.to_csv(tmp_path / "wide.csv", index=False, sep=";")
    np.testing.assert_array_equal(regiv.read(tmp_path / "wide.csv", ["x_*"]), frame)


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.xz", "csv.zip", "sav", "xpt"])
def test_compressed_spss_and_sas_files(suffix, tmp_path):
    frame, path = pd.DataFrame(EXPECTED), tmp_path / f"data.{suffix}"
    writers = {"sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}
    writers.get(suffix, pd.DataFrame.to_csv)(frame, str(path))
    assert_reads_as_clean(path)


def test_columns_come_under_the_names_asked_for_and_brackets_are_no_pattern(tmp_path):
    (tmp_path / "a.csv").write_text("Y,x[1],x[2],x1\n1,2,3,4\n")
    assert regiv.read(tmp_path / "a.csv", ["y", "x[*]"]).to_dict("records") == [
        {"y": 1, "x[1]": 2, "x[2]": 3}
    ]


def test_lines_keep_their_numbers_past_odd_ones(tmp_path):
    (tmp_path / "a.csv").write_text('Title\n\nnote,y\n"a\nb",1\n\nc,2,,\n \nd,3\n')
    assert regiv.read(tmp_path / "a.csv", ["y"])["y"].to_dict() == {5: 1, 7: 2, 9: 3}


@pytest.fixture
def survey(rng):
    w, v, e = rng.standard_normal((3, 90))
    state, date = rng.integers(3, size=90), pd.date_range("2001-01-01", periods=30, freq="QS").repeat(3)
    frame = pd.DataFrame({"y": w + v + e + state**2, "z": w + v, "w": w, "date": date})
    return frame.assign(state=pd.Categorical.from_codes(state, ["Utah", "Iowa", "Ohio"]))


@pytest.mark.parametrize("categorical", [[], ["date"]], ids=["trend", "dummies"])
def test_dates_and_labelled_values_give_the_same_model_from_every_format(categorical, survey, tmp_path):
    survey.to_csv(tmp_path / "iso.csv")
    survey.assign(date=survey["date"].dt.to_period("Q")).to_csv(tmp_path / "quarters.csv")
    survey.to_csv(tmp_path / "exported.csv", date_format="%d%b%Y")
    survey.to_csv(tmp_path / "words.csv", date_format="%B %d, %Y")
    survey.to_parquet(tmp_path / "a.parquet")
    survey.to_excel(tmp_path / "a.xlsx")
    for unit in ("td", "tq", "tm", "tc"):
        survey.to_stata(tmp_path / f"{unit}.dta", convert_dates={"date": unit})
    coded, labels = (
        survey.assign(state=1.0 * survey["state"].cat.codes),
        dict(enumerate(survey["state"].cat.categories)),
    )
    pyreadstat.write_sav(coded, str(tmp_path / "a.sav"), variable_value_labels={"state": labels})

    def effects(data):
        settings = {"controls": ["date", "state"], "where": "date > '2001-06-01' or state == 'Iowa'"}
        return regiv.fit(
            "y", "z", "w", data=data, **settings, categorical=categorical, estimator="linear_iv"
        ).effects

    expected = effects(survey)
    assert len(expected) > 25 if categorical else len(expected) == 4
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(effects(regiv.read(path, list(survey))), expected, obj=path.name)


def test_doubtful_dates_and_codes_are_named(survey, tmp_path):
    with pytest.raises(regiv.InputError, match="the day or the month may come first"):
        regiv.fit("y", "z", "w", data=survey, controls=survey["date"].dt.strftime("%d/%m/%Y"))
    with pytest.raises(regiv.InputError, match="holds dates, but has '2008-13-01' at row 89"):
        regiv.fit(
            "y", "z", "w", data=survey, controls=np.append(survey["date"].astype(str)[:-1], "2008-13-01")
        )
    aged = survey[["y", "z", "w"]].assign(age=[99, *range(10, 99)])
    aged.to_stata(tmp_path / "a.dta", value_labels={"age": {99: "refused"}})
    fit = regiv.fit("y", "z", "w", data=regiv.read(tmp_path / "a.dta", list(aged)), controls="age")
    assert "such as 99 (refused), which enter as numbers" in fit.summary()


@pytest.mark.parametrize(
    ("cell", "state", "message"),
    [
        ("#DIV/0!", "visible", "line 5 has the text '#DIV/0!'"),
        ("=1+1", "visible", "line 5 has a formula with no stored value"),
        (1.0, "veryHidden", "only the hidden sheet Sheet1"),
    ],
)
def test_what_excel_hides_is_named(cell, state, message, survey, cli):
    survey.to_excel("a.xlsx", index=False)
    book = openpyxl.load_workbook("a.xlsx")
    book.create_sheet("Notes")
    book["Sheet1"]["A5"], book["Sheet1"].sheet_state, book.active = cell, state, 1
    book.save("a.xlsx")
    assert message in cli.refuses("fit a.xlsx y=y z=z w=w")


@pytest.mark.slow
def test_any_letters_and_any_matplotlibrc_will_do(survey, cli):
    survey.assign(x=survey["w"] ** 2).rename(columns={"y": "工资", "z": "教育"}).to_csv("a.csv")
    cli.write("matplotlibrc", "figure.autolayout: True\n")
    command = [sys.executable, "-m", "regiv", "fit", "a.csv", "y=工资", "z=[教育,x]", "w=[w,x]"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=False
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert "工资" in Path("results/fit/summary.txt").read_text("utf-8")
