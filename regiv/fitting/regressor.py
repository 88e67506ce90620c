"""`regiv.fit` behind scikit-learn's interface. It imports scikit-learn only when that calls on it."""

import dataclasses
from typing import Any, Self

import numpy as np

from regiv.core.grids import Array
from regiv.core.validation import InputError, suggest
from regiv.fitting.fit import fit
from regiv.pipeline.specification import DEFAULTS, OF_A_FIT

_DEFAULTS = {name: DEFAULTS[name] for name in OF_A_FIT} | dict.fromkeys(("lags", "grid", "quadrature"))


class Regressor:
    """An instrumental-variable regression for scikit-learn's pipelines, `clone` and cross-validation.

    settings: those of `regiv.fit` that name no column, such as `model`, `estimator` or `shape`.
    After `fit`, `fit_` is the `Fit`.
    """

    def __init__(self, **settings: Any) -> None:
        vars(self).update(_DEFAULTS)
        self.set_params(**settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _DEFAULTS}

    def set_params(self, **settings: Any) -> Self:
        """`estimator__components` is a setting of the object that `estimator` holds."""
        for key, value in sorted(settings.items()):
            name, _, own = key.partition("__")
            if name in ("controls", "cluster", "absorb", "time"):
                raise InputError(f"regiv.Regressor takes no {name}; regiv.fit does")
            if name not in _DEFAULTS:
                raise InputError(f"{name} is not a setting of regiv.Regressor; {suggest(name, _DEFAULTS)}")
            if own and not hasattr(getattr(self, name), own):
                raise InputError(f"{key}: give {name} as an object that has the setting {own}")
            setattr(self, name, dataclasses.replace(getattr(self, name), **{own: value}) if own else value)
        return self

    def fit(self, X: Any, y: Any, instruments: Any = None, sample_weight: Any = None) -> Self:
        """Every column of `X` is endogenous unless it is among the `instruments`; without those, none is."""
        self.fit_ = fit(y, X, instruments, weights=sample_weight, **self.get_params())
        self.n_features_in_ = self.fit_.variables.sample.regressor_count
        return self

    def predict(self, X: Any) -> Array:
        """phi at these rows. Beyond the data it goes on along a line, if the fit ends in one."""
        if not self.__sklearn_is_fitted__():
            raise InputError("this Regressor is not fitted yet; call fit first")
        return self.fit_.predict(X, extrapolate=True)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R^2. Where X is endogenous, the true phi does not have the largest, so do not tune by it."""
        y = np.ravel(y).astype(float)
        errors, deviations = y - self.predict(X), y - np.average(y, weights=sample_weight)
        return float(
            1
            - np.average(errors**2, weights=sample_weight) / np.average(deviations**2, weights=sample_weight)
        )

    def __repr__(self) -> str:
        changed = (f"{name}={own!r}" for name, own in self.get_params().items() if own is not _DEFAULTS[name])
        return f"Regressor({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())

    def get_metadata_routing(self) -> Any:
        """Under scikit-learn's metadata routing, it takes instruments and weights without being told to."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=self)
        request.fit.add_request(param="instruments", alias=True)
        for method in (request.fit, request.score):
            method.add_request(param="sample_weight", alias=True)
        return request
