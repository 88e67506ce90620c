"""What a fit's summary says in sentences: what the instrument identifies, and what the bands rest on."""

import math

import numpy as np

from regiv.diagnostics.score_test import Test
from regiv.fitting.estimates import Estimates
from regiv.inference.bands.honest import Honest


def listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]} ... {names[-1]} ({len(names):,} columns)"


def _roughly(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"


def _directions(fit: Estimates) -> str:
    count = fit.identification.directions
    return f"{count} direction{'' if count == 1 else 's'} of phi"


def _without_identification(fit: Estimates) -> str:
    found, regressors = fit.identification, listed(fit.variables.names["z"])
    if "lower" in fit.curve and np.isinf(fit.curve["lower"]).all():
        outcome = "The estimate means little, and the bands are unbounded."
    elif isinstance(fit.band_method, Honest):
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
        return f"The instrument identifies the slope{'s' if found.slopes > 1 else ''}."
    if found.slopes and not len(fit.problem.V):
        return "A binary regressor has only a slope, and the instrument identifies it."
    if found.slopes and not fit.problem.rank:
        return (
            "A binary instrument identifies a slope and no curvature. "
            "Any curve with the same mean in both groups fits its moments equally well."
        )
    if found.slopes and not found.identified_shapes:
        return "The instrument pins down the linear part of phi, but no curvature stands clear of the noise."
    return (
        f"The instrument pins down {_directions(fit)}{', besides its level' if found.slopes else ''}. "
        "Finer features are not identified by these data."
    )


def borrowing(fit: Estimates) -> str:
    statistics = fit.estimate.statistics
    if "borrowed" not in statistics or fit.problem.features.exogenous:
        return ""
    curve = "unrestricted curve" if fit.restricted else "curve"
    borrowed = round(100 * statistics["borrowed"])
    return (
        f"The {curve} departs from a line by {statistics['bend']:.3g}, as "
        "a root mean square. The instrument "
        f"accounts for {100 - borrowed}% of that shape, and {borrowed}% is borrowed from a regression with "
        "control functions, which is right only if those capture the confounding."
    )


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


def bands(fit: Estimates) -> str:
    if fit.is_linear_iv:
        return "The model is linear: the bands and intervals hold only if that is so."
    if not isinstance(fit.band_method, Honest) or not fit.estimate.fitted or not len(fit.problem.V):
        return ""
    if (pilot := fit.estimate.fitted.pilot) is None:
        return (
            ""
            if fit.identification.irrelevant
            else (
                "The data do not identify even the line through phi, so the bands are unbounded at any "
                "roughness=."
            )
        )
    bound = fit.estimate.statistics["roughness"]
    if math.isinf(bound):
        return (
            "These data cannot bound the rest of phi, so the bands are unbounded. To get bands, give "
            "roughness=M, a bound on the root mean square of phi'' over the data's range; try "
            f"roughness={_roughly(pilot.roughness)}."
        )
    rests = f"The bands cover any phi whose second derivative has a root mean square of at most {bound:.4g}"
    if fit.specification.roughness is not None:
        exceeded = (
            f" The data suggest more, about {_roughly(pilot.roughness)}."
            if pilot.roughness > 2 * bound
            else ""
        )
        return f"{rests}, as roughness= says.{exceeded}"
    return (
        f"{rests} over the data's range. That bound is inferred, and misses curvature that neither the "
        "regression nor the instrument shows. Set it with roughness=, which also gives the derivative a band."
    )


def infinite_bounds(fit: Estimates) -> str:
    """Where some bounds are finite, the others need a reason of their own."""
    ends = np.concatenate([fit.effects["lower"].to_numpy(float), fit.curve.get("lower", [])])
    if np.isinf(ends).any() and np.isfinite(ends).any() and not fit.identification.irrelevant:
        few = "clusters" if fit.variables.sample.cluster is not None else "rows"
        return f"A bound is infinite where it would rest on too few {few}."
    return ""


_REJECTIONS = {
    "overidentification": (
        "The instruments give different slopes{p}: one may be invalid, or the effect may not be constant."
    ),
    "linearity": "The data reject a straight line{p}.",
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
    return " ".join(
        _REJECTIONS[name].format(
            p=" (p < 0.001)" if test.p_value < 0.001 else f" (p = {test.p_value:.2g})", z=z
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
    return (
        f"phi is taken to be {name}, which the data allow. The estimate is {how}, and the bands use "
        "the restriction."
    )


def fixed_effects(fit: Estimates) -> str:
    if "absorb" not in fit.variables.names or fit.model.has_coefficients:
        return ""
    return (
        "The fixed effects take up the level of phi, so the curve is set to have the mean of y, and its "
        "band is for its shape."
    )
