"""Regressor features whose squared coefficients sum to the curve's roughness, the integral of phi''^2."""

import itertools

import numpy as np

from regiv.core.grids import Array


class Splines:
    """Natural cubic splines for one regressor, thin-plate splines for two, on knots at the quantiles.

    Lines have no roughness, so they are not among the features. Inputs are (points, regressors).
    """

    def __init__(self, x: Array, knots: int) -> None:
        dimension = x.shape[1]
        levels = np.linspace(0, 1, knots if dimension == 1 else round(1.6 * knots**0.5))
        axes = []
        for column in x.T:
            distinct = np.unique(column)
            axes.append(distinct if len(distinct) <= len(levels) else np.unique(np.quantile(column, levels)))
        self._knots = np.array(list(itertools.product(*axes)))
        lines = np.column_stack([np.ones(len(self._knots)), self._knots])
        beyond_lines = np.linalg.svd(lines)[0][:, dimension + 1 :]
        roughness, shapes = np.linalg.eigh(beyond_lines.T @ self._radial(self._knots) @ beyond_lines)
        kept = roughness > 1e-12 * roughness.max(initial=0)
        self._combination = beyond_lines @ shapes[:, kept] / np.sqrt(roughness[kept])
        self.count = int(kept.sum())

    def _squared_distances(self, x: Array) -> Array:
        squares = (x[:, :1] - self._knots[:, 0]) ** 2
        distances: Array = squares if x.shape[1] == 1 else squares + (x[:, 1:] - self._knots[:, 1]) ** 2
        return distances

    def _radial(self, x: Array) -> Array:
        squares = self._squared_distances(x)
        return squares * (np.sqrt(squares) if x.shape[1] == 1 else np.log(squares + 1e-300))

    def __call__(self, x: Array) -> Array:
        radial: Array = self._radial(x) @ self._combination
        return radial

    def derivative(self, x: Array, axis: int) -> Array:
        squares = self._squared_distances(x)
        radial = 3 * np.sqrt(squares) if x.shape[1] == 1 else 2 * (np.log(squares + 1e-300) + 1)
        slopes: Array = (radial * (x[:, axis, None] - self._knots[:, axis])) @ self._combination
        return slopes
