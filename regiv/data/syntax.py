"""Reads an expression such as log(wage) or inlf == 1, and refuses all but arithmetic on columns.

Each column is renamed v0, v1, ..., so that whatever evaluates the result never sees a name from a file.
"""

import ast
import functools
import re
from typing import NamedTuple

FUNCTIONS = (
    "log",
    "log10",
    "log2",
    "log1p",
    "exp",
    "sqrt",
    "abs",
    "sin",
    "cos",
    "center",
    "scale",
    "poly",
    "I",
    "C",
)
_ALLOWED = (
    *(
        ast.Expression,
        ast.BinOp,
        ast.UnaryOp,
        ast.BoolOp,
        ast.Compare,
        ast.Constant,
        ast.List,
        ast.Tuple,
        ast.Load,
    ),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.USub, ast.UAdd),
    *(ast.And, ast.Or, ast.Not, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
)
# As R, Stata and pandas write them.
_OPERATORS = {"^": "**", ":": "*", "&": " and ", "|": " or ", "!": " not ", "~": " not "}
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')|`(?P<quoted>[^`]+)`|(?P<number>[\d.]+(?:[eE][-+]?\d+)?)"""
    r"|(?P<word>[^\W\d][\w.]*)(?P<call>\s*\()?|(?P<operator>[\^:&|]|[!~](?!=))"
)


class Syntax(NamedTuple):
    """`variables` has the name of the column that each of v0, v1, ... stands for."""

    tree: ast.expr
    variables: tuple[str, ...]

    @property
    def factors(self) -> list[ast.expr]:
        """Of its outermost product."""

        def of(node: ast.expr) -> list[ast.expr]:
            is_product = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
            return [*of(node.left), *of(node.right)] if is_product else [node]  # type: ignore[attr-defined]

        return of(self.tree)

    @property
    def compared_with_text(self) -> set[str]:
        found: set[str] = set()
        for node in ast.walk(self.tree):
            parts = list(ast.walk(node)) if isinstance(node, ast.Compare) else []
            if any(isinstance(part, ast.Constant) and isinstance(part.value, str) for part in parts):
                found |= {part.id for part in parts if isinstance(part, ast.Name)}
        return found


def _is_allowed(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return (
            isinstance(node.func, ast.Name)
            and node.func.id in FUNCTIONS
            and all(map(_is_allowed, node.args))
            and not node.keywords
        )
    if isinstance(node, ast.Name):
        return node.id not in FUNCTIONS
    return isinstance(node, _ALLOWED) and all(map(_is_allowed, ast.iter_child_nodes(node)))


@functools.lru_cache(maxsize=1024)
def parse(text: str) -> Syntax | None:
    """None if it is not such an expression."""
    variables: dict[str, str] = {}

    def renamed(token: re.Match[str]) -> str:
        if token["word"] in ("and", "or", "not", "in", "True", "False") or token["text"] or token["number"]:
            return token[0]
        if token["call"]:
            return {"ln": "log"}.get(token["word"], token["word"].removeprefix("np.")) + "("
        if token["operator"]:
            return _OPERATORS[token["operator"]]
        return variables.setdefault(token["quoted"] or token["word"], f"v{len(variables)}")

    try:
        tree = ast.parse(_TOKEN.sub(renamed, text).strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError):
        return None
    return Syntax(tree.body, tuple(variables)) if variables and _is_allowed(tree) else None
