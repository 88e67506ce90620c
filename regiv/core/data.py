"""What a design gives: samples, and the truth behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from regiv.core.grids import Array, quadrature_weights
from regiv.core.validation import InputError


def all_finite(array: Array) -> bool:
    # Twice as fast as .all() on the short arrays of a replication.
    return bool(np.count_nonzero(np.isfinite(array)) == array.size)


def finite_array(name: str, values: object) -> Array:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None
    if not all_finite(array):
        raise InputError(f"{name} has NaN or infinite values; every value must be finite")
    return array


def as_columns(values: NDArray[Any]) -> NDArray[Any]:
    return values.reshape(len(values), -1)


def _rows(name: str, values: object, n: int) -> Array:
    array = finite_array(name, values)
    if array.ndim not in (1, 2) or len(array) != n or not array.size:
        raise InputError(f"{name} has shape {array.shape}; expected ({n},) or ({n}, columns), to match y")
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def _is_text(values: NDArray[Any]) -> bool:
    return values.ndim == 1 and values.dtype.kind in "UO" and all(isinstance(item, str) for item in values)


def _grid(name: str, values: object) -> Array:
    grid = finite_array(name, values)
    in_the_plane = grid.ndim == 2 and grid.shape[1] == 2
    if not (in_the_plane or (grid.ndim == 1 and len(grid) > 1 and np.all(np.diff(grid) > 0))):
        raise InputError(
            f"{name} has shape {grid.shape}; expected two or more increasing points, or shape (points, 2)"
        )
    return grid


@dataclass(frozen=True, eq=False)
class Sample:
    """One data set for Y = phi(Z) + U, or for Y = <Z, phi> + U where Z is a curve or a long vector.

    y: (n,). z: (n,), (n, 2), or (n, p) with a column for each point of the truth's grid.
    w: (n,), which may be text, or (n, q); left out, z is its own instrument.
    controls: (n, k), exogenous and linear.
    w_grid: where instrument curves are observed, if not on the same grid as z.
    categorical: the columns of w whose numbers are only labels.
    intercept: False tells the covariance operator not to centre the data.
    represents: the rows are not observations; they have the second moments of this many.
    """

    y: Array
    z: Array
    w: Array | None = None
    controls: Array | None = None
    w_grid: Array | None = None
    categorical: tuple[int, ...] = ()
    intercept: bool = True
    represents: int | None = None

    def __post_init__(self) -> None:
        y = finite_array("y", self.y)
        if y.ndim != 1:
            raise InputError(f"y has shape {y.shape}; expected (n,)")
        checked = vars(self)
        checked["y"], checked["z"] = y, _rows("z", self.z, len(y))
        if self.w is not None and _is_text(labels := np.asarray(self.w)):
            checked["w"], checked["categorical"] = np.unique(labels, return_inverse=True)[1], (0,)
        for name in ("w", "controls"):
            if checked[name] is not None:
                checked[name] = _rows(name, checked[name], len(y))
        if self.w_grid is not None:
            checked["w_grid"] = _grid("w_grid", self.w_grid)

    @property
    def n(self) -> int:
        return self.represents or len(self.y)

    @property
    def instruments(self) -> Array:
        return self.z if self.w is None else self.w

    @property
    def exogenous(self) -> bool:
        """Whether z is its own instrument."""
        return self.w is None or np.array_equal(self.w, self.z)

    @property
    def is_functional(self) -> bool:
        """Whether z is a curve or a long vector, and not one or two scalar regressors."""
        return self.z.ndim == 2 and self.z.shape[1] > 2


@dataclass(frozen=True, eq=False)
class Truth:
    """phi on the grid where errors are measured.

    phi_1: the part of phi that the instrument identifies. derivative: phi'.
    functionals: by name, either the weight function mu on the grid, for the estimand <phi, mu>,
    or the true value of a number that the estimator reports, such as `average_derivative`.
    """

    grid: Array
    phi: Array
    phi_1: Array | None = None
    derivative: Array | None = None
    functionals: Mapping[str, Array | float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        checked = vars(self)
        checked["grid"] = _grid("Truth.grid", self.grid)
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
    def integrals(self) -> dict[str, Array]:
        """For each weight function mu, the vector whose dot product with a curve is <curve, mu>."""
        weights = quadrature_weights(self.grid)
        return {name: weights * mu for name, mu in self.functionals.items() if isinstance(mu, np.ndarray)}


class Design(Protocol):
    def sample(self, n: int, rng: np.random.Generator) -> Sample: ...

    def truth(self) -> Truth: ...
