"""From a fitted object to an estimate: curves and functionals, with their bands and intervals."""

from collections.abc import Iterator

import numpy as np

from regiv.core.data import as_columns
from regiv.core.features import LinearMap
from regiv.core.grids import Array, quadrature_weights
from regiv.inference.estimate import Band, Estimate, Interval, Methods, Request
from regiv.inference.fitted import Fitted


def derivative_name(axis: int) -> str:
    return f"derivative{axis + 1 if axis else ''}"


def control_name(position: int) -> str:
    return f"control_{position + 1}"


def answer(fitted: Fitted, request: Request, usual: Methods) -> Estimate:
    """`usual` holds the estimator's methods, for a request that names none."""
    band_method, interval_method = request.methods or usual
    curves = _curves(fitted, request.grid)
    statistics = {} if fitted.at_edge is None else {"at_edge": float(fitted.at_edge)}

    bands = {}
    if band_method:
        statistics["directions"] = fitted.identification.directions
        for of, linear_map in curves.items():
            found = band_method.bands(fitted, linear_map, request)
            for kind, band in zip(("uniform", "pointwise"), found, strict=True):
                bands[kind if of == "curve" else f"{of}_{kind}"] = Band(band[0], band[1], kind, of)

    functionals: dict[str, float] = {}
    intervals: dict[str, Interval] = {}
    for names, linear_map in _functionals(fitted, request, curves["curve"]):
        if interval_method:
            estimates, *ends_and_errors = interval_method.intervals(fitted, linear_map, request)
            intervals.update(zip(names, map(Interval, *ends_and_errors), strict=True))
        else:
            estimates = fitted.value(linear_map)
        functionals.update(zip(names, estimates, strict=True))

    curve, *derivatives = map(fitted.value, curves.values())
    return Estimate(
        curve, fitted.alpha, bands, functionals, intervals, statistics, tuple(derivatives), fitted
    )


def _curves(fitted: Fitted, grid: Array) -> dict[str, LinearMap]:
    features = fitted.features
    axes = range(as_columns(grid).shape[1]) if features.offers.derivative else ()
    return {"curve": features.at(grid)} | {derivative_name(k): features.derivative(grid, k) for k in axes}


def _functionals(fitted: Fitted, request: Request, curve: LinearMap) -> Iterator[tuple[list[str], LinearMap]]:
    """Groups of functionals: their names, and the map that has a value for each."""
    features, sample = fitted.features, fitted.features.sample
    if features.offers.derivative:
        for axis in range(as_columns(sample.z).shape[1]):
            yield [f"average_{derivative_name(axis)}"], _average_derivative(fitted, axis)
    if features.offers.controls and sample.controls is not None:
        yield list(map(control_name, range(as_columns(sample.controls).shape[1]))), features.control_effects()
    if request.integrals:
        integrals = np.array(list(request.integrals.values()))
        linear_map = curve.combine(integrals)
        squared_norms = integrals**2 @ (1 / quadrature_weights(request.grid, sample.quadrature))
        unspanned = np.maximum(squared_norms - (linear_map.penalised**2).sum(axis=1), 0)
        yield list(request.integrals), linear_map._replace(unspanned=unspanned)


def _average_derivative(fitted: Fitted, axis: int) -> LinearMap:
    """The mean of phi' over the sample. Another sample would average over other points, which adds error."""
    features, sample = fitted.features, fitted.features.sample
    n = len(sample.y)
    shares = (np.ones(n) if sample.relative_weights is None else sample.relative_weights) / n
    slopes, pieces = np.empty(n), []
    for part in fitted.problem.parts:
        derivative = features.derivative(sample.z[part], axis)
        slopes[part] = fitted.value(derivative)
        pieces.append(derivative.combine(shares[None, part]))
    free = [piece.free for piece in pieces if piece.free is not None]
    return LinearMap(
        np.sum([piece.penalised for piece in pieces], axis=0),
        sum(piece.offset for piece in pieces),
        np.sum(free, axis=0) if free else None,
        sampling=(shares * (slopes - shares @ slopes))[:, None],
    )
