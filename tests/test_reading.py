import numpy as np
import pandas as pd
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


def test_a_very_wide_file(tmp_path, rng):
    frame = pd.DataFrame(rng.random((2, 10_000))).add_prefix("x_")
    frame.to_csv(tmp_path / "wide.csv", index=False, sep=";")
    np.testing.assert_array_equal(regiv.read(tmp_path / "wide.csv", ["x_*"]), frame)
