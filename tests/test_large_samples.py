"""Blocks of rows, stacks of samples and the budget of memory change no result."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import threadpoolctl

import regiv
from regiv.core.blocks import blocks
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.inference.covariance import errors_of


@pytest.mark.parametrize("sampling", [(), ("cluster", "absorb", "weights")])
def test_a_fit_is_the_same_however_many_of_its_blocks_are_kept(rng, monkeypatch, sampling):
    sample, unit = regiv.NeweyPowell().sample(1500, rng), rng.integers(60, size=1500)
    given = {
        "cluster": unit,
        "absorb": np.column_stack([unit, rng.integers(5, size=1500)]),
        "weights": 1 + unit % 3,
    }

    def fit():
        found = regiv.fit(sample.y, sample.z, sample.w, **{name: given[name] for name in sampling})
        return found.curve, found.effects, found.diagnostics, len(found.problem._kept)

    *whole, _ = fit()
    monkeypatch.setattr("regiv.core.blocks._NUMBERS_A_BLOCK", 1)
    for budget, count in [(0, 1), (2e5, 2), (1e9, 6)]:
        # A fit with fixed effects keeps half as much.
        monkeypatch.setattr("regiv.core.blocks._BYTES_KEPT", budget * (2 if sampling else 1))
        *frames, kept = fit()
        assert kept == count
        for frame, expected in zip(frames, whole, strict=True):
            pd.testing.assert_frame_equal(frame, expected, rtol=1e-6)


@pytest.mark.parametrize("clustered", [False, True])
def test_the_splines_of_two_regressors_are_kept_and_give_the_same_bits(rng, monkeypatch, clustered):
    w, v = rng.standard_normal((2, 1500, 2))
    y, cluster = np.sin(w + v).sum(axis=1) + v[:, 0], rng.integers(300, size=1500) if clustered else None
    made, raw = [], Columns._raw
    monkeypatch.setattr(Columns, "_raw", lambda *given: made.append(1) or raw(*given))
    monkeypatch.setattr("regiv.core.blocks._NUMBERS_A_BLOCK", 1)

    def fit():
        made.clear()
        found = regiv.fit(y, w + v, w, cluster=cluster)
        return found.curve, found.effects, found.diagnostics, len(made)

    *kept, few = fit()
    monkeypatch.setattr("regiv.core.blocks.MemoryBudget.reserve", lambda *_: False)
    *made_again, many = fit()
    assert few < 0.7 * many
    for frame, expected in zip(kept, made_again, strict=True):
        pd.testing.assert_frame_equal(frame, expected, check_exact=True)


@pytest.mark.parametrize("count", [2, 9])
def test_the_clusters_degrees_of_freedom_do_not_depend_on_the_order_of_products(rng, count):
    features, loadings = rng.standard_normal((700, count)), rng.standard_normal((count, 40))
    errors = errors_of(regiv.Sample(features[:, 0], cluster=np.sort(rng.integers(12, size=700))))
    found = errors.student([features[part] for part in blocks(700, 10**6)], loadings)
    np.testing.assert_allclose(found, errors.student([features @ loadings]))


def test_fits_use_one_thread_and_leave_the_users_count_as_it_was(rng, monkeypatch):
    def counts():
        return {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}

    sample, seen, eigh = regiv.NeweyPowell().sample(300, rng), set(), np.linalg.eigh
    regiv.fit(sample.y, sample.z, sample.w).summary()
    with threadpoolctl.threadpool_limits(2):
        before = counts()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda _: regiv.fit(sample.y, sample.z, sample.w), range(9)))
        assert counts() == before
        monkeypatch.setattr(np.linalg, "eigh", lambda matrix: seen.update(counts()) or eigh(matrix))
        regiv.fit(sample.y, sample.z, sample.w).summary()
    assert seen == {1}
