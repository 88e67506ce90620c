"""Regularised estimation, and Monte Carlo studies of it, in linear models that may not be identified."""

import importlib
from typing import TYPE_CHECKING, Any

from regiv.core.data import Sample, Truth
from regiv.core.estimate import Band, Estimate, Interval, Request
from regiv.core.laws import LimitLaw, Theory
from regiv.core.validation import InputError
from regiv.dgp.brownian_bridge import BrownianBridge
from regiv.dgp.centorrino import Centorrino
from regiv.dgp.chen_christensen import ChenChristensen
from regiv.dgp.darolles import Darolles
from regiv.dgp.discrete_instrument import DiscreteInstrument
from regiv.dgp.hall_horowitz import HallHorowitz
from regiv.dgp.independent import Independent
from regiv.dgp.newey_powell import NeweyPowell
from regiv.dgp.sine import Sine
from regiv.estimators.auto import Auto
from regiv.estimators.filters import Cutoff, IteratedTikhonov, Landweber, Tikhonov
from regiv.estimators.identified_set import IdentifiedSet
from regiv.estimators.intervals import BiasAware, Bootstrap, PlugIn, RankBootstrap, RankCutoff
from regiv.estimators.leave_one_out import LeaveOneOut
from regiv.estimators.linear_iv import LinearIV
from regiv.estimators.operators.conditional import Conditional
from regiv.estimators.operators.covariance import Covariance
from regiv.estimators.operators.density import Density
from regiv.estimators.spectral import Spectral
from regiv.estimators.tuning import Fixed, Rate, Residual

if TYPE_CHECKING:
    from regiv.applied.fit import fit
    from regiv.applied.reading import read
    from regiv.applied.result import Fit
    from regiv.experiments.publish import report
    from regiv.results.results import Results, load
    from regiv.simulate.backends import Dask, Local
    from regiv.simulate.cell import Cell, sweep
    from regiv.simulate.check import check
    from regiv.simulate.plan import replay, sample
    from regiv.simulate.runner import run

# These bring in pandas, pyarrow or matplotlib, which a worker that imports a user's design has no use for.
_ON_DEMAND = {
    "fit": "applied.fit",
    "read": "applied.reading",
    "Fit": "applied.result",
    "report": "experiments.publish",
    "Results": "results.results",
    "load": "results.results",
    "Dask": "simulate.backends",
    "Local": "simulate.backends",
    "Cell": "simulate.cell",
    "sweep": "simulate.cell",
    "check": "simulate.check",
    "replay": "simulate.plan",
    "sample": "simulate.plan",
    "run": "simulate.runner",
}

__all__ = [
    "Auto", "Band", "BiasAware", "Bootstrap", "BrownianBridge", "Cell", "Centorrino", "ChenChristensen",
    "Conditional", "Covariance", "Cutoff", "Darolles", "Dask", "Density", "DiscreteInstrument", "Estimate",
    "Fit", "Fixed", "HallHorowitz", "IdentifiedSet", "Independent", "InputError", "Interval",
    "IteratedTikhonov", "Landweber", "LeaveOneOut", "LimitLaw", "LinearIV", "Local", "NeweyPowell", "PlugIn",
    "RankBootstrap", "RankCutoff", "Rate", "Request", "Residual", "Results", "Sample", "Sine", "Spectral",
    "Theory", "Tikhonov", "Truth", "check", "fit", "load", "read", "replay", "report", "run", "sample",
    "sweep",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'regiv' has no attribute {name!r}")
    return getattr(importlib.import_module(f"regiv.{_ON_DEMAND[name]}"), name)


def __dir__() -> list[str]:
    return __all__
