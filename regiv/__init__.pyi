from .core.features import (
    Features as Features,
    LinearMap as LinearMap,
    Offers as Offers,
    Operator as Operator,
    Rows as Rows,
)
from .core.limit_laws import LimitLaw as LimitLaw, Theory as Theory
from .core.sample import Sample as Sample
from .core.truth import Design as Design, DesignOptions as DesignOptions, Truth as Truth
from .core.validation import InputError as InputError
from .data.readers.formats import read as read
from .dgp.agmm import AGMM as AGMM
from .dgp.bennett import Bennett as Bennett
from .dgp.brownian_bridge import BrownianBridge as BrownianBridge
from .dgp.centorrino import Centorrino as Centorrino
from .dgp.chen_christensen import ChenChristensen as ChenChristensen
from .dgp.darolles import Darolles as Darolles
from .dgp.deepgmm import DeepGMM as DeepGMM
from .dgp.demand import Demand as Demand
from .dgp.discrete_instrument import DiscreteInstrument as DiscreteInstrument
from .dgp.functional_pls import FunctionalPLS as FunctionalPLS
from .dgp.hall_horowitz import HallHorowitz as HallHorowitz
from .dgp.independent import Independent as Independent
from .dgp.many_instruments import ManyInstruments as ManyInstruments
from .dgp.newey_powell import NeweyPowell as NeweyPowell
from .dgp.no_control_function import NoControlFunction as NoControlFunction
from .dgp.sine import Sine as Sine
from .dgp.stress import Stress as Stress
from .estimators.filters import (
    Cutoff as Cutoff,
    Filter as Filter,
    IteratedTikhonov as IteratedTikhonov,
    Landweber as Landweber,
    Tikhonov as Tikhonov,
)
from .estimators.guided.estimator import Guided as Guided
from .estimators.identified_set import IdentifiedSet as IdentifiedSet
from .estimators.linear_iv import LinearIV as LinearIV
from .estimators.operators.conditional import Conditional as Conditional
from .estimators.operators.covariance import Covariance as Covariance
from .estimators.operators.density import Density as Density
from .estimators.pls import PLS as PLS
from .estimators.series import Series as Series
from .estimators.spectral import Spectral as Spectral
from .estimators.tuning.auto import Auto as Auto
from .estimators.tuning.candidates import (
    Choice as Choice,
    Tuning as Tuning,
)
from .estimators.tuning.leave_one_out import LeaveOneOut as LeaveOneOut
from .estimators.tuning.prescribed import Fixed as Fixed, Rate as Rate
from .estimators.tuning.residual import Residual as Residual
from .experiments.exhibits.exhibit import Exhibit as Exhibit, ExhibitMaker as ExhibitMaker
from .experiments.load import load as load
from .experiments.publish import figures as figures, plot as plot, report as report, tables as tables
from .experiments.study import Study as Study, experiment as experiment
from .experiments.verify import verify as verify
from .fitting.fit import fit as fit
from .fitting.regressor import Regressor as Regressor
from .fitting.result import Fit as Fit
from .inference.bands.honest import Honest as Honest
from .inference.bands.plug_in import PlugIn as PlugIn
from .inference.covariance import Errors as Errors
from .inference.estimate import (
    Band as Band,
    BandMethod as BandMethod,
    Bands as Bands,
    Estimate as Estimate,
    Estimator as Estimator,
    EstimatorOptions as EstimatorOptions,
    Interval as Interval,
    IntervalMethod as IntervalMethod,
    Intervals as Intervals,
    Methods as Methods,
    Request as Request,
)
from .inference.fitted import Fitted as Fitted
from .inference.functionals.bias_aware import BiasAware as BiasAware
from .inference.functionals.bootstrap import (
    Bootstrap as Bootstrap,
    RankBootstrap as RankBootstrap,
)
from .inference.functionals.rank_cutoff import RankCutoff as RankCutoff
from .inference.problem import Problem as Problem
from .options.naming import option as option
from .pipeline.specification import AutoInterval as AutoInterval, Specification as Specification
from .reporting.tables.table import Table as Table
from .reporting.text import Label as Label
from .results.measures.user_metrics import Metric as Metric
from .results.results import Results as Results
from .simulate.cell import Cell as Cell
from .simulate.check import check as check
from .simulate.execution.backends import Dask as Dask, Local as Local
from .simulate.replay import replay as replay, sample as sample
from .simulate.runner import run as run
from .simulate.sweep import sweep as sweep
from .simulate.verification import Verdict as Verdict
