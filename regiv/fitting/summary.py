"""A fit's summary, in plain words."""

import math
import re
import textwrap
from collections.abc import Sequence

import numpy as np
from tabulate import tabulate

from regiv.core.adapters import name_of
from regiv.estimators.filters import Filter
from regiv.estimators.operators.two_stage.features import TwoStageFeatures
from regiv.fitting import assumptions, interpretation
from regiv.fitting.effects import Effect, Kind
from regiv.fitting.estimates import Estimates

_ROWS_SHOWN, _EFFECTS_SHOWN = 7, 40


def _shortened(shown: int, total: int, what: str, file: str) -> str:
    return f"\n(Shortened to {shown} of {total:,} {what}; {file} has them all.)" if shown < total else ""


def _model(fit: Estimates) -> str:
    variables, names = fit.variables, fit.variables.names
    others = [("w", "instrument"), ("controls", "controls"), ("absorb", "fixed effects")]
    model = f"{names['y'][0]} on {interpretation.listed(names['z'])}"
    model += "".join(
        f"; {word} {interpretation.listed(names[role])}" for role, word in others if role in names
    )
    reason = "a missing value or a weight of zero" if "weights" in names else "a missing value"
    counts = f"{fit.n:,} rows used, {fit.dropped:,} dropped for {reason}"
    if (where := variables.roles.where) is not None:
        counts += f", {variables.roles.excluded:,} left out by where={where}"
    if (codes := variables.sample.absorb) is not None:
        levels = zip(codes.max(axis=0) + 1, names["absorb"], strict=True)
        counts += f"\nAbsorbed {' and '.join(f'{count:,} levels of {name}' for count, name in levels)}; "
        counts += f"{variables.singletons:,} singleton{'' if variables.singletons == 1 else 's'} dropped"
    return f"{model}\n{counts}"


def _method(fit: Estimates) -> str:
    method = (
        "Linear IV (two-stage least squares)" if fit.is_linear_iv else name_of(fit.specification.estimator)
    )
    features = fit.problem.features
    if fit.is_linear_iv and isinstance(features, TwoStageFeatures) and features.columns.is_regularised:
        method = "Linear IV, with a first stage that selects and shrinks the instruments"
    is_filter = isinstance(fit.specification.estimator, Filter)
    if is_filter:
        method += f", {type(fit.specification.operator).__name__.lower()} operator"
    if math.isfinite(fit.alpha):
        method += f", alpha = {fit.alpha:.3g}"
        if is_filter:
            method += f" ({type(fit.specification.tuning).__name__.lower()})"
        if fit.estimate.statistics.get("at_edge"):
            method += ", at the edge of its candidates"
    for name in ("components", "smoothness"):
        if name in fit.estimate.statistics:
            method += f", {name} = {fit.estimate.statistics[name]:g}"
    return method


def errors_in_words(fit: Estimates) -> str:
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
        return f"the estimator's own. It was given {assumed}{', and the groups' if 'absorb' in names else ''}"
    return f"heteroskedastic, with {assumed}"


def _curve(fit: Estimates, level: str) -> str:
    names = fit.variables.names
    ends = ["lower", "upper"] if "lower" in fit.curve and not fit.has_unbounded_band else []
    places = (
        ["column"]
        if fit.model.has_coefficients
        else [name for name in fit.curve if re.fullmatch(r"z\d*", str(name))]
    )
    shown = fit.curve[[*places, "estimate", *ends]]
    if fit.curve is fit.whole_curve and len(shown) > _ROWS_SHOWN:
        if "z2" in shown and shown["z"].nunique() >= _ROWS_SHOWN:
            shown = shown[shown["z2"] == shown["z2"].quantile(0.5, interpolation="lower")]
        shown = shown.iloc[np.unique(np.linspace(0, len(shown) - 1, _ROWS_SHOWN).round().astype(int))]
    title = "Estimate at the means of the controls" if "controls" in names else "Estimate"
    if ends:
        title += f", with its uniform {level} band"
    else:
        title += (
            ", which the data do not bound"
            if fit.has_unbounded_band
            else "; the estimator gives no uniform band"
        )
    header = [
        *(["column"] if fit.model.has_coefficients else map(fit.variables.label, names["z"])),
        "estimate",
        *ends,
    ]
    body = tabulate(shown.replace([-np.inf, np.inf], None).to_numpy().tolist(), header, floatfmt=".4g")
    return f"{title}\n{body}{_shortened(len(shown), len(fit.curve), 'rows', 'curve.csv')}"


def _effects(fit: Estimates, effects: Sequence[Effect], level: str) -> str:
    rows, unbounded = [], ""
    for effect in effects[:_EFFECTS_SHOWN]:
        name, (lower, upper, se) = effect.name(fit.variables.label), effect.interval
        if math.isinf(upper - lower):
            name, unbounded = f"{name} *", "\n* The data do not bound it."
        rows.append([name, *(x if math.isfinite(x) else None for x in (effect.estimate, se, lower, upper))])
    body = tabulate(rows, ["", "estimate", "se", f"{level} lower", "upper"], floatfmt=".4g") if rows else ""
    return body + unbounded + _shortened(len(rows), len(effects), "rows", "effects.csv")


def _beside_the_linear_slopes(fit: Estimates) -> list[Effect]:
    """The controls come last."""
    return sorted([*fit.own_effects, *fit.linear_slopes], key=lambda effect: effect.kind is Kind.CONTROL)


def _tests(fit: Estimates) -> str:
    rows = [
        [words, test.value, test.degrees, test.p_value] for _, words, test in interpretation.named_tests(fit)
    ]
    return (
        tabulate(rows, ["test", "statistic", "degrees", "p-value"], floatfmt=("", ".4g", "", ".3g"))
        if rows
        else ""
    )


def _identification(fit: Estimates) -> str:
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
    shown = rows[: min(found.directions + 3, 8)]
    body = tabulate(shown, header, floatfmt=".3g")
    return f"Identification\n{body}{_shortened(len(shown), len(rows), 'directions', 'identification.csv')}"


def _estimates(fit: Estimates, level: str) -> list[str]:
    """Whatever the data bound comes first."""
    curve = "" if fit.is_linear_iv and fit.model.has_coefficients else _curve(fit, level)
    effects = [_effects(fit, _beside_the_linear_slopes(fit), level)]
    if fit.linear_iv is not None:
        title = "Linear IV, which takes phi to be a line, with estimator.robust=true"
        effects.append(f"{title}\n{_effects(fit, fit.linear_iv, level)}")
    if not (fit.has_unbounded_band and curve):
        return [curve, *effects]
    return [textwrap.fill(assumptions.what_is_bounded(fit), 100), *effects, curve]


def fit_summary(fit: Estimates) -> str:
    level = f"{100 * fit.specification.level:g}%"
    sentences = [
        f"{interpretation.identified(fit)} {interpretation.borrowing(fit)}"
        f"{interpretation.against_linear_iv(fit)}",
        f"{interpretation.endogeneity(fit)} {interpretation.weak_first_stage(fit)}",
        interpretation.rejections(fit),
        interpretation.shape(fit),
        interpretation.quadrature(fit),
        " ".join(
            filter(
                None,
                [
                    assumptions.bands(fit),
                    assumptions.sensitivity(fit),
                    assumptions.infinite_bounds(fit),
                    interpretation.fixed_effects(fit),
                ],
            )
        ),
    ]
    if fit.specification.lipschitz:
        sentences.append(
            f"Without identification, and with lipschitz={fit.specification.lipschitz:g}, "
            f"the set estimate is the fit plus or minus {fit.diameter_bound:.4g}."
        )
    sections = [
        f"{_model(fit)}\nEstimator: {_method(fit)}\nErrors: {errors_in_words(fit)}",
        *(
            textwrap.fill(f"Check the data: {remark}.", 100)
            for remark in [*fit.variables.outliers, *fit.variables.doubts]
        ),
        *_estimates(fit, level),
        _tests(fit),
        _identification(fit),
        *(textwrap.fill(sentence.strip(), 100) for sentence in sentences),
    ]
    return "\n\n".join(filter(None, sections))
