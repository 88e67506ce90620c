"""Functional IV with a Brownian bridge as the instrument."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regiv.core.grids import GRID_POINTS, MAX_GRID_POINTS, Array
from regiv.core.limit_laws import LimitLaw, Theory
from regiv.core.sample import Sample
from regiv.core.truth import Truth
from regiv.core.validation import InputError, check_choice, check_number, check_whole, when_set
from regiv.dgp.dependence import Dependence


class _Model(NamedTuple):
    """Coefficients on (e_0, e_1, ...), and loadings on the shocks (xi_1.., eta_1.., zeta_0, eps)."""

    phi: Array
    mu: Array
    scales: Array
    singular_values: Array
    z_loadings: Array
    u_loadings: Array
    grid: Array
    cosines: Array
    sines: Array


@dataclass(frozen=True)
class BrownianBridge:
    """The paper's example, extended so that its chi-square limit is not zero. See docs/designs.md.

    W = sum_j xi_j h_j / (j pi),  Z = s0 zeta_0 + sum_j zeta_j e_j / (j pi),  corr(zeta_j, xi_j) = rho to J,
    Y = <Z, phi> + U,  phi = level + sum_j j^-a e_j,  mu = m0 + m1 sum_{j <= mu_terms} j^-b e_j + m2 e_2.

    terms: how many j there are. points: the size of the grid.
    sigma_u, t0, t1: U's standard deviation, and its correlations with zeta_0 and with zeta_1 net of W.
    rho2, phi2: replace the second correlation and coefficient. heteroskedastic: makes U so.
    draw: "observations", or "moments" for the second moments alone, at a cost free of n.
    cluster_size, within: neighbouring rows form clusters, in which every shock has this correlation.
    autocorrelation: every shock is an AR(1) with this coefficient.
    declared: whether the sample says so, with `cluster` or `lags`.
    decay: the j-th correlation is rho exp(-decay (j - 1)), which makes the problem severely ill-posed.
    """

    J: float = 2
    rho: float = 0.8
    terms: int = 20
    m0: float = 1.0
    m1: float = 1.0
    m2: float = 0.0
    mu_terms: float = 2
    a: float = 3.0
    b: float = 3.0
    level: float = 0.0
    s0: float = 0.2
    sigma_u: float = 1.0
    t0: float = 0.6
    t1: float = 0.5
    rho2: float | None = None
    phi2: float | None = None
    heteroskedastic: bool = False
    points: int = GRID_POINTS
    draw: str = "observations"
    cluster_size: int = when_set(1)
    within: float = when_set(0.0)
    autocorrelation: float = when_set(0.0)
    declared: bool = when_set(True)
    decay: float = when_set(0.0)

    def __post_init__(self) -> None:
        check_whole("dgp.J", self.J, 0, infinite=True)
        check_whole("dgp.terms", self.terms, 3, 2000)
        check_whole("dgp.mu_terms", self.mu_terms, 0, infinite=True)
        # With fewer points the trapezoid rule no longer keeps the basis orthonormal.
        check_whole("dgp.points", self.points, self.terms + 2, MAX_GRID_POINTS)
        for name in ("m0", "m1", "m2", "a", "b", "level", "s0", "sigma_u"):
            check_number(f"dgp.{name}", getattr(self, name))
        check_number("dgp.decay", self.decay, 0, closed=True)
        check_number("dgp.phi2", self.phi2 or 0)
        for name in ("rho", "rho2", "t0", "t1"):
            check_number(f"dgp.{name}", getattr(self, name) or 0, -1, 1, closed=True)
        if self.t0**2 + self.t1**2 > 1:
            raise InputError(f"dgp.t0={self.t0} and dgp.t1={self.t1}: their squares must sum to at most 1")
        check_choice("dgp.heteroskedastic", self.heteroskedastic, [False, True])
        check_choice("dgp.draw", self.draw, ["observations", "moments"])
        if self.heteroskedastic and self.draw == "moments":
            raise InputError("dgp.draw=moments needs Gaussian data; drop it or dgp.heteroskedastic")
        self._dependence.check()
        if self.draw == "moments" and (self.cluster_size > 1 or self.autocorrelation):
            raise InputError("dgp.draw=moments needs independent rows; drop it or the dependence")

    @property
    def _dependence(self) -> Dependence:
        return Dependence(self.cluster_size, self.within, self.autocorrelation, self.declared)

    @property
    def max_n(self) -> int:
        return 10**15 if self.draw == "moments" else 10**8 // int(self.points)

    @cached_property
    def _model(self) -> _Model:
        p = int(self.terms)
        j = np.arange(1.0, p + 1)
        scales = 1 / (j * np.pi)
        rho = np.where(j <= self.J, self.rho * np.exp(-self.decay * (j - 1)), 0.0)
        phi = np.append(self.level, j**-self.a)
        mu = np.append(self.m0, self.m1 * j**-self.b * (j <= self.mu_terms) + self.m2 * (j == 2))
        if self.rho2 is not None:
            rho[1] = self.rho2
        if self.phi2 is not None:
            phi[2] = self.phi2
        z_loadings = np.zeros((2 * p + 2, p + 1))
        z_loadings[:p, 1:] = np.diag(scales * rho)
        z_loadings[p : 2 * p, 1:] = np.diag(scales * np.sqrt(1 - rho**2))
        z_loadings[-2, 0] = self.s0
        u_loadings = np.zeros(2 * p + 2)
        u_loadings[[p, -2, -1]] = self.t1, self.t0, math.sqrt(max(1 - self.t0**2 - self.t1**2, 0))
        grid = np.linspace(0, 1, int(self.points))
        angles = np.pi * np.outer(j, grid)
        cosines = np.vstack([np.ones_like(grid), np.sqrt(2) * np.cos(angles)])
        sines = np.sqrt(2) * np.sin(angles)
        return _Model(
            phi, mu, scales, rho * scales**2, z_loadings, self.sigma_u * u_loadings, grid, cosines, sines
        )

    @property
    def _identified(self) -> Array:
        """One for each basis function outside the operator's null space."""
        return np.append(0.0, self._model.singular_values != 0)

    def _shocks(self, n: int, rng: np.random.Generator) -> Array:
        size = len(self._model.u_loadings)
        if self.draw == "observations" or n <= size:
            return self._dependence.impose(rng.standard_normal((n, size)), rng)
        # Bartlett's factor of a Wishart matrix has the second moments of n rows, at a cost free of n.
        factor = np.triu(rng.standard_normal((size, size)), 1)
        np.fill_diagonal(factor, np.sqrt(rng.chisquare(n - np.arange(size))))
        return factor * math.sqrt(size / n)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        model = self._model
        shocks = self._shocks(n, rng)
        u = shocks @ model.u_loadings
        if self.heteroskedastic:
            u *= np.sqrt(0.5 + 0.5 * shocks[:, 2] ** 2) * rng.exponential(size=n) / np.sqrt(2)
        scores = shocks @ model.z_loadings
        sample = Sample(
            y=scores @ model.phi + u,
            z=scores @ model.cosines,
            w=shocks[:, : len(model.scales)] @ (model.scales[:, None] * model.sines),
            intercept=False,
            represents=None if len(shocks) == n else n,
        )
        return self._dependence.declare(sample)

    def truth(self) -> Truth:
        model = self._model
        return Truth(
            grid=model.grid,
            phi=model.phi @ model.cosines,
            phi_1=(model.phi * self._identified) @ model.cosines,
            functionals={"mu": model.mu @ model.cosines},
        )

    def limit_laws(self, n: int, alpha: float) -> dict[str, LimitLaw]:
        """The laws of <phihat - phi_1, mu> for Tikhonov's estimator, less any that are degenerate."""
        model, unidentified = self._model, 1 - self._identified
        v = model.u_loadings + model.z_loadings @ (model.phi * unidentified)
        a = model.z_loadings @ (model.mu * unidentified)
        sigma, mu, phi = model.singular_values, model.mu[1:], model.phi[1:]
        response = model.scales * sigma / (alpha + sigma**2) / math.sqrt(n)
        gaussian = LimitLaw(sd=float(np.linalg.norm(v) * np.linalg.norm(response * mu)))
        chi_square = LimitLaw.inner_product(
            model.scales[sigma == 0] ** 2 / (n * alpha), math.sqrt(v @ v), math.sqrt(a @ a), float(v @ a)
        )
        first_order = LimitLaw(
            sd=float(np.linalg.norm(np.outer(response * mu, v) + np.outer(response * phi, a))),
            shift=float(-np.sum((sigma != 0) * alpha / (alpha + sigma**2) * phi * mu)),
        )
        laws = {"gaussian": gaussian, "chi_square": chi_square}
        if gaussian.std:
            laws["expansion"] = first_order + chi_square
        if gaussian.std and chi_square.std:
            laws["mixture"] = gaussian + chi_square
        laws["printed"] = chi_square.with_mean(float((v @ a) * np.sum(model.scales**2) / (n * alpha)))
        return {name: law for name, law in laws.items() if law.std}

    def theory(self, settings: Mapping[str, Any], alpha: float | None) -> Theory:
        applies = settings["estimator"] == "tikhonov" and settings["operator"] == "covariance"
        gaussian_and_independent = not (self.heteroskedastic or self.within or self.autocorrelation)
        if alpha is None or not (applies and gaussian_and_independent) or settings["operator.standardise"]:
            return Theory()
        return Theory(laws={"mu": self.limit_laws(settings["n"], alpha)})
