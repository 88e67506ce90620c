"""What an operator gives: features for each row, linear maps of phi, and a statement of what it offers."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

import numpy as np

from regiv.core.blocks import Part
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.stacking import PerSample, count_leading, times


class Rows(NamedTuple):
    """Some observations, with whatever is unpenalised already taken out, and through `Sample.weigh`.

    y: (m,) outcomes. a: (m, p) regressor features. b: (m, q) instrument features.
    leverage: each row's weight in the means that were subtracted.
    free: (m, k); the error of the k unpenalised coefficients is mean(free * residual).
    unmoved: (m, j); the part of z that the instruments do not move, for the last j of those coefficients.
    """

    y: Array
    a: Array
    b: Array
    leverage: Array | float = 0.0
    free: Array | None = None
    unmoved: Array | None = None


class LinearMap(NamedTuple):
    """Some values that are linear in phi: `offset + penalised @ coefficients`, a row for each.

    penalised: their loadings on the p coefficients of the regressor features.
    offset: what the unpenalised part of the fit adds.
    free: their loadings on the errors of the unpenalised coefficients.
    sampling: (n, values); each observation's influence on a map that is itself a sample mean.
    unspanned: the square of the most that the features can miss of each value, for a phi of unit norm or
    unit roughness, whichever they offer.
    is_derivative: whether the values are those of phi'. is_slope: whether they are average derivatives or the
    coefficients of controls, which depend little on the curvature of phi.
    averaged_axis: for an average derivative, the position of its regressor.
    in_terms_of: makes the same values' map for another `Fitted` to the same sample.
    """

    penalised: Array
    offset: Array | float = 0.0
    free: Array | None = None
    sampling: Array | None = None
    unspanned: Array | None = None
    is_derivative: bool = False
    in_terms_of: Callable[[Any], "LinearMap"] | None = None
    is_slope: bool = False
    averaged_axis: int | None = None

    def __call__(self, coefficients: Array) -> Array:
        return self.offset + times(self.penalised, coefficients)

    def combine(self, weights: Array) -> "LinearMap":
        """The map whose values are `weights @` these."""
        free = None if self.free is None else weights @ self.free
        unspanned = None if self.unspanned is None else times(np.abs(weights), np.sqrt(self.unspanned)) ** 2
        offset = (weights * np.atleast_1d(self.offset)[..., None, :]).sum(axis=-1)
        return LinearMap(weights @ self.penalised, offset, free, None, unspanned)


class Offers(NamedTuple):
    """What an operator's features can do. Nothing else in regiv asks which operator it has.

    derivative: they have `derivative`, so fits report phi' and its average.
    controls: they have `control_effects`, and `at` takes the controls' values.
    fixed_effects: they take out the sample's, through `sample.within`.
    curves: z has a column for each point of the grid, and they have `predict`.
    coefficients: those columns are few and separate, so that each one's coefficient is a functional.
    roughness: the fit is exact on lines and smooth beyond them. Its bands and intervals may then rest on a
    bound that is inferred from the data. Only the pilot fits of those bands need the members from
    `roughness_axes` on.
    extrapolates: the fit goes on along a line beyond the data, as one that offers roughness does anyway.
    every_direction: the features span all that a curve z varies in, so the unpenalised fit has no bias.
    shrunken_instruments: b is already discounted for its noise, so tuning rules trust every direction.
    norm: the squared coefficients sum to the squared L2 norm of phi. The estimate then tends to the paper's
    phi_1, and the intervals that come from its limit theory apply.
    """

    derivative: bool = False
    controls: bool = False
    curves: bool = False
    coefficients: bool = False
    roughness: bool = False
    norm: bool = False
    fixed_effects: bool = False
    extrapolates: bool = False
    shrunken_instruments: bool = False
    every_direction: bool = False


class Slopes(NamedTuple):
    """For each slope, the `strength` of its first stage, and the critical value of that under `noise` alone.

    free: how many are in fact left unpenalised.
    selection_factor: multiplies the variance of the first stage, which has selected the best combination of
    the instruments.
    irrelevant: a slope is left unpenalised although its first stage is not significant.
    """

    strength: Array = np.empty(0)
    noise: Array = np.empty(0)
    free: int = 0
    selection_factor: PerSample = 1.0
    irrelevant: bool = False

    @property
    def identified(self) -> PerSample:
        return count_leading(self.strength > self.noise)


class Features(Protocol):
    """One sample's features. A subclass sets `sample` and `width`, and defines `rows` and `at`.

    sample: the data. width: about how many numbers it takes to make one row.
    offers: an `Offers`, which says which of the other methods exist.
    exogenous: whether b is a itself, so that none of the variation in K is spurious.
    statistics: any numbers to report, such as a setting that the data chose.
    """

    sample: Sample
    width: int
    offers: Offers = Offers()
    exogenous: bool = False
    statistics: Mapping[str, float] = MappingProxyType({})

    def rows(self, part: Part) -> Rows:
        """The features of the observations `part`, which is a slice or an array of positions."""

    def at(self, points: Array, controls: Array | None = None) -> LinearMap:
        """phi at these points, with any controls at these values or else at their means."""

    def cross_moments(self) -> Array | None:
        """mean((y, a) b'), if that is known without a pass over the rows."""
        return None

    def rotated_rows(self, part: Part, v: Array, u: Array) -> Rows | None:
        """`rows` with a @ v and b @ u, if those cost no more than a and b."""
        return None

    @property
    def slopes(self) -> Slopes:
        return Slopes()

    def derivative(self, points: Array, axis: int = 0) -> LinearMap:
        raise TypeError("these features offer no derivative")

    def summed_derivative(
        self, points: Array, axis: int, weights: Array, coefficients: Array
    ) -> tuple[LinearMap, Array]:
        """The map of its weighted sum over the points, and its value at each for these coefficients."""
        derivative = self.derivative(points, axis)
        return derivative.combine(weights[None]), derivative(coefficients)

    def control_effects(self) -> LinearMap:
        raise TypeError("these features offer no coefficients of controls")

    def predict(self, curve: Array, z: Array, controls: Array | None) -> Array:
        """The fitted outcomes for new curves z."""
        raise TypeError("these features are not those of curves")

    @property
    def roughness_axes(self) -> Array:
        """Takes the unit ball to the coefficients whose phi'' has a root mean square of at most 1."""
        return np.empty((0, 0))

    def unspanned(self, points: Array, axis: int | None = None) -> Array | None:
        """The square of the most that the features miss of such a phi, or of its derivative along `axis`."""
        return None

    @property
    def shows_roughness(self) -> bool:
        """Whether a bound on roughness may be inferred from these data."""
        return True


class Operator(Protocol):
    """What `operator=` names: it turns a `sample` into `Features`, for an estimate on `grid`.

    With `takes_curves = True`, `regiv.fit` reports phi at each column of z even where there are only two.
    """

    def features(self, sample: Sample, grid: Array) -> Features: ...
