"""Which columns of a curve or a vector vary, whether their units suit each other, and their standardising."""

import math

import numpy as np

from regiv.core.fixed_effects import ColumnsOf
from regiv.core.grids import Array
from regiv.core.rounding import rounding_error
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import common, one_at_a_time
from regiv.core.validation import InputError

# Ratios of two columns' sizes: too far apart, and so far that the smaller is only rounding error.
_MOST_UNITS_APART, _ONLY_ROUNDING = 1e5, 1e15
# Standard deviations that are rounding error: what the controls and fixed effects leave of a column, as a
# share of its range; and a column's as a share of most others'.
_LEAST_LEFT, _LEAST_BESIDE_OTHERS = 1e-8, 1e-13
_EXPLAINS = {"z": "y", "w": "z"}


def column_factors(name: str, sample: Sample, net: ColumnsOf, standardise: bool, is_curve: bool) -> Array:
    """What the `net` columns of z or w are multiplied by: one, or 1 / sd; and zero if nothing is left."""
    values = as_columns(getattr(sample, name))
    lowest, highest = _extremes(values)
    ranges, rounding = highest - lowest, rounding_error(lowest, highest)
    if (name == "z" or sample.intercept) and not (ranges > rounding).any(axis=-1).all():
        raise InputError(f"{name} is the same in every row, so it cannot explain {_EXPLAINS[name]}")
    # Where no more than the mean is taken out, the extremes spare a pass over the rows.
    sizes = ranges if sample.intercept else np.maximum(highest, -lowest)
    if standardise or sample.controls is not None or sample.absorb is not None:
        squares = np.sum([(net(part) ** 2).sum(axis=-2) for part in sample.blocks(values.shape[-1])], axis=0)
        sizes = np.sqrt(squares / values.shape[-2])
    sizes = sizes * (sizes > np.maximum(_LEAST_LEFT * ranges, rounding))
    if not sizes.any(axis=-1).all():
        raise InputError(
            f"{name} is a combination of the controls or fixed effects, so cannot explain {_EXPLAINS[name]}"
        )
    if standardise:
        return _standardising_factors(name, sizes, is_curve)
    _check_units(name, sizes)
    return np.sign(sizes)


def _extremes(values: Array) -> tuple[Array, Array]:
    """Of the columns. numpy is slow on short rows, so it is given several at once where they adjoin."""
    *samples, n, columns = values.shape
    joined = math.gcd(n, 20) if values.flags.c_contiguous else 1
    rows, shape = values.reshape(*samples, n // joined, -1), (*samples, joined, columns)
    highest, lowest = rows.max(axis=-2).reshape(shape), rows.min(axis=-2).reshape(shape)
    return lowest.min(axis=-2), highest.max(axis=-2)


def _check_units(name: str, sizes: Array) -> None:
    """K holds products of two columns, so one in far larger units leaves no digits for the others.

    Sizes that fall gradually are a curve's own, and those near zero are rounding error.
    """
    larger = np.sort(sizes)[..., (sizes.shape[-1] - 1) // 2 :]
    has_a_gap = np.any(larger[..., 1:] > _MOST_UNITS_APART * larger[..., :-1], axis=-1)
    if np.any(has_a_gap & (larger[..., -1] < _ONLY_ROUNDING * larger[..., 0])):
        one_at_a_time(sizes[..., None])
        raise InputError(
            f"{name}: column {sizes.argmax() + 1} varies {larger[-1] / larger[0]:.0e} times as much as most "
            "others, whose effects would be lost in rounding; rescale it, or give operator.standardise=true"
        )


def _standardising_factors(name: str, sd: Array, is_curve: bool) -> Array:
    """1 / sd, and zero for a column that holds only rounding errors, which it would blow up.

    Where a curve is pinned at zero, they are those of its other points. A vector's columns have units of
    their own, so there such a column might be either.
    """
    usual = np.sort(sd)[..., -max(common(np.count_nonzero(sd, axis=-1)) // 2, 1), None]
    is_tiny = sd < _LEAST_BESIDE_OTHERS * usual
    if not is_curve and (is_doubtful := is_tiny & (sd > 0)).any():
        one_at_a_time(sd[..., None])
        raise InputError(
            f"{name}: column {is_doubtful.argmax() + 1} varies less than {_LEAST_BESIDE_OTHERS:.0e} times as "
            "much as most others; leave it out if that is rounding error, and otherwise rescale it"
        )
    return np.asarray(np.divide(1, sd, out=np.zeros_like(sd), where=~is_tiny))
