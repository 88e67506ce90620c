"""The house style of figures, and their files."""

import contextlib
import functools
import io
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from regiv.core.grids import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "os^Dv<>"
SHADE = "#BFDCEE"
_FOR_OTHER_SCRIPTS = ("DejaVu Sans", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")
# matplotlib's margins and ticks overflow long before the values do, above all on a logarithmic axis.
_LARGEST = 1e100
_CUT_OFF = "Values are cut off at ±1e100"

Item = TypeVar("Item")


@functools.cache
def _fonts() -> list[str]:
    """The house font, and any that are installed for the letters that it lacks."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["STIXGeneral", *(name for name in _FOR_OTHER_SCRIPTS if name in installed)]


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Whatever a matplotlibrc says, which might for one pass users' text through LaTeX."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        # The figure shows a box for such a letter, which says it better than a warning for each.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "font.family": _fonts(),
                "mathtext.fontset": "stix",
                "font.size": 10,
                "axes.titlesize": 10,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.linewidth": 0.6,
                "lines.linewidth": 1.2,
                "lines.markersize": 4,
                "legend.frameon": False,
                # Journals refuse the Type 3 fonts that are the default.
                "pdf.fonttype": 42,
                "ps.fonttype": 42,
            }
        )
        yield


class StyledFigure(Figure):
    """Keeps the house style when a user saves it, and shows in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **settings: Any) -> None:
        with style():
            super().savefig(*arguments, **settings)

    def _repr_png_(self) -> bytes:
        return render(self, "png", 120)


class Drawing(NamedTuple):
    """A figure that is not drawn yet. `shows` is all that it depends on; None where that is not known."""

    shows: object
    make: Callable[[], Figure]


def look(index: int, **changes: Any) -> dict[str, Any]:
    """A series' colour, marker and dashes, which tell it apart in black and white too."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[(index + index // len(COLOURS)) % len(MARKERS)],
        "linestyle": ("-", "--", "-.", ":")[index % 4],
        **changes,
    }


def spread_over(items: Sequence[Item], most: int) -> list[Item]:
    """So many of them, from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(k * (len(items) - 1) / (most - 1))] for k in range(most)]


def say_what_is_left_out(figure: Figure, shown: int, total: int, what: str) -> None:
    if shown < total:
        figure.suptitle(f"{shown} of {total:,} {what}; choose others with where=", fontsize=9)


def panels(count: int, across: int = 3, height: float = 2.3) -> tuple[Figure, list[Axes]]:
    """A figure as wide as a journal's text."""
    across = 2 if count == 4 and across == 3 else min(count, across)
    down = math.ceil(count / across)
    figure = StyledFigure(
        figsize=(6.5 if across > 1 else 5, 0.5 + down * height * (1.3 if count == 1 else 1))
    )
    figure.set_layout_engine("constrained")
    return figure, [figure.add_subplot(down, across, index + 1) for index in range(count)]


def drawable(axes: Axes, values: ArrayLike) -> Array:
    """No larger than an axis can show. The panel says so if any was."""
    if np.any(np.abs(values) > _LARGEST) and all(text.get_text() != _CUT_OFF for text in axes.texts):
        axes.text(0.02, 0.98, _CUT_OFF, transform=axes.transAxes, va="top", fontsize=8)
    return np.clip(np.asarray(values, dtype=np.float64), -_LARGEST, _LARGEST)


def log_y(axes: Axes) -> None:
    """After plotting. Over a short range, matplotlib's own labels run into each other."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    if 4 < high / low < 200:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())


def legend_below(figure: Figure, across: int = 4) -> None:
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries |= dict(zip(names, handles, strict=True))
    if entries:
        longest = max(len(line) for name in entries for line in re.sub(r"\$.*?\$", "xx", name).split("\n"))
        fitting = max(int(16 * figure.get_figwidth() / (longest + 9)), 1)
        figure.legend(entries.values(), list(entries), loc="outside lower center", ncols=min(across, fitting))


def render(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    buffer = io.BytesIO()
    with style():
        # Laid out once and for all. With a layout engine, matplotlib would draw each format twice.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        # Without a date, the same results give the same file.
        figure.savefig(buffer, format=kind, dpi=dpi, metadata={"CreationDate": None} if kind == "pdf" else {})
    return buffer.getvalue()


def save(figure: Figure, add: Callable[[str, bytes], None]) -> None:
    """`add` takes each file's suffix and content."""
    for kind in ("png", "pdf"):
        add(f".{kind}", render(figure, kind))
