"""What tables show, and that they fit a page."""

import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from helpers import Average, Location, Mean, Normal

import regiv
from regiv.reporting.tables.entries import Entry

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    cells = regiv.sweep(dgp=Normal(), n=[10, 1000], estimator=[Mean(), Mean(0.999), Mean(-30)])
    return regiv.run(cells, tmp_path_factory.mktemp("study"), replications=50)


def document(path, tables, points=12):
    path.write_text(
        "\n".join(
            [
                rf"\documentclass[{points}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}",
                *(rf"{table}\clearpage" for table in tables),
                r"\end{document}",
            ]
        ),
        "utf-8",
    )
    return path


def test_cells_metrics_and_digits_are_as_asked(results):
    (table,) = regiv.tables(results, where={"n": 10}, show=["linf", "level.bias"], digits=2, mcse="none")
    summary = results.summary().query("n == 10").set_index(["metric", "estimator.shrink"])["value"]
    assert table.frame().to_numpy().tolist() == [
        [f"{shrink:g}", f"{summary['linf', shrink]:z.2f}", f"{summary['bias', shrink]:z.2f}"]
        for shrink in (1, 0.999, -30)
    ]


@pytest.mark.parametrize(
    ("place", "lines", "shape"), [("beside", 6, r"\S+ \(\S+\)"), ("below", 12, r"\(\S+\)")]
)
def test_errors_go_where_asked(results, place, lines, shape):
    frame = regiv.tables(results, show=["l2"], columns=[], mcse=place)[0].frame()
    assert len(frame) == lines
    assert re.fullmatch(shape, frame.iloc[-1, -1])


def test_the_best_is_judged_among_rivals_on_exact_values(results):
    (table,) = regiv.tables(results, show=["l2"], rows=["n"], columns=[], best=True, digits=1, mcse="none")
    errors = results.summary().query("metric == 'l2'")
    best = errors["value"] == errors.groupby("n")["value"].transform("min")
    assert ["**" in line for line in table.markdown().splitlines()[-6:]] == list(best)
    assert table.latex().count(r"\textbf") == table.html().count("<b>") - 1 == 2


def test_the_best_coverage_is_the_nearest_to_the_level(tmp_path):
    cells = regiv.sweep(dgp=Location(), n=9, estimator=[Average(variance=v) for v in (0.3, 1, 9)])
    (table,) = regiv.tables(regiv.run(cells, tmp_path, replications=400), show=["coverage"], best=True)
    assert ["**" in line for line in table.markdown().splitlines()[-3:]] == [False, True, False]


def test_decimal_points_line_up_in_the_terminal_and_on_the_page(results, tmp_path, pdflatex):
    (table,) = regiv.tables(results, show=["level.bias"], rows=["n"], columns=[], best=True)
    places = {re.search(r"\.\d+ +\(", line).start() for line in table.text().splitlines()[-6:]}
    assert len(places) == 1
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    assert not pdflatex(document(tmp_path / "page.tex", [table._replace(mcse="none").latex()]))
    page = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "page.pdf", "-"], text=True)
    numbers = re.findall(r'xMax="([\d.]+)"[^>]*>[^<]*\d\.(\d+)<', page)
    # Each digit of 11-point type is 5.45 big points wide.
    points = [float(right) - 5.45 * len(decimals) for right, decimals in numbers if decimals != "999"]
    assert len(points) == 6
    assert max(points) - min(points) < 0.5


def test_labels_are_mathematics_and_all_other_text_stays_text(tmp_path):
    cells = [regiv.Cell(Normal(), n, estimator=Mean(), names={"dgp": rf"$\beta$ {n}"}) for n in (5, 9)]
    labels = {"l2": r"Risk $\alpha^2$ at 5% & \$3", "n": r"\input{secret}"}
    (table,) = regiv.tables(
        regiv.run(cells, tmp_path, replications=3), show=["l2"], columns=[], labels=labels
    )
    latex = " ".join(re.sub(r"\\\\\\strut", " ", table.latex()).split())
    assert r"$\alpha^2$" in latex
    assert r"5\% \& \$3" in latex
    assert r"\$\textbackslash{}beta\$" in latex
    assert r"\input" not in latex


@pytest.mark.parametrize(
    "text",
    [r"$\input{x}$", r"$\write18{ls}$", "$^^5cinput$", "$a % b$", "$a}$", "$a & b$", r"$\text{\input x}$"],
)
def test_a_label_cannot_bring_other_commands_into_a_paper(text):
    with pytest.raises(regiv.InputError, match="not mathematics"):
        regiv.Label(text)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"show": ["l3"]}, "show=l3: no cell has that metric.*l2"),
        ({"show": ["size"]}, "give size_at="),
        ({"where": {"n": 7}}, "expected some cell's settings"),
        ({"rows": ["m"]}, "rows=m: no cell has that setting"),
        ({"digits": -1}, "digits"),
        ({"mcse": "above"}, "beside"),
        ({"tables": {"../x": {}}}, "names a file"),
        ({"shwo": ["l2"]}, "shwo is not a setting.*show"),
    ],
)
def test_a_bad_setting_is_named(results, settings, message):
    with pytest.raises(regiv.InputError, match=message):
        regiv.tables(results, **settings)


@pytest.mark.slow
def test_each_table_has_its_own_file_and_label(results, tmp_path, no_drawing):
    tables = regiv.report(results, tmp_path)
    files = [path.read_text() for path in tmp_path.glob("table-*.tex")]
    assert len(files) == len(tables) > 2
    assert len({re.search(r"\\label\{(.*?)\}", text)[1] for text in files}) == len(files)
    assert all(text in (tmp_path / "table.tex").read_text() for text in files)


@pytest.mark.slow
@pytest.mark.parametrize("points", [10, 12])
def test_tables_of_any_shape_fit_the_page(points, rng, tmp_path, pdflatex):
    def words(most):
        pool = ["dgp.strength=0.25", "iterated_tikhonov", "W" * 40, "n", "MMM", "-1e-05", "a_b" * 9, "50%"]
        return " ".join(rng.choice(pool, rng.integers(1, most + 1)))

    def table(index):
        stubs, columns, rows = rng.integers(1, 8), rng.integers(1, 25), rng.choice([2, 9, 60])
        header = [("", words(2))] * stubs + [(f"n={k // 3}" * (index % 2), words(3)) for k in range(columns)]
        values = rng.standard_normal((rows, columns)) * 10.0 ** rng.integers(-2, 5, columns)
        body = [[words(2) for _ in range(stubs)] + [f"{x:.3f} (0.012)" for x in row] for row in values]
        return regiv.Table(words(20), header, body, stubs, words(30), f"t{index}").latex()

    assert not pdflatex(document(tmp_path / "shapes.tex", map(table, range(12)), points))


def test_every_published_table_fits_the_page(tmp_path, pdflatex):
    tables = {text for path in sorted(ROOT.glob("results/*/*.tex")) for text in [path.read_text("utf-8")]}
    assert len(tables) > 15
    unlabelled = (re.sub(r"\\label\{.*?\}", "", table) for table in sorted(tables))
    assert not pdflatex(document(tmp_path / "published.tex", unlabelled))


def test_an_entry_keeps_its_number_and_stands_in_for_its_text(results):
    (table,) = regiv.tables(results, where={"n": 10}, show=["l2"], digits=2)
    value, mcse = results.summary().query("n == 10 and metric == 'l2'")[["value", "mcse"]].iloc[0]
    entry, text = table.rows[0][-1], table.frame().iloc[0, -1]
    assert (entry.value, entry.error) == (value, mcse)
    assert entry == str(entry) == text == f"{value:.2f} ({mcse:.2f})"
    assert entry != table.rows[-1][-1]
    assert entry in {text}
    assert f"{entry:>20}" == text.rjust(20)


@pytest.mark.parametrize("place", [None, "below", "none"])
def test_a_users_text_is_drawn_as_the_number_would_be(place):
    numbers = {
        "0.031 (0.002)": Entry(0.0312, 0.0021, digits=3),
        "-1234† (25)": Entry(-1234.4, 25, dagger=True),
        "2.500e+07 (1.2e+03)": Entry(2.5e7, 1200),
        "1e-05 (0)": Entry(1e-5, 0),
        "inf": Entry(float("inf")),
        "n/a": Entry(float("nan")),
    }
    typed, written = (
        regiv.Table("Mine", [("", "n"), ("", "bias")], [["1.5 (2)", entry] for entry in column], mcse=place)
        for column in (numbers.values(), numbers)
    )
    for form in (regiv.Table.text, regiv.Table.markdown, regiv.Table.html, regiv.Table.latex):
        assert form(typed) == form(written)
    first = {None: "0.031 (0.002)", "below": "0.031", "none": "0.031"}[place]
    assert written.frame().iloc[0].tolist() == ["1.5 (2)", first]


def test_a_table_from_a_frame_takes_labels():
    frame = pd.DataFrame({"mu": [0.5, 10.0], "$x$": [1.234, -20.0]})
    latex = regiv.Table.from_frame(frame, "Mine", digits=1, labels={"mu": r"$\mu$"}).latex()
    assert r"$\mu$ & \$x\$" in latex
    assert "$-$20.0" in latex
