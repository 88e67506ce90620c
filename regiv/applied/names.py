"""Finding columns by name or by pattern."""

import fnmatch
from collections import Counter
from collections.abc import Sequence

from regiv.core.validation import InputError, suggest


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


class Header:
    """An exact name wins; otherwise letter case and surrounding space are ignored, and * and ? match."""

    def __init__(self, names: Sequence[object]) -> None:
        self.names = [str(name).strip() for name in names]
        self._counts = Counter(self.names)
        self._by_folded: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._by_folded.setdefault(folded(name), []).append(position)

    def find(self, wanted: str) -> list[int]:
        similar = self._by_folded.get(folded(wanted), [])
        if similar or not set("*?") & set(wanted):
            return [position for position in similar if self.names[position] == wanted] or similar
        matching = fnmatch.filter(self._by_folded, folded(wanted))
        return sorted(position for name in matching for position in self._by_folded[name])

    def positions(self, wanted: Sequence[str]) -> list[int]:
        positions = []
        for name in wanted:
            found = self.find(name)
            if not found:
                raise InputError(f"there is no column {name!r}; {suggest(name, filter(None, self.names))}")
            if (len(found) > 1 and not set("*?") & set(name)) or any(
                self._counts[self.names[p]] > 1 for p in found
            ):
                raise InputError(f"more than one column answers to {name!r}; give them different names")
            positions += found
        return list(dict.fromkeys(positions))
