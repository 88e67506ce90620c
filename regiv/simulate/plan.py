"""Turns cells into work, and finds what is wrong with them before any long work starts."""

import dataclasses
import importlib.metadata
import platform
import time
import traceback
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import TypeVar

import numpy as np

from regiv.core.data import Sample, Truth
from regiv.core.estimate import Estimator
from regiv.core.laws import Theory
from regiv.core.validation import InputError, check_whole, describe_error
from regiv.estimators.operators.conditional import Conditional
from regiv.estimators.spectral import Spectral
from regiv.estimators.tuning import alpha_known_in_advance
from regiv.results.manifest import Manifest
from regiv.simulate.cell import Cell
from regiv.simulate.code import Code
from regiv.simulate.replicate import Job, Row, draw
from regiv.simulate.settings import describe, digest, flatten, normal, option_name
from regiv.simulate.shipment import Shipment
from regiv.simulate.worker import single_threaded

# A cell whose first so many replications all fail goes no further.
PATIENCE = 50

_VERSIONS = {
    name: importlib.metadata.version(name) for name in ("regiv", "numpy", "scipy", "joblib", "pyarrow")
}

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Plan:
    manifest: Manifest
    shipment: Shipment

    def trial(self) -> float | None:
        """About how many seconds a replication takes; None if the first PATIENCE of them all fail."""
        job = self.shipment.job()

        def timed(replication: int) -> float:
            start = time.perf_counter()
            job.replicate(replication)
            return time.perf_counter() - start

        settings = self.manifest.settings
        name = f"dgp={settings['dgp']}, estimator={settings['estimator']}, n={job.n}"
        seconds = _first_success(name, timed)
        # The first call also pays for imports and tables.
        return _first_success(name, timed) if seconds is not None and seconds < 1 else seconds


def _first_success(name: str, attempt: Callable[[int], Result]) -> Result | None:
    """Bad input is told from bad luck by its persistence: it spoils every replication."""
    refusals = []
    with single_threaded(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for replication in range(PATIENCE):
            try:
                return attempt(replication)
            except InputError as error:
                refusals.append(error)
            except MemoryError:
                raise InputError(f"{name}: one replication does not fit in memory; lower n") from None
            except (Exception, SystemExit):
                continue
    if len(refusals) == PATIENCE:
        raise InputError(f"{name}: {refusals[0]}")
    return None


def _name(cell: Cell) -> str:
    return f"dgp={cell.names.get('dgp') or option_name(cell.dgp)}"


def stream_key(cell: Cell) -> str:
    return digest([cell.seed, describe(cell.dgp), cell.n])


def first_sample(cell: Cell) -> Sample | None:
    key = stream_key(cell)
    return _first_success(_name(cell), lambda replication: draw(cell.dgp, cell.n, key, replication))


def truth_of(cell: Cell) -> Truth:
    try:
        truth = cell.dgp.truth()
    except InputError as error:
        raise InputError(f"{_name(cell)}: {error}") from error
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(
            f"{_name(cell)}: truth() raised {describe_error(error)} ({place.filename}, line {place.lineno})"
        ) from error
    if not isinstance(truth, Truth):
        raise InputError(
            f"{_name(cell)}: truth() returned {type(truth).__name__}; expected regiv.Truth(grid=, phi=)"
        )
    if taken := truth.functionals.keys() & {
        "curve",
        "alpha",
        "l2",
        "linf",
        "n",
        "replication",
        "cell",
        "error",
    }:
        raise InputError(f"{_name(cell)}: a functional may not be named {min(taken)}; rename it")
    return truth


def _data_digest(sample: Sample | None, truth: Truth) -> str:
    """Shows what source code cannot, such as an edited data file. Seven digits agree between machines."""
    arrays = [truth.grid, truth.phi, truth.phi_1, truth.derivative, *truth.functionals.values()]
    arrays += [sample.y, sample.z, sample.w, sample.controls] if sample else []
    flat = [np.ravel(values) for values in arrays if values is not None]
    # Sums of positive terms, so that rounding cannot decide a digit; the second sees signs and order.
    sums = [(a @ a, (np.abs(a) + a / 2) @ np.linspace(1, 2, len(a))) for a in flat]
    return digest([f"{size:.6e} {shape:.6e}" for size, shape in sums])


def _estimates_phi_1(estimator: Estimator) -> bool:
    """Without identification the limit depends on the estimator's norm, and phi_1 is the paper's."""
    if isinstance(estimator, Spectral):
        return not isinstance(estimator.operator, Conditional)
    return bool(getattr(estimator, "estimates_phi_1", False))


def _prepare(cell: Cell, position: int, started: float) -> Plan:
    design = describe(cell.dgp)
    key, design_code = stream_key(cell), Code([cell.dgp])
    design_settings = flatten({"dgp": cell.dgp}, cell.names)
    truth, sample = truth_of(cell), first_sample(cell)
    estimator, parts = cell.assemble(sample, truth)
    case = {"case": cell.names["case"]} if "case" in cell.names else {}
    settings = case | design_settings | flatten({"n": cell.n, "seed": cell.seed, **parts}, cell.names)
    described = {name: part if isinstance(part, Real) else describe(part) for name, part in parts.items()}
    cell_key = digest([design, cell.n, cell.seed, normal(described)])
    code = Code(parts.values())
    drawn_by = design_code.digests | {"the design's data": _data_digest(sample, truth)}
    digests = {
        f"{name} (estimator)": d for name, d in code.digests.items() if drawn_by.get(name) != d
    } | drawn_by
    alpha = alpha_known_in_advance(estimator.tuning, cell.n) if isinstance(estimator, Spectral) else None
    manifest = Manifest(
        id=digest([cell_key, digests]),
        key=cell_key,
        samples=digest([key, drawn_by]),
        settings=settings,
        code=digests,
        versions={"python": platform.python_version()} | _VERSIONS,
        truth=truth if _estimates_phi_1(estimator) else dataclasses.replace(truth, phi_1=None),
        theory=cell.dgp.theory(settings, alpha) if hasattr(cell.dgp, "theory") else Theory(),
        analysis=cell.analysis,
        command=list(cell.command),
        last_run=started,
        position=position,
    )
    job = Job(cell.dgp, estimator, cell.n, key, truth.grid, truth.integrals, cell.level)
    return Plan(manifest, Shipment(job, design_code.sources | code.sources, started))


def prepare(cells: Iterable[Cell]) -> list[Plan]:
    """Cells that come to the same thing, as where a setting does not apply, are planned once."""
    started = time.time()
    plans: dict[str, Plan] = {}
    for position, cell in enumerate(cells):
        plan = _prepare(cell, position, started)
        plans.setdefault(plan.manifest.id, plan)
    return list(plans.values())


def sample(cell: Cell, replication: int = 0) -> Sample:
    """The data that this replication of the cell sees."""
    check_whole("replication", replication, 0)
    with single_threaded():
        return draw(cell.dgp, cell.n, stream_key(cell), int(replication))


def replay(cell: Cell, replication: int) -> Row:
    """Run one replication here, so that its error arrives with a full traceback."""
    check_whole("replay", replication, 0)
    job = prepare([cell])[0].shipment.job()
    with single_threaded():
        return job.replicate(int(replication))
