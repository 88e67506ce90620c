"""From a fitted object to an estimate: curves and functionals, with their bands and intervals."""

from collections.abc import Iterator

import numpy as np

from regiv.core.features import Features
from regiv.core.sample import as_columns
from regiv.inference.bands.honest import Honest
from regiv.inference.estimands import (
    Estimand,
    average_derivative,
    between_the_knots_too,
    coefficient_name,
    control_effects,
    control_name,
    derivative_name,
    integrals,
    on_the_grid,
)
from regiv.inference.estimate import Band, Estimate, Interval, Methods, Request
from regiv.inference.fitted import Fitted
from regiv.inference.functionals.least_squares import LeastSquaresIntervals


def infer(fitted: Fitted, request: Request, methods: Methods) -> Estimate:
    features, grid, statistics = fitted.features, request.grid, fitted.statistics
    statistics |= getattr(features, "statistics", {})
    axes = range(as_columns(grid).shape[1]) if features.offers.derivative else ()

    bands = {}
    if method := methods.band:
        statistics["directions"] = fitted.identification.directions
        statistics |= method.statistics(fitted, request) if hasattr(method, "statistics") else {}
        needs_no_gaps = type(method) is Honest and request.roughness is None
        values = on_the_grid if needs_no_gaps else between_the_knots_too
        for axis in [None, *axes]:
            of = "curve" if axis is None else derivative_name(axis)
            found = method.bands(fitted, Estimand(values, grid, axis)(fitted), request)
            for kind, band in zip(("uniform", "pointwise"), found, strict=True):
                bands[kind if axis is None else f"{of}_{kind}"] = Band(band[0], band[1], kind, of)

    functionals: dict[str, float] = {}
    intervals: dict[str, Interval] = {}
    for names, estimand in _functionals(features, request):
        if methods.interval:
            of_a_curves_controls = features.offers.every_direction and names[0] == control_name(0)
            chosen = LeastSquaresIntervals() if of_a_curves_controls else methods.interval
            estimates, *ends_and_errors = chosen.intervals(fitted, estimand(fitted), request)
            intervals.update(zip(names, map(Interval, *map(np.transpose, ends_and_errors)), strict=True))
        else:
            estimates = fitted.value(estimand(fitted))
        functionals.update(zip(names, np.transpose(estimates), strict=True))

    curve, *derivatives = (fitted.value(Estimand(on_the_grid, grid, axis)(fitted)) for axis in [None, *axes])
    return Estimate(
        curve, fitted.alpha, bands, functionals, intervals, statistics, tuple(derivatives), fitted
    )


def _functionals(features: Features, request: Request) -> Iterator[tuple[list[str], Estimand]]:
    """Groups of functionals: their names, and the estimand that has a value for each."""
    sample, grid = features.sample, request.grid
    if features.offers.derivative:
        for axis in range(sample.regressor_count):
            yield [f"average_{derivative_name(axis)}"], Estimand(average_derivative, axis)
    if features.offers.coefficients:
        yield list(map(coefficient_name, range(len(grid)))), Estimand(between_the_knots_too, grid, None)
    if features.offers.controls and sample.controls is not None:
        yield list(map(control_name, range(as_columns(sample.controls).shape[-1]))), Estimand(control_effects)
    if request.integrals:
        yield list(request.integrals), Estimand(integrals, grid, np.array(list(request.integrals.values())))
