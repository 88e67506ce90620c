"""A metric as a table or a plot shows it: where each cell has it, its name, and which value is best."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from regiv.core.validation import InputError, suggest
from regiv.reporting.presentation import Presentation
from regiv.reporting.text import joined
from regiv.results.labels import varying
from regiv.results.measures.performance import Measure
from regiv.results.measures.ratios import RELATIVE
from regiv.results.measures.summary import CellSummary
from regiv.results.store.manifest import Manifest

_WORDS = {
    "l2": "L2",
    "linf": "Linf",
    "median_l2": "median L2",
    "median_linf": "median Linf",
    "squared_bias": "squared bias",
    "median_alpha": "median alpha",
    "median_squared_error": "median sq. error",
    "median_bias": "median bias",
    "median_absolute_error": "median abs. error",
    "interdecile_range": "10%-90% range",
    "empirical_se": "empirical SE",
    "mse": "MSE",
    "rmse": "RMSE",
    "model_se": "model SE",
    "interval_length": "mean length",
    "median_length": "median length",
    "missing_se": "missing SE",
    "rejection_rate": "rejection rate",
    "size_adjusted_power": "size-adjusted power",
}
_SHARES = ("coverage", "rejection_rate", "size", "power", "unbounded", "missing", "missing_se", "valid")
_MOMENTS = ("mean", "bias", "mse", "rmse", "empirical_se", "model_se_error")
_LEAST_IS_BEST = (
    *("l2", "linf", "squared_bias", "variance", "mse", "rmse", "_error", "empirical_se", "interdecile_range"),
    *("_length", "_width", "unbounded", "missing", "missing_se", "seconds"),
)
PUBLISHED = "_published"


def in_words(metric: str) -> str:
    return _WORDS.get(metric) or re.sub(r"_(coverage|width|unbounded|missing)$", r" \1", metric)


class Quantity(NamedTuple):
    """With no `estimand`, it is of the one that a cell has: a test before any other."""

    metric: str
    estimand: str | None = None

    def estimands_in(self, cell: CellSummary) -> list[str]:
        if self.estimand is not None:
            return [self.estimand] if (self.estimand, self.metric) in cell.measures else []
        having = [estimand for estimand, metric in cell.measures if metric == self.metric]
        # A vector stands for its entries.
        vectors = tuple(f"{name}[" for name in cell.manifest.truth.vectors if name in having)
        having = [estimand for estimand in having if not estimand.startswith(vectors)]
        return [estimand for estimand in having if estimand in cell.tests] or having

    def of(self, cell: CellSummary) -> Measure | None:
        if not (estimands := self.estimands_in(cell)):
            return cell.seconds if self.metric == "seconds" and cell.was_run else None
        measure = cell.measures[estimands[0], self.metric]
        if self.is_a_share and self.metric not in cell.better and measure.value in (0, 1) and cell.succeeded:
            # All or none of R replications show no spread, yet leave a doubt of about 3 / R. This is the
            # error of the share with two successes and two failures added (Agresti and Coull).
            share = 2 / (cell.succeeded + 4)
            return Measure(measure.value, math.sqrt(share * (1 - share) / (cell.succeeded + 4)))
        return measure

    @property
    def _kind(self) -> str:
        return self.metric.removesuffix(RELATIVE).removesuffix("_identified")

    @property
    def is_a_share(self) -> bool:
        return self._kind.endswith(_SHARES) and not self.metric.endswith(RELATIVE)

    def may_not_exist(self, cell: CellSummary) -> bool:
        return self._kind in _MOMENTS and any(map(cell.has_heavy_tails, self.estimands_in(cell)))

    def ideal(self, cell: CellSummary) -> float | None:
        """The value to aim at, where that is not simply the least."""
        if self._kind.endswith("coverage"):
            return cell.manifest.level
        if self._kind in ("size", "rejection_rate", "size_adjusted_power"):
            return cell.manifest.test_size
        return 0.0 if self._kind in ("bias", "median_bias", "model_se_error") else None

    def guide(self, cell: CellSummary) -> float | None:
        """The value that a plot marks with a line."""
        return 1.0 if self.metric.endswith(RELATIVE) else self.ideal(cell)

    def loss(self, cell: CellSummary, value: float) -> float:
        """The best entry has the least; NaN where none is best."""
        if self._kind in cell.better and self.estimands_in(cell) == ["curve"]:
            # A ratio to a negative baseline has the other order.
            own = Quantity(self._kind, "curve").of(cell) or Measure(value)
            direction = {"higher": -1, "lower": 1, None: math.nan}[cell.better[self._kind]]
            return direction * (value if value * own.value >= 0 else -value)
        if self._kind == "size_adjusted_power":
            return -value
        if self._kind != "rejection_rate" and (ideal := self.ideal(cell)) is not None:
            return abs(value - ideal)
        return value if self._kind.endswith(_LEAST_IS_BEST) or self._kind.startswith("ks_") else math.nan

    def heading(self, presentation: Presentation, with_estimand: bool = True) -> str:
        for suffix, word in [(RELATIVE, "relative "), (PUBLISHED, "published ")]:
            if self.metric.endswith(suffix) and self.metric not in presentation.labels:
                plain = self._replace(metric=self.metric.removesuffix(suffix))
                return joined(word, plain.heading(presentation, with_estimand))
        own = presentation.name(self.metric, in_words(self.metric))
        if self.estimand not in (None, "curve") and with_estimand:
            own = joined(own, ", ", presentation.name(str(self.estimand)))
        return presentation.name(f"{self.estimand}.{self.metric}", own)


def quantities(option: str, name: str, cells: Sequence[CellSummary]) -> list[Quantity]:
    """For `METRIC` or `ESTIMAND.METRIC`. There are several where some cell has it for several estimands."""
    known = dict.fromkeys(key for cell in cells for key in cell.measures)
    if named := [Quantity(metric, e) for e, metric in known if name == f"{e}.{metric}"]:
        return named
    if name != "seconds" and all(metric != name for _, metric in known):
        metrics = dict.fromkeys([*(metric for _, metric in known), "seconds"])
        remedy = "give size_at=" if name in ("size", "size_adjusted_power") else suggest(name, metrics)
        raise InputError(f"{option}={name}: no cell has that metric; {remedy}")
    each = [Quantity(name).estimands_in(cell) for cell in cells]
    if max(map(len, each)) < 2:
        return [Quantity(name)]
    return [Quantity(name, estimand) for estimand in dict.fromkeys(e for own in each for e in own)]


def as_presented(quantity: Quantity, cells: Sequence[CellSummary], presentation: Presentation) -> Quantity:
    """Its ratio to the baseline's, where that is asked for and means something."""
    ratio = quantity._replace(metric=quantity.metric + RELATIVE)
    return ratio if presentation.relative and any(map(ratio.of, cells)) else quantity


def baseline_names(pairs: Iterable[tuple[Manifest, Manifest]]) -> list[str]:
    """The settings that tell each baseline from every cell that is compared with it. A pair ends in that."""
    groups: dict[str, dict[str, Manifest]] = {}
    for manifest, base in pairs:
        groups.setdefault(base.id, {base.id: base})[manifest.id] = manifest
    return list(dict.fromkeys(name for group in groups.values() for name in varying(list(group.values()))))


def baseline_of(cells: Sequence[CellSummary], presentation: Presentation) -> str:
    """That of the cells' ratios, in words."""
    pairs = [(cell.manifest, cell.baseline) for cell in cells if cell.baseline and cell.was_run]
    names = baseline_names(pairs) or ["estimator"]
    called = list(dict.fromkeys(presentation.label(base, names) for _, base in pairs))
    return joined(*called, by=", or else ") if len(called) <= 3 else "each cell's baseline"


def main_metrics(cells: Sequence[CellSummary]) -> list[str]:
    """Those by which methods are compared unless others are asked for."""
    known = {metric for cell in cells for _, metric in cell.measures}
    own = [name for cell in cells for name in cell.better]
    has_a_vector = any(cell.manifest.truth.vectors for cell in cells)
    for usual in [
        ["l2", "linf"],
        ["mse"] if has_a_vector else [],
        ["median_absolute_error"],
        ["rejection_rate"],
    ]:
        if usual and usual[0] in known:
            return usual
    return own[:1] or ["l2"]
