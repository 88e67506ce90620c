"""How far apart two functions of a Lipschitz class can be while the instrument cannot tell them apart.

Functions on [0, 1] are piecewise linear, with values t on equally spaced knots, and `operator @ t` is K phi.
The class is sup|phi| + Lipschitz constant <= C, so a difference of two members has norm at most 2C.
"""

from collections.abc import Iterator

import numpy as np
import scipy

from regiv.core.grids import Array

# Odd, so that the extremal functions of symmetric designs have a knot at their kink.
KNOTS = 21


def hats(points: Array) -> Array:
    """The piecewise linear basis at points of [0, 1], a column a knot."""
    basis: Array = np.maximum(1 - np.abs(points[:, None] * (KNOTS - 1) - np.arange(KNOTS)), 0)
    return basis


def diameter_bound(operator: Array, radius: float, lipschitz: float) -> float:
    """The largest epsilon whose `diameter_statistic` is at most radius**2."""
    slope = min(_peak_at_each_knot(operator, radius=radius), default=np.inf)
    return 2 * lipschitz / (1 + max(slope, 0.0))


def diameter_statistic(operator: Array, epsilon: float, lipschitz: float) -> float:
    """The least ||K phi||^2 over phi with sup|phi| = 1 and norm at most 2C / epsilon."""
    return min(_peak_at_each_knot(operator, slope=2 * lipschitz / epsilon - 1), default=np.inf) ** 2


def _peak_at_each_knot(
    operator: Array, *, slope: float | None = None, radius: float | None = None
) -> Iterator[float]:
    """Given one of (slope, radius), the least value of the other, for each knot where that is feasible.

    sup|phi| = 1 is not convex, but pinning the peak to one knot leaves a cone program in x = (t, unknown):
    |t| <= 1, |t'| <= slope, ||operator @ t|| <= radius, and t = 1 at the knot.
    """
    import clarabel

    unknown = np.eye(KNOTS + 1)[-1]
    values = np.eye(KNOTS + 1)[:-1]
    slopes = np.diff(values, axis=0) * (KNOTS - 1)
    slope_row, radius_row = (unknown, 0 * unknown) if slope is None else (0 * unknown, unknown)
    inequalities = np.vstack([values, -values, slopes - slope_row, -slopes - slope_row])
    cone = np.vstack([-radius_row, operator @ values])
    limits = np.concatenate(
        [np.ones(1 + 2 * KNOTS), np.full(2 * len(slopes), slope or 0.0), [radius or 0.0], 0 * cone[1:, 0]]
    )
    # A ball of radius zero has no interior, which the solver needs; it is a set of equalities.
    ball = clarabel.ZeroConeT if radius == 0 else clarabel.SecondOrderConeT
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(len(inequalities)), ball(len(cone))]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    no_curvature = scipy.sparse.csc_matrix((KNOTS + 1, KNOTS + 1))
    for peak in values:
        constraints = scipy.sparse.csc_matrix(np.vstack([peak, inequalities, cone]))
        solution = clarabel.DefaultSolver(no_curvature, unknown, constraints, limits, cones, settings).solve()
        status = str(solution.status)
        if status in ("Solved", "AlmostSolved"):
            yield float(solution.x[-1])
        elif "PrimalInfeasible" not in status:
            raise ArithmeticError(f"the cone program for the identified set ended with status {status}")
