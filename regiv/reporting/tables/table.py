"""A table, and its forms: terminal, Markdown, HTML, LaTeX and a data frame."""

import itertools
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd
from tabulate import tabulate

from regiv.reporting.tables.body import Body, Padded, aligned
from regiv.reporting.tables.entries import Entry, Numeral, Row, read
from regiv.reporting.tables.latex import typeset
from regiv.reporting.text import Label, for_html, for_markdown, joined

# tabulate strips spaces, so this stands for them until it is done.
_BLANK = "\ue000"


def _in_html(entry: Padded) -> str:
    before, between, after = (
        f'<span style="visibility:hidden">{text}</span>' if text else ""
        for text in (entry.before, entry.between, entry.after)
    )
    value = f"<b>{entry.value}</b>" if entry.best else for_html(entry.value)
    return f"{before}{value}{between}{entry.error}{after}"


def _written(entry: Entry | str, is_stub: bool) -> Numeral | str:
    if isinstance(entry, Entry):
        return str(entry) if is_stub else entry.written()
    return entry if is_stub else read(entry)


class Table(NamedTuple):
    """A table, which `text()`, `markdown()`, `html()`, `latex()` and `frame()` give in each form.

    caption: its title. note: what stands under it. Any text may be a `Label`.
    header: for each column, the heading that it shares with its neighbours (or ""), and its own.
    rows: its entries; one such as "0.031 (0.002)" is a value and its Monte Carlo error. In regiv's own
        tables a number has `value` and `error`, and prints and compares as that text.
    stubs: how many of the first columns are labels. name: of its file, and in its LaTeX label.
    mcse: "beside", "below" or "none"; by default beside, where the page has room.
    """

    caption: str
    header: list[tuple[str, str]]
    rows: Sequence[Row]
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

        def label(value: object) -> str:
            if isinstance(value, float):
                return f"{value:g}"
            return own.get(value, value) if isinstance(value, str) else str(value)

        def entry(value: object, is_stub: bool) -> Entry | str:
            if isinstance(value, float) and not is_stub:
                return Entry(value, digits=digits)
            return label(value)

        rows = [[entry(x, k < stubs) for k, x in enumerate(row)] for row in frame.itertuples(index=False)]
        return cls(caption, [("", label(name)) for name in frame.columns], rows, stubs)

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
    def _body(self) -> Body:
        rows = [[_written(entry, k < self.stubs) for k, entry in enumerate(row)] for row in self.rows]
        return Body(self.header, rows, self.stubs, self.mcse)

    def _shown(self, show: Callable[[Padded], str]) -> list[tuple[str, ...]]:
        columns = map(aligned, zip(*self._body.lines(), strict=True))
        return list(zip(*(map(show, column) for column in columns), strict=True))

    def __str__(self) -> str:
        return self.text()

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame([list(map(str, line)) for line in self._body.lines()], columns=self._flat_header)

    def text(self) -> str:
        def show(entry: Padded) -> str:
            before, between, after = (_BLANK * len(x) for x in (entry.before, entry.between, entry.after))
            star = "*" if entry.best else ""
            return f"{before}{star}{entry.value}{between}{entry.error}{after}"

        grouped = any(group for group, _ in self.header)
        header = [f"{group}\n{name}" if grouped else name for group, name in self.header]
        body = tabulate(self._shown(show), header, "simple", disable_numparse=True, colalign=self._alignment)
        words = f"{self.caption} {self.note}"
        if any(isinstance(entry, Entry) and entry.best for row in self.rows for entry in row):
            words += " Here a star stands for bold."
        return f"{textwrap.fill(words, 100)}\n\n{body.replace(_BLANK, ' ')}\n"

    def markdown(self) -> str:
        def show(entry: Padded) -> str:
            value = f"**{entry.value}**" if entry.best else for_markdown(entry.value)
            return value + entry.error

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
        head = f"<tr>{shared}</tr>\n" if any(group for group, _ in self.header) else ""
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
        return typeset(self._body, self.caption, self.note, self.name)
