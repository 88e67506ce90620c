"""What a function does and what it names, whatever its comments, its docstring and its place in the file."""

import dis
import functools
import hashlib
from types import CodeType
from typing import Any, NamedTuple

_CONSTANTS = frozenset(dis.hasconst)
_LOAD_GLOBAL, _LOAD_NAME, _STORE_NAME, _IMPORT_NAME, _EXTENDED_ARG = (
    dis.opmap[name] for name in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_NAME", "IMPORT_NAME", "EXTENDED_ARG")
)
# The body of a class stores these, which say nothing about what it does.
_REMARKS = ("__doc__", "__firstlineno__")


class Import(NamedTuple):
    """`from ..module import members`, with `level` dots; no members for `import module`."""

    module: str
    level: int
    members: tuple[str, ...]


class Bytecode(NamedTuple):
    """Of a function together with those nested in it. `names` has its globals, attributes and strings."""

    digest: str
    globals: frozenset[str]
    names: frozenset[str]
    imports: tuple[Import, ...]


def _constant(value: Any) -> str:
    if isinstance(value, CodeType):
        return read_code(value).digest
    # A set's order differs from one process to the next.
    return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)


@functools.lru_cache(maxsize=4096)
def read_code(code: CodeType) -> Bytecode:
    """From the bytes themselves, as `dis` takes ten times as long. Jumps count, and so indentation does."""
    steps: list[Any] = []
    constants: list[Any] = []
    used, imports, extended = set(), [], 0
    for operation, argument in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if not operation:
            continue
        argument, extended = (
            argument | extended,
            (argument | extended) << 8 if operation == _EXTENDED_ARG else 0,
        )
        if operation in _CONSTANTS:
            # By value, since a docstring shifts the positions of the others.
            constants.append(code.co_consts[argument])
            steps.append((operation, _constant(constants[-1])))
            continue
        if operation in (_LOAD_GLOBAL, _LOAD_NAME):
            used.add(code.co_names[argument >> 1 if operation == _LOAD_GLOBAL else argument])
        elif operation == _STORE_NAME and code.co_names[argument] in _REMARKS:
            steps.pop()
        steps.append((operation, argument))
    nested = [read_code(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    if _IMPORT_NAME in code.co_code[::2]:
        imports = _imports(code)
    signature = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_varnames
    text = repr([steps, code.co_names, signature, code.co_freevars, code.co_exceptiontable])
    strings = (constant for constant in constants if isinstance(constant, str))
    return Bytecode(
        hashlib.sha256(text.encode()).hexdigest()[:16],
        frozenset(used.union(*(own.globals for own in nested))),
        frozenset([*code.co_names, *strings]).union(*(own.names for own in nested)),
        (*imports, *(item for own in nested for item in own.imports)),
    )


def _imports(code: CodeType) -> list[Import]:
    """An import follows the two constants that are its level and its members."""
    steps = [step for step in dis.get_instructions(code) if step.opcode != _EXTENDED_ARG]
    return [
        Import(step.argval, level.argval, members.argval or ())
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False)
        if step.opcode == _IMPORT_NAME
    ]


def attributes_taken(code: CodeType, name: str) -> set[tuple[str, ...]]:
    """Each chain of attributes that follows this global; an empty one where it is used whole."""
    chains, steps = set(), [step for step in dis.get_instructions(code) if step.opcode != _EXTENDED_ARG]
    for position, step in enumerate(steps):
        if step.opcode in (_LOAD_GLOBAL, _LOAD_NAME) and step.argval == name:
            chain = []
            for later in steps[position + 1 :]:
                if later.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
                    break
                chain.append(later.argval)
            chains.add(tuple(chain))
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return chains.union(*(attributes_taken(own, name) for own in nested))
