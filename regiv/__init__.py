"""Regularised estimation, and Monte Carlo studies of it, in linear models that may not be identified."""

import importlib
from typing import TYPE_CHECKING, Any

from regiv.core.data import Design, DesignOptions, Metric, Sample, Truth
from regiv.core.features import Features, LinearMap, Offers, Operator, Rows
from regiv.core.laws import LimitLaw, Theory
from regiv.core.validation import InputError
from regiv.dgp.bennett import Bennett
from regiv.dgp.brownian_bridge import BrownianBridge
from regiv.dgp.centorrino import Centorrino
from regiv.dgp.chen_christensen import ChenChristensen
from regiv.dgp.darolles import Darolles
from regiv.dgp.deepgmm import DeepGMM
from regiv.dgp.discrete_instrument import DiscreteInstrument
from regiv.dgp.hall_horowitz import HallHorowitz
from regiv.dgp.independent import Independent
from regiv.dgp.newey_powell import NeweyPowell
from regiv.dgp.sine import Sine
from regiv.dgp.stress import Stress
from regiv.estimators.auto import Auto
from regiv.estimators.filters import Cutoff, Filter, IteratedTikhonov, Landweber, Tikhonov
from regiv.estimators.guided import Guided
from regiv.estimators.identified_set import IdentifiedSet
from regiv.estimators.leave_one_out import LeaveOneOut
from regiv.estimators.linear_iv import LinearIV
from regiv.estimators.operators.conditional import Conditional
from regiv.estimators.operators.covariance import Covariance
from regiv.estimators.operators.density import Density
from regiv.estimators.series import Series
from regiv.estimators.spectral import Spectral
from regiv.estimators.tuning import Choice, Fixed, Rate, Residual, Tuning
from regiv.inference.errors import Errors
from regiv.inference.estimate import (
    Band,
    BandMethod,
    Bands,
    Estimate,
    Estimator,
    EstimatorOptions,
    Interval,
    IntervalMethod,
    Intervals,
    Methods,
    Request,
)
from regiv.inference.fitted import Fitted
from regiv.inference.honest import Honest
from regiv.inference.intervals import BiasAware, Bootstrap, RankBootstrap, RankCutoff
from regiv.inference.plug_in import PlugIn
from regiv.inference.problem import Problem

if TYPE_CHECKING:
    from regiv.applied.fit import fit
    from regiv.applied.reading import read
    from regiv.applied.result import Fit
    from regiv.experiments.exhibits.exhibit import Exhibit, ExhibitMaker
    from regiv.experiments.publish import figures, plot, report, tables
    from regiv.experiments.rebuild import verify
    from regiv.experiments.study import Study, experiment
    from regiv.options.naming import option
    from regiv.results.results import Results, load
    from regiv.results.table import Table
    from regiv.results.text import Label
    from regiv.simulate.backends import Dask, Local
    from regiv.simulate.cell import Cell, sweep
    from regiv.simulate.check import check
    from regiv.simulate.replay import replay, sample
    from regiv.simulate.runner import run
    from regiv.simulate.verification import Verdict

# These bring in pandas, pyarrow or matplotlib, which a worker that imports a user's design has no use for.
_ON_DEMAND = {
    "applied.fit": ["fit"],
    "applied.reading": ["read"],
    "applied.result": ["Fit"],
    "experiments.publish": ["figures", "plot", "report", "tables"],
    "experiments.exhibits.exhibit": ["Exhibit", "ExhibitMaker"],
    "results.text": ["Label"],
    "experiments.rebuild": ["verify"],
    "simulate.verification": ["Verdict"],
    "experiments.study": ["Study", "experiment"],
    "options.naming": ["option"],
    "results.results": ["Results", "load"],
    "results.table": ["Table"],
    "simulate.backends": ["Dask", "Local"],
    "simulate.cell": ["Cell", "sweep"],
    "simulate.check": ["check"],
    "simulate.replay": ["replay", "sample"],
    "simulate.runner": ["run"],
}

__all__ = [
    "Auto", "Band", "BandMethod", "Bands", "Bennett", "BiasAware", "Bootstrap", "BrownianBridge", "Cell",
    "Centorrino", "ChenChristensen", "Choice", "Conditional", "Covariance", "Cutoff", "Darolles", "Dask",
    "DeepGMM", "Density", "Design", "DesignOptions", "DiscreteInstrument", "Errors", "Estimate", "Estimator",
    "EstimatorOptions", "Exhibit", "ExhibitMaker", "Features", "Filter", "Fit", "Fitted", "Fixed", "Guided",
    "HallHorowitz", "Honest", "IdentifiedSet", "Independent", "InputError", "Interval", "IntervalMethod",
    "Intervals", "IteratedTikhonov", "Label", "Landweber", "LeaveOneOut", "LimitLaw", "LinearIV", "LinearMap",
    "Local", "Methods", "Metric", "NeweyPowell", "Offers", "Operator", "PlugIn", "Problem", "RankBootstrap",
    "RankCutoff", "Rate", "Request", "Residual", "Results", "Rows", "Sample", "Series", "Sine", "Spectral",
    "Stress", "Study", "Table", "Theory", "Tikhonov", "Truth", "Tuning", "Verdict", "check", "experiment",
    "figures", "fit", "load", "option", "plot", "read", "replay", "report", "run", "sample", "sweep",
    "tables", "verify",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _ON_DEMAND.items():
        if name in names:
            return getattr(importlib.import_module(f"regiv.{module}"), name)
    raise AttributeError(f"module 'regiv' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
