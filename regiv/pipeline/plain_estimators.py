"""A plain function, or a scikit-learn regressor, as an estimator."""

import re
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from regiv.core.adapters import Adapter, FunctionAdapter, is_function
from regiv.core.grids import Array, quadrature_weights
from regiv.core.sample import Sample, as_columns
from regiv.core.validation import InputError
from regiv.inference.estimands import coefficient_name
from regiv.inference.estimate import Estimate, Request
from regiv.pipeline.slopes import slopes_only


class FunctionEstimator(FunctionAdapter):
    group, arguments = "estimator", ("sample", "request")
    options = ("estimates_phi_1", "methods", "obeys")

    def fit(self, sample: Sample, request: Request) -> Any:
        return self.func(sample, request, **self.settings)


def _is_from_scikit_learn(part: object) -> bool:
    """Or follows its conventions. Ordinary parts are judged without importing it."""
    return hasattr(part, "get_params") and hasattr(part, "fit") and not isinstance(part, type)


def _is_a_regressor(part: object) -> bool:
    if not (_is_from_scikit_learn(part) and hasattr(part, "predict")):
        return False
    # A user's own estimator may derive from scikit-learn's base class for the sake of its parameters.
    return "request" not in getattr(getattr(part.fit, "__code__", None), "co_varnames", ())[:3]  # type: ignore[attr-defined]


def _label(regressor: Any) -> str:
    """Its class, and the parameters that differ from their defaults."""
    import sklearn

    if hasattr(regressor, "steps"):
        return " + ".join(_label(step) for _, step in regressor.steps if _is_from_scikit_learn(step))
    with sklearn.config_context(print_changed_only=True):
        text = " ".join(repr(regressor).split())
    return re.sub(r"<function (\S+) at 0x\w+>", r"\1", text).removesuffix("()")


class RegressorEstimator(Adapter):
    """A fresh clone regresses y on z and any controls. It makes no use of the instruments."""

    def __init__(self, regressor: Any) -> None:
        from sklearn.base import clone

        self.func = clone(regressor)
        # Those of a pipeline's steps have names of their own, such as ridge__alpha.
        self.settings = {
            name: type(value).__name__ if _is_from_scikit_learn(value) else value
            for name, value in self.func.get_params().items()
            if name not in ("steps", "estimators", "transformers", "transformer_list")
            and not name.endswith(("__steps", "__estimators", "__transformers", "__transformer_list"))
        }

    @property
    def origin(self) -> type:
        return type(self.func)

    @property
    def label(self) -> str:
        return _label(self.func)

    def replace(self, settings: Mapping[str, Any]) -> Self:
        return type(self)(type(self)(self.func).func.set_params(**settings))

    def fit(self, sample: Sample, request: Request) -> Estimate | Array:
        from sklearn.base import clone

        z, regressor = as_columns(sample.z), clone(self.func)
        controls = np.empty((len(z), 0)) if sample.controls is None else as_columns(sample.controls)
        weights = {}
        if sample.relative_weights is not None:
            last_step = f"{regressor.steps[-1][0]}__" if hasattr(regressor, "steps") else ""
            weights = {f"{last_step}sample_weight": sample.relative_weights}
        regressor.fit(np.hstack([z, controls]), sample.y, **weights)

        def predict(points: Array) -> Array:
            at_their_means = np.tile(sample.mean(controls), (len(points), 1))
            return np.ravel(regressor.predict(np.hstack([as_columns(points), at_their_means])))

        if len(request.grid) and not request.model_of(sample).has_coefficients:
            return predict(request.grid)
        centre = sample.mean(z)
        (level,), steps = predict(centre[None]), z.std(axis=0) + (np.ptp(z, axis=0) == 0)
        slopes = (predict(centre + np.diag(steps)) - level) / steps
        if not np.allclose(predict(z), level + (z - centre) @ slopes, rtol=0, atol=1e-4 * sample.y.std()):
            raise InputError(
                f"{self.label} is not linear in z, so it has no coefficients to compare with the truth; to "
                "score its predictions, give the Truth a grid of shape (points, regressors) and phi there"
            )
        if len(request.grid):
            curve: Array = slopes / quadrature_weights(request.grid, sample.quadrature)
            return curve
        named = {coefficient_name(position): slope for position, slope in enumerate(slopes)}
        return slopes_only(Estimate(functionals=named), sample, request)


def as_estimator(part: Any) -> Any:
    """Anything else is left as it is."""
    if _is_a_regressor(part):
        return RegressorEstimator(part)
    return FunctionEstimator(part) if is_function(part) else part
