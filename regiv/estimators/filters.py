"""The four spectral filters g, each an approximation to 1 / l that stays bounded near zero.

`gain` takes the eigenvalues l = s^2, largest first along the last axis, and an alpha that broadcasts
against them. The forms avoid the cancellation that the textbook ones suffer for small l.
"""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from regiv.core.grids import Array
from regiv.core.stacking import PerSample
from regiv.core.validation import InputError, check_positive, check_whole


@runtime_checkable
class Filter(Protocol):
    """A spectral filter: `gain` gives g at the `eigenvalues`, for an `alpha` that broadcasts against them."""

    def gain(self, eigenvalues: Array, alpha: Array | float) -> Array: ...


def _share_over_eigenvalue(log_remainder: Array, eigenvalues: Array, at_zero: Array | float) -> Array:
    positive = eigenvalues > 0
    return np.where(positive, -np.expm1(log_remainder) / np.where(positive, eigenvalues, 1), at_zero)


@dataclass(frozen=True)
class Tikhonov:
    """g = 1 / (alpha + l)."""

    def gain(self, eigenvalues: Array, alpha: Array | float) -> Array:
        return 1 / (alpha + eigenvalues)


@dataclass(frozen=True)
class IteratedTikhonov:
    """g = (1 - (alpha / (alpha + l))^m) / l, for m iterations."""

    iterations: int = 2

    def __post_init__(self) -> None:
        check_whole("estimator.iterations", self.iterations, 1)

    def gain(self, eigenvalues: Array, alpha: Array | float) -> Array:
        log_remainder = -self.iterations * np.log1p(eigenvalues / alpha)
        return _share_over_eigenvalue(log_remainder, eigenvalues, self.iterations / alpha)


@dataclass(frozen=True)
class Landweber:
    """g = (1 - (1 - step l)^m) / l: m = round(1 / alpha) gradient steps, by default of size 0.5 / s_1^2."""

    step: float | None = None

    def __post_init__(self) -> None:
        check_positive("estimator.step", self.step)

    def step_size(self, eigenvalues: Array) -> Array | float:
        if self.step is None:
            return 0.5 / eigenvalues[..., :1]
        if self.step * eigenvalues.max() >= 1:
            raise InputError(
                f"estimator.step={self.step:g} is too long: Landweber's step must stay below "
                f"1 / s_1^2 = {1 / eigenvalues.max():.3g}; lower it, or leave it out"
            )
        return self.step

    def gain(self, eigenvalues: Array, alpha: Array | float) -> Array:
        step, steps = self.step_size(eigenvalues), np.round(1 / alpha)
        return _share_over_eigenvalue(steps * np.log1p(-step * eigenvalues), eigenvalues, step * steps)


@dataclass(frozen=True)
class Cutoff:
    """g = 1 / l where l >= alpha, and 0 elsewhere."""

    def gain(self, eigenvalues: Array, alpha: Array | float) -> Array:
        return (eigenvalues >= alpha) / np.maximum(eigenvalues, alpha)


def gains_at(spectral_filter: Filter, eigenvalues: Array, alphas: Array) -> Array:
    """(alphas, eigenvalues), for each sample."""
    of_each = eigenvalues if eigenvalues.ndim == 1 else eigenvalues[:, None]
    return spectral_filter.gain(of_each, alphas[..., None])


def alpha_per_eigenvalue(spectral_filter: Filter, eigenvalues: Array) -> PerSample:
    """The filter damps the eigenvalues below alpha divided by this. It is 1 except for Landweber's."""
    if isinstance(spectral_filter, Landweber):
        return np.atleast_1d(spectral_filter.step_size(eigenvalues)).T[0]
    return 1.0
