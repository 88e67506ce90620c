"""An alpha that the user prescribes: a fixed one, or a rate in n."""

from dataclasses import dataclass
from typing import ClassVar

from regiv.core.validation import check_number, check_positive
from regiv.estimators.filters import Filter, alpha_per_eigenvalue
from regiv.estimators.tuning.candidates import Choice, Tuning
from regiv.inference.problem import Problem


@dataclass(frozen=True)
class Fixed:
    """The same `alpha` in every sample."""

    alpha: float

    takes_stacks: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_number("tuning.alpha", self.alpha, 0)

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        return Choice(self.alpha, prescribed=True)


@dataclass(frozen=True)
class Rate:
    """alpha = scale * n^-exponent. The default scale is the sample's s_1^2."""

    scale: float | None = None
    exponent: float = 0.5

    takes_stacks: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_positive("tuning.scale", self.scale)
        check_number("tuning.exponent", self.exponent, 0, 10, closed=True)

    def choose(self, problem: Problem, spectral_filter: Filter) -> Choice:
        eigenvalues = problem.eigenvalues
        scale = self.scale or eigenvalues[..., 0] * alpha_per_eigenvalue(spectral_filter, eigenvalues)
        return Choice(scale * problem.n**-self.exponent, prescribed=True)


def alpha_known_in_advance(tuning: Tuning, n: int) -> float | None:
    if isinstance(tuning, Rate) and tuning.scale:
        return float(tuning.scale * n**-tuning.exponent)
    return tuning.alpha if isinstance(tuning, Fixed) else None
