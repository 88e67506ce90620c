"""How wide text is in LaTeX's own font, and where to break it. Widths are in ems, and generous."""

import functools
import re

from regiv.reporting.text import Label, joined, maths_width, parts

_WIDTHS = (
    dict.fromkeys("il.,:;'!|[] j-f", 0.34)
    | dict.fromkeys("trs()I", 0.4)
    | dict.fromkeys("0123456789aceogz_$*/†{}", 0.5)
    | dict.fromkeys("bdhknpquvxy", 0.56)
    | dict.fromkeys("MW%@", 1.03)
)
_OTHER = 0.84


@functools.lru_cache(maxsize=4096)
def _plain_width(text: str) -> float:
    # A minus sign is wider than a hyphen, and so is the sign of infinity than its letters.
    return sum(_WIDTHS.get(c, _OTHER) for c in text) + 0.45 * len(re.findall(r"-(?![a-z])|inf", text))


def width(text: str) -> float:
    return sum(
        1.15 * maths_width(part) if k % 2 else _plain_width(part) for k, part in enumerate(parts(text))
    )


def _pieces(text: str, most: float) -> list[str]:
    """Words and formulas. A word that is too long is cut at its punctuation, or else anywhere."""
    pieces: list[str] = []
    for k, part in enumerate(parts(text)):
        for word in [Label(f"${part}$")] if k % 2 else re.findall(r"\S*\s*", part):
            fits = k % 2 or width(word.rstrip()) <= most
            for piece in [word] if fits else re.findall(r"[^_.=/]*[_.=/]?", word):
                pieces += [piece] if fits or width(piece.rstrip()) <= most else piece
    return pieces


def wrapped(text: str, most: float) -> list[str]:
    if width(text) <= most:
        return [text]
    lines = [""]
    for piece in _pieces(text, most):
        trailing_space = _WIDTHS[" "] if piece.endswith(" ") else 0
        if lines[-1] and width(lines[-1]) + width(piece) - trailing_space > most:
            lines.append("")
        lines[-1] = joined(lines[-1], piece)
    return [line if isinstance(line, Label) else line.strip() for line in lines]


def longest_word(text: str) -> float:
    return max((width(piece) for piece in _pieces(text, 9)), default=0)
