"""From a fitted object to an estimate: curves and functionals, with their bands and intervals."""

from collections.abc import Iterator

import numpy as np

from regiv.core.blocks import blocks
from regiv.core.features import Features, LinearMap
from regiv.core.grids import Array, quadrature_weights
from regiv.core.sample import as_columns
from regiv.inference.estimate import Band, Estimate, Interval, Methods, Request
from regiv.inference.fitted import Fitted
from regiv.inference.functionals.controls import ControlIntervals


def derivative_name(axis: int) -> str:
    return f"derivative{axis + 1 if axis else ''}"


def control_name(position: int) -> str:
    return f"control_{position + 1}"


def coefficient_name(position: int) -> str:
    return f"coefficient_{position + 1}"


def answer(fitted: Fitted, request: Request, usual: Methods) -> Estimate:
    """`usual` holds the estimator's methods, for a request that names none."""
    band_method, interval_method = request.methods or usual
    features, grid, statistics = fitted.features, request.grid, fitted.statistics
    axes = range(as_columns(grid).shape[1]) if features.offers.derivative else ()
    curves = {"curve": features.at(grid)} | {derivative_name(k): features.derivative(grid, k) for k in axes}

    bands = {}
    if band_method:
        statistics["directions"] = fitted.identification.directions
        statistics |= band_method.statistics(fitted, request) if hasattr(band_method, "statistics") else {}
        for (of, linear_map), axis in zip(curves.items(), [None, *axes], strict=True):
            found = band_method.bands(fitted, _described(linear_map, features, grid, axis), request)
            for kind, band in zip(("uniform", "pointwise"), found, strict=True):
                bands[kind if axis is None else f"{of}_{kind}"] = Band(band[0], band[1], kind, of)

    functionals: dict[str, float] = {}
    intervals: dict[str, Interval] = {}
    for names, linear_map in _functionals(fitted, request):
        if interval_method:
            of_a_curves_controls = features.offers.norm and names[0] == control_name(0)
            method = ControlIntervals() if of_a_curves_controls else interval_method
            estimates, *ends_and_errors = method.intervals(fitted, linear_map, request)
            intervals.update(zip(names, map(Interval, *ends_and_errors), strict=True))
        else:
            estimates = fitted.value(linear_map)
        functionals.update(zip(names, estimates, strict=True))

    curve, *derivatives = map(fitted.value, curves.values())
    return Estimate(
        curve, fitted.alpha, bands, functionals, intervals, statistics, tuple(derivatives), fitted
    )


def _on_the_grid(features: Features, grid: Array, axis: int | None) -> LinearMap:
    """phi, or its derivative along an axis."""
    return _described(
        features.at(grid) if axis is None else features.derivative(grid, axis), features, grid, axis
    )


def _described(linear_map: LinearMap, features: Features, grid: Array, axis: int | None) -> LinearMap:
    """With all that a band method may need to know about it."""
    return linear_map._replace(
        unspanned=features.unspanned(grid, axis) if features.offers.roughness else None,
        is_derivative=axis is not None,
        in_terms_of=lambda other: _on_the_grid(other.features, grid, axis),
    )


def weighted_sums(features: Features, grid: Array, weights: Array) -> LinearMap:
    """Of phi on the grid, one for each row of `weights`."""
    linear_map = _on_the_grid(features, grid, None).combine(weights)
    return linear_map._replace(in_terms_of=lambda other: weighted_sums(other.features, grid, weights))


def _integrals(features: Features, grid: Array, integrals: Array) -> LinearMap:
    linear_map = weighted_sums(features, grid, integrals)
    if not features.offers.norm:
        return linear_map
    squared_norms = integrals**2 @ (1 / quadrature_weights(grid, features.sample.quadrature))
    return linear_map._replace(unspanned=np.maximum(squared_norms - (linear_map.penalised**2).sum(axis=1), 0))


def _control_effects(features: Features) -> LinearMap:
    return features.control_effects()._replace(in_terms_of=lambda other: _control_effects(other.features))


def _functionals(fitted: Fitted, request: Request) -> Iterator[tuple[list[str], LinearMap]]:
    """Groups of functionals: their names, and the map that has a value for each."""
    features, sample = fitted.features, fitted.features.sample
    if features.offers.derivative:
        for axis in range(as_columns(sample.z).shape[1]):
            yield [f"average_{derivative_name(axis)}"], _average_derivative(fitted, axis)
    if features.offers.coefficients:
        yield (
            list(map(coefficient_name, range(len(request.grid)))),
            _on_the_grid(features, request.grid, None),
        )
    if features.offers.controls and sample.controls is not None:
        yield list(map(control_name, range(as_columns(sample.controls).shape[1]))), _control_effects(features)
    if request.integrals:
        yield (
            list(request.integrals),
            _integrals(features, request.grid, np.array(list(request.integrals.values()))),
        )


def _average_derivative(fitted: Fitted, axis: int) -> LinearMap:
    """The mean of phi' over the sample. Another sample would average over other points, which adds error."""
    features, sample, n = fitted.features, fitted.features.sample, fitted.problem.n
    shares = (np.ones(n) if sample.relative_weights is None else sample.relative_weights) / n
    slopes, pieces = np.empty(n), []
    for part in blocks(n, features.width):
        derivative = features.derivative(sample.z[part], axis)
        slopes[part] = fitted.value(derivative)
        pieces.append(derivative.combine(shares[None, part]))
    free = [piece.free for piece in pieces if piece.free is not None]
    return LinearMap(
        np.sum([piece.penalised for piece in pieces], axis=0),
        sum(piece.offset for piece in pieces),
        np.sum(free, axis=0) if free else None,
        sampling=(shares * (slopes - shares @ slopes))[:, None],
        in_terms_of=lambda other: _average_derivative(other, axis),
    )
