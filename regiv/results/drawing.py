"""The house style of figures, and their files."""

import contextlib
import io
import math
import textwrap
from collections.abc import Callable, Iterator

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "os^Dv<>"
SHADE = "#BFDCEE"


@contextlib.contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context(
        {
            "font.family": "STIXGeneral",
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
        }
    ):
        yield


def plain(text: str, width: int = 40) -> str:
    """Users' text for a label: wrapped, and never read as mathematics."""
    return textwrap.fill(text, width).replace("$", r"\$")


def panels(count: int, across: int = 3, height: float = 2.3) -> tuple[Figure, list[Axes]]:
    """A figure as wide as a journal's text."""
    across = 2 if count == 4 and across == 3 else min(count, across)
    down = math.ceil(count / across)
    figure = Figure(figsize=(6.5 if across > 1 else 5, 0.5 + down * height * (1.3 if count == 1 else 1)))
    figure.set_layout_engine("constrained")
    return figure, [figure.add_subplot(down, across, index + 1) for index in range(count)]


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
    figure.legend(entries.values(), list(entries), loc="outside lower center", ncols=across)


def render(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    buffer = io.BytesIO()
    with style():
        # Without a date, the same results give the same file.
        figure.savefig(buffer, format=kind, dpi=dpi, metadata={"CreationDate": None} if kind == "pdf" else {})
    # The layout is settled now; working it out again would double the cost of the next format.
    figure.set_layout_engine(None)
    return buffer.getvalue()


def save(figure: Figure, add: Callable[[str, bytes], None]) -> None:
    """`add` takes each file's suffix and content."""
    for kind in ("png", "pdf"):
        add(f".{kind}", render(figure, kind))
