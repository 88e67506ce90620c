"""The samples of one design at one size, which every cell on that design sees."""

import dataclasses
from dataclasses import dataclass

from regiv.core.sample import Sample
from regiv.core.stacking import is_built_in
from regiv.core.truth import Design
from regiv.core.validation import InputError
from regiv.simulate.streams import seeded, stream


@dataclass(frozen=True, eq=False)
class Samples:
    """`key` names their random streams, and `quadrature` is the truth's."""

    design: Design
    n: int
    key: str
    quadrature: str | None = None

    def draw(self, replication: int) -> Sample:
        sample = self.design.sample(self.n, stream(self.key, replication))
        if not isinstance(sample, Sample):
            raise InputError(f"sample() returned {type(sample).__name__}; expected regiv.Sample(y=, z=, w=)")
        if sample.n != self.n:
            raise InputError(f"sample() returned {sample.n} rows for n={self.n}")
        return dataclasses.replace(sample, quadrature=self.quadrature) if self.quadrature else sample

    def kept(self, sample: Sample) -> Sample:
        """A user's design may refill the arrays that it returned, and may lay them out in any way."""
        return sample if is_built_in(self.design) else sample.copy()

    def draw_by_itself(self, replication: int) -> Sample:
        if is_built_in(self.design):
            return self.draw(replication)
        return self.kept(seeded(self.key, replication, "design", lambda: self.draw(replication)))
