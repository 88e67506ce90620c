"""A tensor product of splines, of which only the terms with the largest prior variances are ever formed.

Each variable has orthonormal functions f_0 = 1, f_1 = its standardised value, and splines f_2, f_3, ... from
the smoothest on. A term is a product of one function of each, and has the prior variance

    s * prod_j v_j,    where v_j is 1 for f_0, a_j for f_1, and b_j r_k^(p_j) for a spline.

Here r_k is that spline's variance for a given roughness, over the smoothest one's. This spans linear,
additive and fully interacted functions, and is the eigenbasis of a product kernel, as in smoothing-spline
ANOVA.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regiv.core.blocks import blocks
from regiv.core.grids import Array
from regiv.core.whitening import PrincipalComponents
from regiv.estimators.operators.two_stage.basis import Basis
from regiv.estimators.operators.two_stage.constants import FEW_VALUES

# Splines with less variance than this, over the smoothest one's, are rounding error.
_LEAST_VARIANCE = 1e-11
_SHARED = 3

Terms = NDArray[np.intp]
"""(terms, variables): which function of each variable a term has."""


class Marginal:
    """One variable's functions. `loadings` takes (log a, log b, p) to the logarithms of their v."""

    def __init__(self, values: Array, weights: Array | None, knots: int, evenness: float) -> None:
        # With a knot at each of two values that nearly tie, any difference in y there makes a steep slope.
        knots = min(knots, max(len(np.unique(values)) // 2, FEW_VALUES))
        self._basis = basis = Basis(values, weights, knots, evenness)
        n, gram = len(values), np.zeros((basis.count + 1,) * 2)
        for part in blocks(n, basis.count):
            columns = self._columns(values[part])
            gram += columns.T @ (columns if weights is None else weights[part, None] * columns) / n
        # The constant and the standardised variable are orthonormal already.
        variances, axes = np.linalg.eigh(gram[2:, 2:] - gram[2:, :2] @ gram[:2, 2:])
        kept = np.flatnonzero(variances > _LEAST_VARIANCE * variances.max(initial=0))[::-1]
        to_splines = np.vstack([-gram[:2, 2:], np.eye(len(axes))]) @ axes[:, kept] / np.sqrt(variances[kept])
        self._to_functions = np.hstack([np.eye(len(gram))[:, :2], to_splines])
        self.loadings = np.zeros((2 + len(kept), 3))
        self.loadings[1, 0], self.loadings[2:, 1] = 1, 1
        self.loadings[2:, 2] = np.log(variances[kept] / variances[kept[:1]])

    def _columns(self, values: Array) -> Array:
        return np.column_stack([np.ones(len(values)), self._basis.at(values)])

    def at(self, values: Array, functions: Terms) -> Array:
        """(functions, values)."""
        found: Array = self._to_functions[:, functions].T @ self._columns(values).T
        return found

    def derivative(self, values: Array, functions: Terms) -> Array:
        found: Array = self._to_functions[1:, functions].T @ self._basis.derivative(values, 0).T
        return found


class Categories:
    """The same for labels, whose contrasts have no order and so share one variance."""

    def __init__(self, values: Array, weights: Array | None) -> None:
        self._labels, position = np.unique(values, return_inverse=True)
        shares = np.bincount(position, weights) / len(values)
        contrasts = PrincipalComponents(np.diag(shares) - np.outer(shares, shares)).whitening(_LEAST_VARIANCE)
        self._by_label = np.column_stack([np.ones(len(shares)), contrasts - shares @ contrasts])
        self.loadings = np.zeros((self._by_label.shape[1], 3))
        self.loadings[1:, 0] = 1

    def at(self, values: Array, functions: Terms) -> Array:
        found: Array = self._by_label[:, functions].T[:, np.searchsorted(self._labels, values)]
        return found

    def derivative(self, values: Array, functions: Terms) -> Array:
        raise TypeError("labels have no derivative")


class Products(NamedTuple):
    """Some terms of the tensor product."""

    marginals: Sequence[Marginal | Categories]
    terms: Terms

    @classmethod
    def most_likely(
        cls, marginals: Sequence[Marginal | Categories], parameters: Array, count: int
    ) -> "Products":
        """The terms with the largest prior variances, but for the constant. See `loadings` for `parameters`.

        A term's log variance is a sum over the variables, so the best of all are among the best so far.
        """
        terms, totals = np.zeros((1, 0), np.intp), np.zeros(1)
        own_parameters = parameters[_SHARED:].reshape(-1, 3) + np.append(parameters[1:_SHARED], 0)
        for marginal, own in zip(marginals, own_parameters, strict=True):
            sums = totals[:, None] + marginal.loadings @ own
            best = np.argsort(-sums, axis=None, kind="stable")[: count + 1]
            earlier, function = np.unravel_index(best, sums.shape)
            terms, totals = np.column_stack([terms[earlier], function]), sums.ravel()[best]
        return cls(marginals, terms[terms.any(axis=1)])

    def joined(self, other: "Products") -> "Products":
        return self._replace(terms=np.unique(np.vstack([self.terms, other.terms]), axis=0))

    @property
    def loadings(self) -> Array:
        """Takes the parameters to the log variances.

        They are log s; a part of log a and one of log b that all variables share; and then each variable's
        own part of those two, and its p.
        """
        own = [
            marginal.loadings[functions]
            for marginal, functions in zip(self.marginals, self.terms.T, strict=True)
        ]
        return np.column_stack([np.ones(len(self.terms)), np.sum(own, axis=0)[:, :2], *own])

    def at(self, points: Array, along: int | None = None) -> Array:
        """(points, terms): their values, or their derivatives `along` one variable."""
        products = np.ones((len(self.terms), len(points)))
        for variable, (marginal, functions) in enumerate(zip(self.marginals, self.terms.T, strict=True)):
            used, position = np.unique(functions, return_inverse=True)
            if variable == along:
                products *= marginal.derivative(points[:, variable], used)[position]
            elif len(varying := np.flatnonzero(functions)):
                products[varying] *= marginal.at(points[:, variable], used)[position[varying]]
        return products.T
