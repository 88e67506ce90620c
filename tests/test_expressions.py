"""Columns by name and as expressions, conditions, and new rows."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import regiv


@pytest.fixture
def data(rng):
    w, v, x, e = rng.standard_normal((4, 200))
    frame = pd.DataFrame(
        {"y": np.exp(w + v + x + e), "z": w + v, "w": w, "x": x, "my age": rng.integers(20, 60, 200)}
    )
    return frame.assign(city=rng.integers(2, size=200), region=rng.choice(["east", "north", "south"], 200))


def fit(data, **settings):
    return regiv.fit(**{"y": "log(y)", "z": "z", "w": "w", "data": data, "estimator": "linear_iv"} | settings)


@pytest.mark.parametrize(
    ("text", "by_hand"),
    [
        ("x**2", lambda d: d["x"] ** 2),
        ("X^2 / 100", lambda d: d["x"] ** 2 / 100),
        ("I(x**2)", lambda d: d["x"] ** 2),
        ("x*city", lambda d: d["x"] * d["city"]),
        ("x:city", lambda d: d["x"] * d["city"]),
        ("np.sqrt(`my age`) - ln(`my age`)", lambda d: np.sqrt(d["my age"]) - np.log(d["my age"])),
        ("center(x)**2", lambda d: (d["x"] - d["x"].mean()) ** 2),
        ("x > 0 & city == 1", lambda d: (d["x"] > 0) & (d["city"] == 1)),
        ("x * (region == 'south')", lambda d: d["x"] * (d["region"] == "south")),
        ("(x > 0) + (city == 1)", lambda d: 1 * (d["x"] > 0) + d["city"]),
        ("x * (city == 1 and not x > 1)", lambda d: d["x"] * d["city"] * (d["x"] <= 1)),
        ("x*region", lambda d: pd.get_dummies(d["region"], drop_first=True).mul(d["x"], axis=0)),
        ("C(city)", lambda d: d["city"]),
    ],
)
def test_an_expression_is_the_column_made_by_hand(text, by_hand, data):
    data.loc[3, ["x", "city"]] = np.nan, 1
    columns = (
        pd.DataFrame(by_hand(data)).astype(float).where(data["x"].notna() | ("x" not in text.lower()), axis=0)
    )
    expected = regiv.fit(np.log(data["y"]), data["z"], data["w"], controls=columns, estimator="linear_iv")
    assert_frame_equal(fit(data, controls=text).effects.iloc[:, 1:], expected.effects.iloc[:, 1:])


def test_a_polynomial_spans_the_powers(data):
    assert_frame_equal(fit(data, controls="poly(x, 2)").curve, fit(data, controls=["x", "x**2"]).curve)


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("city", "city == 1"),
        ("city == 1 & x > -1 | `my age` >= 50", "(city == 1 and x > -1) or `my age` >= 50"),
        ("region in ['east', 'south'] and not x > 1", "region != 'north' and x <= 1"),
        ('region != "east"', "region != 'east'"),
        ("-1 < x < 1", "abs(x) < 1"),
    ],
)
def test_a_condition_picks_its_rows(where, query, data):
    assert_frame_equal(fit(data, where=where).curve, fit(data.query(query)).curve)


def test_a_product_of_labels_is_every_combination(data):
    both = data["region"] + data["city"].astype(str)
    assert_frame_equal(
        fit(data, absorb="region*city", cluster="region:city").effects,
        fit(data, absorb=both, cluster=both).effects,
    )


def test_a_panels_index_gives_columns(data):
    assert_frame_equal(
        fit(data.set_index(["region", "city"]), absorb="region").curve, fit(data, absorb="region").curve
    )


@pytest.mark.slow
def test_a_columns_own_name_is_never_code(cli, data, no_drawing):
    trap = "open('sprung', 'w').write('x')"
    data.rename(columns={"x": trap}).assign(**{"log(y)": data["my age"], "w*z": data["city"]}).to_csv(
        "data.csv"
    )
    for controls in (f'"{trap}"', "open*", f"`{trap}`**2"):
        assert cli("fit", "data.csv", "y=log(y)", "z=z", "w=w", f"controls=[{controls},w*z]").status == 0
        assert pd.read_csv("results/fit/curve.csv")["estimate"].min() > 20
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"y": "log(x)"}, r"log\(x\) has no finite value at row \d+, where x is -.*where="),
        ({"y": "log(yy)"}, "nor 'yy'; did you mean y"),
        ({"y": "log(region)"}, "column 'region' should be numeric"),
        ({"y": "y.__class__"}, "there is no column"),
        ({"y": "__import__('os').getcwd() + y"}, "an expression takes"),
        ({"where": "city = 1"}, "neither a column nor an expression.*=="),
        ({"where": "city == 7"}, "holds for none"),
        ({"where": "city == 'yes'"}, "leave out the quotation marks"),
        ({"w": ["w", "z"]}, "w includes the regressor 'z'"),
        ({"controls": "log(y)"}, "controls includes the outcome"),
        ({"controls": ["x", "city", "2*x - city"]}, "'x', 'city', '2.x - city' are collinear"),
        ({"z": ["z", "x", "z - x"], "w": None}, "'z', 'x', 'z - x' are collinear"),
        ({"contrast": [0]}, "expected two points"),
        ({"contrast": [0, 99]}, "outside the data's range"),
        ({"data": None}, "names with data="),
    ],
)
def test_a_mistake_is_named(settings, message, data):
    with pytest.raises(regiv.InputError, match=message):
        fit(**{"data": data} | settings)


def test_arrays_are_checked_by_their_values(data):
    y, z, w = data[["y", "z", "w"]].to_numpy().T
    with pytest.raises(regiv.InputError, match="w includes the outcome"):
        regiv.fit(y, z, np.column_stack([w, y]))
    with pytest.raises(regiv.InputError, match="rows differ in length"):
        regiv.fit(y, [[1.0] * (3 + k % 2) for k in range(200)])


def test_new_rows_go_by_their_labels(data):
    result = fit(data, z=["z", "x"], w=["w", "x"], controls=["center(`my age`)**2", "region"])
    new, expected = data[:9], result.predict(data, data)[:9]
    np.testing.assert_allclose(result.predict(new[["x", "z"]], new[::-1]), expected)
    with pytest.raises(regiv.InputError, match="different indexes"):
        result.predict(new, data[9:18])
    with pytest.raises(regiv.InputError, match="z lacks the column 'x'"):
        result.predict(new[["w", "z"]])
    swapped = fit(data, z=["z", "x"], w=["w", "x"], at=new[["x", "z"]]).curve
    np.testing.assert_array_equal(swapped[["z", "z2"]], new[["z", "x"]])


@pytest.mark.parametrize("shape", [None, "convex"])
@pytest.mark.parametrize("estimator", ["guided", "tikhonov", "series", "linear_iv"])
def test_beyond_the_data_the_curve_goes_on_as_a_line_on_request(estimator, shape, data):
    result = fit(data, estimator=estimator, y="exp(z/2) + 0.1*x", shape=shape)
    for end, side in [(data["z"].min(), -1), (data["z"].max(), 1)]:
        with pytest.raises(regiv.InputError, match="extrapolate=True"):
            result.predict([end + side])
        values = result.predict(end + side * np.array([-1e-5, 0, 1, 5]), extrapolate=True)
        np.testing.assert_allclose(np.diff(values) / [1e-5, 1, 4], values[2] - values[1], atol=1e-4)


@pytest.mark.slow
def test_a_row_of_a_test_file_outside_the_data_is_empty_and_counted(cli, data, no_drawing):
    data.to_csv("data.csv")
    data[:5].assign(z=[0, 1, 99, np.nan, 0]).to_csv("test.csv")
    command = "fit data.csv y=log(y) z=z w=w controls=[x*region,poly(x,2)] test=test.csv"
    assert (
        "Predicted 3 of the 5 rows of test.csv; 1 outside the data's range is left empty" in cli(command).out
    )
    assert list(pd.read_csv("results/fit/predictions.csv")["prediction"].isna()) == [0, 0, 1, 1, 0]
    assert "Predicted 4 of the 5" in cli(f"{command} extrapolate=true").out


@pytest.mark.parametrize(
    "settings",
    [
        {"estimator": "guided", "absorb": ["region", "city"], "shape": "convex"},
        {"estimator": "tikhonov", "z": ["z", "w", "city"], "w": None},
    ],
)
def test_a_fit_can_be_sent_to_another_process(settings, data):
    result = fit(data, controls="center(x)**2", **settings)
    result.summary()
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(result)).predict(data, data), result.predict(data, data)
    )
