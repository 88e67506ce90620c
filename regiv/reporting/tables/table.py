"""A table of text, and its forms: terminal, Markdown, HTML, LaTeX and a data frame."""

import itertools
import textwrap
from collections.abc import Callable, Mapping
from typing import NamedTuple

import pandas as pd
from tabulate import tabulate

from regiv.reporting.tables.entries import Best, Padded, aligned, lines_of, with_mcse
from regiv.reporting.tables.latex import typeset
from regiv.reporting.text import Label, for_html, for_markdown, joined
from regiv.results.measures.performance import Measure

# tabulate strips spaces, so this stands for them until it is done.
_BLANK = "\ue000"


def _in_html(entry: Padded) -> str:
    before, between, after = (
        f'<span style="visibility:hidden">{text}</span>' if text else ""
        for text in (entry.before, entry.between, entry.after)
    )
    value = f"<b>{entry.value}</b>" if isinstance(entry.value, Best) else for_html(entry.value)
    return f"{before}{value}{between}{entry.error}{after}"


class Table(NamedTuple):
    """A table of text, which `text()`, `markdown()`, `html()`, `latex()` and `frame()` give in each form.

    caption: its title. note: what stands under it. Any text may be a `Label`.
    header: for each column, the heading that it shares with its neighbours (or ""), and its own.
    rows: its entries; one such as "0.031 (0.002)" is a value and its Monte Carlo error.
    stubs: how many of the first columns are labels. name: of its file, and in its LaTeX label.
    mcse: "beside", "below" or "none"; by default beside, where the page has room.
    """

    caption: str
    header: list[tuple[str, str]]
    rows: list[list[str]]
    stubs: int = 1
    note: str = ""
    name: str = ""
    mcse: str | None = None

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        caption: str,
        stubs: int = 1,
        digits: int = 3,
        labels: Mapping[str, str] | None = None,
    ) -> "Table":
        """From the columns of `frame`, with numbers after the `stubs` to so many `digits`.

        labels: words or mathematics that stand for a column's name or for an entry.
        """
        own = {text: Label(label) for text, label in (labels or {}).items()}

        def entry(value: object, is_stub: bool) -> str:
            if isinstance(value, float):
                return f"{value:g}" if is_stub else with_mcse(Measure(value), digits)
            return own.get(value, value) if isinstance(value, str) else str(value)

        rows = [[entry(x, k < stubs) for k, x in enumerate(row)] for row in frame.itertuples(index=False)]
        return cls(caption, [("", entry(name, True)) for name in frame.columns], rows, stubs)

    @property
    def groups(self) -> list[tuple[str, int]]:
        return [
            (name, len(list(same))) for name, same in itertools.groupby(group for group, _ in self.header)
        ]

    @property
    def _flat_header(self) -> list[str]:
        return [joined(*filter(None, heading), by=" ") for heading in self.header]

    @property
    def _alignment(self) -> list[str]:
        return ["left"] * self.stubs + ["right"] * (len(self.header) - self.stubs)

    @property
    def _lines(self) -> list[list[str]]:
        return [line for row in self.rows for line in lines_of(row, self.stubs, self.mcse)]

    def _shown(self, show: Callable[[Padded], str]) -> list[tuple[str, ...]]:
        columns = [
            [Padded("", entry) for entry in column] if position < self.stubs else aligned(column)
            for position, column in enumerate(zip(*self._lines, strict=True))
        ]
        return list(zip(*(map(show, column) for column in columns), strict=True))

    def __str__(self) -> str:
        return self.text()

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame([list(map(str, line)) for line in self._lines], columns=self._flat_header)

    def text(self) -> str:
        marked = any(isinstance(entry, Best) for row in self.rows for entry in row)

        def show(entry: Padded) -> str:
            before, between, after = (_BLANK * len(x) for x in (entry.before, entry.between, entry.after))
            return f"{before}{'*' * isinstance(entry.value, Best)}{entry.value}{between}{entry.error}{after}"

        grouped = any(group for group, _ in self.header)
        header = [f"{group}\n{name}" if grouped else name for group, name in self.header]
        body = tabulate(self._shown(show), header, "simple", disable_numparse=True, colalign=self._alignment)
        words = f"{self.caption} {self.note}" + " Here a star stands for bold." * marked
        return f"{textwrap.fill(words, 100)}\n\n{body.replace(_BLANK, ' ')}\n"

    def markdown(self) -> str:
        def show(entry: Padded) -> str:
            return (f"**{entry.value}**" if isinstance(entry.value, Best) else for_markdown(entry.value)) + (
                entry.error
            )

        header = [for_markdown(name) for name in self._flat_header]
        body = tabulate(self._shown(show), header, "pipe", disable_numparse=True, colalign=self._alignment)
        return f"{for_markdown(joined(self.caption, self.note, by=' ')).strip()}\n\n{body}\n"

    def html(self) -> str:
        sides = [f'style="text-align:{side};white-space:nowrap"' for side in self._alignment]

        def line(tag: str, cells: tuple[str, ...]) -> str:
            inside = (f"<{tag} {side}>{cell}</{tag}>" for side, cell in zip(sides, cells, strict=True))
            return f"<tr>{''.join(inside)}</tr>\n"

        shared = "".join(
            f'<th colspan="{span}" style="text-align:center">{for_html(name)}</th>'
            for name, span in self.groups
        )
        head = f"<tr>{shared}</tr>\n" * any(group for group, _ in self.header)
        head += line("th", tuple(for_html(name) for _, name in self.header))
        body = "".join(line("td", cells) for cells in self._shown(_in_html))
        return (
            f"<p><b>{for_html(self.caption)}</b> {for_html(self.note)}</p>\n"
            '<div style="overflow:auto;max-height:45em"><table style="font-variant-numeric:tabular-nums">\n'
            f"<thead>\n{head}</thead>\n<tbody>\n{body}</tbody></table></div>"
        )

    def _repr_html_(self) -> str:
        return self.html()

    def latex(self) -> str:
        """It needs booktabs. A table that a page cannot hold goes on in further panels and floats."""
        return typeset(self)
