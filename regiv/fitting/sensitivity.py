"""How a fit's intervals and its band depend on the bound on roughness."""

import dataclasses
import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from regiv.inference.bands.honest import Honest
from regiv.inference.estimands import Estimand, between_the_knots_too
from regiv.inference.estimate import Band, Request
from regiv.inference.fitted import Fitted

COLUMNS = ["name", "roughness", "lower", "upper", "width", "includes_zero_from"]
BAND = "uniform band"
# Of the roughness that the regression shows.
_MULTIPLES = (0, 0.1, 0.3, 1, 3, 10, 30, 100)
_DRAWN_MULTIPLES = (0.3, 1, 3)
_LARGEST_MULTIPLE = 1e6


def rounded(value: float) -> float:
    return float(f"{value:.2g}")


class Sensitivity:
    """`shown` is the roughness that the regression shows, and `effects` are single values, by name."""

    def __init__(
        self, fitted: Fitted, request: Request, shown: float, effects: Mapping[str, Estimand]
    ) -> None:
        self._fitted, self._request, self._effects, self.shown = fitted, request, effects, rounded(shown)
        self.bounds = [rounded(multiple * self.shown) for multiple in _MULTIPLES]
        self.drawn = [rounded(multiple * self.shown) for multiple in _DRAWN_MULTIPLES]

    def _within(self, roughness: float) -> Request:
        return dataclasses.replace(self._request, roughness=roughness)

    def band(self, roughness: float) -> Band:
        curve = Estimand(between_the_knots_too, self._request.grid, None)(self._fitted)
        return Honest().bands(self._fitted, curve, self._within(roughness)).uniform

    def _interval(self, name: str, roughness: float) -> tuple[float, float]:
        found = Honest().intervals(self._fitted, self._effects[name](self._fitted), self._within(roughness))
        return float(found.lower[0]), float(found.upper[0])

    def _includes_zero_from(self, name: str) -> float:
        """The bound beyond which the interval does, to about three figures.

        A bound that is far too small for the data can give a wider interval than a larger one, since the
        interval still reaches to the estimate. So the search is from the largest bound down.
        """

        # It takes this object as an argument, since scipy's cycles would keep a closure's in memory.
        def distance(roughness: float, own: Sensitivity) -> float:
            lower, upper = own._interval(name, roughness)
            return max(lower, -upper, -1e300)

        including = math.inf
        for bound in [_LARGEST_MULTIPLE * self.shown, *reversed(self.bounds)]:
            if distance(bound, self) > 0:
                if including < math.inf:
                    return float(
                        scipy.optimize.brentq(distance, bound, including, (self,), xtol=1e-300, rtol=1e-3)
                    )
                break
            including = bound
        return including

    @cached_property
    def frame(self) -> pd.DataFrame:
        rows = []
        for name in self._effects:
            first = self._includes_zero_from(name)
            for bound in self.bounds:
                lower, upper = self._interval(name, bound)
                rows.append((name, bound, lower, upper, upper - lower, first))
        for bound in self.bounds:
            band = self.band(bound)
            rows.append(
                (BAND, bound, math.nan, math.nan, float(np.median(band.upper - band.lower)), math.nan)
            )
        return pd.DataFrame(rows, columns=COLUMNS)
