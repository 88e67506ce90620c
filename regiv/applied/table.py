"""A fit as a paper's table."""

import math
from typing import Any

from regiv.applied import verdict, wording
from regiv.applied.findings import Findings
from regiv.results.entries import with_mcse
from regiv.results.measures import Measure
from regiv.results.table import Table


def _decimals(rows: list[dict[Any, Any]]) -> int:
    """Enough for two figures of the row's least standard error, and at least three where that is below 1."""
    sizes = [row["se"] for row in rows if 0 < row["se"] < math.inf] or [abs(rows[0]["estimate"]) or 1]
    figures = 1 - math.floor(math.log10(min(sizes)))
    return max(figures, 3) if min(sizes) < 1 else max(figures, 0)


def _entry(row: dict[Any, Any] | None, decimals: int) -> str:
    if row is None:
        return ""
    is_bounded = math.isfinite(row["upper"] - row["lower"])
    text = with_mcse(Measure(row["estimate"], row["se"] if is_bounded else math.nan), decimals)
    return text + "†" * math.isinf(row["upper"] - row["lower"])


def fit_table(fit: Findings) -> Table:
    own = "Linear IV" if fit.is_linear else "Nonparametric"
    methods = {own: fit.effects, **fit.linear}
    by_name = [{row["name"]: row for row in effects.to_dict("records")} for effects in methods.values()]
    blank, rows = [""] * (len(methods) - 1), []
    for name in dict.fromkeys(name for own in by_name for name in own):
        decimals = _decimals([own[name] for own in by_name if name in own])
        stub = fit.in_labels(name).removeprefix("coefficient of ")
        rows.append(
            [
                stub.replace("average derivative in", "Average derivative in"),
                *(_entry(own.get(name), decimals) for own in by_name),
            ]
        )
    has_unbounded = any("†" in entry for row in rows for entry in row[1:])
    for words, test in verdict.named_tests(fit):
        is_f = words.startswith("first")
        entry = f"{test.value:.1f}" if is_f else f"{test.p_value:.3f}"
        rows.append([f"{words[0].upper()}{words[1:]}{', p-value' * (not is_f)}", entry, *blank])
    rows.append(["Observations", *[f"{fit.n:,}"] * len(methods)])

    names, label = fit.variables.names, fit.variables.label
    notes = [f"Standard errors in parentheses: {wording.errors(fit)}."]
    for role, words in [("w", "Instruments"), ("absorb", "Fixed effects")]:
        notes += [f"{words}: {verdict.listed(list(map(label, names[role])))}."] if role in names else []
    notes += [f"The curve is restricted to be {fit.shape}."] * bool(fit.shape)
    notes += ["† The data do not bound it."] * has_unbounded
    header = [("", ""), *(("", method) for method in methods)]
    return Table(f"Effects on {label(names['y'][0])}.", header, rows, 1, " ".join(notes), "fit", "below")
