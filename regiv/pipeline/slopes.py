"""A built-in estimator in a study with no curve, where it estimates the slopes."""

import dataclasses
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from regiv.core.grids import Array
from regiv.core.model import Model
from regiv.core.sample import Sample
from regiv.core.stacking import each_column
from regiv.core.validation import InputError
from regiv.inference.estimands import coefficient_name
from regiv.inference.estimate import Estimate, Interval, Request
from regiv.inference.wald_test import slope_names, with_wald_test

Value = TypeVar("Value")


def stand_in_grid(sample: Sample, model: Model) -> Array:
    """The least on which an estimator can give its slopes."""
    if model.has_coefficients:
        return np.arange(float(sample.regressor_count))
    return np.array([sample.z.min(axis=0), sample.z.max(axis=0)])


def _names_in_the_design(estimate: Estimate, sample: Sample, estimands: tuple[str, ...]) -> dict[str, str]:
    slopes = slope_names(estimate)
    if len(slopes) != sample.regressor_count:
        raise InputError("the design has no curve, and this estimator gives no slopes; use linear_iv")
    unknown = [name for name in estimands if name not in estimate.functionals]
    if len(slopes) == 1 and len(unknown) > 1:
        unknown = [name for name in unknown if name in ("beta", "slope")][:1]
    return dict(zip(slopes, unknown, strict=True)) if len(unknown) == len(slopes) else {}


def _renamed(values: Mapping[str, Value], names: Mapping[str, str]) -> dict[str, Value]:
    return {names.get(name, name): value for name, value in values.items()}


def _as_a_vector(answer: Estimate, name: str, request: Request) -> Estimate:
    slopes = slope_names(answer)
    intervals = [answer.intervals[slope] for slope in slopes if slope in answer.intervals]
    return Estimate(
        alpha=answer.alpha,
        functionals={name: np.stack([answer.functionals[slope] for slope in slopes], axis=-1)},
        intervals={name: Interval(*np.stack(intervals, axis=-1))} if intervals else {},
        p_values=answer.p_values or with_wald_test(answer, 0.0, request.level).p_values,
    )


def slopes_only(answer: Estimate | Array, sample: Sample, request: Request) -> Estimate:
    """The slopes take the names of the design's functionals, in order, if it has one for each column of z.

    Among several, a single regressor's is the one named `beta` or `slope`. A vector with an entry for each
    column takes them all.
    """
    if not isinstance(answer, Estimate):
        raise InputError("the design has no curve, and this estimator gives nothing else")
    if request.model_of(sample).has_coefficients and not slope_names(answer):
        # A filter gives the coefficients as its curve, and without intervals.
        slopes = {coefficient_name(k): slope for k, slope in enumerate(each_column(answer.curve))}
        answer = dataclasses.replace(answer, functionals={**slopes, **answer.functionals})
    vectors = [name for name, length in request.lengths.items() if length == sample.regressor_count]
    if vectors and slope_names(answer):
        return _as_a_vector(answer, "beta" if "beta" in vectors else vectors[0], request)
    names = _names_in_the_design(answer, sample, request.estimands)
    functionals = _renamed(answer.functionals, names)
    if request.estimands and functionals.keys().isdisjoint(request.estimands):
        raise InputError(
            f"which of {', '.join(request.estimands)} are the slopes? Name them {', '.join(functionals)}"
        )
    return Estimate(
        alpha=answer.alpha,
        functionals=functionals,
        intervals=_renamed(answer.intervals, names),
        p_values=answer.p_values or with_wald_test(answer, 0.0, request.level).p_values,
    )
