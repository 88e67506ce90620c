"""One replication: its random stream, its sample, and its estimate as a row of the store."""

import functools
import hashlib
import itertools
import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence
from numpy.typing import NDArray

from regiv.core.data import Design, Sample, all_finite
from regiv.core.estimate import Estimate, Estimator, Request
from regiv.core.grids import Array
from regiv.core.validation import InputError, describe_error
from regiv.estimators.spectral import Spectral

Row = dict[str, Any]


class _Seed(ISpawnableSeedSequence):
    """A generator's state as a hash of a label. numpy's own SeedSequence takes four times as long."""

    def __init__(self, label: str) -> None:
        self._label, self._children = label, itertools.count()

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> NDArray[Any]:
        return np.frombuffer(hashlib.shake_128(self._label.encode()).digest(8 * n_words), dtype, n_words)

    def spawn(self, n_children: int) -> list["_Seed"]:
        return [_Seed(f"{self._label}/{next(self._children)}") for _ in range(n_children)]


def stream(key: str, replication: int, user: str = "design") -> np.random.Generator:
    """`key` stands for the seed, the design and n; nothing else may enter."""
    return np.random.Generator(np.random.PCG64(_Seed(f"{key}/{replication}/{user}")))  # type: ignore[arg-type]


def draw(design: Design, n: int, key: str, replication: int) -> Sample:
    sample = design.sample(n, stream(key, replication))
    if not isinstance(sample, Sample):
        raise InputError(f"sample() returned {type(sample).__name__}; expected regiv.Sample(y=, z=, w=)")
    if sample.n != n:
        raise InputError(f"sample() returned {sample.n} rows for n={n}")
    return sample


@dataclass(frozen=True, eq=False)
class Job:
    design: Design
    estimator: Estimator
    n: int
    key: str
    grid: Array
    integrals: dict[str, Array]
    level: float

    def _on_grid(self, name: str, values: object) -> Array:
        try:
            # A copy, since an estimator may refill the array that it returned.
            array = np.array(values, dtype=np.float64)
        except (TypeError, ValueError):
            raise InputError(f"the estimator's {name} is {type(values).__name__}; expected numbers") from None
        if array.shape != self.grid.shape[:1]:
            raise InputError(f"the estimator's {name} has shape {array.shape}; expected ({len(self.grid)},)")
        return array

    def replicate(self, replication: int) -> Row:
        sample = draw(self.design, self.n, self.key, replication)
        return self._row(self.estimator.fit(sample, self._request(replication)))

    def _request(self, replication: int) -> Request:
        return Request(
            self.grid,
            self.integrals,
            functools.partial(stream, self.key, replication, "estimator"),
            self.level,
        )

    def _row(self, answer: Estimate | Array) -> Row:
        estimate = answer if isinstance(answer, Estimate) else Estimate(answer)
        curve = self._on_grid("curve", estimate.curve)
        if not all_finite(curve):
            raise FloatingPointError("the estimate has NaN or infinite values")
        row: Row = {"curve": curve, "alpha": float(estimate.alpha)}
        integrated = {name: float(integral @ curve) for name, integral in self.integrals.items()}
        for name, value in {**integrated, **estimate.functionals}.items():
            if not math.isfinite(value):
                raise FloatingPointError(f"the estimate of {name} is {value}")
            row[f"functional:{name}:estimate"] = float(value)
        for name, interval in estimate.intervals.items():
            if not interval[0] <= interval[1]:
                raise FloatingPointError(f"the interval for {name} has NaN ends, or ends in the wrong order")
            for part, value in zip(("lower", "upper", "se"), interval, strict=False):
                row[f"functional:{name}:{part}"] = float(value)
        for name, band in estimate.bands.items():
            lower, upper = (self._on_grid(f"{name} band", end) for end in band)
            if not np.all(lower <= upper):
                raise FloatingPointError(f"the {name} band has NaN ends, or ends in the wrong order")
            row[f"band:{name}:lower"], row[f"band:{name}:upper"] = lower, upper
        for name, value in estimate.statistics.items():
            row[f"metric:{name}"] = float(value)
        return row

    def _together(self, estimator: Spectral, replications: range) -> list[Row] | None:
        """None if anything fails or warns: only one at a time can tell which replication did."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                samples = [draw(self.design, self.n, self.key, replication) for replication in replications]
                estimates = estimator.fit_together(samples, list(map(self._request, replications)))
                rows = list(map(self._row, estimates))
            except (Exception, SystemExit):
                return None
        # A design that refills one buffer has overwritten all but the last of these samples.
        reused = any(
            map(np.may_share_memory, *((s.y, s.z, s.instruments) for s in (samples[0], samples[-1])))
        )
        return None if caught or reused else rows

    def _one_at_a_time(self, replications: range) -> list[Row]:
        rows = []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for replication in replications:
                try:
                    rows.append(self.replicate(replication))
                except MemoryError:
                    # That is the machine's failure, not the replication's: it must not be stored for good.
                    raise
                except (Exception, SystemExit) as error:
                    rows.append({"error": describe_error(error)})
                if caught:
                    rows[-1]["warning"] = f"{caught[0].category.__name__}: {caught[0].message}"[:300]
                    caught.clear()
        return rows

    def run(self, replications: range) -> dict[str, NDArray[Any]]:
        """One chunk. A replication that fails is recorded with its error, and never replaced by another."""
        rows: list[Row] = []
        if isinstance(self.estimator, Spectral) and (size := self.estimator.batch_size(self.n)) > 1:
            for start in range(0, len(replications), size):
                batch = replications[start : start + size]
                together = self._together(self.estimator, batch) if len(batch) > 1 else None
                rows += together or self._one_at_a_time(batch)
        else:
            rows = self._one_at_a_time(replications)
        columns: dict[str, NDArray[Any]] = {"replication": np.array(replications)}
        for name in ("error", "warning"):
            columns[name] = np.array([row.pop(name, None) for row in rows], dtype=object)
        for name, example in {name: value for row in rows for name, value in row.items()}.items():
            absent = np.full(np.shape(example), np.nan)
            columns[name] = np.array([row.get(name, absent) for row in rows])
        return columns
