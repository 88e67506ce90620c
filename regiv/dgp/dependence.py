"""Shocks that are correlated within clusters or over time, for the designs that offer them."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.core.validation import InputError, check_choice, check_number, check_whole


class Dependence(NamedTuple):
    """Every shock of a design gets this dependence, so that each row keeps its law."""

    cluster_size: int
    within: float
    autocorrelation: float
    declared: bool

    def check(self) -> None:
        check_whole("dgp.cluster_size", self.cluster_size, 1)
        check_number("dgp.within", self.within, 0, 1, closed=True)
        check_number("dgp.autocorrelation", self.autocorrelation, -1, 1)
        check_choice("dgp.declared", self.declared, [False, True])
        if self.within and self.cluster_size == 1:
            raise InputError(f"dgp.within={self.within} needs clusters; give dgp.cluster_size=")
        if self.autocorrelation and self.cluster_size > 1:
            raise InputError("dgp.autocorrelation and dgp.cluster_size exclude each other")

    def _cluster(self, n: int) -> Any:
        return np.arange(n) // int(self.cluster_size)

    def impose(self, normals: Array, rng: np.random.Generator) -> Array:
        """From independent standard normals, with a row for each observation, to dependent ones."""
        if self.within:
            cluster = self._cluster(len(normals))
            common = rng.standard_normal((cluster[-1] + 1, normals.shape[1]))
            normals = math.sqrt(self.within) * common[cluster] + math.sqrt(1 - self.within) * normals
        if self.autocorrelation:
            # x_t = r x_{t-1} + sqrt(1 - r^2) e_t, from a first row that already has the stationary law.
            innovations = np.vstack([normals[:1], math.sqrt(1 - self.autocorrelation**2) * normals[1:]])
            normals = np.asarray(scipy.signal.lfilter([1], [1, -self.autocorrelation], innovations, axis=0))
        return normals

    def declare(self, sample: Sample) -> Sample:
        if self.declared and self.cluster_size > 1:
            return dataclasses.replace(sample, cluster=self._cluster(len(sample.y)))
        return dataclasses.replace(sample, lags="auto") if self.declared and self.autocorrelation else sample
