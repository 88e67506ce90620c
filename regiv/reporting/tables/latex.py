"""Sets a table in LaTeX, with booktabs alone, so that it fits the page of a 12-point article.

The 10- and 11-point pages have more room for their type. Whatever is too wide gets smaller type, then its
errors below the values, then wrapped labels, and then further panels; whatever is too long, further floats.
"""

import itertools
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from regiv.reporting.tables.body import Body, Line, Padded, aligned, text_of
from regiv.reporting.tables.entries import Numeral
from regiv.reporting.tables.wrapping import longest_word, width, wrapped
from regiv.reporting.text import Label, for_latex, joined, parts


class _Size(NamedTuple):
    """A size of type, with the page's width in its ems and the page's height in its lines."""

    command: str
    across: float
    down: float


_SMALL, _SMALLER = _Size(r"\small", 35.3, 38), _Size(r"\footnotesize", 38.7, 43)
_GAP = 1.0
_WIDEST_TEXT = 14
_OVERRUN = 2
# Bold that is not extended has the widths of plain digits.
_NARROW_BOLD = r"\renewcommand{\bfdefault}{b}"


class _Column(NamedTuple):
    """`cells` has LaTeX for each line of the table, and `heights` the lines of text in it."""

    group: str
    heading: list[str]
    cells: list[str]
    heights: list[int]
    width: float


def _hidden(text: str) -> str:
    return rf"\phantom{{{for_latex(text).replace('$-$', '-').replace('-', '$-$')}}}" if text else ""


def _number(entry: Padded) -> str:
    def signed(text: str) -> str:
        return for_latex(text).replace("e-", "e$-$").replace("-inf", r"$-\infty$")

    value = signed(entry.value)
    if entry.best:
        value = rf"\textbf{{{value}}}"
    return (
        f"{_hidden(entry.before)}{value}{_hidden(entry.between)}{signed(entry.error)}{_hidden(entry.after)}"
    )


def _stacked(lines: Sequence[str]) -> str:
    if len(lines) == 1:
        return for_latex(lines[0])
    return r"\vtop{" + "".join(rf"\hbox{{\strut {for_latex(line)}}}" for line in lines) + "}"


def _heading(lines: Sequence[str], side: str = "c") -> str:
    if len(lines) == 1:
        return for_latex(lines[0])
    return rf"\shortstack[{side}]{{" + r"\\".join(rf"\strut {for_latex(line)}" for line in lines) + "}"


def _column(heading: tuple[str, str], entries: Line, most: float) -> _Column:
    cells, heights, widest = [], [], 0.0
    for entry, padded in zip(entries, aligned(entries), strict=True):
        if isinstance(entry, Numeral):
            text = padded.before + padded.value + padded.between + padded.error + padded.after
            cell, height, own = _number(padded), 1, width(text)
        else:
            lines = wrapped(entry, most)
            cell, height, own = _stacked(lines), len(lines), max(map(width, lines))
        cells.append(cell)
        heights.append(height)
        widest = max(widest, own)
    lines = wrapped(heading[1], min(max(widest, longest_word(heading[1]), 4.5), max(most, widest)))
    return _Column(heading[0], lines, cells, heights, max(widest, *map(width, lines)))


def _span(columns: Sequence[_Column]) -> float:
    """With a gap after each. A shared heading may make its columns wider."""
    return sum(
        max(sum(column.width + _GAP for column in same), longest_word(group) + _GAP)
        for group, same in itertools.groupby(columns, lambda column: column.group)
    )


def _panels(values: Sequence[_Column], room: float) -> list[list[_Column]]:
    """Columns that share a heading stay together where they can."""
    units: list[list[_Column]] = []
    for group, members in itertools.groupby(values, lambda column: column.group):
        same = list(members)
        units += [same] if group and _span(same) <= room else [[column] for column in same]

    def filled(most: float) -> list[list[_Column]]:
        panels: list[list[_Column]] = [[]]
        for unit in units:
            if panels[-1] and _span([*panels[-1], *unit]) > most:
                panels.append([])
            panels[-1] += unit
        return panels

    # Of the ways to make so few panels, about the most even.
    fewest = len(filled(room))
    return next(p for share in (0.5, 0.6, 0.7, 0.8, 0.9, 1) if len(p := filled(share * room)) == fewest)


class _Setting:
    """One way to set a table. `panels` holds the columns of each, with the stubs first."""

    def __init__(self, body: Body, size: _Size, wrap_stubs: bool) -> None:
        self.size, self.stubs = size, body.stubs
        self.rows, lines = body.lines_by_row(), body.lines()
        entries = [[line[k] for line in lines] for k in range(len(body.header))]

        def columns(positions: range, most: float) -> list[_Column]:
            return [_column(body.header[k], entries[k], most) for k in positions]

        values = columns(range(body.stubs, len(entries)), _WIDEST_TEXT)
        stubs, most = columns(range(body.stubs), math.inf), size.across
        page = size.across + _GAP
        while wrap_stubs and most > 3 and _span(stubs) > max(page - _span(values), page / 2):
            most = 0.85 * min(most, max(column.width for column in stubs))
            stubs = columns(range(body.stubs), most)
        self.panels = [[*stubs, *panel] for panel in _panels(values, page - _span(stubs))]
        self.fits = len(self.panels) == 1 and _span(self.panels[0]) <= page
        labels = {text for k in range(body.stubs) for text in (body.header[k][1], *map(text_of, entries[k]))}
        self.is_cramped = most <= 3 or any(longest_word(label) > most for label in labels)

    def _head(self, panel: Sequence[_Column]) -> tuple[list[str], float]:
        """Its lines of LaTeX, and its height."""
        sides = "l" * self.stubs + "c" * (len(panel) - self.stubs)
        lines = [rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}", r"\toprule"]
        height = 2.5 + 1.3 * max(len(column.heading) for column in panel)
        if any(column.group for column in panel):
            cells, rules, start, tallest = [], [], 1, 1
            for group, members in itertools.groupby(panel, lambda column: column.group):
                same = list(members)
                words, end = wrapped(group, _span(same) - _GAP), start + len(same) - 1
                is_last = end == len(panel)
                shape = ("@{}" if start == 1 else "") + ("c@{}" if is_last else "c")
                cells.append(rf"\multicolumn{{{len(same)}}}{{{shape}}}{{{_heading(words)}}}")
                if group:
                    rules.append(rf"\cmidrule({'l' if is_last else 'lr'}){{{start}-{end}}}")
                start, tallest = end + 1, max(tallest, len(words))
            lines += [_line(cells), "".join(rules)]
            height += 1.3 * tallest
        headings = [_heading(column.heading, side) for column, side in zip(panel, sides, strict=True)]
        return [*lines, _line(headings), r"\midrule"], height

    def _bodies(self, panel: Sequence[_Column]) -> Iterator[tuple[list[str], float]]:
        """Each row's LaTeX and height. Space sets off the rows that share their first label."""
        firsts = [row[0][0] for row in self.rows]
        grouped = self.stubs > 1 and len(list(itertools.groupby(filter(None, firsts)))) <= len(firsts) / 2
        start = 0
        for index, row in enumerate(self.rows):
            positions, start = range(start, start + len(row)), start + len(row)
            apart = grouped and index > 0 and firsts[index] not in ("", firsts[index - 1])
            lines = [_line([column.cells[k] for column in panel]) for k in positions]
            height = sum(max(column.heights[k] for column in panel) for k in positions)
            yield ([r"\addlinespace", *lines], height + 0.5) if apart else (lines, height)

    def floats(self, reserved: float) -> list[list[str]]:
        """The tabulars of each float, which has `reserved` lines taken by words."""
        floats: list[list[str]] = [[]]
        room = left = max(self.size.down - reserved, 12)
        ending = [r"\bottomrule", r"\end{tabular}\par\medskip"]
        for panel in self.panels:
            (head, head_height), bodies = self._head(panel), list(self._bodies(panel))
            if floats[-1] and head_height + sum(height for _, height in bodies) > left:
                floats, left = [*floats, []], room
            floats[-1] += head
            left -= head_height
            for index, (lines, height) in enumerate(bodies):
                # A few last rows overrun rather than start a float, as the page's margin has room for them.
                if index and height > left and sum(own for _, own in bodies[index:]) > left + _OVERRUN:
                    floats[-1] += ending
                    floats, left = [*floats, list(head)], room - head_height
                floats[-1] += lines
                left -= height
            floats[-1] += ending
        return floats


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _paragraph(text: str) -> str:
    """A long word may break after every twelfth character."""

    def breakable(word: re.Match[str]) -> str:
        return "\ue000".join(textwrap.wrap(word[0], 12, break_on_hyphens=False))

    pieces = (
        Label(f"${part}$") if k % 2 else re.sub(r"\S{25,}", breakable, part)
        for k, part in enumerate(parts(text))
    )
    return for_latex(joined(*pieces)).replace("\ue000", r"\hspace{0pt}")


def _with_one_stub(body: Body) -> Body:
    """So many labels cannot stand side by side."""
    count = body.stubs
    header = [("", joined(*(name for _, name in body.header[:count]), by=", ")), *body.header[count:]]
    rows = [[joined(*(text_of(x) or "-" for x in row[:count]), by=", "), *row[count:]] for row in body.rows]
    return body._replace(header=header, rows=rows, stubs=1)


def _best_setting(body: Body) -> _Setting:
    narrow = body._replace(mcse=body.mcse or "below")
    for size, place in dict.fromkeys([(_SMALL, body.mcse), (_SMALLER, body.mcse), (_SMALLER, narrow.mcse)]):
        if (setting := _Setting(body._replace(mcse=place), size, wrap_stubs=False)).fits:
            return setting
    setting = _Setting(narrow, _SMALLER, wrap_stubs=True)
    return _Setting(_with_one_stub(narrow), _SMALLER, wrap_stubs=True) if setting.is_cramped else setting


def typeset(body: Body, caption: str, note: str, name: str) -> str:
    setting = _best_setting(body)
    label = "tab:" + re.sub(r"[^A-Za-z0-9_.-]", "-", name)
    floats = setting.floats(3 + 1.3 * len(wrapped(caption, 28)) + len(wrapped(note, 34)))
    lines = []
    for index, tabulars in enumerate(floats):
        lines += [r"\begin{table}[htbp]", r"\centering"]
        if not index:
            named = rf"\label{{{label}}}" if name else ""
            lines.append(rf"{{\sloppy\caption{{{_paragraph(caption)}}}{named}}}\medskip")
        else:
            lines.append(r"\tablename~\thetable, continued\par\medskip")
        lines += [rf"{setting.size.command}\setlength{{\tabcolsep}}{{{_GAP / 2}em}}{_NARROW_BOLD}", *tabulars]
        if note and index == len(floats) - 1:
            lines.append(rf"\parbox{{\linewidth}}{{\footnotesize\sloppy {_paragraph(note)}}}")
        lines.append(r"\end{table}")
        # LaTeX holds only so many floats back.
        if index % 10 == 9:
            lines.append(r"\clearpage")
    return "\n".join([*lines, ""])
