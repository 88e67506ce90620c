"""Text as LaTeX that pdflatex sets with no package."""

# The characters that look like others are the subject here.
# ruff: noqa: RUF001

import re
import unicodedata

_SPECIAL = {character: rf"\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
# Each symbol, and then its command.
_SYMBOLS = """
    ∞infty ≥geq ≤leq ≠neq ≈approx ∼sim ≃simeq ≡equiv ∝propto ±pm ∓mp ×times ÷div ·cdot ⋅cdot ∘circ
    →rightarrow ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇔Leftrightarrow ↑uparrow ↓downarrow ∈in ∉notin
    ⊂subset ⊆subseteq ∪cup ∩cap ∅emptyset ∀forall ∃exists ¬neg ∧wedge ∨vee ⊥perp ∥parallel ∂partial
    ∇nabla ∑sum ∏prod ∫int √surd ⟨langle ⟩rangle ≪ll ≫gg ℓell ⊗otimes ⊕oplus ϕphi ϵepsilon ϑvartheta
    ϱvarrho ςvarsigma ‖Vert
"""
_NAMED = {word[0]: word[1:] for word in _SYMBOLS.split()}
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").title()
    for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"
}
_GREEK |= {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_MATHS = (
    {character: f"\\{name}" for character, name in (_NAMED | _GREEK).items()}
    | {"−": "-", "†": r"^\dagger", "′": "'", "″": "''", "∆": r"\Delta", "∗": "*", "ο": "o"}
    | {greek: rf"\mathrm{{{latin}}}" for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)}
)
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u0307": "dot"}
_SCRIPTS = {"<super>": "^", "<sub>": "_"}
# What the default font encoding has, beyond ASCII.
_AS_THEY_ARE = re.compile("(?![«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ])[\u00a0-\u017f–—‘’“”…•‡‰€™ȘșȚț]")


def _in_maths(character: str) -> str | None:
    if character in _MATHS or (character.isascii() and (character.isalnum() or character in "+=()")):
        return _MATHS.get(character, character)
    kind, plain = (
        unicodedata.decomposition(character).partition(" ")[0],
        unicodedata.normalize("NFKC", character),
    )
    inside = _in_maths(plain) if len(plain) == 1 and plain != character else None
    return f"{{}}{_SCRIPTS[kind]}{{{inside}}}" if inside and kind in _SCRIPTS else inside


def _one(found: re.Match[str]) -> str:
    """A character, with any accent that follows it."""
    character, accent = found[1], found[2]
    if accent and (maths := _in_maths(character)):
        return rf"$\{_ACCENTS[accent]}{{{maths}}}$"
    if character.isspace() or unicodedata.category(character) in ("Cc", "Cf"):
        return " " if character.isspace() else ""
    if character.isascii() or character == "\ue000":
        return _SPECIAL.get(character, character)
    if maths := _in_maths(character):
        return f"${maths}$"
    if _AS_THEY_ARE.match(character):
        return character
    # XeLaTeX and LuaLaTeX take any letter. pdflatex would stop, so there it shows as its code.
    return rf"\ifdefined\Umathcode {character}\else{{[}}U+{ord(character):04X}{{]}}\fi{{}}"


def escaped(text: str) -> str:
    return re.sub(f"(?s)(.)([{''.join(_ACCENTS)}]?)", _one, unicodedata.normalize("NFC", text))
