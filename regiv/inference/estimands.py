"""The values that are estimated, as linear maps of phi: curves, derivatives and functionals."""

from collections.abc import Callable

import numpy as np

from regiv.core.features import LinearMap
from regiv.core.grids import Array, quadrature_weights
from regiv.inference.fitted import Fitted


def derivative_name(axis: int) -> str:
    return f"derivative{axis + 1 if axis else ''}"


def control_name(position: int) -> str:
    return f"control_{position + 1}"


def coefficient_name(position: int) -> str:
    return f"coefficient_{position + 1}"


class Estimand:
    """Some values that are linear in phi. Called with any fit to one sample, it gives their map in that fit.

    Equal estimands are one key, so that the estimators whose bands have one pilot share those bands' work.
    """

    def __init__(self, make: Callable[..., LinearMap], *arguments: Array | int | None) -> None:
        self._make, self._arguments = make, arguments
        self._key = make, *(own.tobytes() if isinstance(own, np.ndarray) else own for own in arguments)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimand) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __call__(self, fitted: Fitted) -> LinearMap:
        return fitted.cache.get(self, lambda: self._make(fitted, *self._arguments))._replace(in_terms_of=self)


def on_the_grid(fitted: Fitted, grid: Array, axis: int | None) -> LinearMap:
    """phi, or its derivative along an axis."""
    linear_map = fitted.features.at(grid) if axis is None else fitted.features.derivative(grid, axis)
    return linear_map._replace(is_derivative=axis is not None)


def between_the_knots_too(fitted: Fitted, grid: Array, axis: int | None) -> LinearMap:
    """The same, with what the features can miss of it, which a bound on roughness has to allow for."""
    unspanned = fitted.features.unspanned(grid, axis) if fitted.features.offers.roughness else None
    return Estimand(on_the_grid, grid, axis)(fitted)._replace(unspanned=unspanned)


def weighted_sums(fitted: Fitted, grid: Array, weights: Array) -> LinearMap:
    """Of phi on the grid, one for each row of `weights`."""
    return between_the_knots_too(fitted, grid, None).combine(weights)


def sum_of(points: Array, weights: Array) -> Estimand:
    return Estimand(weighted_sums, points, weights[None])


def integrals(fitted: Fitted, grid: Array, weights: Array) -> LinearMap:
    linear_map, features = weighted_sums(fitted, grid, weights), fitted.features
    if not features.offers.norm:
        return linear_map
    squared_norms = weights**2 @ (1 / quadrature_weights(grid, features.sample.quadrature))
    spanned = (linear_map.penalised**2).sum(axis=-1)
    return linear_map._replace(unspanned=np.maximum(squared_norms - spanned, 0))


def control_effects(fitted: Fitted) -> LinearMap:
    return fitted.features.control_effects()._replace(is_slope=True)


def average_derivative(fitted: Fitted, axis: int) -> LinearMap:
    """The mean of phi' over the sample. Another sample would average over other points, which adds error."""
    features, sample, n = fitted.features, fitted.features.sample, fitted.problem.n
    shares = (np.ones(n) if sample.relative_weights is None else sample.relative_weights) / n
    slopes, pieces = np.empty(sample.y.shape), []
    for part in sample.blocks(features.width):
        piece, slopes[part] = features.summed_derivative(
            sample.z[part], axis, shares[part], fitted.coefficients
        )
        pieces.append(piece)
    free = [piece.free for piece in pieces if piece.free is not None]
    return LinearMap(
        np.sum([piece.penalised for piece in pieces], axis=0),
        sum(piece.offset for piece in pieces),
        np.sum(free, axis=0) if free else None,
        sampling=(shares * (slopes - np.vecdot(shares, slopes)[..., None]))[..., None],
        is_slope=True,
        averaged_axis=axis,
    )
