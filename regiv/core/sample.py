"""One sample, as a design draws it or a user gives it."""

import contextlib
import copy
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regiv.core.blocks import MemoryBudget, Part, blocks
from regiv.core.fixed_effects import ColumnsOf, FixedEffects
from regiv.core.grids import QUADRATURES, Array, no_curve
from regiv.core.validation import InputError, check_choice, check_whole


def all_finite(array: Array) -> bool:
    # A finite sum of squares is the quickest proof.
    return (array.flags.c_contiguous and math.isfinite(np.vdot(array, array))) or bool(
        np.isfinite(array).all()
    )


def has_masked(values: object) -> bool:
    """To be asked before converting them, which keeps whatever lies under the mask."""
    return isinstance(values, np.ma.MaskedArray) and bool(np.ma.getmaskarray(values).any())


def _masked_error(name: str) -> InputError:
    return InputError(f"{name} has masked entries; drop or fill them")


def finite_array(name: str, values: object) -> Array:
    if type(values) is not np.ndarray and has_masked(values):
        raise _masked_error(name)
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None
    if not all_finite(array):
        raise InputError(f"{name} has NaN or infinite values; every value must be finite")
    return array


def as_columns(values: NDArray[Any]) -> NDArray[Any]:
    return values if values.ndim > 1 else values[:, None]


def _rows(name: str, values: object, n: int) -> Array:
    array = finite_array(name, values)
    if n and array.shape == (n,):
        return array
    if array.ndim not in (1, 2) or len(array) != n or not array.size:
        raise InputError(f"{name} has shape {array.shape}; expected ({n},) or ({n}, columns), to match y")
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def _is_text(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "UO" and values.ndim == 1 and all(isinstance(item, str) for item in values)


def checked_grid(name: str, values: object) -> Array:
    grid = finite_array(name, values)
    grid = grid[:, 0] if grid.ndim == 2 and grid.shape[1] == 1 else grid
    is_increasing = grid.ndim == 1 and len(grid) > 1 and np.all(grid[1:] > grid[:-1])
    if not (is_increasing or (grid.ndim == 2 and grid.size)):
        raise InputError(
            f"{name} has shape {grid.shape}; expected two or more increasing points, or shape "
            "(points, regressors)"
        )
    return grid


def _one_for_each_row(name: str, values: NDArray[Any], n: int) -> NDArray[Any]:
    if values.shape not in ((n,), (n, 1)):
        raise InputError(f"{name} has shape {values.shape}; expected ({n},), to match y")
    return values.ravel()


def _weights(values: object, n: int) -> Array:
    weights = _one_for_each_row("weights", finite_array("weights", values), n)
    if weights.min() < 0:
        raise InputError(
            f"weights has the negative value {weights.min():g} in row {weights.argmin()}; "
            "a sampling weight is zero or more"
        )
    if np.count_nonzero(weights) < 2:
        raise InputError("weights must be positive in more than one row")
    return weights


def _numbered(name: str, values: object, n: int) -> NDArray[np.intp]:
    if has_masked(values):
        raise _masked_error(name)
    labels = _one_for_each_row(name, np.asarray(values), n)
    if not _is_text(labels) and labels.dtype.kind not in "iu":
        labels = finite_array(name, labels)
    return np.unique(labels, return_inverse=True)[1]


def _numbers_in(value: Any) -> Iterator[Array]:
    """In an array, a data frame, or dictionaries and lists of those."""
    with contextlib.suppress(TypeError, ValueError):
        if not isinstance(value, Mapping | str):
            yield np.nan_to_num(np.asarray(value, np.float64), posinf=0, neginf=0)
            return
    members = [item for _, item in value.items()] if hasattr(value, "items") else value
    for member in members if isinstance(members, list | tuple) else ():
        yield from _numbers_in(member)


@dataclass(frozen=True, eq=False)
class Sample:
    """One data set for Y = phi(Z) + U, or for Y = <Z, phi> + U where Z is a curve or a long vector.

    y: (n,). z: (n,) or (n, regressors); or (n, p) with a column for each point of the truth's grid. For an
    estimator of your own it may be left out, and then has no columns.
    w: (n,), which may be text, or (n, q); left out, z is its own instrument.
    controls: (n, k), exogenous and linear.
    w_grid: where instrument curves are observed, if not on the same grid as z.
    categorical: the columns of w whose numbers are only labels.
    intercept: False tells the covariance operator not to centre the data.
    represents: the rows are not observations; they have the second moments of this many.
    weights: (n,) sampling weights, on any scale.
    cluster: (n,) labels, as numbers or text. Rows with one label may depend on each other.
    lags: the rows are in time order, and may depend on this many neighbours; or "auto".
    quadrature: how z * phi is added up over the grid. A study copies it from the design's `Truth`.
    absorb: (n,) or (n, factors) labels, each of which has a fixed effect.
    extra: any other data by name, of any size, for your own estimators and metrics.
    """

    y: Array
    z: Array = field(default_factory=no_curve)
    w: Array | None = None
    controls: Array | None = None
    w_grid: Array | None = None
    categorical: tuple[int, ...] = ()
    intercept: bool = True
    represents: int | None = None
    weights: Array | None = None
    cluster: NDArray[Any] | None = None
    lags: int | str | None = None
    quadrature: str | None = None
    absorb: NDArray[Any] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        y = finite_array("y", self.y)
        if y.ndim != 1:
            raise InputError(f"y has shape {y.shape}; expected (n,)")
        checked = vars(self)
        has_z = self.z is not None and getattr(self.z, "shape", None) not in ((0,), (len(y), 0))
        checked["y"], checked["z"] = y, _rows("z", self.z, len(y)) if has_z else np.empty((len(y), 0))
        if type(self.extra) is not dict and not isinstance(self.extra, Mapping):
            raise InputError(f'extra is {type(self.extra).__name__}; expected names, as in {{"x": values}}')
        if self.w is not None and _is_text(np.asarray(self.w)):
            checked["w"], checked["categorical"] = _numbered("w", self.w, len(y)), (0,)
        for name in ("w", "controls"):
            if checked[name] is not None:
                checked[name] = _rows(name, checked[name], len(y))
        if self.w_grid is not None:
            checked["w_grid"] = checked_grid("w_grid", self.w_grid)
        if self.quadrature is not None:
            check_choice("quadrature", self.quadrature, QUADRATURES)
        if not (self.weights is None and self.cluster is None and self.lags is None and self.absorb is None):
            self._check_sampling()

    def _check_sampling(self) -> None:
        checked, n = vars(self), len(self.y)
        if self.represents:
            raise InputError(
                "weights, cluster, lags and absorb need observations, but this sample holds moments"
            )
        if self.cluster is not None and self.lags is not None:
            raise InputError(
                "give cluster or lags, not both; for a panel, cluster by unit, which allows for any lags"
            )
        if self.weights is not None:
            checked["weights"] = _weights(self.weights, n)
        if self.cluster is not None:
            checked["cluster"] = _numbered("cluster", self.cluster, n)
            if not self.cluster.any():
                raise InputError("cluster has a single value; clustered errors need at least two clusters")
        if self.absorb is not None:
            factors = as_columns(np.atleast_1d(self.absorb)).T
            checked["absorb"] = np.column_stack([_numbered("absorb", factor, n) for factor in factors])
        if isinstance(self.lags, str):
            if self.lags != "auto":
                raise InputError(f"lags={self.lags!r}: expected a whole number, or auto")
        elif self.lags is not None:
            check_whole("lags", self.lags, 0, n // 2)

    @classmethod
    def _from_rows(cls, y: Array, z: Array, w: Array) -> list["Sample"]:
        """A sample for each row of three arrays of one shape, which are checked once for all."""
        samples = []
        for own in zip(finite_array("y", y), finite_array("z", z), finite_array("w", w), strict=True):
            samples.append(sample := object.__new__(cls))
            # The class supplies the other fields' defaults.
            vars(sample).update(y=own[0], z=own[1], w=own[2], extra={})
        return samples

    @property
    def n(self) -> int:
        return self.represents or self.y.shape[-1]

    def copy(self) -> "Sample":
        """With arrays of its own, which can be changed in place without touching this one's."""
        copied = object.__new__(Sample)
        own = copied.__dict__
        own.update(self.__dict__)
        for name in _ARRAYS:
            if own.get(name) is not None:
                own[name] = own[name].copy()
        own["extra"] = copy.deepcopy(self.extra) if self.extra else {}
        # What was worked out from the arrays would not follow a change to them.
        for name in own.keys() - _FIELDS:
            del own[name]
        return copied

    def numbers(self) -> Iterator[Array]:
        """All that it holds, by which two samples are told apart. Text in `extra` is passed over."""
        arrays = (getattr(self, name) for name in _ARRAYS if name != "w_grid")
        yield from (np.asarray(values, np.float64) for values in arrays if values is not None)
        yield from _numbers_in(self.extra)

    @property
    def instruments(self) -> Array:
        return self.z if self.w is None else self.w

    @property
    def exogenous(self) -> bool:
        """Whether z is its own instrument."""
        return self.w is None or np.array_equal(self.w, self.z)

    @cached_property
    def regressors_among_instruments(self) -> NDArray[np.bool_]:
        """Marks, for each column of z, the instruments that are the same variable, in any units."""
        z, w = (own - own.mean(axis=-2, keepdims=True) for own in map(as_columns, (self.z, self.instruments)))
        sizes = np.linalg.norm(z, axis=-2)[..., None] * np.linalg.norm(w, axis=-2, keepdims=True)
        return np.asarray(np.abs(z.mT @ w) > (1 - 1e-12) * sizes)

    @property
    def regressor_count(self) -> int:
        return 1 if self.z.ndim == 1 else int(self.z.shape[-1])

    @cached_property
    def relative_weights(self) -> Array | None:
        """The weights over their mean; None where all rows count alike."""
        if self.weights is None or not np.ptp(self.weights):
            return None
        relative: Array = self.weights / self.weights.mean()
        return relative

    def mean(self, values: Array) -> Array:
        """The weighted mean over the rows."""
        weights = self.relative_weights
        mean: Array = values.mean(axis=0) if weights is None else weights @ values / len(weights)
        return mean

    def weigh(self, values: Array, part: Part = slice(None)) -> Array:
        """These rows' values times the roots of their weights, so that means of products are weighted."""
        if self.relative_weights is None:
            return values
        weighed: Array = (values.T * np.sqrt(self.relative_weights[part])).T
        return weighed

    @cached_property
    def fixed_effects(self) -> FixedEffects | None:
        return None if self.absorb is None else FixedEffects(self.absorb, self.relative_weights)

    @cached_property
    def absorbed_count(self) -> int:
        """The degrees of freedom that the fixed effects cost. Those within clusters cost none."""
        return self.fixed_effects.count(self.cluster) if self.fixed_effects else 0

    def within(self, columns_of: ColumnsOf) -> ColumnsOf:
        """Less any fixed effects."""
        return self.fixed_effects.within(columns_of) if self.fixed_effects else columns_of

    @cached_property
    def by_cluster(self) -> NDArray[np.intp] | None:
        """The order that puts each cluster's rows together; None if they are."""
        if self.cluster is None or np.all(self.cluster[1:] >= self.cluster[:-1]):
            return None
        return np.argsort(self.cluster, kind="stable")

    @cached_property
    def memory(self) -> MemoryBudget:
        return MemoryBudget(self.absorb is not None)

    def summary(self, name: str, make: Callable[[], Array]) -> Array:
        """What `make` gives. A stack keeps it for its parts, so it may depend on the data alone."""
        return make()

    def rows_at(self, positions: NDArray[np.intp]) -> Part:
        """As an index into its arrays."""
        return positions

    def blocks(self, width: int) -> list[slice]:
        """The rows in blocks that fit in memory at this width."""
        return blocks(len(self.y), width)

    def parts(self, width: int) -> list[Part]:
        """The same, with each cluster's rows together."""
        order = self.by_cluster
        return [part if order is None else order[part] for part in self.blocks(width)]


_FIELDS = frozenset(own.name for own in fields(Sample))
_ARRAYS = ("y", "z", "w", "controls", "w_grid", "weights", "cluster", "absorb")
