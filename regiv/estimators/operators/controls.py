"""The constant, the exogenous controls and the fixed effects, which no operator penalises."""

import functools
from collections.abc import Sequence

import numpy as np

from regiv.core.blocks import Part, side_by_side
from regiv.core.conditioning import conditioning
from regiv.core.fixed_effects import ColumnsOf
from regiv.core.grids import Array
from regiv.core.rounding import varies
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import one_at_a_time
from regiv.core.validation import InputError
from regiv.core.whitening import PrincipalComponents


class Collinear(InputError):
    """Some combination of these `columns` of z or of the controls does not vary."""

    def __init__(self, role: str, columns: Sequence[int]) -> None:
        self.role, self.columns = role, columns
        super().__init__(self.message([f"column {position + 1}" for position in columns]))

    def __reduce__(self) -> tuple[object, ...]:
        return Collinear, (self.role, self.columns)

    def message(self, names: Sequence[str]) -> str:
        if names[1:]:
            given = ", given the controls" if self.role == "z" else ""
            listed = ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")
            return f"{self.role}: {listed} are collinear{given}; drop one of them"
        if self.role == "z":
            return f"z is a combination of the controls or fixed effects ({names[0]}); leave it out"
        return f"{self.role}: {names[0]} is constant; drop it"


def full_rank_whitening(role: str, centred: Array, made_of: Array | None = None) -> Array:
    """Gives the columns unit covariance, and refuses collinear ones.

    It is the symmetric root for the standardised columns, which does not depend on the signs of the axes.
    `made_of` takes the role's own standardised columns to these, if they are others.
    """
    components = PrincipalComponents(centred.mT @ centred / centred.shape[-2], standardise=True)
    if (components.variances < 1e-11).any():
        one_at_a_time(centred)
        weights = np.abs(components.axes[:, 0] if made_of is None else made_of @ components.axes[:, 0])
        raise Collinear(role, np.flatnonzero(weights > 1e-4 * weights.max()).tolist())
    matrix: Array = components.whitening() @ components.axes.mT
    return matrix


class Controls:
    """`basis` spans the weighed constant and controls, and basis' basis / n is the identity."""

    def __init__(self, sample: Sample, intercept: bool = True) -> None:
        columns = np.empty((*sample.y.shape, 0)) if sample.controls is None else as_columns(sample.controls)
        intercept = intercept or sample.absorb is not None
        self._sample, self._intercept = sample, int(intercept)
        self._mean = sample.mean(columns)[..., None, :] * intercept
        self._whitening: Array = np.eye(0)
        whitened = columns
        if columns.size:
            self._whitening, whitened = self._whitened(columns)
        self.basis = sample.weigh(side_by_side(np.ones((*sample.y.shape, self._intercept)), whitened))
        self.rows, self.count = self.basis.shape[-2:]

    def _whitened(self, columns: Array) -> tuple[Array, Array]:
        """The matrix that whitens the centred controls, and what it gives once fixed effects are out."""
        centred: Array = columns - self._mean
        made_of, sample = None, self._sample
        if self._intercept and not (is_varying := varies(columns, axis=-2)).all():
            one_at_a_time(columns)
            raise Collinear("controls", [int(is_varying.argmin())])
        combinations: Array = np.eye(columns.shape[-1])
        if found := conditioning(columns, centred):
            if found.redundant:
                raise Collinear("controls", found.redundant)
            combinations, made_of = found.combinations, centred.std(axis=0)[:, None] * found.combinations
            centred = centred @ combinations
        centred = sample.within(centred.__getitem__)(slice(None))
        whitening = full_rank_whitening("controls", sample.weigh(centred), made_of)
        return combinations @ whitening, centred @ whitening

    def at(self, values: Array | None, count: int) -> Array:
        """The basis at other values of the controls; by default at their means."""
        basis = np.zeros((count, self.count))
        basis[:, : self._intercept] = 1
        if values is not None:
            basis[:, self._intercept :] = (values.reshape(count, -1) - self._mean) @ self._whitening
        return basis

    def slopes(self) -> Array:
        """The change in the basis for one unit of each control."""
        return side_by_side(np.zeros((self._whitening.shape[-1], self._intercept)), self._whitening)

    def explain(self, values: Array) -> Array:
        """The coefficients of a regression of these columns on the basis."""
        coefficients: Array = self._sample.weigh(self.basis).mT @ values / self.rows
        return coefficients

    def net(self, values: Array, explained: Array | None = None) -> ColumnsOf:
        """What that regression and the fixed effects leave of the columns, weighed."""
        within = self._sample.within(values.__getitem__)
        coefficients = self.explain(values) if explained is None else explained
        return functools.partial(self._residuals, within, coefficients)

    def _residuals(self, within: ColumnsOf, coefficients: Array, part: Part) -> Array:
        weighed = self._sample.weigh(within(part), part)
        return weighed - self.basis[part] @ coefficients if coefficients.size else weighed

    def leverage(self, part: Part) -> Array:
        leverage: Array = (self.basis[part] ** 2).sum(axis=-1) / self.rows
        return leverage
