"""regiv.Regressor among scikit-learn's tools."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import sklearn
from sklearn.base import clone, is_regressor
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import regiv


@pytest.fixture
def data(rng):
    sample = regiv.NeweyPowell().sample(300, rng)
    return sample.z[:, None], sample.y, sample.w[:, None]


def test_a_clone_has_the_settings_and_no_fit(data):
    x, y, w = data
    fitted = regiv.Regressor(estimator=regiv.Cutoff(), shape="increasing").fit(x, y, instruments=w)
    copy = clone(fitted)
    assert is_regressor(copy)
    assert repr(copy) == repr(fitted) == "Regressor(estimator=Cutoff(), shape='increasing')"
    with pytest.raises(regiv.InputError, match="not fitted"):
        copy.predict(x)
    assert fitted.score(x, y) == pytest.approx(r2_score(y, fitted.predict(x)))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(x), fitted.predict(x))


def test_a_pipeline_passes_the_instruments_on(data):
    x, y, w = data
    pipeline = make_pipeline(StandardScaler(), regiv.Regressor()).fit(x, y, regressor__instruments=w)
    np.testing.assert_allclose(pipeline.predict(x), regiv.fit(y, x, w).predict(x), atol=1e-6)


@pytest.mark.parametrize("routing", [False, True])
def test_cross_validation_splits_the_instruments_too(data, routing):
    x, y, w = data
    with sklearn.config_context(enable_metadata_routing=routing):
        found = cross_val_predict(regiv.Regressor(), x, y, cv=3, params={"instruments": w})
        assert np.isfinite(cross_val_score(regiv.Regressor(), x, y, cv=3, params={"instruments": w})).all()
    for kept, left in KFold(3).split(x):
        expected = regiv.fit(y[kept], x[kept], w[kept]).predict(x[left], extrapolate=True)
        np.testing.assert_allclose(found[left], expected)


def test_a_grid_search_sets_its_settings(rng):
    x = rng.uniform(-2, 2, (200, 1))
    search = GridSearchCV(regiv.Regressor(), {"estimator": ["linear_iv", "guided"]}, cv=3)
    assert search.fit(x, x[:, 0] ** 2 + rng.standard_normal(200)).best_params_ == {"estimator": "guided"}
    with pytest.raises(regiv.InputError, match="shape"):
        regiv.Regressor(shap="convex")


def test_it_needs_no_scikit_learn():
    program = (
        "import sys; sys.modules['sklearn'] = None; import numpy as np, regiv; x = np.arange(30.0);"
        "print(regiv.Regressor().fit(x, 2 * x).predict([4.0]).round(3))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[8.]"


def test_a_parts_own_settings_can_be_searched(rng):
    x = rng.standard_normal((200, 10)) * 0.5 ** np.arange(10)
    search = GridSearchCV(regiv.Regressor(estimator=regiv.PLS()), {"estimator__components": [1, 4]}, cv=3)
    assert search.fit(x, 4 * x[:, 2] + x[:, 0]).best_estimator_.estimator == regiv.PLS(4)
