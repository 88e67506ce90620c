"""What a fit's summary says in sentences: what the instrument identifies, and what the tests reject."""

import math

from regiv.core.grids import is_summed
from regiv.core.model import Model
from regiv.diagnostics.baselines import TSLS
from regiv.diagnostics.score_test import Test
from regiv.estimators.operators.two_stage.constants import STRONG_LEVEL
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.fitting.estimates import Estimates

# Staiger and Stock's rule of thumb.
_WEAK_F = 10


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
    if isinstance(features := fit.problem.features, TwoStageFeatures) and features.fits_each_cluster:
        return (
            "The instruments fit each cluster by itself, as judges' indicators do under clustering by judge. "
            f"Their effect on {regressors} then cannot be told from the clusters' shocks, so this fit has no "
            "bounds. Cluster at the level at which cases are assigned, or not at all if that is one by one."
        )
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
    if fit.has_many_regressors and not fit.is_linear_iv and _is_weak(fit):
        return (
            "An endogenous regressor has a weak linear first stage. Unless the instruments move it in some "
            "other way, every fit here, the instrument-only one too, is near a plain regression and "
            "means little."
        )
    if fit.has_many_regressors and not fit.is_linear_iv:
        return (
            f"The instruments, with any exogenous regressors, clearly pin down {_directions(fit)}. The "
            "first-stage F tells whether they move each endogenous regressor."
        )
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
    if fit.has_many_regressors and "instrument_only" in fit.curve and not fit.problem.features.exogenous:
        return (
            "The estimate also draws on a regression with control functions, which is right only if those "
            f"capture the confounding.{'' if _is_weak(fit) else ' Compare it with the instrument-only fit.'}"
        )
    if "borrowed" not in statistics or fit.problem.features.exogenous:
        return ""
    if statistics["bend"] < 1e-9 * fit.variables.sample.y.std():
        return ""
    curve = "unrestricted curve" if fit.restricted else "curve"
    bend = (
        f"The {curve} departs from a line by {statistics['bend']:.3g}, as a root mean square in units of y."
    )
    if not fit.identification.identified_shapes:
        return f"{bend} That shape comes from a regression, and the instrument cannot confirm it."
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
    same = sample.regressors_among_instruments
    endogenous = [name for name, own in zip(names, same, strict=True) if not own.any()]
    text = f"Taken as endogenous: {listed(endogenous)}."
    if len(endogenous) > 1:
        text += " To make a regressor exogenous, list it in w= too, or move it to controls=."
    if TSLS not in fit.linear_effects and same.shape[1] < len(names):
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
    but = (
        ", yet no direction of curvature is clear, so an instrument may be invalid" if shows_no_curve else ""
    )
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


def quadrature(fit: Estimates) -> str:
    grid = fit.whole_curve["z"].to_numpy()
    if not fit.model.has_coefficients or is_summed(grid, fit.variables.sample.quadrature):
        return ""
    return (
        "The model integrates z times phi over the grid, so each value is a regression coefficient divided "
        "by its point's weight in the trapezoid rule. quadrature=sum gives the coefficients themselves."
    )


def fixed_effects(fit: Estimates) -> str:
    if "absorb" not in fit.variables.names or fit.model.has_coefficients:
        return ""
    band = "" if fit.has_unbounded_band else ", and its band is for its shape"
    return f"The fixed effects take up the level of phi, so the curve is set to have the mean of y{band}."
