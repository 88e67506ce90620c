"""What a fit's summary says in sentences: what the instrument identifies, and what the bands rest on."""

import math

import numpy as np

from regiv.core.model import Model
from regiv.core.sample import as_columns
from regiv.diagnostics.baselines import TSLS
from regiv.diagnostics.score_test import Test
from regiv.estimators.operators.two_stage.constants import STRONG_LEVEL
from regiv.estimators.operators.two_stage.vector_regressors import MAX_COEFFICIENTS
from regiv.fitting.effects import Kind
from regiv.fitting.estimates import Estimates
from regiv.inference.bands.honest import Assumption

# Staiger and Stock's rule of thumb.
_WEAK_F = 10
_WITHOUT_A_BAND = (Assumption.NOTHING, Assumption.REGRESSION, Assumption.FOR_SLOPES)


def listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]} ... {names[-1]} ({len(names):,} columns)"


def _directions(fit: Estimates) -> str:
    count = fit.identification.directions
    return f"{count} direction{'' if count == 1 else 's'} of phi"


def _is_weak(fit: Estimates) -> bool:
    return any(
        test.value < _WEAK_F or test.p_value > STRONG_LEVEL for test in fit.baselines.first_stages.values()
    )


def _without_identification(fit: Estimates) -> str:
    found, regressors = fit.identification, listed(fit.variables.names["z"])
    if fit.has_unbounded_band:
        outcome = "The curve means little, and the bands are unbounded."
    elif fit.assumption:
        outcome = "The bands and intervals allow for that."
    else:
        outcome = "No band or interval here can be trusted."
    if found.identified_slopes:
        if found.slopes == 2:
            need = "Two regressors need two relevant instruments."
        else:
            need = "Each regressor needs a relevant instrument."
        count = f"{found.identified_slopes} of the {found.slopes} slopes"
        return (
            f"The instruments clearly identify only {count}, so phi may not be identified. {need} {outcome}"
        )
    if fit.variables.outliers:
        return (
            f"With the outlying values in, the instrument's effect on {regressors} is lost in the noise. "
            f"{outcome}"
        )
    shapes = f" It does bear on {_directions(fit)} besides the slope." if found.directions else ""
    if fit.baselines.first_stages and not _is_weak(fit):
        return (
            "The linear first stage is significant, but the flexible one that this fit uses is not clearly "
            f"so.{shapes} {outcome}"
        )
    return (
        f"The instrument is irrelevant for {regressors}, or too weak to tell clearly from noise.{shapes} "
        f"{outcome}"
    )


def identified(fit: Estimates) -> str:
    found, features = fit.identification, fit.problem.features
    if found.irrelevant:
        return _without_identification(fit)
    if features.exogenous:
        regression = (
            "There is no separate instrument, so this is a regression: it is causal only if z is exogenous."
        )
        return regression if fit.is_linear_iv else f"{regression} The data vary in {_directions(fit)}."
    if fit.is_linear_iv:
        weakly = "only weakly " if _is_weak(fit) else ""
        return f"The instrument {weakly}identifies the slope{'s' if found.slopes > 1 else ''}."
    if found.slopes and not len(fit.problem.V):
        return "A binary regressor has only a slope, and the instrument identifies it."
    if found.slopes and not fit.problem.rank:
        return (
            "A binary instrument identifies a slope and no curvature. "
            "Any curve with the same mean in both groups fits its moments equally well."
        )
    if found.slopes and not found.identified_shapes:
        verb, link = ("only weakly identifies", "and") if _is_weak(fit) else ("pins down", "but")
        return f"The instrument {verb} the linear part of phi, {link} no curvature stands clear of the noise."
    return (
        f"The instrument pins down {_directions(fit)}{', besides its level' if found.slopes else ''}. "
        "Finer features are not identified by these data."
    )


def borrowing(fit: Estimates) -> str:
    statistics = fit.estimate.statistics
    if "borrowed" not in statistics or fit.problem.features.exogenous:
        return ""
    if statistics["bend"] < 1e-9 * fit.variables.sample.y.std():
        return ""
    curve = "unrestricted curve" if fit.restricted else "curve"
    bend = f"The {curve} departs from a line by {statistics['bend']:.3g}, as a root mean square."
    if not fit.identification.identified_shapes:
        return f"{bend} That shape is a guess, which the instrument cannot confirm."
    borrowed = round(100 * statistics["borrowed"])
    return (
        f"{bend} The instrument accounts for {100 - borrowed}% of that shape, and {borrowed}% is borrowed "
        "from a regression with control functions, which is right only if those capture the confounding."
    )


def endogeneity(fit: Estimates) -> str:
    """Where there are several regressors, which of them have instruments."""
    sample, names = fit.variables.sample, fit.variables.names["z"]
    if sample.exogenous or len(names) == 1 or fit.model is Model.FUNCTIONAL:
        return ""
    instruments = as_columns(sample.instruments)
    is_own = [(instruments == column[:, None]).all(axis=0).any() for column in sample.z.T]
    endogenous = [name for name, own in zip(names, is_own, strict=True) if not own]
    text = f"Taken as endogenous: {listed(endogenous)}."
    if len(endogenous) > 1:
        text += " To make a regressor exogenous, list it in w= too, or move it to controls=."
    if TSLS not in fit.linear_effects and instruments.shape[1] < len(names):
        text += " There are fewer instruments than regressors, so there is no 2SLS."
    return text


def weak_first_stage(fit: Estimates) -> str:
    baselines = fit.baselines
    text = ""
    if _is_weak(fit):
        test = min(baselines.first_stages.values(), key=lambda test: test.value)
        text = f"The linear first stage is weak, with F = {test.value:.3g} and p = {test.p_value:.2g}."
        if test.value >= 2 * _WEAK_F:
            text = (
                f"The linear first stage has F = {test.value:.3g}, but so little of the data bears on its "
                f"variance that p is only {test.p_value:.2g}, and it counts as weak."
            )
    if baselines.anderson_rubin:
        text += " The 2SLS slope has Anderson and Rubin's interval, which holds however weak the instruments."
    elif baselines.has_several_weak_instruments:
        text += " The 2SLS intervals allow for weak instruments, and are those of estimator.robust=true."
    return text.strip()


def against_linear_iv(fit: Estimates) -> str:
    """For a fit that has only slopes, and so might be taken for linear IV."""
    if fit.linear_iv is None or len(fit.problem.V):
        return ""
    ours, theirs = fit.own_effects[0], fit.linear_iv[0]
    if math.isclose(ours.estimate, theirs.estimate, rel_tol=1e-6):
        return "This fit is linear IV."
    far = abs(ours.estimate - theirs.estimate) > min(ours.interval.se, theirs.interval.se)
    difference = (
        f"This fit {'disagrees with' if far else 'is not quite'} linear IV on the instruments as "
        f"they are, which gives {theirs.estimate:.4g} against {ours.estimate:.4g}: it uses their "
        "ranks and categories, and corrects for their number."
    )
    if far:
        difference += (
            " A valid, strong instrument and one effect for everybody would give the same either way."
        )
    return difference


def what_is_bounded(fit: Estimates) -> str:
    """For a fit whose curve is not."""
    if fit.model.has_coefficients:
        return ""
    bounded = {
        effect.kind
        for effect in fit.own_effects
        if math.isfinite(effect.interval.upper - effect.interval.lower)
    }
    if Kind.AVERAGE_DERIVATIVE in bounded:
        return "The data bound the average derivative of phi, but not its shape."
    lines = [*(fit.linear_iv or ()), *fit.linear_effects.get(TSLS, ())]
    if any(
        effect.kind is not Kind.CONTROL and math.isfinite(effect.interval.upper - effect.interval.lower)
        for effect in lines
    ):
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
        case Assumption.INSTRUMENT | Assumption.FOR_SLOPES:
            allowed = "the data allow" if fit.problem.features.exogenous else "the instrument allows"
            return (
                f"The intervals assume that the finer features of the curve are no larger than {allowed} "
                "its coarse ones to be."
            )
        case Assumption.REGRESSION if fit.under_bounds:
            return (
                "The intervals assume that the curve is no rougher than a regression shows: that its second "
                f"derivative has a root mean square of at most {fit.under_bounds.shown:g}."
            )
    return ""


def _without_a_band(fit: Estimates, shown: float) -> str:
    sample = fit.variables.sample
    if fit.assumption is Assumption.FOR_SLOPES:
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
    if fit.estimate.fitted.pilot is None:
        if fit.identification.irrelevant:
            return ""
        return "The data do not identify even the line through phi, so no roughness= gives a band."
    shown, rests = fit.under_bounds.shown if fit.under_bounds else 0.0, what_bounds_rest_on(fit)
    if fit.assumption in _WITHOUT_A_BAND:
        return f"{_without_a_band(fit, shown)} {rests}".strip()
    if fit.has_unbounded_band and not fit.identification.irrelevant:
        few = "clusters" if fit.variables.sample.cluster is not None else "rows"
        return (
            f"The uniform band is unbounded, since the {few} are too few to bound the slope for it. {rests}"
        )
    rests = rests.replace("The intervals", "The bands and intervals")
    if fit.assumption is Assumption.GIVEN:
        exceeded = shown > 2 * float(fit.specification.roughness or 0)
        return f"{rests} The data suggest more, about {shown:g}." if exceeded else rests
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
    return (
        f"Under a bound of your own, the interval would exclude zero {', and '.join(limits)}. The "
        f"regression shows a roughness of {fit.under_bounds.shown:g}."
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


_REJECTIONS = {
    "overidentification": (
        "The instruments give different slopes{p}: one may be invalid, or the effect may not be constant."
    ),
    "linearity": "The data reject a straight line{p}{but}.",
    "exogeneity": "The data reject that {z} is exogenous{p}, so a regression would be biased.",
}


FIRST_STAGE = "first_stage_f"


def named_tests(fit: Estimates) -> list[tuple[str, str, Test]]:
    """Those that the data allow, each with its name and the words for it."""
    names, tests = fit.variables.names["z"], []
    for k, test in fit.baselines.first_stages.items():
        words = f"first-stage F for {fit.variables.label(names[k])}" if len(names) > 1 else "first-stage F"
        tests.append((FIRST_STAGE, words, test))
    tests += [(name, name, fit.baselines.tests[name]) for name in _REJECTIONS]
    return [(name, words, test) for name, words, test in tests if math.isfinite(test.p_value)]


def rejections(fit: Estimates) -> str:
    names = fit.variables.names["z"]
    z = listed([names[k] for k in fit.baselines.first_stages])
    shows_no_curve = not (fit.identification.identified_shapes or fit.problem.features.exogenous)
    but = ", but show no clear curve, so an instrument may be invalid" if shows_no_curve else ""
    return " ".join(
        _REJECTIONS[name].format(
            p=" (p < 0.001)" if test.p_value < 0.001 else f" (p = {test.p_value:.2g})", z=z, but=but
        )
        for name, _, test in named_tests(fit)
        if name in _REJECTIONS and test.p_value <= 1 - fit.specification.level
    )


def shape(fit: Estimates) -> str:
    name = fit.specification.shape
    if fit.restricted is None:
        return ""
    if fit.restricted.rejected:
        return (
            f"The data reject that phi is {name}. The curve is the nearest such one all the same; its "
            "bands and the effects are those without the restriction."
        )
    how = "the nearest such curve" if fit.restricted.binds else f"{name} as it is"
    bounds = "intervals" if fit.has_unbounded_band else "bands"
    return (
        f"phi is taken to be {name}, which the data allow. The estimate is {how}, and the {bounds} use "
        "the restriction."
    )


def fixed_effects(fit: Estimates) -> str:
    if "absorb" not in fit.variables.names or fit.model.has_coefficients:
        return ""
    band = "" if fit.has_unbounded_band else ", and its band is for its shape"
    return f"The fixed effects take up the level of phi, so the curve is set to have the mean of y{band}."
