"""What a fit's summary says of its bands and intervals: what they assume, and why any is unbounded."""

import math

import numpy as np

from regiv.diagnostics.baselines import TSLS
from regiv.estimators.operators.two_stage.vector_regressors import MAX_COEFFICIENTS
from regiv.fitting.effects import Kind
from regiv.fitting.estimates import Estimates
from regiv.inference.bands.honest import Assumption

_WITHOUT_A_BAND = (Assumption.NOTHING, Assumption.REGRESSION, Assumption.LACK_OF_FIT)
_DOUBLY_ROBUST = " That of an average derivative is widened to contain a doubly robust interval too."


def what_is_bounded(fit: Estimates) -> str:
    """For a fit whose curve is not."""
    if fit.model.has_coefficients:
        return ""
    bounded = {effect.kind for effect in fit.own_effects if effect.is_bounded}
    if Kind.AVERAGE_DERIVATIVE in bounded:
        return "The data bound the average derivative of phi, but not its shape."
    lines = [*(fit.linear_iv or ()), *fit.linear_effects.get(TSLS, ())]
    if any(effect.kind is not Kind.CONTROL and effect.is_bounded for effect in lines):
        return (
            "The data bound the slope of phi if it is a line, and nothing of phi without such an assumption."
        )
    return ""


def what_bounds_rest_on(fit: Estimates) -> str:
    """One sentence, for the summary and for a paper's table."""
    match fit.assumption:
        case Assumption.GIVEN:
            return (
                "The intervals cover any curve whose second derivative has a root mean square of at most "
                f"{fit.specification.roughness:.4g}."
            )
        case Assumption.INSTRUMENT | Assumption.LACK_OF_FIT:
            allowed = "the data allow" if fit.problem.features.exogenous else "the instrument allows"
            return (
                f"The intervals assume that the finer features of the curve are no larger than {allowed} "
                "its coarse ones to be."
            )
        case Assumption.REGRESSION if fit.under_bounds:
            widened = "" if fit.problem.features.exogenous else _DOUBLY_ROBUST
            return (
                "The intervals assume that the curve is no rougher than a regression shows: that its second "
                f"derivative has a root mean square of at most {fit.under_bounds.shown:g}.{widened}"
            )
    return ""


def _without_a_band(fit: Estimates, shown: float) -> str:
    sample = fit.variables.sample
    if fit.assumption is Assumption.LACK_OF_FIT:
        return (
            "The residuals have structure that is too fine for this curve, so there is no band. The cause "
            "may be a jump, cycles or a steep end, for which raise estimator.knots and estimator.resolution "
            "or transform z; or rows that share a shock, for which give cluster=."
        )
    if not fit.model.has_coefficients:
        reason = "The instrument does not bound the curvature of phi, so there is no band."
    elif sample.regressor_count <= min(MAX_COEFFICIENTS, sample.n / 2):
        method = "least squares" if sample.exogenous else "two-stage least squares"
        reason = f"This estimator has no band by default; estimator=linear_iv gives {method} with intervals."
    else:
        reason = "No bound on the roughness of phi is inferred for this model, so there is no band."
    remedy = "To assume one, give roughness=M, a bound on the root mean square of phi'' over the data's range"
    return f"{reason} {remedy}; try roughness={shown:g}." if shown else reason


def bands(fit: Estimates) -> str:
    if fit.is_linear_iv:
        return "The model is linear: the bands and intervals hold only if that is so."
    if not (fit.assumption and fit.estimate.fitted and len(fit.problem.V)):
        return ""
    if fit.has_many_regressors:
        return (
            "With three or more regressors there are no bands or intervals, since the bias of regularisation "
            "is unknown. For those, keep one or two regressors in z and give the others as controls."
        )
    if fit.estimate.fitted.pilot is None:
        if fit.identification.irrelevant:
            return ""
        return "The data do not identify even the linear part of phi, so roughness= cannot give a band."
    shown, rests = fit.under_bounds.shown if fit.under_bounds else 0.0, what_bounds_rest_on(fit)
    if fit.assumption in _WITHOUT_A_BAND:
        return f"{_without_a_band(fit, shown)} {rests}".strip()
    if fit.has_unbounded_band and not fit.identification.irrelevant:
        few = "clusters" if fit.variables.sample.cluster is not None else "rows"
        return (
            f"The uniform band is unbounded, since the first stage is too weak, or the {few} are too few, to "
            f"bound the slope for it. {rests}"
        )
    rests = rests.replace("The intervals", "The bands and intervals")
    if fit.assumption is Assumption.GIVEN:
        exceeded = shown > 2 * float(fit.specification.roughness or 0)
        return f"{rests} The data suggest more, about {shown:g}." if exceeded else rests
    if rests and fit.identification.identified_shapes == 1:
        rests += (
            " Only one direction of curvature is clear, which limits the rest little, so they can be wide."
        )
    derivative = ", and gives the derivative a band" if fit.variables.sample.z.ndim == 1 else ""
    return f"{rests} roughness= states a bound of your own instead{derivative}." if rests else ""


def sensitivity(fit: Estimates) -> str:
    first = fit.sensitivity.drop_duplicates("name")
    limits = [
        f"up to roughness={bound:.3g} for {name.replace('average', 'the average', 1)}"
        for name, bound in zip(first["name"], first["includes_zero_from"], strict=True)
        if 0 < bound < math.inf
    ]
    if not (limits and fit.under_bounds):
        return ""
    with_zero = {
        own.name()
        for own in fit.own_effects
        if own.is_bounded and own.interval.lower <= 0 <= own.interval.upper
    }
    differs = first["name"].isin(with_zero) & (first["includes_zero_from"] > fit.under_bounds.shown)
    why = ""
    if differs.any() and fit.assumption is not Assumption.GIVEN:
        why = " The default interval is longer, since it also allows for curvature that the regression hides."
    return (
        f"Under a bound of your own, the interval would exclude zero {', and '.join(limits)}. The "
        f"regression shows a roughness of {fit.under_bounds.shown:g}.{why}"
    )


def infinite_bounds(fit: Estimates) -> str:
    """Where some bounds are finite, the others need a reason of their own."""
    if fit.assumption in _WITHOUT_A_BAND or fit.has_unbounded_band:
        return ""
    ends = np.concatenate([fit.effects["lower"].to_numpy(float), fit.curve.get("lower", [])])
    if np.isinf(ends).any() and np.isfinite(ends).any() and not fit.identification.irrelevant:
        few = "clusters" if fit.variables.sample.cluster is not None else "rows"
        return f"No bound is given where it would rest on too few {few}."
    return ""
