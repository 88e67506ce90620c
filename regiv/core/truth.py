"""What a design knows besides its samples, and the protocols for designs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from regiv.core.grids import MAX_GRID_POINTS, QUADRATURES, Array, no_curve, quadrature_weights
from regiv.core.limit_laws import Theory
from regiv.core.sample import Sample, checked_grid, finite_array
from regiv.core.validation import InputError, check_choice

# A summary has some twenty rows for each entry.
MAX_VECTOR_ENTRIES = 2_000
CURVES = ("phi", "phi_1", "derivative")


def entry_name(vector: str, position: int) -> str:
    return f"{vector}[{position}]"


@dataclass(frozen=True, eq=False)
class Truth:
    """phi on the grid where errors are measured. A study with no curve gives `functionals` alone.

    grid: increasing points, or shape (points, d) for a function of d regressors.
    phi: its values there. phi_1: the part of phi that the instrument identifies. derivative: phi'.
    functionals: by name, either the weight function mu on the grid, for the estimand <phi, mu>,
    or the true value of a number that the estimator reports, such as `average_derivative`. With no grid,
    an array is the true value of a vector.
    quadrature: "sum" if the grid labels a vector's entries, "trapezoid" if it holds points on a curve.
    Left out, consecutive whole numbers are summed and any other grid is integrated.
    """

    grid: Array = field(default_factory=no_curve)
    phi: Array = field(default_factory=no_curve)
    phi_1: Array | None = None
    derivative: Array | None = None
    functionals: Mapping[str, Array | float] = field(default_factory=dict)
    quadrature: str | None = None

    def __post_init__(self) -> None:
        check_choice("Truth.quadrature", self.quadrature, QUADRATURES)
        checked = vars(self)
        is_scalar = not (np.size(self.grid) or np.size(self.phi))
        checked["grid"] = no_curve() if is_scalar else checked_grid("Truth.grid", self.grid)
        if len(self.grid) > MAX_GRID_POINTS:
            raise InputError(f"Truth.grid has {len(self.grid):,} points; the limit is {MAX_GRID_POINTS:,}")
        checked["phi"] = self._on_grid("phi", self.phi)
        for name in ("phi_1", "derivative"):
            if checked[name] is not None:
                checked[name] = self._on_grid(name, checked[name])
        checked["functionals"] = {name: self._functional(name, own) for name, own in self.functionals.items()}

    def _functional(self, name: str, given: object) -> Array | float:
        values = finite_array(f"Truth's {name}", given)
        if not values.ndim:
            return float(values)
        if self.has_curve:
            return self._on_grid(name, values)
        if values.ndim > 1 or not 0 < len(values) <= MAX_VECTOR_ENTRIES:
            raise InputError(
                f"Truth's {name} has shape {values.shape}; expected a number, or a vector of up to "
                f"{MAX_VECTOR_ENTRIES:,} entries"
            )
        return values

    def _on_grid(self, name: str, values: object) -> Array:
        array = finite_array(f"Truth's {name}", values)
        if array.shape != (len(self.grid),):
            raise InputError(f"Truth's {name} has shape {array.shape}; expected ({len(self.grid)},), as grid")
        return array

    @property
    def has_curve(self) -> bool:
        return len(self.grid) > 0

    @property
    def weights(self) -> Array:
        """The quadrature's weight for each point of the grid."""
        return quadrature_weights(self.grid, self.quadrature) if self.has_curve else no_curve()

    @property
    def _arrays(self) -> dict[str, Array]:
        return {name: own for name, own in self.functionals.items() if isinstance(own, np.ndarray)}

    @property
    def integrals(self) -> dict[str, Array]:
        """For each weight function mu, the vector whose dot product with a curve is <curve, mu>."""
        return {name: self.weights * mu for name, mu in self._arrays.items()} if self.has_curve else {}

    @property
    def vectors(self) -> dict[str, Array]:
        """The estimands that are vectors."""
        return {} if self.has_curve else self._arrays

    @property
    def scalar_estimands(self) -> list[str]:
        """The names of the functionals, with a vector's entries in its place."""
        vectors, names = self.vectors, []
        for name in self.functionals:
            names += [entry_name(name, k) for k in range(len(vectors[name]))] if name in vectors else [name]
        return names

    def copy(self) -> "Truth":
        """With arrays of its own, which can be changed in place without touching this one's."""

        def copies(values: Mapping[str, Any]) -> dict[str, Any]:
            return {name: own.copy() if isinstance(own, np.ndarray) else own for name, own in values.items()}

        copied = object.__new__(Truth)
        vars(copied).update(copies(vars(self)), functionals=copies(self.functionals))
        return copied


class Design(Protocol):
    """What `dgp=` names: any class with this method, or a function like it.

    It returns the sample and its truth. A class whose truth is always the same may instead return the sample
    alone, and have `truth()`. See `DesignOptions` for what it may add.
    """

    def sample(self, n: int, rng: np.random.Generator) -> Sample | tuple[Sample, Truth]: ...


class DesignOptions(Protocol):
    """The members that a design may have besides those of `Design`; each can be left out."""

    default_operator: str
    """The name of the operator to use unless another is asked for."""
    max_n: int
    """The largest n that it can draw; by default 10,000,000."""

    def truth(self) -> Truth:
        """That of every sample which comes without its own."""

    def roughness(self, n: int) -> float:
        """The root mean square of phi'' over the usual range of n draws, for `roughness=design`."""

    def theory(self, settings: Mapping[str, Any], alpha: float | None) -> Theory:
        """What theory predicts for a cell with these settings; `alpha` is None where the data choose it."""
