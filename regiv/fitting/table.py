"""A fit as a paper's table."""

import math
from collections.abc import Mapping, Sequence

from regiv.diagnostics.baselines import TSLS
from regiv.fitting import assumptions, interpretation
from regiv.fitting.effects import Effect, Kind
from regiv.fitting.estimates import Estimates
from regiv.fitting.summary import errors_in_words
from regiv.inference.critical_values import pointwise_critical_value
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.table import Table
from regiv.reporting.text import Label


def _decimals(effects: Sequence[Effect]) -> int:
    """Enough for two figures of the row's least standard error, and at least three where that is below 1."""
    errors = [effect.interval.se for effect in effects if 0 < effect.interval.se < math.inf]
    least = min(errors, default=abs(effects[0].estimate) or 1)
    figures = 1 - math.floor(math.log10(least))
    return max(figures, 3) if least < 1 else max(figures, 0)


def _is_unbounded(effect: Effect) -> bool:
    return math.isinf(effect.interval.upper - effect.interval.lower)


def _entry(effect: Effect | None, decimals: int) -> Entry | str:
    if effect is None:
        return ""
    has_interval = effect.is_bounded
    se = effect.interval.se if has_interval else math.nan
    return Entry(effect.estimate, se, decimals, dagger=_is_unbounded(effect))


def _stub(fit: Estimates, effect: Effect) -> str:
    if effect.kind is Kind.CONTRAST:
        return Label(f"${effect.subject}$".replace("phi", r"\varphi"))
    if effect.kind is Kind.AVERAGE_DERIVATIVE:
        return f"Average derivative in {fit.variables.label(effect.subject)}"
    if effect.kind is Kind.INTEGRAL:
        return effect.subject.capitalize()
    return effect.subject if effect.kind is Kind.OTHER else fit.variables.label(effect.subject)


def _is_unusual(effect: Effect, level: float) -> bool:
    """Whether a reader who takes the usual multiple of the standard error would get another interval."""
    lower, upper, se = effect.interval
    usual = pointwise_critical_value(level) * se
    gap = max(abs(upper - effect.estimate - usual), abs(effect.estimate - lower - usual))
    return effect.is_bounded and gap > 0.1 * usual


def _end(effect: Effect | None, end: str, decimals: int) -> Entry | str:
    if effect is None or not effect.is_bounded:
        return ""
    return Entry(getattr(effect.interval, end), digits=decimals)


def _effect_rows(fit: Estimates, methods: Mapping[str, Sequence[Effect]]) -> list[Row]:
    by_estimand = [{(effect.kind, effect.subject): effect for effect in own} for own in methods.values()]
    rows: list[Row] = []
    for estimand in dict.fromkeys(estimand for own in by_estimand for estimand in own):
        effects = [own[estimand] for own in by_estimand if estimand in own]
        entries = (_entry(own.get(estimand), _decimals(effects)) for own in by_estimand)
        rows.append([_stub(fit, effects[0]), *entries])
        level = fit.specification.level
        if effects[0].kind is not Kind.CONTROL and any(_is_unusual(effect, level) for effect in effects):
            for end in ("lower", "upper"):
                ends = (_end(own.get(estimand), end, _decimals(effects)) for own in by_estimand)
                rows.append([f"{100 * level:g}% interval, {end} end", *ends])
    return rows


def _test_rows(fit: Estimates, methods: list[str]) -> list[Row]:
    """Those of the linear model stand in its column."""
    rows: list[Row] = []
    for name, words, test in interpretation.named_tests(fit):
        is_f = name == interpretation.FIRST_STAGE
        p_value = Label("$<0.001$") if test.p_value < 0.001 else Entry(test.p_value, digits=3)
        entry = Entry(test.value, digits=1) if is_f else p_value
        column = TSLS if is_f or name == "overidentification" else methods[0]
        stub = f"{words[0].upper()}{words[1:]}{'' if is_f else ', p-value'}"
        rows.append([stub, *(entry if method == column else "" for method in methods)])
    return rows


def fit_table(fit: Estimates) -> Table:
    methods = {"Linear IV" if fit.is_linear_iv else "Nonparametric": fit.own_effects, **fit.linear_effects}
    rows = _effect_rows(fit, methods)
    has_unbounded = any(_is_unbounded(effect) for effects in methods.values() for effect in effects)
    rows += [*_test_rows(fit, list(methods)), ["Observations", *[f"{fit.n:,}"] * len(methods)]]

    names, label = fit.variables.names, fit.variables.label
    notes = [f"Standard errors in parentheses: {errors_in_words(fit)}."]
    if assumed := assumptions.what_bounds_rest_on(fit):
        notes.append(f"The nonparametric ones also allow for bias. {assumed.replace('The', 'Their', 1)}")
    if fit.baselines.anderson_rubin:
        notes.append("The interval of the 2SLS slope is Anderson and Rubin's.")
    for role, words in [("w", "Instruments"), ("absorb", "Fixed effects")]:
        notes += (
            [f"{words}: {interpretation.listed(list(map(label, names[role])))}."] if role in names else []
        )
    if fit.restricted:
        notes.append(
            f"The data reject that the curve is {fit.specification.shape}."
            if fit.restricted.rejected
            else f"The curve is restricted to be {fit.specification.shape}."
        )
    if has_unbounded:
        notes.append("† The data do not bound it.")
    header = [("", ""), *(("", method) for method in methods)]
    return Table(f"Effects on {label(names['y'][0])}.", header, rows, 1, " ".join(notes), "fit", "below")
