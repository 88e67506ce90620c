"""Labels, which may hold mathematics, and all other text, which stays text in every form."""

import base64
import functools
import html
import io
import re
import textwrap

from regiv.core.validation import InputError
from regiv.reporting.latex_characters import escaped

_MATHS = re.compile(r"(?<!\\)\$(.+?)(?<!\\)\$")
# TeX reads the first of these before it reads commands, and matplotlib lets anything pass inside \text.
_NOT_MATHS = re.compile(r"\^\^|(?<!\\)[%#&]|\\\\|\\text\s*\{[^}]*[\\_^{]")
NORMS = {"L2": "$L_2$", "Linf": r"$L_\infty$"}
_LATEX_WORDS = NORMS | {"inf": r"$\infty$"}


class Label(str):
    """Text in which what stands between dollar signs is mathematics: `Label(r"Strength $\\pi$")`.

    text: the label; `\\$` is a dollar sign. Any other string in a table or a figure is shown as it is.
    """

    parts: tuple[str, ...]
    """Text and mathematics in turn."""

    def __new__(cls, text: str) -> "Label":
        pieces = _MATHS.split(text)
        pieces[::2] = [piece.replace("\\$", "$") for piece in pieces[::2]]
        for maths in pieces[1::2]:
            maths_width(maths)
        return cls._of(pieces)

    @classmethod
    def of_known_maths(cls, maths: str) -> "Label":
        """For regiv's own symbols, which need no check; that would load matplotlib's fonts."""
        return cls._of(["", maths, ""])

    @classmethod
    def _of(cls, pieces: list[str]) -> "Label":
        label = str.__new__(cls, "$".join(pieces))
        label.parts = tuple(pieces)
        return label

    def __repr__(self) -> str:
        return f"Label{self.parts!r}"

    def __reduce__(self) -> tuple[object, ...]:
        return Label._of, (list(self.parts),)


def parts(text: str) -> tuple[str, ...]:
    return text.parts if isinstance(text, Label) else (text,)


def joined(*texts: str, by: str = "") -> str:
    """As `by.join(texts)`, keeping apart what is mathematics."""
    pieces = [""]
    for index, text in enumerate(texts):
        first, *others = parts(text)
        pieces[-1] += by + first if index else first
        pieces += others
    return Label._of(pieces) if len(pieces) > 1 else pieces[0]


@functools.cache
def maths_width(maths: str) -> float:
    """In ems. Only what matplotlib can draw passes, so a label cannot bring other commands into a paper."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import MathTextParser

    try:
        if _NOT_MATHS.search(maths):
            raise ValueError
        font = FontProperties(size=100, math_fontfamily="cm")
        return float(MathTextParser("path").parse(f"${maths}$", 72, font).width) / 100
    except (ValueError, RecursionError):
        raise InputError(
            f"the label's ${maths}$ is not mathematics that both LaTeX and matplotlib draw; "
            "write a dollar sign as \\$"
        ) from None


def _escaped_for_latex(text: str) -> str:
    words = re.split(r"((?<![^\s=(])(?:L2|Linf|inf)(?![^\s,.)]))", text)
    latex = "".join(_LATEX_WORDS.get(word) or escaped(word) for word in words)
    return re.sub(r"(?<![^\s(=])-(?=\d)", "$-$", latex)


def for_latex(text: str) -> str:
    def formula(maths: str) -> str:
        """\\text would need amsmath."""
        return "$" + re.sub(r"\\text\b", r"\\textrm", maths) + "$"

    return "".join(formula(part) if k % 2 else _escaped_for_latex(part) for k, part in enumerate(parts(text)))


def for_markdown(text: str) -> str:
    def literal(part: str) -> str:
        # An underscore inside a word is not markup.
        return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", part.replace("\n", " "))

    signs = str.maketrans({"|": r"\vert ", "<": r"\lt ", ">": r"\gt ", "[": r"\lbrack ", "]": r"\rbrack "})
    return "".join(f"${p.translate(signs)}$" if k % 2 else literal(p) for k, p in enumerate(parts(text)))


def for_figure(text: str, width: int = 40) -> str:
    """Wrapped, with no break inside mathematics."""
    pieces = parts(text)
    # Each formula is wrapped as two characters of its own.
    wrapped = textwrap.fill("\ue000\ue001".join(pieces[::2]), width).replace("$", r"\$")
    formulas = iter(pieces[1::2])
    return re.sub("\ue000\n?\ue001", lambda _: f"${next(formulas, '?')}$", wrapped)


@functools.cache
def _image_of(maths: str) -> str:
    """A page fetches nothing, so it holds its formulas as pictures."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import math_to_image

    buffer, font = io.BytesIO(), FontProperties(size=12, math_fontfamily="stix")
    depth = math_to_image(f"${maths}$", buffer, font, dpi=288, format="png")
    return (
        f'<img alt="{html.escape(maths)}" style="zoom:0.333;vertical-align:{-4 * depth:.0f}px" '
        f'src="data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}">'
    )


def for_html(text: str) -> str:
    return "".join(_image_of(part) if k % 2 else html.escape(part) for k, part in enumerate(parts(text)))
