"""A fit's summary, in plain words."""

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np
from tabulate import tabulate

from regiv.core.data import as_columns
from regiv.core.estimate import Estimator

if TYPE_CHECKING:
    from regiv.applied.result import Fit

_ROWS_SHOWN = 7


def _listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]} ... {names[-1]} ({len(names):,} columns)"


def verdict(fit: "Fit") -> str:
    """What the instrument identifies, and what follows."""
    found, names, sample = fit.identification, fit.variables.names, fit.variables.sample
    count = f"{found.directions} direction{'s' * (found.directions != 1)} of phi"
    if found.identified_slopes and found.irrelevant:
        return (
            "The instruments identify a slope in only one direction of the two regressors, so phi is not "
            "identified and the bands are unbounded. Two regressors need two relevant instruments."
        )
    if found.irrelevant:
        shapes = f" It does bear on {count} besides the slope." if found.directions else ""
        return (
            f"The instrument is irrelevant for {_listed(names['z'])}, or too weak to tell from noise."
            f"{shapes} "
            "phi is not identified: the estimate means little, and the bands are unbounded."
        )
    if fit.solution.problem.features.exogenous:
        return (
            "There is no separate instrument, so this is a regression: it is causal only if z is exogenous. "
            f"The data vary in {count}, and say nothing about any other."
        )
    if found.slopes and not fit.solution.problem.rank:
        if all(len(np.unique(column)) == 2 for column in as_columns(sample.z).T):
            return "A binary regressor has only a slope. The instrument identifies it: this is linear IV."
        return (
            "A binary instrument identifies a slope and no curvature, so this fit is linear IV. "
            "Any curve with the same mean in both groups fits the data equally well."
        )
    if found.slopes and not found.identified_shapes:
        return (
            "The instrument pins down the linear part of phi, but no curvature stands clear of the noise. "
            "Read any bend in the estimate with caution."
        )
    return (
        f"The instrument pins down {count}{', besides its level' * bool(found.slopes)}. "
        "Finer features are not identified by these data, and the estimate shrinks them away."
    )


def summary(fit: "Fit", own: Estimator | None) -> str:
    names, estimator, found = fit.variables.names, fit.solution.estimator, fit.identification
    model = f"{names['y'][0]} on {_listed(names['z'])}" + "".join(
        f"; {word} {_listed(names[role])}"
        for role, word in [("w", "instrument"), ("controls", "controls")]
        if role in names
    )
    method = f"{type(estimator.filter).__name__}, {type(estimator.operator).__name__.lower()} operator"
    if own:
        method = type(own).__name__
    elif math.isfinite(fit.alpha):
        method += f", alpha = {fit.alpha:.3g} ({type(estimator.tuning).__name__.lower()})"
        method += ", at the edge of its candidates" * fit.solution.choice.at_edge
    level = f"{100 * estimator.level:g}%"
    points = [name for name in ("z", "z2") if name in fit.curve]
    shown = fit.curve[
        ["column"] * fit.is_functional + points * (not fit.is_functional) + ["estimate", "lower", "upper"]
    ]
    if fit.curve is fit.whole_curve and len(shown) > _ROWS_SHOWN:
        shown = shown.iloc[np.linspace(0, len(shown) - 1, _ROWS_SHOWN).round().astype(int)]
    header = [*(["column"] if fit.is_functional else names["z"]), "estimate", "lower", "upper"]
    counted = [*range(found.identified_slopes), *range(found.slopes, found.slopes + found.identified_shapes)]
    spectrum = [
        [
            "slope" if k < found.slopes else k + 1,
            s,
            noise if math.isfinite(noise) else None,
            "yes" if k in counted else "no",
        ]
        for k, (s, noise) in enumerate(zip(found.singular_values, found.noise_levels, strict=True))
    ][: min(found.directions + 3, 8)]
    sections = [
        f"{model}\n{fit.n:,} rows used, {fit.dropped:,} dropped for a missing value\n{method}",
        f"Estimate{' at the means of the controls' * ('controls' in names)}, with its uniform {level} band\n"
        + tabulate(shown.to_numpy().tolist(), header, floatfmt=".4g"),
        tabulate(
            fit.effects.to_numpy()[:, :4].tolist(),
            ["", "estimate", f"{level} lower", "upper"],
            floatfmt=".4g",
        )
        * (not fit.effects.empty),
        "Identification\n"
        + tabulate(spectrum, ["direction", "singular value", "noise level", "clear"], floatfmt=".3g"),
        textwrap.fill(verdict(fit), 100),
        "The bands assume that phi is identified, and not much rougher than the data show."
        * (not found.irrelevant),
    ]
    if fit.diameter_bound is not None:
        sections.append(
            f"Without identification, and with lipschitz={estimator.lipschitz:g}, "
            f"the set estimate is the fit plus or minus {fit.diameter_bound:.4g}."
        )
    return "\n\n".join(filter(None, sections))
