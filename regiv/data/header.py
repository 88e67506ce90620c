"""Finding columns by name, by pattern or in an expression."""

import fnmatch
from collections.abc import Sequence

from regiv.core.validation import InputError, suggest
from regiv.data.syntax import Syntax, parse


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


class Header:
    """A column's own name wins, then an expression in columns, then a pattern with * and ?.

    Unless a name is exact, letter case and surrounding space are ignored.
    """

    def __init__(self, names: Sequence[object]) -> None:
        self.names = [str(name).strip() for name in names]
        self._by_folded: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._by_folded.setdefault(folded(name), []).append(position)

    def named(self, wanted: str) -> list[int]:
        similar = self._by_folded.get(folded(wanted), [])
        return [position for position in similar if self.names[position] == wanted] or similar

    def expression(self, wanted: str) -> Syntax | None:
        """With the columns under their names in this header."""
        syntax = None if self.named(wanted) else parse(wanted)
        if syntax is None or not all(map(self.named, syntax.variables)):
            return None
        return syntax._replace(variables=tuple(self.names[self._only(name)] for name in syntax.variables))

    def _matching(self, pattern: str) -> list[int]:
        """A bracket stands for itself, as in x[*]; failing that, for a set of characters."""
        if not set("*?") & set(pattern):
            return []
        literal, with_sets = (
            fnmatch.filter(self._by_folded, own)
            for own in (folded(pattern).replace("[", "[[]"), folded(pattern))
        )
        return sorted(position for name in literal or with_sets for position in self._by_folded[name])

    def _only(self, name: str) -> int:
        first, *others = self.named(name)
        if others:
            raise InputError(f"more than one column answers to {name!r}; give them different names")
        return first

    def find(self, wanted: str) -> list[int]:
        syntax = None if self.named(wanted) else parse(wanted)
        if syntax and all(found := list(map(self.named, syntax.variables))):
            return [position for own in found for position in own]
        return self.named(wanted) or self._matching(wanted)

    def _complaint(self, wanted: str) -> InputError:
        syntax, known = parse(wanted), list(filter(None, self.names))
        if syntax and syntax.variables != (wanted,):
            name = next(name for name in syntax.variables if not self.named(name))
            return InputError(f"there is no column {wanted!r}, nor {name!r}; {suggest(name, known)}")
        if not syntax and set("(=<>#") & set(wanted):
            return InputError(
                f"{wanted!r} is neither a column nor an expression; write == for equality, x in [1, 2] for a "
                "list of values, missing(x) for a missing one, and `odd names` in backticks"
            )
        return InputError(f"there is no column {wanted!r}; {suggest(wanted, known)}")

    def positions(self, wanted: Sequence[str]) -> list[int]:
        positions = []
        for name in wanted:
            if not (found := self.find(name)):
                raise self._complaint(name)
            for own in [name] if self.named(name) else [self.names[position] for position in found]:
                positions.append(self._only(own))
        return list(dict.fromkeys(positions))
