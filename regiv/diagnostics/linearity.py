"""The test that phi is a line."""

from regiv.diagnostics.score_test import Test, score_test
from regiv.inference.problem import Problem

# Curvature is sought along so many of the directions that the instruments see best.
_DIRECTIONS = 3


def linearity(flexible: Problem) -> Test:
    """The residuals of a line against those functions of the instruments that best predict curvature."""
    if not flexible.has_every_slope:
        return Test()
    count, sample = min(flexible.rank, _DIRECTIONS), flexible.features.sample
    return score_test(sample, (rows.y[:, None] * rows.b[:, :count] for rows in flexible.rows()))
