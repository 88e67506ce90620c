"""The samples of one design at one size, which every cell on that design sees."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from regiv.core.grids import are_equal
from regiv.core.sample import Sample
from regiv.core.stacking import is_built_in, takes_stacks
from regiv.core.truth import Design, Truth
from regiv.core.validation import InputError
from regiv.simulate.streams import seeded, stream

# The arrays for so many stay in the processor's cache.
_ROWS_AT_ONCE = 2**14


class EstimandsChanged(InputError):
    """A replication's truth is for other points or other estimands than the cell's."""


class Draw(NamedTuple):
    """`truth` is None unless it came with the sample."""

    sample: Sample
    truth: Truth | None


@dataclass(frozen=True, eq=False)
class Samples:
    """`key` names their random streams. `truth` is the design's, or else its first sample's, once known."""

    design: Design
    n: int
    key: str
    truth: Truth | None = None

    @property
    def at_once(self) -> int:
        """How many to draw together."""
        return max(_ROWS_AT_ONCE // self.n, 1) if takes_stacks(self.design) else 1

    def draw(self, replications: Sequence[int]) -> list[Draw]:
        """No more than `at_once`."""
        design: Any = self.design
        rngs = [stream(self.key, replication) for replication in replications]
        drawn = design.samples(self.n, rngs) if len(rngs) > 1 else [design.sample(self.n, rngs[0])]
        return list(map(self._checked, drawn))

    def _checked(self, drawn: Any) -> Draw:
        sample, truth = drawn if isinstance(drawn, tuple) and len(drawn) == 2 else (drawn, None)
        if not isinstance(sample, Sample) or not isinstance(truth, Truth | None):
            kinds = ", ".join(type(own).__name__ for own in (drawn if isinstance(drawn, tuple) else [drawn]))
            raise InputError(f"sample() returned {kinds}; expected regiv.Sample(...), regiv.Truth(...)")
        if sample.n != self.n:
            raise InputError(f"sample() returned {sample.n} rows for n={self.n}; other data can go in extra=")
        if truth and self.truth:
            _check_same_estimands(truth, self.truth)
        if (known := truth or self.truth) and known.quadrature:
            sample = dataclasses.replace(sample, quadrature=known.quadrature)
        return Draw(sample, truth)

    def kept(self, sample: Sample) -> Sample:
        """A user's design may refill the arrays that it returned, and may lay them out in any way."""
        return sample if is_built_in(self.design) else sample.copy()

    def draw_by_itself(self, replication: int) -> Draw:
        if is_built_in(self.design):
            return self.draw([replication])[0]
        sample, truth = seeded(self.key, replication, "design", lambda: self.draw([replication])[0])
        return Draw(self.kept(sample), truth and truth.copy())


def _check_same_estimands(truth: Truth, first: Truth) -> None:
    if not are_equal(truth.grid, first.grid) or truth.quadrature != first.quadrature:
        raise EstimandsChanged(
            "the truth's grid changes between replications; it may depend on n and the settings, but not on "
            "rng. Draw random points from a generator with a fixed seed"
        )
    if (truth.phi_1 is None, truth.derivative is None) != (first.phi_1 is None, first.derivative is None):
        raise EstimandsChanged(
            "the truth has phi_1 or derivative in only some replications, "
            "or in only one of sample() and truth()"
        )
    for name in truth.functionals.keys() ^ first.functionals.keys():
        raise EstimandsChanged(f"the truth has {name} in only some replications")
    for name, own in truth.functionals.items():
        usual = first.functionals[name]
        if getattr(own, "shape", ()) != getattr(usual, "shape", ()):
            raise EstimandsChanged(f"the truth's {name} changes its length; that may depend on n, not on rng")
        if isinstance(own, np.ndarray) and truth.has_curve and not are_equal(own, usual):
            raise EstimandsChanged(f"the weight function of the truth's {name} changes between replications")
