"""What a design knows besides its samples, and the protocols for designs and metrics."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from regiv.core.grids import MAX_GRID_POINTS, QUADRATURES, Array, no_curve, quadrature_weights
from regiv.core.limit_laws import Theory
from regiv.core.sample import Sample, checked_grid, finite_array
from regiv.core.validation import InputError, check_choice


@dataclass(frozen=True, eq=False)
class Truth:
    """phi on the grid where errors are measured. A study with no curve gives `functionals` alone.

    grid: increasing points, or shape (points, 2) for two regressors.
    phi: its values there. phi_1: the part of phi that the instrument identifies. derivative: phi'.
    functionals: by name, either the weight function mu on the grid, for the estimand <phi, mu>,
    or the true value of a number that the estimator reports, such as `average_derivative`.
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
        checked["functionals"] = {
            name: self._on_grid(name, mu) if np.ndim(mu) else float(finite_array(f"Truth's {name}", mu))
            for name, mu in self.functionals.items()
        }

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
    def integrals(self) -> dict[str, Array]:
        """For each weight function mu, the vector whose dot product with a curve is <curve, mu>."""
        return {
            name: self.weights * mu for name, mu in self.functionals.items() if isinstance(mu, np.ndarray)
        }


class Design(Protocol):
    """What `dgp=` names: any class with these two methods. See `DesignOptions` for what it may add."""

    def sample(self, n: int, rng: np.random.Generator) -> Sample: ...

    def truth(self) -> Truth: ...


class DesignOptions(Protocol):
    """The members that a design may have besides those of `Design`; each can be left out."""

    default_operator: str
    """The name of the operator to use unless another is asked for."""
    max_n: int
    """The largest n that it can draw; by default 10,000,000."""

    def roughness(self, n: int) -> float:
        """The root mean square of phi'' over the usual range of n draws, for `roughness=design`."""

    def theory(self, settings: Mapping[str, Any], alpha: float | None) -> Theory:
        """What theory predicts for a cell with these settings; `alpha` is None where the data choose it."""


class Metric(Protocol):
    """What `metric=` names: a callable that scores one replication's `curve` against the `truth`."""

    def __call__(self, curve: Array, truth: Truth) -> float: ...
