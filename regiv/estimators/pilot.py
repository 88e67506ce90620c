"""The fit that an honest band measures noise and roughness by, whatever estimator the band is for."""

import functools

import numpy as np

from regiv.core.grids import Array
from regiv.core.sample import Sample
from regiv.estimators.filters import Tikhonov
from regiv.estimators.guided.posterior import GuidedFit
from regiv.estimators.operators.conditional import EVENNESS, Conditional
from regiv.estimators.operators.controls import Collinear
from regiv.estimators.operators.two_stage.vector_regressors import SmoothCurveFeatures
from regiv.estimators.tuning.auto import Auto
from regiv.inference.fitted import Fitted, Pilot
from regiv.inference.problem import Problem


class LinearFit(Fitted):
    """Of features that have nothing to penalise."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, np.zeros(len(problem.s)))

    @property
    def pilot(self) -> Pilot:
        return Pilot(self, 0.0)


def _has_every_slope(problem: Problem) -> bool:
    """No bound on roughness makes up for one that the instruments leave open."""
    slopes = problem.features.slopes
    return slopes.free == len(slopes.strength)


def pilot_of(problem: Problem) -> Pilot | None:
    """For scalar regressors: the guided fit."""
    if not _has_every_slope(problem):
        return None
    return (GuidedFit(problem) if len(problem.V) else LinearFit(problem)).pilot


def _pilot_for_curves(problem: Problem) -> Pilot | None:
    """Tikhonov's fit. Its roughness, doubled since it is shrunken, is no more than a value to try."""
    if not _has_every_slope(problem):
        return None
    gain: Array = np.zeros(len(problem.s))
    if problem.rank:
        gain = Tikhonov().gain(problem.eigenvalues, Auto().choose(problem, Tikhonov()).alpha)
    fitted = Fitted(problem, gain, functools.partial(problem.corrected_residuals, gain=gain))
    roughness = np.linalg.norm(np.linalg.solve(problem.features.roughness_axes, fitted.coefficients))
    return Pilot(fitted, 2 * float(roughness))


def standard_pilot(sample: Sample, grid: Array, of_curves: bool) -> Pilot | None:
    """For a fit on any other features."""
    try:
        if of_curves:
            return _pilot_for_curves(Problem(SmoothCurveFeatures(sample, grid)))
        return pilot_of(Problem(Conditional(evenness=EVENNESS).features(sample, grid)))
    except Collinear:
        # The fit's own features have already refused collinear controls.
        return None
