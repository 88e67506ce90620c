"""What an operator gives: features for each row, linear maps of phi, and a statement of what it offers."""

from typing import NamedTuple, Protocol

import numpy as np

from regiv.core.blocks import Part
from regiv.core.data import Sample
from regiv.core.grids import Array


class Rows(NamedTuple):
    """Some observations, with whatever is unpenalised already taken out, and through `Sample.weigh`.

    y: (m,) outcomes. a: (m, p) regressor features. b: (m, q) instrument features.
    leverage: each row's weight in the means that were subtracted.
    free: (m, k); the error of the k unpenalised coefficients is mean(free * residual).
    """

    y: Array
    a: Array
    b: Array
    leverage: Array | float = 0.0
    free: Array | None = None


class LinearMap(NamedTuple):
    """Some values that are linear in phi: `offset + penalised @ coefficients`, a row for each.

    penalised: their loadings on the p coefficients of the regressor features.
    offset: what the unpenalised part of the fit adds.
    free: their loadings on the errors of the unpenalised coefficients.
    sampling: (n, values); each observation's influence on a map that is itself a sample mean.
    unspanned: for integrals <phi, mu>, the squared norm of the part of mu that the features do not span.
    """

    penalised: Array
    offset: Array | float = 0.0
    free: Array | None = None
    sampling: Array | None = None
    unspanned: Array | None = None

    def __call__(self, coefficients: Array) -> Array:
        return self.offset + self.penalised @ coefficients

    def combine(self, weights: Array) -> "LinearMap":
        """The map whose values are `weights @` these."""
        free = None if self.free is None else weights @ self.free
        return LinearMap(weights @ self.penalised, (weights * self.offset).sum(axis=1), free)


class Offers(NamedTuple):
    """What an operator's features can do. Nothing else in regiv asks which operator it has.

    derivative: they have `derivative`, so fits report phi' and its average.
    controls: they have `control_effects`, and `at` takes the controls' values.
    curves: z has a column for each point of the grid, and they have `predict`.
    roughness: the squared coefficients sum to the roughness of phi. Such fits get bands by default.
    norm: they sum to the squared L2 norm of phi. The estimate then tends to the paper's phi_1, and the
    intervals that come from its limit theory apply.
    """

    derivative: bool = False
    controls: bool = False
    curves: bool = False
    roughness: bool = False
    norm: bool = False


class Slopes(NamedTuple):
    """For each unpenalised slope, how strongly the instruments move it, and how much noise alone would."""

    strength: Array = np.empty(0)
    noise: Array = np.empty(0)

    @property
    def identified(self) -> int:
        return int(np.cumprod(self.strength > self.noise).sum())


class Features(Protocol):
    """One sample's features. A subclass sets `sample` and `width`, and defines `rows` and `at`.

    sample: the data. width: about how many numbers it takes to make one row.
    offers: an `Offers`, which says which of the other methods exist.
    exogenous: whether b is a itself, so that none of the variation in K is spurious.
    """

    sample: Sample
    width: int
    offers: Offers = Offers()
    exogenous: bool = False

    def rows(self, part: Part) -> Rows:
        """The features of the observations `part`, which is a slice or an array of positions."""

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        """phi at these points, with any controls at these values or else at their means."""

    @property
    def slopes(self) -> Slopes:
        return Slopes()

    def derivative(self, points: Array, axis: int = 0) -> LinearMap:
        raise TypeError("these features offer no derivative")

    def control_effects(self) -> LinearMap:
        raise TypeError("these features offer no coefficients of controls")

    def predict(self, curve: Array, z: Array, controls: Array | None) -> Array:
        """The fitted outcomes for new curves z."""
        raise TypeError("these features are not those of curves")


class Operator(Protocol):
    """What `operator=` names: it turns a `sample` into `Features`, for an estimate on `grid`.

    With `takes_curves = True`, `regiv.fit` reports phi at each column of z even where there are only two.
    """

    def features(self, sample: Sample, grid: Array) -> Features: ...
