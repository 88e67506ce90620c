"""The pilot fit by which an honest band measures noise and roughness, whatever estimator the band is for."""

import functools

import numpy as np

from regiv.core.grids import Array
from regiv.core.model import FEW_REGRESSORS
from regiv.core.stacking import in_a_column, per_sample
from regiv.estimators.batch import Batch
from regiv.estimators.filters import Tikhonov
from regiv.estimators.guided.estimator import Guided
from regiv.estimators.linear_iv import LinearFit, LinearOperator
from regiv.estimators.operators.controls import Collinear
from regiv.estimators.operators.two_stage.vector_regressors import SmoothCurveFeatures
from regiv.estimators.tuning.auto import Auto
from regiv.inference.fitted import Fitted, Pilot, Roughness
from regiv.inference.problem import Problem

# Through fewer, any coefficients lie on a line.
_FEWEST_POINTS_ON_A_CURVE = 3


def _pilot_for_curves(problem: Problem) -> Pilot | None:
    """Tikhonov's fit. Its roughness, doubled since it is shrunken, is no more than a value to try."""
    if not problem.has_every_slope:
        return None
    gain: Array = np.zeros_like(problem.s)
    if problem.rank:
        gain = Tikhonov().gain(problem.eigenvalues, in_a_column(Auto().choose(problem, Tikhonov()).alpha))
    fitted = Fitted(problem, gain, functools.partial(problem.corrected_residuals, gain=gain))
    in_the_unit_ball = np.linalg.solve(problem.features.roughness_axes, fitted.coefficients[..., None])
    roughness = per_sample(np.linalg.norm(in_the_unit_ball[..., 0], axis=-1))
    return Pilot(fitted, functools.partial(Roughness, 2 * roughness))


def standard_pilot(batch: Batch, grid: Array, of_curves: bool) -> Pilot | None:
    """The guided fit, unless z is a curve."""

    def make() -> Pilot | None:
        try:
            if of_curves and len(grid) < _FEWEST_POINTS_ON_A_CURVE:
                problem = batch.problem(LinearOperator(has_coefficients=True, textbook=False), grid)
                return LinearFit(problem).pilot if problem.has_every_slope else None
            if of_curves:
                return _pilot_for_curves(Problem(SmoothCurveFeatures(batch.sample, grid)))
            if batch.sample.regressor_count > FEW_REGRESSORS:
                return None
            return Guided().solution(batch, grid).pilot
        except Collinear:
            # The fit's own features have already refused collinear controls.
            return None

    return batch.cache.get(("pilot", of_curves, grid.tobytes()), make)
