"""The figure of a fit."""

from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from regiv.core.sample import as_columns
from regiv.fitting.estimates import Estimates
from regiv.fitting.points import a_few_values
from regiv.fitting.sensitivity import BAND, Sensitivity
from regiv.reporting.plots.drawing import COLOURS, SHADE, StyledFigure, legend_below, log_y, look, style
from regiv.reporting.text import for_figure

_NESTED_SHADES = ("#E3EFF8", "#BBD9ED", "#8DC0E0")


def _name(fit: Estimates, role: str, position: int = 0) -> str:
    return for_figure(fit.variables.label(fit.variables.names[role][position]))


def _level(fit: Estimates) -> str:
    return f"{100 * fit.specification.level:g}%"


def _curve(axes: Axes, table: pd.DataFrame, column: str, prefix: str, level: str) -> None:
    z = table["z"]
    axes.plot(z, table[column], color="black", label="Estimate")
    axes.set_xmargin(0)
    if f"{prefix}lower" in table and not np.isfinite(table[f"{prefix}upper"] - table[f"{prefix}lower"]).any():
        axes.set_title("The band is unbounded")
        return
    for kind, colour, name in [("", SHADE, "Uniform"), ("pointwise_", "#8DC0E0", "Pointwise")]:
        if f"{prefix}{kind}lower" in table:
            lower, upper = table[f"{prefix}{kind}lower"], table[f"{prefix}{kind}upper"]
            axes.fill_between(z, lower, upper, color=colour, lw=0, label=f"{name} {level} band")


def _coefficients(axes: Axes, fit: Estimates) -> None:
    """Per standard deviation, since the regressors' units differ."""
    table, sd = fit.whole_curve, as_columns(fit.variables.sample.z).std(axis=0)
    places = np.arange(len(table))
    axes.axvline(0, color="0.7", lw=0.8)
    lower, upper = (sd * table[f"pointwise_{end}"] for end in ("lower", "upper"))
    axes.hlines(places, lower, upper, COLOURS[5], lw=2.5, label=f"{_level(fit)} interval")
    axes.plot(sd * table["estimate"], places, "o", color="black", label="Estimate")
    axes.set_yticks(places, [for_figure(fit.variables.label(name), 20) for name in table["column"]])
    axes.set(
        ylim=(len(table) - 0.5, -0.5), title="The intervals are unbounded" if np.isinf(lower).all() else ""
    )


def _slices(axes: Axes, fit: Estimates) -> None:
    """Along the first regressor, or along the second if the first is binary."""
    table = fit.whole_curve
    along, held = (1, 0) if table["z"].nunique() <= 2 < table["z2"].nunique() else (0, 1)
    x, other = (table[("z", "z2")[axis]] for axis in (along, held))
    lattice, wanted = np.unique(other), a_few_values(fit.variables.sample.z[:, held])
    for index, value in enumerate(np.unique(lattice[np.abs(lattice - wanted[:, None]).argmin(axis=1)])):
        own, colour = table[other == value], COLOURS[index]
        label = f"{_name(fit, 'z', held)} = {value:.4g}"
        axes.plot(x[own.index], own["estimate"], **look(index, marker="none", label=label))
        if "lower" in own and not fit.has_unbounded_band:
            axes.fill_between(x[own.index], own["lower"], own["upper"], color=colour, alpha=0.18, lw=0)
        elif "instrument_only" in own and not fit.problem.features.exogenous:
            axes.plot(x[own.index], own["instrument_only"], color=colour, lw=0.5)
    if "lower" in table and not fit.has_unbounded_band:
        axes.fill_between([], [], [], color="0.85", lw=0, label=f"Uniform {_level(fit)} band")
    elif "instrument_only" in table and not fit.problem.features.exogenous:
        axes.plot([], [], color="0.3", lw=0.5, label="Instrument only")
    notes = ["Other regressors at their medians"] if "z3" in table else []
    notes += ["The band is unbounded"] if fit.has_unbounded_band else []
    axes.set(xlabel=_name(fit, "z", along), ylabel=_name(fit, "y"), title="\n".join(notes), xmargin=0)


def _spectrum(axes: Axes, fit: Estimates) -> None:
    found = fit.identification
    count = min(len(found.singular_values), max(found.directions + 4, 6), 30)
    directions, noise = np.arange(1, count + 1), found.noise_levels[:count]
    axes.plot(directions, found.singular_values[:count], "o", color=COLOURS[0], label="Singular value")
    if np.any(noise > 0):
        axes.plot(
            directions, noise, "_", color=COLOURS[1], markersize=12, markeredgewidth=1.5, label="Noise level"
        )
    axes.set(xlabel="Direction, slopes first" if found.slopes else "Direction", xlim=(0.5, count + 0.5))
    log_y(axes)
    axes.set_title(f"Directions pinned down: {found.directions}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _assumed_bands(axes: Axes, fit: Estimates, sensitivity: Sensitivity) -> None:
    bands = {bound: sensitivity.band(bound) for bound in reversed(sensitivity.drawn)}
    for (bound, band), colour in zip(bands.items(), _NESTED_SHADES, strict=False):
        if np.isfinite(band.upper - band.lower).mean() > 0.9:
            source = "the regression's" if bound == sensitivity.shown else "roughness"
            label = f"Assuming {source} {bound:g}"
            axes.fill_between(fit.whole_curve["z"], band.lower, band.upper, color=colour, lw=0, label=label)
            axes.set_title(f"Uniform {_level(fit)} bands, under assumptions")


def _sensitivity(axes: Axes, fit: Estimates) -> None:
    frame = fit.sensitivity[fit.sensitivity["roughness"] > 0]
    effects = frame[frame["name"] != BAND].groupby("name", sort=False)
    for (name, own), colour in zip(effects, COLOURS[2:], strict=False):
        label = for_figure(f"{str(name)[0].upper()}{str(name)[1:]}".replace("Phi", "phi"), 34)
        axes.fill_between(
            own["roughness"], own["lower"], own["upper"], color=colour, alpha=0.35, lw=0, label=label
        )
        if own["roughness"].min() < (first := own["includes_zero_from"].iloc[0]) < own["roughness"].max():
            axes.plot(first, 0, "o", color=colour, markeredgecolor="black", zorder=3)
    band = frame[frame["name"] == BAND]
    axes.plot(band["roughness"], band["width"], ":", color="black", label="Width of the band")
    axes.axhline(0, color="0.7", lw=0.7, zorder=0)
    axes.set(xscale="log", xlabel="Assumed roughness", title="Sensitivity", xmargin=0)
    # The widest would otherwise flatten all that lies near the roughness shown.
    near = frame[frame["roughness"] <= frame["roughness"].unique()[-3]]
    values = np.concatenate([[0], near["lower"], near["upper"], near["width"][near["name"] == BAND]])
    if np.ptp(values := values[np.isfinite(values)]):
        axes.set_ylim(values.min() - 0.05 * np.ptp(values), values.max() + 0.05 * np.ptp(values))


def _phi(axes: Axes, fit: Estimates) -> None:
    table = fit.whole_curve
    _curve(axes, table, "estimate", "", _level(fit))
    if fit.has_unbounded_band and fit.under_bounds:
        _assumed_bands(axes, fit, fit.under_bounds)
    if fit.restricted and fit.restricted.binds:
        axes.plot(table["z"], table["unrestricted"], "--", color=COLOURS[1], label="Without the restriction")
    elif "instrument_only" in table and not (fit.restricted or fit.problem.features.exogenous):
        axes.plot(table["z"], table["instrument_only"], "--", color=COLOURS[1], label="Instrument only")
    for end in ("set_lower", "set_upper") if "set_lower" in table else ():
        axes.plot(table["z"], table[end], ":", color=COLOURS[2], label="Set estimate")
    axes.set(xlabel=_name(fit, "z"), ylabel=_name(fit, "y"))
    if fit.model.has_coefficients:
        axes.set(xlabel="Position among the columns of $z$", ylabel=f"Effect on {_name(fit, 'y')}")


def _estimate(axes: Axes, fit: Estimates) -> None:
    if "z2" in fit.whole_curve:
        _slices(axes, fit)
    elif fit.is_linear_iv and fit.model.has_coefficients:
        _coefficients(axes, fit)
        axes.set_xlabel(f"Effect on {_name(fit, 'y')} of one standard deviation")
    else:
        _phi(axes, fit)


def _derivative(axes: Axes, fit: Estimates) -> None:
    _curve(axes, fit.whole_curve, "derivative", "derivative_", _level(fit))
    # Zero gives the scale, without which the least wiggle fills the panel.
    axes.axhline(0, color="0.7", lw=0.7, zorder=0)
    axes.set(xlabel=_name(fit, "z"), ylabel="Derivative")
    if axes.get_title() and fit.specification.roughness is None:
        axes.set_title("No band without roughness=")


def fit_figure(fit: Estimates, alone: bool, axes: Axes | None = None) -> Figure:
    """The estimate on the left, and smaller panels down the right; or the estimate alone, on these `axes`."""
    if axes is not None:
        _estimate(axes, fit)
        axes.legend()
        return cast(Figure, axes.figure)
    table, others = fit.whole_curve, [_spectrum]
    if "z2" not in table and "derivative" in table:
        others.insert(0, _derivative)
    if np.isfinite(fit.sensitivity["width"].astype(float)).any() and not alone:
        others.insert(-1, _sensitivity)
    height = 3.5 if alone else (3.5, 4.2, 5.8)[len(others) - 1]
    if fit.is_linear_iv and fit.model.has_coefficients:
        height = max(2.8, 1 + 0.2 * len(table))
    with style():
        figure = StyledFigure(figsize=(5 if alone else 6.5, height), layout="constrained")
        grid = (
            figure.add_gridspec(len(others), 2, width_ratios=[1.7, 1]) if not alone else figure.add_gridspec()
        )
        _estimate(figure.add_subplot(grid[:, 0]), fit)
        for row, paint in enumerate([] if alone else others):
            paint(figure.add_subplot(grid[row, 1]), fit)
        legend_below(figure, 2 if alone or fit.has_unbounded_band else 3)
    return figure
