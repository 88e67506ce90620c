"""Reads an expression such as log(wage) or inlf == 1 as a tree, which Python never runs."""

import ast
import functools
import re
from typing import NamedTuple

# As R, Stata and pandas write them.
_SPELLINGS = {
    "^": "**",
    ":": " * ",
    "#": " * ",
    "%%": "%",
    "~=": "!=",
    "!": "~",
    "ln": "log",
    "is.na": "missing",
}
_SPELLINGS |= {"&": " and ", "&&": " and ", "|": " or ", "||": " or ", "ceiling": "ceil"}
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')|`(?P<quoted>[^`]+)`|(?P<date>\d{4}(?:-\d\d?-\d\d?|[qmwh]\d\d?)\b)"""
    r"|(?P<number>[\d.]+(?:[eE][-+]?\d+)?)|(?P<word>[^\W\d][\w.]*)(?P<call>\s*\()?|&&|\|\||%%|~=|!(?!=)|[\^:#&|]"
)


class Syntax(NamedTuple):
    """In the tree, v0, v1, ... stand for the columns that `variables` names."""

    tree: ast.expr
    variables: tuple[str, ...]


@functools.lru_cache(maxsize=1024)
def parse(text: str) -> Syntax | None:
    """None if it is no expression in columns."""
    variables: dict[str, str] = {}

    def respelt(token: re.Match[str]) -> str:
        if token["word"] in ("and", "or", "not", "in") or token["text"] or token["number"]:
            return token[0]
        if token["word"] in ("True", "False", "TRUE", "FALSE"):
            return token[0].capitalize()
        if token["date"]:
            return repr(token[0])
        if token["call"]:
            return _SPELLINGS.get(token["word"], token["word"].removeprefix("np.")) + "("
        name = token["quoted"] or token["word"]
        return variables.setdefault(name, f"v{len(variables)}") if name else _SPELLINGS[token[0]]

    try:
        tree = ast.parse(_TOKEN.sub(respelt, text).strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError):
        return None
    return Syntax(tree.body, tuple(variables)) if variables else None


def factors(node: ast.expr, operators: tuple[type, ...] = (ast.Mult,)) -> list[ast.expr]:
    """Of the outermost product."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, operators):
        return [*factors(node.left, operators), *factors(node.right, operators)]
    return [node]


def has_columns(node: ast.expr) -> bool:
    return any(isinstance(own, ast.Name) and re.fullmatch(r"v\d+", own.id) for own in ast.walk(node))


def disputed(tree: ast.expr) -> str | None:
    """Where R, Stata and pandas group an expression differently, how to settle it.

    An operand that has no parentheses starts or ends where the whole does.
    """
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left=left) | ast.BinOp(left=left) if (
                left.col_offset == node.col_offset and isinstance(getattr(left, "op", None), ast.Invert)
            ):
                return "say with parentheses what is negated, as in !(x > 1)"
            case ast.BinOp(op=ast.Pow(), right=ast.BinOp(op=ast.Pow()) as right) if (
                right.end_col_offset == node.end_col_offset
            ):
                return "say with parentheses which power comes first"
            case ast.BoolOp(values=operands) if any(isinstance(own, ast.Constant) for own in operands):
                return "give each side of & or | its own column, or write x in [1, 2]"
            case ast.List(elts=items) | ast.Tuple(elts=items) if any(
                isinstance(own, ast.BinOp) for own in items
            ):
                return "list each value, or write 1 <= x <= 3 for a range"
    return None
