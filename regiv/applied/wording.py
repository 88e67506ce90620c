"""A fit's summary, in plain words."""

import math
import textwrap

import numpy as np
from tabulate import tabulate

from regiv.applied.findings import Findings
from regiv.core.data import as_columns
from regiv.estimators.filters import Filter

_ROWS_SHOWN = 7


def _listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]} ... {names[-1]} ({len(names):,} columns)"


def _directions(fit: Findings) -> str:
    count = fit.identification.directions
    return f"{count} direction{'s' * (count != 1)} of phi"


def _is_linear(fit: Findings) -> bool:
    """Whether the estimator itself fits only lines."""
    return fit.estimate.fitted is not None and math.isnan(fit.alpha)


def _without_identification(fit: Findings) -> str:
    found = fit.identification
    unbounded = "lower" in fit.curve and np.isinf(fit.curve["lower"]).all()
    outcome = "the bands are unbounded" if unbounded else "no band or interval can be trusted"
    if found.identified_slopes:
        return (
            "The instruments identify a slope in only one direction of the two regressors, so phi is not "
            f"identified and {outcome}. Two regressors need two relevant instruments."
        )
    shapes = f" It does bear on {_directions(fit)} besides the slope." if found.directions else ""
    return (
        f"The instrument is irrelevant for {_listed(fit.variables.names['z'])}, or too weak to tell from "
        f"noise.{shapes} phi is not identified: the estimate means little, and {outcome}."
    )


def _verdict(fit: Findings) -> str:
    """What the instrument identifies, and what follows."""
    found, sample = fit.identification, fit.variables.sample
    built_in = fit.estimate.fitted is not None
    if found.irrelevant:
        return _without_identification(fit)
    if sample.exogenous:
        return (
            "There is no separate instrument, so this is a regression: it is causal only if z is exogenous."
            + f" The data vary in {_directions(fit)}, and say nothing about any other."
            * (not _is_linear(fit))
        )
    if _is_linear(fit):
        return "The instrument identifies the slope."
    if found.slopes and not fit.problem.rank:
        so_linear = ", so this fit is linear IV" * built_in
        if all(len(np.unique(column)) == 2 for column in as_columns(sample.z).T):
            return f"A binary regressor has only a slope. The instrument identifies it{so_linear}."
        return (
            f"A binary instrument identifies a slope and no curvature{so_linear}. "
            "Any curve with the same mean in both groups fits the data equally well."
        )
    if found.slopes and not found.identified_shapes:
        return (
            "The instrument pins down the linear part of phi, but no curvature stands clear of the noise. "
            "Read any bend in the estimate with caution."
        )
    return (
        f"The instrument pins down {_directions(fit)}{', besides its level' * bool(found.slopes)}. "
        f"Finer features are not identified by these data{', and the estimate shrinks them away' * built_in}."
    )


def _model(fit: Findings) -> str:
    names = fit.variables.names
    others = [("w", "instrument"), ("controls", "controls")]
    model = f"{names['y'][0]} on {_listed(names['z'])}"
    model += "".join(f"; {word} {_listed(names[role])}" for role, word in others if role in names)
    reason = "a missing value or a weight of zero" if "weights" in names else "a missing value"
    return f"{model}\n{fit.n:,} rows used, {fit.dropped:,} dropped for {reason}"


def _method(fit: Findings) -> str:
    method, fitted = type(fit.recipe.estimator).__name__, fit.estimate.fitted
    is_filter = isinstance(fit.recipe.estimator, Filter)
    if is_filter:
        method += f", {type(fit.operator).__name__.lower()} operator"
    if math.isfinite(fit.alpha):
        method += f", alpha = {fit.alpha:.3g}" + f" ({type(fit.recipe.tuning).__name__.lower()})" * is_filter
        method += ", at the edge of its candidates" * bool(fitted and fitted.at_edge)
    return method


def _errors(fit: Findings) -> str:
    names = fit.variables.names
    assumed = fit.problem.errors.description
    for role, words in [
        ("cluster", ", clustered by"),
        ("time", ", in order of"),
        ("weights", "; sampling weights"),
    ]:
        if role in names:
            assumed += f"{words} {names[role][0]}"
    if fit.estimate.fitted is None:
        return f"Errors: the estimator's own. It was given {assumed}"
    return f"Errors: heteroskedastic, with {assumed}"


def _curve(fit: Findings, level: str) -> str:
    names, ends = fit.variables.names, [name for name in ("lower", "upper") if name in fit.curve]
    places = ["column"] if fit.is_functional else [name for name in ("z", "z2") if name in fit.curve]
    shown = fit.curve[[*places, "estimate", *ends]]
    if fit.curve is fit.whole_curve and len(shown) > _ROWS_SHOWN:
        shown = shown.iloc[np.linspace(0, len(shown) - 1, _ROWS_SHOWN).round().astype(int)]
    title = "Estimate" + " at the means of the controls" * ("controls" in names)
    title += f", with its uniform {level} band" if ends else "; the estimator gives no uniform band"
    header = [*(["column"] if fit.is_functional else names["z"]), "estimate", *ends]
    return f"{title}\n{tabulate(shown.to_numpy().tolist(), header, floatfmt='.4g')}"


def _effects(fit: Findings, level: str) -> str:
    shown = fit.effects[["name", "estimate", "se", "lower", "upper"]].astype(object)
    rows = shown.where(shown.notna(), None).to_numpy().tolist()
    return tabulate(rows, ["", "estimate", "se", f"{level} lower", "upper"], floatfmt=".4g") if rows else ""


def _identification(fit: Findings) -> str:
    found = fit.identification
    clear = [*range(found.identified_slopes), *range(found.slopes, found.slopes + found.identified_shapes)]
    rows = [
        [
            "slope" if k < found.slopes else k + 1,
            s,
            noise if math.isfinite(noise) else None,
            "yes" if k in clear else "no",
        ]
        for k, (s, noise) in enumerate(zip(found.singular_values, found.noise_levels, strict=True))
    ]
    header = ["direction", "singular value", "noise level", "clear"]
    return "Identification\n" + tabulate(rows[: min(found.directions + 3, 8)], header, floatfmt=".3g")


def _assumptions(fit: Findings) -> str:
    if fit.identification.irrelevant or fit.estimate.fitted is None:
        return ""
    if np.isinf(fit.curve["lower"]).any() or np.isinf(fit.effects["lower"].to_numpy(float)).any():
        return "A bound is infinite where it would rest on too few clusters."
    return ""


def summary(fit: Findings) -> str:
    level = f"{100 * fit.recipe.level:g}%"
    sections = [
        f"{_model(fit)}\n{_method(fit)}\n{_errors(fit)}",
        _curve(fit, level),
        _effects(fit, level),
        _identification(fit),
        textwrap.fill(_verdict(fit), 100),
        _assumptions(fit),
    ]
    if _is_linear(fit):
        sections.append("The model is linear: the bands hold only if phi is a line.")
    elif fit.estimate.fitted and not fit.identification.irrelevant and not fit.recipe.band:
        sections.append("The bands assume that phi is identified, and not much rougher than the data show.")
    if fit.recipe.lipschitz:
        sections.append(
            f"Without identification, and with lipschitz={fit.recipe.lipschitz:g}, "
            f"the set estimate is the fit plus or minus {fit.diameter_bound:.4g}."
        )
    return "\n\n".join(filter(None, sections))
