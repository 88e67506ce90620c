"""A stack of samples gives the bits that its samples give one by one."""

import dataclasses
import functools
import gc
import itertools
import pickle
import weakref

import numpy as np
import pytest
from helpers import FILTERS, fitted_by
from scipy.stats import rankdata

import regiv
from regiv.core.ranking import Ranking
from regiv.dgp.sine import _by_rejection, _tables
from regiv.estimators.batch import Batch, batch_size
from regiv.inference.bands.plug_in import PlugIn
from regiv.inference.decomposition import decompose
from regiv.inference.functionals.bootstrap import RankBootstrap
from regiv.pipeline.resolution import resolve
from regiv.pipeline.specification import Specification
from regiv.results.store.rows import as_row
from regiv.simulate.streams import stream

GRID = np.linspace(0, 1, 11)


def assert_stacks_alike(samples, request, monkeypatch, **settings):
    """Gives the sizes of the stacks that were decomposed."""
    samples = [sample.copy() for sample in samples]
    pipeline = resolve(
        Specification(**settings),
        samples[0],
        request,
        lambda own, grid: own.features(samples[0], grid).offers,
    ).pipeline
    assert pipeline.batch_size(samples[0]) > 1
    sizes = []
    streams = [functools.partial(np.random.default_rng, seed) for seed in range(len(samples))]
    with monkeypatch.context() as patch:
        patch.setattr(
            "regiv.inference.problem.decompose",
            lambda a, *how: sizes.extend(a.shape[:-2]) or decompose(a, *how),
        )
        together = pipeline.run(Batch(samples), streams)
    assert sorted(position for positions, _ in together for position in positions) == list(
        range(len(samples))
    )
    for positions, estimate in together:
        stacked = as_row(estimate, 0)
        for place, position in enumerate(positions):
            row = {name: own[place] for name, own in stacked.items()} if len(positions) > 1 else stacked
            alone = pipeline.fit(Batch([samples[position]]), [streams[position]])
            np.testing.assert_equal(row, as_row(alone.estimate, 0))
    return sizes


@pytest.mark.parametrize("spectral_filter", FILTERS)
@pytest.mark.parametrize(
    "tuning",
    [regiv.Auto(), regiv.Residual(), regiv.Residual(alpha_max=0.3), regiv.Rate(), regiv.Fixed(0.1)],
    ids=repr,
)
def test_filters_and_rules(spectral_filter, tuning, rng, monkeypatch):
    samples = [regiv.Sine(np.inf).sample(80, rng) for _ in range(30)]
    settings = {"estimator": spectral_filter, "tuning": tuning, "operator": regiv.Density()}
    assert max(assert_stacks_alike(samples, regiv.Request(GRID), monkeypatch, **settings)) > 5


@pytest.mark.parametrize(
    "operator",
    [regiv.Density(project=True), regiv.Density(nodes=9, bandwidth_z=0.2), regiv.Density()],
    ids=repr,
)
def test_samples_with_ranges_of_their_own_and_one_with_weights(operator, rng, monkeypatch):
    samples = [regiv.NeweyPowell().sample(60, rng) for _ in range(20)]
    samples.append(dataclasses.replace(samples[0], weights=rng.random(60)))
    request = regiv.Request(GRID, integrals={"mean": np.full(11, 1 / 11)})
    assert assert_stacks_alike(samples, request, monkeypatch, operator=operator, interval=None)


def linear_sample(rng, regressors, instruments, controls, n=70):
    w, x = rng.standard_normal((n, instruments or regressors)), rng.standard_normal((n, controls))
    z = np.asfortranarray(w[:, :regressors] + rng.standard_normal((n, regressors)))
    y = z.sum(axis=1) + x.sum(axis=1) + rng.standard_t(3, n)
    return regiv.Sample(y, z, w if instruments else None, x if controls else None)


@pytest.mark.parametrize("has_a_curve", [False, True])
@pytest.mark.parametrize(
    "counts", [(1, 1, 0), (1, 0, 0), (1, 4, 2), (2, 2, 1), (2, 0, 3), (4, 9, 0), (3, 3, 2)]
)
def test_linear_iv(counts, has_a_curve, rng, monkeypatch):
    grid = {1: GRID, 2: rng.random((5, 2))}.get(counts[0], np.arange(1.0 * counts[0]))
    samples = [linear_sample(rng, *counts) for _ in range(12)]
    request, estimator = regiv.Request(grid if has_a_curve else np.empty(0)), regiv.LinearIV(tested=1.0)
    assert set(assert_stacks_alike(samples, request, monkeypatch, estimator=estimator)) == {12}


def test_samples_that_differ_in_rank_or_in_kind_go_their_own_ways(rng, monkeypatch):
    samples = [linear_sample(rng, 1, 3, 0) for _ in range(12)]
    samples[2].w[:, 2] = samples[2].w[:, 1]
    samples[5] = linear_sample(rng, 1, 2, 0)
    samples[7] = dataclasses.replace(samples[7], cluster=np.arange(70) // 5)
    samples[8:10] = [dataclasses.replace(own, w=own.z) for own in samples[8:10]]
    samples[10:] = [linear_sample(rng, 1, 1, 0) for _ in range(2)]
    assert assert_stacks_alike(samples, regiv.Request(GRID), monkeypatch, estimator=regiv.LinearIV())


def with_fine_features(sample, rng):
    return dataclasses.replace(sample, y=sample.y + 3 * np.sin(14 * sample.z), w=None)


def with_controls(sample, rng):
    return dataclasses.replace(sample, controls=rng.standard_normal((sample.n, 2)))


def with_ties(sample, rng):
    return dataclasses.replace(sample, z=sample.z.round().clip(-2, 2), w=sample.w.round(1))


def with_three_kinds_of_instrument(sample, rng):
    w = np.column_stack([sample.w, rng.integers(3, size=sample.n), rng.random(sample.n)])
    return with_controls(dataclasses.replace(sample, w=w), rng)


def with_few_clusters(sample, rng):
    return with_controls(dataclasses.replace(sample, cluster=np.arange(sample.n) // 25), rng)


def with_lags(sample, rng):
    return with_three_kinds_of_instrument(dataclasses.replace(sample, lags=2), rng)


def with_a_binary_instrument(sample, rng):
    return dataclasses.replace(sample, w=sample.w > 0)


@pytest.mark.parametrize("estimator", [None, regiv.Guided(), regiv.LinearIV(robust=True)], ids=repr)
@pytest.mark.parametrize(
    "changed",
    [
        with_fine_features,
        with_controls,
        with_ties,
        with_three_kinds_of_instrument,
        with_a_binary_instrument,
        with_few_clusters,
        with_lags,
    ],
)
def test_honest_bands_on_any_kind_of_data(changed, estimator, rng, monkeypatch):
    samples = [changed(regiv.NeweyPowell().sample(300, rng), rng) for _ in range(10)]
    sizes = assert_stacks_alike(samples, regiv.Request(GRID), monkeypatch, estimator=estimator, bands=True)
    assert sizes[-1] > 1


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"roughness": 0.0},
        {"roughness": 2.0, "level": 0.8},
        {"estimator": regiv.Landweber(), "band": PlugIn(), "interval": PlugIn()},
        {"operator": regiv.Density(nodes=30), "bands": True},
    ],
    ids=repr,
)
def test_instruments_that_resolve_none_one_and_more_directions(settings, rng, monkeypatch):
    samples = [regiv.NeweyPowell(strength).sample(200, rng) for strength in np.linspace(0.7, 2.5, 12)]
    clear = {fitted_by(regiv.Guided(), own, GRID).identification.identified_shapes for own in samples}
    assert clear >= {0, 1, 2, 3}
    assert set(assert_stacks_alike(samples, regiv.Request(GRID), monkeypatch, **settings)) == {12}


@pytest.mark.parametrize(
    ("n", "changed", "settings"),
    [
        (150, None, {}),
        (40, None, {}),
        (150, with_controls, {}),
        (150, with_few_clusters, {}),
        (150, None, {"interval": RankBootstrap(), "operator": regiv.Covariance(standardise=True)}),
    ],
)
def test_curves_with_their_bootstrap(n, changed, settings, rng, monkeypatch):
    design = regiv.BrownianBridge()
    samples, truth = [design.sample(n, rng) for _ in range(6)], design.truth()
    samples = [changed(own, rng) for own in samples] if changed else samples
    request = regiv.Request(truth.grid, {**truth.integrals, "mean": np.full(101, 1 / 101)})
    assert 6 in assert_stacks_alike(samples, request, monkeypatch, **settings)


def test_ranks_agree_with_scipys(rng):
    values = rng.integers(9, size=(4, 200)) / 3
    ranking = Ranking(values)
    np.testing.assert_allclose(ranking.mid_ranks, (rankdata(values, axis=1) - 0.5) / 200)
    np.testing.assert_allclose(ranking.share_below(0), (rankdata(values, "min", axis=1) - 1) / 200)
    np.testing.assert_equal(ranking.distinct[2], np.unique(values[2]))
    np.testing.assert_equal(ranking.shares[2], np.unique_counts(values[2]).counts / 200)


@pytest.mark.parametrize(
    ("design", "estimator"),
    [
        *itertools.product(["newey_powell", "darolles", "deepgmm", "many_instruments"], [None, "linear_iv"]),
        ("demand", "linear_iv"),
        ("agmm", "linear_iv"),
        ("brownian_bridge", None),
    ],
)
def test_a_study_stores_what_a_replay_gives(design, estimator, tmp_path):
    cell = regiv.Cell(design, 200, estimator=estimator)
    (stored,) = regiv.run(cell, tmp_path, replications=9, jobs=1).stored.values()
    (block,) = stored.blocks()
    for name, value in regiv.replay(cell, 7).items():
        np.testing.assert_equal(block[name][7], value)


def test_a_batch_is_smaller_for_all_that_its_samples_hold(rng):
    sample = regiv.NeweyPowell().sample(200, rng)
    assert batch_size(sample, 0) == 128
    assert batch_size(dataclasses.replace(sample, extra={"population": np.ones(2_000_000)}), 0) == 1


def test_a_batch_is_larger_where_its_stack_is_divided(rng):
    sample = regiv.Sine().sample(100, rng)

    def size(operator):
        specification = Specification(estimator=regiv.Tikhonov(), operator=operator, bands=False)
        resolved = resolve(
            specification, sample, regiv.Request(GRID), lambda own, grid: own.features(sample, grid).offers
        )
        return resolved.pipeline.batch_size(sample)

    assert size(regiv.Density()) == 2 * size(regiv.Conditional()) == 256


@pytest.mark.parametrize(
    "settings",
    [{}, {"roughness": 1.0}, {"absorb": np.arange(300) % 5}],
    ids=["default", "roughness", "absorb"],
)
def test_a_fits_rows_are_freed_without_the_garbage_collector(settings, rng):
    sample = regiv.NeweyPowell().sample(300, rng)
    gc.disable()
    try:
        fit = regiv.fit(sample.y, sample.z, sample.w, **settings)
        fit.summary()
        held = [weakref.ref(fit.problem), weakref.ref(fit.problem.features.columns)]
        assert pickle.loads(pickle.dumps(fit)).summary() == fit.summary()
        del fit
        assert [own() for own in held] == [None, None]
    finally:
        gc.enable()


class RareOutcome(regiv.NeweyPowell):
    def sample(self, n, rng):
        return dataclasses.replace(super().sample(n, rng), y=rng.random(n) < 1 / n)


@pytest.mark.parametrize("estimator", [None, "guided"])
def test_a_constant_y_fails_its_own_replication_by_name(estimator, tmp_path):
    cell = regiv.Cell(RareOutcome(), 60, estimator=estimator)
    (stored,) = regiv.run(cell, tmp_path, replications=20, jobs=1).stored.values()
    (block,) = stored.blocks()
    assert {str(error) for error in block["error"]} == {
        "None",
        "InputError: y is constant in this sample; it must vary",
    }


def sine_by_a_loop(design, n, rng):
    """Rounds of proposals until one has n that are accepted, as the design's streams have to be read."""
    cosines, conditional_mean = _tables(design._terms)
    while True:
        proposals = rng.random((3, int(2.6 * n + 6 * n**0.5))).T
        kept = [
            (z, w)
            for z, w, height in proposals
            if height < cosines[int(abs(z - w) * 2**14)] - cosines[int((z + w) * 2**14)]
        ]
        if len(kept) >= n:
            z, w = np.transpose(kept[:n])
            return conditional_mean[(w * 2**14).astype(int)] + design.noise * rng.standard_normal(n), z, w


# With one row, a round is too short for one generator in sixty.
@pytest.mark.parametrize(("n", "together"), [(1, 400), (1, 1), (3, 7), (40, 50)])
def test_samples_that_are_drawn_together_each_read_their_own_stream(n, together):
    design = regiv.Sine(2)
    for start in range(0, 400, together):
        seeds = range(start, start + together)
        drawn = design.samples(n, [np.random.default_rng(seed) for seed in seeds])
        for seed, own in zip(seeds, drawn, strict=True):
            np.testing.assert_array_equal(
                [own.y, own.z, own.w], sine_by_a_loop(design, n, np.random.default_rng(seed))
            )


def test_a_draw_that_fails_among_others_fails_its_own_replication_alone(tmp_path, monkeypatch):
    def with_gaps(cosines, n, rngs):
        z, w = _by_rejection(cosines, n, rngs)
        return np.where(z > 0.95, np.nan, z), w

    cell = regiv.Cell(regiv.Sine(), 30)
    streams = (stream(cell.settings().stream_key, replication) for replication in range(200))
    has_gaps = [sine_by_a_loop(cell.dgp, 30, rng)[1].max() > 0.95 for rng in streams]
    assert 10 < sum(has_gaps) < 100
    monkeypatch.setattr("regiv.dgp.sine._by_rejection", with_gaps)
    (stored,) = regiv.run(cell, tmp_path, replications=200, jobs=1).stored.values()
    (block,) = stored.blocks()
    assert ["z has NaN" in str(error) for error in block["error"]] == has_gaps
    assert np.isnan(block["alpha"]).tolist() == has_gaps
