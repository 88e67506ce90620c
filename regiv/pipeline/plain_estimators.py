"""A plain function, or a scikit-learn regressor, as an estimator."""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from regiv.core.adapters import Adapter, FunctionAdapter, is_function
from regiv.core.grids import Array, quadrature_weights
from regiv.core.rounding import varies
from regiv.core.sample import Sample, as_columns
from regiv.core.validation import InputError
from regiv.inference.estimands import coefficient_name
from regiv.inference.estimate import Estimate, Request
from regiv.pipeline.slopes import slopes_only

_ROUNDING = 1e-13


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
    """A fresh clone regresses y on z and any controls. It gets instruments only if its `fit` names them."""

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

    def label_apart_from(self, settings: Mapping[str, Any]) -> str:
        changed = self.replace(settings).func
        owners, defaults = changed.get_params() | {"": changed}, {}
        for key, value in settings.items():
            owner, _, name = key.rpartition("__")
            parameter = inspect.signature(type(owners[owner])).parameters.get(name)
            if parameter and parameter.default is not parameter.empty and not _is_from_scikit_learn(value):
                defaults[key] = parameter.default
        return _label(changed.set_params(**defaults))

    def fit(self, sample: Sample, request: Request) -> Estimate:
        from sklearn.base import clone

        z, regressor = as_columns(sample.z), clone(self.func)
        controls = np.empty((len(z), 0)) if sample.controls is None else as_columns(sample.controls)
        weights = (
            {} if sample.relative_weights is None else {_weights_name(regressor): sample.relative_weights}
        )
        if "instruments" in inspect.signature(regressor.fit).parameters and not sample.exogenous:
            weights["instruments"] = np.hstack([as_columns(sample.instruments), controls])
        regressor.fit(np.hstack([z, controls]), sample.y, **weights)

        def predict(points: Array) -> Array:
            at_their_means = np.tile(sample.mean(controls), (len(points), 1))
            return np.ravel(regressor.predict(np.hstack([as_columns(points), at_their_means])))

        alpha = _chosen_alpha(regressor)
        if len(request.grid) and not request.model_of(sample).has_coefficients:
            return Estimate(predict(request.grid), alpha)
        slopes = self._slopes(predict, z)
        if len(request.grid):
            return Estimate(slopes / quadrature_weights(request.grid, sample.quadrature), alpha)
        named = {coefficient_name(position): slope for position, slope in enumerate(slopes)}
        return slopes_only(Estimate(alpha=alpha, functionals=named), sample, request)

    def _slopes(self, predict: Callable[[Array], Array], z: Array) -> Array:
        """From its predictions, so that a pipeline's are in the units of z."""
        is_constant, centre, fitted = ~varies(z), z.mean(axis=0), predict(z)
        steps = np.where(is_constant, 1, z.std(axis=0))
        level, *moved = predict(np.vstack([centre, centre + np.diag(steps)]))
        changes = np.array(moved) - level
        # The lasso's zeros must stay exact.
        slopes: Array = np.where(np.abs(changes) > _ROUNDING * np.abs(fitted).max(), changes / steps, 0)
        if not np.allclose(fitted, level + (z - centre) @ slopes, rtol=1e-6, atol=1e-4 * fitted.std()):
            raise InputError(
                f"{self.label} is not linear in z, so it has no coefficients to compare with the truth; to "
                "score its predictions, give the Truth a grid of shape (points, regressors) and phi there"
            )
        # A column of ones takes the regressor's own intercept.
        for column in np.flatnonzero(is_constant & (centre != 0))[:1]:
            slopes[column] += (level - centre @ slopes) / centre[column]
        return slopes


def _weights_name(regressor: Any) -> str:
    """A search hands weights on under the same name, and a pipeline under its last step's."""
    if hasattr(regressor, "steps"):
        return f"{regressor.steps[-1][0]}__{_weights_name(regressor.steps[-1][1])}"
    is_a_search = hasattr(regressor, "refit") and hasattr(regressor, "estimator")
    return _weights_name(regressor.estimator) if is_a_search else "sample_weight"


def _chosen_alpha(regressor: Any) -> float:
    """The penalty of a class such as RidgeCV."""
    last = regressor.steps[-1][1] if hasattr(regressor, "steps") else regressor
    return float(getattr(last, "alpha_", math.nan)) if type(last).__name__.endswith("CV") else math.nan


def as_estimator(part: Any) -> Any:
    """Anything else is left as it is."""
    if _is_a_regressor(part):
        return RegressorEstimator(part)
    return FunctionEstimator(part) if is_function(part) else part
