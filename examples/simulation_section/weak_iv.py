"""A linear model with several weak instruments, two estimators for it, and a table of one's own."""

from dataclasses import dataclass

import numpy as np
from scipy import special

import regiv


@dataclass(frozen=True)
class WeakInstruments:
    """Y = beta Z + U and Z = W'pi + V, with corr(U, V) = rho and n pi'pi = concentration."""

    concentration: float
    beta: float
    instruments: int = 5
    rho: float = 0.7

    def sample(self, n, rng):
        w, (v, e) = rng.standard_normal((n, self.instruments)), rng.standard_normal((2, n))
        z = np.sqrt(self.concentration / n / self.instruments) * w.sum(axis=1) + v
        return regiv.Sample(y=self.beta * z + self.rho * v + np.sqrt(1 - self.rho**2) * e, z=z, w=w)

    def truth(self):
        return regiv.Truth(functionals={"beta": self.beta})


@dataclass(frozen=True)
class LIML:
    """Limited-information maximum likelihood, or with `fuller` = 1 Fuller's version, which has moments.

    test: "wald" for its t-test of beta = 0, or "anderson_rubin".
    """

    fuller: float = 0.0
    test: str = "wald"

    def fit(self, sample, request):
        x, w = np.column_stack([sample.y, sample.z]), sample.w
        x, w, (n, k) = x - x.mean(axis=0), w - w.mean(axis=0), w.shape
        total = x.T @ x
        left = total - x.T @ w @ np.linalg.solve(w.T @ w, w.T @ x)
        kappa = np.linalg.eigvals(np.linalg.solve(left, total)).real.min() - self.fuller / (n - k - 1)
        moments = total - kappa * left
        beta = moments[0, 1] / moments[1, 1]
        se = np.sqrt(np.mean((x[:, 0] - beta * x[:, 1]) ** 2) / moments[1, 1])
        reach = special.ndtri(0.5 + request.level / 2) * se
        f = (total[0, 0] / left[0, 0] - 1) * (n - k - 1) / k
        p_values = {
            "wald": 2 * special.ndtr(-abs(beta / se)),
            "anderson_rubin": special.fdtrc(k, n - k - 1, f),
        }
        return regiv.Estimate(
            functionals={"beta": beta},
            intervals={"beta": regiv.Interval(beta - reach, beta + reach, se)},
            p_values={self.test: p_values[self.test]},
        )


@dataclass(frozen=True)
class LargeErrors:
    """How often each estimator misses by more than `distance`."""

    distance: float = 0.5

    def make(self, results):
        rows = results.replications()
        rows["far"] = 100.0 * ((rows["beta"] - rows["dgp.beta"]).abs() > self.distance)
        shares = rows.pivot_table("far", "dgp.concentration", "estimator", sort=False).reset_index()
        caption = regiv.Label(rf"Percent of samples with $|\hat\beta - \beta| > {self.distance}$.")
        labels = {"dgp.concentration": r"$\mu^2$", "linear_iv": "2SLS", "liml": "LIML", "fuller": "Fuller"}
        return regiv.Table.from_frame(shares, caption, digits=1, labels=labels)
