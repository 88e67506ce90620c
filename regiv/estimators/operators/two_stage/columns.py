"""The columns of a two-stage model, and what is left of them once the controls are taken out."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from regiv.core.blocks import Part, product, side_by_side
from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.stacking import common, in_a_column, one_at_a_time
from regiv.estimators.operators.controls import Collinear, Controls, full_rank_whitening
from regiv.estimators.operators.two_stage import constants
from regiv.estimators.operators.two_stage.instruments import Instruments


class Regressors:
    """`at` takes rows of z to `count` regressors. The first are `linear`, given whole and standardised."""

    def __init__(self, sample: Sample, linear: Array, at: Callable[[Array], Array], count: int) -> None:
        self.sample, self.controls, self.at = sample, Controls(sample), at
        self.dimension, self.count = linear.shape[-1], count
        self.net_z = self.controls.net(linear)(slice(None))
        if (constant := self.net_z.std(axis=-2) < 1e-7).any():
            one_at_a_time(linear)
            raise Collinear("z", [int(constant.argmax())])
        self.to_unit_z = full_rank_whitening("z", self.net_z)


def _key(part: Part) -> bytes:
    return repr(part).encode() if isinstance(part, slice) else part.tobytes()


class Columns:
    """For any rows, x = (y, regressors) and the whitened instruments, both net of the controls.

    explained: the coefficients of x on the controls' basis.
    covariance: of x. variances: of the whitened instruments, which are uncorrelated. cross: theirs with x.
    """

    def __init__(self, regressors: Regressors, instruments: Instruments) -> None:
        self.regressors, self._instruments = regressors, instruments
        self.is_regularised = instruments.is_regularised
        self.sample, self.controls = regressors.sample, regressors.controls
        n, controls = self.controls.rows, self.controls.count
        self.y_mean = in_a_column(self.sample.mean(self.sample.y))
        self.size = size = 1 + regressors.count
        self.width = controls + size + instruments.count

        absorbed = self.sample.fixed_effects
        self._effects = absorbed and absorbed.of(lambda part: side_by_side(*self._groups(part)))
        parts = self.sample.blocks(self.width)
        first = self._raw(parts[0])
        gram = sum((raw.mT @ raw for raw in map(self._raw, parts[1:])), first.mT @ first) / n
        self._explained = explained = gram[..., :controls, controls:]
        net_gram = gram[..., controls:, controls:] - explained.mT @ explained
        self._instrument_covariance = net_gram[..., size:, size:]
        factors = instruments.factors(np.linalg.diagonal(gram)[..., controls + size :])[..., None]
        self._whiten = factors * instruments.whitening(self._instrument_covariance * factors * factors.mT)
        self.explained, self.covariance = explained[..., :size], net_gram[..., :size, :size]
        self.variances = np.vecdot(self._whiten.mT @ self._instrument_covariance, self._whiten.mT)
        self.cross = self._whiten.mT @ net_gram[..., size:, :size]
        self._whole = self._net(first) if len(parts) == 1 else None
        self._kept: dict[bytes, tuple[Array, Array] | None] = {}
        """The blocks that have room, each from its first use on."""
        # Splines in one regressor are made again about as quickly as fresh memory is filled.
        if len(parts) > 1 and regressors.count > regressors.dimension > 1:
            numbers = n * (self.width + self._whiten.shape[-1])
            if self.sample.memory.reserve(8 * numbers):
                self._kept = dict.fromkeys(map(_key, self.sample.parts(self.width)))

    def _groups(self, part: Part) -> list[Array]:
        y = self.sample.y[part] - self.y_mean
        return [y[..., None], self.regressors.at(self.sample.z[part]), self._instruments[part]]

    def _raw(self, part: Part) -> Array:
        """The controls' basis; and x and the instruments, less any fixed effects and weighed."""
        raw = side_by_side(self.controls.basis[part], *self._groups(part))
        own = raw[..., self.controls.count :]
        if self._effects:
            own -= self._effects(part)
        if self.sample.relative_weights is not None:
            own[:] = self.sample.weigh(own, part)
        return raw

    def _net(self, raw: Array) -> tuple[Array, Array]:
        """It overwrites `raw`."""
        basis, net = raw[..., : self.controls.count], raw[..., self.controls.count :]
        net -= product(basis, self._explained)
        return net[..., : self.size], product(net[..., self.size :], self._whiten)

    def __getitem__(self, part: Part) -> tuple[Array, Array]:
        if self._whole is not None:
            x, instruments = self._whole
            return x[part], instruments[part]
        if not self._kept or (key := _key(part)) not in self._kept:
            return self._net(self._raw(part))
        self._kept[key] = block = self._kept[key] or self._net(self._raw(part))
        return block

    def standardised(self, matrix: Array) -> Array:
        """It has a row for each whitened instrument, which is divided by that one's standard deviation."""
        return np.asarray(matrix / np.sqrt(self.variances[..., None]))

    @cached_property
    def loadings(self) -> Array:
        """Of the instruments' features on the whitened ones, once those have unit variance."""
        loadings: Array = self.standardised(self._whiten.mT) @ self._instrument_covariance
        return loadings

    @property
    def variances_before_whitening(self) -> Array:
        """For each whitened instrument, that of the principal component which it comes from."""
        variances: Array = np.vecdot(self.loadings, self.loadings)
        return variances

    def main_and_finer(self) -> tuple[Array, Array, Array]:
        """Two sets of combinations of the whitened instruments, all uncorrelated and of unit variance.

        The first spans the instruments' main effects, and the second the rest. Last come the variances
        that the second had before whitening.
        """
        axes, spread, _ = np.linalg.svd(self.loadings[..., self._instruments.main])
        rank = common((spread > constants.MAIN_TOLERANCE * spread[..., :1]).sum(axis=-1))
        main, rest = np.split(axes, [rank], axis=-1)
        sizes, turn = np.linalg.eigh(rest.mT @ self.loadings @ self.loadings.mT @ rest)
        return self.standardised(main), self.standardised(rest @ turn), np.maximum(sizes, 0)
