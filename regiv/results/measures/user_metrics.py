"""Users' own metrics, from the stored estimates. Their values are stored too, so a report needs no code."""

import inspect
import math
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import InputError, check_choice, describe_error, place_of
from regiv.inference.estimate_checks import BUILT_IN_NAMES
from regiv.results.store.cells import StoredCell
from regiv.results.store.columns import band_names, metric_column, select
from regiv.results.store.rows import Row, estimate_of, truth_of

Draws = Callable[[StoredCell, Sequence[int]], Iterator[Sample]]
"""Draws a cell's samples for these replications again."""


class Metric(Protocol):
    """What `metric=` names: a callable that scores one replication, and returns a number.

    It takes `(estimate, sample, truth)`, or just `(curve, truth)`. Its attribute `better`, which is "higher"
    or "lower", says which value a table sets in bold.
    """

    def __call__(self, *arguments: Any) -> float | None: ...


def sees_the_sample(name: str, metric: Metric) -> bool:
    """Whether it needs three arguments."""
    for count in (2, 3):
        try:
            inspect.signature(metric).bind(*[None] * count)
        except TypeError:
            continue
        return count == 3
    raise InputError(f"metric={name} must take (estimate, sample, truth) or (curve, truth)")


def _better(metric: Metric) -> Any:
    """`functools.partial` does not pass on its function's attributes."""
    return getattr(metric, "better", getattr(getattr(metric, "func", None), "better", None))


def _check_names(metrics: Mapping[str, Metric], taken: Collection[str]) -> None:
    for name in metrics:
        if name in taken or metric_column(name) in taken:
            raise InputError(f"metric={name} has the name of a built-in column; rename it")


def _check_definitions(truth: Truth, metrics: Mapping[str, Metric]) -> None:
    _check_names(metrics, BUILT_IN_NAMES | truth.functionals.keys())
    for name, metric in metrics.items():
        check_choice(f"metric={name}: better", _better(metric), [None, "higher", "lower"])


def check_metrics(truth: Truth, metrics: Mapping[str, Metric]) -> None:
    """As far as that can be done without an estimate."""
    _check_definitions(truth, metrics)
    for name, metric in metrics.items():
        if not (sees_the_sample(name, metric) or truth.has_curve):
            raise InputError(
                f"metric={name} scores a curve, and the design has none; "
                "let it take (estimate, sample, truth)"
            )


def _successes(cell: StoredCell) -> Iterator[int]:
    for chunk in cell.chunks():
        yield from chunk["replication"][~chunk["error"].astype(bool)].tolist()


def _rows(cell: StoredCell, metrics: Mapping[str, Metric]) -> Iterator[Row]:
    """Of the successes."""
    for chunk in cell.chunks():
        of_bands = (f"{name}_{end}" for name, *_ in band_names(chunk) for end in ("coverage", "width"))
        _check_names(metrics, [*chunk, *of_bands])
        sound = select(chunk, ~chunk["error"].astype(bool))
        yield from (dict(zip(sound, values, strict=True)) for values in zip(*sound.values(), strict=True))


def _value(name: str, metric: Metric, row: Row, first: Truth, sample: Sample | None) -> float:
    """Each call has arguments of its own, since a metric may work in place."""
    if sample is None and math.isnan(row.get("curve", [math.nan])[0]):
        return math.nan
    arguments = [row["curve"].copy()] if sample is None else [estimate_of(row), sample.copy()]
    truth = truth_of(row, first)
    try:
        value = metric(*arguments, truth)
        return math.nan if value is None else float(value)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[:2][-1]
        where = "" if place.filename == __file__ else f" ({place_of(place)})"
        raise InputError(
            f"metric={name} raised {describe_error(error)} in replication {row['replication']}{where}; "
            "it must return one number. Stored replications are kept"
        ) from error


def _values(
    cells: Sequence[StoredCell], metrics: Mapping[str, Metric], draws: Draws
) -> list[dict[int, list[float]]]:
    """For cells on the same samples, each of which is drawn once: the metrics' values by replication."""
    with_sample = {name for name, metric in metrics.items() if sees_the_sample(name, metric)}
    found = [{replication: list[float]() for replication in _successes(cell)} for cell in cells]
    replications, rows = sorted(set().union(*found)), [_rows(cell, metrics) for cell in cells]
    samples = draws(cells[0], replications) if with_sample else [None] * len(replications)
    for replication, sample in zip(replications, samples, strict=True):
        for cell, own_rows, values in zip(cells, rows, found, strict=True):
            if replication in values:
                row, truth = next(own_rows), cell.manifest.truth
                if row["replication"] != replication:
                    raise InputError("another run is adding to this folder; compute the metrics after it")
                values[replication] = [
                    _value(name, metric, row, truth, sample if name in with_sample else None)
                    for name, metric in metrics.items()
                ]
    return found


def _by_samples(cells: Sequence[StoredCell], metrics: Mapping[str, Metric]) -> list[list[StoredCell]]:
    groups: dict[str, list[StoredCell]] = {}
    for cell in cells if metrics else ():
        groups.setdefault(cell.manifest.samples, []).append(cell)
    return list(groups.values())


def try_metrics(cells: Sequence[StoredCell], metrics: Mapping[str, Metric], draws: Draws) -> None:
    """On each cell's first replications, so that a mistake shows before the long work."""
    for group in _by_samples(cells, metrics):
        _values(
            [StoredCell(cell.manifest, cell.folders, min(cell.limit or 2, 2)) for cell in group],
            metrics,
            draws,
        )


def store_metrics(cells: Sequence[StoredCell], metrics: Mapping[str, Metric], draws: Draws) -> None:
    for group in _by_samples(cells, metrics):
        _check_definitions(group[0].manifest.truth, metrics)
        for cell, values in zip(group, _values(group, metrics, draws), strict=True):
            for name, column in zip(metrics, np.array(list(values.values())).T, strict=False):
                cell.save_metric(name, np.array(list(values)), column, _better(metrics[name]))
