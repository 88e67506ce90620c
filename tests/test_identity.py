"""Stale results are never reused, and fresh ones never recomputed."""

import functools
import math

import numpy as np
import pytest
import scipy.stats
from helpers import counts, start

import regiv

RUN = "run dgp=mine estimator=linear_iv replications=20 jobs=1"

pytestmark = [pytest.mark.usefixtures("no_drawing", "no_fork"), pytest.mark.processes]


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_one_cell_has_one_identity_however_it_is_typed(cli):
    assert counts(cli("run dgp.J=inf n=100 tuning=fixed tuning.alpha=1 replications=20").out) == (20, 0)
    cli.write("conf/dgp/full.yaml", "_target_: regiv.Sine\nJ: inf\n")
    again = cli("run dgp=full n=1e2 tuning=fixed tuning.alpha=1.0 operator=density replications=2e1 jobs=2")
    assert counts(again.out) == (0, 20)
    regiv.run(regiv.Cell(regiv.Sine(math.inf), 100, tuning=regiv.Fixed(1)), "results/run", replications=20)
    assert len(list(cli.path.glob("results/run/cells/*"))) == 1


def test_adding_to_a_sweep_computes_only_the_new_cells(cli):
    cli("run n=50 replications=10")
    assert counts(cli("run -m n=50,60 estimator=tikhonov,cutoff replications=10").out) == (30, 10)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "named"),
    [("my_design.py", "my_design"), ("tools/noise.py", "tools.noise"), ("tools/deep.py", "tools.deep")],
)
def test_an_edit_recomputes_says_why_and_keeps_the_old_results(file, named, cli):
    cli.write("tools/deep.py", "LIMIT = 99")
    cli.write("tools/noise.py", "from . import deep\ndef clip(u):\n    return u.clip(-deep.LIMIT, 99)")
    cli.write("unrelated.py", "")
    cli.design("from tools.noise import clip\nreturn regiv.Sample(y=z + clip(u).clip(-99, None), z=z, w=w)")
    cli(RUN)
    cli.write("unrelated.py", "x = 1")
    assert counts(cli(RUN).out) == (0, 20)
    edit(cli.path / file, "99", "98")
    _, out, err = cli(RUN)
    assert counts(out) == (20, 0)
    assert f"this changed: {named}." in err
    assert len(regiv.load("results/run").cells) == 1
    assert len(regiv.load("results/run", superseded=True).cells) == 2
    edit(cli.path / file, "98", "99")
    assert counts(cli(RUN).out) == (0, 20)


@pytest.mark.slow
def test_an_edited_data_file_recomputes(cli):
    cli.write("scale.txt", "1")
    cli.design("return regiv.Sample(y=z + np.loadtxt('scale.txt') * u, z=z, w=w)")
    cli(RUN)
    cli.write("scale.txt", "2")
    assert "this changed: the design's data" in cli(RUN).err


@pytest.mark.slow
def test_a_change_of_sign_alone_recomputes(cli):
    cli.design("return regiv.Sample(y=np.loadtxt('sign.txt') * (z + u), z=z, w=w)")
    for sign in ("1", "-1"):
        cli.write("sign.txt", sign)
        assert counts(cli(RUN).out) == (20, 0)


@pytest.mark.slow
def test_editing_an_estimator_leaves_the_other_cells_alone(cli):
    cli.write(
        "flat.py", "class Flat:\n    def fit(self, sample, request):\n        return 0.5 + 0 * request.grid"
    )
    cli.write("conf/estimator/flat.yaml", "_target_: flat.Flat")
    cli("run -m estimator=flat,tikhonov n=50 replications=10")
    edit(cli.path / "flat.py", "0.5", "0.6")
    assert counts(cli("run -m estimator=flat,tikhonov n=50 replications=10").out) == (10, 10)


@pytest.mark.slow
def test_a_script_is_judged_by_what_its_classes_reach(cli):
    script = """
        import regiv
        LEVEL = 0.5
        def level():
            return LEVEL
        class Flat:
            def fit(self, sample, request):
                return level() + 0 * request.grid
        regiv.run(regiv.Cell(regiv.Sine(), 20, estimator=Flat()), "out", replications=10, jobs=1)
    """
    cli.write("study.py", script)
    for old, new, cells in [("", "", 1), ("=10", "=12", 1), ("0.5", "0.6", 2)]:
        edit(cli.path / "study.py", old, new)
        _, err = start("study.py", cwd=cli.path).communicate()
        assert len(regiv.load("out", superseded=True).cells) == cells, err


class Shaped:
    def __init__(self, shape):
        self._shape = shape

    def fit(self, sample, request):
        return self._shape(request.grid)


def test_private_attributes_and_lambdas_tell_cells_apart(tmp_path):
    shapes = [np.sin, np.cos, lambda z: z, lambda z: -z, *(lambda z, k=k: k * z for k in (2, 3))]
    cells = regiv.sweep(dgp=regiv.Sine(), n=20, estimator=[Shaped(shape) for shape in shapes])
    assert (
        regiv.run(cells, tmp_path, replications=2).summary().query("metric == 'l2'")["value"].nunique() == 6
    )


def test_classes_from_one_factory_are_told_apart(tmp_path):
    def flat(level):
        class Flat:
            def fit(self, sample, request):
                return level + 0 * request.grid

        return Flat()

    cells = regiv.sweep(dgp=regiv.Sine(), n=20, estimator=[flat(1), flat(2)])
    assert len(regiv.run(cells, tmp_path, replications=2).cells) == 2
    assert [verdict.agrees for verdict in regiv.verify(tmp_path, cells)] == [True, True]


@pytest.mark.slow
def test_workers_that_outlive_a_run_reload_what_a_module_read(cli):
    cli.design("return regiv.Sample(y=z + SCALE * u, z=z, w=w)", top="SCALE = np.loadtxt('scale.txt')")
    errors = []
    for scale in "12":
        cli.write("scale.txt", scale)
        assert cli(f"{RUN} jobs=2").status == 0
        errors.append(regiv.load("results/run").replications()["l2"])
    np.testing.assert_allclose(errors[1], 4 * errors[0])


def test_finding_the_code_runs_none_of_it(cli):
    cli.write("plots/draw.py", "raise SystemExit('this module must not run')")
    cli.write("draft.py", "def (")
    cli.design(top="if __name__ == '__main__':\n    from plots.draw import main\n    import draft")
    assert cli(RUN).status == 0


class Student:
    def __init__(self, degrees):
        self.noise = scipy.stats.t(degrees)

    @functools.cached_property
    def scale(self):
        return self.noise.std()

    def sample(self, n, rng):
        return regiv.Sample(y=self.noise.rvs(n, rng) / self.scale, z=rng.random(n))

    def truth(self):
        return regiv.Truth(grid=[0, 0.5], phi=[0, 0])


def test_a_stream_ignores_caches_and_the_global_generator():
    cell = regiv.Cell(Student(5), 30)
    first = regiv.sample(cell)
    np.random.random()
    np.testing.assert_array_equal(regiv.sample(cell).z, first.z)
    assert regiv.sample(regiv.Cell(Student(6), 30)).z[0] != first.z[0]
