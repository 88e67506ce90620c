"""The model, the estimator and the operator that suit the data, where a specification names none."""

import dataclasses

import numpy as np

from regiv.core.features import Operator
from regiv.core.grids import Array
from regiv.core.model import FEW_REGRESSORS, MOST_NONPARAMETRIC_REGRESSORS, Model, usual_model
from regiv.core.rounding import varies
from regiv.core.sample import Sample, as_columns
from regiv.core.stacking import is_built_in
from regiv.core.validation import InputError, NoBuiltInEstimator
from regiv.estimators.filters import Filter, Tikhonov
from regiv.estimators.guided.estimator import Guided
from regiv.estimators.linear_iv import LinearIV
from regiv.estimators.operators.conditional import Conditional
from regiv.estimators.operators.covariance import Covariance
from regiv.estimators.operators.two_stage.instruments import MAX_INSTRUMENTS
from regiv.estimators.operators.two_stage.vector_regressors import MAX_COEFFICIENTS
from regiv.estimators.tuning.auto import Auto
from regiv.pipeline.plain_estimators import RegressorEstimator
from regiv.pipeline.specification import Specification

_ROWS_A_COEFFICIENT = 10
# This many columns are separate regressors in any case; more may be a curve.
SURELY_FEW = 7
_NEIGHBOURS_ON_A_CURVE = 0.7


def model_of(
    specification: Specification, regressors: int, grid: Array | None = None, instruments: int = 0
) -> Model:
    """As far as the settings, the counts of columns and a design's grid tell.

    Only the data tell linear from functional.
    """
    takes_curves = getattr(specification.operator, "takes_curves", None)
    if specification.model is None:
        if grid is not None and grid.ndim == 2:
            return Model.NONPARAMETRIC
        is_left_to_us = specification.operator is None and isinstance(specification.estimator, Filter | None)
        is_for_slopes = regressors <= FEW_REGRESSORS and (grid is None or not len(grid))
        if is_left_to_us and is_for_slopes and instruments > MAX_INSTRUMENTS:
            return Model.LINEAR
        return Model.FUNCTIONAL if takes_curves else usual_model(regressors)
    model = Model(specification.model)
    if takes_curves not in (None, model.has_coefficients) and not hasattr(specification.estimator, "fit"):
        operator = type(specification.operator).__name__.lower()
        raise InputError(f"operator={operator} does not estimate model={model}; leave one of them out")
    return model


def default_operator(model: Model) -> Operator:
    return Covariance() if model.has_coefficients else Conditional()


def check_regressors(specification: Specification, model: Model, regressors: int) -> None:
    estimator = specification.estimator
    if isinstance(estimator, RegressorEstimator) and not regressors:
        raise InputError(f"the sample has no z for {estimator.label} to regress y on")
    if not (estimator is None or isinstance(estimator, Filter) or is_built_in(estimator)):
        return
    if not regressors:
        raise NoBuiltInEstimator("the sample has no z, so it needs an estimator= of your own")
    operator = specification.operator
    has_own_features = isinstance(estimator, LinearIV) or not (operator is None or is_built_in(operator))
    if not (model.has_coefficients or regressors <= MOST_NONPARAMETRIC_REGRESSORS or has_own_features):
        raise NoBuiltInEstimator(
            f"model={model} takes up to ten regressors, but z has {regressors:,}; others can be controls. "
            "For more, use estimator=linear_iv or one of your own"
        )


def with_defaults(specification: Specification, sample: Sample, grid: Array) -> Specification:
    """With a model and an estimator. A tuning rule or an operator alone asks for Tikhonov's filter."""
    instruments, estimator = as_columns(sample.instruments).shape[1], specification.estimator
    model = model_of(specification, sample.regressor_count, grid, instruments)
    check_regressors(specification, model, sample.regressor_count)
    operator, tuning = specification.operator, specification.tuning
    if estimator is None and tuning is None and operator is None:
        may_be_linear = specification.model is None and specification.roughness is None
        if model is Model.FUNCTIONAL and may_be_linear and _are_separate_regressors(sample):
            model = Model.LINEAR
        if model is Model.NONPARAMETRIC:
            estimator = Guided()
        elif model is Model.LINEAR and slopes_are_identified(sample):
            estimator = LinearIV(robust=True)
        elif model is Model.LINEAR:
            # The solution of least norm should not depend on the columns' units.
            operator = Covariance(standardise=True)
    estimator = Tikhonov() if estimator is None else estimator
    if isinstance(estimator, Filter):
        operator, tuning = operator or default_operator(model), tuning or Auto()
    return dataclasses.replace(
        specification, model=model, estimator=estimator, operator=operator, tuning=tuning
    )


def _correlations(sample: Sample) -> Array:
    """Defaults are judged by these and by counts alone, so that the units of the columns do not matter."""
    return np.atleast_2d(np.corrcoef(sample.z.T))


def _are_separate_regressors(sample: Sample) -> bool:
    n, count = len(sample.y), sample.regressor_count
    if not varies(sample.z).all():
        return False
    if count <= SURELY_FEW:
        return True
    if count > min(MAX_COEFFICIENTS, n / _ROWS_A_COEFFICIENT):
        return False
    return bool(np.median(np.abs(_correlations(sample).diagonal(1))) <= _NEIGHBOURS_ON_A_CURVE)


def slopes_are_identified(sample: Sample) -> bool:
    count = sample.regressor_count
    if count > min(as_columns(sample.instruments).shape[1], MAX_COEFFICIENTS):
        return False
    return bool(varies(sample.z).all() and np.linalg.eigvalsh(_correlations(sample))[0] >= 1e-10)
