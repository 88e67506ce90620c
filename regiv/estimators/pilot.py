"""The fit that an honest band measures noise and roughness by, whatever estimator the band is for."""

import numpy as np

from regiv.core.data import Sample
from regiv.core.grids import Array
from regiv.estimators.operators.columns import Collinear
from regiv.estimators.operators.conditional import EVENNESS, Conditional
from regiv.estimators.operators.vector import SmoothCurveFeatures
from regiv.estimators.posterior import GuidedFit
from regiv.inference.fitted import Fitted, Pilot
from regiv.inference.problem import Problem


class LinearFit(Fitted):
    """Of features that have nothing to penalise."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, np.zeros(len(problem.s)))

    @property
    def pilot(self) -> Pilot:
        return Pilot(self, 0.0)


def pilot_of(problem: Problem) -> Pilot | None:
    """None where the instruments leave a slope open, since no bound on roughness can close it."""
    slopes = problem.features.slopes
    if slopes.free < len(slopes.strength):
        return None
    return (GuidedFit(problem) if len(problem.V) else LinearFit(problem)).pilot


def standard_pilot(sample: Sample, grid: Array, of_curves: bool) -> Pilot | None:
    """For a fit on any other features."""
    try:
        features = (
            SmoothCurveFeatures(sample, grid)
            if of_curves
            else Conditional(evenness=EVENNESS).features(sample, grid)
        )
    except Collinear:
        return None
    return pilot_of(Problem(features))
