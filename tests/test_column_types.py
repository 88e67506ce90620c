"""A column means what its user meant: each is checked against the same column made in pandas."""

import decimal
import operator

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from linearmodels.iv import IV2SLS

import regiv
from regiv.data.roles import Roles

ROWS = 600


@pytest.fixture
def data(rng):
    w, v, x, e = rng.standard_normal((4, ROWS))
    state, year, age = rng.integers(1, 9, ROWS), rng.integers(1, 6, ROWS), rng.integers(20, 60, ROWS)
    effect = np.sin(7.0 * state * year + state) + (age // 10) ** 2 / 9
    frame = {"z": w + v + effect, "w": w + effect, "x": x, "state": state, "year": year, "age": age}
    return pd.DataFrame(frame).assign(y=lambda d: d["z"] + v + e + effect, yob=rng.integers(1930, 1940, ROWS))


def fit(data, **settings):
    return regiv.fit(**{"y": "y", "z": "z", "w": "w", "data": data, "estimator": "linear_iv"} | settings)


def slope(data, **settings):
    """Its estimate, interval and standard error, to seven digits."""
    return [float(f"{value:.7g}") for value in fit(data, **settings).effects.iloc[0, 1:]]


def dummies(values):
    return pd.get_dummies(values, drop_first=True, dtype=float)


def saved(frame, suffix, tmp_path, **options):
    path = tmp_path / f"data.{suffix}"
    writers = {
        "csv": lambda: frame.to_csv(path, index=False),
        "xlsx": lambda: frame.to_excel(path, index=False),
        "parquet": lambda: frame.to_parquet(path),
        "dta": lambda: pyreadstat.write_dta(frame, str(path), **options),
        "sav": lambda: pyreadstat.write_sav(frame, str(path), **options),
        "xpt": lambda: pyreadstat.write_xport(frame, str(path), **options),
    }
    writers[suffix]()
    return regiv.read(path, list(frame))


@pytest.mark.parametrize(
    "text", ["state^year", "state^year^state", "state#year", "state:year", "C(state)*year", "state*10+year"]
)
def test_groups_combine_as_in_fixest_and_stata(text, data):
    assert slope(data, absorb=text) == slope(data, absorb=10 * data["state"] + data["year"])


@pytest.mark.parametrize(
    ("text", "by_hand"),
    [
        ("C(age//10)", lambda d: dummies(d["age"] // 10)),
        ("floor(x)", lambda d: np.floor(d["x"])),
        ("round(x)", lambda d: d["x"].round()),
        ("x#age", lambda d: d["x"] * d["age"]),
        ("x*C(age > 40)", lambda d: d["x"] * (d["age"] > 40)),
        ("C(state)*C(year == 2)", lambda d: dummies(d["state"]).mul(d["year"] == 2, axis=0)),
    ],
)
def test_a_term_is_the_column_made_by_hand(text, by_hand, data):
    assert slope(data, controls=text) == slope(data, controls=by_hand(data))


def test_a_product_of_polynomials_has_every_product(data):
    def both(terms):
        return ["poly(age,2)", *terms]

    products = [f"age**{j}*x**{k}" for j in (1, 2) for k in (1, 2)]
    expected = slope(data, controls=both(["x", "x**2", *products]))
    assert slope(data, controls=both(["poly(x,2)", "poly(age,2)*poly(x,2)"])) == expected
    expected = slope(data, controls=both(["x", "age*x", "age**2*x"]))
    assert slope(data, controls=both(["x", "poly(age,2)*x"])) == expected


@pytest.mark.parametrize("source", ["frame", "category", "decimal", "csv", "parquet"])
def test_codes_of_sixteen_digits_and_more_stay_apart(source, data, tmp_path):
    data["block"] = (10**17 + data["age"]).astype("Int64").mask(data.index == 3)
    expected = slope(data.drop(3), absorb="age")
    if source == "decimal":
        data["block"] = data["block"].astype(object).map(decimal.Decimal, na_action="ignore")
    elif source != "frame":
        data = data.astype({"block": "category"}) if source == "category" else saved(data, source, tmp_path)
    assert slope(data, absorb="block") == expected
    assert fit(data, controls="C(block)").effects["estimate"][0] == pytest.approx(expected[0])
    assert (
        fit(data, where="block != 100000000000000021").n
        == ((data["age"] != 21) & data["block"].notna()).sum()
    )


@pytest.mark.parametrize("suffix", ["parquet", "dta", "sav"])
def test_text_stays_text_in_a_format_that_has_types(suffix, data, tmp_path):
    data["country"] = np.array(["NA", "ZA", "BW"])[data["state"] % 3]
    data["code"] = np.array(["01", "1", "007", "20", "3"])[data["year"] - 1]
    by_hand = pd.concat([dummies(data["country"]), dummies(data["code"])], axis=1)
    read = saved(data, suffix, tmp_path)
    assert slope(read, controls=["country", "code"]) == slope(data, controls=by_hand)
    assert slope(read, controls="I(code)") == slope(data, controls=data["code"].astype(float))


def test_two_codes_with_one_label_are_two_categories(data, tmp_path):
    labels = {"year": {1: "low", 2: "mid", 3: "high", 4: "other", 5: "other"}}
    read = saved(data, "dta", tmp_path, variable_value_labels=labels)
    assert slope(read, controls="year") == slope(data, controls=dummies(data["year"]))
    assert fit(read, where="year == 'other'").n == (data["year"] > 3).sum()
    assert fit(read, where="year >= 'mid'").n == (data["year"] > 1).sum()
    with pytest.raises(regiv.InputError, match="'other' is not the label of one value"):
        fit(read, where="year >= 'other'")


@pytest.mark.parametrize("degree", [3, 4])
@pytest.mark.parametrize("absorb", [None, ["state", "year"]])
def test_powers_of_a_year_are_as_good_as_a_polynomial(degree, absorb, data):
    powers, polynomial = [f"yob**{k}" for k in range(1, degree + 1)], [f"poly(yob,{degree})"]
    for role, others in [("w", ["w"]), ("controls", [])]:
        found, expected = (
            fit(data, absorb=absorb, **{role: [*others, *own]}) for own in (powers, polynomial)
        )
        np.testing.assert_allclose(
            found.effects.iloc[0, 1:].tolist(), expected.effects.iloc[0, 1:].tolist(), 1e-5
        )
        np.testing.assert_allclose(found.diagnostics["value"][0], expected.diagnostics["value"][0], 1e-5)


def test_a_power_of_a_year_is_an_instrument_beside_lower_ones_as_controls(data):
    centred = data["yob"] - 1935.0
    controls = pd.DataFrame({"one": 1.0, "t": centred, "t2": centred**2})
    theirs = IV2SLS(data["y"], controls, data["z"], pd.DataFrame({"w": data["w"], "t3": centred**3})).fit()
    ours = fit(data, w=["w", "yob**3"], controls=["yob", "yob**2"]).effects.iloc[0]
    assert [ours["estimate"], ours["se"]] == pytest.approx([theirs.params["z"], theirs.std_errors["z"]], 1e-6)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_a_column_that_is_truly_redundant_is_named(precision, suffix, data, tmp_path):
    data = data.assign(a=data["x"] / 7, b=data["age"] / 99, rest=1 - data["x"] / 7 - data["age"] / 99)
    data = saved(data.astype(dict.fromkeys(["a", "b", "rest"], precision)), suffix, tmp_path)
    with pytest.raises(regiv.InputError, match="controls: 'a', 'b', 'rest' are collinear"):
        fit(data, controls=["a", "b", "yob", "yob**2", "yob**3", "rest"])
    found = fit(data, w=["w", "a", "b", "rest"])
    assert "the instruments 'a', 'b', 'rest' are collinear" in found.summary()
    assert found.diagnostics["value"][0] == pytest.approx(
        fit(data, w=["w", "a", "b"]).diagnostics["value"][0]
    )


def test_an_instrument_that_adds_nothing_is_named(data):
    data = data.assign(copy=2 * data["x"] + 1, yearly=data["year"] ** 2.0, one=1.0, word="k")
    for column, settings, remark in [
        ("copy", {"controls": "x"}, "'copy' and the controls 'x' are collinear"),
        ("yearly", {"absorb": "year"}, "w: 'yearly' is absorbed by the effects of year"),
        ("one", {}, "the instrument 'one' is constant"),
        ("word", {}, "the instrument 'word' is constant"),
    ]:
        found, without = (
            regiv.fit("y", "z", w, data=data, model="linear", **settings) for w in (["w", column], "w")
        )
        assert remark in " ".join(found.summary().split())
        assert "nothing" not in without.summary()
        np.testing.assert_allclose(found.curve["estimate"], without.curve["estimate"])
    both = regiv.fit("y", "z", ["w", "one", "copy"], data=data, model="linear", controls="x").summary()
    assert "'one' is constant" in both
    assert "instruments 'copy' and the controls" in both


def test_an_absorbed_one_of_many_regressors_is_named(rng):
    z, groups = rng.standard_normal((400, 60)), np.arange(400) % 10
    z[:, 4] = groups
    found = regiv.fit(z[:, 0] + rng.standard_normal(400), z, absorb=groups, model="linear")
    assert "z: 'z5' is absorbed by the effects of" in " ".join(found.summary().split())


def test_a_products_categories_are_those_of_the_rows_used(data):
    data["lag"] = data["age"].mask(data["year"] == 1)
    controls = ["x", "lag", "C(year)", "x*C(year)"]
    found = fit(data, controls=controls)
    assert slope(data, controls=controls) == slope(data.dropna(), controls=controls)
    assert found.dropped == (data["year"] == 1).sum()
    with pytest.raises(regiv.InputError, match="new category '9'"):
        fit(data, controls="x*C(year)").predict(data[:3].assign(year=9))
    with pytest.raises(regiv.InputError, match="controls lacks the column 'year'"):
        found.predict(data[["z", "x", "lag"]])


@pytest.fixture
def mixed(data, rng):
    dates = pd.Timestamp("2020-11-15") + pd.to_timedelta(rng.integers(100 * 24, size=ROWS), "h")
    return data.assign(
        a=(data["state"] % 2).mask(data["age"] < 25),
        b=data["year"] % 2,
        level=pd.Categorical.from_codes(data["state"] % 3, ["low", "mid", "high"], ordered=True),
        region=np.array(["east", "north", "south"])[data["year"] % 3],
        rate=(data["year"] / 10).astype("float32"),
        date=dates.normalize(),
        stamp=dates.tz_localize("Asia/Tokyo"),
        offset=dates.strftime("%Y-%m-%dT%H:%M+09:00"),
    )


@pytest.mark.parametrize(
    ("where", "by_hand"),
    [
        ("(state==1)+(b==1) == 1", lambda d: (d["state"] == 1) ^ (d["b"] == 1)),
        ("date > 2020-12-31", lambda d: d["date"].dt.year > 2020),
        ("date >= '2021m1'", lambda d: d["date"].dt.year > 2020),
        ("date >= '13/01/2021'", lambda d: d["date"] >= "2021-01-13"),
        ("stamp >= '2021-01-01'", lambda d: d["stamp"].dt.year > 2020),
        ("offset >= 2021-01-01", lambda d: d["stamp"].dt.year > 2020),
        ("a", lambda d: d["a"] == 1),
        ("not a", lambda d: d["a"] == 0),
        ("a != 1", lambda d: d["a"] == 0),
        ("a and b", lambda d: (d["a"] == 1) & (d["b"] == 1)),
        ("a || b", lambda d: (d["a"] == 1) | (d["b"] == 1)),
        ("!missing(a)", lambda d: d["a"].notna()),
        ("x > 0 & log2(x) < 0", lambda d: d["x"].between(0, 1)),
        ("scale(age) > 1", lambda d: d["age"] > d["age"].mean() + d["age"].std()),
        ("level >= 'mid'", lambda d: d["level"] != "low"),
        ("rate <= 0.2", lambda d: d["year"] <= 2),
        ("rate in [0.1, 0.3]", lambda d: d["year"].isin([1, 3])),
    ],
)
def test_a_condition_keeps_the_rows_that_pandas_would(where, by_hand, mixed):
    assert slope(mixed, where=where) == slope(mixed[by_hand(mixed)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"controls": "x+age"}, r"several terms in R; write \[a,b\] for a list, or I\(x\+age\)"),
        ({"absorb": "state+year"}, "several terms in R"),
        ({"controls": "x##age"}, "an expression|neither a column"),
        ({"controls": "age^x^2"}, "which power comes first"),
        ({"controls": "round(x, 2)"}, "of one argument"),
        ({"controls": "log(poly(x,2))"}, "may be factors of a product"),
        ({"where": "!x > 1"}, "what is negated"),
        ({"where": "date > 2020"}, "only be compared with a date"),
        ({"where": "date > '01/02/2021'"}, "dayfirst=true"),
        ({"where": "age > 2020-12-31"}, "numbers cannot be compared with text or a date"),
        ({"where": "date <= 2020q4"}, "as in date < 2021-01-01"),
        ({"where": "'2020-12' < date"}, "its first day or all of it"),
        ({"where": "year in [1:3]"}, "for a range"),
        ({"where": "year == 1|2"}, r"x in \[1, 2\]"),
        ({"where": "region != 'East'"}, "did you mean 'east'"),
        ({"controls": pd.Series(["19%", "20%", "25%"] * 200)}, "should be numeric"),
        ({"where": "region >= 'north'"}, "has no order"),
        ({"where": "region == 1"}, "quotation marks"),
        ({"where": "level > 'medium'"}, "the labels are 'low', 'mid', 'high'"),
        ({"where": "log(x) < 0"}, "has no finite value"),
    ],
)
def test_what_could_be_read_in_another_way_is_refused(settings, message, mixed):
    with pytest.raises(regiv.InputError, match=message):
        fit(mixed, **settings)


def test_single_precision_compares_as_it_is_written(mixed, tmp_path):
    mixed[["y", "z", "w", "rate"]].to_stata(tmp_path / "a.dta")
    assert fit(regiv.read(tmp_path / "a.dta", ["y", "z", "w", "rate"]), where="rate <= 0.2").n == sum(
        mixed["year"] <= 2
    )


@pytest.mark.parametrize(
    ("suffix", "form", "origin", "a_day"),
    [
        ("dta", "%tdDD/NN/CCYY", "1960-01-01", 1),
        ("sav", "MOYR8", "1582-10-14", 86400),
        ("xpt", "MONYY7", "1960-01-01", 1),
    ],
)
def test_any_format_of_a_date_gives_dates(suffix, form, origin, a_day, mixed, tmp_path):
    days = (mixed["date"].to_numpy("datetime64[D]") - np.datetime64(origin)).astype(float)
    read = saved(pd.DataFrame({"date": a_day * days}), suffix, tmp_path, variable_format={"date": form})
    assert list(read["date"]) == list(mixed["date"])


def test_decimals_and_durations_are_numbers(data, tmp_path):
    data["price"] = [decimal.Decimal(int(age)) / 4 for age in data["age"]]
    data["spell"] = pd.to_timedelta(data["yob"], "D")
    expected = slope(data, controls=["age", "yob"])
    for frame in (data, saved(data, "parquet", tmp_path)):
        assert slope(frame, controls=["price", "spell"]) == expected


def test_school_years_are_categories_and_months_a_trend(data):
    seasons = [f"{2004 + year}-{5 + year:02}" for year in data["year"]]
    assert slope(data.assign(t=seasons), controls="t") == slope(data, controls=dummies(data["year"]))
    assert len(fit(data.assign(t=[f"2005-{year:02}" for year in data["year"]]), controls="t").effects) == 2


def test_the_order_of_day_and_month_comes_from_the_column_or_from_dayfirst(mixed):
    early = mixed[mixed["date"].dt.day <= 12]
    for form, dayfirst in [("%d/%m/%Y", True), ("%m/%d/%Y", False), ("%d.%m.%y", True)]:
        written, few = (own.assign(date=own["date"].dt.strftime(form)) for own in (mixed, early))
        if "%Y" in form:
            assert slope(written, controls="date") == slope(mixed, controls="date")
        assert slope(few, controls="date", dayfirst=dayfirst) == slope(early, controls="date")
        with pytest.raises(regiv.InputError, match="dayfirst=true or dayfirst=false"):
            fit(few, controls="date")


def test_a_doubtful_number_is_asked_about_wherever_it_stands(tmp_path):
    (tmp_path / "a.csv").write_text("y;z\n" + "1;2\n" * 60_000 + "1,250;2\n")
    with pytest.raises(regiv.InputError, match="1,250 could be a decimal or a thousand"):
        regiv.read(tmp_path / "a.csv", ["y", "z"])


def test_the_encoding_is_passed_to_statas_reader(tmp_path):
    pd.DataFrame({"town": ["Zurich"]}).to_stata(path := tmp_path / "a.dta", version=118)
    path.write_bytes(path.read_bytes().replace(b"Zurich", "Zürich".encode("cp1252")))
    assert regiv.read(path, ["town"], encoding="cp1252")["town"].item() == "Zürich"


@pytest.mark.parametrize("source", ["csv", "xlsx", "parquet", "dta", "sav", "polars", "arrow"])
def test_one_table_gives_one_fit_from_every_format(source, mixed, tmp_path):
    table = mixed.drop(columns=["stamp", "offset", "rate"]).astype({"level": str})
    table["region"] = table["region"].mask(table["age"] == 30)
    if source == "polars":
        other = pytest.importorskip("polars").from_pandas(table)
    else:
        other = (
            table.convert_dtypes(dtype_backend="pyarrow")
            if source == "arrow"
            else saved(table, source, tmp_path)
        )
    settings = {
        "controls": ["date", "region", "x*level", "C(age//10)"],
        "absorb": "state^b",
        "where": "date > 2020-11-20 & (level != 'mid' | x > 0)",
    }
    found, expected = (fit(own, w=["w", "a*x"], **settings) for own in (other, table))
    pd.testing.assert_frame_equal(found.effects, expected.effects)
    assert (found.n, found.dropped) == (expected.n, expected.dropped)


def test_powers_of_a_fractional_year_are_not_taken_for_rounding(data):
    data["t"] = (data["yob"] + data["year"] / 4).astype("float32")
    found, expected = (fit(data, controls=own).curve for own in (["t", "t**2", "t**3"], "poly(t,3)"))
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("form", ["%d-%b-%y", "%Y.%m.%d", "%d%b%Y:00:00:00", "%m/%Y", "Q1 %Y"])
def test_further_spellings_of_dates(form, data):
    dates = pd.to_datetime((data["age"] + 1975).astype(str))
    written = data.assign(t=dates.dt.strftime(form))
    assert slope(written, controls="t") == slope(data.assign(t=dates), controls="t")


def test_a_series_goes_by_its_labels_beside_data(data):
    assert slope(data.sort_values("age"), z=data["z"]) == slope(data)
    resampled = data.sample(frac=1, replace=True, random_state=0)
    assert slope(resampled, z=data["z"]) == slope(resampled)


def test_a_prediction_uses_a_control_that_is_also_in_a_regressor(data):
    found = fit(data, z=["z", "z*x"], w=["w", "w*x"], controls="x", model="linear")
    np.testing.assert_allclose(found.predict(data), found.predict(data, data[["x"]]))


def test_new_rows_go_by_the_fits_labels_and_order(mixed, tmp_path):
    table, words = mixed[["y", "z", "w", "year", "rate"]], dict(enumerate("abcde", 1))
    found = fit(saved(table, "dta", tmp_path, variable_value_labels={"year": words}), controls="year")
    turned = {"year": {6 - code: word for code, word in words.items()}}
    new = saved(table.assign(year=6 - table["year"]), "dta", tmp_path, variable_value_labels=turned)
    np.testing.assert_allclose(found.predict(new), found.predict(table))
    found = fit(mixed, controls=["level >= 'mid'", "C(rate)"])
    new = mixed.astype({"level": str}).assign(rate=mixed["year"] / 10)
    np.testing.assert_allclose(found.predict(new), found.predict(mixed))


OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
OPERATORS |= {"//": operator.floordiv, "%": operator.mod}
COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
FUNCTIONS = {"abs": abs, "floor": np.floor, "sqrt": np.sqrt, "center": lambda values: values - values.mean()}
LITERALS = {"region": "north", "level": "mid", "date": "2021-01-05", "stamp": "2021-01-05", "rate": 0.3}


class RandomExpressions:
    """Each as its text and its value in pandas, whose nullable types have R's logic."""

    def __init__(self, frame, rng):
        self.frame, self.rng = frame, rng

    def one_of(self, options):
        return list(options)[self.rng.integers(len(options))]

    def number(self, depth):
        kind = self.one_of(
            ["column", "constant", "operator", "operator", "function", "condition"][: 6 if depth else 2]
        )
        if kind == "column":
            name = self.one_of(["x", "age", "a", "flag", "small"])
            return name, self.frame[name].astype("Float64")
        if kind == "constant":
            value = self.one_of([1, 2, 0.5, 30])
            return str(value), pd.Series(value, self.frame.index, "Float64")
        text, value = self.condition(depth - 1) if kind == "condition" else self.number(depth - 1)
        if kind == "condition":
            return f"({text})", value.astype("Float64")
        if kind == "function":
            name = self.one_of(FUNCTIONS)
            return f"{name}({text})", self.defined(FUNCTIONS[name](value.astype(float)))
        sign, (other_text, other) = self.one_of(OPERATORS), self.number(depth - 1)
        return f"({text} {sign} {other_text})", self.defined(
            OPERATORS[sign](value.astype(float), other.astype(float))
        )

    @staticmethod
    def defined(values):
        return values.where(np.isfinite(values)).astype("Float64")

    def condition(self, depth):
        kind, sign = (
            self.one_of(["literal", "numbers", "not", "and", "or"][: 5 if depth else 2]),
            self.one_of(COMPARISONS),
        )
        if kind == "literal":
            name = self.one_of(LITERALS)
            holds = COMPARISONS[sign](self.frame[name], LITERALS[name]).astype("boolean")
            return f"{name} {sign} {LITERALS[name]!r}", holds.mask(self.frame[name].isna())
        if kind == "numbers":
            (left_text, left), (right_text, right) = self.number(depth), self.number(0)
            return f"{left_text} {sign} {right_text}", COMPARISONS[sign](left, right)
        text, value = self.condition(depth - 1)
        if kind == "not":
            return f"{self.one_of(['not ', '!', '~'])}({text})", ~value
        other_text, other = self.condition(depth - 1)
        if kind == "and":
            return f"({text}) {self.one_of(['and', '&'])} ({other_text})", value & other
        return f"({text}) {self.one_of(['or', '|'])} ({other_text})", value | other


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", ["number", "condition"])
def test_a_random_expression_equals_the_same_in_pandas_or_is_refused(kind, mixed, rng):
    frame = mixed[:60].assign(
        flag=lambda d: (d["x"] > 0).astype("boolean"), small=lambda d: d["age"].astype("Int8")
    )
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    expressions, agreed = RandomExpressions(frame, rng), 0
    for _ in range(250):
        text, expected = getattr(expressions, kind)(3)
        try:
            if kind == "condition":
                found = Roles({"y": "x"}, frame, text, (), None).frames["y"].index
                assert list(found) == list(frame.index[expected.fillna(False)]), text
            else:
                found = Roles({"y": f"1*{text}"}, frame, None, (), None).frames["y"].iloc[:, 0]
                np.testing.assert_allclose(found, expected.astype(float), atol=1e-12, err_msg=text)
            agreed += 1
        except regiv.InputError as error:
            reasons = (
                "no finite value",
                "has no order",
                "holds for none",
                "there is no column",
                "neither a column",
            )
            assert any(reason in str(error) for reason in reasons), error  # noqa: PT017
    assert agreed > 120
