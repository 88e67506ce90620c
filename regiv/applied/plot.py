"""The figure of a fit."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from regiv.applied.findings import Findings
from regiv.results.drawing import COLOURS, SHADE, legend_below, panels, style
from regiv.results.text import for_figure


def _curve(axes: Axes, table: pd.DataFrame, column: str, prefix: str, level: str) -> None:
    z = table["z"]
    axes.plot(z, table[column], color="black", label="Estimate")
    axes.set_xmargin(0)
    if f"{prefix}lower" in table and not np.isfinite(table[f"{prefix}lower"]).any():
        axes.set_title("The band is unbounded")
        return
    for kind, colour, name in [("", SHADE, "Uniform"), ("pointwise_", "#8DC0E0", "Pointwise")]:
        if f"{prefix}{kind}lower" in table:
            lower, upper = table[f"{prefix}{kind}lower"], table[f"{prefix}{kind}upper"]
            axes.fill_between(z, lower, upper, color=colour, lw=0, label=f"{name} {level} band")


def _coefficients(axes: Axes, fit: Findings, level: str) -> None:
    """Per standard deviation, since the regressors' units differ."""
    table, sd = fit.whole_curve, fit.variables.sample.z.std(axis=0)
    places = np.arange(len(table))
    axes.axvline(0, color="0.7", lw=0.8)
    lower, upper = (sd * table[f"pointwise_{end}"] for end in ("lower", "upper"))
    axes.hlines(places, lower, upper, COLOURS[5], lw=2.5, label=f"{level} interval")
    axes.plot(sd * table["estimate"], places, "o", color="black", label="Estimate")
    axes.set_yticks(places, [for_figure(name, 20) for name in table["column"]])
    axes.set(ylim=(len(table) - 0.5, -0.5), title="The intervals are unbounded" * bool(np.isinf(lower).all()))


def _surface(figure: Figure, axes: Axes, table: pd.DataFrame, values: pd.Series, title: str) -> None:
    shape = table["z"].nunique(), table["z2"].nunique()
    first, second, height = (
        np.reshape(column.to_numpy(), shape) for column in (table["z"], table["z2"], values)
    )
    axes.set_title(title if np.isfinite(height).all() else f"{title}: unbounded")
    if np.isfinite(height).all():
        figure.colorbar(axes.contourf(first, second, height, 12))


def _spectrum(axes: Axes, fit: Findings) -> None:
    found = fit.identification
    count = min(len(found.singular_values), max(found.directions + 4, 6), 30)
    directions, noise = np.arange(1, count + 1), found.noise_levels[:count]
    axes.plot(directions, found.singular_values[:count], "o", color=COLOURS[0], label="Singular value")
    if np.any(noise > 0):
        axes.plot(
            directions, noise, "_", color=COLOURS[1], markersize=12, markeredgewidth=1.5, label="Noise level"
        )
    axes.set(
        yscale="log", xlabel="Direction" + ", slopes first" * bool(found.slopes), xlim=(0.5, count + 0.5)
    )
    axes.set_title(f"Directions pinned down: {found.directions}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def fit_figure(fit: Findings) -> Figure:
    table, level = fit.whole_curve, f"{100 * fit.recipe.level:g}%"
    y, *z = (for_figure(name) for name in fit.variables.names["y"] + fit.variables.names["z"][:2])
    with style():
        figure, all_axes = panels(3 if ("lower" if "z2" in table else "derivative") in table else 2)
        if "z2" in table:
            figure.set_figwidth(8)
            _surface(figure, all_axes[0], table, table["estimate"], y)
            if "lower" in table:
                _surface(figure, all_axes[1], table, table["upper"] - table["lower"], "Band width")
            for axes in all_axes[:-1]:
                axes.set(xlabel=z[0], ylabel=z[1])
        elif fit.is_linear and fit.is_functional:
            figure.set_figheight(max(2.8, 1 + 0.2 * len(table)))
            _coefficients(all_axes[0], fit, level)
            all_axes[0].set_xlabel(f"Effect on {y} of one standard deviation")
        else:
            _curve(all_axes[0], table, "estimate", "", level)
            if "instrument_only" in table and not fit.problem.features.exogenous:
                label = f"Instrument only (shape borrowed: {fit.estimate.statistics['borrowed']:.0%})"
                all_axes[0].plot(table["z"], table["instrument_only"], "--", color=COLOURS[1], label=label)
            all_axes[0].set(xlabel=z[0], ylabel=y)
            if fit.is_functional:
                all_axes[0].set(xlabel="Position among the columns of $z$", ylabel=f"Effect on {y}")
            if "set_lower" in table:
                for end in ("set_lower", "set_upper"):
                    all_axes[0].plot(table["z"], table[end], ":", color=COLOURS[2], label="Set estimate")
            if "derivative" in table:
                _curve(all_axes[1], table, "derivative", "derivative_", level)
                all_axes[1].set(xlabel=z[0], ylabel="Derivative")
                if all_axes[1].get_title() and fit.recipe.roughness is None:
                    all_axes[1].set_title("No band without roughness=")
        _spectrum(all_axes[-1], fit)
        legend_below(figure, 3)
    return figure
