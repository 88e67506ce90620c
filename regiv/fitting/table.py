"""A fit as a paper's table."""

import math
import re
from typing import Any

import pandas as pd

from regiv.diagnostics.baselines import TSLS
from regiv.fitting import interpretation
from regiv.fitting.estimates import Estimates
from regiv.fitting.summary import errors_in_words
from regiv.reporting.tables.entries import Entry, Row
from regiv.reporting.tables.table import Table
from regiv.reporting.text import Label


def _decimals(rows: list[dict[Any, Any]]) -> int:
    """Enough for two figures of the row's least standard error, and at least three where that is below 1."""
    sizes = [row["se"] for row in rows if 0 < row["se"] < math.inf] or [abs(rows[0]["estimate"]) or 1]
    figures = 1 - math.floor(math.log10(min(sizes)))
    return max(figures, 3) if min(sizes) < 1 else max(figures, 0)


def _entry(row: dict[Any, Any] | None, decimals: int) -> Entry | str:
    if row is None:
        return ""
    length = row["upper"] - row["lower"]
    se = row["se"] if math.isfinite(length) else math.nan
    return Entry(row["estimate"], se, decimals, dagger=math.isinf(length))


def _stub(fit: Estimates, name: str) -> str:
    if re.fullmatch(r"phi\([-+.,e\d ]+\) - phi\([-+.,e\d ]+\)", name):
        return Label(f"${name}$".replace("phi", r"\varphi"))
    words = fit.in_labels(name).removeprefix("coefficient of ")
    return f"A{words[1:]}" if name.startswith("average derivative in ") else words


def _effect_rows(fit: Estimates, methods: dict[str, pd.DataFrame]) -> list[Row]:
    by_name = [{row["name"]: row for row in effects.to_dict("records")} for effects in methods.values()]
    rows: list[Row] = []
    for name in dict.fromkeys(name for own in by_name for name in own):
        decimals = _decimals([own[name] for own in by_name if name in own])
        rows.append([_stub(fit, name), *(_entry(own.get(name), decimals) for own in by_name)])
    return rows


def _test_rows(fit: Estimates, methods: list[str]) -> list[list[str]]:
    """Those of the linear model stand in its column."""
    rows = []
    for words, test in interpretation.named_tests(fit):
        is_f = words.startswith("first-stage")
        entry = f"{test.value:.1f}" if is_f else f"{test.p_value:.3f}"
        column = TSLS if is_f or words == "overidentification" else methods[0]
        stub = f"{words[0].upper()}{words[1:]}{', p-value' * (not is_f)}"
        rows.append([stub, *(entry * (method == column) for method in methods)])
    return rows


def fit_table(fit: Estimates) -> Table:
    methods = {"Linear IV" if fit.is_linear else "Nonparametric": fit.effects, **fit.linear}
    rows = _effect_rows(fit, methods)
    has_unbounded = any("†" in entry for row in rows for entry in row[1:])
    rows += [*_test_rows(fit, list(methods)), ["Observations", *[f"{fit.n:,}"] * len(methods)]]

    names, label = fit.variables.names, fit.variables.label
    notes = [f"Standard errors in parentheses: {errors_in_words(fit)}."]
    for role, words in [("w", "Instruments"), ("absorb", "Fixed effects")]:
        notes += (
            [f"{words}: {interpretation.listed(list(map(label, names[role])))}."] if role in names else []
        )
    if fit.restricted:
        notes.append(
            f"The data reject that the curve is {fit.shape}."
            if fit.restricted.rejected
            else f"The curve is restricted to be {fit.shape}."
        )
    notes += ["† The data do not bound it."] * has_unbounded
    header = [("", ""), *(("", method) for method in methods)]
    return Table(f"Effects on {label(names['y'][0])}.", header, rows, 1, " ".join(notes), "fit", "below")
