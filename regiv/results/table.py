"""A table of text, and its forms: terminal, Markdown, booktabs LaTeX and a data frame."""

import itertools
import math
import re
import textwrap
from typing import NamedTuple

import pandas as pd
from tabulate import tabulate

from regiv.results.measures import Measure

_LATEX_WORDS = {"L2": "$L_2$", "Linf": r"$L_\infty$", "inf": r"$\infty$"}
_LATEX_CHARACTERS = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def with_mcse(measure: Measure) -> str:
    """The value, to the digits that two figures of its Monte Carlo error warrant, and that error."""
    value, mcse = measure
    if math.isnan(value):
        return "n/a"
    if not mcse > 1e-12 * abs(value):
        return f"{value:.4g}" + " (0)" * (not math.isnan(mcse))
    decimals = max(1 - math.floor(math.log10(mcse)), 0)
    if decimals > 6 or abs(value) >= 1e6:
        return f"{value:.3e} ({mcse:.1e})"
    return f"{value:.{decimals}f} ({mcse:.{decimals}f})"


def _latex(text: str) -> str:
    words = re.split(r"((?<![^\s=(])(?:L2|Linf|inf)(?![^\s,.)]))", text)
    escaped = "".join(_LATEX_WORDS.get(word) or word.translate(_LATEX_CHARACTERS) for word in words)
    return re.sub(r"(?<![^\s(])-(?=\d)", "$-$", escaped)


def _markdown(text: str) -> str:
    # An underscore inside a word is not markup.
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text.replace("\n", " "))


class Table(NamedTuple):
    """A table of text, which `text()`, `markdown()`, `latex()` and `frame()` give in each form.

    caption: its title and note. rows: its entries. stubs: how many of the first columns are labels.
    header: for each column, the heading that it shares with its neighbours (or ""), and its own.
    """

    caption: str
    header: list[tuple[str, str]]
    rows: list[list[str]]
    stubs: int = 1

    @property
    def groups(self) -> list[tuple[str, int]]:
        return [
            (name, len(list(same))) for name, same in itertools.groupby(group for group, _ in self.header)
        ]

    @property
    def _flat_header(self) -> list[str]:
        return [f"{group} {name}".strip() for group, name in self.header]

    @property
    def _alignment(self) -> list[str]:
        return ["left"] * self.stubs + ["right"] * (len(self.header) - self.stubs)

    def __str__(self) -> str:
        return self.text()

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=self._flat_header)

    def text(self) -> str:
        grouped = any(group for group, _ in self.header)
        header = [f"{group}\n{name}" if grouped else name for group, name in self.header]
        body = tabulate(self.rows, header, "simple", disable_numparse=True, colalign=self._alignment)
        return f"{textwrap.fill(self.caption, 100)}\n\n{body}\n"

    def markdown(self) -> str:
        rows = [[_markdown(cell) for cell in row] for row in self.rows]
        header = [_markdown(name) for name in self._flat_header]
        body = tabulate(rows, header, "pipe", disable_numparse=True, colalign=self._alignment)
        return f"{_markdown(self.caption)}\n\n{body}\n"

    def latex(self) -> str:
        def line(cells: list[str]) -> str:
            return " & ".join(cells) + r" \\"

        lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{_latex(self.caption)}}}\medskip"]
        lines += [rf"\begin{{tabular}}{{{''.join(side[0] for side in self._alignment)}}}", r"\toprule"]
        if any(group for group, _ in self.header):
            lines.append(
                line([rf"\multicolumn{{{span}}}{{c}}{{{_latex(name)}}}" for name, span in self.groups])
            )
            ends = itertools.accumulate(span for _, span in self.groups)
            lines += [
                rf"\cmidrule(lr){{{end - span + 1}-{end}}}"
                for (name, span), end in zip(self.groups, ends, strict=True)
                if name
            ]
        lines += [line([_latex(name) for _, name in self.header]), r"\midrule"]
        lines += [line([_latex(cell) for cell in row]) for row in self.rows]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])
